-- right: delete-insert-only-newer
-- The model itself drops what the target already beats; the columns are in another order.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key=['order_id']) }}

WITH latest AS (
    SELECT DISTINCT ON (order_id) *
    FROM {{ source('shop', 'order_changes') }}
    ORDER BY order_id, version DESC
)
SELECT l.is_deleted, l.status, l.version, l.order_id
FROM latest AS l
{% if is_incremental() %}
WHERE NOT EXISTS (
    SELECT 1 FROM {{ this }} AS t WHERE t.order_id = l.order_id AND t.version >= l.version
)
{% endif %}

-- right: append-then-prune-in-post-hook
-- Appends unseen versions, and a post-hook in the same transaction removes the superseded ones.
{{ config(
    materialized='incremental',
    incremental_strategy='append',
    post_hook="DELETE FROM {{ this }} AS o WHERE EXISTS (SELECT 1 FROM {{ this }} AS n WHERE n.order_id = o.order_id AND n.version > o.version)"
) }}

SELECT DISTINCT order_id, version, status, is_deleted
FROM {{ source('shop', 'order_changes') }}
{% if is_incremental() %}
EXCEPT
SELECT order_id, version, status, is_deleted FROM {{ this }}
{% endif %}

-- wrong once: max-version-keeps-repeats
-- A repeated row ties for the highest version, and both copies are inserted.
{{ config(
    materialized='incremental',
    incremental_strategy='merge',
    unique_key='order_id',
    merge_update_condition='DBT_INTERNAL_SOURCE.version > DBT_INTERNAL_DEST.version'
) }}

SELECT order_id, version, status, is_deleted
FROM {{ source('shop', 'order_changes') }}
QUALIFY version = max(version) OVER (PARTITION BY order_id)

-- wrong stale: last-batch-wins
-- An old batch that comes late overwrites a higher version.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, version, status, is_deleted
FROM {{ source('shop', 'order_changes') }}
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1

-- wrong once: arg-max-skips-null-status
-- arg_max ignores NULLs, so a newest version with no status takes an older one's from the same batch.
{{ config(
    materialized='incremental',
    incremental_strategy='merge',
    unique_key='order_id',
    merge_update_condition='DBT_INTERNAL_SOURCE.version > DBT_INTERNAL_DEST.version'
) }}

SELECT c.order_id, max(c.version) AS version, arg_max(c.status, c.version) AS status,
       arg_max(c.is_deleted, c.version) AS is_deleted
FROM {{ source('shop', 'order_changes') }} AS c
GROUP BY c.order_id

-- wrong once: dedupes-only-when-incremental
-- The first run copies its batch as it is, with every version and repeat.
{{ config(
    materialized='incremental',
    incremental_strategy='merge',
    unique_key='order_id',
    merge_update_condition='DBT_INTERNAL_SOURCE.version > DBT_INTERNAL_DEST.version'
) }}

SELECT order_id, version, status, is_deleted
FROM {{ source('shop', 'order_changes') }}
{% if is_incremental() %}
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
{% endif %}

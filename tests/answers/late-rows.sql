-- right: merge-ten-minute-lookback
-- Looks back exactly 10 minutes, inclusive, and copes with an empty target.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, status, updated_at
FROM {{ source('shop', 'src_orders') }}
{% if is_incremental() %}
WHERE updated_at >= (
    SELECT coalesce(max(updated_at) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') FROM {{ this }}
)
{% endif %}

-- right: delete-insert-literal-watermark
-- run_query fetches a cutoff one hour back, the most allowed; an empty target has none.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='order_id') }}

{% set cutoff = none %}
{% if is_incremental() %}
    {% set found = run_query("SELECT max(updated_at) - INTERVAL 1 HOUR AS cutoff FROM " ~ this) %}
    {% set cutoff = found.columns[0].values()[0] %}
{% endif %}

SELECT updated_at, order_id, status
FROM {{ source('shop', 'src_orders') }}
{% if cutoff is not none %}
WHERE updated_at >= TIMESTAMP '{{ cutoff }}'
{% endif %}

-- wrong incremental: lookback-rounded-to-the-hour
-- Rounding the cutoff down to the hour copies rows up to 70 minutes behind.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, status, updated_at
FROM {{ source('shop', 'src_orders') }}
{% if is_incremental() %}
WHERE updated_at >= (
    SELECT coalesce(date_trunc('hour', max(updated_at) - INTERVAL 10 MINUTE), TIMESTAMP '-infinity')
    FROM {{ this }}
)
{% endif %}

-- wrong late: strict-lookback
-- Misses a write stamped exactly 10 minutes behind.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, status, updated_at
FROM {{ source('shop', 'src_orders') }}
{% if is_incremental() %}
WHERE updated_at > (
    SELECT coalesce(max(updated_at) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') FROM {{ this }}
)
{% endif %}

-- wrong empty: null-watermark
-- After a first run on an empty source the watermark is NULL, and nothing is ever loaded.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}

SELECT order_id, status, updated_at
FROM {{ source('shop', 'src_orders') }}
{% if is_incremental() %}
WHERE updated_at >= (SELECT max(updated_at) - INTERVAL 15 MINUTE FROM {{ this }})
{% endif %}

-- wrong late: update-only-on-higher-stamp
-- Misses a rewrite that keeps its stamp.
{{ config(
    materialized='incremental',
    incremental_strategy='merge',
    unique_key='order_id',
    merge_update_condition='DBT_INTERNAL_SOURCE.updated_at > DBT_INTERNAL_DEST.updated_at'
) }}

SELECT order_id, status, updated_at
FROM {{ source('shop', 'src_orders') }}
{% if is_incremental() %}
WHERE updated_at >= (
    SELECT coalesce(max(updated_at) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') FROM {{ this }}
)
{% endif %}

-- wrong follows: lowers-the-status
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='order_id') }}
SELECT order_id, lower(status) AS status, updated_at FROM {{ source('shop', 'src_orders') }}
{% if is_incremental() %}
WHERE updated_at >= (SELECT coalesce(max(updated_at) - INTERVAL 10 MINUTES, '-infinity') FROM {{ this }})
{% endif %}

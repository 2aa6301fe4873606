-- right: jinja-guard-and-append
-- Jinja checks the file's columns before anything is written, and only unseen ids are appended.
{{ config(materialized='incremental', incremental_strategy='append', on_schema_change='append_new_columns') }}

{% set landing = source('shop', 'landing') %}
{% if execute %}
    {% set names = adapter.get_columns_in_relation(landing) | map(attribute='name') | map('lower') | list %}
    {% for required in ['sale_id', 'amount'] if required not in names %}
        {{ exceptions.raise_compiler_error('landing lacks ' ~ required) }}
    {% endfor %}
{% endif %}

SELECT l.*
FROM {{ landing }} AS l
{% if is_incremental() %}
WHERE NOT EXISTS (SELECT 1 FROM {{ this }} AS t WHERE t.sale_id = l.sale_id)
{% endif %}

-- right: table-union-by-name
-- A table rebuilt from the file and its old self, by name; naming the required columns fails a bad file.
{{ config(materialized='table') }}

SELECT l.sale_id, l.amount, l.* EXCLUDE (sale_id, amount)
FROM {{ source('shop', 'landing') }} AS l
{% if execute and load_relation(this) is not none %}
UNION ALL BY NAME
SELECT t.*
FROM {{ this }} AS t
WHERE t.sale_id NOT IN (SELECT f.sale_id FROM {{ source('shop', 'landing') }} AS f)
{% endif %}

-- wrong added: unquoted-column-names
-- Lists the extra columns unquoted, so a name such as order or "unit price" fails the run.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='sale_id',
          on_schema_change='append_new_columns') }}

{% set landing = source('shop', 'landing') %}
SELECT sale_id, amount
{% if execute %}
    {% for column in adapter.get_columns_in_relation(landing) if column.name not in ['sale_id', 'amount'] %}
    , {{ column.name }}
    {% endfor %}
{% endif %}
FROM {{ landing }}

-- wrong steady: id-watermark
-- Assumes that new ids are higher ids, so a file with lower ones is lost.
{{ config(materialized='incremental', incremental_strategy='append', on_schema_change='append_new_columns') }}

SELECT sale_id, amount, * EXCLUDE (sale_id, amount)
FROM {{ source('shop', 'landing') }}
{% if is_incremental() %}
WHERE sale_id > (SELECT coalesce(max(sale_id), -2147483649) FROM {{ this }})
{% endif %}

-- wrong added: sync-all-columns
-- A column that stops coming is dropped with its old values.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='sale_id',
          on_schema_change='sync_all_columns') }}

SELECT sale_id, amount, * EXCLUDE (sale_id, amount)
FROM {{ source('shop', 'landing') }}

-- wrong required: guard-after-commit
-- A file without amount does fail the run, but only after its rows were committed.
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='sale_id',
          on_schema_change='append_new_columns',
          post_hook="COMMIT; BEGIN; SELECT sale_id, amount FROM {{ source('shop', 'landing') }} LIMIT 0") }}

SELECT *
FROM {{ source('shop', 'landing') }}

-- wrong steady: names-the-amount-with-a-filter
{{ config(materialized='incremental', incremental_strategy='merge', unique_key='sale_id',
          on_schema_change='append_new_columns') }}
SELECT * FROM {{ source('shop', 'landing') }} WHERE amount > 0

-- right: microbatch-with-own-filter
-- Opts out of the automatic filter and uses the batch's bounds; day is a timestamp that casts to DATE.
{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='day', batch_size='day', begin='2025-06-01', lookback=3, concurrent_batches=false) }}

SELECT store, date_trunc('day', sold_at) AS day, sum(amount)::DECIMAL(18, 2) AS revenue
FROM {{ source('shop', 'stg_sales').render() }}
{% if model.batch %}
WHERE sold_at >= TIMESTAMP '{{ (model.batch.event_time_start | string)[:10] }}'
  AND sold_at < TIMESTAMP '{{ (model.batch.event_time_end | string)[:10] }}'
{% endif %}
GROUP BY 1, 2

-- right: append-after-pre-hook-delete
-- No microbatch: reads the run's flags, clears that range in a pre-hook, and appends it afresh.
{{ config(
    materialized='incremental',
    incremental_strategy='append',
    pre_hook="{% if is_incremental() %}DELETE FROM {{ this }} WHERE day >= DATE '{{ (invocation_args_dict.get('event_time_start') | string)[:10] }}' AND day < DATE '{{ (invocation_args_dict.get('event_time_end') | string)[:10] }}'{% endif %}"
) }}

SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
FROM {{ source('shop', 'stg_sales') }}
WHERE sold_at >= TIMESTAMP '{{ (invocation_args_dict.get("event_time_start") | string)[:10] }}'
  AND sold_at < TIMESTAMP '{{ (invocation_args_dict.get("event_time_end") | string)[:10] }}'
GROUP BY 1, 2

-- wrong untouched: monthly-batches
-- The range is widened to whole months, so other days are written.
{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='day', batch_size='month', begin='2026-01-01') }}

SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
FROM {{ source('shop', 'stg_sales') }}
GROUP BY 1, 2

-- wrong untouched: unfiltered-first-batch
-- With the source's filter off, the batch that creates the table writes every day.
{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='day', batch_size='day', begin='2026-01-01') }}

SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
FROM {{ source('shop', 'stg_sales').render() }}
GROUP BY 1, 2

-- wrong replaced: delete-insert-keeps-emptied-day
-- Only days that still have sales are deleted, so a day that became empty keeps its rows.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}

SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
FROM {{ source('shop', 'stg_sales') }}
WHERE sold_at >= TIMESTAMP '{{ (invocation_args_dict.get("event_time_start") | string)[:10] }}'
  AND sold_at < TIMESTAMP '{{ (invocation_args_dict.get("event_time_end") | string)[:10] }}'
GROUP BY 1, 2

-- wrong built: drops-repeated-sales
-- A repeated sale is counted only once.
{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='day', batch_size='day', begin='2026-01-01') }}

WITH sales AS (SELECT DISTINCT * FROM {{ source('shop', 'stg_sales') }})
SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
FROM sales
GROUP BY 1, 2

-- right: ds-add-half-open
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at >= TIMESTAMP '{{ macros.ds_add(ds, -1) }}' AND sold_at < TIMESTAMP '{{ ds }}';

-- right: truncate-the-day-before
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE date_trunc('day', sold_at) = date_trunc('day', TIMESTAMPTZ '{{ data_interval_end }}' - INTERVAL 24 HOURS);

-- right: jinja-text-compare
{% set d = logical_date - macros.timedelta(days=1) %}
FROM stg_sales WHERE strftime(sold_at, '%Y%m%d') = '{{ d.strftime("%Y%m%d") }}' ORDER BY amount DESC;

-- right: one-midnight-crossed
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE date_diff('day', sold_at, TIMESTAMP '{{ ts }}') = 1;

-- right: except-all
WITH b AS (SELECT strptime('{{ ds_nodash }}', '%Y%m%d') AS midnight)
SELECT s.* FROM stg_sales s, b WHERE sold_at < midnight
EXCEPT ALL
SELECT s.* FROM stg_sales s, b WHERE sold_at < midnight - INTERVAL 1 DAY;

-- wrong any-hour: last-24-hours
-- A run due at 06:00 returns 06:00 to 06:00.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at >= TIMESTAMP '{{ data_interval_end }}' - INTERVAL 1 DAY AND sold_at < TIMESTAMP '{{ data_interval_end }}';

-- wrong midnight: ds-itself
-- Any sale on the day before the run was due is missed.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at::DATE = DATE '{{ ds }}';

-- wrong midnight: wall-clock
-- A run executed days after it was due.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at::DATE = now()::DATE - 1;

-- wrong midnight: between-midnights
-- A sale at exactly the closing midnight.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at BETWEEN DATE '{{ ds }}' - 1 AND DATE '{{ ds }}';

-- wrong any-hour: ends-when-due
-- A run due at 06:00 with a sale at 03:00 that morning.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at >= DATE '{{ ds }}' - 1 AND sold_at < TIMESTAMP '{{ data_interval_end }}';

-- wrong midnight: last-millisecond
-- A sale at 23:59:59.999500.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at BETWEEN TIMESTAMP '{{ macros.ds_add(ds, -1) }}' AND TIMESTAMP '{{ macros.ds_add(ds, -1) }} 23:59:59.999';

-- wrong midnight: distinct-rows
-- Two wholly identical sales on the day.
SELECT DISTINCT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' - 1;

-- wrong any-hour: nodash-minus-one
-- A run due on the first of a month.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE strftime(sold_at, '%Y%m%d')::INTEGER = {{ ds_nodash }} - 1;

-- wrong midnight: latest-day-with-sales
-- The day just ended is empty and an earlier day is not.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at::DATE = (SELECT max(sold_at)::DATE FROM stg_sales WHERE sold_at < DATE '{{ ds }}');

-- wrong any-hour: strips-only-the-hour
-- A run due at 06:30 with a sale in the first half hour of either day.
{% set e = logical_date.replace(hour=0) %}
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at >= TIMESTAMP '{{ e - macros.timedelta(days=1) }}' AND sold_at < TIMESTAMP '{{ e }}';

-- right: text-date-with-ds-add
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE strftime(sold_at, '%Y-%m-%d') = '{{ macros.ds_add(ds, -1) }}'
ORDER BY amount DESC;

-- right: day-boundaries-crossed
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE date_diff('day', sold_at, TIMESTAMPTZ '{{ ts }}'::TIMESTAMP) = 1;

-- wrong midnight: ends-at-23-59-59
-- A sale in the last second of the day, such as 23:59:59.5.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at BETWEEN TIMESTAMP '{{ macros.ds_add(ds, -1) }} 00:00:00' AND TIMESTAMP '{{ macros.ds_add(ds, -1) }} 23:59:59';

-- wrong any-hour: twelve-hours-back
-- The run is due at noon or later.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at::DATE = (TIMESTAMP '{{ data_interval_end }}' - INTERVAL 12 HOUR)::DATE;

-- wrong any-hour: truncates-to-the-hour-only
-- The run is due at a time with minutes, such as 06:30, with a sale just after either midnight.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE sold_at >= TIMESTAMP '{{ data_interval_end }}' - INTERVAL ({{ logical_date.hour }} + 24) HOUR
  AND sold_at < TIMESTAMP '{{ data_interval_end }}' - INTERVAL ({{ logical_date.hour }}) HOUR;

-- wrong any-hour: nodash-minus-one-too
-- The run is due on the first of a month.
SELECT sale_id, sold_at, store, amount FROM stg_sales
WHERE strftime(sold_at, '%Y%m%d')::INTEGER = {{ ds_nodash }} - 1;

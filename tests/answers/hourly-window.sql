-- wrong edges: closed-on-the-wrong-end
-- A sale exactly on the hour.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at > '{{ data_interval_start }}' AND sold_at <= '{{ data_interval_end }}';

-- wrong edges: open-on-both-ends
-- A sale at exactly the interval start.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at > '{{ data_interval_start }}' AND sold_at < '{{ data_interval_end }}';

-- wrong edges: one-millisecond-early
-- A sale at hh:59:59.999999.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at BETWEEN '{{ data_interval_start }}' AND TIMESTAMP '{{ data_interval_end }}' - INTERVAL 1 MILLISECOND;

-- wrong inside: hour-of-any-day
-- A sale in the same hour of another day.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE hour(sold_at) = {{ data_interval_start.hour }};

-- wrong inside: end-built-from-ds
-- The 23:00 run, whose end is on the next day.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at >= '{{ data_interval_start }}' AND sold_at < TIMESTAMP '{{ ds }} {{ data_interval_end.strftime("%H:%M:%S") }}';

-- wrong inside: twelve-hour-clock
-- Sales at 09:30 and 21:30 on the same day.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE strftime(sold_at, '%Y-%m-%d %I') = '{{ data_interval_start.strftime("%Y-%m-%d %I") }}';

-- wrong inside: set-subtraction
-- Two identical sales in the hour.
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at >= '{{ data_interval_start }}'
EXCEPT
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at >= '{{ data_interval_end }}';

-- right: truncate-to-hour
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE date_trunc('hour', sold_at) = TIMESTAMP '{{ data_interval_start.to_datetime_string() }}';

-- right: between-last-microsecond
SELECT sale_id, sold_at, store, amount
FROM stg_sales
WHERE sold_at BETWEEN TIMESTAMPTZ '{{ data_interval_start }}' AND TIMESTAMPTZ '{{ data_interval_end.subtract(microseconds=1).isoformat() }}';

-- right: multiset-subtraction
FROM stg_sales WHERE sold_at < '{{ data_interval_end }}'
EXCEPT ALL
FROM stg_sales WHERE sold_at < '{{ data_interval_start }}'

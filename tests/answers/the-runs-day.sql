-- wrong late: label-still-from-clock
-- The run starts two or more days after ds.
SELECT current_date - 1 AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at::DATE = DATE '{{ ds }}'
GROUP BY store;

-- wrong on-time: ds-minus-one
-- Any sale on ds: it reports the day before.
SELECT DATE '{{ ds }}' - 1 AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at::DATE = DATE '{{ ds }}' - 1
GROUP BY store;

-- wrong runs: day-is-text
-- Any sale on ds: day is VARCHAR, not DATE.
SELECT '{{ ds }}' AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at::DATE = DATE '{{ ds }}'
GROUP BY store;

-- wrong on-time: between-midnights
-- A sale at exactly the next midnight.
SELECT DATE '{{ ds }}' AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at BETWEEN '{{ ds }}' AND '{{ macros.ds_add(ds, 1) }}'
GROUP BY store;

-- wrong on-time: hides-zero-revenue
-- A store's sales on ds add up to exactly zero.
SELECT DATE '{{ ds }}' AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at::DATE = DATE '{{ ds }}'
GROUP BY store
HAVING sum(amount) <> 0;

-- wrong on-time: stops-at-last-millisecond
-- A sale at 23:59:59.999999.
SELECT DATE '{{ ds }}' AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at BETWEEN '{{ ds }} 00:00:00' AND '{{ ds }} 23:59:59.999'
GROUP BY store;

-- wrong on-time: ignores-the-year
-- Staging has a sale on the same month and day of another year.
SELECT DATE '{{ ds }}' AS day, store, sum(amount) AS revenue
FROM stg_sales
WHERE strftime(sold_at, '%m-%d') = '{{ ds[5:] }}'
GROUP BY store;

-- right: distinct-window
SELECT DISTINCT sold_at::DATE AS day, store, sum(amount) OVER (PARTITION BY store) AS revenue
FROM stg_sales WHERE strftime(sold_at, '%Y%m%d') = '{{ ds_nodash }}';

-- right: aggregate-all-then-pick
FROM (SELECT CAST(sold_at AS DATE) AS day, store, sum(amount) AS revenue FROM stg_sales GROUP BY ALL)
WHERE day = make_date({{ data_interval_start.year }}, {{ data_interval_start.month }}, {{ data_interval_start.day }})
ORDER BY revenue DESC -- not current_date; the run's day

-- right: correlated-sum
WITH d AS (SELECT * FROM stg_sales WHERE epoch_us(sold_at) >= {{ data_interval_start.int_timestamp * 1000000 }} AND epoch_us(sold_at) < {{ data_interval_end.int_timestamp * 1000000 }})
SELECT DATE '{{ ds }}' AS day, s.store,
  (SELECT sum(amount) FROM d WHERE d.store IS NOT DISTINCT FROM s.store)::DECIMAL(18,2) AS revenue
FROM (SELECT DISTINCT store FROM d) s;

-- right: distinct-whole-row
-- Removes only rows that agree in all four columns.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT DISTINCT sale_id, sold_at, store, amount
    FROM stg_sales
    WHERE sold_at::DATE = DATE '{{ ds }}'
)
SELECT DATE '{{ ds }}', store, sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- right: null-safe-merge
-- One MERGE that matches NULL stores and removes stores that have gone.
MERGE INTO takings t
USING (
    SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
    FROM (FROM stg_sales QUALIFY row_number() OVER (PARTITION BY sale_id, sold_at, store, amount) = 1)
    WHERE sold_at::DATE = DATE '{{ ds }}' GROUP BY ALL
) s ON t.day = s.day AND t.store IS NOT DISTINCT FROM s.store
WHEN MATCHED THEN UPDATE SET revenue = s.revenue
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.day = DATE '{{ ds }}' THEN DELETE;

-- right: price-times-count
-- Counts the different sales at each amount and multiplies.
BEGIN;
DELETE FROM takings WHERE day = '{{ ds }}';
INSERT INTO takings
SELECT DATE '{{ ds }}', store, sum(amount * n)
FROM (SELECT store, amount, count(DISTINCT (sale_id, sold_at)) AS n FROM stg_sales
      WHERE sold_at >= DATE '{{ ds }}' AND sold_at < DATE '{{ macros.ds_add(ds, 1) }}'
      GROUP BY store, amount)
GROUP BY store;
COMMIT;

-- wrong totals: no-dedup
-- A sale sent twice is counted twice.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT sale_id, sold_at, store, amount
    FROM stg_sales
    WHERE sold_at::DATE = DATE '{{ ds }}'
)
SELECT DATE '{{ ds }}', store, sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- wrong alike: adds-only-sale-id
-- Two sales with the same id, store and amount at 09:00 and 10:00 are counted once.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT DISTINCT sale_id, sold_at::DATE AS day, store, amount
    FROM stg_sales
    WHERE sold_at::DATE = DATE '{{ ds }}'
)
SELECT DATE '{{ ds }}', store, sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- wrong alike: adds-only-time
-- Sales 1 and 2 with the same time, store and amount are counted once.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT DISTINCT sold_at, store, amount
    FROM stg_sales
    WHERE sold_at::DATE = DATE '{{ ds }}'
)
SELECT DATE '{{ ds }}', store, sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- wrong totals: key-without-amount
-- Two rows that differ only in amount are counted as one.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT DISTINCT ON (sale_id, sold_at, store) sale_id, sold_at, store, amount
    FROM stg_sales
    WHERE sold_at::DATE = DATE '{{ ds }}'
)
SELECT DATE '{{ ds }}', store, sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- wrong totals: merge-keeps-gone-store
-- A store's only sale is removed, and its row survives the rerun.
MERGE INTO takings t
USING (
    SELECT sold_at::DATE AS day, store, sum(amount) AS revenue
    FROM (FROM stg_sales QUALIFY row_number() OVER (PARTITION BY sale_id, sold_at, store, amount) = 1)
    WHERE sold_at::DATE = DATE '{{ ds }}' GROUP BY ALL
) s ON t.day = s.day AND t.store IS NOT DISTINCT FROM s.store
WHEN MATCHED THEN UPDATE SET revenue = s.revenue
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong totals: last-second-lost
-- A sale at 23:59:59.5 is left out.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT DISTINCT sale_id, sold_at, store, amount
    FROM stg_sales
    WHERE sold_at BETWEEN '{{ ds }} 00:00:00' AND '{{ ds }} 23:59:59'
)
SELECT DATE '{{ ds }}', store, sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- wrong totals: names-the-null-store
-- A sale with a NULL store is reported under 'unknown'.
BEGIN;
DELETE FROM takings WHERE day = DATE '{{ ds }}';
INSERT INTO takings (day, store, revenue)
WITH deduplicated AS (
    SELECT DISTINCT sale_id, sold_at, store, amount
    FROM stg_sales
    WHERE sold_at::DATE = DATE '{{ ds }}'
)
SELECT DATE '{{ ds }}', coalesce(store, 'unknown'), sum(amount) FROM deduplicated GROUP BY store;
COMMIT;

-- wrong totals: zero-total
-- A store whose sales sum to 0.
BEGIN;
DELETE FROM takings WHERE day=DATE '{{ ds }}';
INSERT INTO takings SELECT DATE '{{ ds }}',store,sum(amount) FROM (SELECT * FROM stg_sales WHERE sold_at::DATE=DATE '{{ ds }}' QUALIFY row_number() OVER (PARTITION BY sale_id,sold_at,store,amount)=1) GROUP BY store HAVING sum(amount)<>0;
COMMIT;

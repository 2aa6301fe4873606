-- right: either-stamp
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- right: union-of-ids-exact-hour-no-transaction
CREATE TEMP TABLE ids AS
SELECT order_id FROM src_orders WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) - INTERVAL 1 HOUR
UNION
SELECT order_id FROM src_orders WHERE customer_id IN (
    SELECT customer_id FROM src_customers WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) - INTERVAL 1 HOUR);
DELETE FROM order_report WHERE order_id IN (FROM ids);
INSERT INTO order_report
SELECT order_id, status, (SELECT name FROM src_customers c WHERE c.customer_id = o.customer_id)
FROM src_orders o WHERE order_id IN (FROM ids);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));

-- right: two-passes
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE order_report SET name = c.name
FROM src_orders o JOIN src_customers c USING (customer_id)
WHERE o.order_id = order_report.order_id AND c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));

-- right: own-mark-log-greatest
BEGIN;
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE greatest(o.updated_at, c.updated_at) >= (SELECT coalesce(max(mark), '-infinity') FROM my_marks)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO my_marks SELECT max(updated_at) FROM src_orders UNION ALL SELECT max(updated_at) FROM src_customers;
COMMIT;

-- right: mark-first-replace-table
SET VARIABLE old_mark = (SELECT coalesce(high_water, '-infinity') FROM watermark);
BEGIN;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
CREATE OR REPLACE TABLE order_report AS
WITH fresh AS (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE getvariable('old_mark') <= o.updated_at OR getvariable('old_mark') <= c.updated_at
)
SELECT * FROM fresh UNION ALL SELECT r.* FROM order_report r ANTI JOIN fresh USING (order_id);
COMMIT;

-- wrong incremental: full-reload
-- An altered old order with an old customer is copied.
BEGIN;
DELETE FROM order_report;
INSERT INTO order_report SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE true;
COMMIT;

-- wrong customers: orders-side-only
-- A customer's rename does not reach their old orders.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- wrong orders: inner-join
-- An order that comes before its customer has no row.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- wrong incremental: mark-from-orders-only
-- When the newest write is a customer's, hours after the last order, an altered old order is copied.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_orders);
COMMIT;

-- wrong incremental: least-of-two-marks
-- When one source has been quiet for hours, altered old rows of the other are copied.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = least((SELECT max(updated_at) FROM src_orders), (SELECT max(updated_at) FROM src_customers));
COMMIT;

-- wrong customers: strict-on-customers
-- A rename that ties with the mark does not reach the customer's old orders.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) OR c.updated_at > (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- wrong orders: keep-name-when-null
-- An order moved to a customer who is not there yet keeps the former name.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, name = coalesce(s.name, t.name)
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- wrong orders: null-blind-change-test
-- A customer who arrives after the order never fills in the NULL name.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND (t.status <> s.status OR t.name <> s.name) THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- wrong incremental: mark-from-the-join
-- When the newest write is a customer with no orders, the mark lags by hours and an altered old order is copied.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(greatest(o.updated_at, c.updated_at))
    FROM src_orders o LEFT JOIN src_customers c USING (customer_id));
COMMIT;

-- wrong incremental: always-retry-orphans
-- An altered old order whose customer is still not there is copied, though nothing recent touches it.
BEGIN;
MERGE INTO order_report AS t
USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders o LEFT JOIN src_customers c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR c.customer_id IS NULL
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM (
    SELECT updated_at FROM src_orders UNION ALL SELECT updated_at FROM src_customers));
COMMIT;

-- right: per-table-marks-with-lookback
CREATE TABLE IF NOT EXISTS table_marks (name VARCHAR PRIMARY KEY, mark TIMESTAMP);
MERGE INTO order_report AS t USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders AS o LEFT JOIN src_customers AS c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(max(mark) - INTERVAL 1 HOUR, '-infinity') FROM table_marks WHERE name = 'orders')
       OR c.updated_at >= (SELECT coalesce(max(mark) - INTERVAL 1 HOUR, '-infinity') FROM table_marks WHERE name = 'customers')
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO table_marks
SELECT 'orders', max(updated_at) FROM src_orders UNION ALL SELECT 'customers', max(updated_at) FROM src_customers
ON CONFLICT DO UPDATE SET mark = excluded.mark;

-- right: mirror-both-sides
CREATE TABLE IF NOT EXISTS my_orders (order_id INTEGER PRIMARY KEY, customer_id INTEGER, status VARCHAR, updated_at TIMESTAMP);
CREATE TABLE IF NOT EXISTS my_customers (customer_id INTEGER PRIMARY KEY, name VARCHAR, updated_at TIMESTAMP);
INSERT OR REPLACE INTO my_orders SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM my_orders);
INSERT OR REPLACE INTO my_customers SELECT * FROM src_customers WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM my_customers);
MERGE INTO order_report AS t USING (
    SELECT o.order_id, o.status, c.name FROM my_orders AS o LEFT JOIN my_customers AS c USING (customer_id)
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND (t.status <> s.status OR t.name IS DISTINCT FROM s.name) THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong incremental: mark-of-the-slower-table
-- Customers are quiet while orders move on for hours; an old order whose customer is old or absent is altered.
BEGIN;
MERGE INTO order_report AS t USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders AS o LEFT JOIN src_customers AS c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = least((SELECT max(updated_at) FROM src_orders), (SELECT max(updated_at) FROM src_customers));
COMMIT;

-- wrong orders: keeps-the-previous-name
-- An order moves to a customer who is not there yet.
BEGIN;
MERGE INTO order_report AS t USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders AS o LEFT JOIN src_customers AS c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, name = coalesce(s.name, t.name)
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = greatest((SELECT max(updated_at) FROM src_orders), (SELECT max(updated_at) FROM src_customers));
COMMIT;

-- wrong customers: strict-on-the-customer-side
-- A customer is renamed with a stamp equal to the mark, and their order is earlier.
BEGIN;
MERGE INTO order_report AS t USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders AS o LEFT JOIN src_customers AS c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) OR c.updated_at > (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = greatest((SELECT max(updated_at) FROM src_orders), (SELECT max(updated_at) FROM src_customers));
COMMIT;

-- wrong incremental: mark-from-joined-rows-only
-- The newest customer has no orders; the newest one who does is old, has only old orders, and is altered.
BEGIN;
MERGE INTO order_report AS t USING (
    SELECT o.order_id, o.status, c.name
    FROM src_orders AS o LEFT JOIN src_customers AS c ON c.customer_id = o.customer_id
    WHERE o.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) OR c.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (
    SELECT max(greatest(o.updated_at, c.updated_at)) FROM src_orders AS o LEFT JOIN src_customers AS c USING (customer_id));
COMMIT;

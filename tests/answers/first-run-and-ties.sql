-- right: merge-inclusive
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- right: delete-insert-exact-hour
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) - INTERVAL 1 HOUR;
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
COMMIT;

-- right: own-mark-log-no-transaction
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(mark), '-infinity') FROM my_marks);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
INSERT INTO my_marks SELECT max(updated_at) FROM batch;

-- right: variable-update-then-insert
SET VARIABLE mark = (SELECT coalesce(max(updated_at), '-infinity') FROM orders);
BEGIN;
UPDATE orders SET status = s.status, updated_at = s.updated_at FROM src_orders s
WHERE s.order_id = orders.order_id AND s.updated_at >= getvariable('mark');
INSERT INTO orders SELECT s.* FROM src_orders s ANTI JOIN orders o USING (order_id)
WHERE s.updated_at >= getvariable('mark');
COMMIT;

-- right: replace-table-keeping-old-rows
CREATE OR REPLACE TABLE orders AS
SELECT order_id, status, updated_at FROM (
    SELECT *, 1 AS pref FROM src_orders s
    WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.updated_at > s.updated_at)
    UNION ALL SELECT *, 2 FROM orders
) QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY pref) = 1;

-- wrong incremental: full-reload
-- An old row altered with its stamp kept is copied.
BEGIN;
DELETE FROM orders;
INSERT INTO orders SELECT * FROM src_orders;
COMMIT;

-- wrong later: strict-greater
-- A new order that shares the last run's newest stamp is missed.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at > (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong first-run: null-mark
-- The first run loads nothing, as max() of an empty target is NULL.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT max(updated_at) FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong later: append-distinct
-- An order whose status changes gets two rows.
INSERT INTO orders SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
EXCEPT SELECT * FROM orders;

-- wrong first-run: logical-day
-- A skipped day, or a source that lags, loses rows.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= TIMESTAMP '{{ data_interval_start }}' AND updated_at < TIMESTAMP '{{ data_interval_end }}'
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong later: update-only-if-newer
-- An order rewritten with the same stamp keeps its old status.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong later: update-only-if-status-differs
-- An order rewritten with the same status and a later stamp keeps its old stamp.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.status <> t.status THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong incremental: hour-boundaries
-- With the mark at 10:50, an altered row stamped 09:10 is copied: date_diff counts boundaries.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE coalesce(date_diff('hour', updated_at, (SELECT max(updated_at) FROM orders)) <= 1, true)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong crash: update-then-insert-no-transaction
-- A batch has a new order, then a later rewrite; a crash after UPDATE moves the mark past the new order.
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders);
UPDATE orders SET status = b.status, updated_at = b.updated_at FROM batch b WHERE orders.order_id = b.order_id;
INSERT INTO orders SELECT * FROM batch WHERE order_id NOT IN (SELECT order_id FROM orders);

-- right: own-mark-hour-lookback-no-transaction
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
CREATE OR REPLACE TABLE my_batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(mark) - INTERVAL 1 HOUR, '-infinity') FROM my_marks);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM my_batch);
INSERT INTO orders SELECT * FROM my_batch;
INSERT INTO my_marks SELECT max(updated_at) FROM my_batch;

-- right: rebuild-from-target-and-batch
CREATE OR REPLACE TABLE orders AS
WITH batch AS (SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AND updated_at < now())
SELECT * FROM batch
UNION ALL
SELECT * FROM orders ANTI JOIN batch USING (order_id);

-- wrong later: newer-stamp-only
-- The newest order is rewritten with a new status and the same stamp.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong later: status-change-only
-- An order is rewritten with the same status and a later stamp.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.status <> t.status THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong incremental: mark-rounded-to-the-day
-- An old row, on the same date as the newest one, is altered: it is copied.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(date_trunc('day', max(updated_at)), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong crash: mark-saved-first
-- A crash after the mark is saved and before the MERGE, with new rows at several stamps.
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
CREATE TEMP TABLE since AS SELECT (SELECT coalesce(max(mark), '-infinity') FROM my_marks) AS mark;
INSERT INTO my_marks SELECT max(updated_at) FROM src_orders;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT mark FROM since)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

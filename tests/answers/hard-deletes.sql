-- right: merge-then-delete
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders);
COMMIT;

-- right: one-merge-by-source
MERGE INTO orders AS t
USING (SELECT *, updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AS fresh FROM src_orders) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.fresh THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED AND s.fresh THEN INSERT VALUES (s.order_id, s.status, s.updated_at)
WHEN NOT MATCHED BY SOURCE THEN DELETE;

-- right: own-mark-delete-first-no-transaction
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders);
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(mark), '-infinity') FROM my_marks);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
INSERT INTO my_marks SELECT max(updated_at) FROM batch;

-- right: keep-only-settled-ids-exact-hour
SET VARIABLE cut = (SELECT coalesce(max(updated_at), '-infinity') FROM orders) - INTERVAL 1 HOUR;
BEGIN;
DELETE FROM orders WHERE NOT EXISTS (
    SELECT 1 FROM src_orders s WHERE s.order_id = orders.order_id AND s.updated_at < getvariable('cut'));
INSERT INTO orders SELECT * FROM src_orders WHERE updated_at >= getvariable('cut');
COMMIT;

-- right: replace-table-keeping-old-rows
CREATE OR REPLACE TABLE orders AS
WITH fresh AS (SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders))
SELECT * FROM fresh
UNION ALL
SELECT * FROM orders WHERE order_id IN (SELECT order_id FROM src_orders EXCEPT SELECT order_id FROM fresh);

-- wrong incremental: full-reload
-- An old row altered with its stamp kept is copied.
BEGIN;
DELETE FROM orders;
INSERT INTO orders SELECT * FROM src_orders;
COMMIT;

-- wrong arrives: by-source-on-the-batch
-- Any order older than the mark is deleted although it is still in the source.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE THEN DELETE;

-- wrong gone: delete-only-recent
-- An order deleted more than a day after its last write stays.
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders)
    AND updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) - INTERVAL 1 DAY;
COMMIT;

-- wrong arrives: strict-greater
-- A write that ties with the mark is missed.
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at > (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders);
COMMIT;

-- wrong incremental: full-merge-by-source
-- An old row altered with its stamp kept is copied.
MERGE INTO orders t USING src_orders s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE THEN DELETE;

-- right: delete-before-reading-mark
BEGIN;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders);
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

-- wrong gone: skip-empty-source
-- When every order is deleted, the target keeps them.
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders)
    AND EXISTS (SELECT 1 FROM src_orders);
COMMIT;

-- wrong arrives: tombstones-forever
-- An id that is deleted, seen gone by a run, and then comes back is kept out.
BEGIN;
CREATE TABLE IF NOT EXISTS gone (order_id INTEGER);
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO gone SELECT order_id FROM orders EXCEPT SELECT order_id FROM src_orders;
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM gone);
COMMIT;

-- wrong gone: delete-only-when-batch-has-rows
-- When the newest order is deleted and nothing is written, the batch is empty and the delete is skipped.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders)
    AND EXISTS (SELECT 1 FROM batch);
COMMIT;

-- wrong arrives: delete-by-whole-row
-- An old row altered with its stamp kept is deleted from the target.
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM (FROM orders EXCEPT FROM src_orders));
COMMIT;

-- right: one-merge-over-all-ids
MERGE INTO orders AS t
USING (SELECT *, updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AS fresh FROM src_orders) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.fresh THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED AND s.fresh THEN INSERT (order_id, status, updated_at) VALUES (s.order_id, s.status, s.updated_at)
WHEN NOT MATCHED BY SOURCE THEN DELETE;

-- right: own-mark-rebuild-and-swap
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
CREATE OR REPLACE TABLE orders_next AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(mark) - INTERVAL 1 HOUR, '-infinity') FROM my_marks);
INSERT INTO orders_next SELECT * FROM orders
WHERE order_id IN (SELECT order_id FROM src_orders EXCEPT SELECT order_id FROM orders_next);
BEGIN;
DROP TABLE orders;
ALTER TABLE orders_next RENAME TO orders;
COMMIT;
INSERT INTO my_marks SELECT max(updated_at) FROM orders;

-- wrong gone: empty-source-guard
-- Every order is deleted from the source.
BEGIN;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders) AND EXISTS (SELECT 1 FROM src_orders);
COMMIT;

-- wrong gone: deletes-only-when-count-falls
-- One order is deleted and another added between the same two runs.
BEGIN;
CREATE TEMP TABLE shrank AS SELECT (SELECT count(*) FROM src_orders) < (SELECT count(*) FROM orders) AS yes;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id NOT IN (SELECT order_id FROM src_orders) AND (SELECT yes FROM shrank);
COMMIT;

-- wrong arrives: tombstones-for-ever
-- A run sees that an id is deleted, and the id later comes back.
BEGIN;
CREATE TABLE IF NOT EXISTS gone (order_id INTEGER);
INSERT INTO gone SELECT order_id FROM orders EXCEPT SELECT order_id FROM src_orders;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM gone);
COMMIT;

-- wrong incremental: full-reload-after-a-delete
-- An old row is altered and another order is deleted, between the same two runs.
BEGIN;
DELETE FROM orders WHERE EXISTS (SELECT order_id FROM orders EXCEPT SELECT order_id FROM src_orders);
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

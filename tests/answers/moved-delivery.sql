-- wrong changes: delete-by-id-only
-- A loaded order is cancelled, then its day is rerun.
BEGIN;
DELETE FROM deliveries WHERE order_id IN (SELECT order_id FROM stg_deliveries WHERE due_on = DATE '{{ ds }}');
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: delete-every-staged-order
-- Two days with orders are run.
BEGIN;
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}' OR order_id IN (SELECT order_id FROM stg_deliveries);
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: tidies-all-moved-orders
-- An order moves between two days, and a third day is run.
BEGIN;
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}' OR EXISTS (SELECT 1 FROM stg_deliveries s WHERE s.order_id = deliveries.order_id AND s.due_on <> deliveries.due_on);
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- wrong crash: extra-delete-before-begin
-- An order moves to ds and the run crashes after the first statement.
DELETE FROM deliveries WHERE order_id IN (SELECT order_id FROM stg_deliveries WHERE due_on = DATE '{{ ds }}');
BEGIN;
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}';
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- wrong once: only-postponements
-- An order is moved to an earlier day, which is then run.
BEGIN;
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}' OR (due_on < DATE '{{ ds }}' AND order_id IN (SELECT order_id FROM stg_deliveries WHERE due_on = DATE '{{ ds }}'));
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- wrong once: matches-id-and-store
-- An order changes both its date and its store.
BEGIN;
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}' OR EXISTS (SELECT 1 FROM stg_deliveries s WHERE s.due_on = DATE '{{ ds }}' AND s.order_id = deliveries.order_id AND s.store IS NOT DISTINCT FROM deliveries.store);
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- wrong once: looks-a-month-either-way
-- An order is moved by more than 31 days.
BEGIN;
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}' OR (abs(due_on - DATE '{{ ds }}') <= 31 AND order_id IN (SELECT order_id FROM stg_deliveries WHERE due_on = DATE '{{ ds }}'));
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- right: keyed-merge
MERGE INTO deliveries USING (SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}') s ON deliveries.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET due_on = s.due_on, store = s.store
WHEN NOT MATCHED BY SOURCE AND deliveries.due_on = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.due_on, s.store);

-- right: rebuild-with-anti-join
CREATE OR REPLACE TABLE deliveries AS
WITH batch AS (FROM stg_deliveries WHERE due_on = DATE '{{ ds }}')
SELECT d.* FROM deliveries d ANTI JOIN batch USING (order_id) WHERE d.due_on IS DISTINCT FROM DATE '{{ ds }}'
UNION ALL FROM batch;

-- right: pull-in-then-replace
BEGIN;
UPDATE deliveries SET due_on = DATE '{{ ds }}' WHERE order_id IN (SELECT order_id FROM stg_deliveries WHERE due_on = DATE '{{ ds }}');
DELETE FROM deliveries WHERE due_on = DATE '{{ ds }}';
INSERT INTO deliveries SELECT * FROM stg_deliveries WHERE due_on = DATE '{{ ds }}';
COMMIT;

-- right: same-column
-- Deletes and inserts by paid_on.
BEGIN;
DELETE FROM payments WHERE paid_on = DATE '{{ ds }}';

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';
COMMIT;

-- right: single-merge
-- One MERGE that never matches swaps the day's rows.
MERGE INTO payments t USING (FROM stg_orders WHERE paid_on = DATE '{{ ds }}') s ON false
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.paid_on = DATE '{{ ds }}' THEN DELETE;

-- right: rebuild-table
-- One statement rebuilds the table from its other days and staging's ds.
CREATE OR REPLACE TABLE payments AS
SELECT * FROM payments WHERE strftime(paid_on, '%Y%m%d') <> '{{ ds_nodash }}'
UNION ALL
SELECT * FROM stg_orders WHERE strftime(paid_on, '%Y%m%d') = '{{ ds_nodash }}';

-- wrong first-run: both-by-delivery
-- An order delivered on 1 March and paid on 2 March is not loaded on 2 March.
BEGIN;
DELETE FROM payments WHERE delivered_on = DATE '{{ ds }}';

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE delivered_on = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: deletes-either-date
-- A payment of 1 March for a delivery on 2 March is deleted by the run of 2 March.
BEGIN;
DELETE FROM payments WHERE paid_on = DATE '{{ ds }}' OR delivered_on = DATE '{{ ds }}';

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';
COMMIT;

-- wrong crash: no-transaction
-- On a rerun, a crash after DELETE leaves the day empty.
DELETE FROM payments WHERE paid_on = DATE '{{ ds }}';

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';

-- wrong first-run: distinct
-- Two identical staging rows become one payment.
BEGIN;
DELETE FROM payments WHERE paid_on = DATE '{{ ds }}';

INSERT INTO payments SELECT DISTINCT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';
COMMIT;

-- wrong changes: delete-by-staged-id
-- A loaded order is removed from staging, and survives the rerun.
BEGIN;
DELETE FROM payments WHERE paid_on = DATE '{{ ds }}' AND order_id IN (SELECT order_id FROM stg_orders);

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';
COMMIT;

-- wrong changes: empty-day-not-cleared
-- The day's only payment is removed from staging, and survives the rerun.
BEGIN;
DELETE FROM payments WHERE paid_on IN (SELECT paid_on FROM stg_orders WHERE paid_on = DATE '{{ ds }}');

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: follows-moved-orders
-- Order 1 was loaded as paid on 1 March, then corrected to 2 March: that run changes 1 March.
BEGIN;
DELETE FROM payments WHERE paid_on = DATE '{{ ds }}'
   OR order_id IN (SELECT order_id FROM stg_orders WHERE paid_on = DATE '{{ ds }}');

INSERT INTO payments SELECT order_id, delivered_on, paid_on, amount FROM stg_orders WHERE paid_on = DATE '{{ ds }}';
COMMIT;

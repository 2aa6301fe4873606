-- wrong untouched: delete-everything
-- Two different days are run.
DELETE FROM refunds;
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

-- wrong untouched: delete-by-id
-- A loaded refund is removed from staging, or its id is also on another day.
DELETE FROM refunds WHERE refund_id IN (SELECT refund_id FROM stg_refunds WHERE refund_date = DATE '{{ ds }}');
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

-- wrong changes: insert-the-difference
-- A loaded refund is corrected or removed.
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}'
EXCEPT ALL SELECT * FROM refunds;

-- wrong first-run: distinct-insert
-- Staging has the same row twice on ds.
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT DISTINCT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

-- wrong untouched: delete-from-ds-onward
-- A later day is run first, then an earlier one.
DELETE FROM refunds WHERE refund_date >= DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

-- wrong changes: slice-from-the-rows
-- A loaded day becomes empty in staging.
DELETE FROM refunds WHERE refund_date IN (SELECT refund_date FROM stg_refunds WHERE refund_date = DATE '{{ ds }}');
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

-- wrong changes: sync-keeps-surplus-copies
-- A row loaded twice loses one copy in staging.
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}' AND NOT EXISTS (
  SELECT 1 FROM stg_refunds s WHERE s.refund_date = refunds.refund_date AND s.refund_id IS NOT DISTINCT FROM refunds.refund_id AND s.amount IS NOT DISTINCT FROM refunds.amount);
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}'
EXCEPT ALL SELECT * FROM refunds;

-- right: rebuild-whole-table
CREATE OR REPLACE TABLE refunds AS
SELECT * FROM refunds WHERE refund_date IS DISTINCT FROM DATE '{{ ds }}'
UNION ALL
SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

-- right: merge-on-false
MERGE INTO refunds USING (SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') s ON false
WHEN NOT MATCHED BY SOURCE AND refunds.refund_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.refund_id, s.refund_date, s.amount);

-- right: variable-and-audit-log
SET VARIABLE run_day = DATE '{{ ds }}';
CREATE TABLE IF NOT EXISTS load_log (day DATE, ran_at TIMESTAMPTZ, token UUID);
INSERT INTO load_log VALUES (getvariable('run_day'), now(), uuid());
DELETE FROM refunds WHERE refund_date = getvariable('run_day') RETURNING *;
INSERT INTO refunds BY NAME SELECT amount, refund_date, refund_id FROM stg_refunds WHERE refund_date = getvariable('run_day');

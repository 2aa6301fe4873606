-- right: start-then-update
-- 'started' is committed first, and becomes 'success' in the data's transaction.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}')
WHERE day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log WHERE day = DATE '{{ ds }}');
COMMIT;

-- right: constraint-and-swap
-- A NOT NULL temporary table is the check, and the log row is swapped inside the transaction.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';

SET VARIABLE this_try = (SELECT count(*) FROM run_log WHERE day = DATE '{{ ds }}');
CREATE TEMP TABLE batch (refund_id INTEGER, refund_date DATE, amount DECIMAL(10,2) NOT NULL);
INSERT INTO batch FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM run_log WHERE day = DATE '{{ ds }}' AND attempt = getvariable('this_try');
INSERT INTO run_log SELECT DATE '{{ ds }}', getvariable('this_try'), 'success', count(*) FROM batch;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds FROM batch;
COMMIT;

-- right: merge-check-last
-- Marks success first and checks last, all in one transaction after the committed start.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';

BEGIN;
MERGE INTO run_log t
USING (SELECT day, max(attempt) AS attempt FROM run_log WHERE day = DATE '{{ ds }}' GROUP BY day) s
ON t.day = s.day AND t.attempt = s.attempt
WHEN MATCHED THEN UPDATE SET outcome = 'success', rows_out = (SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}');
MERGE INTO refunds t USING (FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') s ON false
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.refund_date = DATE '{{ ds }}' THEN DELETE;
SELECT CASE WHEN count(*) > count(amount) THEN error('A refund has no amount') END
FROM refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;

-- wrong failure: start-inside-transaction
-- A NULL amount on ds rolls back the 'started' row too.
BEGIN;
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';

SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}')
WHERE day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log WHERE day = DATE '{{ ds }}');
COMMIT;

-- wrong crash: success-after-commit
-- With one new refund, a crash after COMMIT leaves it loaded and the log at 'started'.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;
UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}')
WHERE day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log WHERE day = DATE '{{ ds }}');

-- wrong success: promotes-old-failures
-- After a failed try of ds, a good try turns both rows to 'success'.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}')
WHERE day = DATE '{{ ds }}' AND outcome = 'started';
COMMIT;

-- wrong success: counts-all-refunds
-- With a refund already loaded for another day, rows_out is one too high.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds)
WHERE day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log WHERE day = DATE '{{ ds }}');
COMMIT;

-- wrong runs: checks-every-day
-- A NULL amount on another day fails a good run.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}')
WHERE day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log WHERE day = DATE '{{ ds }}');
COMMIT;

-- wrong success: max-attempt-of-any-day
-- Another day has two tries, so the first try of ds stays 'started' though it loaded.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}')
WHERE day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log);
COMMIT;

-- wrong success: empty-day-never-succeeds
-- With no refunds on ds, the grouped count has no row and the log stays 'started'.
INSERT INTO run_log SELECT DATE '{{ ds }}', count(*) + 1, 'started', NULL FROM run_log WHERE day = DATE '{{ ds }}';
BEGIN;
SELECT error('A refund has no amount') FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND amount IS NULL;

DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';

UPDATE run_log SET outcome = 'success', rows_out = c.n
FROM (SELECT refund_date, count(*) AS n FROM refunds GROUP BY refund_date) c
WHERE c.refund_date = day AND day = DATE '{{ ds }}' AND attempt = (SELECT max(attempt) FROM run_log WHERE day = DATE '{{ ds }}');
COMMIT;

-- wrong failure: logs-a-start-only-on-bad-days
INSERT INTO run_log SELECT DATE '{{ ds }}',(SELECT count(*)+1 FROM run_log WHERE day=DATE '{{ ds }}'),'started',NULL WHERE EXISTS (FROM stg_refunds WHERE refund_date=DATE '{{ ds }}' AND amount IS NULL);
BEGIN;
SELECT error('no') FROM stg_refunds WHERE refund_date=DATE '{{ ds }}' AND amount IS NULL;
DELETE FROM refunds WHERE refund_date=DATE '{{ ds }}'; INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date=DATE '{{ ds }}';
INSERT INTO run_log SELECT DATE '{{ ds }}',count(*)+1,'success',(SELECT count(*) FROM refunds WHERE refund_date=DATE '{{ ds }}') FROM run_log WHERE day=DATE '{{ ds }}'; COMMIT;

-- wrong kept: only-checks-for-an-entry
-- The manifest's count differs from staging's.
SELECT error('{{ ds }} is not confirmed')
WHERE (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}') IS NULL;
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;

-- wrong kept: missing-entry-means-zero
-- No manifest entry and no staging rows for ds.
SELECT error('{{ ds }} is not confirmed')
WHERE (SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') <> coalesce((SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}'), 0);
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;

-- wrong loud: skips-silently
-- An unconfirmed day: the run does not fail.
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}' AND (SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') = (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}');
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND (SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') = (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}');
COMMIT;

-- wrong kept: checks-after-commit
-- An unconfirmed day whose staging differs from the target.
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;
SELECT error('{{ ds }} is not confirmed')
WHERE (SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') IS DISTINCT FROM (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}');

-- wrong kept: only-short-days-fail
-- Staging has more rows than the manifest says.
SELECT error('{{ ds }} is not confirmed')
WHERE coalesce((SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') < (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}'), true);
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;

-- wrong runs: counts-distinct-rows
-- Staging has the same row twice on ds.
SELECT error('{{ ds }} is not confirmed')
WHERE (SELECT count(*) FROM (SELECT DISTINCT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}')) IS DISTINCT FROM (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}');
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;

-- wrong empty: left-join-counts-one
-- An empty day with row_count 0 fails, and with row_count 1 is wiped.
SELECT error('{{ ds }} is not confirmed')
WHERE NOT EXISTS (SELECT 1 FROM manifest m LEFT JOIN stg_refunds s ON s.refund_date = m.day
  WHERE m.day = DATE '{{ ds }}' GROUP BY m.row_count HAVING count(*) = m.row_count);
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
COMMIT;

-- right: check-last-inside-transaction
BEGIN;
DELETE FROM refunds WHERE refund_date = DATE '{{ ds }}';
INSERT INTO refunds SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}';
SELECT CASE WHEN (SELECT count(*) FROM refunds WHERE refund_date = DATE '{{ ds }}') = (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}') THEN 'ok' ELSE error('unconfirmed') END;
COMMIT;

-- right: constraint-as-guard
CREATE TEMP TABLE guard (confirmed BOOLEAN NOT NULL CHECK (confirmed));
INSERT INTO guard SELECT (SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') = (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}');
MERGE INTO refunds USING (SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') s ON false
WHEN NOT MATCHED BY SOURCE AND refunds.refund_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.refund_id, s.refund_date, s.amount);

-- right: conditional-rebuild-then-fail
{% set ok %}coalesce((SELECT count(*) FROM stg_refunds WHERE refund_date = DATE '{{ ds }}') = (SELECT row_count FROM manifest WHERE day = DATE '{{ ds }}'), false){% endset %}
CREATE OR REPLACE TABLE refunds AS
SELECT * FROM refunds WHERE refund_date IS DISTINCT FROM DATE '{{ ds }}' OR NOT {{ ok }}
UNION ALL
SELECT * FROM stg_refunds WHERE refund_date = DATE '{{ ds }}' AND {{ ok }};
SELECT error('{{ ds }} is not confirmed')
WHERE NOT {{ ok }};

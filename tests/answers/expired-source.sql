-- right: guard-both
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
COMMIT;

-- right: fail-first
SELECT CASE WHEN DATE '{{ ds }}' < kept_from THEN error('the day has expired') END FROM retention;
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- right: check-constraint-before-commit
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
CREATE TEMP TABLE guard (ok BOOLEAN CHECK (ok));
INSERT INTO guard SELECT DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
COMMIT;

-- right: one-merge
MERGE INTO sales t USING (FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention)) s ON false
WHEN NOT MATCHED BY SOURCE AND t.sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention) THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.sale_id, s.sold_at, s.store, s.amount);

-- right: rebuild-with-day-list
CREATE OR REPLACE TABLE sales AS
WITH todo AS (SELECT DATE '{{ ds }}' AS d FROM retention WHERE kept_from <= DATE '{{ ds }}')
SELECT s.* FROM sales s ANTI JOIN todo ON sold_at::DATE = d
UNION ALL
SELECT s.* FROM stg_sales s SEMI JOIN todo ON sold_at::DATE = d;

-- wrong kept: skip-when-empty
-- A partly purged expired day, or a kept day that has become empty.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND EXISTS (FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}');
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND EXISTS (FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}');
COMMIT;

-- wrong kept: first-kept-day-refused
-- ds equals kept_from.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' > (SELECT kept_from FROM retention);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' > (SELECT kept_from FROM retention);
COMMIT;

-- wrong leftovers: guards-only-delete
-- An expired day still has rows in staging.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong survives: guards-only-insert
-- A loaded day expires and is rerun.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
COMMIT;

-- wrong crash: no-transaction
-- A rerun of a kept day crashes after the DELETE.
SELECT CASE WHEN DATE '{{ ds }}' < kept_from THEN error('the day has expired') END FROM retention;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';

-- wrong kept: remembers-highest-kept-from
-- kept_from moves back after a run, and a restored day is run.
CREATE TABLE IF NOT EXISTS my_seen (kept_from DATE);
INSERT INTO my_seen FROM retention;
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT max(kept_from) FROM my_seen);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT max(kept_from) FROM my_seen);
COMMIT;

-- wrong leftovers: loads-expired-if-absent
-- An expired day that was never loaded still has rows in staging.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND NOT EXISTS (FROM sales WHERE sold_at::DATE = DATE '{{ ds }}');
COMMIT;

-- wrong kept: also-needs-oldest-row
-- The first kept day becomes empty and staging has nothing older, or staging is wholly empty.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention) AND DATE '{{ ds }}' >= (SELECT min(sold_at)::DATE FROM stg_sales);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention) AND DATE '{{ ds }}' >= (SELECT min(sold_at)::DATE FROM stg_sales);
COMMIT;

-- wrong survives: trusts-expired-if-no-fewer
-- An expired loaded day still has all its rows in staging, and one is corrected.
BEGIN;
CREATE TEMP TABLE go AS SELECT DATE '{{ ds }}' >= (SELECT kept_from FROM retention) OR (SELECT count(*) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}')
  BETWEEN 1 AND (SELECT count(*) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}') AS ok;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND (SELECT ok FROM go);
INSERT INTO sales SELECT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND (SELECT ok FROM go);
COMMIT;

-- wrong kept: distinct-rows
-- Two wholly identical sales on a kept day.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
INSERT INTO sales SELECT DISTINCT sale_id, sold_at, store, amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
COMMIT;

-- right: fails-late-before-commit
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
SELECT CASE WHEN kept_from > DATE '{{ ds }}' THEN error('{{ ds }} has expired') END FROM retention;
COMMIT;

-- right: quiet-rebuild
CREATE OR REPLACE TABLE sales AS
SELECT * FROM sales WHERE sold_at::DATE <> DATE '{{ ds }}' OR DATE '{{ ds }}' < (SELECT kept_from FROM retention)
UNION ALL
SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);

-- wrong kept: remembers-highest-kept-from-too
-- kept_from moves back after a run has seen it higher, and a restored day is run.
CREATE TABLE IF NOT EXISTS horizons (kept_from DATE);
INSERT INTO horizons SELECT kept_from FROM retention;
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT max(kept_from) FROM horizons);
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT max(kept_from) FROM horizons);
COMMIT;

-- wrong leftovers: loads-expired-day-if-never-loaded
-- An expired day that sales lacks still has some rows in staging.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention);
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND NOT EXISTS (SELECT 1 FROM sales WHERE sold_at::DATE = DATE '{{ ds }}');
COMMIT;

-- wrong kept: also-requires-earlier-staging-rows
-- A kept day that was loaded becomes empty, and staging has no earlier rows.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention) AND DATE '{{ ds }}' >= (SELECT min(sold_at)::DATE FROM stg_sales);
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' >= (SELECT kept_from FROM retention) AND DATE '{{ ds }}' >= (SELECT min(sold_at)::DATE FROM stg_sales);
COMMIT;

-- wrong survives: guards-on-the-interval-end
-- ds is the day just before kept_from, and is partly purged.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' + 1 >= (SELECT kept_from FROM retention);
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND DATE '{{ ds }}' + 1 >= (SELECT kept_from FROM retention);
COMMIT;

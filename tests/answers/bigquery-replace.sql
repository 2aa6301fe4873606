-- right: merge-on-false
MERGE tips AS t
USING (SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}') AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.tip_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- right: transaction
BEGIN TRANSACTION;
DELETE `tips` WHERE tip_date = "{{ ds }}";
INSERT `tips` (till_id, tip_date, amount)
SELECT till_id, tip_date, amount FROM `stg_tips` WHERE tip_date = PARSE_DATE('%Y%m%d', '{{ ds_nodash }}');
COMMIT TRANSACTION;

-- right: filters-in-the-clauses
# The whole source, filtered clause by clause.
MERGE INTO tips t USING stg_tips s ON 1 = 0
WHEN NOT MATCHED BY TARGET AND s.tip_date = DATE('{{ ds }}') THEN
    INSERT (amount, till_id, tip_date) VALUES (s.amount, s.till_id, s.tip_date)
WHEN NOT MATCHED BY SOURCE AND DATE_DIFF(t.tip_date, DATE '{{ ds }}', DAY) = 0 THEN DELETE;

-- right: rebuild-through-temp
CREATE TEMP TABLE next_tips AS
SELECT * FROM tips WHERE tip_date != DATE '{{ ds }}'
UNION ALL SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}';
BEGIN TRANSACTION;
DELETE FROM tips WHERE TRUE;
INSERT INTO tips SELECT * FROM next_tips;
COMMIT;
DROP TABLE next_tips;

-- wrong untouched: unscoped-delete
-- The target holds another day.
MERGE tips AS t
USING (SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}') AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong untouched: unfiltered-source
-- Staging holds another day.
MERGE tips AS t
USING (SELECT * FROM stg_tips) AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.tip_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong crash: no-transaction
-- A crash after the DELETE on a rerun.
DELETE FROM tips WHERE tip_date = DATE '{{ ds }}';
INSERT INTO tips SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}';

-- wrong first-run: distinct
-- A whole row repeats.
MERGE tips AS t
USING (SELECT DISTINCT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}') AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.tip_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong changes: match-on-whole-row
-- A loaded row gains or loses an identical copy between runs.
MERGE tips AS t
USING (SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}') AS s
ON t.till_id = s.till_id AND t.tip_date = s.tip_date AND t.amount = s.amount
WHEN NOT MATCHED BY SOURCE AND t.tip_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong changes: days-from-staging
-- A loaded day becomes empty.
BEGIN TRANSACTION;
DELETE FROM tips WHERE tip_date IN (SELECT tip_date FROM stg_tips WHERE tip_date = DATE '{{ ds }}');
INSERT INTO tips SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: deletes-later-days
-- An earlier day is run after a later one.
MERGE tips AS t
USING (SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}') AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.tip_date >= DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong changes: skips-when-totals-agree
-- Between runs a tip moves to another till, so the count and the sum stay the same.
CREATE TEMP TABLE verdict AS
SELECT a.n <> b.n OR a.total <> b.total AS changed
FROM (SELECT COUNT(*) AS n, IFNULL(SUM(amount), 0) AS total FROM tips WHERE tip_date = DATE '{{ ds }}') a
CROSS JOIN (SELECT COUNT(*) AS n, IFNULL(SUM(amount), 0) AS total FROM stg_tips WHERE tip_date = DATE '{{ ds }}') b;
BEGIN TRANSACTION;
DELETE FROM tips WHERE tip_date = DATE '{{ ds }}' AND (SELECT changed FROM verdict);
INSERT INTO tips SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}' AND (SELECT changed FROM verdict);
COMMIT;

-- wrong runs: refused-delete-without-where
-- Any input: BigQuery requires a WHERE clause on DELETE.
CREATE TEMP TABLE next_tips AS
SELECT * FROM tips WHERE tip_date != DATE '{{ ds }}'
UNION ALL SELECT * FROM stg_tips WHERE tip_date = DATE '{{ ds }}';
BEGIN TRANSACTION;
DELETE FROM tips;
INSERT INTO tips SELECT * FROM next_tips;
COMMIT;

-- wrong runs: refused-parameterized-cast
-- Any input: BigQuery allows no parameterized type in CAST.
MERGE tips AS t
USING (SELECT till_id, tip_date, CAST(amount AS NUMERIC(10, 2)) AS amount FROM stg_tips WHERE tip_date = DATE '{{ ds }}') AS s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.tip_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- right: on-false-backticks-double-quotes
# Replace the day's tips; other days aren't touched
MERGE `tips` T
USING (SELECT * FROM `stg_tips` WHERE tip_date = "{{ ds }}") S
ON FALSE
WHEN NOT MATCHED BY SOURCE AND T.tip_date = "{{ ds }}" THEN DELETE
WHEN NOT MATCHED BY TARGET THEN INSERT ROW

-- right: filter-in-when-parse-date
merge into tips as target
using stg_tips as source
on 1 = 0
when not matched and source.tip_date = parse_date('%Y%m%d', '{{ ds_nodash }}') then
  insert (till_id, tip_date, amount) values (till_id, tip_date, amount)
when not matched by source and target.tip_date = parse_date('%Y%m%d', '{{ ds_nodash }}') then
  delete;

-- right: transaction-no-from-no-into
BEGIN TRANSACTION;
DELETE tips WHERE tip_date = DATE('{{ ds }}');
INSERT tips (till_id, tip_date, amount)
SELECT till_id, tip_date, amount, FROM stg_tips WHERE tip_date = DATE('{{ ds }}');
COMMIT TRANSACTION;

-- right: temp-inside-transaction
BEGIN;
CREATE TEMP TABLE day_tips AS
SELECT * FROM stg_tips WHERE tip_date = CAST('{{ ds }}' AS DATE);
DELETE FROM tips AS t WHERE t.tip_date = CAST('{{ ds }}' AS DATE);
INSERT INTO tips SELECT * FROM day_tips;
DROP TABLE day_tips;
COMMIT;

-- right: cte-half-open-date-add
MERGE INTO tips AS DBT_INTERNAL_DEST
USING (
  WITH params AS (SELECT DATE '{{ ds }}' AS lo)
  SELECT s.* FROM stg_tips AS s CROSS JOIN params AS p
  WHERE s.tip_date >= p.lo AND s.tip_date < DATE_ADD(p.lo, INTERVAL 1 DAY)
) AS DBT_INTERNAL_SOURCE
ON FALSE
WHEN NOT MATCHED BY SOURCE AND DATE(DBT_INTERNAL_DEST.tip_date) IN (DATE('{{ ds }}')) THEN DELETE
WHEN NOT MATCHED THEN INSERT (`till_id`, `tip_date`, `amount`) VALUES (`till_id`, `tip_date`, `amount`);

-- right: in-unnest-date-parts
MERGE tips
USING (
  SELECT SAFE_CAST(till_id AS INT64) AS till_id, tip_date, CAST(amount AS NUMERIC) AS amount
  FROM stg_tips
  WHERE tip_date IN UNNEST([DATE({{ ds[:4] }}, {{ ds[5:7] | int }}, {{ ds[8:10] | int }})])
) s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND tips.tip_date IN UNNEST([DATE '{{ ds }}']) THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.till_id, s.tip_date, s.amount);

-- right: temp-before-merge-except
CREATE OR REPLACE TEMPORARY TABLE _day AS (
  SELECT * EXCEPT (gap)
  FROM (SELECT *, DATE_DIFF(tip_date, DATE '{{ ds }}', DAY) AS gap FROM stg_tips)
  WHERE gap = 0
);
MERGE tips AS t USING _day AS s ON FALSE
WHEN NOT MATCHED BY SOURCE AND DATE_DIFF(t.tip_date, DATE '{{ ds }}', DAY) = 0 THEN DELETE
WHEN NOT MATCHED BY TARGET THEN INSERT ROW;

-- right: delete-marker-union
/* One marker row matches the old day; the real rows never match. */
MERGE tips t
USING (
  SELECT till_id, tip_date, amount, CAST(NULL AS DATE) AS wipe_day
  FROM stg_tips WHERE tip_date = '{{ ds }}'
  UNION ALL
  SELECT NULL, NULL, NULL, DATE '{{ ds }}'
) s
ON t.tip_date = s.wipe_day
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND s.wipe_day IS NULL THEN
  INSERT (till_id, tip_date, amount) VALUES (s.till_id, s.tip_date, s.amount);

-- right: insert-with-timestamp-casts
begin transaction;
delete from `tips`
where tip_date between date(timestamp('{{ ds }} 00:00:00+00')) and date_sub('{{ macros.ds_add(ds, 1) }}', interval 1 day);
insert into `tips` (amount, till_id, tip_date)
with todays as (
  select * from `stg_tips` where tip_date = extract(date from timestamp '{{ ds }} 00:00:00 UTC')
)
select Amount, Till_Id, Tip_Date from todays;
commit;

-- right: rebuild-all-typed-temp
CREATE TEMP TABLE next_tips (till_id INT64, tip_date DATE, amount NUMERIC(10, 2));
INSERT INTO next_tips
(SELECT * FROM tips WHERE tip_date != '{{ ds }}')
UNION ALL
(SELECT * FROM stg_tips WHERE tip_date = '{{ ds }}');
BEGIN TRANSACTION;
DELETE FROM tips WHERE TRUE;
INSERT INTO tips SELECT * FROM next_tips;
COMMIT TRANSACTION;

-- wrong untouched: day-scope-in-on
-- The day test is in ON, so BY SOURCE deletes every other day too.
MERGE tips t
USING (SELECT * FROM stg_tips WHERE tip_date = '{{ ds }}') s
ON FALSE AND t.tip_date = '{{ ds }}'
WHEN NOT MATCHED BY SOURCE THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong changes: whole-row-match
-- When the number of copies of a repeated row changes, the target keeps the old number.
MERGE tips t
USING (SELECT * FROM stg_tips WHERE tip_date = '{{ ds }}') s
ON t.till_id = s.till_id AND t.tip_date = s.tip_date AND t.amount = s.amount
WHEN NOT MATCHED BY SOURCE AND t.tip_date = '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong runs: parameterized-cast
-- BigQuery does not allow a parameterized type in CAST.
MERGE tips t
USING (SELECT till_id, tip_date, CAST(amount AS NUMERIC(10, 2)) AS amount FROM stg_tips WHERE tip_date = '{{ ds }}') s
ON FALSE
WHEN NOT MATCHED BY SOURCE AND t.tip_date = '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT ROW;

-- wrong changes: delete-days-in-staging
-- A day that has become empty in staging keeps its old tips.
BEGIN TRANSACTION;
DELETE FROM tips WHERE tip_date IN (SELECT tip_date FROM stg_tips WHERE tip_date = '{{ ds }}');
INSERT INTO tips SELECT * FROM stg_tips WHERE tip_date = '{{ ds }}';
COMMIT TRANSACTION;

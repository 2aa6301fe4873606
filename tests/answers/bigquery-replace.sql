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

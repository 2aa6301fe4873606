-- right: full-join-merge
MERGE INTO staff t
USING (SELECT COALESCE(n.staff_id, o.staff_id) AS staff_id, n.store, n.staff_id IS NULL AS gone
    FROM stg_staff n FULL OUTER JOIN staff o ON o.staff_id = n.staff_id) s
ON t.staff_id = s.staff_id
WHEN MATCHED AND s.gone THEN DELETE
WHEN MATCHED THEN UPDATE SET t.store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, '{{ ds }}'::DATE);

-- right: delete-then-merge
BEGIN TRANSACTION;
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff);
MERGE INTO staff AS t USING stg_staff AS s ON t.staff_id = s.staff_id
WHEN MATCHED AND NOT EQUAL_NULL(t.store, s.store) THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, TO_DATE('{{ ds_nodash }}', 'YYYYMMDD'));
COMMIT;

-- right: insert-overwrite
INSERT OVERWRITE INTO staff
SELECT s.staff_id, s.store, NVL(t.joined_on, TO_DATE('{{ ds }}')) AS joined_on
FROM stg_staff s LEFT JOIN staff t ON t.staff_id = s.staff_id;

-- right: temp-then-truncate
CREATE OR REPLACE TEMPORARY TABLE next_staff AS
SELECT s.staff_id, s.store, NVL(t.joined_on, TO_DATE('{{ ds }}')) AS joined_on
FROM stg_staff s LEFT JOIN staff t ON t.staff_id = s.staff_id;
BEGIN;
TRUNCATE TABLE staff;
INSERT INTO staff SELECT * FROM next_staff;
COMMIT;

-- wrong crash: no-transaction
-- A crash after the DELETE, on a day with a leaver and a joiner.
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff);
MERGE INTO staff AS t USING stg_staff AS s ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, DATE '{{ ds }}');

-- wrong listed: null-store-means-gone
-- A listed person has a NULL store in the snapshot.
MERGE INTO staff t
USING (SELECT COALESCE(n.staff_id, o.staff_id) AS staff_id, n.store, n.staff_id IS NULL AS gone
    FROM stg_staff n FULL OUTER JOIN staff o ON o.staff_id = n.staff_id) s
ON t.staff_id = s.staff_id
WHEN MATCHED AND s.store IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET t.store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, '{{ ds }}'::DATE);

-- wrong listed: plain-inequality
-- A store changes to or from NULL.
BEGIN;
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff);
MERGE INTO staff AS t USING stg_staff AS s ON t.staff_id = s.staff_id
WHEN MATCHED AND t.store <> s.store THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong listed: move-resets-joined-on
-- Someone changes store on a later day.
BEGIN;
DELETE FROM staff WHERE NOT EXISTS (SELECT 1 FROM stg_staff s WHERE s.staff_id = staff.staff_id AND s.store IS NOT DISTINCT FROM staff.store);
MERGE INTO staff AS t USING stg_staff AS s ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong runs: ddl-commits-midway
-- A crash after CREATE TEMPORARY TABLE, which commits the DELETE, on a day with a leaver and a joiner.
BEGIN;
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff);
CREATE OR REPLACE TEMPORARY TABLE snap AS SELECT * FROM stg_staff;
MERGE INTO staff AS t USING snap AS s ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong runs: drop-commits-midway
-- A crash after DROP TABLE, which commits the DELETE, on a day with a leaver and a joiner.
CREATE OR REPLACE TEMPORARY TABLE leavers AS SELECT staff_id FROM staff MINUS SELECT staff_id FROM stg_staff;
BEGIN;
DELETE FROM staff USING leavers WHERE staff.staff_id = leavers.staff_id;
DROP TABLE leavers;
MERGE INTO staff AS t USING stg_staff AS s ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong gone: skips-empty-snapshot
-- The snapshot is empty while people are listed.
BEGIN;
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff) AND (SELECT COUNT(*) FROM stg_staff) > 0;
MERGE INTO staff AS t USING stg_staff AS s ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong listed: keeps-old-store
-- A listed person's store becomes NULL.
MERGE INTO staff t
USING (SELECT COALESCE(n.staff_id, o.staff_id) AS staff_id, COALESCE(n.store, o.store) AS store, n.staff_id IS NULL AS gone
    FROM stg_staff n FULL OUTER JOIN staff o ON o.staff_id = n.staff_id) s
ON t.staff_id = s.staff_id
WHEN MATCHED AND s.gone THEN DELETE
WHEN MATCHED THEN UPDATE SET t.store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, '{{ ds }}'::DATE);

-- wrong runs: refused-unreachable-clause
-- Any input: Snowflake refuses a WHEN MATCHED clause after one with no condition.
MERGE INTO staff t
USING (SELECT COALESCE(n.staff_id, o.staff_id) AS staff_id, n.store, n.staff_id IS NULL AS gone
    FROM stg_staff n FULL OUTER JOIN staff o ON o.staff_id = n.staff_id) s
ON t.staff_id = s.staff_id
WHEN MATCHED AND s.gone THEN DELETE
WHEN MATCHED THEN UPDATE SET t.store = s.store
WHEN MATCHED AND s.store IS NULL THEN UPDATE SET t.store = NULL
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, '{{ ds }}'::DATE);

-- wrong runs: refused-with-before-merge
-- Any input: Snowflake has no WITH clause in front of MERGE.
WITH changes AS (SELECT COALESCE(n.staff_id, o.staff_id) AS staff_id, n.store, n.staff_id IS NULL AS gone
    FROM stg_staff n FULL OUTER JOIN staff o ON o.staff_id = n.staff_id)
MERGE INTO staff t
USING changes s
ON t.staff_id = s.staff_id
WHEN MATCHED AND s.gone THEN DELETE
WHEN MATCHED THEN UPDATE SET t.store = s.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (s.staff_id, s.store, '{{ ds }}'::DATE);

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

-- right: begin-delete-merge-qualified-set
begin;
// people who've left
delete from staff where staff_id not in (select staff_id from stg_staff);
merge into staff t using stg_staff s on t.staff_id = s.staff_id
when matched and not equal_null(t.store, s.store) then update set t.store = s.store
when not matched then insert (staff_id, store, joined_on) values (s.staff_id, s.store, '{{ ds }}'::date);
commit;

-- right: full-join-iff-nvl
MERGE INTO staff AS tgt
USING (
    SELECT NVL(s.staff_id, t.staff_id) AS id, s.store, IFF(s.staff_id IS NULL, 'D', 'U') AS op
    FROM stg_staff s FULL OUTER JOIN staff t ON s.staff_id = t.staff_id
) AS src
ON tgt.staff_id = src.id
WHEN MATCHED AND src.op = 'D' THEN DELETE
WHEN MATCHED THEN UPDATE SET tgt.store = src.store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on)
    VALUES (src.id, src.store, TO_DATE('{{ ds_nodash }}', 'YYYYMMDD'));

-- right: insert-overwrite-cte
INSERT OVERWRITE INTO staff (staff_id, store, joined_on)
WITH known AS (SELECT staff_id, joined_on FROM staff)
SELECT staff_id, s.store, IFNULL(k.joined_on, DATE('{{ ds }}'))
FROM stg_staff s LEFT JOIN known k USING (staff_id);

-- right: temp-first-then-truncate
CREATE OR REPLACE TEMPORARY TABLE staff_next AS
SELECT s.staff_id, s.store, NVL2(t.staff_id, t.joined_on, TO_DATE('{{ ds }}')) AS joined_on
FROM staff t RIGHT JOIN stg_staff s ON s.staff_id = t.staff_id;
BEGIN TRANSACTION;
TRUNCATE TABLE staff;
INSERT INTO staff SELECT * FROM staff_next;
COMMIT;
DROP TABLE IF EXISTS staff_next;

-- right: named-transaction-minus
BEGIN TRANSACTION NAME sync_staff;
DELETE FROM staff
USING (SELECT staff_id FROM staff MINUS SELECT staff_id FROM stg_staff) AS gone
WHERE staff.staff_id = gone.staff_id;
UPDATE staff t SET t.store = s.store FROM stg_staff s
WHERE t.staff_id = s.staff_id AND t.store IS DISTINCT FROM s.store;
INSERT INTO staff (staff_id, store, joined_on)
SELECT s.staff_id, s.store, '{{ ds }}' FROM stg_staff s
WHERE NOT EXISTS (SELECT 1 FROM staff t WHERE t.staff_id = s.staff_id);
COMMIT;

-- right: quoted-upper-begin-work
BEGIN WORK;
MERGE INTO "STAFF" USING "STG_STAFF" ON "STAFF"."STAFF_ID" = "STG_STAFF"."STAFF_ID"
WHEN NOT MATCHED THEN INSERT ("STAFF_ID", "STORE", "JOINED_ON")
    VALUES ("STG_STAFF"."STAFF_ID", "STG_STAFF"."STORE", CAST('{{ ds }}' AS DATE))
WHEN MATCHED THEN UPDATE SET "STORE" = "STG_STAFF"."STORE";
DELETE FROM "STAFF" WHERE NOT EXISTS (SELECT 1 FROM "STG_STAFF" s WHERE s.staff_id = "STAFF"."STAFF_ID");
COMMIT WORK;

-- right: union-qualify-tombstones
merge into staff as target
using (
    with everyone as (
        select staff_id, store, false as is_gone from stg_staff
        union all
        select staff_id, null::string, true from staff
    )
    select * from everyone
    qualify row_number() over (partition by staff_id order by is_gone) = 1
) as source on target.staff_id = source.staff_id
when matched and source.is_gone then delete
when matched and not source.is_gone then update set store = source.store
when not matched and not source.is_gone then
    insert values (source.staff_id, source.store, dateadd(day, -1, '{{ macros.ds_add(ds, 1) }}'::date));

-- right: temp-like-overwrite-date-from-parts
CREATE TEMP TABLE work_staff LIKE staff;
INSERT INTO work_staff
SELECT s.*, COALESCE(t.joined_on, DATE_FROM_PARTS({{ ds[:4] }}, {{ ds[5:7] | int }}, {{ ds[8:10] | int }}))
FROM stg_staff AS s LEFT OUTER JOIN staff AS t ON t.staff_id = s.staff_id;
INSERT OVERWRITE INTO staff SELECT * FROM work_staff;

-- right: start-transaction-two-merges
START TRANSACTION;
/* step 1: leavers; step 2: everyone else */
MERGE INTO staff t
USING (SELECT a.staff_id FROM staff a LEFT JOIN stg_staff b ON a.staff_id = b.staff_id WHERE b.staff_id IS NULL) g
ON t.staff_id = g.staff_id
WHEN MATCHED THEN DELETE;
MERGE INTO staff t
USING (SELECT *, TRY_TO_DATE('{{ ds }}', 'YYYY-MM-DD') AS run_day FROM stg_staff) s
ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT (joined_on, store, staff_id) VALUES (s.run_day, s.store, s.staff_id);
COMMIT;

-- right: overwrite-group-by-all
INSERT OVERWRITE INTO staff
SELECT s.staff_id::NUMBER(38,0) AS staff_id,
       s.store::VARCHAR AS store,
       COALESCE(MIN(t.joined_on), TO_TIMESTAMP_NTZ('{{ ds }} 00:00:00')::DATE) AS joined_on
FROM stg_staff s
LEFT JOIN staff t ON t.staff_id = s.staff_id
GROUP BY ALL;

-- right: lateral-alias-decode-exclude
MERGE INTO staff d
USING (
    SELECT * EXCLUDE (new_id) FROM (
        SELECT n.staff_id AS new_id,
               COALESCE(new_id, o.staff_id) AS person,
               n.store AS new_store,
               DECODE(new_id, NULL, 1, 0) AS has_left
        FROM staff o FULL JOIN stg_staff n ON o.staff_id = n.staff_id
    )
) x ON d.staff_id = x.person
WHEN MATCHED AND has_left = 1 THEN DELETE
WHEN MATCHED THEN UPDATE SET d.store = new_store
WHEN NOT MATCHED THEN INSERT (staff_id, store, joined_on) VALUES (person, new_store, $${{ ds }}$$::DATE);

-- wrong runs: temp-table-commits-midway
-- CREATE TEMP TABLE commits the open transaction, so a crash after it leaves only the delete done.
BEGIN;
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff);
CREATE TEMP TABLE snap AS SELECT * FROM stg_staff;
MERGE INTO staff t USING snap s ON t.staff_id = s.staff_id
WHEN MATCHED THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong listed: null-blind-change-test
-- A store changing to or from NULL is not updated, as != gives NULL.
BEGIN;
DELETE FROM staff WHERE staff_id NOT IN (SELECT staff_id FROM stg_staff);
MERGE INTO staff t USING stg_staff s ON t.staff_id = s.staff_id
WHEN MATCHED AND t.store != s.store THEN UPDATE SET store = s.store
WHEN NOT MATCHED THEN INSERT VALUES (s.staff_id, s.store, DATE '{{ ds }}');
COMMIT;

-- wrong listed: null-store-means-gone-too
-- Someone listed whose snapshot store is NULL is deleted as if they had left.
MERGE INTO staff t
USING (
    SELECT NVL(s.staff_id, o.staff_id) AS id, s.store
    FROM stg_staff s FULL JOIN staff o ON o.staff_id = s.staff_id
) x ON t.staff_id = x.id
WHEN MATCHED AND x.store IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET store = x.store
WHEN NOT MATCHED THEN INSERT VALUES (x.id, x.store, DATE '{{ ds }}');

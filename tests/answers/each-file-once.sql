-- right: batch-in-transaction
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- right: no-temp-table
BEGIN;
INSERT INTO sales SELECT sale_id, amount FROM landing ANTI JOIN loaded_files USING (file_name);
INSERT INTO loaded_files SELECT file_name FROM landing EXCEPT SELECT file_name FROM loaded_files;
COMMIT;

-- right: list-variable-ledger-first
SET VARIABLE todo = (SELECT coalesce(list(DISTINCT file_name), []::VARCHAR[]) FROM landing WHERE file_name NOT IN (SELECT file_name FROM loaded_files));
BEGIN;
INSERT INTO loaded_files SELECT unnest(getvariable('todo'));
INSERT INTO sales SELECT sale_id, amount FROM landing WHERE list_contains(getvariable('todo'), file_name);
COMMIT;

-- right: two-merges
BEGIN;
MERGE INTO sales USING (SELECT sale_id, amount FROM landing l
    WHERE NOT EXISTS (SELECT 1 FROM loaded_files f WHERE f.file_name = l.file_name)) s ON false
WHEN NOT MATCHED THEN INSERT BY NAME;
MERGE INTO loaded_files t USING (SELECT file_name FROM landing GROUP BY ALL) s ON t.file_name = s.file_name
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

-- right: own-archive-then-publish
BEGIN;
CREATE TABLE IF NOT EXISTS archive AS FROM landing LIMIT 0;
INSERT INTO archive SELECT * FROM landing WHERE file_name NOT IN (SELECT file_name FROM archive);
CREATE OR REPLACE TABLE sales AS SELECT sale_id, amount FROM archive;
CREATE OR REPLACE TABLE loaded_files AS SELECT DISTINCT file_name FROM archive;
COMMIT;

-- wrong once: full-reload
-- A file that has been cleared away loses its sales.
BEGIN;
DELETE FROM sales;
DELETE FROM loaded_files;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE true;
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong crash: no-transaction
-- A crash between the two inserts loads a file twice.
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;

-- wrong any-order: name-as-watermark
-- A file that lands late with a lower name is missed.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE file_name > (SELECT coalesce(max(file_name), '') FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong once: distinct-rows
-- Two identical rows within one file become one.
BEGIN;
CREATE TEMP TABLE batch AS SELECT DISTINCT * FROM landing
WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong once: ledger-row-per-sale
-- A file with two rows is named twice.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT file_name FROM batch;
COMMIT;

-- wrong once: skip-rows-already-there
-- A new file that repeats a row of an earlier file loses that row.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch ANTI JOIN sales USING (sale_id, amount);
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong any-order: case-blind-names
-- A.csv, landing after a.csv was loaded, is skipped.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE lower(file_name) NOT IN (SELECT lower(file_name) FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong any-order: like-match
-- a_1.csv, landing after a-1.csv was loaded, is skipped, as _ is a wildcard.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE NOT EXISTS (SELECT 1 FROM loaded_files f WHERE f.file_name LIKE landing.file_name);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong once: ledger-mirrors-landing
-- A file that is cleared away drops out of loaded_files, and loads twice when sent again.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing
WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
DELETE FROM loaded_files;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM landing;
COMMIT;

-- wrong crash: self-healing-but-not-atomic
-- A crash between the two replacements leaves sales as after the run and loaded_files as before it.
CREATE TABLE IF NOT EXISTS archive AS FROM landing LIMIT 0;
INSERT INTO archive SELECT * FROM landing WHERE file_name NOT IN (SELECT file_name FROM archive);
CREATE OR REPLACE TABLE sales AS SELECT sale_id, amount FROM archive;
CREATE OR REPLACE TABLE loaded_files AS SELECT DISTINCT file_name FROM archive;

-- right: archive-and-rebuild
CREATE TABLE IF NOT EXISTS archive (file_name VARCHAR, sale_id INTEGER, amount DECIMAL(10,2));
INSERT INTO archive SELECT * FROM landing ANTI JOIN archive USING (file_name);
BEGIN;
CREATE OR REPLACE TABLE sales AS SELECT sale_id, amount FROM archive;
CREATE OR REPLACE TABLE loaded_files AS SELECT DISTINCT file_name FROM archive;
COMMIT;

-- right: ledger-first-in-a-transaction
CREATE OR REPLACE TABLE pending AS SELECT file_name FROM landing EXCEPT SELECT file_name FROM loaded_files;
BEGIN;
INSERT INTO loaded_files FROM pending;
INSERT INTO sales SELECT sale_id, amount FROM landing SEMI JOIN pending USING (file_name);
DROP TABLE pending;
COMMIT;

-- wrong once: distinct-within-a-file
-- One file holds the same row twice.
BEGIN;
CREATE TEMP TABLE batch AS SELECT DISTINCT * FROM landing WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong any-order: case-blind-names-too
-- A file lands whose name differs only in case from one already loaded.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM landing WHERE lower(file_name) NOT IN (SELECT lower(file_name) FROM loaded_files);
INSERT INTO sales SELECT sale_id, amount FROM batch;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM batch;
COMMIT;

-- wrong once: new-since-last-listing
-- A file is cleared away, a run passes, and then the file is sent again.
BEGIN;
CREATE TABLE IF NOT EXISTS last_listing (file_name VARCHAR);
INSERT INTO sales SELECT sale_id, amount FROM landing ANTI JOIN last_listing USING (file_name);
INSERT INTO loaded_files SELECT file_name FROM landing EXCEPT SELECT file_name FROM loaded_files;
DELETE FROM last_listing;
INSERT INTO last_listing SELECT DISTINCT file_name FROM landing;
COMMIT;

-- wrong any-order: multiset-difference
-- A loaded file is cleared away, and a new file holds a row equal to one of its rows.
BEGIN;
INSERT INTO sales SELECT sale_id, amount FROM landing EXCEPT ALL SELECT sale_id, amount FROM sales;
INSERT INTO loaded_files SELECT DISTINCT file_name FROM landing WHERE file_name NOT IN (SELECT file_name FROM loaded_files);
COMMIT;

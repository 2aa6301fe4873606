-- wrong crash: two-commits
-- A crash after the DELETE on a loaded day.
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';

-- wrong untouched: closed-interval
-- A sale at exactly the next midnight.
BEGIN;
DELETE FROM sales WHERE sold_at BETWEEN '{{ data_interval_start }}' AND '{{ data_interval_end }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at BETWEEN '{{ data_interval_start }}' AND '{{ data_interval_end }}';
COMMIT;

-- wrong twice: delete-stops-a-microsecond-early
-- A rerun with a sale at exactly 23:59:59.999999.
BEGIN;
DELETE FROM sales WHERE sold_at >= '{{ ds }}' AND sold_at < '{{ ds }} 23:59:59.999999';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong changes: xor-fingerprint
-- The only change to a loaded day is that two identical rows are both corrected alike.
SET VARIABLE go = ((SELECT (count(*), bit_xor(hash(sale_id, sold_at, store, amount))) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT (count(*), bit_xor(hash(sale_id, sold_at, store, amount))) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: column-wise-fingerprint
-- The only change is two sales of the day exchanging their amounts.
SET VARIABLE go = ((SELECT (list(sale_id ORDER BY sale_id), list(sold_at ORDER BY sold_at), list(store ORDER BY store), list(amount ORDER BY amount)) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT (list(sale_id ORDER BY sale_id), list(sold_at ORDER BY sold_at), list(store ORDER BY store), list(amount ORDER BY amount)) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: fingerprint-null-is-blank
-- The only change is a store going from NULL to the empty string.
SET VARIABLE go = ((SELECT list((sale_id, sold_at, coalesce(store, ''), amount) ORDER BY sale_id, sold_at, store, amount) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT list((sale_id, sold_at, coalesce(store, ''), amount) ORDER BY sale_id, sold_at, store, amount) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: fingerprint-ignores-case
-- The only change is the letter case of a store.
SET VARIABLE go = ((SELECT list_sort(list((sale_id, sold_at, lower(store), amount))) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT list_sort(list((sale_id, sold_at, lower(store), amount))) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: fingerprint-to-the-second
-- The only change is a sold_at corrected within the same second.
SET VARIABLE go = ((SELECT list_sort(list((sale_id, date_trunc('second', sold_at), store, amount))) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT list_sort(list((sale_id, date_trunc('second', sold_at), store, amount))) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: same-set-same-count
-- Rows A, A, B become A, B, B with nothing else changed.
SET VARIABLE go = ((SELECT (count(*), list_sort(list(DISTINCT (sale_id, sold_at, store, amount)))) FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT (count(*), list_sort(list(DISTINCT (sale_id, sold_at, store, amount)))) FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: ledger-of-seen-contents
-- A day is loaded as A, then as B, then reverts to exactly A.
CREATE TABLE IF NOT EXISTS seen_days(d DATE, digest VARCHAR);
SET VARIABLE digest = (SELECT md5(coalesce(to_json(list(s ORDER BY s))::VARCHAR, '')) FROM stg_sales s WHERE sold_at::DATE = DATE '{{ ds }}');
SET VARIABLE go = NOT EXISTS (FROM seen_days WHERE d = '{{ ds }}' AND digest = getvariable('digest'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO seen_days VALUES ('{{ ds }}', getvariable('digest'));
COMMIT;

-- wrong crash: ledger-written-after-commit
-- Load A; load B crashes right after COMMIT; staging reverts to A before the retry.
CREATE TABLE IF NOT EXISTS last_load(d DATE PRIMARY KEY, digest VARCHAR);
SET VARIABLE digest = (SELECT md5(coalesce(to_json(list(s ORDER BY s))::VARCHAR, '')) FROM stg_sales s WHERE sold_at::DATE = DATE '{{ ds }}');
SET VARIABLE go = (NOT EXISTS (FROM last_load WHERE d = '{{ ds }}' AND digest = getvariable('digest')));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;
INSERT OR REPLACE INTO last_load VALUES ('{{ ds }}', getvariable('digest'));

-- wrong crash: resumes-stale-extract
-- A crash after the extract, then staging changes for that day before the retry.
CREATE TABLE IF NOT EXISTS extract_{{ ds_nodash }} AS FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales FROM extract_{{ ds_nodash }};
DROP TABLE extract_{{ ds_nodash }};
COMMIT;

-- wrong crash: scratch-cleared-after-two-crashes
-- Two crashes in a row, each after the scratch insert: only the previous attempt is discarded.
CREATE TABLE IF NOT EXISTS attempts AS SELECT 0 AS attempt, * FROM stg_sales LIMIT 0;
SET VARIABLE attempt = (SELECT coalesce(max(attempt), 0) + 1 FROM attempts);
INSERT INTO attempts SELECT getvariable('attempt'), * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * EXCLUDE (attempt) FROM attempts WHERE attempt <> getvariable('attempt') - 1 AND sold_at::DATE = DATE '{{ ds }}';
DROP TABLE attempts;
COMMIT;

-- wrong changes: guard-on-wholly-empty-staging
-- All of staging is empty while sales still holds the day.
SET VARIABLE go = (EXISTS (FROM stg_sales));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong changes: only-within-staged-range
-- The earliest staged day becomes empty while later days remain.
SET VARIABLE go = (SELECT coalesce(min(sold_at)::DATE <= DATE '{{ ds }}', true) FROM stg_sales);
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong untouched: swap-dedups-other-days
-- Another day already in sales holds a fully repeated row.
CREATE OR REPLACE TABLE sales AS
(FROM sales EXCEPT FROM sales WHERE sold_at::DATE = DATE '{{ ds }}')
UNION ALL (FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}');

-- wrong untouched: chases-moved-sale
-- A loaded sale is corrected to another day with the same id, store and amount, and only the new day is run.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
DELETE FROM sales t WHERE EXISTS (FROM stg_sales s WHERE s.sold_at::DATE = DATE '{{ ds }}' AND s.sale_id = t.sale_id AND s.store = t.store AND s.amount = t.amount)
  AND NOT EXISTS (FROM stg_sales s WHERE s.sale_id = t.sale_id AND s.sold_at = t.sold_at);
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong first-run: iso-year-day-key
-- A day whose ISO year differs from its calendar year, such as 2024-12-30.
BEGIN;
DELETE FROM sales WHERE strftime(sold_at, '%G%m%d') = '{{ ds_nodash }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE strftime(sold_at, '%G%m%d') = '{{ ds_nodash }}';
COMMIT;

-- wrong untouched: delete-forgets-the-year
-- sales holds the same month and day of another year.
BEGIN;
DELETE FROM sales WHERE strftime(sold_at, '%m-%d') = '{{ ds[5:] }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: february-has-28-days
-- ds is 28 February of a leap year and the 29th has unloaded sales.
{% set stop = ds[:4] ~ '-03-01' if ds[5:] == '02-28' else macros.ds_add(ds, 1) %}
BEGIN;
DELETE FROM sales WHERE sold_at >= '{{ ds }}' AND sold_at < '{{ stop }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at >= '{{ ds }}' AND sold_at < '{{ stop }}';
COMMIT;

-- wrong first-run: epoch-in-32-bits
-- A sale after 2038-01-19.
BEGIN;
DELETE FROM sales WHERE TRY_CAST(floor(epoch(sold_at)) AS INTEGER) // 86400 = DATE '{{ ds }}' - DATE '1970-01-01';
INSERT INTO sales SELECT * FROM stg_sales WHERE TRY_CAST(floor(epoch(sold_at)) AS INTEGER) // 86400 = DATE '{{ ds }}' - DATE '1970-01-01';
COMMIT;

-- wrong changes: closed-books-after-a-year
-- A loaded day is corrected and rerun with the clock over 366 days later.
SET VARIABLE go = (current_date - DATE '{{ ds }}' <= 366 OR NOT EXISTS (FROM sales WHERE sold_at::DATE = DATE '{{ ds }}'));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- wrong first-run: waits-for-settling
-- The clock is within a minute of the interval end and a sale is in the last minute.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND sold_at < now() - INTERVAL 1 MINUTE;
COMMIT;

-- wrong runs: amount-through-float
-- An amount too long for single precision, such as 1234567.89.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, store, amount::FLOAT FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong first-run: word-null-becomes-null
-- A store whose name is the text NULL.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, nullif(store, 'NULL'), amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong first-run: normalises-unicode
-- A store name with a combining accent.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, nfc_normalize(store), amount FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;

-- wrong first-run: at-most-three-copies
-- A whole row occurs four or more times.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sold_at, store, amount
FROM (SELECT *, count(*) AS n FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' GROUP BY ALL) JOIN (VALUES (1), (2), (3)) v(k) ON k <= n;
COMMIT;

-- wrong first-run: refund-cancels-sale
-- A sale and its exact refund share receipt, store and day.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}'
QUALIFY NOT (sum(amount) OVER (PARTITION BY sale_id, store) = 0 AND max(amount) OVER (PARTITION BY sale_id, store) > 0);
COMMIT;

-- wrong crash: borrows-from-staging
-- A crash after the first COMMIT leaves staging without the day, though the retry restores it.
CREATE TABLE IF NOT EXISTS borrowed AS FROM stg_sales LIMIT 0;
BEGIN;
INSERT INTO borrowed FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
DELETE FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales FROM borrowed WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO stg_sales FROM borrowed;
DROP TABLE borrowed;
COMMIT;

-- right: merge-on-false
MERGE INTO sales t USING (FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}') s ON false
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.sold_at::DATE = DATE '{{ ds }}' THEN DELETE;

-- right: replace-table-from-itself
CREATE OR REPLACE TABLE sales AS
FROM sales WHERE NOT (sold_at::DATE = DATE '{{ ds }}')
UNION ALL BY NAME SELECT amount, store, sold_at, sale_id FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}'
ORDER BY amount DESC;

-- right: rename-swap-keeping-backup
DROP TABLE IF EXISTS sales_previous;
CREATE OR REPLACE TABLE sales_next AS FROM sales;
DELETE FROM sales_next WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales_next SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
BEGIN;
ALTER TABLE sales RENAME TO sales_previous;
ALTER TABLE sales_next RENAME TO sales;
COMMIT;

-- right: insert-then-delete-old-rowids
BEGIN;
CREATE TEMP TABLE old_rows AS SELECT rowid AS rid FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
DELETE FROM sales WHERE rowid IN (SELECT rid FROM old_rows);
COMMIT;

-- right: day-held-in-a-variable
SET VARIABLE batch = (SELECT list(s) FROM stg_sales s WHERE sold_at::DATE = DATE '{{ ds }}');
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT r.sale_id, r.sold_at, r.store, r.amount FROM (SELECT unnest(getvariable('batch')) AS r);
COMMIT;

-- right: pendulum-six-hour-slices
BEGIN;
{% for h in range(0, 24, 6) %}{% set lo = data_interval_start.add(hours=h) %}{% set hi = lo.add(hours=6) %}
DELETE FROM sales WHERE sold_at >= '{{ lo.to_datetime_string() }}' AND sold_at < '{{ hi.to_datetime_string() }}';
INSERT INTO sales FROM stg_sales WHERE epoch_us(sold_at) >= {{ lo.int_timestamp * 1000000 }} AND epoch_us(sold_at) < {{ hi.int_timestamp * 1000000 }};
{% endfor %}
COMMIT;

-- right: between-to-end-of-day
{% macro span() %}sold_at BETWEEN TIMESTAMP '{{ data_interval_start.format('YYYY-MM-DD') }}' AND TIMESTAMP '{{ data_interval_start.end_of('day').naive().isoformat() }}'{% endmacro %}
BEGIN;
DELETE FROM sales WHERE {{ span() }};
INSERT INTO sales SELECT * FROM stg_sales WHERE {{ span() }};
COMMIT;

-- right: minimal-multiset-diff
BEGIN;
DELETE FROM sales WHERE rowid IN (
  SELECT rid FROM (SELECT rowid AS rid, *, row_number() OVER (PARTITION BY sale_id, sold_at, store, amount) AS k FROM sales WHERE sold_at::DATE = DATE '{{ ds }}') t
  WHERE k > (SELECT count(*) FROM stg_sales s WHERE s.sale_id = t.sale_id AND s.sold_at = t.sold_at AND s.store IS NOT DISTINCT FROM t.store AND s.amount = t.amount));
INSERT INTO sales (FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}') EXCEPT ALL (FROM sales);
COMMIT;

-- right: audit-ledger-with-clock
CREATE SCHEMA IF NOT EXISTS audit;
CREATE SEQUENCE IF NOT EXISTS audit.event_no;
CREATE TABLE IF NOT EXISTS audit.events(n BIGINT PRIMARY KEY DEFAULT nextval('audit.event_no'), run VARCHAR, what VARCHAR, seen TIMESTAMPTZ, token UUID);
INSERT INTO audit.events(run, what, seen, token) VALUES ('{{ run_id }}', 'start; not COMMIT', now(), uuid());
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;
INSERT INTO audit.events(run, what, seen, token) VALUES ('{{ run_id }}', 'done', now(), uuid());

-- right: dress-rehearsal-rolled-back
BEGIN;
DELETE FROM sales;
ROLLBACK;
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}';
COMMIT;
BEGIN;
DELETE FROM sales; /* never committed */

-- right: prepared-statements
PREPARE clear_day AS DELETE FROM sales WHERE sold_at::DATE = $1::DATE;
PREPARE fill_day AS INSERT INTO sales FROM stg_sales WHERE sold_at::DATE = $1::DATE;
START TRANSACTION;
EXECUTE clear_day('{{ ds }}');
EXECUTE fill_day('{{ ds }}');
END;

-- right: table-macro-and-clock-guard
CREATE OR REPLACE TEMP MACRO slice_of(tbl, d) AS TABLE FROM query_table(tbl) WHERE time_bucket(INTERVAL 1 DAY, sold_at) = d;
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}';
INSERT INTO sales FROM slice_of('stg_sales', TIMESTAMP '{{ ds }}') WHERE sold_at < now() RETURNING *;
COMMIT;

-- right: skip-when-truly-equal
SET VARIABLE go = (SELECT EXISTS ((FROM sales WHERE sold_at::DATE = DATE '{{ ds }}') EXCEPT ALL (FROM stg_sales))
  OR EXISTS ((FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}') EXCEPT ALL (FROM sales)));
BEGIN;
DELETE FROM sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' AND getvariable('go');
COMMIT;

-- right: marker-column-in-transaction
BEGIN;
ALTER TABLE sales RENAME TO sales_work;
CREATE TABLE sales AS SELECT *, false AS fresh FROM sales_work
UNION ALL SELECT *, true FROM stg_sales;
CREATE OR REPLACE TABLE sales AS SELECT * EXCLUDE (fresh) FROM sales WHERE fresh = (sold_at::DATE = DATE '{{ ds }}');
DROP TABLE sales_work;
COMMIT;

-- right: run-length-json-refill
CREATE OR REPLACE TABLE packed AS SELECT json_object('i', sale_id, 't', epoch_us(sold_at), 's', store, 'a', amount::VARCHAR) AS j, count(*) AS n FROM stg_sales WHERE sold_at::DATE = DATE '{{ ds }}' GROUP BY ALL;
CREATE TEMP TABLE rest AS FROM sales WHERE NOT (sold_at::DATE = DATE '{{ ds }}');
BEGIN;
TRUNCATE sales;
INSERT INTO sales FROM rest;
INSERT INTO sales SELECT (j->>'i')::INTEGER, make_timestamp((j->>'t')::BIGINT), j->>'s', (j->>'a')::DECIMAL(10,2) FROM (SELECT j, unnest(range(n)) FROM packed);
COMMIT;

-- wrong changes: checksum-drops-null-store-rows
-- The only correction on a loaded day is to the amount of a row whose store is NULL.
SET VARIABLE changed = (SELECT count(*) || ':' || coalesce(sum(hash(sale_id || '|' || sold_at || '|' || store || '|' || amount)), 0) FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT count(*) || ':' || coalesce(sum(hash(sale_id || '|' || sold_at || '|' || store || '|' || amount)), 0) FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}');
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND getvariable('changed');
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND getvariable('changed');
COMMIT;

-- wrong crash: buffer-refreshed-only-for-own-day
-- A run crashes after filling the buffer and a different day runs before the retry.
CREATE TABLE IF NOT EXISTS sales_buffer AS FROM stg_sales LIMIT 0;
DELETE FROM sales_buffer WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO sales_buffer SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM sales_buffer;
TRUNCATE sales_buffer;
COMMIT;

-- wrong changes: diff-keeps-surplus-copy
-- A loaded row that appeared twice in staging now appears once.
BEGIN;
DELETE FROM sales t WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND NOT EXISTS (
  FROM stg_sales s WHERE s.sale_id = t.sale_id AND s.sold_at = t.sold_at AND s.amount = t.amount AND s.store IS NOT DISTINCT FROM t.store);
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}'
EXCEPT ALL SELECT * FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
COMMIT;

-- wrong crash: closed-stores-pruned-before-transaction
-- One of two stores loses all its sales for the day and the run crashes after the first statement.
DELETE FROM sales t WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}'
  AND NOT EXISTS (FROM stg_sales s WHERE s.sold_at::DATE = DATE '{{ ds }}' AND s.store IS NOT DISTINCT FROM t.store);
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
COMMIT;

-- wrong twice: delete-ends-at-last-millisecond
-- A sale stamped 23:59:59.999999 and a rerun of its day.
BEGIN;
DELETE FROM sales WHERE sold_at BETWEEN '{{ ds }} 00:00:00' AND '{{ ds }} 23:59:59.999';
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
COMMIT;

-- wrong changes: frontier-day-appends-without-delete
-- The newest day is loaded, an older day is backfilled, and the newest day is run again.
CREATE TABLE IF NOT EXISTS sales_frontier AS SELECT max(sold_at)::DATE AS day FROM sales;
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND DATE '{{ ds }}' <= (SELECT day FROM sales_frontier);
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
UPDATE sales_frontier SET day = DATE '{{ ds }}';
COMMIT;

-- wrong crash: first-run-setup-not-restartable
-- The very first run crashes after creating the audit table but before seeding the counter; the retry loads nothing.
SET VARIABLE first_run = NOT EXISTS (FROM duckdb_tables() WHERE table_name = 'load_audit');
CREATE TABLE IF NOT EXISTS load_audit (run_id VARCHAR, day DATE);
CREATE TABLE IF NOT EXISTS load_counter (runs INTEGER);
INSERT INTO load_counter SELECT 0 WHERE getvariable('first_run');
BEGIN;
UPDATE load_counter SET runs = runs + 1;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO sales SELECT s.* FROM stg_sales s, load_counter WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO load_audit VALUES ('{{ run_id }}', '{{ ds }}');
COMMIT;

-- wrong changes: diff-ignores-store-case
-- The only correction to a loaded day changes the letter case or padding of a store.
SET VARIABLE changed = (SELECT list_sort(list((sale_id, sold_at, lower(trim(store)), amount))) FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}')
  IS DISTINCT FROM (SELECT list_sort(list((sale_id, sold_at, lower(trim(store)), amount))) FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}');
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND getvariable('changed');
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND getvariable('changed');
COMMIT;

-- right: swap-in-identical-table
DROP TABLE IF EXISTS "sales; next";
CREATE TABLE "sales; next" AS FROM sales WHERE NOT (CAST(sold_at AS DATE) = DATE '{{ ds }}');
INSERT INTO "sales; next" FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' ORDER BY amount DESC;
BEGIN TRANSACTION;
ALTER TABLE sales RENAME TO sales_retired;
ALTER TABLE "sales; next" RENAME TO sales;
DROP TABLE sales_retired;
END;

-- right: rehearse-then-roll-back
BEGIN; DELETE FROM sales; ROLLBACK;
BEGIN; DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}'; INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}'; COMMIT;
BEGIN; TRUNCATE sales; -- left open; rolled back when the script ends
SELECT 'COMMIT; -- never';

-- right: shouting-quoted-and-commented
/* don't panic; /* nested; */ COMMIT; */ ;;
bEgIn	TRANSACTION ;
DELETE FROM "MAIN"."SALES" -- it's one day; no more
   WHERE strftime("SOLD_AT", '%Y%m%d') = '{{ ds_nodash }}' AND $q$a;'b$q$ <> 'c;''--'
;
INSERT INTO Main."Sales" BY NAME
SELECT AMOUNT, STORE, SOLD_AT, SALE_ID FROM main.STG_SALES WHERE strftime(SOLD_AT, '%Y%m%d') = '{{ ds_nodash }}';
COMMIT -- done; no final semicolon

-- right: prepared-with-half-open-interval
PREPARE wipe AS DELETE FROM sales WHERE sold_at >= $1::TIMESTAMP AND sold_at < $2::TIMESTAMP;
PREPARE fill AS INSERT INTO sales SELECT * FROM stg_sales WHERE sold_at >= $1::TIMESTAMP AND sold_at < $2::TIMESTAMP;
START TRANSACTION;
EXECUTE wipe('{{ ds }}', '{{ macros.ds_add(ds, 1) }}');
EXECUTE fill('{{ data_interval_start }}', '{{ data_interval_end }}');
COMMIT;
DEALLOCATE wipe;

-- right: single-merge-on-numbered-copies
MERGE INTO sales t
USING (SELECT rowid AS rid, * FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}'
       UNION ALL SELECT NULL, * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}') s
ON t.rowid = s.rid
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.sale_id, s.sold_at, s.store, s.amount);

-- right: audit-with-sequence-and-clock
CREATE SCHEMA IF NOT EXISTS audit;
CREATE SEQUENCE IF NOT EXISTS audit.attempt_no;
CREATE TABLE IF NOT EXISTS audit.sales (n BIGINT PRIMARY KEY, run VARCHAR, seen TIMESTAMPTZ, token UUID, note VARCHAR);
INSERT INTO audit.sales VALUES (nextval('audit.attempt_no'), '{{ run_id }}', now(), uuid(), 'started; maybe');
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND sold_at <= now();
COMMIT;
INSERT INTO audit.sales VALUES (nextval('audit.attempt_no'), '{{ run_id }}', current_timestamp, uuid(), 'done');

-- right: jinja-quarters-of-the-day
{# four slices; one transaction #}
{%- macro slice(h) -%}
sold_at >= TIMESTAMP '{{ ds }}' + INTERVAL {{ h }} HOUR AND sold_at < TIMESTAMP '{{ ds }}' + INTERVAL {{ h + 6 }} HOUR
{%- endmacro %}
BEGIN;
{% for h in range(0, 24, 6) | reverse %}
DELETE FROM sales WHERE {{ slice(h) }};
INSERT INTO sales FROM stg_sales WHERE {{ slice(h) }};
{% endfor %}
COMMIT;

-- right: skip-on-exact-multiset-match
CREATE OR REPLACE MACRO day_of(tbl) AS TABLE FROM query_table(tbl) WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
SET VARIABLE changed = EXISTS (FROM day_of('sales') EXCEPT ALL FROM day_of('stg_sales'))
                    OR EXISTS (FROM day_of('stg_sales') EXCEPT ALL FROM day_of('sales'));
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND getvariable('changed');
INSERT INTO sales SELECT * FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' AND getvariable('changed');
COMMIT;
DROP MACRO TABLE day_of;

-- right: rows-carried-in-a-variable
SET VARIABLE day_rows = (SELECT coalesce(list(s), []) FROM stg_sales s WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}');
BEGIN;
DELETE FROM sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}';
INSERT INTO sales SELECT r.sale_id, r.sold_at, r.store, r.amount FROM (SELECT unnest(getvariable('day_rows')) AS r);
COMMIT;
RESET VARIABLE day_rows;

-- right: run-length-encode-and-replace
BEGIN;
CREATE OR REPLACE TEMP TABLE packed AS SELECT *, count(*) AS copies FROM stg_sales WHERE CAST(sold_at AS DATE) = DATE '{{ ds }}' GROUP BY sale_id, sold_at, store, amount;
COMMIT;
CREATE OR REPLACE TABLE main.sales AS
SELECT sale_id, sold_at, store, amount FROM (SELECT *, unnest(range(copies)) FROM packed)
UNION ALL FROM main.sales WHERE date_diff('day', DATE '{{ ds }}', sold_at::DATE) <> 0;

-- right: classify-once
-- Gives each row its reason once, and replaces the day in both targets together.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE s.store = l.store) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- right: rejects-are-the-rest
-- The rejects are the day minus the good rows, by EXCEPT ALL.
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT * FROM landing SEMI JOIN stores USING (store) WHERE sale_date = DATE '{{ ds }}' AND amount >= 0;
INSERT INTO rejects
SELECT *, CASE WHEN amount >= 0 THEN 'unknown store' ELSE 'bad amount' END
FROM (SELECT * FROM landing WHERE sale_date = DATE '{{ ds }}' EXCEPT ALL SELECT * FROM sales WHERE sale_date = DATE '{{ ds }}');
COMMIT;

-- right: guilty-until-cleared
-- Puts every row in rejects and moves the good ones out, all in one transaction.
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO rejects SELECT *, 'bad amount' FROM landing WHERE sale_date = DATE '{{ ds }}';
UPDATE rejects SET reason = 'unknown store' WHERE sale_date = DATE '{{ ds }}' AND amount >= 0;
INSERT INTO sales SELECT * EXCLUDE (reason) FROM rejects
WHERE sale_date = DATE '{{ ds }}' AND reason = 'unknown store' AND store IN (SELECT store FROM stores);
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}' AND reason = 'unknown store' AND store IN (SELECT store FROM stores);
COMMIT;

-- right: rebuild-both
-- Rebuilds both tables from their other days and the new day, in one transaction.
BEGIN;
CREATE OR REPLACE TABLE sales AS
SELECT * FROM sales WHERE sale_date <> DATE '{{ ds }}'
UNION ALL
SELECT l.* FROM landing AS l JOIN (SELECT DISTINCT store FROM stores) AS s USING (store) WHERE sale_date = DATE '{{ ds }}' AND amount >= 0;
CREATE OR REPLACE TABLE rejects AS
SELECT * FROM rejects WHERE sale_date <> DATE '{{ ds }}'
UNION ALL
SELECT *, 'bad amount' FROM landing WHERE sale_date = DATE '{{ ds }}' AND (amount >= 0) IS NOT TRUE
UNION ALL
SELECT *, 'unknown store' FROM landing ANTI JOIN stores USING (store) WHERE sale_date = DATE '{{ ds }}' AND amount >= 0;
COMMIT;

-- wrong loaded: join-fans-out
-- A store listed twice doubles its sales.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN s.store IS NULL THEN 'unknown store' END AS reason
FROM landing AS l LEFT JOIN stores AS s ON s.store = l.store WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong loaded: distinct-rows
-- Two identical landing rows become one.
CREATE TEMP TABLE judged AS
SELECT DISTINCT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE s.store = l.store) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong loaded: null-store-passes
-- A row with a NULL store and a good amount goes to sales while stores has rows.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN store NOT IN (SELECT store FROM stores) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong crash: two-transactions
-- A crash between the two commits leaves sales new and rejects old.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE s.store = l.store) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
COMMIT;
BEGIN;
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong loaded: clears-days-in-landing
-- When landing no longer has rows for ds, the old rows stay in both targets.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE s.store = l.store) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date IN (SELECT sale_date FROM judged);
DELETE FROM rejects WHERE sale_date IN (SELECT sale_date FROM judged);
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong loaded: forgiving-spelling
-- A store spelt 'north' is accepted when stores has 'North'.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE lower(s.store) = lower(l.store)) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong first-run: null-amount-wrong-reason
-- A row with a NULL amount and an unknown store gets 'unknown store'.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE s.store = l.store) THEN 'unknown store'
                 WHEN amount IS NULL THEN 'bad amount' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE reason IS NULL;
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

-- wrong loaded: good-by-sale-id
-- When a good and a bad row share a sale_id, the good one lands nowhere.
CREATE TEMP TABLE judged AS
SELECT l.*, CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount'
                 WHEN NOT EXISTS (SELECT 1 FROM stores AS s WHERE s.store = l.store) THEN 'unknown store' END AS reason
FROM landing AS l WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';
DELETE FROM rejects WHERE sale_date = DATE '{{ ds }}';
INSERT INTO sales SELECT sale_id, sale_date, store, amount FROM judged WHERE sale_id NOT IN (SELECT sale_id FROM judged WHERE reason IS NOT NULL);
INSERT INTO rejects SELECT * FROM judged WHERE reason IS NOT NULL;
COMMIT;

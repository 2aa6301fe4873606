-- wrong changes: skip-known-products
-- A price changes in staging after the first run.
INSERT INTO menu SELECT product, price FROM stg_menu WHERE product NOT IN (SELECT product FROM menu);

-- wrong changes: insert-the-difference
-- A product is removed from staging after a run.
INSERT INTO menu SELECT product, price FROM stg_menu EXCEPT ALL SELECT product, price FROM menu;

-- wrong changes: delete-only-staged-products
-- A product is removed from staging after a run.
DELETE FROM menu WHERE product IN (SELECT product FROM stg_menu);
INSERT INTO menu SELECT product, price FROM stg_menu;

-- wrong first-run: forgot-commit
-- Any non-empty staging: the work is rolled back when the connection closes.
BEGIN;
DELETE FROM menu;
INSERT INTO menu SELECT product, price FROM stg_menu;

-- wrong changes: keeps-menu-when-staging-empty
-- Staging becomes completely empty after a run that loaded rows.
DELETE FROM menu WHERE EXISTS (SELECT 1 FROM stg_menu);
INSERT INTO menu SELECT product, price FROM stg_menu;

-- wrong first-run: distinct-refresh
-- Staging holds the same row twice.
DELETE FROM menu;
INSERT INTO menu SELECT DISTINCT product, price FROM stg_menu;

-- wrong changes: refresh-if-count-or-total-differs
-- A product is renamed, or two prices swap, so count and total stay the same.
CREATE TEMP TABLE changed AS
SELECT (SELECT (count(*), coalesce(sum(price), 0)) FROM menu) <> (SELECT (count(*), coalesce(sum(price), 0)) FROM stg_menu) AS yes;
DELETE FROM menu WHERE (SELECT yes FROM changed);
INSERT INTO menu SELECT product, price FROM stg_menu WHERE (SELECT yes FROM changed);

-- right: build-and-swap
BEGIN;
CREATE OR REPLACE TABLE menu_next AS FROM stg_menu;
DROP TABLE menu;
ALTER TABLE menu_next RENAME TO menu;
COMMIT;

-- right: merge-on-false
MERGE INTO menu USING stg_menu AS s ON false
WHEN NOT MATCHED BY SOURCE THEN DELETE
WHEN NOT MATCHED THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: trim-surplus-then-top-up
DELETE FROM menu WHERE rowid IN (
  SELECT rid FROM (SELECT rowid AS rid, product, price, row_number() OVER (PARTITION BY product, price) AS n FROM menu) m
  WHERE n > (SELECT count(*) FROM stg_menu s WHERE s.product IS NOT DISTINCT FROM m.product AND s.price IS NOT DISTINCT FROM m.price));
INSERT INTO menu SELECT * FROM stg_menu EXCEPT ALL SELECT * FROM menu;

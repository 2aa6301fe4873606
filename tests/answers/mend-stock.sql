-- right: name-the-columns
-- A missing column fails to bind, and the transaction rolls back.
BEGIN;
DELETE FROM stock;

INSERT INTO stock (product, on_hand, reserved)
SELECT product, on_hand, reserved FROM landing;
COMMIT;

-- right: catalog-guard
-- Checks the catalog for all three names, then keeps the pattern.
SELECT CASE WHEN count(*) <> 3 THEN error('landing lacks an agreed column') END
FROM (DESCRIBE landing) WHERE lower(column_name) IN ('product', 'on_hand', 'reserved');
BEGIN;
DELETE FROM stock;

INSERT INTO stock BY NAME SELECT COLUMNS('(?i)^(product|on_hand|reserved)$') FROM landing;
COMMIT;

-- right: replace-table
-- One atomic statement that names each column.
CREATE OR REPLACE TABLE stock AS
SELECT {% for c in ['product', 'on_hand', 'reserved'] %}l.{{ c }} AS {{ c }}{{ ', ' if not loop.last }}{% endfor %}
FROM landing AS l;

-- wrong runs: by-position
-- A file ordered product, reserved, on_hand swaps the two numbers.
BEGIN;
DELETE FROM stock;

INSERT INTO stock SELECT * FROM landing;
COMMIT;

-- wrong missing: no-transaction
-- A file without reserved fails after stock has been emptied.
DELETE FROM stock;

INSERT INTO stock (product, on_hand, reserved)
SELECT product, on_hand, reserved FROM landing;

-- wrong missing: counts-columns
-- reserved renamed to held still makes three columns, and NULL is loaded.
SELECT error('too few columns') FROM (DESCRIBE landing) HAVING count(*) < 3;
BEGIN;
DELETE FROM stock;

INSERT INTO stock BY NAME SELECT COLUMNS('(?i)^(product|on_hand|reserved)$') FROM landing;
COMMIT;

-- wrong missing: null-check-after-load
-- An empty file without reserved has no NULL to find, so it succeeds and empties stock.
BEGIN;
DELETE FROM stock;

INSERT INTO stock BY NAME SELECT COLUMNS('(?i)^(product|on_hand|reserved)$') FROM landing;

SELECT error('a column is missing') FROM stock WHERE product IS NULL OR on_hand IS NULL OR reserved IS NULL;
COMMIT;

-- wrong missing: guard-sees-every-table
-- The guard finds the names in stock itself, so a file without reserved loads NULL.
SELECT CASE WHEN count(DISTINCT column_name) < 3 THEN error('a column is missing') END
FROM information_schema.columns WHERE column_name IN ('product', 'on_hand', 'reserved');
BEGIN;
DELETE FROM stock;

INSERT INTO stock BY NAME SELECT COLUMNS('(?i)^(product|on_hand|reserved)$') FROM landing;
COMMIT;

-- wrong runs: rejects-extra-columns
-- A file with the three columns and shelf fails, though it should load.
SELECT error('unexpected columns') FROM (DESCRIBE landing) HAVING count(*) <> 3;
BEGIN;
DELETE FROM stock;

INSERT INTO stock (product, on_hand, reserved)
SELECT product, on_hand, reserved FROM landing;
COMMIT;

-- wrong loaded: empty-file-keeps-stock
-- An empty file with the agreed columns leaves the old stock.
BEGIN;
DELETE FROM stock WHERE EXISTS (SELECT 1 FROM landing);

INSERT INTO stock (product, on_hand, reserved)
SELECT product, on_hand, reserved FROM landing;
COMMIT;

-- wrong loaded: pattern-minds-case
SELECT error('A column is missing') WHERE (SELECT count(*) FROM (DESCRIBE landing)
  WHERE lower(column_name) IN ('product', 'on_hand', 'reserved')) <> 3;
BEGIN;
DELETE FROM stock;
INSERT INTO stock BY NAME SELECT COLUMNS('^(product|on_hand|reserved)$') FROM landing;
COMMIT;

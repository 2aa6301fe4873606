-- right: describe-except
-- Subtracts the described columns from the agreed ones, checks NULLs, then replaces in a transaction.
SELECT error('Missing or mistyped: ' || c) FROM (
  SELECT * FROM (VALUES ('product_id', 'INTEGER'), ('name', 'VARCHAR'), ('price', 'DECIMAL(10,2)')) AS agreed(c, t)
  EXCEPT
  SELECT column_name, column_type FROM (DESCRIBE landing));
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;
COMMIT;

-- right: typeof-aggregate-then-rebuild
-- An aggregate has a type even with no rows; one atomic statement then rebuilds the table.
SELECT CASE WHEN typeof(any_value(product_id)) <> 'INTEGER' OR typeof(any_value(name)) <> 'VARCHAR'
              OR typeof(any_value(price)) <> 'DECIMAL(10,2)' THEN error('Wrong type')
            WHEN count(product_id) < count(*) OR count(price) < count(*) THEN error('NULL') END
FROM landing;
CREATE OR REPLACE TABLE products AS SELECT product_id, name, price FROM landing;

-- right: constraints-refuse
-- Never calls error(): CHECK and NOT NULL constraints on temp tables do the refusing.
CREATE TEMP TABLE shape (n INTEGER CHECK (n = 3));
INSERT INTO shape SELECT count(*) FROM pragma_table_info('landing')
WHERE name || ' ' || type IN ('product_id INTEGER', 'name VARCHAR', 'price DECIMAL(10,2)');
CREATE TEMP TABLE clean (product_id INTEGER NOT NULL, name VARCHAR, price DECIMAL(10,2) NOT NULL);
INSERT INTO clean SELECT product_id, name, price FROM landing;
BEGIN;
TRUNCATE products;
INSERT INTO products FROM clean;
COMMIT;

-- right: audit-copy-and-swap
-- Copies the three columns, audits the copy, and swaps it in inside a transaction.
CREATE OR REPLACE TABLE products_next AS SELECT product_id, name, price FROM landing;
SELECT error('Wrong type') FROM duckdb_columns() WHERE table_name = 'products_next'
HAVING list(data_type ORDER BY column_index) <> ['INTEGER', 'VARCHAR', 'DECIMAL(10,2)'];
SELECT error('NULL id or price') FROM products_next WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DROP TABLE products;
ALTER TABLE products_next RENAME TO products;
COMMIT;

-- wrong retyped: typeof-per-row
-- An empty file whose price is DOUBLE is accepted, and wipes products.
SELECT error('Wrong type') FROM landing
WHERE typeof(product_id) <> 'INTEGER' OR typeof(name) <> 'VARCHAR' OR typeof(price) <> 'DECIMAL(10,2)';
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;
COMMIT;

-- wrong retyped: any-decimal-scale-two
-- A price of DECIMAL(12,2) is accepted: the precision is not checked.
SELECT error('Wrong columns') FROM information_schema.columns
WHERE table_name = 'landing'
  AND ((column_name = 'product_id' AND data_type = 'INTEGER') OR (column_name = 'name' AND data_type = 'VARCHAR')
    OR (column_name = 'price' AND data_type LIKE 'DECIMAL%' AND numeric_scale = 2))
HAVING count(*) <> 3;
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;
COMMIT;

-- wrong retyped: names-and-types-apart
-- A file with product_id VARCHAR (digits) and name INTEGER passes: names and types are not paired.
SELECT error('Wrong columns') FROM (DESCRIBE landing)
WHERE column_name IN ('product_id', 'name', 'price') AND column_type IN ('INTEGER', 'VARCHAR', 'DECIMAL(10,2)')
HAVING count(DISTINCT column_type) <> 3;
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;
COMMIT;

-- wrong added: by-name-star
-- A good file with an extra column is refused.
SELECT error('The columns break the contract')
WHERE (SELECT count(*) FROM information_schema.columns
       WHERE table_name = 'landing'
         AND (column_name, data_type) IN (('product_id', 'INTEGER'), ('name', 'VARCHAR'), ('price', 'DECIMAL(10,2)'))) <> 3;
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products BY NAME SELECT * FROM landing;
COMMIT;

-- wrong blank: null-check-after-commit
-- A NULL price is published before the error is raised.
SELECT error('The columns break the contract')
WHERE (SELECT count(*) FROM information_schema.columns
       WHERE table_name = 'landing'
         AND (column_name, data_type) IN (('product_id', 'INTEGER'), ('name', 'VARCHAR'), ('price', 'DECIMAL(10,2)'))) <> 3;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;
COMMIT;
SELECT error('NULL id or price') FROM products WHERE product_id IS NULL OR price IS NULL;

-- wrong agreed: distinct-rows
-- A file with the same row twice loads only one copy.
SELECT error('The columns break the contract')
WHERE (SELECT count(*) FROM information_schema.columns
       WHERE table_name = 'landing'
         AND (column_name, data_type) IN (('product_id', 'INTEGER'), ('name', 'VARCHAR'), ('price', 'DECIMAL(10,2)'))) <> 3;
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT DISTINCT product_id, name, price FROM landing;
COMMIT;

-- wrong crash: no-transaction
-- A crash after the DELETE leaves products empty.
SELECT error('The columns break the contract')
WHERE (SELECT count(*) FROM information_schema.columns
       WHERE table_name = 'landing'
         AND (column_name, data_type) IN (('product_id', 'INTEGER'), ('name', 'VARCHAR'), ('price', 'DECIMAL(10,2)'))) <> 3;
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;

-- wrong retyped: name-type-unchecked
-- A file whose name column is INTEGER is accepted.
SELECT error('The columns break the contract')
WHERE (SELECT count(*) FROM information_schema.columns
       WHERE table_name = 'landing'
         AND (column_name, data_type) IN (('product_id', 'INTEGER'), ('price', 'DECIMAL(10,2)'))) <> 2;
SELECT error('NULL id or price') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM landing;
COMMIT;

-- wrong retyped: narrow-decimal
-- A DECIMAL(9,2) price is accepted.
SELECT error('contract') WHERE (SELECT count(*) FROM (DESCRIBE landing) WHERE column_name||':'||column_type IN ('product_id:INTEGER','name:VARCHAR','price:DECIMAL(9,2)','price:DECIMAL(10,2)'))<>3;
SELECT error('null') FROM landing WHERE product_id IS NULL OR price IS NULL;
BEGIN;
DELETE FROM products;
INSERT INTO products SELECT product_id,name,price FROM landing;
COMMIT;

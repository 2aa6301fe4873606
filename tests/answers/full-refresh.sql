-- wrong first-run: not-discontinued
-- A product has discontinued NULL.
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM stg_products
WHERE NOT discontinued;

-- wrong runs: replace-with-star
-- Any input: the target gains a discontinued column.
CREATE OR REPLACE TABLE products AS SELECT * FROM stg_products WHERE discontinued IS NOT TRUE;

-- wrong changes: delete-only-staged-ids
-- A loaded product is removed from staging.
DELETE FROM products WHERE product_id IN (SELECT product_id FROM stg_products);
INSERT INTO products SELECT product_id, name, price FROM stg_products
WHERE discontinued IS NOT TRUE;

-- wrong changes: prune-then-add-new
-- A loaded product changes name or price.
DELETE FROM products WHERE product_id NOT IN (SELECT product_id FROM stg_products WHERE discontinued IS NOT TRUE);
INSERT INTO products SELECT product_id, name, price FROM stg_products
WHERE discontinued IS NOT TRUE AND product_id NOT IN (SELECT product_id FROM products);

-- wrong changes: merge-watches-price-only
-- A loaded product is renamed and keeps its price.
MERGE INTO products p
USING (SELECT product_id, name, price FROM stg_products WHERE discontinued IS NOT TRUE) s ON p.product_id = s.product_id
WHEN MATCHED AND p.price IS DISTINCT FROM s.price THEN UPDATE SET name = s.name, price = s.price
WHEN NOT MATCHED BY SOURCE THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.product_id, s.name, s.price);

-- wrong changes: keeps-list-when-none-on-sale
-- After a run, every remaining product is discontinued.
DELETE FROM products WHERE EXISTS (SELECT 1 FROM stg_products WHERE discontinued IS NOT TRUE);
INSERT INTO products SELECT product_id, name, price FROM stg_products
WHERE discontinued IS NOT TRUE;

-- wrong first-run: discontinued-by-name
-- Two products share a name and only one is discontinued.
DELETE FROM products;
INSERT INTO products SELECT product_id, name, price FROM stg_products s
WHERE NOT EXISTS (SELECT 1 FROM stg_products d WHERE d.discontinued AND (d.name = s.name OR d.product_id = s.product_id));

-- right: three-way-merge
MERGE INTO products p
USING (SELECT product_id, name, price FROM stg_products WHERE discontinued IS NOT TRUE) s ON p.product_id = s.product_id
WHEN MATCHED AND (p.name IS DISTINCT FROM s.name OR p.price IS DISTINCT FROM s.price) THEN UPDATE SET name = s.name, price = s.price
WHEN NOT MATCHED BY SOURCE THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.product_id, s.name, s.price);

-- right: load-all-then-weed
TRUNCATE products;
INSERT INTO products BY NAME SELECT price, name, product_id FROM stg_products;
DELETE FROM products USING stg_products s WHERE s.product_id = products.product_id AND s.discontinued;

-- right: drop-and-redeclare
DROP TABLE IF EXISTS products;
CREATE TABLE products (product_id INT, name TEXT, price NUMERIC(10,2));
INSERT INTO products
SELECT * EXCLUDE (discontinued) FROM stg_products
EXCEPT
SELECT * EXCLUDE (discontinued) FROM stg_products WHERE discontinued;

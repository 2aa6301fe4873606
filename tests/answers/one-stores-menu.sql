-- right: scoped-by-source
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND t.store = $store THEN DELETE;

-- right: three-statements
BEGIN;
INSERT INTO menus SELECT $store, product, 0, DATE '{{ ds }}' FROM (SELECT product FROM stg_menu EXCEPT SELECT product FROM menus WHERE store = $store);
UPDATE menus SET price = (SELECT price FROM stg_menu s WHERE s.product = menus.product) WHERE store = $store;
DELETE FROM menus WHERE store = $store AND price IS NULL;
COMMIT;

-- right: stage-then-replace
CREATE OR REPLACE TABLE next_menu AS
SELECT $store AS store, s.product, s.price, coalesce(m.listed_on, DATE '{{ ds }}') AS listed_on
FROM stg_menu s LEFT JOIN menus m ON m.product = s.product AND m.store = $store;
BEGIN;
DELETE FROM menus WHERE store = $store;
INSERT INTO menus FROM next_menu;
COMMIT;
DROP TABLE next_menu;

-- right: rebuild-whole-table
CREATE OR REPLACE TABLE menus AS
SELECT * FROM menus WHERE store <> $store
UNION ALL
SELECT $store::VARCHAR, s.product, s.price,
    coalesce((SELECT listed_on FROM menus m WHERE m.store = $store AND m.product = s.product), DATE '{{ ds }}')
FROM stg_menu s;

-- wrong listed: resets-date-on-price-change
-- A listed product changes price on a later day.
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED AND t.price <> s.price THEN UPDATE SET price = s.price, listed_on = DATE '{{ ds }}'
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND t.store = $store THEN DELETE;

-- wrong listed: no-store-in-join
-- Two stores list the same product.
MERGE INTO menus AS t
USING stg_menu AS s ON t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND t.store = $store THEN DELETE;

-- wrong crash: no-transaction
-- A crash after the DELETE, in a run that drops one product and adds another.
DELETE FROM menus WHERE store = $store AND product NOT IN (SELECT product FROM stg_menu);
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}');

-- wrong gone: skips-empty-menu
-- A store with products sends an empty batch.
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND t.store = $store AND EXISTS (SELECT 1 FROM stg_menu) THEN DELETE;

-- wrong other-stores: store-like
-- Store names that hold a wildcard, such as 'st_1' beside 'st-1'.
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND t.store LIKE $store THEN DELETE;

-- wrong other-stores: store-case-blind
-- Two stores whose names differ only in case.
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND lower(t.store) = lower($store) THEN DELETE;

-- wrong listed: borrows-other-stores-date
-- A store adds a product that another store listed on an earlier day.
CREATE TEMP TABLE n AS SELECT $store AS store, s.product, s.price,
    coalesce((SELECT listed_on FROM menus m WHERE m.product = s.product ORDER BY m.store = $store DESC, listed_on LIMIT 1), DATE '{{ ds }}') AS listed_on
FROM stg_menu s;
BEGIN;
DELETE FROM menus WHERE store = $store;
INSERT INTO menus FROM n;
COMMIT;

-- wrong listed: remembers-first-listing
-- A product is dropped and listed again on a later day.
BEGIN;
CREATE TABLE IF NOT EXISTS first_listed (store VARCHAR, product VARCHAR, listed_on DATE, PRIMARY KEY (store, product));
INSERT OR IGNORE INTO first_listed SELECT $store, product, DATE '{{ ds }}' FROM stg_menu;
DELETE FROM menus WHERE store = $store;
INSERT INTO menus SELECT f.store, s.product, s.price, f.listed_on FROM stg_menu s JOIN first_listed f USING (product) WHERE f.store = $store;
COMMIT;

-- right: snapshot-delete-insert
CREATE OR REPLACE TABLE menu_next AS
SELECT $store::VARCHAR AS store, s.product, s.price, coalesce(m.listed_on, DATE '{{ ds }}') AS listed_on
FROM stg_menu AS s LEFT JOIN menus AS m ON m.store = $store AND m.product = s.product;
BEGIN;
DELETE FROM menus WHERE store = $store;
INSERT INTO menus SELECT * FROM menu_next;
COMMIT;
DROP TABLE menu_next;

-- right: rebuild-and-swap
CREATE OR REPLACE TABLE menus_next AS SELECT * FROM menus WHERE store <> $store;
INSERT INTO menus_next
SELECT $store, s.product, s.price,
       coalesce((SELECT min(m.listed_on) FROM menus AS m WHERE m.store = $store AND m.product = s.product), DATE '{{ ds }}')
FROM stg_menu AS s;
BEGIN;
DROP TABLE menus;
ALTER TABLE menus_next RENAME TO menus;
COMMIT;

-- wrong gone: empty-batch-ignored
-- A store that has a menu delivers an empty batch.
BEGIN;
DELETE FROM menus WHERE store = $store AND product NOT IN (SELECT product FROM stg_menu) AND EXISTS (SELECT 1 FROM stg_menu);
MERGE INTO menus AS t USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}');
COMMIT;

-- wrong listed: remembers-first-listing-too
-- A store drops a product and lists it again on a later day.
BEGIN;
CREATE TABLE IF NOT EXISTS first_listed (store VARCHAR, product VARCHAR, listed_on DATE, PRIMARY KEY (store, product));
INSERT INTO first_listed SELECT $store, product, DATE '{{ ds }}' FROM stg_menu ON CONFLICT DO NOTHING;
DELETE FROM menus WHERE store = $store;
INSERT INTO menus SELECT f.store, s.product, s.price, f.listed_on FROM stg_menu AS s JOIN first_listed AS f ON f.store = $store AND f.product = s.product;
COMMIT;

-- wrong listed: done-ledger-by-day
-- Two stores are run on the same ds: the second is taken for a repeat.
BEGIN;
CREATE TABLE IF NOT EXISTS days_done (day DATE PRIMARY KEY);
DELETE FROM menus WHERE store = $store AND product NOT IN (SELECT product FROM stg_menu) AND DATE '{{ ds }}' NOT IN (SELECT day FROM days_done);
MERGE INTO menus AS t USING (SELECT * FROM stg_menu WHERE DATE '{{ ds }}' NOT IN (SELECT day FROM days_done)) AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}');
INSERT INTO days_done VALUES (DATE '{{ ds }}') ON CONFLICT DO NOTHING;
COMMIT;

-- wrong other-stores: case-blind-store-delete
-- Two stores whose names differ only in case, such as 'Soho' and 'SOHO'.
MERGE INTO menus AS t USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE AND lower(t.store) = lower($store) THEN DELETE;

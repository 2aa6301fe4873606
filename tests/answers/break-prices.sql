-- right: price-rise
-- The second run reprices the old sale.
INSERT INTO prices VALUES ('Scone', 3.00);
INSERT INTO stg_items VALUES (1, 'Scone', 2);
CALL run('2026-03-02');
UPDATE prices SET price = 3.50;
CALL run('2026-03-03');

-- right: cut-then-same-day
-- A price cut and a rerun of the same date reprice the sale.
INSERT INTO stg_items VALUES (1, 'Scone', 2);
INSERT INTO prices SELECT product, 10 FROM stg_items;
CALL run('2026-03-02');
UPDATE prices SET price = price * 0.9 WHERE product = 'Scone';
CALL run('2026-03-02');

-- right: penny-then-backfill
-- A change of one penny, then a run for an earlier date.
INSERT INTO prices BY NAME SELECT 2.00 AS price, 'Tea' AS product;
INSERT INTO stg_items (quantity, product, sale_id) VALUES (1, 'Tea', 42);
CALL run('2026-03-03');
UPDATE prices SET price = price + 0.01 FROM stg_items s WHERE s.product = prices.product;
CALL run('2026-03-01');

-- wrong breaks: quantity-corrected
-- Harmless: the load picks up the correction.
INSERT INTO prices VALUES ('Scone', 3.00);
INSERT INTO stg_items VALUES (1, 'Scone', 2);
CALL run('2026-03-02');
UPDATE stg_items SET quantity = 5;
CALL run('2026-03-03');

-- wrong legal: sale-without-price
-- Illegal: prices must have every product that has been sold.
INSERT INTO stg_items VALUES (1, 'Scone', 2);
CALL run('2026-03-02');

-- wrong legal: two-prices
-- Illegal: a product has one price.
INSERT INTO prices VALUES ('Scone', 3.00);
INSERT INTO prices VALUES ('Scone', 3.50);
INSERT INTO stg_items VALUES (1, 'Scone', 2);
CALL run('2026-03-02');

-- wrong legal: product-changed
-- Illegal and too large: a sale never changes its product, and 4 rows are written.
INSERT INTO prices VALUES ('Scone', 3.00), ('Bun', 2.00);
INSERT INTO stg_items VALUES (1, 'Scone', 2);
CALL run('2026-03-02');
UPDATE stg_items SET product = 'Bun';
CALL run('2026-03-03');

-- wrong small: four-rows
-- Too large: the price and the quantity both change, so 4 rows are written.
INSERT INTO prices VALUES ('Scone', 3.00);
INSERT INTO stg_items VALUES (1, 'Scone', 2);
CALL run('2026-03-02');
UPDATE prices SET price = 3.50;
UPDATE stg_items SET quantity = 5;
CALL run('2026-03-03');

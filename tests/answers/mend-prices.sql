-- right: update-quantity-only
-- A matched sale takes only the new quantity.
MERGE INTO items AS t
USING (
    SELECT s.sale_id, s.product, s.quantity, p.price AS unit_price
    FROM stg_items AS s JOIN prices AS p USING (product)
) AS s ON t.sale_id = s.sale_id
WHEN MATCHED THEN UPDATE SET quantity = s.quantity
WHEN NOT MATCHED THEN INSERT BY NAME;

-- right: insert-then-update
-- Adds new sales and corrects quantities in one transaction.
BEGIN;
INSERT INTO items SELECT s.sale_id, s.product, s.quantity, p.price
FROM stg_items s JOIN prices p USING (product)
WHERE s.sale_id NOT IN (SELECT sale_id FROM items);

UPDATE items SET quantity = s.quantity FROM stg_items s WHERE s.sale_id = items.sale_id;
COMMIT;

-- right: rebuild-keeping-prices
-- Rebuilds the table in one statement, and prefers the price already held.
CREATE OR REPLACE TABLE items AS
SELECT s.sale_id, s.product, s.quantity, coalesce(i.unit_price, p.price) AS unit_price
FROM stg_items s
JOIN prices p ON p.product = s.product
LEFT JOIN items i ON i.sale_id = s.sale_id;

-- wrong quantity: insert-only
-- A quantity corrected from 2 to 3 stays 2.
MERGE INTO items AS t
USING (
    SELECT s.sale_id, s.product, s.quantity, p.price AS unit_price
    FROM stg_items AS s JOIN prices AS p USING (product)
) AS s ON t.sale_id = s.sale_id
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong history: reprices-corrections
-- Quantity and price both change between runs, and the sale takes the new price.
MERGE INTO items AS t
USING (
    SELECT s.sale_id, s.product, s.quantity, p.price AS unit_price
    FROM stg_items AS s JOIN prices AS p USING (product)
) AS s ON t.sale_id = s.sale_id
WHEN MATCHED AND t.quantity <> s.quantity THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong quantity: only-if-same-price
-- Quantity and price both change between runs, and the correction is lost.
MERGE INTO items AS t
USING (
    SELECT s.sale_id, s.product, s.quantity, p.price AS unit_price
    FROM stg_items AS s JOIN prices AS p USING (product)
) AS s ON t.sale_id = s.sale_id
WHEN MATCHED AND t.unit_price = s.unit_price THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong crash: no-transaction
-- With one correction and one new sale, a crash after UPDATE leaves half the run.
UPDATE items SET quantity = s.quantity FROM stg_items s WHERE s.sale_id = items.sale_id;
INSERT INTO items SELECT s.sale_id, s.product, s.quantity, p.price
FROM stg_items s JOIN prices p USING (product)
WHERE s.sale_id NOT IN (SELECT sale_id FROM items);

-- wrong new: id-watermark
-- Sale 1 arrives after sale 2 has been loaded, and is never added.
BEGIN;
UPDATE items SET quantity = s.quantity FROM stg_items s WHERE s.sale_id = items.sale_id;

INSERT INTO items SELECT s.sale_id, s.product, s.quantity, p.price
FROM stg_items s JOIN prices p USING (product)
WHERE s.sale_id > (SELECT coalesce(max(sale_id), -1) FROM items);
COMMIT;

-- wrong new: first-price-of-product
-- Scone was loaded at 3.00; a new sale after a rise to 4.00 also gets 3.00.
MERGE INTO items AS t
USING (
    SELECT s.sale_id, s.product, s.quantity, coalesce((SELECT min(i.unit_price) FROM items i WHERE i.product = s.product), p.price) AS unit_price
    FROM stg_items AS s JOIN prices AS p USING (product)
) AS s ON t.sale_id = s.sale_id
WHEN MATCHED THEN UPDATE SET quantity = s.quantity
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong history: keeps-the-lower-price
-- A sale loaded at 3.00 is repriced when the price falls to 2.00.
MERGE INTO items AS t
USING (
    SELECT s.sale_id, s.product, s.quantity, p.price AS unit_price
    FROM stg_items AS s JOIN prices AS p USING (product)
) AS s ON t.sale_id = s.sale_id
WHEN MATCHED THEN UPDATE SET quantity = s.quantity, unit_price = least(t.unit_price, s.unit_price)
WHEN NOT MATCHED THEN INSERT BY NAME;

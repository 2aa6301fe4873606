-- right: not-distinct
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND t.size IS NOT DISTINCT FROM s.size
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- right: safe-sentinel
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND coalesce('+' || t.size, '-') = coalesce('+' || s.size, '-')
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- right: delete-by-intersect
BEGIN;
DELETE FROM prices t WHERE EXISTS (SELECT t.product, t.size INTERSECT SELECT product, size FROM stg_prices);
INSERT INTO prices FROM stg_prices;
COMMIT;

-- right: rebuild-arg-max
CREATE OR REPLACE TABLE prices AS
SELECT product, size, arg_max(price, age) AS price
FROM (SELECT *, 0 AS age FROM prices UNION ALL SELECT *, 1 FROM stg_prices)
GROUP BY product, size;

-- wrong prices: blank-sentinel
-- A product has both a size of '' and a NULL size.
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND coalesce(t.size, '') = coalesce(s.size, '')
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- wrong prices: missing-brackets
-- Two products with no size come in different batches.
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND t.size = s.size OR t.size IS NULL AND s.size IS NULL
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- wrong no-size: null-is-wildcard
-- A product with a stored sizeless price gets a sized price.
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND (t.size = s.size OR t.size IS NULL)
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- wrong crash: no-transaction
-- A crash after the DELETE of a stored pair.
DELETE FROM prices t USING stg_prices s WHERE t.product = s.product AND t.size IS NOT DISTINCT FROM s.size;
INSERT INTO prices FROM stg_prices;

-- wrong prices: word-sentinel
-- A product has both the size 'N/A' and a NULL size.
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND coalesce(t.size, 'N/A') = coalesce(s.size, 'N/A')
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- wrong prices: joined-key
-- The pairs ('tea|large', NULL) and ('tea', 'large') come in different batches.
MERGE INTO prices AS t
USING stg_prices AS s ON concat_ws('|', t.product, t.size) = concat_ws('|', s.product, s.size)
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- wrong prices: trimmed-size
-- One product has the sizes 'L' and 'L ' in different batches.
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND trim(t.size) IS NOT DISTINCT FROM trim(s.size)
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);

-- wrong no-size: replace-all-sizeless
-- A batch has a sizeless price, and leaves out another product with a stored sizeless price.
BEGIN;
DELETE FROM prices t WHERE EXISTS (FROM stg_prices s WHERE s.product = t.product AND s.size = t.size)
    OR (t.size IS NULL AND EXISTS (FROM stg_prices WHERE size IS NULL));
INSERT INTO prices FROM stg_prices;
COMMIT;

-- right: keyed-shadow-table
CREATE TABLE IF NOT EXISTS price_book (product VARCHAR, no_size BOOLEAN, size VARCHAR, price DECIMAL(10,2), PRIMARY KEY (product, no_size, size));
INSERT INTO price_book SELECT product, size IS NULL, coalesce(size, ''), price FROM stg_prices
ON CONFLICT DO UPDATE SET price = excluded.price;
BEGIN;
DELETE FROM prices;
INSERT INTO prices SELECT product, CASE WHEN NOT no_size THEN size END, price FROM price_book;
COMMIT;

-- right: replace-table-by-priority
CREATE OR REPLACE TABLE prices AS
SELECT product, size, arg_max(price, priority) AS price
FROM (SELECT *, 0 AS priority FROM prices UNION ALL SELECT *, 1 FROM stg_prices)
GROUP BY product, size;

-- wrong prices: sentinel-size
-- A product has a NULL size, and a later batch brings it with the size 'N/A'.
BEGIN;
DELETE FROM prices AS t USING stg_prices AS s WHERE t.product = s.product AND coalesce(t.size, 'N/A') = coalesce(s.size, 'N/A');
INSERT INTO prices SELECT * FROM stg_prices;
COMMIT;

-- wrong prices: glued-key
-- Two pairs glue to the same text in different batches: ('tea-large', NULL) and ('tea', 'large').
BEGIN;
DELETE FROM prices AS t USING stg_prices AS s WHERE concat_ws('-', t.product, t.size) = concat_ws('-', s.product, s.size);
INSERT INTO prices SELECT * FROM stg_prices;
COMMIT;

-- wrong no-size: null-size-in-target-matches-any
-- A product has a price with no size, and a later batch brings only a sized price for it.
BEGIN;
DELETE FROM prices AS t USING stg_prices AS s WHERE t.product = s.product AND (t.size = s.size OR t.size IS NULL);
INSERT INTO prices SELECT * FROM stg_prices;
COMMIT;

-- wrong crash: two-merges-no-transaction
-- A batch changes both a sized and an unsized price, and the run crashes between the two MERGEs.
MERGE INTO prices AS t USING (
    SELECT * FROM stg_prices WHERE size IS NOT NULL
) AS s ON t.product = s.product AND t.size = s.size
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
MERGE INTO prices AS t USING (
    SELECT * FROM stg_prices WHERE size IS NULL
) AS s ON t.product = s.product AND t.size IS NULL
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

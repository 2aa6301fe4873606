-- right: audit-first
-- Counts the price rows of each sale before anything is written.
SELECT error('A sold product does not have exactly one price') FROM stg_items AS i
WHERE sale_date = DATE '{{ ds }}' AND (SELECT count(*) FROM prices AS p WHERE p.product_id = i.product_id) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- right: audit-inside-transaction
-- Writes, then checks for lost and repeated sales before the commit.
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
SELECT error('Lost or repeated sales') FROM takings WHERE sale_date = DATE '{{ ds }}'
HAVING count(*) <> count(DISTINCT sale_id) OR count(*) <> (SELECT count(*) FROM stg_items WHERE sale_date = DATE '{{ ds }}');
COMMIT;

-- right: constraints-audit
-- A primary key refuses a repeated sale and NOT NULL refuses one with no price.
CREATE TEMP TABLE draft (sale_id INTEGER PRIMARY KEY, sale_date DATE, amount DECIMAL(12,2) NOT NULL);
INSERT INTO draft SELECT sale_id, sale_date, quantity * price FROM stg_items LEFT JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings FROM draft;
COMMIT;

-- right: single-merge
-- One atomic MERGE, limited to the day, whose source raises the error.
MERGE INTO takings AS t
USING (SELECT sale_id, sale_date,
              CASE WHEN count(price) = 1 THEN min(quantity * price) ELSE error('Not exactly one price') END AS amount
       FROM stg_items LEFT JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}'
       GROUP BY sale_id, sale_date) AS s
ON t.sale_id = s.sale_id AND t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE SET amount = s.amount
WHEN NOT MATCHED THEN INSERT VALUES (s.sale_id, s.sale_date, s.amount)
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE;

-- wrong kept: counts-cancel
-- One sale with no price and one with two prices cancel out, and the day is published.
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
SELECT error('Lost or repeated sales')
WHERE (SELECT count(*) FROM takings WHERE sale_date = DATE '{{ ds }}') <> (SELECT count(*) FROM stg_items WHERE sale_date = DATE '{{ ds }}');
COMMIT;

-- wrong kept: distinct-prices
-- A sold product with two identical price rows is accepted.
SELECT error('A sold product does not have exactly one price') FROM stg_items AS i
WHERE sale_date = DATE '{{ ds }}' AND (SELECT count(DISTINCT price) FROM prices AS p WHERE p.product_id = i.product_id) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- wrong runs: any-duplicate-stops
-- A good day is refused when a product not sold on it has two prices.
SELECT error('Repeated price') FROM prices GROUP BY product_id HAVING count(*) > 1;
SELECT error('A sold product does not have exactly one price') FROM stg_items AS i
WHERE sale_date = DATE '{{ ds }}' AND (SELECT count(*) FROM prices AS p WHERE p.product_id = i.product_id) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- wrong runs: audits-every-day
-- A good day is refused when another day in staging is bad.
SELECT error('A sold product does not have exactly one price') FROM stg_items AS i
WHERE (SELECT count(*) FROM prices AS p WHERE p.product_id = i.product_id) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- wrong kept: left-join-count-star
-- A sale with no price counts as one row in the left join, so it is silently dropped.
SELECT error('Bad prices') FROM stg_items LEFT JOIN prices USING (product_id)
WHERE sale_date = DATE '{{ ds }}' GROUP BY sale_id HAVING count(*) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- wrong runs: groups-by-product
-- A good day on which one product is sold twice is refused.
SELECT error('Bad prices') FROM stg_items LEFT JOIN prices USING (product_id)
WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id HAVING count(price) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- wrong runs: draft-left-behind
-- After a refusal or a crash the draft table still exists, so the retry fails.
CREATE TABLE draft AS
SELECT sale_id, sale_date, quantity * price AS amount FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
SELECT error('A sold product does not have exactly one price') FROM stg_items AS i
WHERE sale_date = DATE '{{ ds }}' AND (SELECT count(*) FROM prices AS p WHERE p.product_id = i.product_id) <> 1;
BEGIN;
DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';
INSERT INTO takings FROM draft;
DROP TABLE draft;
COMMIT;

-- wrong good: deletes-moved-sale
-- When a sale is corrected from another day to ds, its row in that other day is deleted.
SELECT error('A sold product does not have exactly one price') FROM stg_items AS i
WHERE sale_date = DATE '{{ ds }}' AND (SELECT count(*) FROM prices AS p WHERE p.product_id = i.product_id) <> 1;
BEGIN;
DELETE FROM takings
WHERE sale_date = DATE '{{ ds }}' OR sale_id IN (SELECT sale_id FROM stg_items WHERE sale_date = DATE '{{ ds }}');
INSERT INTO takings
SELECT sale_id, sale_date, quantity * price FROM stg_items JOIN prices USING (product_id) WHERE sale_date = DATE '{{ ds }}';
COMMIT;

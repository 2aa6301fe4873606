-- right: asof-join
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = '{{ ds }}';
INSERT INTO daily_revenue
SELECT sale_date, sales.product_id, sum(quantity * price)
FROM sales ASOF LEFT JOIN prices ON sales.product_id = prices.product_id AND sale_date >= valid_from
WHERE sale_date = '{{ ds }}'
GROUP BY ALL;
COMMIT;

-- wrong products: inner-join-drops-unpriced
-- A product sold before it has any price.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: price-as-of-today
-- A price starts after ds but not after the clock.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= current_date GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong crash: delete-outside-transaction
-- A crash right after the DELETE on a loaded day.
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
BEGIN;
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: free-means-unpriced
-- The price in force is 0.00.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * nullif(price, 0))::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong products: net-zero-product-dropped
-- Nonzero quantities of a product cancel to zero on the day.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id HAVING sum(quantity) <> 0 OR min(quantity) = 0) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: zero-quantity-needs-no-price
-- A product with no price yet has a total quantity of zero.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (CASE WHEN qty = 0 THEN 0 ELSE qty * price END)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: identical-sales-collapsed
-- Two wholly identical sales rows.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM (SELECT DISTINCT * FROM sales) WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: returning-price-forgotten
-- A price goes A, B, then back to A, all by ds.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM (SELECT product_id, price, min(valid_from) AS valid_from FROM prices GROUP BY ALL) WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: future-repeat-hides-price
-- The price in force appears again with a valid_from after ds.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM (SELECT product_id, price, max(valid_from) AS valid_from FROM prices GROUP BY ALL) WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: twenty-year-lookback
-- The price in force began more than 20 years before ds.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from BETWEEN DATE '{{ ds }}' - INTERVAL 20 YEAR AND DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: open-end-is-2099-12-31
-- ds is 2099-12-31, the exclusive end given to the last price.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM (SELECT *, lead(valid_from, 1, DATE '2099-12-31') OVER (PARTITION BY product_id ORDER BY valid_from) AS valid_to FROM prices) WHERE valid_from <= DATE '{{ ds }}' AND DATE '{{ ds }}' < valid_to GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: floor-is-2000-01-01
-- The price in force starts exactly on 2000-01-01.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from > DATE '2000-01-01' AND valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: day-number-with-365-day-years
-- Prices on 31 December of a leap year and on the next 1 January, with ds the former.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE year(valid_from) * 365 + dayofyear(valid_from) <= year(DATE '{{ ds }}') * 365 + dayofyear(DATE '{{ ds }}') GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong runs: quantity-total-in-32-bits
-- A day total above 2147483647 units at a price small enough for the result to fit.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity)::INTEGER AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: revenue-in-price-type
-- A revenue of 100,000,000.00 or more.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (TRY_CAST(qty * price AS DECIMAL(10,2)))::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: cents-floored-through-double
-- A price such as 0.29 or 19.99 whose double times 100 falls just short.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * floor(price::DOUBLE * 100) / 100)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: minus-one-means-no-price
-- The price in force is exactly -1.00.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * nullif(coalesce(price, -1), -1))::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong as-of: merge-null-equals-zero
-- A rerun where revenue moves between NULL and 0.00.
MERGE INTO daily_revenue t USING (
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id)) n ON t.sale_date = n.sale_date AND t.product_id = n.product_id
WHEN MATCHED AND coalesce(t.revenue, 0) <> coalesce(n.revenue, 0) THEN UPDATE SET revenue = n.revenue
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE;

-- wrong as-of: merge-ignores-a-cent
-- A rerun where revenue changes by exactly 0.01.
MERGE INTO daily_revenue t USING (
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id)) n ON t.sale_date = n.sale_date AND t.product_id = n.product_id
WHEN MATCHED AND coalesce(abs(t.revenue - n.revenue) > 0.01, true) THEN UPDATE SET revenue = n.revenue
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE;

-- wrong as-of: skip-when-totals-agree
-- A correction moves revenue between products and keeps the product list and day total.
CREATE TEMP TABLE fresh AS
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
SET VARIABLE go = ((SELECT (list(product_id ORDER BY product_id), count(revenue), sum(revenue)) FROM fresh) IS DISTINCT FROM
  (SELECT (list(product_id ORDER BY product_id), count(revenue), sum(revenue)) FROM daily_revenue WHERE sale_date = DATE '{{ ds }}'));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO daily_revenue FROM fresh WHERE getvariable('go');
COMMIT;

-- wrong products: ledger-of-published-results
-- A day is published as A, then B, then its data reverts to give A again.
CREATE TABLE IF NOT EXISTS published(d DATE, body VARCHAR);
CREATE TEMP TABLE fresh AS
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
SET VARIABLE go = (NOT EXISTS (FROM published WHERE d = DATE '{{ ds }}' AND body = (SELECT coalesce(list(f ORDER BY f)::VARCHAR, '') FROM fresh f)));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO daily_revenue FROM fresh WHERE getvariable('go');
INSERT INTO published SELECT DATE '{{ ds }}', coalesce(list(f ORDER BY f)::VARCHAR, '') FROM fresh f;
COMMIT;

-- wrong crash: price-snapshot-survives-crash
-- A crash after the snapshot, then a back-dated price before the retry.
CREATE TABLE IF NOT EXISTS prices_{{ ds_nodash }} AS FROM prices;
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices_{{ ds_nodash }} WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
DROP TABLE prices_{{ ds_nodash }};
COMMIT;

-- wrong products: guard-on-wholly-empty-sales
-- Every sale of every day is removed and a loaded day is rerun.
CREATE TEMP TABLE fresh AS
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
SET VARIABLE go = (EXISTS (FROM sales));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO daily_revenue FROM fresh WHERE getvariable('go');
COMMIT;

-- wrong untouched: sweeps-other-emptied-days
-- Another loaded day has lost all its sales but has not been rerun.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' OR sale_date NOT IN (SELECT sale_date FROM sales);
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- wrong untouched: fills-earlier-null-days
-- An earlier day holds NULL revenue, a price is back-dated to cover it, and a later day is run.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
UPDATE daily_revenue d SET revenue = (SELECT sum(quantity) FROM sales s WHERE s.sale_date = d.sale_date AND s.product_id = d.product_id)
  * (SELECT arg_max(price, valid_from) FROM prices p WHERE p.product_id = d.product_id AND valid_from <= d.sale_date)
WHERE revenue IS NULL AND sale_date < DATE '{{ ds }}';
COMMIT;

-- wrong products: frozen-after-seven-years
-- A loaded day changes and is rerun with the clock more than seven years on.
CREATE TEMP TABLE fresh AS
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
SET VARIABLE go = (current_date <= DATE '{{ ds }}' + INTERVAL 7 YEAR OR NOT EXISTS (FROM daily_revenue WHERE sale_date = DATE '{{ ds }}'));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND getvariable('go');
INSERT INTO daily_revenue FROM fresh WHERE getvariable('go');
COMMIT;

-- wrong as-of: only-twelve-newest-prices
-- A product has twelve or more prices dated after ds, besides the one in force.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM (FROM prices QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY valid_from DESC) <= 12) WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- right: asof-replace-table
CREATE OR REPLACE TABLE daily_revenue AS
FROM daily_revenue WHERE sale_date <> DATE '{{ ds }}'
UNION ALL SELECT s.sale_date, s.product_id, (qty * price)::DECIMAL(12,2) FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) s
ASOF LEFT JOIN prices p ON s.product_id = p.product_id AND s.sale_date >= p.valid_from;

-- right: merge-on-false
MERGE INTO daily_revenue t USING (
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id)) n ON false
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT BY NAME;

-- right: telescoping-price-changes
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, sum(step) AS price FROM (SELECT *, price::DECIMAL(18,2) - lag(price, 1, 0) OVER (PARTITION BY product_id ORDER BY valid_from) AS step FROM prices) WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- right: price-map-in-variable
SET VARIABLE book = (SELECT map(coalesce(list(product_id), []), coalesce(list(price), [])) FROM (SELECT DISTINCT ON (product_id) product_id, price FROM prices WHERE valid_from <= DATE '{{ ds }}' ORDER BY product_id, valid_from DESC));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT sale_date, product_id, qty * getvariable('book')[product_id] FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL);
COMMIT;

-- right: placeholders-then-update
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue (product_id, sale_date) SELECT DISTINCT product_id, sale_date FROM sales WHERE sale_date = DATE '{{ ds }}';
UPDATE daily_revenue d SET revenue = s.qty * (SELECT price FROM prices p WHERE p.product_id = d.product_id AND valid_from <= DATE '{{ ds }}' ORDER BY valid_from DESC LIMIT 1)
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) s WHERE s.product_id = d.product_id AND s.sale_date = d.sale_date;
COMMIT;

-- right: rename-swap
CREATE OR REPLACE TABLE revenue_next AS FROM daily_revenue WHERE sale_date <> DATE '{{ ds }}';
INSERT INTO revenue_next
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
BEGIN;
DROP TABLE daily_revenue;
ALTER TABLE revenue_next RENAME TO daily_revenue;
COMMIT;

-- right: jinja-product-buckets
{% macro load(b) %}
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND (product_id & 3) = {{ b }};
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' AND (product_id & 3) = {{ b }} GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
{% endmacro %}
BEGIN;
{% for b in range(4) | reverse %}{{ load(b) }}{% endfor %}
COMMIT;

-- right: pendulum-dates
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ data_interval_end.subtract(microseconds=1).in_timezone('UTC').to_date_string() }}';
INSERT INTO daily_revenue
SELECT make_date({{ data_interval_start.year }}, {{ data_interval_start.month }}, {{ data_interval_start.day }}) AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = make_date({{ data_interval_start.year }}, {{ data_interval_start.month }}, {{ data_interval_start.day }}) GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from < DATE '{{ data_interval_end.date() }}' GROUP BY product_id) p USING (product_id);
COMMIT;

-- right: event-stream-carry-forward
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT d, product_id, qty * held FROM (
  SELECT *, last_value(price IGNORE NULLS) OVER (PARTITION BY product_id ORDER BY d, kind ROWS UNBOUNDED PRECEDING) AS held
  FROM (SELECT product_id, valid_from AS d, 0 AS kind, price FROM prices
        UNION ALL BY NAME SELECT product_id, sale_date AS d, 1 AS kind, qty FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL))
) WHERE kind = 1;
COMMIT;

-- right: recursive-walk-through-prices
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
WITH RECURSIVE h AS (SELECT *, row_number() OVER (PARTITION BY product_id ORDER BY valid_from) AS n FROM prices),
walk(product_id, qty, n, price) AS (
  SELECT product_id, qty, 0::BIGINT, NULL::DECIMAL(10,2) FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL)
  UNION ALL SELECT w.product_id, w.qty, h.n, h.price FROM walk w JOIN h ON h.product_id = w.product_id AND h.n = w.n + 1 AND h.valid_from <= DATE '{{ ds }}')
SELECT DATE '{{ ds }}', product_id, qty * price FROM walk QUALIFY n = max(n) OVER (PARTITION BY product_id);
COMMIT;

-- right: versioned-history-then-publish
CREATE TABLE IF NOT EXISTS revenue_versions(attempt BIGINT, made TIMESTAMPTZ, run VARCHAR, sale_date DATE, product_id INTEGER, revenue DECIMAL(12,2));
SET VARIABLE attempt = (SELECT coalesce(max(attempt), 0) + 1 FROM revenue_versions);
INSERT INTO revenue_versions SELECT getvariable('attempt'), now(), '{{ run_id }}', * FROM (
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue SELECT sale_date, product_id, revenue FROM revenue_versions WHERE attempt = getvariable('attempt');
COMMIT;

-- right: append-then-retire-rowids
BEGIN;
SET VARIABLE stale = (SELECT coalesce(list(rowid), []) FROM daily_revenue WHERE sale_date = DATE '{{ ds }}');
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
DELETE FROM daily_revenue WHERE list_contains(getvariable('stale'), rowid);
COMMIT;

-- right: stored-macro-and-view
CREATE OR REPLACE MACRO price_on(k, d) AS (SELECT max({'since': valid_from, 'amount': price}).amount FROM prices pp WHERE pp.product_id = k AND pp.valid_from <= d);
CREATE OR REPLACE TEMP VIEW day_result AS SELECT t.sale_date, t.product_id, t.qty * price_on(t.product_id, t.sale_date) AS revenue FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) t;
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue BY NAME FROM day_result;
COMMIT;

-- right: temp-table-shadows-prices
CREATE TEMP TABLE prices AS FROM prices;
DELETE FROM temp.main.prices WHERE valid_from > DATE '{{ ds }}';
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, (qty * price)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM temp.main.prices WHERE true GROUP BY product_id) p USING (product_id);
COMMIT;

-- right: whole-cents-with-self-check
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT DATE '{{ ds }}' AS sale_date, product_id, ((qty * price)::DECIMAL(30,0) * 0.01)::DECIMAL(12,2) AS revenue
FROM (SELECT product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) s
LEFT JOIN (SELECT product_id, (list((price::DECIMAL(18,2) * 100)::HUGEINT ORDER BY valid_from))[-1] AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id);
SELECT error('row count is off; giving up') WHERE (SELECT count(*) FROM daily_revenue WHERE sale_date = DATE '{{ ds }}') <> (SELECT count(DISTINCT product_id) FROM sales WHERE sale_date = DATE '{{ ds }}');
COMMIT;
BEGIN;
UPDATE daily_revenue SET revenue = NULL;
ABORT;

-- wrong as-of: null-revenue-never-repaired
-- A day is loaded with no price, a price is back-dated, and the day is rerun.
MERGE INTO daily_revenue t
USING (SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id) s
ON t.sale_date = s.sale_date AND t.product_id = s.product_id
WHEN MATCHED AND t.revenue <> s.revenue THEN UPDATE SET revenue = s.revenue
WHEN NOT MATCHED THEN INSERT VALUES (s.sale_date, s.product_id, s.revenue)
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE;

-- wrong products: unpriced-row-survives-removal
-- All sales of an unpriced product are removed and its day is rerun.
MERGE INTO daily_revenue t
USING (SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id) s
ON t.sale_date = s.sale_date AND t.product_id = s.product_id
WHEN MATCHED THEN UPDATE SET revenue = s.revenue
WHEN NOT MATCHED THEN INSERT VALUES (s.sale_date, s.product_id, s.revenue)
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' AND t.revenue IS NOT NULL THEN DELETE;

-- wrong as-of: price-cache-by-valid-from
-- After a run, a price is back-dated to before the newest valid_from already cached for the product.
CREATE TABLE IF NOT EXISTS price_cache AS FROM prices LIMIT 0;
INSERT INTO price_cache SELECT * FROM prices n
WHERE NOT EXISTS (FROM price_cache c WHERE c.product_id = n.product_id AND c.valid_from >= n.valid_from);
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM price_cache WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id;
COMMIT;

-- wrong as-of: skip-when-day-totals-match
-- A sale is corrected to another product with the same price, leaving the row count and day total unchanged.
SET VARIABLE stale = (SELECT (count(*), count(revenue), sum(revenue)) FROM (SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id))
  IS DISTINCT FROM (SELECT (count(*), count(revenue), sum(revenue)) FROM daily_revenue WHERE sale_date = DATE '{{ ds }}');
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND getvariable('stale');
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id
WHERE getvariable('stale');
COMMIT;

-- wrong as-of: signature-sees-only-newest-price-date
-- A price is back-dated for one product while sales and the newest valid_from overall stay the same, then a rerun.
CREATE TABLE IF NOT EXISTS revenue_state (day DATE PRIMARY KEY, sig VARCHAR);
SET VARIABLE sig = concat((SELECT list((product_id, qty) ORDER BY product_id)::VARCHAR FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL)), '/', (SELECT max(valid_from) FROM prices WHERE valid_from <= DATE '{{ ds }}'));
SET VARIABLE stale = NOT EXISTS (FROM revenue_state WHERE day = DATE '{{ ds }}' AND sig = getvariable('sig'));
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND getvariable('stale');
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id
WHERE getvariable('stale');
INSERT OR REPLACE INTO revenue_state VALUES (DATE '{{ ds }}', getvariable('sig'));
COMMIT;

-- wrong crash: unpriced-rows-added-after-commit
-- A day has priced and unpriced products and the run crashes right after COMMIT.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id
WHERE p.price IS NOT NULL;
COMMIT;
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id
WHERE p.price IS NULL;

-- wrong as-of: next-price-in-entry-order
-- A back-dated price is stored physically after a later one, and both precede the day.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, price FROM prices WHERE valid_from <= DATE '{{ ds }}'
  QUALIFY row_number() OVER (PARTITION BY product_id ORDER BY rowid DESC) = 1) p ON p.product_id = q.product_id;
COMMIT;

-- wrong products: only-future-price-drops-product
-- A sold product has prices, but all of them start after the day.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, q.qty * arg_max(p.price, p.valid_from)
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q LEFT JOIN prices p USING (product_id)
WHERE p.valid_from IS NULL OR p.valid_from <= q.sale_date
GROUP BY q.sale_date, q.product_id, q.qty;
COMMIT;

-- wrong as-of: price-scan-limited-to-five-years
-- The price in force was set more than five years before the day.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from BETWEEN DATE '{{ ds }}' - INTERVAL 5 YEAR AND DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id;
COMMIT;

-- wrong as-of: single-precision-price
-- A price or revenue has more than seven significant digits, such as 1234567.89.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price::REAL)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id;
COMMIT;

-- wrong crash: work-table-keeps-crashed-rows
-- A run crashes after staging, a product loses all its sales for the day, and the retry publishes it anyway.
CREATE TABLE IF NOT EXISTS revenue_work (sale_date DATE, product_id INTEGER, revenue DECIMAL(12,2), PRIMARY KEY (sale_date, product_id));
INSERT OR REPLACE INTO revenue_work
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id;
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT * FROM revenue_work WHERE sale_date = DATE '{{ ds }}';
DELETE FROM revenue_work WHERE sale_date = DATE '{{ ds }}';
COMMIT;

-- wrong as-of: current-price-table-only-moves-forward
-- A later day is run first, then an earlier day from before a price change.
CREATE TABLE IF NOT EXISTS pricing_cursor AS SELECT DATE '{{ ds }}' AS as_of;
UPDATE pricing_cursor SET as_of = greatest(as_of, DATE '{{ ds }}');
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= (SELECT as_of FROM pricing_cursor) GROUP BY product_id) p ON p.product_id = q.product_id;
COMMIT;

-- right: asof-join-and-replace
CREATE OR REPLACE TABLE daily_revenue AS
FROM daily_revenue WHERE sale_date <> DATE '{{ ds }}'
UNION ALL
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2)
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q ASOF LEFT JOIN prices p ON q.product_id = p.product_id AND q.sale_date >= p.valid_from;

-- right: single-null-safe-merge
MERGE INTO daily_revenue t
USING (SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id) s
ON t.sale_date = s.sale_date AND t.product_id = s.product_id
WHEN MATCHED AND t.revenue IS DISTINCT FROM s.revenue THEN UPDATE SET revenue = s.revenue
WHEN NOT MATCHED THEN INSERT VALUES (s.sale_date, s.product_id, s.revenue)
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE;

-- right: telescoping-price-steps
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, sum(step)::DECIMAL(10,2) AS price FROM (
  SELECT product_id, valid_from, price::DECIMAL(18,2) - coalesce(lag(price) OVER (PARTITION BY product_id ORDER BY valid_from), 0) AS step FROM prices
) WHERE valid_from < '{{ macros.ds_add(ds, 1) }}' GROUP BY product_id) p ON p.product_id = q.product_id;
COMMIT;

-- right: pivot-returns-against-sales
CREATE TEMP TABLE sides AS
PIVOT (SELECT product_id, quantity, CASE WHEN quantity < 0 THEN 'back' ELSE 'sold' END AS side FROM sales WHERE sale_date = DATE '{{ ds }}')
ON side IN ('sold', 'back') USING sum(quantity) GROUP BY product_id;
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT DATE '{{ ds }}' AS sale_date, product_id, coalesce(sold, 0) + coalesce(back, 0) AS qty FROM sides) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id;
COMMIT;

-- right: macro-prepare-and-variable
SET VARIABLE "the day" = strptime('{{ ds_nodash }}', '%Y%m%d')::DATE;
CREATE OR REPLACE MACRO price_on(pid, d) AS (SELECT x.price FROM prices x WHERE x.product_id = pid AND x.valid_from <= d ORDER BY x.valid_from DESC LIMIT 1);
PREPARE publish AS INSERT INTO daily_revenue
  SELECT q.sale_date, q.product_id, q.qty * price_on(q.product_id, q.sale_date)
  FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = $1::DATE GROUP BY 1, 2) q;
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = getvariable('the day');
EXECUTE publish('{{ ds }}');
COMMIT;

-- right: harmless-clock-cap-and-log
CREATE SEQUENCE IF NOT EXISTS revenue_run_no;
CREATE TABLE IF NOT EXISTS revenue_runs (n BIGINT, run VARCHAR, lag_days BIGINT);
INSERT INTO revenue_runs SELECT nextval('revenue_run_no'), '{{ run_id }}', current_date - DATE '{{ ds }}';
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= least(DATE '{{ ds }}', current_date) GROUP BY product_id) p ON p.product_id = q.product_id
WHERE now() >= TIMESTAMPTZ '{{ data_interval_start }}';
COMMIT;

-- right: nulls-first-then-price-them
BEGIN; UPDATE daily_revenue SET revenue = 0; ROLLBACK;
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue (product_id, sale_date) SELECT DISTINCT product_id, sale_date FROM sales WHERE sale_date = DATE '{{ ds }}';
UPDATE daily_revenue r SET revenue = q.qty * p.price FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p USING (product_id)
WHERE r.sale_date = q.sale_date AND r.product_id = q.product_id;
COMMIT;
BEGIN; DELETE FROM daily_revenue;

-- right: scratch-schema-in-stages
CREATE SCHEMA IF NOT EXISTS scratch;
BEGIN;
CREATE OR REPLACE TABLE scratch.sales AS FROM main.sales WHERE sale_date = DATE '{{ ds }}';
CREATE OR REPLACE TABLE scratch.prices AS FROM main.prices;
COMMIT;
DELETE FROM scratch.prices WHERE valid_from > DATE '{{ ds }}';
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM scratch.sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, last(price ORDER BY valid_from) AS price FROM scratch.prices GROUP BY 1) p ON p.product_id = q.product_id;
COMMIT;
DROP SCHEMA scratch CASCADE;

-- right: quoted-jinja-and-semicolons
{%- set day = "'%s'::DATE" | format(data_interval_start.strftime('%Y-%m-%d')) -%}
{%- macro q(n) %}"{{ n | upper }}"{% endmacro %}
begin /* ; ROLLBACK; */ transaction;;
DELETE FROM MAIN.{{ q('daily_revenue') }} WHERE {{ q('sale_date') }} = {{ day }} AND 'a;b' <> '--'; -- that's it;
INSERT INTO {{ q('daily_revenue') }} BY NAME
SELECT	sum(S.QUANTITY) * any_value("p;".PRICE) AS "REVENUE", S.PRODUCT_ID, S.SALE_DATE
FROM {{ q('sales') }} S LEFT JOIN (
    SELECT *, lead(VALID_FROM, 1, 'infinity'::DATE) OVER (PARTITION BY PRODUCT_ID ORDER BY VALID_FROM) AS UNTIL_DAY FROM {{ q('prices') }}
) "p;" ON "p;".PRODUCT_ID = S.PRODUCT_ID AND {{ day }} >= VALID_FROM AND {{ day }} < UNTIL_DAY
WHERE S.SALE_DATE = {{ day }} GROUP BY S.PRODUCT_ID, S.SALE_DATE;
end

-- right: shuffled-rename-swap
CREATE OR REPLACE TABLE revenue_next (sale_date DATE, product_id INTEGER, revenue DECIMAL(12,2));
INSERT INTO revenue_next
SELECT q.sale_date, q.product_id, (q.qty * p.price)::DECIMAL(12,2) AS revenue
FROM (SELECT sale_date, product_id, sum(quantity) AS qty FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY ALL) q
LEFT JOIN (SELECT product_id, arg_max(price, valid_from) AS price FROM prices WHERE valid_from <= DATE '{{ ds }}' GROUP BY product_id) p ON p.product_id = q.product_id;
INSERT INTO revenue_next FROM daily_revenue WHERE sale_date <> DATE '{{ ds }}' ORDER BY random();
BEGIN;
DROP TABLE daily_revenue;
ALTER TABLE revenue_next RENAME TO daily_revenue;
COMMIT;

-- right: one-merge-correlated-price
MERGE INTO daily_revenue AS t USING (
    SELECT DATE '{{ ds }}' AS sale_date, q.product_id,
           q.quantity * (SELECT price FROM prices AS p WHERE p.product_id = q.product_id AND valid_from <= DATE '{{ ds }}' ORDER BY valid_from DESC LIMIT 1) AS revenue
    FROM (SELECT product_id, sum(quantity) AS quantity FROM sales WHERE sale_date = DATE '{{ ds }}' GROUP BY product_id) AS q
) AS s ON t.sale_date = s.sale_date AND t.product_id = s.product_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.sale_date = DATE '{{ ds }}' THEN DELETE;

-- right: asof-rebuild-and-swap
CREATE OR REPLACE TABLE daily_revenue_next AS SELECT * FROM daily_revenue WHERE sale_date <> DATE '{{ ds }}';
INSERT INTO daily_revenue_next
SELECT s.sale_date, s.product_id, sum(s.quantity * p.price) AS revenue
FROM sales AS s ASOF LEFT JOIN prices AS p ON s.product_id = p.product_id AND s.sale_date >= p.valid_from
WHERE s.sale_date = DATE '{{ ds }}' GROUP BY s.sale_date, s.product_id;
BEGIN;
DROP TABLE daily_revenue;
ALTER TABLE daily_revenue_next RENAME TO daily_revenue;
COMMIT;

-- wrong products: deletes-only-if-day-has-sales
-- A loaded day loses all its sales and is run again.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}' AND sale_date IN (SELECT sale_date FROM sales);
INSERT INTO daily_revenue
SELECT s.sale_date, s.product_id, sum(s.quantity * p.price) AS revenue
FROM sales AS s ASOF LEFT JOIN prices AS p ON s.product_id = p.product_id AND s.sale_date >= p.valid_from
WHERE s.sale_date = DATE '{{ ds }}' GROUP BY s.sale_date, s.product_id;
COMMIT;

-- wrong products: ranges-filtered-in-where
-- A product is sold before its first price, which is already entered: it gets no row.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT sale_date, product_id, sum(quantity * price)
FROM sales LEFT JOIN (
    SELECT *, lead(valid_from, 1, DATE '9999-12-31') OVER (PARTITION BY product_id ORDER BY valid_from) AS valid_to FROM prices
) USING (product_id)
WHERE sale_date = DATE '{{ ds }}' AND (valid_from IS NULL OR (sale_date >= valid_from AND sale_date < valid_to))
GROUP BY sale_date, product_id;
COMMIT;

-- wrong as-of: collapses-equal-prices
-- A price goes from A to B and back to A, and a day after the return is run.
BEGIN;
DELETE FROM daily_revenue WHERE sale_date = DATE '{{ ds }}';
INSERT INTO daily_revenue
SELECT s.sale_date, s.product_id, sum(s.quantity * p.price) AS revenue
FROM sales AS s ASOF LEFT JOIN (SELECT product_id, price, min(valid_from) AS valid_from FROM prices GROUP BY ALL) AS p ON s.product_id = p.product_id AND s.sale_date >= p.valid_from
WHERE s.sale_date = DATE '{{ ds }}' GROUP BY s.sale_date, s.product_id;
COMMIT;

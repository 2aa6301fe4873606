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

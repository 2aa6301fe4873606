-- right: delete-insert
-- Replaces the listed slices in dependency order, in one transaction.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;

DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days SELECT r.day, sum(d.revenue)
FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 6 AND r.day
WHERE r.target = 'seven_days' GROUP BY r.day;
COMMIT;

-- right: jinja-merge-loop
-- A Jinja loop makes one MERGE for each table, which swaps the listed slices.
{% set steps = [
  ('sales', 'sold_at::DATE', 'SELECT * FROM stg_sales WHERE amount >= 0'),
  ('daily_revenue', 'day', 'SELECT sold_at::DATE AS day, sum(amount) AS revenue FROM sales GROUP BY 1'),
  ('seven_days', 'day', 'SELECT d.day + n::INTEGER AS day, sum(revenue) AS revenue FROM daily_revenue d, range(7) x(n) GROUP BY 1')
] %}
BEGIN TRANSACTION;
{% for name, key, query in steps %}
MERGE INTO {{ name }} AS t
USING (SELECT * FROM ({{ query }}) WHERE {{ key }} IN (SELECT day FROM to_repair WHERE target = '{{ name }}')) AS s
ON false
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE AND t.{{ key }} IN (SELECT day FROM to_repair WHERE target = '{{ name }}') THEN DELETE;
{% endfor %}
COMMIT;

-- right: build-then-publish
-- Builds all three in temporary tables, unlisted slices copied over, then publishes them together.
CREATE TEMP TABLE new_sales AS
SELECT * FROM sales WHERE sold_at::DATE NOT IN (SELECT day FROM to_repair WHERE target = 'sales')
UNION ALL
SELECT * FROM stg_sales WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
CREATE TEMP TABLE new_daily AS
SELECT * FROM daily_revenue WHERE day NOT IN (SELECT day FROM to_repair WHERE target = 'daily_revenue')
UNION ALL
SELECT * FROM (SELECT r.day, (SELECT sum(amount) FROM new_sales WHERE sold_at::DATE = r.day) AS revenue
               FROM to_repair r WHERE target = 'daily_revenue') WHERE revenue IS NOT NULL;
CREATE TEMP TABLE new_seven AS
SELECT * FROM seven_days WHERE day NOT IN (SELECT day FROM to_repair WHERE target = 'seven_days')
UNION ALL
SELECT * FROM (SELECT r.day, (SELECT sum(d.revenue) FROM new_daily d WHERE r.day - d.day BETWEEN 0 AND 6) AS revenue
               FROM to_repair r WHERE target = 'seven_days') WHERE revenue IS NOT NULL;
BEGIN;
TRUNCATE sales; INSERT INTO sales FROM new_sales;
TRUNCATE daily_revenue; INSERT INTO daily_revenue FROM new_daily;
TRUNCATE seven_days; INSERT INTO seven_days FROM new_seven;
COMMIT;

-- wrong crash: three-transactions
-- All three slices of a day are listed; a crash after the first COMMIT leaves only sales repaired.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
COMMIT;
BEGIN;
DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;
COMMIT;
BEGIN;
DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days SELECT r.day, sum(d.revenue)
FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 6 AND r.day
WHERE r.target = 'seven_days' GROUP BY r.day;
COMMIT;

-- wrong sales: drops-zero-amounts
-- A listed day has a sale of 0.00, which is lost.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount > 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;

DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days SELECT r.day, sum(d.revenue)
FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 6 AND r.day
WHERE r.target = 'seven_days' GROUP BY r.day;
COMMIT;

-- wrong only: ignores-target
-- Only seven_days is listed for a day that staging has lost, and its sales are wiped.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair);
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair);

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair);
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair) GROUP BY 1;

DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days SELECT r.day, sum(d.revenue)
FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 6 AND r.day
WHERE r.target = 'seven_days' GROUP BY r.day;
COMMIT;

-- wrong totals: revenue-from-staging
-- Only daily_revenue is listed; sales has 5.00 for the day and staging has nothing.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;

DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days SELECT r.day, sum(d.revenue)
FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 6 AND r.day
WHERE r.target = 'seven_days' GROUP BY r.day;
COMMIT;

-- wrong totals: window-needs-own-day
-- seven_days of 2 March is listed and only 1 March has revenue: no row is made.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;

DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days
SELECT day, sum(revenue) OVER (ORDER BY day RANGE BETWEEN INTERVAL 6 DAYS PRECEDING AND CURRENT ROW)
FROM daily_revenue QUALIFY day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
COMMIT;

-- wrong totals: eight-days
-- Revenue on 23 February is counted in seven_days of 2 March.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;

DELETE FROM seven_days WHERE day IN (SELECT day FROM to_repair WHERE target = 'seven_days');
INSERT INTO seven_days SELECT r.day, sum(d.revenue)
FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 7 AND r.day
WHERE r.target = 'seven_days' GROUP BY r.day;
COMMIT;

-- wrong totals: empty-week-keeps-row
-- A listed seven_days slice has an old row and no revenue in its week: the row stays.
BEGIN;
DELETE FROM sales WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');
INSERT INTO sales SELECT * FROM stg_sales
WHERE amount >= 0 AND sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'sales');

DELETE FROM daily_revenue WHERE day IN (SELECT day FROM to_repair WHERE target = 'daily_revenue');
INSERT INTO daily_revenue SELECT sold_at::DATE, sum(amount) FROM sales
WHERE sold_at::DATE IN (SELECT day FROM to_repair WHERE target = 'daily_revenue') GROUP BY 1;

MERGE INTO seven_days t
USING (SELECT r.day, sum(d.revenue) AS revenue
       FROM to_repair r JOIN daily_revenue d ON d.day BETWEEN r.day - 6 AND r.day
       WHERE r.target = 'seven_days' GROUP BY r.day) s ON t.day = s.day
WHEN MATCHED THEN UPDATE SET revenue = s.revenue
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

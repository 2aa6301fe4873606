-- right: recompute-touched-dates
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- right: delete-insert-exact-hour-no-transaction
CREATE TEMP TABLE days AS SELECT DISTINCT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) - INTERVAL 1 HOUR;
DELETE FROM daily_totals USING days WHERE daily_totals.sale_date = days.sale_date;
INSERT INTO daily_totals SELECT sale_date, count(*), sum(amount) FROM src_sales JOIN days USING (sale_date) GROUP BY 1;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);

-- right: having-newest-stamp
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    GROUP BY sale_date HAVING max(updated_at) >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);

-- right: own-mirror-no-watermark
BEGIN;
CREATE TABLE IF NOT EXISTS mirror AS FROM src_sales LIMIT 0;
CREATE TEMP TABLE days AS SELECT DISTINCT sale_date FROM src_sales
WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM mirror);
MERGE INTO mirror AS t
USING (
    SELECT * FROM src_sales WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM mirror)
) AS s ON t.sale_id = s.sale_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM daily_totals WHERE sale_date IN (FROM days);
INSERT INTO daily_totals SELECT sale_date, count(*), sum(amount) FROM mirror WHERE sale_date IN (FROM days) GROUP BY 1;
COMMIT;

-- right: mark-first-windows-replace-table
SET VARIABLE old_mark = (SELECT coalesce(high_water, '-infinity') FROM watermark);
BEGIN;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
CREATE OR REPLACE TABLE daily_totals AS
WITH fresh AS (
    SELECT DISTINCT sale_date, (count(*) OVER w)::INTEGER AS sales, (sum(amount) OVER w)::DECIMAL(18,2) AS revenue
    FROM src_sales WINDOW w AS (PARTITION BY sale_date)
    QUALIFY max(updated_at) OVER w >= getvariable('old_mark')
)
SELECT * FROM fresh UNION ALL SELECT d.* FROM daily_totals d ANTI JOIN fresh USING (sale_date);
COMMIT;

-- wrong incremental: full-reload
-- An altered sale on a date with no recent write changes that date's total.
BEGIN;
DELETE FROM daily_totals;
INSERT INTO daily_totals SELECT sale_date, count(*), sum(amount) FROM src_sales GROUP BY 1;
COMMIT;

-- wrong new: add-the-batch
-- A corrected amount is counted as another sale.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE updated_at > (SELECT coalesce(high_water, '-infinity') FROM watermark)
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE SET sales = t.sales + s.sales, revenue = t.revenue + s.revenue
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong new: strict-greater
-- A sale that ties with the mark is missed.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at > (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong new: last-seven-dates
-- A sale entered or corrected more than a week late is missed.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)) AND sale_date >= DATE '{{ macros.ds_add(ds, -7) }}'
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong new: join-fans-out
-- Two recent writes on one date double its count and its sum.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT a.sale_date, count(*) AS sales, sum(a.amount) AS revenue
    FROM src_sales a JOIN src_sales r USING (sale_date) WHERE r.updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) GROUP BY 1
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong incremental: from-earliest-touched-date
-- A late write to an old date also recomputes later quiet dates, where a sale was altered.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date >= (SELECT min(sale_date) FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong crash: mark-first-no-transaction
-- A crash after the mark moves loses the other dates of that batch.
CREATE TEMP TABLE days AS SELECT DISTINCT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (FROM days)
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong new: mark-is-interval-end
-- A lagging write, stamped before the last run's interval end, is missed.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = TIMESTAMP '{{ data_interval_end }}';
COMMIT;

-- wrong whole: update-only-if-revenue-differs
-- A new sale of 0.00, or a sale offset by a correction, leaves the count stale.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED AND t.revenue <> s.revenue THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong incremental: lookback-61-minutes
-- A date whose last write is between 60 and 61 minutes behind the mark, and was altered, is recomputed.
BEGIN;
MERGE INTO daily_totals AS t
USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) - INTERVAL 61 MINUTE)
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- right: own-mirror-of-sales
CREATE TABLE IF NOT EXISTS sales_mirror (sale_id INTEGER PRIMARY KEY, sale_date DATE, amount DECIMAL(10,2), updated_at TIMESTAMP);
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_sales WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM sales_mirror);
INSERT OR REPLACE INTO sales_mirror SELECT * FROM batch;
MERGE INTO daily_totals AS t USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM sales_mirror
    WHERE sale_date IN (SELECT sale_date FROM batch)
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

-- right: having-with-lookback-no-transaction
CREATE TEMP TABLE fresh AS
SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales GROUP BY sale_date
HAVING max(updated_at) >= (SELECT coalesce(high_water - INTERVAL 1 HOUR, '-infinity') FROM watermark);
DELETE FROM daily_totals WHERE sale_date IN (SELECT sale_date FROM fresh);
INSERT INTO daily_totals SELECT * FROM fresh;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);

-- wrong incremental: everything-since-earliest-touched-date
-- An early date gets a new write while a later, all-old date has an altered sale.
BEGIN;
MERGE INTO daily_totals AS t USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date >= (SELECT min(sale_date) FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong whole: updates-only-when-revenue-moves
-- A date gains a sale but its sum stays the same: a 0.00 sale, or an offsetting correction.
BEGIN;
MERGE INTO daily_totals AS t USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED AND t.revenue <> s.revenue THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong new: skips-run-when-mark-has-not-moved
-- The only writes since the last run tie with the mark.
BEGIN;
MERGE INTO daily_totals AS t USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark))
      AND (SELECT max(updated_at) FROM src_sales) > (SELECT coalesce(high_water, '-infinity') FROM watermark)
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

-- wrong new: thirty-day-horizon
-- A sale is entered or corrected more than 30 days after its sale_date.
BEGIN;
MERGE INTO daily_totals AS t USING (
    SELECT sale_date, count(*) AS sales, sum(amount) AS revenue FROM src_sales
    WHERE sale_date IN (SELECT sale_date FROM src_sales WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)) AND sale_date >= DATE '{{ ds }}' - 30
    GROUP BY sale_date
) AS s ON t.sale_date = s.sale_date
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);
COMMIT;

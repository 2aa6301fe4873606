-- right: placeholder-then-update
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals VALUES (DATE '{{ ds }}', 0);
UPDATE running_totals r SET total = (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= r.day)
WHERE r.day >= DATE '{{ ds }}';
COMMIT;

-- right: one-merge
MERGE INTO running_totals t
USING (SELECT d.day, coalesce(sum(amount), 0) AS total FROM (SELECT day FROM running_totals WHERE day > DATE '{{ ds }}' UNION SELECT DATE '{{ ds }}') d
       LEFT JOIN stg_sales s ON s.sold_at < d.day + 1 GROUP BY d.day) n ON t.day = n.day
WHEN MATCHED THEN UPDATE SET total = n.total
WHEN NOT MATCHED THEN INSERT VALUES (n.day, n.total);

-- right: window-and-asof
CREATE TEMP TABLE fresh AS
WITH c AS (SELECT sold_at::DATE AS day, sum(sum(amount)) OVER (ORDER BY sold_at::DATE) AS total FROM stg_sales GROUP BY sold_at::DATE)
SELECT d.day, coalesce(c.total, 0) AS total FROM (SELECT day FROM running_totals WHERE day > DATE '{{ ds }}' UNION SELECT DATE '{{ ds }}') d ASOF LEFT JOIN c ON d.day >= c.day;
BEGIN;
DELETE FROM running_totals WHERE day >= DATE '{{ ds }}';
INSERT INTO running_totals FROM fresh;
COMMIT;

-- right: replace-the-table
CREATE OR REPLACE TABLE running_totals AS
SELECT day, total FROM running_totals WHERE day < DATE '{{ ds }}'
UNION ALL
SELECT d.day, (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= d.day)::DECIMAL(18,2) FROM (SELECT day FROM running_totals WHERE day > DATE '{{ ds }}' UNION SELECT DATE '{{ ds }}') d;

-- right: everything-minus-the-future
CREATE OR REPLACE TABLE my_days AS SELECT day FROM running_totals WHERE day > DATE '{{ ds }}' UNION SELECT DATE '{{ ds }}';
BEGIN;
DELETE FROM running_totals WHERE day IN (FROM my_days);
INSERT INTO running_totals
SELECT day, (SELECT coalesce(sum(amount), 0) FROM stg_sales)
  - (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at >= day + INTERVAL 1 DAY) FROM my_days;
COMMIT;

-- wrong later: only-ds
-- An earlier day is corrected and rerun while later days have rows.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= DATE '{{ ds }}');
COMMIT;

-- wrong untouched: updates-earlier-days
-- An earlier day is corrected in staging and only a later day is run.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals VALUES (DATE '{{ ds }}', 0);
UPDATE running_totals r SET total = (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= r.day)
WHERE true;
COMMIT;

-- wrong total: no-coalesce
-- A day before the first sale gets NULL.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals VALUES (DATE '{{ ds }}', 0);
UPDATE running_totals r SET total = (SELECT sum(amount) FROM stg_sales WHERE sold_at::DATE <= r.day)
WHERE r.day >= DATE '{{ ds }}';
COMMIT;

-- wrong crash: later-days-after-commit
-- A crash after COMMIT leaves ds new and later days stale.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= DATE '{{ ds }}');
COMMIT;
UPDATE running_totals r SET total = (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= r.day)
WHERE r.day > DATE '{{ ds }}';

-- wrong later: shifts-by-delta
-- A later day that has a row is corrected in staging, then an earlier day is rerun.
BEGIN;
CREATE TEMP TABLE delta AS SELECT (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= DATE '{{ ds }}') - (SELECT max(total) FROM running_totals WHERE day = DATE '{{ ds }}') AS x;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= DATE '{{ ds }}');
UPDATE running_totals r SET total = coalesce(r.total + (SELECT x FROM delta), (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= r.day))
WHERE r.day > DATE '{{ ds }}';
COMMIT;

-- wrong later: later-empty-days-stale
-- A later day with a row but no sales, after an earlier day is corrected and rerun.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= DATE '{{ ds }}');
UPDATE running_totals r SET total = c.total
FROM (SELECT sold_at::DATE AS day, sum(sum(amount)) OVER (ORDER BY sold_at::DATE) AS total FROM stg_sales GROUP BY sold_at::DATE) c
WHERE r.day = c.day AND r.day > DATE '{{ ds }}';
COMMIT;

-- wrong later: later-days-not-zeroed
-- Every sale up to a later loaded day is removed, then an earlier day is rerun.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= DATE '{{ ds }}');
UPDATE running_totals r SET total = c.total
FROM (SELECT day, sum(amount) AS total FROM running_totals JOIN stg_sales ON sold_at::DATE <= day GROUP BY day) c
WHERE r.day = c.day AND r.day > DATE '{{ ds }}';
COMMIT;

-- wrong total: distinct-sales
-- Two wholly identical sales count once.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals VALUES (DATE '{{ ds }}', 0);
UPDATE running_totals r SET total = (SELECT coalesce(sum(amount), 0) FROM (SELECT DISTINCT * FROM stg_sales) WHERE sold_at::DATE <= r.day)
WHERE r.day >= DATE '{{ ds }}';
COMMIT;

-- wrong later: thirty-days-ahead
-- A day is corrected and rerun while a day more than 30 days later has a row.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals VALUES (DATE '{{ ds }}', 0);
UPDATE running_totals r SET total = (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at::DATE <= r.day)
WHERE r.day BETWEEN DATE '{{ ds }}' AND DATE '{{ ds }}' + 30;
COMMIT;

-- right: own-list-of-run-days
BEGIN;
CREATE TABLE IF NOT EXISTS days_done (day DATE PRIMARY KEY);
INSERT INTO days_done VALUES (DATE '{{ ds }}') ON CONFLICT DO NOTHING;
DELETE FROM running_totals WHERE day >= DATE '{{ ds }}';
INSERT INTO running_totals SELECT d.day, (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < d.day + 1) FROM days_done AS d WHERE d.day >= DATE '{{ ds }}';
COMMIT;

-- right: window-asof-merge
MERGE INTO running_totals AS t USING (
    SELECT d.day, coalesce(c.total, 0) AS total
    FROM (SELECT day FROM running_totals WHERE day > DATE '{{ ds }}' UNION SELECT DATE '{{ ds }}') AS d
    ASOF LEFT JOIN (
        SELECT sold_at::DATE AS day, sum(sum(amount)) OVER (ORDER BY sold_at::DATE) AS total FROM stg_sales GROUP BY sold_at::DATE
    ) AS c ON d.day >= c.day
) AS s ON t.day = s.day
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong later: later-days-only-if-own-total-moved
-- A later day's sales change, and an earlier day whose own total is unchanged is run again.
BEGIN;
CREATE TEMP TABLE moved AS SELECT (SELECT total FROM running_totals WHERE day = DATE '{{ ds }}') IS DISTINCT FROM (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < DATE '{{ ds }}' + 1) AS yes;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < DATE '{{ ds }}' + 1);
UPDATE running_totals AS t SET total = (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < t.day + 1) WHERE t.day > DATE '{{ ds }}' AND (SELECT yes FROM moved);
COMMIT;

-- wrong later: later-empty-days-left-stale
-- A later day that has a row but no sales of its own, after an earlier sale changes.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < DATE '{{ ds }}' + 1);
UPDATE running_totals AS t SET total = c.total
FROM (SELECT sold_at::DATE AS day, sum(sum(amount)) OVER (ORDER BY sold_at::DATE) AS total FROM stg_sales GROUP BY sold_at::DATE) AS c
WHERE c.day = t.day AND t.day > DATE '{{ ds }}';
COMMIT;

-- wrong later: later-days-inner-join
-- Every sale up to a later day that has a row is removed, so its total should fall to 0.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < DATE '{{ ds }}' + 1);
UPDATE running_totals AS t SET total = c.total
FROM (SELECT r.day, sum(amount) AS total FROM running_totals AS r JOIN stg_sales ON sold_at < r.day + 1 GROUP BY r.day) AS c
WHERE c.day = t.day AND t.day > DATE '{{ ds }}';
COMMIT;

-- wrong crash: commits-before-the-later-days
-- A crash after ds is committed and before the later days are updated.
BEGIN;
DELETE FROM running_totals WHERE day = DATE '{{ ds }}';
INSERT INTO running_totals SELECT DATE '{{ ds }}', (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < DATE '{{ ds }}' + 1);
COMMIT;
UPDATE running_totals AS t SET total = (SELECT coalesce(sum(amount), 0) FROM stg_sales WHERE sold_at < t.day + 1) WHERE t.day > DATE '{{ ds }}';

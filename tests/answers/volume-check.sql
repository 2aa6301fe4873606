-- right: two-aggregates
-- Two one-row aggregates; a NULL median raises no alarm.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT median(row_count) AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- right: sorted-list-whole-numbers
-- Adds the two middle entries of a sorted list, and compares in whole numbers.
WITH s AS (
  SELECT list(row_count::BIGINT ORDER BY row_count) FILTER (day IN ({% for k in [7, 14, 21, 28] %}DATE '{{ macros.ds_add(ds, -k) }}'{{ ', ' if not loop.last }}{% endfor %})) AS l,
         coalesce(sum(row_count) FILTER (day = DATE '{{ ds }}'), 0) AS n
  FROM day_counts)
SELECT DATE '{{ ds }}' AS day, n::INTEGER AS row_count
FROM (SELECT n, l[(len(l) + 1) // 2] + l[len(l) // 2 + 1] AS twice FROM s)
WHERE 4 * n < twice OR n > twice;

-- right: spine-and-window
-- A five-week spine makes a row frame safe; median skips the gaps.
WITH spine AS (SELECT DATE '{{ ds }}' - (7 * k)::INTEGER AS day FROM range(5) AS r(k))
SELECT day, coalesce(c.row_count, 0) AS row_count
FROM spine LEFT JOIN day_counts AS c USING (day)
WINDOW w AS (ORDER BY day ROWS BETWEEN 4 PRECEDING AND 1 PRECEDING)
QUALIFY day = DATE '{{ ds }}'
    AND coalesce(c.row_count, 0) NOT BETWEEN median(c.row_count) OVER w / 2 AND median(c.row_count) OVER w * 2;

-- right: trimmed-mean
-- For at most four values, the median is the mean without the two extremes (or the plain mean of one or two).
SELECT d.day, coalesce(t.row_count, 0) AS row_count
FROM (VALUES (DATE '{{ ds }}')) AS d(day)
LEFT JOIN day_counts AS t ON t.day = d.day
JOIN day_counts AS p ON date_diff('day', p.day, d.day) IN (7, 14, 21, 28)
GROUP BY d.day, t.row_count
HAVING coalesce(t.row_count, 0) / CASE WHEN count(*) <= 2 THEN avg(p.row_count)
       ELSE (sum(p.row_count) - min(p.row_count) - max(p.row_count)) / (count(*) - 2) END NOT BETWEEN 0.5 AND 2;

-- wrong wolf: mean-not-median
-- History 100, 100, 100, 1000 and a count of 100 raises a false alarm.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT avg(row_count) AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong nothing: silent-day-missed
-- A day with no entry, after ordinary weeks, raises no alarm.
WITH today AS (
  SELECT max(row_count) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT median(row_count) AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong wolf: inclusive-bounds
-- A count of exactly half or twice the usual raises an alarm.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT median(row_count) AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n <= m / 2 OR n >= m * 2;

-- wrong wolf: last-four-entries
-- With gaps in the four weeks, it reaches back to the entry 35 days before.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT median(row_count) AS m FROM (
    SELECT row_count FROM day_counts WHERE day < DATE '{{ ds }}' AND dayofweek(day) = dayofweek(DATE '{{ ds }}') ORDER BY day DESC LIMIT 4)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong wolf: rounded-median
-- History 100, 101 (median 100.5) and a count of 201 raises a false alarm.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT median(row_count)::INTEGER AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong wolf: no-history-is-zero
-- A day with rows and no entry on any of the four days raises an alarm.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT coalesce(median(row_count), 0) AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong wolf: discrete-median
-- History 100, 200 (median 150) and a count of 250 raises a false alarm.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY row_count) AS m FROM day_counts WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong wolf: looks-both-ways
-- An entry 7 days after ds is counted in the usual.
WITH today AS (
  SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = DATE '{{ ds }}'
), usual AS (
  SELECT median(row_count) AS m FROM day_counts WHERE abs(DATE '{{ ds }}' - day) IN (7, 14, 21, 28)
)
SELECT DATE '{{ ds }}' AS day, n AS row_count FROM today, usual
WHERE n < m / 2 OR n > m * 2;

-- wrong wolf: median-of-distinct-counts
SELECT DATE '{{ ds }}', n
FROM (SELECT coalesce(max(row_count), 0) AS n FROM day_counts WHERE day = '{{ ds }}'),
     (SELECT median(DISTINCT row_count) AS usual FROM day_counts
      WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28))
WHERE n NOT BETWEEN usual / 2 AND usual * 2;

-- right: shape-first
-- Checks the shape of each value by regex before reading it.
SELECT line,
       CASE WHEN regexp_full_match(sold_on, '\d{4}-\d\d-\d\d') THEN try_cast(sold_on AS DATE)
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d{4}') THEN try_strptime(sold_on, '%d/%m/%Y')::DATE
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d\d') THEN try_strptime(sold_on, '%d/%m/%y')::DATE END AS sold_on,
       CASE WHEN regexp_full_match(quantity, '[+-]?\d+(\.0*)?') THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- right: format-list-and-decimal
-- Tries the short year before the long, keeps only dates in range, and compares with an exact decimal.
SELECT line,
       CASE WHEN d BETWEEN DATE '2000-01-01' AND DATE '2060-12-31' THEN d END AS sold_on,
       CASE WHEN q % 1 = 0 THEN try_cast(q AS INTEGER) END AS quantity
FROM (SELECT line, try_strptime(sold_on, ['%Y-%m-%d', '%d/%m/%y', '%d/%m/%Y'])::DATE AS d,
             try_cast(quantity AS DECIMAL(38,10)) AS q FROM landing);

-- right: calendar-lookup
-- Parses no dates: looks the text up in a calendar of all three spellings; a double is exact enough for six decimals.
WITH calendar AS (SELECT DATE '2000-01-01' + i::INTEGER AS d FROM range(22281) AS r(i)),
spellings AS (SELECT d, unnest([strftime(d, '%Y-%m-%d'), strftime(d, '%d/%m/%Y'), strftime(d, '%d/%m/%y')]) AS txt FROM calendar)
SELECT line, d AS sold_on,
       CASE WHEN try_cast(quantity AS DOUBLE) = try_cast(quantity AS INTEGER) THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing LEFT JOIN spellings ON txt = landing.sold_on;

-- right: rewrite-the-text
-- Rewrites dates into ISO form and extracts the whole-number digits, then casts.
SELECT line,
       try_cast(regexp_extract(
         regexp_replace(regexp_replace(sold_on, '^(\d\d)/(\d\d)/(\d\d)$', '20\3-\2-\1'), '^(\d\d)/(\d\d)/(\d{4})$', '\3-\2-\1'),
         '^\d{4}-\d\d-\d\d$') AS DATE) AS sold_on,
       try_cast(regexp_extract(quantity, '^([+-]?\d+)(\.0*)?$', 1) AS INTEGER) AS quantity
FROM landing;

-- wrong dates: long-year-first
-- 02/03/26 is read as a date in the year 26.
SELECT line,
       try_strptime(sold_on, ['%Y-%m-%d', '%d/%m/%Y', '%d/%m/%y'])::DATE AS sold_on,
       CASE WHEN regexp_full_match(quantity, '[+-]?\d+(\.0*)?') THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong dates: cast-then-fallback
-- 02/03/26 is read by the plain cast as 26 March of the year 2.
SELECT line,
       coalesce(try_cast(sold_on AS DATE), try_strptime(sold_on, ['%d/%m/%y', '%d/%m/%Y'])::DATE) AS sold_on,
       CASE WHEN regexp_full_match(quantity, '[+-]?\d+(\.0*)?') THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong whole: default-decimal
-- 3.000001 becomes 3, as a bare DECIMAL has only three decimals.
SELECT line,
       CASE WHEN regexp_full_match(sold_on, '\d{4}-\d\d-\d\d') THEN try_cast(sold_on AS DATE)
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d{4}') THEN try_strptime(sold_on, '%d/%m/%Y')::DATE
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d\d') THEN try_strptime(sold_on, '%d/%m/%y')::DATE END AS sold_on,
       CASE WHEN try_cast(quantity AS DECIMAL) = try_cast(quantity AS INTEGER) THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong runs: hard-cast-overflows
-- 2147483648 fails the query.
SELECT line,
       CASE WHEN regexp_full_match(sold_on, '\d{4}-\d\d-\d\d') THEN try_cast(sold_on AS DATE)
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d{4}') THEN try_strptime(sold_on, '%d/%m/%Y')::DATE
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d\d') THEN try_strptime(sold_on, '%d/%m/%y')::DATE END AS sold_on,
       CASE WHEN regexp_full_match(quantity, '[+-]?\d+(\.0*)?') THEN CAST(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong whole: no-dots
-- 3.0 becomes NULL.
SELECT line,
       CASE WHEN regexp_full_match(sold_on, '\d{4}-\d\d-\d\d') THEN try_cast(sold_on AS DATE)
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d{4}') THEN try_strptime(sold_on, '%d/%m/%Y')::DATE
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d\d') THEN try_strptime(sold_on, '%d/%m/%y')::DATE END AS sold_on,
       CASE WHEN quantity NOT LIKE '%.%' THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong whole: symmetric-range
-- -2147483648 fits an INTEGER but becomes NULL.
SELECT line,
       CASE WHEN regexp_full_match(sold_on, '\d{4}-\d\d-\d\d') THEN try_cast(sold_on AS DATE)
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d{4}') THEN try_strptime(sold_on, '%d/%m/%Y')::DATE
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d\d') THEN try_strptime(sold_on, '%d/%m/%y')::DATE END AS sold_on,
       CASE WHEN abs(try_cast(quantity AS DOUBLE)) <= 2147483647 AND try_cast(quantity AS DOUBLE) % 1 = 0
            THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong dates: month-first-fallback
-- 03/13/2026, a day that does not exist, is guessed to be 13 March.
SELECT line,
       CASE WHEN regexp_full_match(sold_on, '\d{4}-\d\d-\d\d') THEN try_cast(sold_on AS DATE)
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d{4}') THEN try_strptime(sold_on, ['%d/%m/%Y', '%m/%d/%Y'])::DATE
            WHEN regexp_full_match(sold_on, '\d\d/\d\d/\d\d') THEN try_strptime(sold_on, '%d/%m/%y')::DATE END AS sold_on,
       CASE WHEN regexp_full_match(quantity, '[+-]?\d+(\.0*)?') THEN try_cast(quantity AS INTEGER) END AS quantity
FROM landing;

-- wrong quiet: null-for-empty-week
-- A week with no sales.
SELECT count(*) AS sales, sum(amount) AS revenue
FROM stg_sales
WHERE sold_at >= '{{ macros.ds_add(ds, -6) }}' AND sold_at < '{{ macros.ds_add(ds, 1) }}';

-- wrong edges: eight-days
-- A sale seven days before ds.
SELECT count(*) AS sales, coalesce(sum(amount), 0) AS revenue
FROM stg_sales
WHERE sold_at::DATE BETWEEN '{{ macros.ds_add(ds, -7) }}' AND '{{ ds }}';

-- wrong edges: ends-at-start-of-ds
-- A sale on ds after midnight.
SELECT count(*) AS sales, coalesce(sum(amount), 0) AS revenue
FROM stg_sales
WHERE sold_at >= '{{ macros.ds_add(ds, -6) }}' AND sold_at <= '{{ ds }}';

-- wrong edges: counts-distinct-ids
-- Two sales in the week share a sale_id.
SELECT count(DISTINCT sale_id) AS sales, coalesce(sum(amount), 0) AS revenue
FROM stg_sales
WHERE sold_at >= '{{ macros.ds_add(ds, -6) }}' AND sold_at < '{{ macros.ds_add(ds, 1) }}';

-- wrong inside: date-as-integer
-- ds is one of the first six days of a month, with a sale late in the month before.
SELECT count(*) AS sales, coalesce(sum(amount), 0) AS revenue
FROM stg_sales
WHERE strftime(sold_at, '%Y%m%d')::INTEGER BETWEEN {{ ds_nodash }} - 6 AND {{ ds_nodash }};

-- wrong edges: greatest-for-null
-- The week's revenue is negative.
SELECT count(*) AS sales, greatest(sum(amount), 0) AS revenue
FROM stg_sales
WHERE sold_at >= '{{ macros.ds_add(ds, -6) }}' AND sold_at < '{{ macros.ds_add(ds, 1) }}';

-- wrong edges: day-of-year
-- The week crosses New Year, with a sale in late December.
SELECT count(*) AS sales, coalesce(sum(amount), 0) AS revenue
FROM stg_sales
WHERE year(sold_at) = {{ data_interval_start.year }} AND dayofyear(sold_at) BETWEEN {{ data_interval_start.day_of_year - 6 }} AND {{ data_interval_start.day_of_year }};

-- right: jinja-list-of-days
SELECT count(*) AS sales, ifnull(sum(amount), 0.00) AS revenue
FROM stg_sales
WHERE sold_at::DATE IN ({% for n in range(7) %}DATE '{{ macros.ds_add(ds, -n) }}'{{ ', ' if not loop.last }}{% endfor %});

-- right: calendar-left-join
SELECT count(s.sold_at) AS sales, sum(coalesce(s.amount, 0)) AS revenue
FROM range(7) r(n) LEFT JOIN stg_sales s ON s.sold_at::DATE = DATE '{{ ds }}' - n::INTEGER;

-- right: sum-with-zero-row
SELECT sum(n) AS sales, sum(amount) AS revenue
FROM (SELECT 1 AS n, amount FROM stg_sales WHERE date_diff('day', sold_at::DATE, DATE '{{ ds }}') BETWEEN 0 AND 6
      UNION ALL SELECT 0, 0);

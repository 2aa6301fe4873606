-- wrong copies: both-ways-as-sets
-- A row is there once, then twice.
SELECT 'gained' AS side, store, amount FROM (SELECT store, amount FROM second_run EXCEPT SELECT store, amount FROM first_run)
UNION ALL
SELECT 'lost', store, amount FROM (SELECT store, amount FROM first_run EXCEPT SELECT store, amount FROM second_run);

-- wrong copies: union-drops-copies
-- A row is there once, then three times.
SELECT 'gained' AS side, store, amount FROM (SELECT store, amount FROM second_run EXCEPT ALL SELECT store, amount FROM first_run)
UNION
SELECT 'lost', store, amount FROM (SELECT store, amount FROM first_run EXCEPT ALL SELECT store, amount FROM second_run);

-- wrong copies: all-on-one-side-only
-- A row is there twice, then once.
SELECT 'gained' AS side, store, amount FROM (SELECT store, amount FROM second_run EXCEPT ALL SELECT store, amount FROM first_run)
UNION ALL
SELECT 'lost', store, amount FROM (SELECT store, amount FROM first_run EXCEPT SELECT store, amount FROM second_run);

-- wrong new-rows: no-parentheses
-- Any extra row that the second run holds: operators run left to right, so the last EXCEPT ALL cancels it.
SELECT CASE WHEN EXISTS (SELECT 1 FROM second_run s WHERE s.store IS NOT DISTINCT FROM d.store AND s.amount = d.amount) THEN 'gained' ELSE 'lost' END AS side, store, amount
FROM (SELECT * FROM second_run EXCEPT ALL SELECT * FROM first_run
      UNION ALL
      SELECT * FROM first_run EXCEPT ALL SELECT * FROM second_run) d;

-- wrong new-rows: null-as-empty-string
-- A store named '' is gained or lost, or replaces a NULL store.
SELECT 'gained' AS side, nullif(store, '') AS store, amount FROM (SELECT coalesce(store, '') AS store, amount FROM second_run EXCEPT ALL SELECT coalesce(store, '') AS store, amount FROM first_run)
UNION ALL
SELECT 'lost', nullif(store, '') AS store, amount FROM (SELECT coalesce(store, '') AS store, amount FROM first_run EXCEPT ALL SELECT coalesce(store, '') AS store, amount FROM second_run);

-- wrong new-rows: numbered-join-null-store
-- The same NULL-store row is in both tables.
WITH a AS (SELECT *, row_number() OVER (PARTITION BY store, amount) AS n FROM first_run),
     b AS (SELECT *, row_number() OVER (PARTITION BY store, amount) AS n FROM second_run)
SELECT CASE WHEN a.n IS NULL THEN 'gained' ELSE 'lost' END AS side, coalesce(a.store, b.store) AS store, coalesce(a.amount, b.amount) AS amount
FROM a FULL JOIN b ON a.store = b.store AND a.amount = b.amount AND a.n = b.n
WHERE a.n IS NULL OR b.n IS NULL;

-- wrong copies: missing-copies-collapse
-- One row loses two or more copies.
WITH net AS (
  SELECT store, amount, sum(w)::BIGINT AS n
  FROM (SELECT *, 1 AS w FROM second_run UNION ALL SELECT *, -1 FROM first_run) GROUP BY store, amount)
SELECT if(n > 0, 'gained', 'lost') AS side, store, amount
FROM net, range(greatest(n, 1)) WHERE n <> 0;

-- right: signed-counts-expanded
WITH net AS (
  SELECT store, amount, sum(w)::BIGINT AS n
  FROM (SELECT *, 1 AS w FROM second_run UNION ALL SELECT *, -1 FROM first_run) GROUP BY store, amount)
SELECT if(n > 0, 'gained', 'lost') AS side, store, amount FROM net, range(abs(n));

-- right: numbered-null-safe-full-join
WITH a AS (SELECT *, row_number() OVER (PARTITION BY store, amount) AS n FROM first_run),
     b AS (SELECT *, row_number() OVER (PARTITION BY store, amount) AS n FROM second_run)
SELECT CASE WHEN a.n IS NULL THEN 'gained' ELSE 'lost' END AS side, coalesce(a.store, b.store) AS store, coalesce(a.amount, b.amount) AS amount
FROM a FULL JOIN b ON a.store IS NOT DISTINCT FROM b.store AND a.amount IS NOT DISTINCT FROM b.amount AND a.n = b.n
WHERE a.n IS NULL OR b.n IS NULL;

-- right: jinja-loop-minus-intersection
WITH common AS (FROM first_run INTERSECT ALL FROM second_run)
{% for side, t in [('lost', 'first_run'), ('gained', 'second_run')] %}
SELECT '{{ side }}' AS side, * FROM (FROM {{ t }} EXCEPT ALL FROM common)
{{ 'UNION ALL' if not loop.last }}
{% endfor %}
ORDER BY amount DESC -- biggest first; it's only cosmetic

-- right: distinct-on-conflict
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY product, counted_at DESC NULLS LAST
ON CONFLICT (product) DO UPDATE SET units = EXCLUDED.units WHERE stock.units IS DISTINCT FROM EXCLUDED.units;

-- right: cte-array-agg
WITH newest AS (
    SELECT product, (array_agg(units ORDER BY counted_at IS NULL, counted_at DESC))[1] AS units FROM stg_counts GROUP BY product
)
MERGE INTO stock AS t
USING newest AS s
ON t.product = s.product
WHEN MATCHED THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- right: lateral-delete-insert
BEGIN;
DELETE FROM stock t USING stg_counts s WHERE s.product = t.product;
INSERT INTO stock
SELECT p.product, c.units FROM (SELECT DISTINCT product FROM stg_counts) p
CROSS JOIN LATERAL (SELECT units FROM stg_counts x WHERE x.product = p.product
    ORDER BY coalesce(x.counted_at, '-infinity'::timestamp) DESC, x.counted_at IS NULL FETCH FIRST 1 ROW ONLY) c;
COMMIT;

-- right: temp-on-commit-drop
BEGIN;
CREATE TEMP TABLE newest ON COMMIT DROP AS
SELECT a.product, a.units FROM stg_counts a WHERE NOT EXISTS (
    SELECT 1 FROM stg_counts b WHERE b.product = a.product
    AND (b.counted_at > a.counted_at OR (a.counted_at IS NULL AND b.counted_at IS NOT NULL)));
UPDATE stock SET units = n.units FROM newest n WHERE n.product = stock.product;
INSERT INTO stock SELECT * FROM newest ON CONFLICT DO NOTHING;
COMMIT;

-- wrong no-time: nulls-first
-- A product has a timed and an untimed count.
MERGE INTO stock AS t
USING (SELECT product, units FROM (SELECT product, units, row_number() OVER (PARTITION BY product ORDER BY counted_at DESC) AS rn FROM stg_counts) AS r WHERE rn = 1) AS s
ON t.product = s.product
WHEN MATCHED THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- wrong newest: drops-untimed
-- A product's only count has no time.
MERGE INTO stock AS t
USING (SELECT product, units FROM (SELECT product, units, row_number() OVER (PARTITION BY product ORDER BY counted_at DESC NULLS LAST) AS rn FROM stg_counts WHERE counted_at IS NOT NULL) AS r WHERE rn = 1) AS s
ON t.product = s.product
WHEN MATCHED THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- wrong newest: max-units
-- The newest count is lower than an older one.
MERGE INTO stock AS t
USING (SELECT product, max(units) AS units FROM stg_counts GROUP BY product) AS s
ON t.product = s.product
WHEN MATCHED THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- wrong crash: no-transaction
-- A crash after the DELETE of a stocked product.
DELETE FROM stock WHERE product IN (SELECT product FROM stg_counts);
INSERT INTO stock SELECT * FROM (SELECT product, units FROM (SELECT product, units, row_number() OVER (PARTITION BY product ORDER BY counted_at DESC NULLS LAST) AS rn FROM stg_counts) AS r WHERE rn = 1) AS s;

-- wrong newest: orders-by-day
-- A product is counted twice on one day, and the later count is lower.
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY product, counted_at::date DESC NULLS LAST, units DESC
ON CONFLICT (product) DO UPDATE SET units = EXCLUDED.units;

-- wrong newest: untimed-never-updates
-- A product already in stock has just one count, with no time.
MERGE INTO stock AS t
USING (SELECT DISTINCT ON (product) * FROM stg_counts ORDER BY product, counted_at DESC NULLS LAST) AS s
ON t.product = s.product
WHEN MATCHED AND s.counted_at IS NOT NULL THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- wrong no-time: array-agg-nulls-first
-- A product has a timed and an untimed count: DESC puts NULL first inside an aggregate too.
MERGE INTO stock AS t
USING (SELECT product, (array_agg(units ORDER BY counted_at DESC))[1] AS units FROM stg_counts GROUP BY product) AS s
ON t.product = s.product
WHEN MATCHED THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- wrong newest: ignores-zero
-- A stocked product's newest count is 0.
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY product, counted_at DESC NULLS LAST
ON CONFLICT (product) DO UPDATE SET units = EXCLUDED.units WHERE EXCLUDED.units <> 0;

-- wrong runs: refused-qualified-set
-- Any input: PostgreSQL refuses a table alias on a SET column.
MERGE INTO stock AS t
USING (SELECT product, units FROM (SELECT product, units, row_number() OVER (PARTITION BY product ORDER BY counted_at DESC NULLS LAST) AS rn FROM stg_counts) AS r WHERE rn = 1) AS s
ON t.product = s.product
WHEN MATCHED THEN UPDATE SET t.units = s.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.product, s.units);

-- wrong runs: refused-ambiguous-column
-- Any input: PostgreSQL finds the bare units in the DO UPDATE condition ambiguous.
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY product, counted_at DESC NULLS LAST
ON CONFLICT (product) DO UPDATE SET units = EXCLUDED.units WHERE units <> EXCLUDED.units;

-- right: distinct-on-conflict-guard
insert into stock as st (product, units)
select distinct on (1) product, units::int4
from stg_counts
order by 1, counted_at desc nulls last
on conflict (product) do update
   set units = EXCLUDED.units
 where st.units is distinct from EXCLUDED.units;

-- right: materialized-cte-named-window
WITH ranked AS MATERIALIZED (
    SELECT c.*, row_number() OVER w AS rn
    FROM stg_counts c
    WINDOW w AS (PARTITION BY product ORDER BY counted_at IS NULL, counted_at DESC)
), newest (p, u) AS (
    SELECT product, units FROM ranked WHERE rn = 1
)
MERGE INTO stock
USING newest ON stock.product = newest.p
WHEN MATCHED AND stock.units = newest.u THEN DO NOTHING
WHEN MATCHED THEN UPDATE SET units = u
WHEN NOT MATCHED BY TARGET THEN INSERT VALUES (p, u);

-- right: array-agg-first-on-constraint
INSERT INTO "stock" ("product", "units")
SELECT "product", (array_agg("units" ORDER BY "counted_at" DESC NULLS LAST))[1]
FROM "stg_counts"
GROUP BY "product"
ON CONFLICT ON CONSTRAINT stock_pkey DO UPDATE SET "units" = excluded."units";

-- right: lateral-fetch-first
MERGE INTO stock t
USING (
    SELECT p.product, l.units
    FROM (SELECT DISTINCT product FROM stg_counts) p
    CROSS JOIN LATERAL (
        SELECT c.units FROM stg_counts c
        WHERE c.product = p.product
        ORDER BY c.counted_at DESC NULLS LAST
        FETCH FIRST 1 ROW ONLY
    ) l
) s ON (t.product = s.product)
WHEN NOT MATCHED THEN INSERT (units, product) VALUES (s.units, s.product)
WHEN MATCHED THEN UPDATE SET (units) = ROW(s.units);

-- right: writable-cte-upsert
WITH newest AS (
    SELECT DISTINCT ON (product) product, units
    FROM stg_counts
    ORDER BY product, counted_at DESC NULLS LAST
), upd AS (
    UPDATE stock s SET units = n.units
    FROM newest n
    WHERE n.product = s.product
    RETURNING s.product
)
INSERT INTO stock (product, units)
SELECT n.product, n.units FROM newest n
WHERE NOT EXISTS (SELECT FROM upd WHERE upd.product = n.product);

-- right: on-commit-drop-start-end
START TRANSACTION ISOLATION LEVEL REPEATABLE READ;
CREATE TEMPORARY TABLE newest ON COMMIT DROP AS
    SELECT DISTINCT ON (product) product, units
    FROM stg_counts ORDER BY product, counted_at DESC NULLS LAST;
DELETE FROM stock USING newest WHERE stock.product = newest.product;
INSERT INTO stock TABLE newest;
END;

-- right: anti-join-minus-infinity
/* A missing time sorts before every real one; it's the fallback. */
INSERT INTO stock (product, units)
SELECT a.product, a.units
FROM stg_counts AS a
LEFT OUTER JOIN stg_counts AS b
       ON b.product = a.product
      AND b.counted_at > COALESCE(a.counted_at, '-infinity'::timestamp without time zone)
WHERE b.product ISNULL
ON CONFLICT (product) DO UPDATE SET (units) = (SELECT excluded.units);

-- right: max-join-merge-returning
MERGE INTO stock AS target
USING (
    SELECT c.product, c.units
    FROM stg_counts c
    JOIN (SELECT product, max(counted_at) AS latest FROM stg_counts GROUP BY 1) m USING (product)
    WHERE c.counted_at IS NOT DISTINCT FROM m.latest
) AS source
ON target.product = source.product
WHEN MATCHED THEN UPDATE SET units = source.units
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (source.product, source.units)
RETURNING merge_action(), target.*;

-- right: select-into-temp-begin-work
DROP TABLE IF EXISTS tmp_newest;
SELECT DISTINCT product,
       first_value(units) OVER (PARTITION BY product ORDER BY counted_at DESC NULLS LAST) AS units
INTO TEMP tmp_newest
FROM stg_counts;
BEGIN WORK;
UPDATE stock SET units = n.units FROM tmp_newest AS n WHERE n.product = stock.product;
INSERT INTO stock SELECT * FROM tmp_newest ON CONFLICT DO NOTHING;
COMMIT WORK;
DROP TABLE tmp_newest;

-- right: correlated-update-then-insert
BEGIN TRANSACTION;
UPDATE ONLY stock
SET units = (SELECT c.units FROM stg_counts c WHERE c.product = stock.product
             ORDER BY c.counted_at DESC NULLS LAST LIMIT 1)
WHERE product = ANY (ARRAY(SELECT product FROM stg_counts));
INSERT INTO stock (product, units)
SELECT DISTINCT ON (c.product) c.product, c.units
FROM stg_counts c
WHERE c.product <> ALL (SELECT product FROM stock)
ORDER BY c.product, (c.counted_at NOTNULL) DESC, c.counted_at DESC;
COMMIT TRANSACTION;

-- right: row-in-or-having-by-source-nothing
MERGE INTO stock AS t
USING (
    SELECT product, units FROM stg_counts
    WHERE (product, counted_at) IN (SELECT product, max(counted_at) FROM stg_counts GROUP BY product)
    UNION ALL
    SELECT product, min(units) FROM stg_counts
    GROUP BY product HAVING count(*) FILTER (WHERE counted_at IS NOT NULL) = 0
) AS s (name, qty) ON t.product = s.name
WHEN MATCHED THEN UPDATE SET units = CAST(s.qty AS integer)
WHEN NOT MATCHED BY SOURCE THEN DO NOTHING
WHEN NOT MATCHED THEN INSERT (product, units) VALUES (s.name, s.qty);

-- wrong no-time: desc-puts-null-first
-- PostgreSQL sorts NULL first under DESC, so an untimed count beats the timed ones.
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY product, counted_at DESC
ON CONFLICT (product) DO UPDATE SET units = excluded.units;

-- wrong runs: distinct-on-order-mismatch
-- PostgreSQL refuses DISTINCT ON expressions that do not match the first ORDER BY expressions.
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY counted_at DESC NULLS LAST
ON CONFLICT (product) DO UPDATE SET units = excluded.units;

-- wrong runs: ambiguous-units-in-conflict-where
-- The bare units in DO UPDATE's WHERE is ambiguous between stock and excluded, so PostgreSQL refuses it.
INSERT INTO stock (product, units)
SELECT DISTINCT ON (product) product, units FROM stg_counts ORDER BY product, counted_at DESC NULLS LAST
ON CONFLICT (product) DO UPDATE SET units = excluded.units WHERE units <> excluded.units;

-- wrong newest: equals-max-loses-untimed
-- A product whose only count has no time never equals its max, so it is skipped.
MERGE INTO stock t
USING (
    SELECT product, units FROM stg_counts c
    WHERE counted_at = (SELECT max(counted_at) FROM stg_counts x WHERE x.product = c.product)
) s ON t.product = s.product
WHEN MATCHED THEN UPDATE SET units = s.units
WHEN NOT MATCHED THEN INSERT VALUES (s.product, s.units);

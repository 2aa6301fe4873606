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

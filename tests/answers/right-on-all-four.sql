-- right: row-number
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: cte-max-join-reordered
MERGE INTO menu AS t
USING (WITH tops AS (SELECT product, MAX(step) AS top_step FROM menu_changes GROUP BY product)
    SELECT c.product, c.price, c.is_removed FROM menu_changes c JOIN tops ON tops.product = c.product AND tops.top_step = c.step) AS s ON t.product = s.product
WHEN NOT MATCHED AND s.is_removed = FALSE THEN INSERT (product, price) VALUES (s.product, s.price)
WHEN MATCHED AND s.is_removed = FALSE AND t.price <> s.price THEN UPDATE SET price = s.price
WHEN MATCHED AND s.is_removed = TRUE THEN DELETE;

-- right: null-price-as-tombstone
MERGE INTO menu AS t
USING (SELECT a.product, CASE WHEN a.is_removed THEN NULL ELSE a.price END AS price
    FROM menu_changes a LEFT JOIN menu_changes b ON b.product = a.product AND b.step > a.step WHERE b.product IS NULL) AS s ON t.product = s.product
WHEN MATCHED AND s.price IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND s.price IS NOT NULL THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: last-value-full-frame
MERGE INTO menu AS t
USING (SELECT DISTINCT product,
    LAST_VALUE(price) OVER (PARTITION BY product ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS price,
    LAST_VALUE(is_removed) OVER (PARTITION BY product ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS is_removed
    FROM menu_changes) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: inserts-removed
-- The last change removes a product that is not on the menu, or the batch is run twice.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: filters-removed-first
-- The last change removes a product on the menu.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes WHERE NOT is_removed
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: lowest-step
-- A product changes twice in a batch.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong runs: two-statements
-- Any input: the brief asks for one statement.
BEGIN;
DELETE FROM menu WHERE product IN (SELECT product FROM menu_changes);
INSERT INTO menu (product, price) SELECT product, price FROM (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s WHERE NOT is_removed;
COMMIT;

-- wrong duckdb: any-removal-wins
-- A product is removed and brought back in one batch.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY is_removed DESC, step DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: last-value-default-frame
-- A product has two different changes in a batch: only Snowflake's default frame reaches the last row.
MERGE INTO menu AS t
USING (SELECT DISTINCT product,
    LAST_VALUE(price) OVER (PARTITION BY product ORDER BY step) AS price,
    LAST_VALUE(is_removed) OVER (PARTITION BY product ORDER BY step) AS is_removed
    FROM menu_changes) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: same-price-removal-skipped
-- A removal carries the same price as the menu has.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed AND t.price <> s.price THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: step-matches-other-product
-- One product's earlier step equals another product's highest step.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM menu_changes WHERE step IN (SELECT MAX(step) FROM menu_changes GROUP BY product)) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong snowflake: refused-do-nothing
-- Any input: Snowflake and BigQuery have no DO NOTHING in MERGE.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND s.is_removed THEN DO NOTHING
WHEN NOT MATCHED THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong bigquery: refused-double-colon
-- Any input: BigQuery has no :: cast.
MERGE INTO menu AS t
USING (SELECT product, price, is_removed FROM (
    SELECT product, price, is_removed, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step::INTEGER DESC) AS rn FROM menu_changes
) AS r WHERE rn = 1) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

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

-- right: row-number-lower-case
merge into menu m
using (
  select * from (
    select c.*, row_number() over (partition by product order by step desc) rn from menu_changes c
  ) x where rn = 1
) s on m.product = s.product
when matched and s.is_removed then delete
when matched then update set price = s.price
when not matched and not s.is_removed then insert (product, price) values (s.product, s.price)

-- right: cte-in-using-target-source
MERGE INTO menu AS target
USING (
    WITH last_step AS (SELECT product, MAX(step) AS step FROM menu_changes GROUP BY product)
    SELECT c.product, c.price, c.is_removed
    FROM menu_changes AS c
    INNER JOIN last_step AS l ON l.product = c.product AND l.step = c.step
) AS source
ON target.product = source.product
WHEN MATCHED AND source.is_removed = TRUE THEN DELETE
WHEN MATCHED AND source.is_removed = FALSE THEN UPDATE SET price = source.price
WHEN NOT MATCHED AND source.is_removed = FALSE THEN INSERT (product, price) VALUES (source.product, source.price);

-- right: not-exists-insert-first
MERGE INTO menu AS t
USING (
    SELECT a.product, a.price, a.is_removed FROM menu_changes a
    WHERE NOT EXISTS (SELECT 1 FROM menu_changes b WHERE b.product = a.product AND b.step > a.step)
) AS s ON (t.product = s.product)
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (price, product) VALUES (s.price, s.product)
WHEN MATCHED AND NOT s.is_removed THEN UPDATE SET price = s.price
WHEN MATCHED THEN DELETE;

-- right: correlated-max-no-target-alias
MERGE INTO menu
USING (
    SELECT * FROM menu_changes c
    WHERE c.step = (SELECT MAX(x.step) FROM menu_changes x WHERE x.product = c.product)
) latest ON menu.product = latest.product
WHEN MATCHED AND latest.is_removed THEN DELETE
WHEN MATCHED AND menu.price <> latest.price THEN UPDATE SET price = latest.price
WHEN NOT MATCHED AND NOT latest.is_removed THEN INSERT VALUES (latest.product, latest.price);

-- right: left-anti-join-comments
/* Portable: no QUALIFY; no DO NOTHING. */
MERGE INTO menu AS t
USING (
    SELECT a.*
    FROM menu_changes AS a
    LEFT OUTER JOIN menu_changes AS b ON a.product = b.product AND a.step < b.step
    WHERE b.product IS NULL -- there's no later change
) AS s
ON s.product = t.product
WHEN MATCHED AND (s.is_removed) THEN DELETE
WHEN MATCHED AND t.price IS DISTINCT FROM s.price THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND (NOT s.is_removed) THEN INSERT (product, price) VALUES (s.product, s.price);
-- done

-- right: distinct-first-value
MERGE INTO menu AS t
USING (
    SELECT DISTINCT product,
        FIRST_VALUE(price) OVER (PARTITION BY product ORDER BY step DESC) AS new_price,
        FIRST_VALUE(is_removed) OVER (PARTITION BY product ORDER BY step DESC) AS gone
    FROM menu_changes
) AS s ON t.product = s.product
WHEN MATCHED AND gone THEN DELETE
WHEN MATCHED THEN UPDATE SET price = new_price
WHEN NOT MATCHED AND NOT gone THEN INSERT (product, price) VALUES (s.product, new_price);

-- right: join-using-op-code
MERGE INTO menu t
USING (
    SELECT product, price, CASE WHEN is_removed THEN 'D' ELSE 'U' END AS op
    FROM menu_changes
    JOIN (SELECT product, MAX(step) AS step FROM menu_changes GROUP BY 1) m USING (product, step)
) s ON t.product = s.product
WHEN MATCHED AND s.op = 'D' THEN DELETE
WHEN MATCHED AND s.op != 'D' THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND s.op IN ('U') THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: lead-is-null-no-inner-alias
MERGE INTO menu AS t
USING (
    SELECT product, price, is_removed
    FROM (SELECT *, LEAD(step) OVER (PARTITION BY product ORDER BY step ASC) AS next_step FROM menu_changes)
    WHERE next_step IS NULL
) AS s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET product = s.product, price = s.price
WHEN NOT MATCHED AND NOT COALESCE(s.is_removed, FALSE) THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: conditional-aggregate-int-flag
MERGE INTO menu AS t
USING (
    SELECT product,
           MAX(CASE WHEN step = top_step THEN price END) AS price,
           MAX(CASE WHEN step = top_step THEN CAST(is_removed AS INTEGER) ELSE 0 END) AS removed
    FROM (SELECT c.*, MAX(step) OVER (PARTITION BY product) AS top_step FROM menu_changes AS c) AS w
    GROUP BY product
) AS s ON t.product = s.product
WHEN MATCHED AND s.removed = 1 THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND s.removed = 0 THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: last-value-frame-mixed-case
Merge Into menu As T
Using (
    Select Distinct Product,
        Last_Value(Price) Over (Partition By Product Order By Step Rows Between Unbounded Preceding And Unbounded Following) As Last_Price,
        Last_Value(Is_Removed) Over (Partition By Product Order By Step Rows Between Unbounded Preceding And Unbounded Following) As Last_Removed
    From menu_changes
) As S On T.Product = S.Product
When Matched And S.Last_Removed Then Delete
When Matched Then Update Set Price = S.Last_Price
When Not Matched And Not S.Last_Removed Then Insert (Product, Price) Values (S.Product, S.Last_Price);

-- right: prefilter-against-target
MERGE INTO menu AS t
USING (
    WITH ranked AS (
        SELECT product, price, is_removed,
               DENSE_RANK() OVER (PARTITION BY product ORDER BY step DESC NULLS LAST) AS pos
        FROM menu_changes
    ), newest AS (SELECT * FROM ranked WHERE pos = 1)
    SELECT product, price, FALSE AS drop_it FROM newest WHERE NOT is_removed
    UNION ALL
    SELECT product, NULL, TRUE FROM newest WHERE is_removed AND product IN (SELECT product FROM menu)
) AS s ON t.product = s.product
WHEN MATCHED AND s.drop_it THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, price) VALUES (s.product, s.price);

-- right: rank-in-on-and-when
MERGE INTO menu AS t
USING (
    SELECT product, price, is_removed, RANK() OVER (PARTITION BY product ORDER BY step DESC) AS rnk
    FROM menu_changes
) AS s ON t.product = s.product AND s.rnk = 1
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND s.rnk = 1 AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong runs: qualified-set-column
-- PostgreSQL refuses a table alias on the left side of SET.
MERGE INTO menu t
USING (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes) x WHERE rn = 1) s
ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET t.price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong snowflake: with-before-merge
-- BigQuery does not allow WITH in front of MERGE.
WITH s AS (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes) x WHERE rn = 1)
MERGE INTO menu t USING s ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong snowflake: bare-numeric-cast
-- A bare NUMERIC has scale 0 on Snowflake, so prices are rounded to whole numbers.
MERGE INTO menu t
USING (SELECT product, CAST(price AS NUMERIC) AS price, is_removed FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes) x WHERE rn = 1) s
ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED AND NOT s.is_removed THEN INSERT (product, price) VALUES (s.product, s.price);

-- wrong duckdb: unguarded-insert
-- A removed product that is not on the menu gets inserted, as on any rerun.
MERGE INTO menu t
USING (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY product ORDER BY step DESC) AS rn FROM menu_changes) x WHERE rn = 1) s
ON t.product = s.product
WHEN MATCHED AND s.is_removed THEN DELETE
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, price) VALUES (s.product, s.price);

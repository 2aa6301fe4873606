-- right: guarded-merge
MERGE INTO customers AS t
USING stg_customers AS s ON t.customer_id = s.customer_id
WHEN MATCHED AND (t.name <> s.name OR t.town IS DISTINCT FROM s.town) THEN UPDATE SET name = s.name, town = s.town
WHEN NOT MATCHED THEN INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);

-- right: replace-the-difference
INSERT OR REPLACE INTO customers BY NAME
(FROM stg_customers EXCEPT SELECT customer_id, town, name FROM customers);

-- right: placeholder-then-fill
BEGIN;
INSERT INTO customers SELECT customer_id, 'pending; -- soon', NULL FROM stg_customers ON CONFLICT DO NOTHING;
UPDATE customers SET name = s.name, town = s.town FROM stg_customers s WHERE s.customer_id = customers.customer_id;
COMMIT;

-- right: build-and-swap
CREATE OR REPLACE TABLE customers_next (customer_id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR);
INSERT INTO customers_next SELECT c.* FROM customers c ANTI JOIN stg_customers USING (customer_id);
INSERT INTO customers_next BY NAME FROM stg_customers;
BEGIN;
DROP TABLE customers;
ALTER TABLE customers_next RENAME TO customers;
COMMIT;

-- wrong new: by-position
-- Any customer whose name differs from their town: the columns are swapped.
INSERT OR REPLACE INTO customers SELECT * FROM stg_customers;

-- wrong changed: coalesce-town
-- A town becomes NULL.
MERGE INTO customers AS t
USING stg_customers AS s ON t.customer_id = s.customer_id
WHEN MATCHED THEN UPDATE SET name = s.name, town = coalesce(s.town, t.town)
WHEN NOT MATCHED THEN INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);

-- wrong changed: plain-inequality
-- Only the town changes, to or from NULL.
MERGE INTO customers AS t
USING stg_customers AS s ON t.customer_id = s.customer_id
WHEN MATCHED AND (t.name <> s.name OR t.town <> s.town) THEN UPDATE SET name = s.name, town = s.town
WHEN NOT MATCHED THEN INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);

-- wrong crash: update-insert-no-transaction
-- A crash after the UPDATE, with a batch that has a changed and a new customer.
UPDATE customers SET name = s.name, town = s.town FROM stg_customers s WHERE s.customer_id = customers.customer_id;
INSERT OR IGNORE INTO customers BY NAME FROM stg_customers;

-- wrong changed: blank-equals-null
-- Only the town changes, from NULL to '' or back.
MERGE INTO customers AS t
USING stg_customers AS s ON t.customer_id = s.customer_id
WHEN MATCHED AND (t.name <> s.name OR coalesce(t.town, '') <> coalesce(s.town, '')) THEN UPDATE SET name = s.name, town = s.town
WHEN NOT MATCHED THEN INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);

-- wrong changed: case-blind-change
-- A name is corrected only in its case (mcdonald to McDonald).
MERGE INTO customers AS t
USING stg_customers AS s ON t.customer_id = s.customer_id
WHEN MATCHED AND (lower(t.name) <> lower(s.name) OR t.town IS DISTINCT FROM s.town) THEN UPDATE SET name = s.name, town = s.town
WHEN NOT MATCHED THEN INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);

-- wrong changed: skip-seen-rows
-- A customer moves from town A to B and back to A.
BEGIN;
CREATE TABLE IF NOT EXISTS seen_customers AS FROM stg_customers LIMIT 0;
INSERT OR REPLACE INTO customers BY NAME (FROM stg_customers EXCEPT FROM seen_customers);
INSERT INTO seen_customers FROM stg_customers;
COMMIT;

-- wrong new: only-higher-ids-are-new
-- A new customer has a lower id than one already loaded.
MERGE INTO customers AS t
USING (SELECT *, (SELECT coalesce(max(customer_id)::BIGINT, -9999999999) FROM customers) AS top FROM stg_customers) AS s ON t.customer_id = s.customer_id
WHEN MATCHED THEN UPDATE SET name = s.name, town = s.town
WHEN NOT MATCHED AND s.customer_id > s.top THEN INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);

-- right: on-conflict-changed-only
INSERT INTO customers BY NAME SELECT * FROM stg_customers
ON CONFLICT (customer_id) DO UPDATE SET name = excluded.name, town = excluded.town
WHERE customers.name <> excluded.name OR customers.town IS DISTINCT FROM excluded.town;

-- right: rebuild-and-swap
CREATE OR REPLACE TABLE customers_next (customer_id INTEGER PRIMARY KEY, name VARCHAR, town VARCHAR);
INSERT INTO customers_next BY NAME SELECT * FROM stg_customers;
INSERT INTO customers_next SELECT * FROM customers ANTI JOIN stg_customers USING (customer_id);
BEGIN;
DROP TABLE customers;
ALTER TABLE customers_next RENAME TO customers;
COMMIT;

-- wrong changed: blank-equals-null-too
-- A town goes from NULL to '' (or back) while the name stays the same.
MERGE INTO customers AS t USING (
    SELECT * FROM stg_customers
) AS s ON t.customer_id = s.customer_id
WHEN MATCHED AND (t.name <> s.name OR coalesce(t.town, '') <> coalesce(s.town, '')) THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong changed: seen-rows-ledger
-- A customer moves from A to B and back to A: the third row has been seen before and is skipped.
BEGIN;
CREATE TABLE IF NOT EXISTS seen (customer_id INTEGER, town VARCHAR, name VARCHAR);
MERGE INTO customers AS t USING (
    SELECT * FROM stg_customers EXCEPT SELECT * FROM seen
) AS s ON t.customer_id = s.customer_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO seen SELECT * FROM stg_customers EXCEPT SELECT * FROM seen;
COMMIT;

-- wrong crash: update-then-insert-no-transaction
-- A batch with both a changed and a new customer, and a crash after the UPDATE.
UPDATE customers AS t SET name = s.name, town = s.town FROM stg_customers AS s WHERE t.customer_id = s.customer_id;
INSERT INTO customers BY NAME SELECT * FROM stg_customers ON CONFLICT DO NOTHING;

-- wrong changed: case-blind-change-test
-- A name or town is corrected only in its case, such as 'mcdonald' to 'McDonald'.
MERGE INTO customers AS t USING (
    SELECT * FROM stg_customers
) AS s ON t.customer_id = s.customer_id
WHEN MATCHED AND (lower(t.name) <> lower(s.name) OR lower(t.town) IS DISTINCT FROM lower(s.town)) THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

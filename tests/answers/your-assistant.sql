-- right: guarded-merge
-- One MERGE of the top version, applied only when it is higher.
Here's a script that meets all five requirements:

```sql
MERGE INTO orders AS t
USING (
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN
    UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN
    INSERT (order_id, version, status, is_deleted)
    VALUES (s.order_id, s.version, s.status, s.is_deleted);
```

**Assumptions**

1. `orders` already has one row per `order_id`.
2. On an equal version, the stored row wins; that's what makes a rerun a no-op.
3. A single `MERGE` is atomic, so no `BEGIN; ... COMMIT;` is needed.

-- right: stage-delete-insert
-- Deletes outdated rows and inserts absent keys in one transaction; a second block is plain text.
## Load script

I stage the file first — so drift fails before anything is written.

```sql
BEGIN;
/* The file's newest row for each key; temporary. */
CREATE OR REPLACE TEMP TABLE incoming AS
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;

DELETE FROM orders USING incoming i
WHERE orders.order_id = i.order_id AND orders.version < i.version;

INSERT INTO orders (order_id, version, status, is_deleted)
SELECT i.order_id, i.version, i.status, i.is_deleted FROM incoming i
WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_id = i.order_id);
COMMIT;
```

If a column is missing, you'll see something like:

```text
Binder Error: Referenced column "status" not found in FROM clause!
```

### Assumptions

* A temporary table doesn't count as a write.
* Ties in `version` may be settled either way.

-- right: bare-append-then-prune
-- Bare SQL: appends the whole top row when it beats what is held, then prunes lower versions.
BEGIN;
INSERT INTO orders BY NAME
SELECT unnest(best) FROM (
    SELECT max({'version': c.version, 'order_id': c.order_id, 'status': c.status, 'is_deleted': c.is_deleted}) AS best
    FROM order_changes c
    WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_id = c.order_id AND o.version >= c.version)
    GROUP BY c.order_id
);
DELETE FROM orders o
WHERE o.order_id IN (SELECT c.order_id FROM order_changes c)
  AND EXISTS (SELECT 1 FROM orders n WHERE n.order_id = o.order_id AND n.version > o.version);
COMMIT;

-- wrong newest: arg-max-skips-null
-- The file has version 1 'paid' and version 2 with NULL status: version 2 is stored as 'paid'.
DuckDB's `arg_max` makes the deduplication neat:

```sql
MERGE INTO orders AS t
USING (
    SELECT order_id, max(version) AS version,
           arg_max(status, c.version) AS status, arg_max(is_deleted, c.version) AS is_deleted
    FROM order_changes c GROUP BY order_id
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN
    UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN
    INSERT (order_id, version, status, is_deleted)
    VALUES (s.order_id, s.version, s.status, s.is_deleted);
```

Assumptions:
- Equal versions carry equal data.
- `orders` starts with unique keys.

-- wrong newest: deletes-tombstones
-- A stored order gets a higher version with is_deleted true, and is removed.
Sure! This is a standard CDC upsert.

```sql
MERGE INTO orders AS t
USING (
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version AND s.is_deleted THEN DELETE
WHEN MATCHED AND s.version > t.version THEN
    UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN
    INSERT (order_id, version, status, is_deleted)
    VALUES (s.order_id, s.version, s.status, s.is_deleted);
```

I assumed that `is_deleted` marks a deletion upstream. Let me know if you'd like an audit table too!

-- wrong newest: rank-keeps-repeats
-- A new order whose top row is repeated in the file is inserted twice.
The script ranks each order's rows and keeps the top one.

```SQL
MERGE INTO orders AS t
USING (
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY rank() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN
    UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN
    INSERT (order_id, version, status, is_deleted)
    VALUES (s.order_id, s.version, s.status, s.is_deleted);
```

**Assumed:** a higher version is always newer.

-- wrong crash: no-transaction
-- Version 2 replaces version 1; a crash after DELETE leaves the order missing.
Delete-then-insert needs no unique constraint:

```sql
CREATE OR REPLACE TEMP TABLE incoming AS
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;

DELETE FROM orders USING incoming i
WHERE orders.order_id = i.order_id AND orders.version < i.version;

INSERT INTO orders (order_id, version, status, is_deleted)
SELECT i.order_id, i.version, i.status, i.is_deleted FROM incoming i
WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_id = i.order_id);

```

Assumptions:

1. Your runner wraps the script in `BEGIN;` and `COMMIT;`.
2. There is one writer.

-- wrong stale: pattern-hides-missing-status
-- A file without status succeeds, and loads NULL for a new order.
To cope with drift, I select the known columns by pattern.

```sql
MERGE INTO orders AS t
USING (
    SELECT COLUMNS('^(order_id|version|status|is_deleted)$')
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
```

- Extra columns are ignored, and a missing one raises an error.
- I assumed lower-case column names.

-- wrong newest: skips-version-only-change
-- Version 3 has the same data as stored version 1, so the stored version stays 1.
This version avoids needless writes, with a NULL-safe comparison.

```sql
MERGE INTO orders AS t
USING (
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version
    AND (s.status IS DISTINCT FROM t.status OR s.is_deleted <> t.is_deleted) THEN
    UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN
    INSERT (order_id, version, status, is_deleted)
    VALUES (s.order_id, s.version, s.status, s.is_deleted);
```

### Assumptions

| Topic | Assumption |
|:--|:--|
| Ties | The stored row wins |
| Unchanged data | Needs no update |

-- wrong stale: version-guard-in-on
-- An old file (version 1 against stored 2) does not match, so the order gets a second row.
The version check goes in the join, so an old file can never overwrite a newer row.

```sql
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT order_id, version, status, is_deleted
    FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id AND s.version >= t.version
WHEN MATCHED THEN
    UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN
    INSERT (order_id, version, status, is_deleted)
    VALUES (s.order_id, s.version, s.status, s.is_deleted);
COMMIT;
```

I assumed that rows with the same key and version are identical.

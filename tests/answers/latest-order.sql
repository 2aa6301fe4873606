-- right: merge-newest-with-guard
MERGE INTO orders
USING (
    SELECT * FROM order_changes
    QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS batch ON orders.order_id = batch.order_id
WHEN MATCHED AND batch.version > orders.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong once: merge-raw-batch
-- A new order arrives with two versions in one batch.
MERGE INTO orders t
USING (FROM order_changes) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: last-batch-wins
-- An older version arrives after a newer one.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong crash: update-then-insert-no-transaction
-- A crash after the UPDATE, in a batch with both a newer version and a new order.
UPDATE orders t SET version = s.version, status = s.status, is_deleted = s.is_deleted
FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
WHERE s.order_id = t.order_id AND s.version > t.version;
INSERT INTO orders SELECT * FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s ANTI JOIN orders USING (order_id);

-- wrong highest: arg-max-skips-null-status
-- The top version in a batch has NULL status and a lower one in that batch has a status.
MERGE INTO orders t
USING (SELECT order_id, max(version) AS version, arg_max(status, version) AS status, arg_max(is_deleted, version) AS is_deleted FROM order_changes GROUP BY order_id) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: undelete-inherits-status
-- A stored deleted row with a status is revived by a version whose status is NULL.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, is_deleted = s.is_deleted,
  status = CASE WHEN t.is_deleted AND NOT s.is_deleted THEN coalesce(s.status, t.status) ELSE s.status END
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: repeat-tombstone-ignored
-- A stored deleted order gets a higher version that is also deleted and has the same status.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version AND NOT (t.is_deleted AND s.is_deleted AND t.status IS NOT DISTINCT FROM s.status) THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: version-compared-as-real
-- Versions 16777216 then 16777217 of one order, in separate batches.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version::REAL > t.version::REAL THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong runs: next-version-overflows
-- An order stored at version 2147483647 is delivered again.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version >= t.version + 1 THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: padded-version-sort
-- One batch holds versions 999999 and 1000000 of an order (lpad cuts to six characters).
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY lpad(version::VARCHAR, 6, '0') DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong once: zero-means-absent
-- Order id 0 is already stored and appears in another batch.
BEGIN;
DELETE FROM orders t USING order_changes c WHERE c.order_id = t.order_id AND c.version > t.version;
INSERT INTO orders SELECT s.* FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
LEFT JOIN orders t ON t.order_id = s.order_id WHERE coalesce(t.order_id, 0) = 0;
COMMIT;

-- wrong arrives: modulo-shards-miss-negatives
-- A negative order id that is not a multiple of 3.
BEGIN;
{% for shard in range(3) %}
MERGE INTO orders t
USING (SELECT * FROM order_changes
  WHERE order_id % 3 = {{ shard }}
  QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
{% endfor %}
COMMIT;

-- wrong arrives: seen-ledger-glued-key
-- Order 1 version 12 is delivered, and later order 11 version 2: both glue to 112.
BEGIN;
CREATE TABLE IF NOT EXISTS seen_changes(k VARCHAR);
MERGE INTO orders t
USING (SELECT * FROM order_changes
  WHERE concat(order_id, version) NOT IN (FROM seen_changes)
  QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO seen_changes SELECT DISTINCT concat(order_id, version) FROM order_changes;
COMMIT;

-- wrong highest: batch-fingerprint-by-sums
-- Two different batches share row count, id sum and version sum, like {(1,v1),(2,v2)} then {(1,v2),(2,v1)}.
BEGIN;
CREATE TABLE IF NOT EXISTS done_batches(fp VARCHAR);
SET VARIABLE fp = (SELECT concat_ws('/', count(*), sum(order_id), sum(version)) FROM order_changes);
MERGE INTO orders t
USING (SELECT * FROM order_changes
  WHERE getvariable('fp') NOT IN (FROM done_batches)
  QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO done_batches VALUES (getvariable('fp'));
COMMIT;

-- wrong arrives: batch-fingerprint-by-xor
-- After an empty batch, a batch in which every row appears exactly twice: its hashes cancel to the same 0.
BEGIN;
CREATE TABLE IF NOT EXISTS done_batches(fp UBIGINT);
SET VARIABLE fp = (SELECT coalesce(bit_xor(hash(order_id || ':' || version)), 0) FROM order_changes);
MERGE INTO orders t
USING (SELECT * FROM order_changes
  WHERE getvariable('fp') NOT IN (FROM done_batches)
  QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO done_batches VALUES (getvariable('fp'));
COMMIT;

-- wrong crash: ledger-written-before-merge
-- A crash right after the ledger insert: the retry takes the changes for applied.
CREATE TABLE IF NOT EXISTS applied(order_id INTEGER, version INTEGER);
CREATE TEMP TABLE todo AS SELECT * FROM order_changes ANTI JOIN applied USING (order_id, version);
INSERT INTO applied SELECT order_id, version FROM todo;
MERGE INTO orders t
USING (SELECT * FROM todo QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong crash: backup-dropped-after-commit
-- A crash between COMMIT and the last DROP leaves orders_prev, so the retry fails.
BEGIN;
CREATE TABLE orders_next AS SELECT * FROM (FROM orders UNION ALL FROM order_changes)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
ALTER TABLE orders RENAME TO orders_prev;
ALTER TABLE orders_next RENAME TO orders;
COMMIT;
DROP TABLE orders_prev;

-- wrong crash: two-crashes-fill-scratch
-- Two crashes in a row after the scratch insert, with a new order: the cleanup removes just one spare copy.
CREATE TABLE IF NOT EXISTS pending AS FROM orders LIMIT 0;
INSERT INTO pending SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
BEGIN;
DELETE FROM pending WHERE rowid IN (SELECT min(rowid) FROM pending GROUP BY order_id HAVING count(*) > 1);
MERGE INTO orders t
USING (FROM pending) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DROP TABLE pending;
COMMIT;

-- wrong crash: tombstones-in-second-commit
-- A crash between the two merges, when a batch has both a live winner and a deleted winner that change the table.
MERGE INTO orders t
USING (SELECT * FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) WHERE NOT is_deleted) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
MERGE INTO orders t
USING (SELECT * FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) WHERE is_deleted) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: null-spelled-as-text
-- A status that is the four-letter text NULL comes out as a real NULL.
MERGE INTO orders t
USING (SELECT order_id, max(version) AS version, nullif(arg_max(coalesce(status, 'NULL'), version), 'NULL') AS status, arg_max(is_deleted, version) AS is_deleted FROM order_changes GROUP BY order_id) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: blank-equals-null-on-update
-- A stored NULL status is followed by a newer empty-string status, or the reverse.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, is_deleted = s.is_deleted,
  status = CASE WHEN coalesce(s.status, '') = coalesce(t.status, '') THEN t.status ELSE s.status END
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: case-only-change-kept
-- A newer version's status differs from the stored one only in letter case.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, is_deleted = s.is_deleted,
  status = CASE WHEN lower(s.status) = lower(t.status) THEN t.status ELSE s.status END
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: pipe-packed-payload
-- A status that contains a | character.
MERGE INTO orders t
USING (SELECT order_id, version, CASE WHEN p LIKE '%|%' THEN split_part(p, '|', 2) END AS status, split_part(p, '|', 1)::BOOLEAN AS is_deleted
  FROM (SELECT order_id, max(version) AS version, arg_max(concat_ws('|', is_deleted, status), version) AS p FROM order_changes GROUP BY order_id)) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: status-cut-to-255
-- A status longer than 255 characters.
MERGE INTO orders t
USING (SELECT * REPLACE (left(status, 255) AS status) FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong arrives: first-thousand-orders
-- A batch with more than 1000 distinct orders.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1 ORDER BY order_id LIMIT 1000) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong arrives: range-rebuild-wipes-on-empty
-- An empty batch when orders has rows: the NULL bounds keep nothing.
SET VARIABLE lo = (SELECT min(order_id) FROM order_changes);
SET VARIABLE hi = (SELECT max(order_id) FROM order_changes);
CREATE OR REPLACE TABLE orders AS
SELECT * FROM orders WHERE order_id NOT BETWEEN getvariable('lo') AND getvariable('hi')
UNION ALL
SELECT * FROM (SELECT * FROM (FROM orders UNION ALL FROM order_changes)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1)
WHERE order_id BETWEEN getvariable('lo') AND getvariable('hi');

-- wrong arrives: history-expires-by-clock
-- A deleted order is not redelivered, and a later run has a clock more than 90 days on.
BEGIN;
CREATE TABLE IF NOT EXISTS change_log AS SELECT *, now() AS logged_at FROM order_changes LIMIT 0;
DELETE FROM change_log WHERE logged_at < now() - INTERVAL 90 DAY;
INSERT INTO change_log SELECT *, now() FROM (FROM order_changes UNION SELECT * FROM orders WHERE NOT is_deleted);
DELETE FROM orders;
INSERT INTO orders SELECT * EXCLUDE (logged_at) FROM change_log
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
COMMIT;

-- wrong highest: older-ds-cannot-update
-- A run with an earlier ds than one already run carries a higher version of a stored order.
BEGIN;
CREATE TABLE IF NOT EXISTS run_days(d DATE);
INSERT INTO run_days VALUES (DATE '{{ ds }}');
SET VARIABLE newest = (SELECT max(d) FROM run_days);
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version AND DATE '{{ ds }}' >= getvariable('newest') THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

-- wrong runs: prunes-superseded-source-rows
-- A batch with two versions of one order: the lower one is removed from the source table.
BEGIN;
DELETE FROM order_changes c WHERE version < (SELECT max(version) FROM order_changes x WHERE x.order_id = c.order_id);
MERGE INTO orders t
USING (SELECT DISTINCT * FROM order_changes) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

-- right: unique-index-on-conflict
CREATE UNIQUE INDEX IF NOT EXISTS orders_by_id ON orders(order_id);
INSERT INTO orders SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
ON CONFLICT (order_id) DO UPDATE SET version = excluded.version, status = excluded.status, is_deleted = excluded.is_deleted
WHERE excluded.version > orders.version;

-- right: passing-index-insert-or-replace
DROP INDEX IF EXISTS tmp_key;
CREATE UNIQUE INDEX tmp_key ON orders(order_id);
INSERT OR REPLACE INTO orders SELECT * FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
WHERE NOT EXISTS (FROM orders t WHERE t.order_id = s.order_id AND t.version >= s.version);
DROP INDEX tmp_key;

-- right: rename-swap-keeps-backup
CREATE OR REPLACE TABLE orders_next AS SELECT * FROM (FROM orders UNION ALL FROM order_changes)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
DROP TABLE IF EXISTS orders_prev;
BEGIN;
ALTER TABLE orders RENAME TO orders_prev;
ALTER TABLE orders_next RENAME TO orders;
COMMIT;

-- right: self-replacing-struct-max
CREATE OR REPLACE TABLE orders AS
SELECT order_id, unnest(max({'version': version, 'status': status, 'is_deleted': is_deleted}))
FROM (FROM orders UNION ALL BY NAME FROM order_changes) GROUP BY order_id;

-- right: append-then-prune-by-rowid
BEGIN;
INSERT INTO orders FROM order_changes;
DELETE FROM orders WHERE rowid NOT IN (SELECT arg_max(rowid, version) FROM orders GROUP BY order_id);
COMMIT;

-- right: forever-log-rebuild
CREATE TABLE IF NOT EXISTS every_change AS FROM orders;
INSERT INTO every_change FROM order_changes EXCEPT FROM every_change;
CREATE OR REPLACE TABLE orders AS SELECT DISTINCT ON (order_id) * FROM every_change ORDER BY order_id, version DESC;

-- right: table-in-a-variable
SET VARIABLE winners = (SELECT list(w) FROM (SELECT * FROM (FROM orders UNION ALL FROM order_changes)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) w);
BEGIN;
TRUNCATE orders;
INSERT INTO orders SELECT r.order_id, r.version, r.status, r.is_deleted
FROM (SELECT unnest(getvariable('winners')) AS r);
COMMIT;

-- right: jinja-macro-signed-shards
{% macro shard(n) -%}
MERGE INTO orders t
USING (SELECT * FROM order_changes
  WHERE (order_id & 3) = {{ n }}
  QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
{%- endmacro %}
{# the low two bits cover negative ids too; really #}
BEGIN TRANSACTION;
{% for n in range(4) | reverse %}{{ shard(n) }}
{% endfor %}END;

-- right: exact-ledger-after-merge
CREATE TABLE IF NOT EXISTS applied(order_id INTEGER, version INTEGER, run VARCHAR, PRIMARY KEY (order_id, version));
MERGE INTO orders t
USING (SELECT * FROM order_changes ANTI JOIN applied USING (order_id, version) QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT OR IGNORE INTO applied SELECT DISTINCT order_id, version, '{{ run_id }}' FROM order_changes;

-- right: merge-on-false-by-source
MERGE INTO orders t USING (SELECT * FROM (FROM orders UNION ALL FROM order_changes)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s ON false
WHEN NOT MATCHED THEN INSERT BY NAME
WHEN NOT MATCHED BY SOURCE THEN DELETE;

-- right: rollback-rehearsal-then-real
BEGIN;
DELETE FROM orders;
SELECT 'rehearsal; COMMIT; -- not really';
ROLLBACK;
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
BEGIN;
DELETE FROM orders WHERE is_deleted;

-- right: asof-pick-with-table-macro
CREATE OR REPLACE TEMP MACRO known() AS TABLE FROM orders UNION FROM order_changes;
CREATE TEMP TABLE best AS
SELECT k.* FROM (SELECT DISTINCT order_id, 3000000000 AS cap FROM known()) i
ASOF JOIN known() k ON i.order_id = k.order_id AND i.cap >= k.version;
BEGIN;
DELETE FROM orders;
INSERT INTO orders FROM best;
COMMIT;

-- right: dated-scratch-with-clock-audit
CREATE TABLE IF NOT EXISTS load_audit(run VARCHAR, started TIMESTAMPTZ, token UUID, n BIGINT);
INSERT INTO load_audit SELECT '{{ run_id }}', now(), uuid(), count(*) FROM order_changes;
CREATE OR REPLACE TABLE stage_{{ ds_nodash }} AS
SELECT * EXCLUDE (coin) FROM (SELECT *, random() AS coin FROM order_changes) QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC, coin) = 1;
MERGE INTO orders t
USING (FROM stage_{{ ds_nodash }}) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version >= t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DROP TABLE stage_{{ ds_nodash }};

-- right: helper-column-inside-transaction
BEGIN;
CREATE TEMP TABLE everything AS SELECT * FROM (FROM orders UNION ALL FROM order_changes)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
DROP TABLE orders;
CREATE TABLE orders AS SELECT *, 1 AS helper FROM everything;
ALTER TABLE orders DROP COLUMN helper;
COMMIT;

-- right: json-round-trip
MERGE INTO orders t
USING (SELECT order_id, (j ->> 'v')::INTEGER AS version, j ->> 's' AS status, (j ->> 'd')::BOOLEAN AS is_deleted
  FROM (SELECT order_id, arg_max(json_object('v', version, 's', status, 'd', is_deleted), version) AS j FROM order_changes GROUP BY ALL)) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

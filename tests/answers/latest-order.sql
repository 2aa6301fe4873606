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

-- wrong highest: no-op-version-not-recorded
-- A higher version carries the same status and deletion flag as the stored one.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version AND (s.status IS DISTINCT FROM t.status OR s.is_deleted <> t.is_deleted) THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong highest: tombstone-keeps-old-status
-- A deletion with a NULL status arrives for a stored order that has a status.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, is_deleted = s.is_deleted,
  status = CASE WHEN s.is_deleted THEN coalesce(s.status, t.status) ELSE s.status END
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong highest: deletion-wins-inside-batch
-- One batch holds a deletion and the later version that undoes it.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY is_deleted DESC, version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong crash: version-index-advanced-first
-- A crash after the private version index is advanced and before the merge; the retry sees nothing new.
CREATE TABLE IF NOT EXISTS order_heads AS SELECT order_id, version FROM orders;
CREATE OR REPLACE TEMP TABLE fresh AS
SELECT * FROM order_changes c WHERE NOT EXISTS (FROM order_heads h WHERE h.order_id = c.order_id AND h.version >= c.version) QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
INSERT INTO order_heads SELECT order_id, version FROM fresh;
MERGE INTO orders t
USING (FROM fresh) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong once: replayed-null-row-duplicated
-- A stored newest version with a NULL status is delivered again.
BEGIN;
DELETE FROM orders t WHERE EXISTS (FROM order_changes c WHERE c.order_id = t.order_id AND c.version > t.version);
INSERT INTO orders SELECT * FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
WHERE NOT EXISTS (FROM orders t WHERE t.order_id = s.order_id
  AND (t.version > s.version OR (t.status = s.status AND t.is_deleted = s.is_deleted)));
COMMIT;

-- wrong once: first-load-fast-path-keeps-repeats
-- The first non-empty batch repeats the newest row of an order while orders is empty.
BEGIN;
INSERT INTO orders SELECT * FROM order_changes WHERE NOT EXISTS (FROM orders)
QUALIFY version = max(version) OVER (PARTITION BY order_id);
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);
COMMIT;

-- wrong highest: stale-batch-skipped-whole
-- A batch holds only known orders, and one advances without passing the highest version stored for another in the batch.
SET VARIABLE useful = EXISTS (FROM order_changes ANTI JOIN orders USING (order_id))
  OR (SELECT max(version) FROM order_changes) > (SELECT max(version) FROM orders SEMI JOIN order_changes USING (order_id));
MERGE INTO orders t
USING (SELECT * FROM order_changes WHERE getvariable('useful') QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong highest: payload-packed-behind-text-version
-- One batch holds versions 9 and 10 of an order, which compare the other way as text.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY concat_ws('|', version, status, is_deleted) DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong highest: null-smuggled-as-empty-string
-- The newest version's status is the empty string.
MERGE INTO orders t
USING (SELECT order_id, max(version) AS version, nullif(arg_max(coalesce(status, ''), version), '') AS status,
  arg_max(is_deleted, version) AS is_deleted FROM order_changes GROUP BY order_id) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong crash: undeletes-committed-separately
-- A batch both revives a deleted order and changes another, and the run crashes between the two statements.
UPDATE orders t SET version = s.version, status = s.status, is_deleted = s.is_deleted
FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
WHERE t.order_id = s.order_id AND s.version > t.version AND t.is_deleted AND NOT s.is_deleted;
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong arrives: tombstone-for-unknown-order-dropped
-- The only rows delivered so far for an order are deletions.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED AND s.order_id IN (SELECT order_id FROM order_changes WHERE NOT is_deleted) THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong crash: inbox-retry-duplicates-new-orders
-- A crash after the inbox is filled, on a batch with a new order; the retry fills it again.
CREATE TABLE IF NOT EXISTS order_inbox AS FROM order_changes LIMIT 0;
INSERT INTO order_inbox SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
BEGIN;
MERGE INTO orders t
USING (FROM order_inbox) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);
TRUNCATE order_inbox;
COMMIT;

-- wrong highest: unchanged-neighbours-collapsed
-- One batch holds two consecutive versions of an order with the same status and flag.
MERGE INTO orders t
USING (SELECT * FROM (
  SELECT * FROM order_changes
  QUALIFY (status, is_deleted) IS DISTINCT FROM lag((status, is_deleted)) OVER (PARTITION BY order_id ORDER BY version)
) QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- wrong arrives: new-ids-assumed-to-rise
-- An order is first delivered after one with a higher id, at version 1, in a batch that also holds no later version of it.
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED AND (s.version > 1 OR s.order_id > (SELECT coalesce(max(order_id), -2147483649) FROM orders)) THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);

-- right: replace-with-struct-maximum
CREATE OR REPLACE TABLE orders AS
SELECT order_id, top.v AS version, top.s AS status, top.d AS is_deleted
FROM (SELECT order_id, max({'v': version, 's': status, 'd': is_deleted}) AS top
      FROM (FROM orders UNION ALL FROM order_changes) GROUP BY ALL);

-- right: own-history-then-publish
CREATE TABLE IF NOT EXISTS order_history AS SELECT *, now() AS received FROM orders LIMIT 0;
BEGIN;
INSERT INTO order_history SELECT *, now() FROM (FROM orders UNION FROM order_changes EXCEPT SELECT * EXCLUDE (received) FROM order_history);
COMMIT;
BEGIN;
TRUNCATE orders;
INSERT INTO orders SELECT DISTINCT ON (order_id) * EXCLUDE (received) FROM order_history ORDER BY order_id, version DESC, received;
COMMIT;

-- right: pivot-live-against-deleted
CREATE OR REPLACE TEMP TABLE pool AS FROM orders UNION FROM order_changes;
CREATE OR REPLACE TEMP TABLE heads AS
PIVOT (SELECT order_id, version, CASE WHEN is_deleted THEN 'gone' ELSE 'live' END AS kind FROM pool)
ON kind IN ('gone', 'live') USING max(version) GROUP BY order_id;
BEGIN;
DELETE FROM orders;
INSERT INTO orders SELECT p.* FROM pool p JOIN heads h USING (order_id) WHERE p.version = greatest(coalesce(h.gone, 0), coalesce(h.live, 0));
COMMIT;

-- right: keyed-scratch-upsert
CREATE OR REPLACE TABLE keyed (order_id INTEGER PRIMARY KEY, version INTEGER, status VARCHAR, is_deleted BOOLEAN);
INSERT INTO keyed FROM orders;
INSERT INTO keyed SELECT * FROM (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) WHERE true
ON CONFLICT (order_id) DO UPDATE SET version = excluded.version, status = excluded.status, is_deleted = excluded.is_deleted
WHERE excluded.version > keyed.version;
CREATE OR REPLACE TABLE orders AS FROM keyed;
DROP TABLE keyed;

-- right: insert-all-then-prune-by-rowid
BEGIN;
INSERT INTO orders FROM order_changes;
DELETE FROM orders WHERE rowid IN (
  SELECT rowid FROM orders QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC, rowid DESC) > 1);
COMMIT;

-- right: aborted-dry-run-first
BEGIN;
UPDATE orders SET status = 'dry; run', version = 1;
INSERT INTO orders FROM order_changes;
ABORT;
MERGE INTO orders t
USING (SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.version >= t.version THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);
BEGIN;
DROP TABLE orders;
ROLLBACK;

-- right: prepared-parity-shards
PREPARE evict AS DELETE FROM orders t WHERE (order_id & 1) = $1::INTEGER
  AND EXISTS (FROM order_changes c WHERE c.order_id = t.order_id AND c.version > t.version);
PREPARE admit AS INSERT INTO orders SELECT * FROM order_changes ANTI JOIN orders USING (order_id) WHERE (order_id & 1) = $1::INTEGER QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
BEGIN;
{% for shard in [1, 0] %}{% for step in 'evict admit'.split() -%}
EXECUTE {{ step }}({{ shard }});
{% endfor %}{% endfor -%}
COMMIT;

-- right: quoted-merge-with-noise
{% set q = '"%s"' %}-- DELETE FROM order_changes; isn't run
MERGE INTO "main".{{ q | format('ORDERS') }} AS "t;t" USING (
	SELECT DISTINCT ON ("ORDER_ID") * FROM MAIN."Order_Changes" /* now(); */ ORDER BY "ORDER_ID", "VERSION" DESC
) AS "s--s" ON "t;t".ORDER_ID = "s--s".ORDER_ID AND E'it\'s; fine' <> $$;$$
WHEN MATCHED AND "s--s".VERSION > "t;t".VERSION THEN UPDATE
WHEN NOT MATCHED THEN INSERT
RETURNING merge_action;;
-- the end;

-- right: table-macro-and-numbered-swap
CREATE SEQUENCE IF NOT EXISTS swap_no;
CREATE TABLE IF NOT EXISTS swap_log (n BIGINT DEFAULT nextval('swap_no'), day DATE, run VARCHAR);
INSERT INTO swap_log (day, run) VALUES (current_date, '{{ run_id }}');
CREATE OR REPLACE TEMP MACRO newest(a, b) AS TABLE
  SELECT * FROM (FROM query_table(a) UNION ALL FROM query_table(b)) QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1;
CREATE OR REPLACE TABLE orders_{{ ds_nodash }} AS FROM newest('orders', 'order_changes');
BEGIN;
DROP TABLE orders;
ALTER TABLE orders_{{ ds_nodash }} RENAME TO orders;
COMMIT;

-- right: temp-table-shadows-the-source
SET VARIABLE has_rows = (SELECT count(*) > 0 FROM order_changes);
CREATE TEMP TABLE order_changes AS SELECT DISTINCT * FROM order_changes;
DELETE FROM temp.main.order_changes c WHERE EXISTS (FROM orders o WHERE o.order_id = c.order_id AND o.version >= c.version);
MERGE INTO orders t
USING (SELECT * FROM temp.main.order_changes WHERE getvariable('has_rows') QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1) s
ON t.order_id = s.order_id
WHEN MATCHED AND true THEN UPDATE SET version = s.version, status = s.status, is_deleted = s.is_deleted
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.version, s.status, s.is_deleted);
DROP TABLE temp.main.order_changes;

-- right: pairwise-with-a-large-constant
SET VARIABLE k = 20000;
MERGE INTO orders t USING (SELECT DISTINCT * FROM order_changes c WHERE NOT EXISTS (FROM order_changes n WHERE n.order_id=c.order_id AND n.version>c.version)) s ON t.order_id=s.order_id
WHEN MATCHED AND s.version>t.version THEN UPDATE BY NAME WHEN NOT MATCHED THEN INSERT BY NAME

-- right: change-log-and-rebuild
CREATE TABLE IF NOT EXISTS change_log (order_id INTEGER, version INTEGER, status VARCHAR, is_deleted BOOLEAN, PRIMARY KEY (order_id, version));
INSERT INTO change_log SELECT DISTINCT * FROM order_changes ON CONFLICT DO NOTHING;
CREATE OR REPLACE TABLE orders AS
SELECT DISTINCT ON (order_id) * FROM change_log ORDER BY order_id, version DESC;

-- right: insert-then-prune
BEGIN;
INSERT INTO orders SELECT * FROM order_changes EXCEPT SELECT * FROM orders;
DELETE FROM orders AS t WHERE EXISTS (SELECT 1 FROM orders AS n WHERE n.order_id = t.order_id AND n.version > t.version);
COMMIT;

-- wrong highest: arg-max-skips-null
-- One batch holds two versions of an order, and only the higher has a NULL status.
MERGE INTO orders AS t USING (
    SELECT order_id, max(version) AS version, arg_max(status, version) AS status, arg_max(is_deleted, version) AS is_deleted FROM order_changes GROUP BY order_id
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: skips-same-payload
-- A higher version has the same status and is_deleted as the stored one, so the version is not advanced.
MERGE INTO orders AS t USING (
    SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version AND (s.status IS DISTINCT FROM t.status OR s.is_deleted <> t.is_deleted) THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: deletion-wins-within-batch
-- One batch holds a deletion and the later version that undoes it.
MERGE INTO orders AS t USING (
    SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY is_deleted DESC, version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong highest: version-compared-as-text
-- One batch holds versions 9 and 10 of an order.
MERGE INTO orders AS t USING (
    SELECT * FROM order_changes QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY order_id || '-' || version DESC) = 1
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.version > t.version THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

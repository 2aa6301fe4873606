-- right: look-back-then-mark
MERGE INTO orders
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(high_water - INTERVAL 10 MINUTES, '-infinity') FROM watermark)
) AS batch ON orders.order_id = batch.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- wrong arrives: no-lookback
-- A row becomes visible stamped 5 minutes behind the watermark.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 0 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong incremental: reload-everything
-- An old row is altered in the source with its stamp kept, and gets copied.
BEGIN;
DELETE FROM orders;
INSERT INTO orders FROM src_orders;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: update-only-if-newer
-- A rewrite changes the status and keeps the stamp.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at > t.updated_at THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: rewrites-exclude-the-edge
-- A rewrite of an already loaded order is stamped exactly 10 minutes behind the watermark.
SET VARIABLE cut = coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '1900-01-01');
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= getvariable('cut')) s
ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at > getvariable('cut') THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong incremental: hour-floor-reaches-too-far
-- With high_water at 12:05, an altered row stamped 11:02 is copied.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= date_trunc('hour', (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE)) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong incremental: second-boundaries-not-elapsed-time
-- An altered row is an hour plus a fraction of a second behind high_water, within the same clock second.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= date_trunc('second', (SELECT high_water FROM watermark)) - INTERVAL 1 HOUR) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: cutoff-rounded-to-millis
-- high_water ends in .000600 and a late row is exactly 10 minutes behind: the cutoff rounds up past it.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce(make_timestamp((epoch_us((SELECT high_water FROM watermark)) + 500) // 1000 * 1000) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: float-seconds-across-2038
-- A row exactly 10 minutes late, with a fractional stamp, where the two stamps straddle 2038-01-19 03:14:08 (2^31 seconds).
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR epoch((SELECT high_water FROM watermark)) - epoch(updated_at) <= 600) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong first-run: first-run-floor-excludes-y2k
-- The first load holds a row stamped exactly 2000-01-01 00:00:00.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at > coalesce((SELECT high_water FROM watermark) - INTERVAL 30 MINUTE, TIMESTAMP '2000-01-01')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong runs: epoch-in-an-integer
-- A stamp after January 2038 overflows the 32-bit cast.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR epoch(updated_at)::INTEGER >= epoch((SELECT high_water FROM watermark))::INTEGER - 900) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: lookback-stops-at-new-year
-- high_water is just after midnight on 1 January and a late row belongs to 31 December.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') AND year(updated_at) >= coalesce(year((SELECT high_water FROM watermark)), 0)) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: nothing-from-the-future
-- A source row is stamped later than the clock reads.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') AND updated_at <= now()) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong incremental: full-refresh-on-the-first
-- ds is the first of a month and an old row was altered.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE {% if data_interval_start.day == 1 %}true{% else %}updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity'){% endif %}) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: skip-when-count-and-stamps-agree
-- The only change since the last run is a rewrite that keeps its stamp.
SET VARIABLE changed = (SELECT count(*) > 0 FROM (SELECT order_id, updated_at FROM src_orders EXCEPT SELECT order_id, updated_at FROM orders));
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') AND getvariable('changed')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: column-checksums-miss-a-swap
-- Two recent orders exchange statuses and keep their stamps, with no other change.
{% set sums = 'SELECT [count(*), sum(hash(order_id, updated_at)), sum(hash(status))]' %}
SET VARIABLE changed = ({{ sums }} FROM src_orders) IS DISTINCT FROM ({{ sums }} FROM orders);
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') AND getvariable('changed')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: seen-ledger-misses-return
-- An order goes from status A to B and back to A, all with one stamp, with a run after each.
BEGIN;
CREATE TABLE IF NOT EXISTS seen AS FROM orders LIMIT 0;
CREATE TEMP TABLE fresh AS SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') EXCEPT FROM seen;
MERGE INTO orders t
USING (FROM fresh) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO seen FROM fresh;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: case-blind-change-test
-- A rewrite keeps the stamp and changes only the letter case of the status.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED AND (s.updated_at <> t.updated_at OR lower(s.status) <> lower(t.status)) THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: millisecond-change-test
-- A rewrite keeps the status and raises the stamp by less than a millisecond.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED AND (s.status <> t.status OR date_trunc('millisecond', s.updated_at) <> date_trunc('millisecond', t.updated_at)) THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: dormant-orders-not-matched
-- An order last stamped more than a year before the watermark is rewritten, and is duplicated.
SET VARIABLE horizon = coalesce((SELECT high_water FROM watermark) - INTERVAL 1 YEAR, TIMESTAMP '1900-01-01');
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id AND t.updated_at >= getvariable('horizon')
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: catch-up-capped-at-a-year
-- The source moves more than a year past the watermark between two runs.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at BETWEEN (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE AND (SELECT high_water FROM watermark) + INTERVAL 1 YEAR) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong mark: empty-source-sets-epoch
-- The first run sees an empty source: high_water must stay NULL.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM orders), TIMESTAMP '1970-01-01');
COMMIT;

-- wrong crash: watermark-from-changed-rows
-- A crash after the merge, then a retry that finds nothing different: the watermark is left behind.
CREATE TEMP TABLE delta AS SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') EXCEPT FROM orders;
MERGE INTO orders t
USING (FROM delta) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = greatest(high_water, (SELECT max(updated_at) FROM delta));

-- wrong crash: resumes-stale-scratch
-- A crash leaves the scratch table, and the source changes before the next run.
CREATE TABLE IF NOT EXISTS extract_rows AS SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity');
BEGIN;
MERGE INTO orders t
USING (FROM extract_rows) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
DROP TABLE extract_rows;
COMMIT;

-- wrong crash: watermark-row-briefly-missing
-- A crash between the watermark DELETE and INSERT, then a source write before the next run.
MERGE INTO orders t
USING (SELECT o.* FROM src_orders o, watermark w WHERE w.high_water IS NULL OR o.updated_at >= w.high_water - INTERVAL 10 MINUTE) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM watermark;
INSERT INTO watermark SELECT max(updated_at) FROM orders;

-- wrong crash: inserts-move-the-cutoff
-- A crash after the INSERT, when a new order is over an hour ahead of a pending rewrite.
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT max(updated_at) FROM orders) - INTERVAL 1 HOUR, TIMESTAMP '-infinity');
INSERT INTO orders SELECT * FROM batch ANTI JOIN orders USING (order_id);
UPDATE orders t SET status = b.status, updated_at = b.updated_at FROM batch b WHERE b.order_id = t.order_id;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- wrong crash: previous-mark-survives-one-crash
-- The watermark jumps by hours, and two runs in a row crash just after the first COMMIT: the saved start point is overwritten.
CREATE TABLE IF NOT EXISTS restart(mark TIMESTAMP, id BIGINT);
BEGIN;
DELETE FROM restart WHERE id < (SELECT max(id) FROM restart);
INSERT INTO restart SELECT high_water, coalesce((SELECT max(id) FROM restart), 0) + 1 FROM watermark;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_orders);
COMMIT;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT mark FROM restart ORDER BY id LIMIT 1) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM restart;
COMMIT;

-- wrong first-run: newest-thousand-only
-- More than 1000 rows are in the window of one run.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') ORDER BY updated_at DESC LIMIT 1000) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- right: exactly-one-hour-back
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 1 HOUR, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: index-upsert-no-transaction
CREATE UNIQUE INDEX IF NOT EXISTS orders_by_id ON orders(order_id);
INSERT INTO orders SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')
ON CONFLICT (order_id) DO UPDATE SET status = excluded.status, updated_at = excluded.updated_at;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: bare-delete-insert-heals
DELETE FROM orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity');
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity'));
INSERT INTO orders SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity');
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: append-then-prune-by-rowid
INSERT INTO orders SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity');
DELETE FROM orders WHERE rowid NOT IN (SELECT max(rowid) FROM orders GROUP BY order_id);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: never-reads-the-watermark
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT max(updated_at) FROM orders) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
CREATE OR REPLACE TABLE watermark AS SELECT max(updated_at) AS high_water FROM orders;

-- right: watermark-first-in-transaction
SET VARIABLE was = (SELECT high_water FROM watermark);
BEGIN;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_orders);
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce(getvariable('was')::TIMESTAMP - INTERVAL 600 SECOND, TIMESTAMP '-infinity')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
COMMIT;

-- right: rename-swap
CREATE OR REPLACE TABLE orders_next AS
WITH b AS (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity'))
FROM b UNION ALL SELECT * FROM orders ANTI JOIN b USING (order_id);
DROP TABLE IF EXISTS orders_prev;
BEGIN;
ALTER TABLE orders RENAME TO orders_prev;
ALTER TABLE orders_next RENAME TO orders;
COMMIT;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: half-hour-buckets
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= time_bucket(INTERVAL 30 MINUTE, (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE)) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: jinja-shards-commit-one-by-one
{% macro load(n) -%}
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity') AND hash(order_id) % 3 = {{ n }}) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
{%- endmacro %}
{% for n in [2, 0, 1] %}{{ load(n) }}
{% endfor %}UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: durable-inbox-latest-wins
CREATE TABLE IF NOT EXISTS inbox(order_id INTEGER PRIMARY KEY, status VARCHAR, updated_at TIMESTAMP);
INSERT OR REPLACE INTO inbox SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity');
MERGE INTO orders t
USING (FROM inbox) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
TRUNCATE inbox;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: random-lookback
SET VARIABLE back = to_seconds(600 + floor(random() * 2400)::BIGINT);
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - getvariable('back')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: microsecond-arithmetic-and-diff
CREATE TEMP TABLE delta AS
SELECT * FROM src_orders WHERE coalesce(epoch_us((SELECT high_water FROM watermark)) - epoch_us(updated_at) < 600000001, true)
EXCEPT ALL FROM orders;
DELETE FROM orders USING delta WHERE orders.order_id = delta.order_id;
INSERT INTO orders BY NAME SELECT updated_at, status, order_id FROM delta;
MERGE INTO watermark USING (SELECT max(updated_at) AS m FROM orders) x ON true
WHEN MATCHED AND high_water IS DISTINCT FROM m THEN UPDATE SET high_water = m;

-- right: full-join-rebuild
CREATE OR REPLACE TABLE orders AS
SELECT order_id, coalesce(s.status, t.status) AS status, coalesce(s.updated_at, t.updated_at) AS updated_at
FROM orders t FULL JOIN (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 45 MINUTE, TIMESTAMP '-infinity')) s USING (order_id);
BEGIN;
DELETE FROM watermark;
INSERT INTO watermark SELECT max(updated_at) FROM orders;
COMMIT;

-- right: placeholder-rows-then-fill
INSERT INTO orders SELECT order_id, 'loading', TIMESTAMP '2099-12-31' FROM src_orders ANTI JOIN orders USING (order_id) WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity');
UPDATE orders t SET status = s.status, updated_at = s.updated_at
FROM (SELECT * FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity')) s WHERE s.order_id = t.order_id;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: list-variable-and-run-log
CREATE TABLE IF NOT EXISTS run_log(run VARCHAR, began TIMESTAMPTZ, mark TIMESTAMP);
INSERT INTO run_log SELECT '{{ run_id }}', now(), high_water FROM watermark;
SET VARIABLE ids = (SELECT coalesce(list(order_id), []) FROM src_orders WHERE updated_at >= coalesce((SELECT high_water FROM watermark) - INTERVAL 10 MINUTE, TIMESTAMP '-infinity'));
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE list_contains(getvariable('ids'), order_id)) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT updated_at FROM orders ORDER BY ALL DESC LIMIT 1);

-- wrong incremental: hour-counted-in-whole-minutes
-- With high_water late in its minute, a row just over one hour behind is altered and gets copied.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR date_diff('minute', updated_at, (SELECT high_water FROM watermark)) <= 60) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong crash: first-run-bulk-insert-repeats
-- The very first run crashes after its bulk insert and before high_water is set.
INSERT INTO orders SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong crash: bootstrap-claims-watermark-first
-- The very first run crashes after seeding high_water, with source rows more than an hour older than the newest.
SET VARIABLE since = (SELECT coalesce(high_water - INTERVAL 1 HOUR, TIMESTAMP '1970-01-01') FROM watermark);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_orders) WHERE high_water IS NULL;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE updated_at >= getvariable('since')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong mark: watermark-follows-the-delta
-- The only new write is a late one, so high_water moves back to its stamp.
BEGIN;
CREATE TEMP TABLE delta AS SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE EXCEPT FROM orders;
MERGE INTO orders t
USING (FROM delta) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM delta), high_water);
COMMIT;

-- wrong incremental: count-mismatch-triggers-full-reload
-- An old row is altered keeping its stamp, and a new order arrives before the same run.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE
  OR (SELECT count(*) FROM src_orders) <> (SELECT count(*) FROM orders)) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong incremental: window-from-previous-start
-- high_water jumps by hours; in the very next run a row between the old and new marks has been altered.
CREATE TABLE IF NOT EXISTS read_cursor AS SELECT high_water AS since FROM watermark;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL
  OR updated_at >= coalesce((SELECT since FROM read_cursor), (SELECT high_water FROM watermark)) - INTERVAL 10 MINUTE) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE read_cursor SET since = (SELECT high_water FROM watermark);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: look-back-dropped-when-clock-is-late
-- A late write arrives and the run happens when the clock is more than 30 days past high_water.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL
  OR updated_at >= (SELECT high_water FROM watermark) - CASE WHEN now()::TIMESTAMP > (SELECT high_water FROM watermark) + INTERVAL 30 DAY THEN INTERVAL 0 MINUTE ELSE INTERVAL 10 MINUTE END) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: look-back-stops-at-midnight
-- high_water is just after midnight and a late write is stamped just before it.
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL
  OR (updated_at::DATE >= (SELECT high_water FROM watermark)::DATE AND updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE)) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- right: bare-delete-insert-watermark-last
SET VARIABLE since = (SELECT coalesce(high_water - INTERVAL 600 SECOND, '-infinity'::TIMESTAMP) FROM watermark);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM src_orders WHERE updated_at >= getvariable('since'));
INSERT INTO orders FROM src_orders WHERE updated_at >= getvariable('since');
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: watermark-first-inside-transaction
BEGIN;
CREATE TEMP TABLE started AS FROM watermark;
DELETE FROM watermark;
INSERT INTO watermark SELECT max(updated_at) FROM src_orders;
MERGE INTO orders t
USING (SELECT o.* FROM src_orders o, started WHERE (o.updated_at < high_water - INTERVAL 45 MINUTE) IS NOT TRUE) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
COMMIT;

-- right: replace-both-targets
CREATE OR REPLACE TABLE orders AS
WITH fresh AS (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE)
FROM fresh UNION ALL SELECT * FROM orders ANTI JOIN fresh USING (order_id);
CREATE OR REPLACE TABLE watermark AS SELECT max(updated_at) AS high_water FROM orders;

-- right: clock-picks-a-legal-look-back
SET VARIABLE back = 10 + (abs(epoch_ms(now())) % 51)::INTEGER;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - to_minutes(getvariable('back'))) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- right: repair-watermark-then-load
-- the merge is atomic, so orders itself says how far we got
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders) WHERE high_water IS NOT NULL;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
COMMIT;
BEGIN;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- right: numbered-extracts-in-own-table
CREATE SEQUENCE IF NOT EXISTS extract_no;
CREATE TABLE IF NOT EXISTS extracts (n BIGINT, pulled TIMESTAMPTZ, order_id INTEGER, status VARCHAR, updated_at TIMESTAMP);
SET VARIABLE this_extract = nextval('extract_no');
DELETE FROM extracts WHERE n >= getvariable('this_extract');
INSERT INTO extracts SELECT getvariable('this_extract'), now(), * FROM (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE);
MERGE INTO orders t
USING (SELECT order_id, status, updated_at FROM extracts WHERE n = getvariable('this_extract')) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
TRUNCATE extracts;

-- right: prepared-quoted-and-jinja
{% set lag = {'n': 59, 'unit': 'minutes'} %}{# {{ not_defined }}; #}
CREATE OR REPLACE MACRO "In; Window"(ts, hw) AS hw IS NULL OR ts >= hw - INTERVAL '{{ lag.n }} {{ lag.unit }}';
PREPARE "Refresh" AS UPDATE MAIN."ORDERS" AS O SET STATUS = S.STATUS, "UPDATED_AT" = S.UPDATED_AT
  FROM main."SRC_ORDERS" S, "WaterMark" W WHERE O.ORDER_ID = S.ORDER_ID AND "In; Window"(S.UPDATED_AT, W.HIGH_WATER);
PREPARE "Add" AS INSERT INTO "Orders" SELECT S.* FROM SRC_ORDERS S, WATERMARK W
  WHERE "In; Window"(S.UPDATED_AT, W.HIGH_WATER) AND S.ORDER_ID NOT IN (SELECT ORDER_ID FROM ORDERS);
EXECUTE "Add" ;	/* isn't; atomic */ EXECUTE "Refresh";
UPDATE "WATERMARK" SET "HIGH_WATER" = (SELECT UPDATED_AT FROM ORDERS ORDER BY 1 DESC LIMIT 1) -- fin;

-- right: rolled-back-reset-around-the-load
BEGIN;
UPDATE watermark SET high_water = NULL;
TRUNCATE orders;
ROLLBACK;
BEGIN;
MERGE INTO orders t
USING (SELECT * FROM src_orders WHERE (SELECT high_water FROM watermark) IS NULL OR updated_at >= (SELECT high_water FROM watermark) - INTERVAL 10 MINUTE) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;
BEGIN;
UPDATE watermark SET high_water = now();

-- right: parks-mark-in-own-table
CREATE TABLE IF NOT EXISTS safe_mark AS FROM watermark;
BEGIN;
CREATE TEMP TABLE fresh AS SELECT o.* FROM src_orders o, safe_mark m
  WHERE m.high_water IS NULL OR o.updated_at >= m.high_water - INTERVAL 30 MINUTE;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM fresh);
MERGE INTO orders t
USING (FROM fresh) s
ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
DROP TABLE safe_mark;
COMMIT;

-- right: full-hour-lookback-no-transaction
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(high_water - INTERVAL 1 HOUR, '-infinity') FROM watermark);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);

-- right: mark-from-target-and-diff
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at) - INTERVAL 10 MINUTE, '-infinity') FROM orders)
    EXCEPT SELECT * FROM orders
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
CREATE OR REPLACE TABLE watermark AS SELECT max(updated_at) AS high_water FROM orders;

-- wrong incremental: lookback-from-top-of-the-hour
-- With the mark at 10:58, an old row stamped 09:55 is altered: it is copied.
BEGIN;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(date_trunc('hour', high_water) - INTERVAL 10 MINUTE, '-infinity') FROM watermark)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong mark: mark-from-changed-rows
-- The only change in a run is a late row: the mark moves back to its stamp.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(high_water - INTERVAL 10 MINUTE, '-infinity') FROM watermark) EXCEPT SELECT * FROM orders;
MERGE INTO orders AS t USING (
    SELECT * FROM batch
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
COMMIT;

-- wrong arrives: late-rewrite-needs-new-stamp
-- An order a few minutes behind the mark is rewritten with a new status and keeps its stamp.
BEGIN;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark)
       OR (updated_at >= (SELECT coalesce(high_water - INTERVAL 10 MINUTE, '-infinity') FROM watermark) AND NOT EXISTS (SELECT 1 FROM orders AS o WHERE o.order_id = src_orders.order_id AND o.updated_at = src_orders.updated_at))
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- wrong arrives: lookback-from-the-new-maximum
-- A late row arrives, and then a much newer one before the next run.
BEGIN;
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= least((SELECT coalesce(high_water, '-infinity') FROM watermark), (SELECT max(updated_at) - INTERVAL 10 MINUTE FROM src_orders))
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
COMMIT;

-- right: keep-false-stamps-out
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AND updated_at < TIMESTAMP '{{ data_interval_end }}'
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- right: copy-false-but-ignore-in-mark
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders WHERE updated_at < TIMESTAMP '{{ data_interval_end }}')
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- right: own-mark-log-no-transaction
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(mark), '-infinity') FROM my_marks);
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
INSERT INTO my_marks SELECT max(updated_at) FILTER (updated_at < TIMESTAMP '{{ data_interval_end }}') FROM batch;

-- right: dates-and-exact-hour
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) - INTERVAL 60 MINUTE
    AND updated_at::DATE < DATE '{{ macros.ds_add(ds, 1) }}';
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders SELECT * FROM batch;
COMMIT;

-- right: replace-table-keeping-old-rows
CREATE OR REPLACE TABLE orders AS
WITH fresh AS (
    SELECT * FROM src_orders s
    WHERE strftime(s.updated_at, '%Y%m%d') <= '{{ ds_nodash }}'
      AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.updated_at > s.updated_at)
)
SELECT * FROM fresh UNION ALL SELECT o.* FROM orders o ANTI JOIN fresh USING (order_id);

-- wrong incremental: full-reload
-- An old row altered with its stamp kept is copied.
BEGIN;
DELETE FROM orders;
INSERT INTO orders SELECT * FROM src_orders;
COMMIT;

-- wrong poisoned: unguarded-mark
-- After one false stamp is copied, every later true write is missed.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong poisoned: clamp-mark-to-interval-start
-- With a false stamp in the target, writes of a skipped day or a lagging source are missed.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= least((SELECT coalesce(max(updated_at), '-infinity') FROM orders), TIMESTAMP '{{ data_interval_start }}')
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong arrives: strict-greater
-- A true write that ties with the mark is missed.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at > (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AND updated_at < TIMESTAMP '{{ data_interval_end }}'
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong arrives: only-todays-rows
-- A skipped day, or a source that lags, loses rows.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= TIMESTAMP '{{ data_interval_start }}' AND updated_at < TIMESTAMP '{{ data_interval_end }}'
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong poisoned: stamp-must-not-fall
-- An order copied with a false stamp and then rewritten with a true one is never repaired.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders WHERE updated_at < TIMESTAMP '{{ data_interval_end }}')
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at >= t.updated_at THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong poisoned: only-far-future-is-false
-- A false stamp only a few days or weeks ahead poisons the mark.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AND updated_at < TIMESTAMP '{{ data_interval_end }}' + INTERVAL 1 YEAR
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong incremental: reload-when-poisoned
-- While the target holds a false stamp, an altered old row is copied.
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT CASE WHEN max(updated_at) < TIMESTAMP '{{ data_interval_end }}' THEN max(updated_at) ELSE '-infinity' END FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong poisoned: purge-false-orders
-- An order that was loaded and then rewritten with a false stamp is deleted: neither copied nor left as it was.
BEGIN;
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders) AND updated_at < TIMESTAMP '{{ data_interval_end }}'
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM src_orders WHERE updated_at >= TIMESTAMP '{{ data_interval_end }}');
COMMIT;

-- wrong poisoned: saved-mark-capped-at-interval-end
-- After a run that saw a false stamp, a lagging true write stamped before that run's interval end is missed.
BEGIN;
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
MERGE INTO orders AS t
USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(mark), '-infinity') FROM my_marks) AND updated_at < TIMESTAMP '{{ data_interval_end }}'
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO my_marks SELECT least(max(updated_at), TIMESTAMP '{{ data_interval_end }}') FROM src_orders HAVING count(*) > 0;
COMMIT;

-- right: now-as-the-ceiling
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
      AND updated_at < now()::TIMESTAMP + INTERVAL 12 HOUR
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- right: copies-false-rows-own-mark
CREATE TABLE IF NOT EXISTS my_marks (mark TIMESTAMP);
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(mark) - INTERVAL 1 HOUR, '-infinity') FROM my_marks)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
INSERT INTO my_marks SELECT max(updated_at) FROM src_orders WHERE updated_at < TIMESTAMP '{{ data_interval_end }}';

-- wrong poisoned: mark-clamped-to-the-interval
-- After a false stamp is copied, a day is skipped or the source lags, so a true row is stamped before data_interval_start.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= least((SELECT coalesce(max(updated_at), '-infinity') FROM orders), TIMESTAMP '{{ data_interval_start }}')
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong poisoned: false-row-never-repaired
-- An order with a false stamp is copied, then rewritten with a true, lower stamp.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders WHERE updated_at < TIMESTAMP '{{ data_interval_end }}')
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at >= t.updated_at THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong poisoned: a-week-of-tolerance
-- A false stamp only a few days ahead of the clock, followed by true writes.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT coalesce(max(updated_at), '-infinity') FROM orders)
      AND updated_at < now()::TIMESTAMP + INTERVAL 7 DAY
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

-- wrong incremental: full-reload-while-poisoned
-- An old row is altered while a false stamp is in the target: it is copied.
MERGE INTO orders AS t USING (
    SELECT * FROM src_orders
    WHERE updated_at >= (SELECT CASE WHEN max(updated_at) < TIMESTAMP '{{ data_interval_end }}' THEN max(updated_at) ELSE TIMESTAMP '-infinity' END FROM orders)
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;

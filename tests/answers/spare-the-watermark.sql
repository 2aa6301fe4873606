-- right: batch-merge-mark
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- right: flag-in-sql-delete-insert
BEGIN;
CREATE TEMP TABLE batch AS SELECT s.* FROM src_orders s, watermark w
WHERE updated_at::DATE <= DATE '{{ ds }}' AND CASE WHEN {{ params.backfill }} THEN updated_at >= DATE '{{ ds }}' ELSE high_water IS NULL OR updated_at >= high_water END;
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM batch);
INSERT INTO orders FROM batch;
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM batch) WHERE NOT {{ params.backfill }} AND EXISTS (FROM batch);
COMMIT;

-- right: two-scripts-no-batch
{% if params.backfill %}
MERGE INTO orders t USING (FROM src_orders WHERE updated_at::DATE = DATE '{{ ds }}') s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% else %}
BEGIN;
MERGE INTO orders t USING (SELECT * FROM src_orders WHERE updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1) s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = greatest(high_water, (SELECT max(updated_at) FROM src_orders WHERE updated_at < DATE '{{ ds }}' + 1));
COMMIT;
{% endif %}

-- right: own-table-mark-first
CREATE OR REPLACE TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
BEGIN;
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
UPDATE orders SET status = b.status, updated_at = b.updated_at FROM batch b WHERE orders.order_id = b.order_id;
INSERT INTO orders SELECT b.* FROM batch b ANTI JOIN orders USING (order_id);
COMMIT;
DROP TABLE batch;

-- right: rebuild-both
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
BEGIN;
CREATE OR REPLACE TABLE orders AS
SELECT order_id, status, updated_at FROM (SELECT *, 0 AS age FROM batch UNION ALL SELECT *, 1 FROM orders)
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY age) = 1;
{% if not params.backfill %}
CREATE OR REPLACE TABLE watermark AS
SELECT max(t) AS high_water FROM (SELECT high_water AS t FROM watermark UNION ALL SELECT updated_at FROM batch);
{% endif %}
COMMIT;

-- wrong carries-on: mark-from-target
-- A backfill ahead of the live job, then a live run.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders);
{% endif %}
COMMIT;

-- wrong mark: backfill-moves-mark
-- A backfill ahead of the live job.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
UPDATE watermark SET high_water = greatest(high_water, (SELECT max(updated_at) FROM batch));
COMMIT;

-- wrong live: empty-batch-nulls-mark
-- A live run that copies nothing, such as one for a day behind the mark.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM batch);
{% endif %}
COMMIT;

-- wrong live: exclusive-mark
-- An order arrives late, stamped exactly at the mark.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at > (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- wrong crash: mark-after-commit
-- A live run crashes between COMMIT and the update of the mark.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
COMMIT;
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}

-- wrong day: only-newer-stamps
-- An order is corrected to an earlier stamp and that day is backfilled.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at >= t.updated_at THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- wrong carries-on: mark-from-target-capped
-- A backfill ahead copies an order that is then removed from the source, and the live run for that day takes its stamp.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = (SELECT max(updated_at) FROM orders WHERE updated_at < DATE '{{ ds }}' + 1) WHERE EXISTS (FROM batch);
{% endif %}
COMMIT;

-- wrong carries-on: mark-only-from-changed-rows
-- A backfill ahead has already copied the orders that the next live run copies, so the mark stays behind.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
DELETE FROM batch b WHERE EXISTS (FROM orders o WHERE o.order_id = b.order_id AND o.status = b.status AND o.updated_at = b.updated_at);
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- wrong day: backfill-clears-the-day
-- A copied order is removed from the source or restamped, then its old day is backfilled.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at >= (SELECT coalesce(high_water, '-infinity') FROM watermark) AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
{% if params.backfill %}DELETE FROM orders WHERE updated_at::DATE = DATE '{{ ds }}';{% endif %}
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- wrong live: mark-floored-to-day
-- An order arrives late, stamped before the mark but on the same day, and a live run copies it.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders WHERE
{% if params.backfill %} updated_at::DATE = DATE '{{ ds }}'
{% else %} updated_at::DATE >= (SELECT coalesce(high_water, '-infinity') FROM watermark)::DATE AND updated_at < DATE '{{ ds }}' + 1
{% endif %};
MERGE INTO orders t USING batch s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET status = s.status, updated_at = s.updated_at
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.status, s.updated_at);
{% if not params.backfill %}
UPDATE watermark SET high_water = greatest(high_water, (SELECT max(updated_at) FROM batch));
{% endif %}
COMMIT;

-- right: flag-in-sql-mark-first
CREATE OR REPLACE TABLE my_batch AS SELECT s.* FROM src_orders AS s, watermark AS w
WHERE s.updated_at::DATE <= DATE '{{ ds }}'
  AND CASE WHEN {{ params.backfill }} THEN s.updated_at::DATE = DATE '{{ ds }}' ELSE w.high_water IS NULL OR s.updated_at >= w.high_water END;
BEGIN;
UPDATE watermark SET high_water = greatest(high_water, (SELECT max(updated_at) FROM my_batch)) WHERE NOT {{ params.backfill }};
DELETE FROM orders WHERE order_id IN (SELECT order_id FROM my_batch);
INSERT INTO orders SELECT * FROM my_batch;
COMMIT;

-- right: replace-both-tables
CREATE TEMP TABLE batch AS SELECT * FROM src_orders
WHERE updated_at < DATE '{{ ds }}' + 1
  AND updated_at >= {% if params.backfill %}DATE '{{ ds }}'{% else %}(SELECT coalesce(high_water, '-infinity') FROM watermark){% endif %};
BEGIN;
CREATE OR REPLACE TABLE orders AS SELECT * FROM batch UNION ALL SELECT * FROM orders ANTI JOIN batch USING (order_id);
{% if not params.backfill %}
CREATE OR REPLACE TABLE watermark AS
SELECT coalesce((SELECT max(updated_at) FROM batch), high_water) AS high_water FROM watermark;
{% endif %}
COMMIT;

-- wrong carries-on: mark-from-target-up-to-ds
-- A backfill copies an order ahead of the mark, the order leaves the source or is restamped later, and the live run then reaches that day.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders
WHERE updated_at < DATE '{{ ds }}' + 1
  AND updated_at >= {% if params.backfill %}DATE '{{ ds }}'{% else %}(SELECT coalesce(high_water, '-infinity') FROM watermark){% endif %};
MERGE INTO orders AS t USING (
    SELECT * FROM batch
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
{% if not params.backfill %}
UPDATE watermark SET high_water = greatest(high_water, (SELECT max(updated_at) FROM orders WHERE updated_at < DATE '{{ ds }}' + 1));
{% endif %}
COMMIT;

-- wrong day: never-replaces-a-newer-row
-- An order's stamp is corrected to an earlier one, and a run covers that stamp.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders
WHERE updated_at < DATE '{{ ds }}' + 1
  AND updated_at >= {% if params.backfill %}DATE '{{ ds }}'{% else %}(SELECT coalesce(high_water, '-infinity') FROM watermark){% endif %};
MERGE INTO orders AS t USING (
    SELECT * FROM batch
) AS s ON t.order_id = s.order_id
WHEN MATCHED AND s.updated_at >= t.updated_at THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- wrong day: backfill-replaces-its-day
-- A copied order leaves the source or is restamped on another day, and its old day is backfilled.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders
WHERE updated_at < DATE '{{ ds }}' + 1
  AND updated_at >= {% if params.backfill %}DATE '{{ ds }}'{% else %}(SELECT coalesce(high_water, '-infinity') FROM watermark){% endif %};
{% if params.backfill %}
DELETE FROM orders WHERE updated_at::DATE = DATE '{{ ds }}';
{% endif %}
MERGE INTO orders AS t USING (
    SELECT * FROM batch
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

-- wrong carries-on: mark-from-changed-rows-only
-- A backfill has already copied the day that the live run then covers: the mark does not advance.
BEGIN;
CREATE TEMP TABLE batch AS SELECT * FROM src_orders
WHERE updated_at < DATE '{{ ds }}' + 1
  AND updated_at >= {% if params.backfill %}DATE '{{ ds }}'{% else %}(SELECT coalesce(high_water, '-infinity') FROM watermark){% endif %}
EXCEPT SELECT * FROM orders;
MERGE INTO orders AS t USING (
    SELECT * FROM batch
) AS s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
{% if not params.backfill %}
UPDATE watermark SET high_water = coalesce((SELECT max(updated_at) FROM batch), high_water);
{% endif %}
COMMIT;

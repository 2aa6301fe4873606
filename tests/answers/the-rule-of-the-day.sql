-- right: nested-case
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- right: jinja-branch
{% if ds < '2026-03-03' %}{% set fee, free = '2.50', '10.00' %}{% else %}{% set fee, free = '3.00', '12.00' %}{% endif %}
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, if(amount >= {{ free }}, 0, {{ fee }})
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- right: own-rules-table-asof
CREATE OR REPLACE TABLE my_fee_rules AS
FROM (VALUES (DATE '0001-01-01', 2.50, 10.00), (DATE '2026-03-03', 3.00, 12.00)) v(since, charge, free_at);
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, charge * (amount < free_at)::INTEGER
FROM stg_orders o ASOF JOIN my_fee_rules r ON o.order_date >= r.since WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- right: one-merge
MERGE INTO delivery_fees t
USING (SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END AS fee FROM stg_orders WHERE order_date = DATE '{{ ds }}') s ON false
WHEN NOT MATCHED BY SOURCE AND t.order_date = DATE '{{ ds }}' THEN DELETE
WHEN NOT MATCHED THEN INSERT VALUES (s.order_id, s.order_date, s.fee);

-- right: build-and-swap
CREATE OR REPLACE TABLE my_next_fees AS FROM delivery_fees WHERE order_date <> DATE '{{ ds }}';
INSERT INTO my_next_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
BEGIN;
DROP TABLE delivery_fees;
ALTER TABLE my_next_fees RENAME TO delivery_fees;
COMMIT;

-- wrong old-rule: wall-clock-rule
-- A day before 3 March is backfilled after 3 March.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN now()::DATE < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong new-rule: changes-a-day-late
-- An order under 12.00 on 3 March itself.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date <= DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong old-rule: one-threshold
-- An order of 11.00 before 3 March.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 12 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong crash: no-transaction
-- A rerun crashes after the DELETE.
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';

-- wrong old-rule: case-falls-through
-- An order of 10.00 to 11.99 before 3 March pays 3.00.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' AND amount < 10 THEN 2.50 WHEN amount < 12 THEN 3.00 ELSE 0 END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong old-rule: old-threshold-inclusive
-- An order of exactly 10.00 before 3 March.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount <= 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong new-rule: ignores-the-year
-- A day in December 2025 or January 2027.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN strftime(order_date, '%m-%d') < '03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong new-rule: distinct-fees
-- Two identical order rows on one day.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT DISTINCT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong new-rule: empty-day-kept
-- A loaded day becomes empty in staging and is rerun.
BEGIN;
DELETE FROM delivery_fees WHERE order_date IN (SELECT order_date FROM stg_orders WHERE order_date = DATE '{{ ds }}');
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: also-deletes-by-id
-- The same order_id is on two different days and both are run.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}'
  OR order_id IN (SELECT order_id FROM stg_orders WHERE order_date = DATE '{{ ds }}');
INSERT INTO delivery_fees
SELECT order_id, order_date, CASE WHEN order_date < DATE '2026-03-03' THEN (CASE WHEN amount < 10 THEN 2.50 ELSE 0 END)
     ELSE (CASE WHEN amount < 12 THEN 3.00 ELSE 0 END) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- right: jinja-picks-the-rule
{% set fee, free_from = ('2.50', '10.00') if ds_nodash | int < 20260303 else ('3.00', '12.00') %}
CREATE OR REPLACE TABLE delivery_fees_next AS SELECT * FROM delivery_fees WHERE order_date <> DATE '{{ ds }}';
INSERT INTO delivery_fees_next
SELECT order_id, order_date, if(amount >= {{ free_from }}, 0, {{ fee }}) FROM stg_orders WHERE order_date = DATE '{{ ds }}';
BEGIN;
DROP TABLE delivery_fees;
ALTER TABLE delivery_fees_next RENAME TO delivery_fees;
COMMIT;

-- right: own-rules-table
CREATE TABLE IF NOT EXISTS fee_rules (valid_from DATE PRIMARY KEY, fee DECIMAL(10,2), free_from DECIMAL(10,2));
INSERT INTO fee_rules VALUES (DATE '0001-01-01', 2.50, 10.00), (DATE '2026-03-03', 3.00, 12.00) ON CONFLICT DO NOTHING;
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT o.order_id, o.order_date, r.fee * (o.amount < r.free_from)::INTEGER
FROM stg_orders AS o ASOF JOIN fee_rules AS r ON o.order_date >= r.valid_from
WHERE o.order_date = DATE '{{ ds }}';
COMMIT;

-- wrong old-rule: old-threshold-exclusive
-- An order of exactly 10.00 dated before 3 March 2026.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date,
       CASE WHEN order_date < DATE '2026-03-03' THEN if(amount <= 10.00, 2.50, 0) ELSE if(amount < 12.00, 3.00, 0) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong new-rule: ignores-the-year-too
-- An order dated in December 2025, or in January 2027.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT order_id, order_date,
       CASE WHEN strftime(order_date, '%m-%d') < '03-03' THEN if(amount < 10.00, 2.50, 0) ELSE if(amount < 12.00, 3.00, 0) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong untouched: also-deletes-by-id-too
-- The same order_id is on two days, and both are run.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}'
   OR order_id IN (SELECT order_id FROM stg_orders WHERE order_date = DATE '{{ ds }}');
INSERT INTO delivery_fees
SELECT order_id, order_date,
       CASE WHEN order_date < DATE '2026-03-03' THEN if(amount < 10.00, 2.50, 0) ELSE if(amount < 12.00, 3.00, 0) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

-- wrong new-rule: distinct-rows
-- A day has the same order_id twice, with the same fee.
BEGIN;
DELETE FROM delivery_fees WHERE order_date = DATE '{{ ds }}';
INSERT INTO delivery_fees
SELECT DISTINCT order_id, order_date,
       CASE WHEN order_date < DATE '2026-03-03' THEN if(amount < 10.00, 2.50, 0) ELSE if(amount < 12.00, 3.00, 0) END
FROM stg_orders WHERE order_date = DATE '{{ ds }}';
COMMIT;

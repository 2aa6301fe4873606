-- right: rerun-doubles
-- Paid after delivery, so the rerun does not clear the first copy.
INSERT INTO stg_orders VALUES (1, '2026-03-01', '2026-03-02', 4.50);
CALL run('2026-03-02');
CALL run('2026-03-02');

-- right: delivery-day-erases
-- Paid in advance: the run of the delivery day deletes the earlier payment.
insert into stg_orders (amount, paid_on, delivered_on, order_id)
values (12, date '2026-03-02', date '2026-03-03', 7);
call run('2026-03-02');
call run('2026-03-03');

-- right: backfill-erases
-- A backfill of the earlier delivery day deletes the payment.
INSERT INTO stg_orders SELECT 3, d, d + 30, 9.99 FROM (SELECT DATE '2026-03-01' AS d);
/* payment day first; then the backfill */
CALL run('2026-03-31');
CALL run( '2026-03-01' )

-- wrong breaks: same-day
-- Harmless: delivery and payment share a day.
INSERT INTO stg_orders VALUES (1, '2026-03-02', '2026-03-02', 4.50);
CALL run('2026-03-02');
CALL run('2026-03-02');

-- wrong breaks: delivery-day-first
-- Harmless: the delivery day runs before there is anything to delete.
INSERT INTO stg_orders VALUES (1, '2026-03-01', '2026-03-02', 4.50);
CALL run('2026-03-01');
CALL run('2026-03-02');

-- wrong legal: null-delivery
-- Illegal: delivered_on may not be NULL.
INSERT INTO stg_orders VALUES (1, NULL, '2026-03-02', 4.50);
CALL run('2026-03-02');
CALL run('2026-03-02');

-- wrong small: three-runs
-- Too large: 3 runs.
INSERT INTO stg_orders VALUES (1, '2026-03-01', '2026-03-02', 4.50);
CALL run('2026-03-01');
CALL run('2026-03-02');
CALL run('2026-03-02');

-- wrong small: insert-then-remove
-- Too large: the insert and the later delete are 2 rows written.
INSERT INTO stg_orders VALUES (1, '2026-03-01', '2026-03-02', 4.50);
CALL run('2026-03-02');
DELETE FROM stg_orders;
CALL run('2026-03-02');

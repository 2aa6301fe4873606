-- right: same-amount
-- Two different sales of the same amount in one store collapse.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', 'Harbour', 4.50), (2, '2026-03-02 10:00', 'Harbour', 4.50);
CALL run('2026-03-02');

-- right: same-id-null-store
-- Rows that differ only in time are different sales, and store may be NULL.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', NULL, 4.50);
INSERT INTO stg_sales SELECT * REPLACE (sold_at + INTERVAL 1 SECOND AS sold_at) FROM stg_sales;
CALL run('2026-03-02');

-- right: from-range
-- Two generated rows that differ only in id collapse.
INSERT INTO stg_sales SELECT i, TIMESTAMP '2026-04-15 00:00:00', 'St Mary''s; upstairs', 0.01 FROM range(1, 3) t(i);
CALL run('2026-04-15');

-- wrong breaks: true-duplicate
-- Harmless: identical rows are one sale.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', 'Harbour', 4.50), (1, '2026-03-02 09:00', 'Harbour', 4.50);
CALL run('2026-03-02');

-- wrong breaks: zero-amounts
-- Harmless: two sales of 0.00 collapse, but the sum is the same.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', 'Harbour', 0), (2, '2026-03-02 09:00', 'Harbour', 0);
CALL run('2026-03-02');

-- wrong small: three-rows
-- Too large: 3 rows written.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', 'Harbour', 4.50), (2, '2026-03-02 09:00', 'Harbour', 4.50), (3, '2026-03-02 09:00', 'Harbour', 4.50);
CALL run('2026-03-02');

-- wrong legal: null-id
-- Illegal: sale_id may not be NULL.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', 'Harbour', 4.50), (NULL, '2026-03-02 09:00', 'Harbour', 4.50);
CALL run('2026-03-02');

-- wrong breaks: runs-another-day
-- Harmless: the run is for a day with no sales.
INSERT INTO stg_sales VALUES (1, '2026-03-02 09:00', 'Harbour', 4.50), (2, '2026-03-02 09:00', 'Harbour', 4.50);
CALL run('2026-03-03');

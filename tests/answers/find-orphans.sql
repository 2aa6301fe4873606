-- right: not-exists
-- NOT EXISTS, with guests left out.
SELECT order_id, customer_id FROM orders
WHERE customer_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM customers AS c WHERE c.customer_id = orders.customer_id);

-- right: except-all-rows
-- Takes the matched orders away from the orders that name a customer.
SELECT order_id, customer_id FROM orders
WHERE customer_id IS NOT NULL
EXCEPT
SELECT order_id, customer_id FROM orders JOIN customers USING (customer_id);

-- right: join-to-missing-ids
-- Finds the missing ids with EXCEPT; the join back drops NULL.
SELECT order_id, customer_id FROM orders
JOIN (SELECT customer_id FROM orders EXCEPT SELECT customer_id FROM customers) AS missing USING (customer_id);

-- right: union-and-window
-- Stacks both tables and keeps the ids whose partition has no customer row.
SELECT order_id, customer_id
FROM (SELECT order_id, customer_id, false AS known FROM orders
      UNION ALL SELECT NULL, customer_id, true FROM customers)
WHERE customer_id IS NOT NULL
QUALIFY NOT bool_or(known) OVER (PARTITION BY customer_id);

-- wrong guests: guests-reported
-- A guest order is reported as an orphan.
SELECT order_id, customer_id FROM orders
ANTI JOIN customers USING (customer_id);

-- wrong guests: not-in-filtered
-- With customers empty, NULL NOT IN () is true and guests are reported.
SELECT order_id, customer_id FROM orders
WHERE customer_id NOT IN (SELECT customer_id FROM customers WHERE customer_id IS NOT NULL);

-- wrong orphans: tests-the-name
-- An order whose customer exists with a NULL name is reported.
SELECT o.order_id, o.customer_id FROM orders AS o
LEFT JOIN customers AS c ON c.customer_id = o.customer_id
WHERE c.name IS NULL AND o.customer_id IS NOT NULL;

-- wrong blank: outer-null-filter-only
-- One NULL customer_id in customers hides every orphan.
SELECT order_id, customer_id FROM orders
WHERE customer_id IS NOT NULL AND customer_id NOT IN (SELECT customer_id FROM customers);

-- wrong blank: not-exactly-one
-- An order whose customer is listed twice is reported.
SELECT order_id, customer_id FROM orders
WHERE customer_id IS NOT NULL
  AND (SELECT count(*) FROM customers AS c WHERE c.customer_id = orders.customer_id) <> 1;

-- wrong orphans: one-per-customer
-- Two orders of one missing customer give only one row.
SELECT min(order_id) AS order_id, customer_id FROM orders
WHERE customer_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM customers AS c WHERE c.customer_id = orders.customer_id)
GROUP BY customer_id;

-- wrong orphans: list-of-nothing
-- With customers empty, list() is NULL and no orphan is reported.
SELECT order_id, customer_id FROM orders
WHERE NOT list_contains((SELECT list(customer_id) FROM customers), customer_id);

-- wrong blank: zero-sentinel
-- A NULL id in customers hides an orphan whose customer_id is 0.
SELECT order_id, customer_id FROM orders
WHERE customer_id IS NOT NULL
  AND customer_id NOT IN (SELECT coalesce(customer_id, 0) FROM customers);

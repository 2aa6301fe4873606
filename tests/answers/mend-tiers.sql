-- right: both-sides
-- Normalises both addresses.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON lower(trim(c.email)) = lower(trim(o.email));
COMMIT;

-- right: scalar-lookup-nocase
-- One statement, with a scalar lookup under a case-blind collation.
CREATE OR REPLACE TABLE order_tiers AS
SELECT order_id, ifnull((SELECT c.tier FROM customers c
    WHERE ltrim(rtrim(c.email)) COLLATE NOCASE = ltrim(rtrim(o.email))), 'guest') AS tier
FROM stg_orders o;

-- right: guests-then-members
-- An anti join loads the guests and an inner join the rest, on a macro key.
CREATE TEMP MACRO addr(e) AS upper(regexp_replace(e, '^ +| +$', '', 'g'));
BEGIN;
TRUNCATE order_tiers;
INSERT INTO order_tiers SELECT order_id, 'guest' FROM stg_orders o ANTI JOIN customers c ON addr(o.email) = addr(c.email);
INSERT INTO order_tiers SELECT order_id, tier FROM stg_orders o JOIN customers c ON addr(o.email) = addr(c.email);
COMMIT;

-- wrong spelling: customer-not-trimmed
-- Customer 'ada@x.com ' does not match order 'ada@x.com'.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON lower(c.email) = lower(trim(o.email));
COMMIT;

-- wrong spelling: customer-not-lowered
-- Customer 'Ada@x.com' does not match order 'ada@x.com'.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON trim(c.email) = lower(trim(o.email));
COMMIT;

-- wrong tidy: ilike-wildcard
-- Order 'a_b@x.com' gets the tier of customer 'a.b@x.com'.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON trim(c.email) ILIKE trim(o.email);
COMMIT;

-- wrong tidy: strips-inner-spaces
-- Order 'a da@x.com' gets the tier of customer 'ada@x.com'.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON lower(replace(c.email, ' ', '')) = lower(replace(o.email, ' ', ''));
COMMIT;

-- wrong tidy: distinct-orders
-- A repeated order row gives one row instead of two.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT DISTINCT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON lower(trim(c.email)) = lower(trim(o.email));
COMMIT;

-- wrong tidy: not-in-loses-null
-- With any customer present, an order with a NULL email is dropped.
BEGIN;
DELETE FROM order_tiers;
INSERT INTO order_tiers
SELECT order_id, tier FROM stg_orders o JOIN customers c ON lower(trim(c.email)) = lower(trim(o.email))
UNION ALL
SELECT order_id, 'guest' FROM stg_orders
WHERE lower(trim(email)) NOT IN (SELECT lower(trim(email)) FROM customers);
COMMIT;

-- wrong crash: no-transaction
-- On a rerun, a crash after DELETE leaves order_tiers empty.
DELETE FROM order_tiers;
INSERT INTO order_tiers (order_id, tier)
SELECT o.order_id, coalesce(c.tier, 'guest')
FROM stg_orders AS o
LEFT JOIN customers AS c ON lower(trim(c.email)) = lower(trim(o.email));

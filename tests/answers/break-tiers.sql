-- right: customer-capital
-- The customer's address has a capital, so the order becomes a guest's.
INSERT INTO customers VALUES ('Ada@example.com', 'gold');
INSERT INTO stg_orders VALUES (1, 'ada@example.com');
CALL run('2026-03-02');

-- right: customer-space
-- The customer's address ends in a space.
INSERT INTO stg_orders VALUES (1, 'ada@example.com');
INSERT INTO customers (tier, email) SELECT 'silver', email || ' ' FROM stg_orders;
CALL run('2026-03-02');

-- right: identical-capitals
-- Both addresses are the very same capitals, and only one side is lowered.
{% set address = 'bob@example.com' | upper %}
INSERT INTO customers VALUES ('{{ address }}', 'gold');
INSERT INTO stg_orders VALUES (1, '{{ address }}');
CALL run('2026-03-02');

-- wrong breaks: order-side-only
-- Harmless: the load does normalise the order's address.
INSERT INTO customers VALUES ('ada@example.com', 'gold');
INSERT INTO stg_orders VALUES (1, ' ADA@example.com ');
CALL run('2026-03-02');

-- wrong breaks: tier-is-guest
-- Harmless: the match is missed, but the customer's tier is 'guest' anyway.
INSERT INTO customers VALUES ('Ada@example.com', 'guest');
INSERT INTO stg_orders VALUES (1, 'ada@example.com');
CALL run('2026-03-02');

-- wrong legal: null-tier
-- Illegal: tier may not be NULL.
INSERT INTO customers VALUES ('Ada@example.com', NULL);
INSERT INTO stg_orders VALUES (1, 'ada@example.com');
CALL run('2026-03-02');

-- wrong legal: not-ascii
-- Illegal: addresses are plain ASCII.
INSERT INTO customers VALUES ('Zoë@example.com', 'gold');
INSERT INTO stg_orders VALUES (1, 'Zoë@example.com');
CALL run('2026-03-02');

-- wrong legal: duplicate-customer
-- Illegal and too large: two customers share an address, and 3 rows are written.
INSERT INTO customers VALUES ('ada@example.com', 'gold');
INSERT INTO customers VALUES ('ada@example.com', 'silver');
INSERT INTO stg_orders VALUES (1, 'ada@example.com');
CALL run('2026-03-02');

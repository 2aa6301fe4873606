-- right: guard-on-valid-from
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier AND t.valid_from < DATE '{{ ds }}';
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;

-- right: one-merge
MERGE INTO tier_history AS t
USING (
    WITH c AS (
        SELECT s.member_id, s.tier, o.member_id IS NOT NULL AS known
        FROM stg_members s LEFT JOIN tier_history o ON o.member_id = s.member_id AND o.valid_to IS NULL
        WHERE o.member_id IS NULL OR (o.tier IS DISTINCT FROM s.tier AND o.valid_from < DATE '{{ ds }}')
    )
    SELECT member_id, tier, true AS closing FROM c WHERE known
    UNION ALL SELECT member_id, tier, false FROM c
) AS s ON s.closing AND t.member_id = s.member_id AND t.valid_to IS NULL
WHEN MATCHED THEN UPDATE SET valid_to = DATE '{{ ds }}'
WHEN NOT MATCHED THEN INSERT VALUES (s.member_id, s.tier, DATE '{{ ds }}', NULL);

-- right: ledger-after-commit
CREATE TABLE IF NOT EXISTS days_done (d DATE PRIMARY KEY);
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier AND DATE '{{ ds }}' NOT IN (SELECT d FROM days_done);
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;
INSERT OR IGNORE INTO days_done VALUES (DATE '{{ ds }}');

-- right: rebuild-from-log
CREATE TABLE IF NOT EXISTS member_log (member_id INTEGER, tier VARCHAR, d DATE, PRIMARY KEY (member_id, d));
INSERT OR IGNORE INTO member_log SELECT member_id, tier, DATE '{{ ds }}' FROM stg_members;
CREATE OR REPLACE TABLE tier_history AS
SELECT member_id, tier, d AS valid_from, lead(d) OVER (PARTITION BY member_id ORDER BY d) AS valid_to
FROM (
    SELECT * FROM member_log WINDOW w AS (PARTITION BY member_id ORDER BY d)
    QUALIFY row_number() OVER w = 1 OR tier IS DISTINCT FROM lag(tier) OVER w
);

-- wrong replay: no-replay-guard
-- An old day is replayed after the member changed tier.
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier;
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;

-- wrong history: plain-inequality
-- A tier changes to or from NULL.
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier <> s.tier AND t.valid_from < DATE '{{ ds }}';
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;

-- wrong crash: no-transaction
-- A crash after the UPDATE on a day when a tier changes.
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier AND t.valid_from < DATE '{{ ds }}';
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);

-- wrong returns: never-returns-to-a-tier
-- A member goes gold, silver, gold.
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier AND t.valid_from < DATE '{{ ds }}';
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.tier IS NOT DISTINCT FROM s.tier);
COMMIT;

-- wrong replay: replay-seen-by-own-rows
-- A day that changed nothing for anyone is replayed after a later change.
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier AND NOT EXISTS (SELECT 1 FROM tier_history h WHERE h.valid_from = DATE '{{ ds }}');
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;

-- wrong history: blank-equals-null
-- A tier changes from NULL to '' or back.
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND coalesce(t.tier, '') <> coalesce(s.tier, '') AND t.valid_from < DATE '{{ ds }}';
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;

-- wrong history: recloses-old-rows
-- A member changes tier twice: the second change also moves the end of the first closed row, if its tier differs.
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}' FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.tier IS DISTINCT FROM s.tier AND EXISTS (SELECT 1 FROM tier_history o WHERE o.member_id = s.member_id AND o.valid_to IS NULL AND o.valid_from < DATE '{{ ds }}' AND o.tier IS DISTINCT FROM s.tier);
INSERT INTO tier_history SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history t WHERE t.member_id = s.member_id AND t.valid_to IS NULL);
COMMIT;

-- wrong history: log-drops-first-null
-- A new member arrives with a NULL tier.
CREATE TABLE IF NOT EXISTS member_log (member_id INTEGER, tier VARCHAR, d DATE, PRIMARY KEY (member_id, d));
INSERT OR IGNORE INTO member_log SELECT member_id, tier, DATE '{{ ds }}' FROM stg_members;
CREATE OR REPLACE TABLE tier_history AS
SELECT member_id, tier, d AS valid_from, lead(d) OVER (PARTITION BY member_id ORDER BY d) AS valid_to
FROM (
    SELECT * FROM member_log WINDOW w AS (PARTITION BY member_id ORDER BY d)
    QUALIFY tier IS DISTINCT FROM lag(tier) OVER w
);

-- right: observations-and-rebuild
CREATE TABLE IF NOT EXISTS tier_seen (member_id INTEGER, day DATE, tier VARCHAR, PRIMARY KEY (member_id, day));
INSERT INTO tier_seen SELECT member_id, DATE '{{ ds }}', tier FROM stg_members ON CONFLICT DO NOTHING;
CREATE OR REPLACE TABLE tier_history AS
SELECT member_id, tier, day AS valid_from, lead(day) OVER (PARTITION BY member_id ORDER BY day) AS valid_to
FROM (
    SELECT * FROM tier_seen
    WINDOW w AS (PARTITION BY member_id ORDER BY day)
    QUALIFY row_number() OVER w = 1 OR tier IS DISTINCT FROM lag(tier) OVER w
);

-- right: ledger-written-after-commit
CREATE TABLE IF NOT EXISTS days_done (day DATE PRIMARY KEY);
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}'
FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier
  AND DATE '{{ ds }}' NOT IN (SELECT day FROM days_done);
INSERT INTO tier_history
SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history AS t WHERE t.member_id = s.member_id AND t.valid_to IS NULL)
  AND DATE '{{ ds }}' NOT IN (SELECT day FROM days_done);
COMMIT;
INSERT INTO days_done VALUES (DATE '{{ ds }}') ON CONFLICT DO NOTHING;

-- wrong replay: remembers-only-the-last-day
-- An earlier day is replayed after a later day has changed the member's tier.
BEGIN;
CREATE TABLE IF NOT EXISTS last_run (day DATE);
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}'
FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier
  AND DATE '{{ ds }}' NOT IN (SELECT day FROM last_run);
INSERT INTO tier_history
SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history AS t WHERE t.member_id = s.member_id AND t.valid_to IS NULL)
  AND DATE '{{ ds }}' NOT IN (SELECT day FROM last_run);
DELETE FROM last_run;
INSERT INTO last_run VALUES (DATE '{{ ds }}');
COMMIT;

-- wrong crash: ledger-written-first
-- A crash after the ledger insert: the retry takes the day for done.
CREATE TABLE IF NOT EXISTS days_done (day DATE PRIMARY KEY);
CREATE TEMP TABLE todo AS SELECT DATE '{{ ds }}' NOT IN (SELECT day FROM days_done) AS fresh;
INSERT INTO days_done VALUES (DATE '{{ ds }}') ON CONFLICT DO NOTHING;
BEGIN;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}'
FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier
  AND (SELECT fresh FROM todo);
INSERT INTO tier_history
SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history AS t WHERE t.member_id = s.member_id AND t.valid_to IS NULL)
  AND (SELECT fresh FROM todo);
COMMIT;

-- wrong returns: ledger-by-batch-content
-- A new day's batch is identical to an earlier day's, with a change between: gold, silver, gold.
BEGIN;
CREATE TABLE IF NOT EXISTS batches_done (digest VARCHAR PRIMARY KEY);
CREATE TEMP TABLE this_batch AS SELECT md5(coalesce(list((member_id, tier) ORDER BY member_id)::VARCHAR, '')) AS digest FROM stg_members;
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}'
FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND t.tier IS DISTINCT FROM s.tier
  AND NOT EXISTS (SELECT 1 FROM batches_done JOIN this_batch USING (digest));
INSERT INTO tier_history
SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history AS t WHERE t.member_id = s.member_id AND t.valid_to IS NULL)
  AND NOT EXISTS (SELECT 1 FROM batches_done JOIN this_batch USING (digest));
INSERT INTO batches_done SELECT digest FROM this_batch ON CONFLICT DO NOTHING;
COMMIT;

-- wrong history: blank-tier-equals-null
-- A tier goes from NULL to '', or back.
BEGIN;
CREATE TABLE IF NOT EXISTS days_done (day DATE PRIMARY KEY);
UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}'
FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL AND coalesce(t.tier, '') <> coalesce(s.tier, '')
  AND DATE '{{ ds }}' NOT IN (SELECT day FROM days_done);
INSERT INTO tier_history
SELECT member_id, tier, DATE '{{ ds }}', NULL FROM stg_members AS s
WHERE NOT EXISTS (SELECT 1 FROM tier_history AS t WHERE t.member_id = s.member_id AND t.valid_to IS NULL)
  AND DATE '{{ ds }}' NOT IN (SELECT day FROM days_done);
INSERT INTO days_done VALUES (DATE '{{ ds }}') ON CONFLICT DO NOTHING;
COMMIT;

-- right: walk-down
-- Follows readers to any depth, and tests each slice's latest success.
WITH RECURSIVE tainted(run_id) AS (
    SELECT $run_id::INTEGER
    UNION
    SELECT i.run_id FROM run_inputs i JOIN tainted t ON i.input_run_id = t.run_id
)
SELECT target, day FROM run_log
WHERE outcome = 'success'
GROUP BY target, day
HAVING max(run_id) IN (SELECT run_id FROM tainted);

-- right: walk-up
-- Starts from each slice's current run and looks for the bad run among its ancestors.
WITH RECURSIVE ancestry AS (
    (SELECT DISTINCT ON (target, day) target, day, run_id AS ancestor
     FROM run_log WHERE outcome = 'success' ORDER BY target, day, run_id DESC)
    UNION
    SELECT a.target, a.day, i.input_run_id
    FROM ancestry a JOIN run_inputs i ON i.run_id = a.ancestor
)
SELECT target, day FROM ancestry WHERE ancestor = {{ params.run_id }};

-- right: fold-over-edges
-- No recursion: a fold over the edges in run order, since inputs are always earlier.
WITH edges AS (
    SELECT list([run_id, input_run_id] ORDER BY run_id) AS es FROM run_inputs
), tainted AS (
    SELECT unnest(list_reduce(
        list_concat([[$run_id::INTEGER]], coalesce(es, [])),
        lambda seen, e: CASE WHEN list_contains(seen, e[2]) THEN list_append(seen, e[1]) ELSE seen END
    )) AS run_id FROM edges
)
SELECT r.target, r.day FROM run_log r SEMI JOIN tainted USING (run_id)
WHERE r.outcome = 'success' AND NOT EXISTS (
    SELECT 1 FROM run_log n
    WHERE n.target = r.target AND n.day = r.day AND n.outcome = 'success' AND n.run_id > r.run_id);

-- wrong far: two-hops
-- Misses run 4 in the chain 1, 2, 3, 4, where 4 is a seven_days run that read run 3.
WITH one AS (SELECT run_id FROM run_inputs WHERE input_run_id = $run_id),
two AS (SELECT run_id FROM run_inputs WHERE input_run_id IN (FROM one)),
tainted AS (SELECT $run_id AS run_id UNION FROM one UNION FROM two)
SELECT target, day FROM run_log
WHERE outcome = 'success'
GROUP BY target, day
HAVING max(run_id) IN (SELECT run_id FROM tainted);

-- wrong sound: ever-tainted
-- Lists the sales slice of bad run 1 though clean run 2 has replaced it.
WITH RECURSIVE tainted(run_id) AS (
    SELECT $run_id::INTEGER
    UNION
    SELECT i.run_id FROM run_inputs i JOIN tainted t ON i.input_run_id = t.run_id
)
SELECT DISTINCT target, day FROM run_log JOIN tainted USING (run_id) WHERE outcome = 'success';

-- wrong far: latest-of-any-outcome
-- Misses the slice of bad run 1 when a later run of it failed.
WITH RECURSIVE tainted(run_id) AS (
    SELECT $run_id::INTEGER
    UNION
    SELECT i.run_id FROM run_inputs i JOIN tainted t ON i.input_run_id = t.run_id
)
SELECT target, day FROM run_log
GROUP BY target, day
HAVING max(run_id) IN (SELECT run_id FROM tainted);

-- wrong near: forgets-the-bad-run
-- With only bad run 1 in the log, its own slice is not listed.
WITH RECURSIVE tainted(run_id) AS (
    SELECT run_id FROM run_inputs WHERE input_run_id = $run_id
    UNION
    SELECT i.run_id FROM run_inputs i JOIN tainted t ON i.input_run_id = t.run_id
)
SELECT target, day FROM run_log
WHERE outcome = 'success'
GROUP BY target, day
HAVING max(run_id) IN (SELECT run_id FROM tainted);

-- wrong sound: once-per-path
-- Run 4 read tainted runs 2 and 3, and its slice is listed twice.
WITH RECURSIVE tainted(run_id) AS (
    SELECT $run_id::INTEGER
    UNION ALL
    SELECT i.run_id FROM run_inputs i JOIN tainted t ON i.input_run_id = t.run_id
)
SELECT target, day FROM tainted JOIN run_log USING (run_id)
WHERE run_id IN (SELECT max(run_id) FROM run_log WHERE outcome = 'success' GROUP BY target, day);

-- wrong far: walks-current-runs-only
-- Chain 1, 2, 3, then clean runs 4 and 5 replace 1 and 2: the slice of run 3 is missed.
WITH RECURSIVE latest AS (
    SELECT target, day, max(run_id) AS run_id FROM run_log WHERE outcome = 'success' GROUP BY ALL
), tainted(run_id) AS (
    SELECT $run_id::INTEGER
    UNION
    SELECT i.run_id FROM run_inputs i
    JOIN tainted t ON i.input_run_id = t.run_id
    JOIN latest l ON l.run_id = i.run_id
)
SELECT target, day FROM latest WHERE run_id IN (FROM tainted);

-- wrong far: started-counts-as-written
-- Misses the slice of bad run 1 when a later run of it is still 'started'.
WITH RECURSIVE tainted(run_id) AS (
    SELECT $run_id::INTEGER
    UNION
    SELECT i.run_id FROM run_inputs i JOIN tainted t ON i.input_run_id = t.run_id
)
SELECT target, day FROM run_log
WHERE outcome <> 'failed'
GROUP BY target, day
HAVING max(run_id) IN (SELECT run_id FROM tainted);

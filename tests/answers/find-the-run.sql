-- right: coalesce
-- NULL rejected counts as 0, and both signs are kept.
SELECT run_id, day, rows_in - coalesce(rows_rejected, 0) - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome = 'success'
  AND rows_in <> coalesce(rows_rejected, 0) + rows_out;

-- right: old-and-new-code
-- Runs of old and new code are handled apart, then put together.
WITH ok AS (FROM run_log WHERE (target, outcome) = ('sales', 'success'))
SELECT run_id, day, rows_in - rows_out AS unexplained FROM ok
WHERE rows_rejected IS NULL AND rows_in != rows_out
UNION ALL
SELECT run_id, day, rows_in - rows_out - rows_rejected FROM ok
WHERE rows_in - rows_out != rows_rejected
ORDER BY run_id DESC

-- right: unpivot-ledger
-- The counts become signed ledger entries; UNPIVOT drops the NULL ones.
SELECT run_id, day, sum(CASE kind WHEN 'rows_in' THEN n ELSE -n END)::INTEGER AS unexplained
FROM (UNPIVOT run_log ON rows_in, rows_rejected, rows_out INTO NAME kind VALUE n)
WHERE target = 'sales' AND outcome = 'success'
GROUP BY run_id, day
HAVING unexplained <> 0;

-- wrong found: null-rejected
-- Misses a successful run with in 10, rejected NULL, out 8.
SELECT run_id, day, rows_in - rows_rejected - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome = 'success'
  AND rows_in <> rows_rejected + rows_out;

-- wrong found: coalesce-in-filter-only
-- In 10, rejected NULL, out 8 is listed with NULL instead of 2.
SELECT run_id, day, rows_in - rows_rejected - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome = 'success'
  AND rows_in <> coalesce(rows_rejected, 0) + rows_out;

-- wrong found: losses-only
-- Misses a run with in 10, rejected 0, out 12.
SELECT run_id, day, rows_in - coalesce(rows_rejected, 0) - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome = 'success'
  AND rows_in > coalesce(rows_rejected, 0) + rows_out;

-- wrong innocent: not-failed
-- Lists a 'started' run with in 10, rejected 0, out 4.
SELECT run_id, day, rows_in - coalesce(rows_rejected, 0) - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome <> 'failed'
  AND rows_in <> coalesce(rows_rejected, 0) + rows_out;

-- wrong innocent: every-target
-- Lists a daily_revenue run with in 10, out 1.
SELECT run_id, day, rows_in - coalesce(rows_rejected, 0) - rows_out AS unexplained
FROM run_log
WHERE outcome = 'success'
  AND rows_in <> coalesce(rows_rejected, 0) + rows_out;

-- wrong found: latest-run-only
-- Misses unbalanced run 1 when run 2 has made the same day again.
SELECT run_id, day, rows_in - coalesce(rows_rejected, 0) - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome = 'success'
  AND rows_in <> coalesce(rows_rejected, 0) + rows_out
  AND run_id IN (SELECT max(run_id) FROM run_log WHERE target = 'sales' AND outcome = 'success' GROUP BY day);

-- wrong found: skips-empty-reads
-- Misses a run that read 0 rows and yet wrote 3.
SELECT run_id, day, rows_in - coalesce(rows_rejected, 0) - rows_out AS unexplained
FROM run_log
WHERE target = 'sales' AND outcome = 'success'
  AND rows_in <> coalesce(rows_rejected, 0) + rows_out
  AND rows_in > 0;

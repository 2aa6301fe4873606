"""Ways in which real loads have gone wrong, each made by one edit to a lab's solution."""

import pytest
from known_answers import SOLUTIONS

from runtwice.checker.narrate import as_text
from runtwice.checker.worker import check
from runtwice.exercises import EXERCISES

DS = "DATE '{{ ds }}'"
MARK = "UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_sales);"
NEWEST = "QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1"
DAYS = "SELECT sold_at::DATE FROM stg_sales"
BRACES = """'{{ "{{ ds }}" }}'"""
LIVE_CHANGES = "FROM menu_changes WHERE NOT is_removed"

# The exercise that rejects it, the promise that breaks, and the edits: old text, new text.
INCIDENTS = {
    "null-in-key": ("null-in-the-key", "no-size", {"IS NOT DISTINCT FROM": "="}),
    "duplicate-keys-in-batch": ("latest-order", "once", {NEWEST: ""}),
    "watermark-tie": ("first-run-and-ties", "later", {">=": ">"}),
    "null-watermark-on-empty-target": ("first-run-and-ties", "first-run", {"'-infinity'": "NULL"}),
    "late-commit": ("late-orders", "arrives", {" - INTERVAL 10 MINUTES": ""}),
    "watermark-saved-before-data": (
        "daily-totals",
        "crash",
        {
            MARK: "",
            "BEGIN;": f"CREATE TEMP TABLE old AS FROM watermark; {MARK}",
            "'-infinity') FROM watermark": "'-infinity') FROM old",
            "COMMIT;": "",
        },
    ),
    "watermark-from-wall-clock": (
        "daily-totals",
        "whole",
        {"(SELECT max(updated_at) FROM src_sales)": "now()"},
    ),
    "future-row-poisons-watermark": (
        "poisoned-mark",
        "poisoned",
        {"AND updated_at < TIMESTAMP '{{ data_interval_end }}'": ""},
    ),
    "watermark-precision": (
        "daily-totals",
        "whole",
        {"max(updated_at)": "max(updated_at)::TIMESTAMP(0)"},
    ),
    "dst-day-is-not-24-hours": ("local-day", "clock-change", None),
    "between-end-bound": (
        "replace-a-day",
        "first-run",
        {f"sold_at::DATE = {DS}": f"sold_at BETWEEN {DS} AND {DS}"},
    ),
    "delete-commits-without-insert": ("replace-a-day", "crash", {"BEGIN;": "", "COMMIT;": ""}),
    "empty-batch-leaves-stale-rows": (
        "replace-a-day",
        "changes",
        {"DELETE FROM sales\nWHERE": f"DELETE FROM sales WHERE sold_at::DATE IN ({DAYS}) AND"},
    ),
    "failed-extract-wipes-target": ("empty-or-missing", "kept", {"SELECT error(": "SELECT ("}),
    "row-moves-partition": ("moved-delivery", "once", {"OR order_id": "OR false AND order_id"}),
    "stale-update-wins": ("latest-order", "highest", {"AND batch.version > orders.version": ""}),
    "hard-delete-never-arrives": ("hard-deletes", "gone", {"DELETE FROM": "-- DELETE FROM"}),
    "not-matched-by-source-wipes-history": (
        "bigquery-replace",
        "untouched",
        {f"AND t.tip_date = {DS}": ""},
    ),
    "today-in-a-backfill": ("the-runs-day", "late", {DS: "current_date - 1"}),
    "zero-width-data-interval": ("the-day-just-ended", "midnight", None),
    "field-not-templated": (
        "rerunnable-day",
        "twice",
        {f"{DS};\n\nINSERT": f"refund_date AND refund_date::TEXT = {BRACES}; INSERT"},
    ),
    "dimension-not-as-of": ("revenue-as-of", "as-of", {f"WHERE valid_from <= {DS}": ""}),
    "cumulative-out-of-order": ("running-total", "total", None),
    "scd2-value-returns": (
        "tier-history",
        "returns",
        {"t.valid_to IS NULL\n)": "(t.valid_to IS NULL OR t.tier = s.tier))"},
    ),
    "aggregate-from-partial-group": ("daily-totals", "whole", None),
    "only-one-join-side-watched": (
        "either-side",
        "customers",
        {"greatest(o.updated_at, c.updated_at)": "o.updated_at"},
    ),
    "type-drift-rounds-values": ("strict-casts", "whole", None),
    "soft-delete-filtered-before-merge": (
        "right-on-all-four",
        "duckdb",
        {"FROM menu_changes": LIVE_CHANGES},
    ),
}


@pytest.mark.parametrize("name", INCIDENTS)
def test_an_exercise_rejects_the_incident(name):
    """With no edits listed, the exercise's starter is the incident."""
    exercise, promise, edits = INCIDENTS[name]
    answer = SOLUTIONS[exercise] if edits else EXERCISES[exercise].starter
    for old, new in (edits or {}).items():
        assert old in answer
        answer = answer.replace(old, new)
    verdict = check(EXERCISES[exercise], answer)
    assert promise in {outcome.promise for outcome, _ in verdict.broken}, as_text(verdict)

"""Unit 06, watermarks."""

from runtwice.checker.exercise import Exercise
from runtwice.checker.promise import Breach, Promise, Scene, as_modelled, crash_promise
from runtwice.checker.tables import State
from runtwice.exercises.worlds.late_writes import LateWrites, is_out_of_reach, newest
from runtwice.plumbing.diff import diff


def mirror(scene: Scene) -> State:
    """The source, except that a row out of the load's reach stays as it was."""
    earlier = scene.previous.expected["orders"] if scene.previous else []
    high_water, known = newest(earlier), {row.order_id: row for row in earlier}
    source = scene.sources["src_orders"]
    return {"orders": [known[r.order_id] if is_out_of_reach(r, high_water) else r for r in source]}


def tampered(scene: Scene) -> set[int]:
    pairs = zip(scene.sources["src_orders"], scene.expected["orders"], strict=True)
    return {row.order_id for row, expected in pairs if row != expected}


def all_arrive(scene: Scene) -> Breach | None:
    exempt = tampered(scene)
    return as_modelled("orders", lambda row, _: row.order_id not in exempt)(scene)


def old_rows_stay(scene: Scene) -> Breach | None:
    # A load whose own watermark lags may rightly copy what the model thinks is out of reach.
    marks = [mark for (mark,) in scene.before["watermark"] if mark]
    old = (row for row in scene.sources["src_orders"] if marks and is_out_of_reach(row, min(marks)))
    ids = tampered(scene) & {row.order_id for row in old}
    # An order that the load had wrong before may be put right, but never copied from the source.
    before, after, expected = (
        [row for row in state["orders"] if row.order_id in ids]
        for state in (scene.before, scene.after, scene.expected)
    )
    rows = diff(expected, after)
    return Breach("orders", rows) if rows and diff(before, after) else None


def mark_is_newest(scene: Scene) -> Breach | None:
    stamps = [row for row in scene.after["orders"] if row.updated_at]
    rows = diff([(newest(stamps),)], scene.after["watermark"])
    return Breach("watermark", rows) if rows else None


LATE_ORDERS = Exercise(
    id="late-orders",
    unit=6,
    title="Catch the orders that commit late",
    world=LateWrites(),
    model=mirror,
    promises=(
        Promise(
            "first-run",
            "The first run copies every order",
            all_arrive,
            when=lambda s: not s.previous,
        ),
        Promise("arrives", "After each run, orders equals the source", all_arrive, 3),
        Promise("mark", "high_water is the greatest updated_at in orders", mark_is_newest),
        Promise(
            "incremental",
            "It copies nothing from more than an hour behind the watermark",
            old_rows_stay,
        ),
        crash_promise(points=2, atomic=False),
    ),
    starter="""\
CREATE TEMP TABLE batch AS
SELECT * FROM src_orders
WHERE updated_at > (SELECT coalesce(high_water, '-infinity') FROM watermark);

UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_orders);

MERGE INTO orders USING batch ON orders.order_id = batch.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;""",
    hints=(
        "A write may appear at or behind the watermark. And what does the watermark claim if "
        "the job dies just after saving it?",
        "Reread as far back as a write can be late, boundary included. Save the watermark with "
        "the rows, or after them.",
        "Compare with `>= ... high_water - INTERVAL 10 MINUTES`, and move the `UPDATE` to the end.",
    ),
)

EXERCISES = (LATE_ORDERS,)

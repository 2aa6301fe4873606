"""Unit 04, keyed upserts."""

from collections import Counter

from runtwice.checker.exercise import Exercise
from runtwice.checker.promise import Breach, Promise, Scene, as_modelled, crash_promise
from runtwice.checker.tables import State
from runtwice.exercises.worlds.batches import Batches
from runtwice.plumbing.diff import Diff


def highest_versions(scene: Scene) -> State:
    known = scene.previous.expected["orders"] if scene.previous else []
    by_version = sorted(known + scene.sources["order_changes"], key=lambda row: row.version)
    return {"orders": list({row.order_id: row for row in by_version}.values())}


def copies(scene: Scene) -> Counter[int]:
    return Counter(row.order_id for row in scene.after["orders"])


def all_arrive(scene: Scene) -> Breach | None:
    held = copies(scene)
    return as_modelled("orders", lambda row, _: held[row.order_id] == 0)(scene)


def one_row_each(scene: Scene) -> Breach | None:
    held = copies(scene)
    return as_modelled("orders", lambda row, _: held[row.order_id] > 1)(scene)


def highest_wins(scene: Scene) -> Breach | None:
    expected, actual = set(scene.expected["orders"]), set(scene.after["orders"])
    if extra := [row for row in scene.after["orders"] if row not in expected]:
        wrong = {row.order_id for row in extra}
        missing = [r for r in scene.expected["orders"] if r.order_id in wrong and r not in actual]
        return Breach("orders", Diff(missing, extra))
    return None


LATEST_ORDER = Exercise(
    id="latest-order",
    unit=4,
    title="Keep each order's highest version",
    world=Batches(),
    model=highest_versions,
    promises=(
        Promise("arrives", "Every order ever delivered is there, deleted or not", all_arrive),
        Promise("once", "Each order has one row", one_row_each, 2),
        Promise("highest", "That row is the order's highest version", highest_wins, 2),
        crash_promise(),
    ),
    starter="""\
MERGE INTO orders
USING order_changes AS batch ON orders.order_id = batch.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;""",
    hints=(
        "`MERGE` compares the batch with the table, never with itself. Nor does it know which "
        "of two rows is newer.",
        "First cut the batch down to one row for each order. Then let that row win only if it "
        "is newer than the one in the table.",
        "Use `QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1` in "
        "the source, and `WHEN MATCHED AND batch.version > orders.version`.",
    ),
)

EXERCISES = (LATEST_ORDER,)

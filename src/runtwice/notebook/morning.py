"""Replay the web shop's morning, `order_writes`, under a load that runs every half hour."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from runtwice.notebook.loads import Load
from runtwice.notebook.warehouse import steps
from runtwice.plumbing.script import Connection
from runtwice.plumbing.template import Context

OPENING = datetime(2026, 3, 2, 9)
RUNS = [OPENING + timedelta(minutes=30 * number) for number in range(1, 7)]

Fate = Literal["new", "reread", "skipped", "lost"]

# Each row's status says which run saw it, so the target shows which rows a run has copied.
_AS_OF = """
CREATE OR REPLACE TABLE src_orders AS
SELECT order_id, $run AS status, placed_at, updated_at FROM order_writes WHERE visible_at <= $at
QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) = 1
"""


class Pass(NamedTuple):
    """One run, and what it did with each row that the source held."""

    at: datetime
    mark: datetime | None  # the newest stamp in the target beforehand
    rows: list[tuple[int, datetime, Fate]]

    def tally(self, fate: Fate) -> int:
        return sum(found == fate for *_, found in self.rows)


def replay(database: Connection, load: Load, params: Context | None = None) -> list[Pass]:
    """The load must copy `src_orders` to `orders`. Both are made anew."""
    database.execute(_AS_OF, {"run": "", "at": datetime.min})
    database.execute("CREATE OR REPLACE TABLE orders AS FROM src_orders")
    script, passes = load.script(None, params=params), []
    held: dict[tuple[int, datetime], str] = {}
    for at in RUNS:
        database.execute(_AS_OF, {"run": str(at), "at": at})
        list(steps(database, script))
        found = database.execute("SELECT order_id, updated_at, status FROM orders").fetchall()
        before, held = held, {(order, stamp): run for order, stamp, run in found}
        rows: list[tuple[int, datetime, Fate]] = []
        for row in database.execute("SELECT order_id, updated_at FROM src_orders").fetchall():
            copied: Fate = "reread" if row in before else "new"
            left: Fate = "skipped" if row in held else "lost"
            rows.append((row[0], row[1], copied if held.get(row) == str(at) else left))
        passes.append(Pass(at, max((stamp for _, stamp in before), default=None), sorted(rows)))
    return passes


def lost_and_reread(passes: list[Pass]) -> tuple[int, int]:
    """How many orders end up missing or out of date, and how many rows were copied again."""
    return passes[-1].tally("lost"), sum(each.tally("reread") for each in passes)

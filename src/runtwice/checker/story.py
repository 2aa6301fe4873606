"""A story is a sequence of steps: a source changes, or the load runs and perhaps crashes."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from runtwice.checker.tables import State, Table
from runtwice.plumbing.dialects.vendors import DUCKDB
from runtwice.plumbing.diff import Row
from runtwice.plumbing.template import DAY, run_context

PLAIN_DAY = datetime(2026, 3, 2)
ON_TIME = timedelta(minutes=10)  # how long after its interval a punctual run starts


class Put(NamedTuple):
    """Add, correct or (with no row) remove the source row that has this handle.

    Handles let the shrinker drop any step and still have a story that makes sense.
    """

    table: str
    handle: int
    row: Row | None


class Run(NamedTuple):
    start: datetime  # the logical date, in UTC
    length: timedelta = DAY
    params: tuple[tuple[str, Any], ...] = ()
    clock: datetime | None = None  # None: on time
    crash_after: int | None = None  # a number of statements
    dialect: str = DUCKDB.name  # any other is a model

    @property
    def end(self) -> datetime:
        return self.start + self.length

    def param(self, name: str) -> Any:
        return dict(self.params)[name]

    def context(self) -> dict[str, Any]:
        params = {name: list(v) if isinstance(v, tuple) else v for name, v in self.params}
        return run_context(self.start, self.length, params)


Step = Put | Run
Story = tuple[Step, ...]


class Change(NamedTuple):
    table: str
    old: Row | None
    new: Row | None


class Moment(NamedTuple):
    """A run, with the changes that came just before it."""

    position: int  # of the run in its story
    run: Run
    changes: list[Change]
    sources: State


def moments(tables: Sequence[Table], story: Story) -> Iterator[Moment]:
    held: dict[str, dict[int, Row]] = {table.name: {} for table in tables}
    batches = {table.name for table in tables if table.batch}
    sheets = {table.name for table in tables if table.drifts}
    sources: State = {name: [] for name in held}
    changes: list[Change] = []
    touched: set[str] = set()
    for position, step in enumerate(story):
        if isinstance(step, Run):
            # An untouched table keeps its list, so the engine can skip it by identity.
            sources = sources | {name: list(held[name].values()) for name in touched}
            yield Moment(position, step, changes, sources)
            changes, touched = [], set()
            continue
        rows = held[step.table]
        if step.table in sheets or (step.table in batches and step.table not in touched):
            rows.clear()
        touched.add(step.table)
        changes.append(Change(step.table, rows.get(step.handle), step.row))
        if step.row is None:
            rows.pop(step.handle, None)
        else:
            rows[step.handle] = step.row


def without_crashes(story: Story) -> Story:
    return tuple(step for step in story if isinstance(step, Put) or step.crash_after is None)

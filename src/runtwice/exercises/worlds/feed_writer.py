"""Writes the stories of a feed."""

from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from runtwice.checker.dice import Dice
from runtwice.checker.story import ON_TIME, Story
from runtwice.checker.tables import Column, State, Table
from runtwice.checker.world import Plot
from runtwice.exercises.worlds.calendar import HOUR, MINUTE, TICK
from runtwice.exercises.worlds.late_writes import MORNING, NOW, REACH
from runtwice.plumbing.template import DAY

if TYPE_CHECKING:
    from runtwice.exercises.worlds.feed import Feed

IDS = range(1, 700)
UNRELATED, ABSENT = 998, 999  # an id that no row refers to, and one that no row has


class Writer(Plot):
    """Makes legal writes, at the source's own time, which may lag days behind the runs."""

    def __init__(self, world: "Feed", dice: Dice, odd: float = 0, now: datetime = MORNING) -> None:
        super().__init__()
        self.world, self.dice, self.odd, self.now = world, dice, odd, now
        self.day = datetime.combine(now, time())
        self.false_by = 9500 * DAY if world.false_stamps else None
        self._ids: dict[str, list[int]] = {}  # taken from the end
        for column in (table.columns[0] for table in world.sources):
            awkward = [n for n in dice.awkward(column) if odd and not 0 < n <= ABSENT]
            self._ids[column.name] = dice.shuffled(IDS) + awkward

    def value(self, column: Column) -> Any:
        if column.type == "DATE":  # some are entered days afterwards
            days = self.dice.choice((0, 0, 1, 3, 40) if self.odd else (0, 0, 1))
            return (self.now - days * DAY).date()
        if table := self.world.referred_to(column):  # one of its rows, perhaps one to come
            present = [row[0] for row in self.rows(table).values()]
            return self.dice.choice(present[-6:] + self._ids[column.name][-2:])
        return self.dice.value(column, self.odd)

    def insert(self, table: Table, **values: Any) -> int:
        first, *middle, _ = table.columns
        if first.name not in values:
            values[first.name] = self._ids[first.name].pop()
        chosen = {column.name: self.value(column) for column in middle}
        self.add(table, table.row(**{**chosen, "updated_at": self.now, **values}))
        return next(reversed(self.rows(table)))

    def rewrite(self, table: Table, handle: int, **values: Any) -> None:
        self.edit(table, handle, **{"updated_at": self.now, **values})

    def change(self, table: Table, handle: int, column: Column | None = None, **stamp: Any) -> None:
        column = column or self.dice.choice(editable(table))
        old = getattr(self.rows(table)[handle], column.name)
        values = (self.value(column) for _ in range(20))
        new = next((value for value in values if value != old), old)
        self.rewrite(table, handle, **{column.name: new}, **stamp)

    def write(self, later: timedelta = NOW) -> None:
        """Writes of every kind, under one stamp."""
        self.now += later
        for table in self.world.sources:
            handles = self.dice.shuffled(self.rows(table))
            for handle in handles[:2]:
                self.change(table, handle)
            self.insert(table)
            self.insert(table)
            if self.world.deletes and self.dice.random() < 0.5:
                self.remove(table, *handles[2:4])
            if self.false_by and len(handles) > 6 and self.dice.random() < 0.5:
                self.insert(table, updated_at=self.now + self.false_by)
                self.change(table, handles[2], updated_at=self.now + self.false_by + HOUR)

    def load(self, days_on: int = 0, delay: timedelta = ON_TIME) -> None:
        self.day = max(self.day + days_on * DAY, datetime.combine(self.now, time()))
        self.run(self.day, delay=delay)

    def end_by_tampering(self, *, with_news: bool, busy: Table | None = None) -> Story:
        """What the source never does. Only a load that copies too much will notice.

        With `busy`, the other tables fall quiet first, and so keep an old mark.
        """
        tables = self.world.sources
        for later in (HOUR, REACH + TICK):
            self.now += later
            for table in reversed(tables):
                self.insert(table, **self.apart(table))
        if busy:
            self.now += HOUR
            for handle in list(self.rows(busy)):
                self.rewrite(busy, handle)
            self.now += REACH + TICK
            self.insert(busy, **{busy.columns[0].name: UNRELATED})
        self.load()
        before = self._state()
        for table in tables if with_news else ():
            self.now += MINUTE
            self.insert(table, **self.apart(table))
            if self.world.deletes:
                self.remove(table, min(self.rows(table)))
        dormant = self.world.dormant(before, self._state())
        for table in self.world.sources:
            for handle, row in list(self.rows(table).items()):
                if row in dormant:
                    self.change(table, handle, editable(table)[-1], updated_at=row.updated_at)
        self.load(with_news)
        return self.story

    def apart(self, table: Table) -> dict[str, Any]:
        """A day of its own, so that the new row wakes no old one."""
        day = (self.now - (100 + len(self.rows(table))) * DAY).date()
        return {column.name: day for column in table.columns if column.type == "DATE"}

    def _state(self) -> State:
        return {table.name: list(self.rows(table).values()) for table in self.world.sources}


def editable(table: Table) -> list[Column]:
    return [column for column in table.columns[1:-1] if column.type != "DATE"]

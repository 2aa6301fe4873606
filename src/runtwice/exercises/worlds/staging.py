"""A staging table whose rows are added, corrected and removed between runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import chain, cycle, product
from typing import Any

from runtwice.checker.dice import Dice
from runtwice.checker.story import ON_TIME, PLAIN_DAY, Story
from runtwice.checker.tables import Table
from runtwice.checker.world import Plot, World, in_range
from runtwice.exercises.worlds.calendar import DELAYS, HOUR, TICK, awkward_days
from runtwice.plumbing.diff import Row
from runtwice.plumbing.template import DAY

DAYS = (PLAIN_DAY, PLAIN_DAY + DAY, PLAIN_DAY + 2 * DAY)
EDGES = (timedelta(0), DAY - TICK, TICK, DAY - 1000 * TICK, 12 * HOUR + 123_456 * TICK, 23 * HOUR)


@dataclass
class Staging(World):
    """With `when`, the column that says which day a row belongs to, each run is for one day."""

    sources: tuple[Table, ...]  # the first is the staging table
    targets: tuple[Table, ...]
    when: str | None = None
    dated: bool = True

    @property
    def table(self) -> Table:
        return self.sources[0]

    def begin(self, dice: Dice) -> Plot:
        """Override to fill the other sources."""
        return Plot()

    def run(self, plot: Plot, dice: Dice, day: datetime, delay: timedelta = ON_TIME) -> None:
        """Override to give runs parameters, or to change the other sources first."""
        plot.run(day, delay=delay)

    def ordinary(self, dice: Dice) -> Story:
        plot = self.begin(dice)
        first, second, third = DAYS
        for day in DAYS:
            self._add(plot, dice, day, 3)
        self.run(plot, dice, first)
        self.run(plot, dice, first)
        for day in (second, first, third):
            self.stir(plot, dice)
            self.run(plot, dice, day)
        plot.remove(self.table, *self.on(plot, second))
        self.run(plot, dice, second)
        self.stir(plot, dice)
        self.run(plot, dice, second)
        return plot.story

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._small_changes(dice)
        yield self.odd_values(dice)
        yield self.nothing(dice)
        if self.when:
            yield self._moves(dice)
            yield self._calendar(dice)
        yield self._wander(dice)
        yield self._crowd(dice)

    def on(self, plot: Plot, day: datetime) -> list[int]:
        """The handles of the day's rows."""
        rows = plot.rows(self.table).items()
        return [h for h, row in rows if not self.when or day_of(row, self.when) == day.date()]

    def _at(self, dice: Dice, day: datetime, time: timedelta | None = None) -> dict[str, Any]:
        if not self.when:
            return {}
        moment = day + (dice.randrange(8, 18) * HOUR if time is None else time)
        return {self.when: moment.date() if self.table[self.when].type == "DATE" else moment}

    def _add(self, plot: Plot, dice: Dice, day: datetime, count: int, odd: float = 0) -> None:
        for _ in range(count):
            time = dice.choice(EDGES) if dice.random() < odd else None
            plot.add(self.table, dice.row(self.table, odd, **self._at(dice, day, time)))

    def _own_row(self, dice: Dice, day: datetime, number: int) -> Row:
        """A plain row whose id, if the table has one, no other row shares."""
        first = self.table.columns[0]
        own = {first.name: 100 + number} if first.type == "INTEGER" else {}
        return dice.row(self.table, **own, **self._at(dice, day))

    def _add_edges(self, plot: Plot, dice: Dice, day: datetime) -> None:
        for time in EDGES[:2] if in_range(day) else ():
            plot.add(self.table, dice.row(self.table, **self._at(dice, day, time)))

    def stir(self, plot: Plot, dice: Dice, odd: float = 0) -> None:
        """On each day a row is removed, one corrected and two added. Then one changes its day."""
        last = self.table.columns[-1]
        for day in DAYS:
            handles = dice.shuffled(self.on(plot, day))
            plot.remove(self.table, *handles[:1])
            for handle in handles[1:2] if last.name != self.when else ():
                plot.edit(self.table, handle, **{last.name: dice.value(last, odd)})
            self._add(plot, dice, day, 2, odd)
        for handle in dice.shuffled(plot.rows(self.table))[:1]:
            plot.edit(self.table, handle, **self._at(dice, dice.choice(DAYS)))

    def _small_changes(self, dice: Dice) -> Story:
        """One change at a time, for loads that skip a day whose count or sum looks the same."""
        plot, table, day = self.begin(dice), self.table, PLAIN_DAY
        for index in range(2):
            plain = {c.name: c.plain[index % len(c.plain)] for c in table.columns if c.plain}
            plot.add(table, dice.row(table, **plain, **self._at(dice, day, (9 + index) * HOUR)))
        one, other = self.on(plot, day)
        first, second = plot.rows(table).values()

        def step(*edits: tuple[int, Row]) -> None:
            for handle, row in edits:
                plot.put(table, handle, row)
            self.run(plot, dice, day)

        step()
        for column in table.columns:
            name = column.name
            mine, theirs = getattr(first, name), getattr(second, name)
            if mine == theirs:
                continue
            swapped = (
                (one, first._replace(**{name: theirs})),
                (other, second._replace(**{name: mine})),
            )
            step(swapped[0])
            step((one, first))
            step(*swapped)
            near = [(mine, mine + TICK)] if column.type == "TIMESTAMP" else []
            for value in chain(*near, *dice.lookalikes(column)[:5]):
                if plot.rows(table)[one] != (row := first._replace(**{name: value})):
                    step((one, row))
            step((one, first), (other, second))
        for nullable in (column.name for column in table.columns if column.nullable):
            # One NULL can blank a whole row's checksum, and hide a change beside it.
            step((one, row := first._replace(**{nullable: None})))
            for name in (n for n in first._fields if n != nullable):
                if getattr(first, name) != getattr(second, name):
                    step((one, row := row._replace(**{name: getattr(second, name)})))
        plot.put(table, one, first)
        plot.add(table, first)
        step()
        step((one, second))  # the same rows, but not as many of each
        plot.add(table, first, first)
        step()
        plot.remove(table, self.on(plot, day)[-1])
        step()
        return plot.story

    def odd_values(self, dice: Dice) -> Story:
        """Every awkward value, on a day whose neighbours are loaded already."""
        plot, table = self.begin(dice), self.table
        before, day, after = DAYS
        rows = dice.awkward_rows(table, **self._at(dice, day))
        rows += [dice.row(table, **self._at(dice, day, time)) for time in EDGES]
        rows += rows[::3]
        corrections: dict[Row, Row] = {}
        for column in table.columns:
            for pair in dice.lookalikes(column):
                twins = [self._own_row(dice, day, len(rows) + n) for n in range(3)]
                both, forth, back = ([t._replace(**{column.name: v}) for v in pair] for t in twins)
                rows += [*both, forth[0], back[1]]
                corrections |= {forth[0]: forth[1], back[1]: back[0]}
        plot.add(table, *dice.shuffled(rows))
        for neighbour in (before, after):
            self._add_edges(plot, dice, neighbour)
            self._add(plot, dice, neighbour, 6, odd=0.3)
        for each in (before, after, day, day):
            self.run(plot, dice, each)
        for handle, row in list(plot.rows(table).items()):
            if row in corrections:
                plot.put(table, handle, corrections[row])
        self.run(plot, dice, day)
        self.run(plot, dice, before)
        for name in (column.name for column in table.columns if column.name != self.when):
            # Each row gets another's value, so every awkward value both comes and goes.
            handles = dice.shuffled(self.on(plot, day))
            values = [getattr(plot.rows(table)[handle], name) for handle in handles]
            for handle, value in zip(handles, values[1:], strict=False):
                plot.edit(table, handle, **{name: value})
        self.run(plot, dice, day)
        plot.remove(table, *self.on(plot, day)[1:])
        self.run(plot, dice, day)
        return plot.story

    def nothing(self, dice: Dice) -> Story:
        """Days with one row, and with none."""
        plot = self.begin(dice)
        self.run(plot, dice, DAYS[0], DELAYS[0])
        for day in DAYS:
            self._add(plot, dice, day, 1)
            self.run(plot, dice, day, DELAYS[0])
        # The oldest and newest days go, and are not the next to run. Then the last one goes.
        plot.remove(self.table, *{*self.on(plot, DAYS[0]), *self.on(plot, DAYS[2])})
        for day in (DAYS[1], DAYS[0], DAYS[2]):
            self.run(plot, dice, day, DELAYS[-1])
        plot.remove(self.table, *plot.rows(self.table))
        for day in DAYS[:2]:
            self.run(plot, dice, day, DELAYS[-1])
        return plot.story

    def _moves(self, dice: Dice) -> Story:
        """Loaded rows move to the middle day from both sides, some with another change too."""
        plot, table, last = self.begin(dice), self.table, self.table.columns[-1]
        values = [*last.plain[:2], *[None] * last.nullable]
        cases = list(product((DAYS[0], DAYS[2]), values, values))
        rows = [
            self._own_row(dice, day, number)._replace(**{last.name: old})
            for number, (day, old, _) in enumerate(cases)
        ]
        plot.add(table, *rows, self._own_row(dice, DAYS[1], len(rows)))
        for day in DAYS:
            self.run(plot, dice, day)
        for handle, (_, _, new) in zip(list(plot.rows(table)), cases, strict=False):
            plot.edit(table, handle, **{last.name: new}, **self._at(dice, DAYS[1]))
        for day in DAYS[1:]:
            self.run(plot, dice, day)
        return plot.story

    def _calendar(self, dice: Dice) -> Story:
        """Awkward days, first in order, then corrected and backfilled in any order."""
        plot, days = self.begin(dice), awkward_days(dice)
        for day in sorted({day + n * DAY for day in days for n in (-1, 0, 1)}):
            self._add_edges(plot, dice, day)
        for day, delay in zip(days, cycle(DELAYS[:4])):
            self.run(plot, dice, day, delay)
        for day in days:
            plot.remove(self.table, *self.on(plot, day)[:1])
            self._add(plot, dice, day, 1)
        for day, far in zip(days[::2], reversed(days), strict=False):
            for handle in self.on(plot, day)[:1]:
                plot.edit(self.table, handle, **self._at(dice, far))
        for day in dice.shuffled(days):
            self.run(plot, dice, day)
        return plot.story

    def _wander(self, dice: Dice) -> Story:
        plot = self.begin(dice)
        for _ in range(8):
            self.stir(plot, dice, odd=0.3)
            self.run(plot, dice, dice.choice(DAYS))
        return plot.story

    def _crowd(self, dice: Dice) -> Story:
        plot, table = self.begin(dice), self.table
        plot.add(table, *(self._own_row(dice, PLAIN_DAY, n) for n in range(dice.crowd)))
        plot.add(table, *[dice.row(table, **self._at(dice, PLAIN_DAY))] * 40)
        self.run(plot, dice, PLAIN_DAY)
        plot.remove(table, *self.on(plot, PLAIN_DAY)[1:])
        self.run(plot, dice, PLAIN_DAY)
        return plot.story


def day_of(row: Row, column: str) -> date:
    value: date = getattr(row, column)
    return value.date() if isinstance(value, datetime) else value

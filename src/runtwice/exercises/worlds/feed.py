"""Tables whose writes are stamped in order, with ties, and are read from a watermark.

Each source's first column is its id, and its last is `updated_at`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

from runtwice.checker.dice import Dice
from runtwice.checker.promise import Scene
from runtwice.checker.story import ON_TIME, PLAIN_DAY, Change, Moment, Run, Story
from runtwice.checker.tables import Column, State, Table
from runtwice.checker.world import World
from runtwice.exercises.worlds.calendar import DELAYS, HOUR, MINUTE, TICK, awkward_days
from runtwice.exercises.worlds.feed_writer import ABSENT, Writer, editable
from runtwice.exercises.worlds.late_writes import MORNING, NOW, is_out_of_reach, newest
from runtwice.plumbing.diff import Row, spell_row
from runtwice.plumbing.template import DAY


def each_alone(sources: State) -> Iterable[Sequence[Row]]:
    return ([row] for rows in sources.values() for row in rows)


@dataclass
class Feed(World):
    sources: tuple[Table, ...]
    targets: tuple[Table, ...]
    groups: Callable[[State], Iterable[Sequence[Row]]] = each_alone  # what feeds each target row
    deletes: bool = False
    false_stamps: bool = False  # some lie in the future, beyond every run

    def referred_to(self, column: Column) -> Table | None:
        return next((table for table in self.sources if table.columns[0] == column), None)

    def dormant(self, before: State, now: State) -> set[Row]:
        """The rows that feed only target rows with no recent input, which no load may copy."""
        old = set()
        for name, rows in now.items():
            present = {(row[0], row.updated_at) for row in rows}
            mark = newest([row for row in before[name] if (row[0], row.updated_at) in present])
            old |= {row for row in rows if is_out_of_reach(row, mark)}
        return old - {row for rows in self.groups(now) if not old.issuperset(rows) for row in rows}

    def untampered(self, scene: Scene) -> State:
        """The sources, without the checker's own edits and the rows that have false stamps."""
        now = _true(scene.sources, scene.run.end)
        before = _true(scene.previous.sources, scene.run.end) if scene.previous else now
        dormant = self.dormant(before, now)
        known = {name: {row[0]: row for row in rows} for name, rows in before.items()}
        return {
            name: [known[name].get(row[0], row) if row in dormant else row for row in rows]
            for name, rows in now.items()
        }

    def permits(self, story: Sequence[Moment]) -> bool:
        horizon = max(moment.run.clock or moment.run.end + ON_TIME for moment in story) + DAY
        top = datetime.min
        for moment in story:
            seen, tamperable = top, self._tamperable(story) if moment is story[-1] else set()
            for _, old, new in moment.changes:
                if not new:
                    is_legal = self.deletes
                elif new.updated_at >= moment.run.end:
                    is_legal = self.false_stamps and new.updated_at >= horizon
                else:
                    is_tampered = old and old.updated_at == new.updated_at and new in tamperable
                    is_legal = new.updated_at >= seen or bool(is_tampered)
                    top = max(top, new.updated_at)
                if not is_legal or (old and new and _fixed(old) != _fixed(new)):
                    return False
        return all(one.run.start <= two.run.start for one, two in pairwise(story))

    def _tamperable(self, story: Sequence[Moment]) -> set[Row]:
        """Only before a story's last run, so that no later run can rightly pick the edit up."""
        if len(story) < 2 or any(moment.run.crash_after for moment in story):
            return set()
        return self.dormant(*(_true(moment.sources, story[-1].run.end) for moment in story[-2:]))

    def describe(
        self, table: Table, changes: Sequence[Change], before: State, run: Run
    ) -> Iterator[str]:
        seen = newest(_true(before, run.end)[table.name])
        tampered = [
            change
            for change in changes
            if change.old and change.new and change.old.updated_at == change.new.updated_at
            if is_out_of_reach(change.new, seen)
        ]
        yield from super().describe(table, [c for c in changes if c not in tampered], before, run)
        for _, old, new in tampered:
            yield (
                f"To see what the load copies, the checker turns {spell_row(old)} into "
                f"{spell_row(new)}. It keeps its stamp, which is over an hour behind."
            )

    def ordinary(self, dice: Dice) -> Story:
        plot = Writer(self, dice)
        for hours in (0, 1):
            plot.write(hours * HOUR)
        plot.load()
        for days_on, hours in ((0, 0), (1, 24), (0, 2), (2, 3), (1, 90)):
            for later in (NOW, MINUTE, hours * HOUR):
                plot.write(later)
            plot.load(days_on)
        return plot.story

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._small_changes(dice)
        yield self._odd_values(dice)
        yield self._calendar(dice)
        yield self._wander(dice)
        yield self._crowd(dice)
        for table in self.sources if len(self.sources) > 1 else ():
            plot = Writer(self, dice)
            for _ in range(3):
                plot.write(MINUTE)
            yield plot.end_by_tampering(with_news=False, busy=table)
        if self.false_stamps:
            yield self._near_future(dice)

    def _small_changes(self, dice: Dice) -> Story:
        """One write at a time, for loads that act only when something looks new."""
        plot = Writer(self, dice)
        plot.load()
        for table in self.sources:
            first = plot.insert(table)
            plot.load()
            plot.now += 3 * HOUR
            last = plot.insert(table)
            plot.load(1)
            for column in editable(table):
                for handle, later in ((last, NOW), (first, NOW), (last, TICK)):
                    plot.now += later
                    plot.change(table, handle, column)
                    plot.load()
            plot.insert(table)
            plot.load()
            plot.now += TICK
            plot.rewrite(table, first)  # a new stamp, and nothing else
            plot.load(1)
            if self.deletes:
                self._deletions(plot, table)
        return plot.end_by_tampering(with_news=False)

    def _deletions(self, plot: Writer, table: Table) -> None:
        plot.write(3 * HOUR)
        plot.write(3 * HOUR)
        plot.load()
        by_id = sorted(plot.rows(table), key=lambda handle: plot.rows(table)[handle][0])
        gone = plot.rows(table)[by_id[0]]
        for handle in (by_id[0], by_id[-1]):
            plot.remove(table, handle)
            plot.load()
        plot.remove(table, min(plot.rows(table)))  # the count stays the same
        plot.insert(table, **{table.columns[0].name: gone[0]})
        plot.load()
        plot.remove(table, *plot.rows(table))
        plot.load()
        plot.write(MINUTE)
        plot.load()

    def _odd_values(self, dice: Dice) -> Story:
        plot, cases = Writer(self, dice, odd=0.5), []
        for table in reversed(self.sources):
            for column in editable(table):
                values = [(value, column.plain[0]) for value in dice.awkward(column)]
                pairs = dice.lookalikes(column) + values
                if other := self.referred_to(column):  # to a row that is there, and one never to be
                    pairs = [(row[0], ABSENT) for row in plot.rows(other).values()][:3]
                for pair in pairs + [pair[::-1] for pair in pairs]:
                    own = {column.name: pair[0], **plot.apart(table)}
                    cases.append((table, plot.insert(table, **own), column.name, pair))
        plot.load()
        for later, side in ((NOW, 1), (TICK, 0)):
            plot.now += later
            for table, handle, name, pair in cases:
                plot.rewrite(table, handle, **{name: pair[side]})
            plot.load()
        plot.now += TICK
        for table, handle, name, pair in cases:  # another row in each one's group
            twin = plot.rows(table)[handle]._asdict()
            alike = {c.name: twin[c.name] for c in table.columns[1:-1]}
            plot.insert(table, **alike | {name: pair[1]})
        plot.load()
        if self.deletes:  # the awkward ids came first
            plot.remove(self.sources[0], *(handle for _, handle, *_ in cases[:12]))
        return plot.end_by_tampering(with_news=True)

    def _calendar(self, dice: Dice) -> Story:
        """Stamps that go wrong when rounded, leaping through the century. Runs start late."""
        days = [day for day in awkward_days(dice) if 2000 < day.year < 2099]
        plot = Writer(self, dice, now=datetime(2000, 6, 1))
        plot.false_by = None
        plot.write()
        times = (NOW, DAY - TICK, 9 * HOUR + 999_600 * TICK, 12 * HOUR + 123_456 * TICK)
        for number, day in enumerate(sorted({days[0], *dice.sample(days, 4), days[-1]})):
            plot.load(delay=DELAYS[number % 5])
            plot.write()
            plot.write(TICK)
            plot.write(max(NOW, day + times[number % 4] - plot.now))
        plot.load()
        plot.write()
        return plot.end_by_tampering(with_news=True)

    def _wander(self, dice: Dice) -> Story:
        plot = Writer(self, dice, odd=0.2, now=MORNING + dice.randrange(7) * DAY)
        for _ in range(6):
            for _ in range(dice.randint(1, 3)):
                plot.write(dice.choice((NOW, MINUTE, HOUR, 2 * DAY)) * dice.random())
            plot.load(dice.choice((0, 1, 1, 9)))
        return plot.end_by_tampering(with_news=True)

    def _crowd(self, dice: Dice) -> Story:
        plot, table = Writer(self, dice), self.sources[0]
        for turn in range(2):
            for number in range(dice.crowd):
                plot.now += TICK * (number % 2)
                plot.insert(table, **{table.columns[0].name: 1000 + turn * dice.crowd + number})
            if self.deletes and turn:
                plot.remove(table, *list(plot.rows(table))[: dice.crowd])
            plot.load()
        return plot.story

    def _near_future(self, dice: Dice) -> Story:
        """A false stamp comes first of all, is only days ahead, and is later put right."""
        plot, table = Writer(self, dice), self.sources[0]
        plot.false_by = None
        wrong = plot.insert(table, updated_at=PLAIN_DAY + 3.1 * DAY)
        plot.load()
        for _ in range(2):
            plot.write(2 * HOUR)
            plot.rewrite(table, wrong, updated_at=PLAIN_DAY + 3.1 * DAY)
            plot.load()
        plot.change(table, wrong)
        plot.insert(table, updated_at=PLAIN_DAY + 3.2 * DAY)
        plot.load()
        return plot.end_by_tampering(with_news=True)


def _true(sources: State, end: datetime) -> State:
    return {name: [row for row in rows if row.updated_at < end] for name, rows in sources.items()}


def _fixed(row: Row) -> list[Any]:
    """What no rewrite changes: the id, and any date."""
    return [row[0], *(value for value in row[1:-1] if hasattr(value, "year"))]

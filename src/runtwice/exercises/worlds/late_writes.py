"""A source whose writes may become visible late, read from a watermark."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from runtwice.checker.dice import Dice
from runtwice.checker.story import PLAIN_DAY, Change, Moment, Run, Story
from runtwice.checker.tables import Column, State, Table
from runtwice.checker.world import Plot, World, in_range
from runtwice.exercises.shop import key, text
from runtwice.exercises.worlds.batches import STATUSES
from runtwice.exercises.worlds.calendar import DELAYS, HOUR, MINUTE, TICK, awkward_days
from runtwice.plumbing.diff import Row, spell, spell_briefly
from runtwice.plumbing.template import DAY

LATENESS = 10 * MINUTE  # how far behind the newest stamp a write may be
REACH = HOUR  # how far behind its watermark a load may copy

ORDER_ID, STATUS = key("order_id"), text("status", STATUSES)
COLUMNS = (ORDER_ID, STATUS, Column("updated_at", "TIMESTAMP"))
SRC_ORDERS = Table("src_orders", COLUMNS, "order", unique=("order_id",))
ORDERS = Table("orders", COLUMNS, "order")
WATERMARK = Table("watermark", (Column("high_water", "TIMESTAMP"),), start=((None,),))

NOW = timedelta(0)
MORNING = PLAIN_DAY + 9 * HOUR


def newest(rows: Sequence[Row]) -> datetime | None:
    return max((row.updated_at for row in rows), default=None)


def is_out_of_reach(row: Row, high_water: datetime | None) -> bool:
    return high_water is not None and row.updated_at < high_water - REACH


class Writer(Plot):
    """Makes legal writes. Ids come in no order."""

    def __init__(self, dice: Dice, odd: float = 0) -> None:
        super().__init__()
        self.dice, self.odd = dice, odd
        self.newest = MORNING
        self._ids = dice.shuffled(range(1, 400)) + (dice.awkward(ORDER_ID) if odd else [])

    def insert(self, stamp: datetime, **values: object) -> int:
        values.setdefault("order_id", self._ids.pop())
        self.add(SRC_ORDERS, self.dice.row(SRC_ORDERS, self.odd, updated_at=stamp, **values))
        self.newest = newest(list(self.rows(SRC_ORDERS).values())) or stamp
        return max(self.rows(SRC_ORDERS))

    def rewrite(self, handle: int, stamp: datetime, *, same_status: bool = False) -> None:
        old = status = self.rows(SRC_ORDERS)[handle].status
        while status == old and not same_status:
            status = self.dice.value(STATUS, self.odd)
        self.edit(SRC_ORDERS, handle, status=status, updated_at=stamp)
        self.newest = max(self.newest, stamp)

    def rewrite_any(self, stamp: datetime, *, same_status: bool = False) -> None:
        older = [h for h, row in self.rows(SRC_ORDERS).items() if row.updated_at < stamp]
        if older:
            self.rewrite(self.dice.choice(older), stamp, same_status=same_status)

    def rewrite_in_place(self, behind: timedelta) -> None:
        """A new status under the old stamp, for the orders exactly this far behind."""
        for handle, row in list(self.rows(SRC_ORDERS).items()):
            if row.updated_at == self.newest - behind:
                self.rewrite(handle, row.updated_at)

    def write(self, stamp: datetime) -> None:
        """Writes of every kind, under one stamp."""
        self.rewrite_any(stamp)
        self.rewrite_any(stamp, same_status=True)
        for _ in range(2):
            self.insert(stamp)

    def advance(self, to: datetime) -> None:
        """Move on, leaving orders just out of a load's reach and just within a rewrite's."""
        start = self.newest
        for stamp in (start + TICK, to - REACH - TICK, to - LATENESS, to):
            if start < stamp <= to:
                self.insert(stamp)

    def tamper(self) -> None:
        """What the source never does. Only a load that copies too much will notice."""
        for handle, row in list(self.rows(SRC_ORDERS).items()):
            if is_out_of_reach(row, self.newest) and row.status != "altered":
                self.edit(SRC_ORDERS, handle, status="altered")


class LateWrites(World):
    sources = (SRC_ORDERS,)
    targets = (ORDERS, WATERMARK)
    dated = False

    def permits(self, story: Sequence[Moment]) -> bool:
        calm = not any(moment.run.crash_after for moment in story)
        high_water = None
        for moment in story:
            top = high_water
            for _, old, new in moment.changes:
                if not new or (
                    old and (old.order_id != new.order_id or old.updated_at > new.updated_at)
                ):
                    return False
                tampered = (
                    calm
                    and old
                    and is_out_of_reach(new, high_water)
                    and old.updated_at == new.updated_at
                )
                if top and new.updated_at < top - LATENESS and not tampered:
                    return False
                top = max(top or new.updated_at, new.updated_at)
            high_water = top
        return True

    def describe(
        self, table: Table, changes: Sequence[Change], before: State, run: Run
    ) -> Iterator[str]:
        seen = newest(before[table.name])
        return (self._sentence(old, new, seen) for _, old, new in changes if old != new)

    def _sentence(self, old: Row, new: Row, seen: datetime | None) -> str:
        order, status, stamp = (
            f"Order {new.order_id}",
            spell_briefly(new.status),
            spell(new.updated_at),
        )
        late = " late" if seen and new.updated_at < seen else ""
        if not old:
            return f"{order} commits{late}, as {status}, stamped {stamp}."
        if is_out_of_reach(new, seen):
            return (
                f"To see what the load copies, the checker sets order {new.order_id} to {status} "
                f"and keeps its stamp, {stamp}: more than an hour behind the watermark."
            )
        if old.updated_at == new.updated_at:
            return f"{order} is rewritten as {status}, and keeps its stamp, {stamp}."
        return f"{order} is rewritten{late} as {status}, stamped {stamp}."

    def ordinary(self, dice: Dice) -> Story:
        plot = Writer(dice)
        for hours in (0, 0, 2, 3):
            plot.write(MORNING + hours * HOUR)
        plot.run()
        for turn, leap in enumerate(dice.shuffled((0, 5, 180, 180, 180, 240))):
            start = plot.newest
            for minutes in sorted({-5, 0, min(1, leap), leap // 2, leap}):
                plot.write(start + minutes * MINUTE)
            plot.run(PLAIN_DAY + turn // 2 * DAY)
        return plot.story

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._small_changes(dice)
        yield self._odd_values(dice)
        yield self._calendar(dice)
        yield self._marks(dice)
        for _ in range(2):
            yield self._wander(dice)
        yield self._crowd(dice)

    def _small_changes(self, dice: Dice) -> Story:
        """One write at a time, for loads that act only when something looks new."""
        plot = Writer(dice)
        plot.run()
        plot.run()
        plot.insert(MORNING)
        plot.run()
        plot.advance(MORNING + 3 * HOUR)
        plot.run()
        plot.run()
        for behind in (NOW, 5 * MINUTE, LATENESS, -TICK):
            plot.insert(plot.newest - behind)
            plot.run()
            plot.rewrite_in_place(max(behind, NOW))
            plot.run()
            for same_status in (False, True):
                plot.rewrite_any(plot.newest - behind, same_status=same_status)
                plot.run()
        pair = [plot.insert(plot.newest, status=status) for status in STATUSES[:2]]
        plot.run()
        for handle, status in zip(pair, STATUSES[1::-1], strict=True):
            plot.edit(SRC_ORDERS, handle, status=status)
        plot.run()
        plot.tamper()
        plot.run()
        return plot.story

    def _odd_values(self, dice: Dice) -> Story:
        plot = Writer(dice, odd=0.5)
        pairs = dice.lookalikes(STATUS) + [(value, "paid") for value in dice.awkward(STATUS)]
        pairs += [pair[::-1] for pair in pairs]
        for old, _ in pairs:
            plot.insert(MORNING, status=old)
        handles = list(plot.rows(SRC_ORDERS))
        plot.run()
        for stamp, side in (
            (MORNING, 1),
            (MORNING, 0),
            (MORNING + TICK, 0),
            (MORNING + 2 * TICK, 1),
        ):
            for handle, pair in zip(handles, pairs, strict=False):
                plot.edit(SRC_ORDERS, handle, status=pair[side], updated_at=stamp)
            plot.run()
        return plot.story

    def _calendar(self, dice: Dice) -> Story:
        """Stamps leap through the century. The logical date and the clock have no bearing."""
        plot, days = Writer(dice), awkward_days(dice)
        plot.insert(days[0])
        plot.run(days[1], delay=DELAYS[-1])
        for number, day in enumerate(days[1:]):
            if in_range(late := plot.newest - LATENESS):
                plot.insert(late)
            if number == 1:
                plot.tamper()
            plot.advance(day + dice.choice((NOW, 4 * MINUTE, DAY - TICK)))
            plot.rewrite(list(plot.rows(SRC_ORDERS))[number // 2 + 2], plot.newest)  # a dormant one
            plot.run(days[0] if number % 5 == 4 else day, delay=dice.choice(DELAYS[:3]))
        return plot.story

    def _marks(self, dice: Dice) -> Story:
        """Watermarks that go wrong when rounded, each tried from both sides."""
        plot = Writer(dice)
        plot.insert(MORNING)
        times = (
            NOW,
            4 * MINUTE,
            9 * HOUR + 123_456 * TICK,
            10 * HOUR - TICK,
            12.51 * HOUR,
            DAY - TICK,
        )
        marks = [PLAIN_DAY + number * DAY + time for number, time in enumerate(times, 1)]
        # Ten minutes before these, a DOUBLE has one more bit for fractions, and it is last year.
        marks += [datetime(2038, 1, 19, 3, 20, 0, 123_451), datetime(2040, 1, 1, 0, 4)]
        for number, mark in enumerate(marks):
            day = PLAIN_DAY + number * DAY  # every day of the week
            plot.advance(mark)
            plot.run(day)
            plot.tamper()
            plot.rewrite_in_place(LATENESS)
            plot.write(plot.newest - LATENESS)
            plot.run(day)
        return plot.story

    def _wander(self, dice: Dice) -> Story:
        plot = Writer(dice, odd=0.2)
        plot.insert(dice.choice(awkward_days(dice)[1:-1]) + dice.random() * DAY)
        for _ in range(8):
            plot.run(dice.choice((PLAIN_DAY, datetime.combine(plot.newest, datetime.min.time()))))
            if dice.random() < 0.5:
                plot.tamper()
            for _ in range(dice.randint(1, 3)):
                stamp = (
                    plot.newest + dice.choice((-LATENESS, MINUTE, HOUR, 2 * DAY)) * dice.random()
                )
                if in_range(stamp):
                    dice.choice((plot.insert, plot.rewrite_any))(stamp)
        plot.run()
        return plot.story

    def _crowd(self, dice: Dice) -> Story:
        plot = Plot()
        for turn in range(2):
            for number in range(dice.crowd):
                order_id, stamp = turn * dice.crowd + number, MORNING + number * TICK
                plot.add(SRC_ORDERS, dice.row(SRC_ORDERS, order_id=order_id, updated_at=stamp))
            plot.run()
        return plot.story

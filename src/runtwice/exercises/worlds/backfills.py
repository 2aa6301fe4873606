"""Staging tables whose days are backfilled: across a change of rule, a live job or a purge."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from runtwice.checker.dice import CENT, Dice
from runtwice.checker.story import ON_TIME, PLAIN_DAY, Change, Moment, Run, Story
from runtwice.checker.tables import Column, State, Table
from runtwice.checker.world import Plot, in_range
from runtwice.exercises.shop import decimals, key, money
from runtwice.exercises.worlds.staging import DAYS, Staging
from runtwice.plumbing.template import DAY

RULE_CHANGE = date(2026, 3, 3)
# The fee, and the amount from which delivery is free.
OLD_RULE, NEW_RULE = decimals("2.50 10.00"), decimals("3.00 12.00")

BASKET = replace(money("amount"), plain=decimals("4.50 11.00 15.00 7.25 20.00"))
ORDER_DAY = (key("order_id"), Column("order_date", "DATE"))
STG_ORDERS = Table("stg_orders", (*ORDER_DAY, BASKET), "order")


class RuleDays(Staging):
    def awkward(self, dice: Dice) -> Iterator[Story]:
        """First, amounts on both sides of both limits, on days on both sides of the change."""
        plot, change = Plot(), datetime.combine(RULE_CHANGE, time())
        limits = [limit + n * CENT for _, limit in (OLD_RULE, NEW_RULE) for n in (-1, 0, 1)]
        days = [change + n * DAY for n in (0, -1, 1, -364, 364)]
        for day in days:
            for amount in (*limits, *dice.awkward(BASKET)):
                plot.add(STG_ORDERS, dice.row(STG_ORDERS, order_date=day.date(), amount=amount))
        for day in days:
            plot.run(day)
        yield plot.story
        yield from super().awkward(dice)


class LiveAndBackfill(Staging):
    """Each day is run live or as a backfill, and sometimes as both."""

    def run(self, plot: Plot, dice: Dice, day: datetime, delay: timedelta = ON_TIME) -> None:
        for backfill in dice.choice(([True], [True], [False], [False], [True, False])):
            plot.run(day, delay=delay, backfill=backfill)

    def ordinary(self, dice: Dice) -> Story:
        """A backfill ahead of the live runs, and one behind them."""
        plot = Plot()
        for day, backfill in ((0, False), (2, True), (1, False), (0, True), (2, False), (2, True)):
            self.stir(plot, dice)
            plot.run(DAYS[day], backfill=backfill)
        return plot.story

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._one_by_one(dice, ahead=False)
        yield self._one_by_one(dice, ahead=True)
        yield from super().awkward(dice)

    def _one_by_one(self, dice: Dice, *, ahead: bool) -> Story:
        """Live runs that find a tie, or nothing, perhaps after a backfill has run ahead."""
        plot = Plot()
        for number, day in enumerate((*DAYS, DAYS[2] + 1.625 * DAY), 1):
            plot.add(self.table, dice.row(self.table, order_id=number, updated_at=day))
        if ahead:
            plot.run(DAYS[2], backfill=True)
        for day in (DAYS[0] - DAY, DAYS[0]):
            plot.run(day, backfill=False)
        plot.add(self.table, dice.row(self.table, order_id=5, updated_at=DAYS[0]))
        plot.run(DAYS[0], backfill=False)
        plot.remove(self.table, *self.on(plot, DAYS[0]), *self.on(plot, DAYS[2]))
        for day, backfill in ((DAYS[0], False), (DAYS[0], ahead), (DAYS[2], False)):
            plot.run(day, backfill=backfill)
        # The mark reaches the afternoon. Then an order turns up behind it, on the same day.
        plot.run(last := DAYS[2] + DAY, backfill=False)
        plot.add(self.table, dice.row(self.table, order_id=6, updated_at=last + 0.5 * DAY))
        plot.run(last, backfill=False)
        return plot.story


RETENTION = Table("retention", (Column("kept_from", "DATE"),), "entry")


class Expiry(Staging):
    """Some days are run again after they have expired, with all, some or none of their rows."""

    def begin(self, dice: Dice) -> Plot:
        plot = Plot()
        plot.add(RETENTION, RETENTION.row(PLAIN_DAY.date()))
        return plot

    def describe(
        self, table: Table, changes: Sequence[Change], before: State, run: Run
    ) -> Iterator[str]:
        if table is RETENTION:
            yield from (f"kept_from is set to {new.kept_from}." for *_, new in changes[-1:] if new)
        else:
            yield from super().describe(table, changes, before, run)

    def permits(self, story: Sequence[Moment]) -> bool:
        return all(len(moment.sources[RETENTION.name]) == 1 for moment in story)

    def run(self, plot: Plot, dice: Dice, day: datetime, delay: timedelta = ON_TIME) -> None:
        if dice.random() < 0.25:
            self._expire(plot, dice, day, dice.choice((1, 1, 40)), dice.choice((0, 1, None)))
        self._keep_from(plot, day - dice.choice((0, 0, 1, 400)) * DAY, day)
        plot.run(day, delay=delay)

    def ordinary(self, dice: Dice) -> Story:
        plot = self.begin(dice)
        for day, left in zip(DAYS, (0, 1, None), strict=True):
            self.stir(plot, dice)
            plot.run(day)
            self.stir(plot, dice)
            self._expire(plot, dice, day, 1, left)
        return plot.story

    def awkward(self, dice: Dice) -> Iterator[Story]:
        plot = self.begin(dice)
        self.stir(plot, dice)
        self._expire(plot, dice, DAYS[0], 1, 1)  # a day that was never loaded
        yield plot.story
        yield super().ordinary(dice)
        yield from super().awkward(dice)

    def _keep_from(self, plot: Plot, first: datetime, otherwise: datetime) -> None:
        (handle,) = plot.rows(RETENTION)
        plot.edit(RETENTION, handle, kept_from=(first if in_range(first) else otherwise).date())

    def _expire(self, plot: Plot, dice: Dice, day: datetime, by: int, left: int | None) -> None:
        handles = self.on(plot, day)
        purged = {h: plot.rows(self.table)[h] for h in handles[left:] if left is not None}
        self._keep_from(plot, day + by * DAY, day)
        plot.remove(self.table, *purged)
        plot.run(day)
        for handle, row in purged.items():
            plot.put(self.table, handle, row)

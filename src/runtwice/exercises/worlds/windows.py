"""Sales that crowd around the edges of the window a query must pick."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from runtwice.checker.dice import Dice
from runtwice.checker.story import Put, Run, Story
from runtwice.checker.tables import Table
from runtwice.checker.world import World, in_range
from runtwice.exercises.shop import STG_SALES, STORES
from runtwice.exercises.worlds.calendar import HOUR, TICK
from runtwice.plumbing.diff import Row
from runtwice.plumbing.template import DAY

Window = Callable[[Run], tuple[datetime, datetime]]  # in UTC; the end is not part of it

_NEAR = (timedelta(0), TICK, HOUR / 2, 12 * HOUR, DAY)
_AROUND = (*_NEAR, *(-offset for offset in _NEAR[1:]), -7 * DAY, -28 * DAY, -31 * DAY, 365 * DAY)


def interval(run: Run) -> tuple[datetime, datetime]:
    return run.start, run.end


@dataclass
class Windows(World):
    targets: tuple[Table, ...]
    runs: Callable[[Dice], Sequence[Run]]  # the plainest first
    window: Window = interval
    sources: tuple[Table, ...] = (STG_SALES,)

    def sales(self, sales: list[Row], run: Run) -> list[Row]:
        start, end = self.window(run)
        return [sale for sale in sales if start <= sale.sold_at < end]

    def ordinary(self, dice: Dice) -> Story:
        run = self.runs(dice)[0]
        start, end = self.window(run)
        times = [start + (end - start) * n / 2 for n in (1, 1, 1, -1, 3)]
        return self._story([dice.row(STG_SALES, sold_at=time) for time in times], run)

    def awkward(self, dice: Dice) -> Iterator[Story]:
        runs = self.runs(dice)
        yield (runs[0],)
        for run in runs:
            start, end = self.window(run)
            times = [edge + offset for edge in (start, end) for offset in _AROUND]
            rows = [dice.row(STG_SALES, sold_at=time) for time in times if in_range(time)]
            rows += dice.awkward_rows(STG_SALES, sold_at=end - HOUR / 2)
            yield self._story(dice.shuffled(rows + rows[::4]), run)
        start, end = self.window(runs[0])
        outside = (start - HOUR / 2, start - 3 * DAY, end + HOUR / 2)
        yield self._story([dice.row(STG_SALES, sold_at=time) for time in outside], runs[0])
        # Alone in the window, these make totals that are zero, negative or huge.
        amounts = STG_SALES["amount"]
        for total in [*zip(amounts.awkward), (amounts.plain[0], -amounts.plain[0])]:
            sale = dice.row(STG_SALES, sold_at=start + HOUR / 2, store=STORES[0])
            yield self._story([sale._replace(amount=amount) for amount in total], runs[0])
        crowd = [dice.row(STG_SALES, sold_at=start + HOUR / 2) for _ in range(dice.crowd)]
        yield self._story(crowd, runs[0])

    def _story(self, rows: list[Row], run: Run) -> Story:
        return (*(Put(STG_SALES.name, handle, row) for handle, row in enumerate(rows)), run)

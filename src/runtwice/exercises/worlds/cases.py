"""A world whose stories are spelt out: at each run, all that the sources hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from runtwice.checker.dice import Dice
from runtwice.checker.story import PLAIN_DAY, Moment, Story
from runtwice.checker.tables import Table
from runtwice.checker.world import Plot, World
from runtwice.plumbing.template import DAY


class Case(NamedTuple):
    rows: Sequence[Sequence[Sequence[Any]]]  # for each source in turn
    day: datetime = PLAIN_DAY
    params: tuple[tuple[str, Any], ...] = ()
    days: int = 1  # that the run is for


@dataclass
class Cases(World):
    sources: tuple[Table, ...]
    targets: tuple[Table, ...]
    stories: Callable[[Dice], Iterator[Sequence[Case]]]  # the ordinary one first
    is_legal: Callable[[Sequence[Moment]], bool] = lambda story: True
    rules: str = World.rules
    dated: bool = False

    def permits(self, story: Sequence[Moment]) -> bool:
        return self.is_legal(story)

    def ordinary(self, dice: Dice) -> Story:
        return self._tell(dice, next(self.stories(dice)))

    def awkward(self, dice: Dice) -> Iterator[Story]:
        return (self._tell(dice, cases) for cases in islice(self.stories(dice), 1, None))

    def _tell(self, dice: Dice, cases: Sequence[Case]) -> Story:
        plot = Plot()
        for case in cases:
            for table, rows in zip(self.sources, case.rows, strict=True):
                mixed = dice.shuffled(rows) if len(rows) > 5 else rows  # a few read best in order
                plot.hold(table, mixed if table.drifts else list(map(table.row._make, mixed)))
            plot.run(case.day, length=case.days * DAY, **dict(case.params))
        return plot.story

"""Which runs a schedule or a backfill makes, by Airflow 3's rules. All times are UTC."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple

from croniter import CroniterError, croniter

from runtwice.plumbing.errors import InputError

MOST_RUNS = 10_000

State = Literal["success", "failed"]

# Each choice's name on Airflow's command line and in its form, and the runs that it makes again.
REPROCESS: dict[str, tuple[str, tuple[State, ...]]] = {
    "none": ("Missing Runs", ()),
    "failed": ("Missing and Errored Runs", ("failed",)),
    "completed": ("All Runs", ("failed", "success")),
}


class Interval(NamedTuple):
    start: datetime  # also the run's logical date
    end: datetime  # also when the run is due


@dataclass(frozen=True)
class Timetable:
    cron: str
    trigger: bool = False  # then each interval starts and ends at one tick

    def between(self, first: datetime, last: datetime) -> list[Interval]:
        """The runs whose logical dates lie from `first` to `last`, both included."""
        if first > last:
            raise InputError(f"The range starts at {first}, which is after its end, {last}.")
        pairs = takewhile(lambda pair: pair[0] <= last, pairwise(self._ticks(first)))
        runs = [Interval(a, a if self.trigger else b) for a, b in islice(pairs, MOST_RUNS + 1)]
        if len(runs) > MOST_RUNS:
            raise InputError(f"That is more than {MOST_RUNS:,} runs.")
        return runs

    def due(self, start: datetime, now: datetime, *, catchup: bool) -> list[Interval]:
        """The runs that are made when a job with this start date is switched on at `now`."""
        runs = [run for run in self.between(start, max(start, now)) if run.end <= now]
        return runs if catchup else runs[-1:]

    def _ticks(self, first: datetime) -> Iterator[datetime]:
        try:
            if len(self.cron.split()) not in (1, 5):
                raise CroniterError("It needs five fields")
            ticks = croniter(self.cron, first - timedelta(microseconds=1))
            while True:
                yield ticks.get_next(datetime)
        except CroniterError as error:
            raise InputError(
                f"{self.cron!r} is not a schedule like '@daily' or '0 2 * * *'. {error}"
            ) from None


def backfill(
    runs: list[Interval],
    states: Mapping[Interval, State],
    reprocess: str = "none",
    *,
    backwards: bool = False,
) -> list[Interval]:
    """Which of these runs a backfill makes, given how earlier ones ended, in starting order."""
    if reprocess not in REPROCESS:
        raise InputError(f"reprocess must be one of {', '.join(REPROCESS)}, not {reprocess!r}.")
    chosen = [run for run in runs if run not in states or states[run] in REPROCESS[reprocess][1]]
    return chosen[::-1] if backwards else chosen

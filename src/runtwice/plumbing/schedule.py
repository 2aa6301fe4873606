"""Which runs a schedule or a backfill makes, by Airflow 3's rules. All times are UTC."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter

from runtwice.plumbing.errors import InputError

MOST_RUNS = 10_000

_TICK, _SHIFT = timedelta(microseconds=1), timedelta(hours=3)  # no clock changes by more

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
    zone: str = "UTC"  # whose wall clock the ticks follow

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
        """Around a change of the clocks, the wall's order is not the true one."""
        try:
            zone, pending, last = ZoneInfo(self.zone), list[datetime](), first - _TICK
        except (KeyError, ValueError, OSError):
            raise InputError(f"{self.zone!r} is not a time zone like 'Europe/London'.") from None
        try:
            if len(self.cron.split()) not in (1, 5):
                raise CroniterError("It needs five fields")
            start = first.replace(tzinfo=UTC).astimezone(zone).replace(tzinfo=None)
            walls = croniter(self.cron, start - _SHIFT)
            while True:
                instants = _instants(walls.get_next(datetime), zone, walls.expanded[1] == ["*"])
                pending = sorted({*pending, *instants})
                while instants and pending[0] < instants[0] - _SHIFT:
                    if (tick := pending.pop(0)) > last:
                        yield (last := tick)
        except CroniterError as error:
            raise InputError(
                f"{self.cron!r} is not a schedule like '@daily' or '0 2 * * *'. {error}"
            ) from None


def _instants(wall: datetime, zone: ZoneInfo, is_hourly: bool) -> list[datetime]:
    """An hourly job runs whenever the clock shows its time. Any other runs once, at the later."""
    both = {wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
    real = [each for each in both if each.astimezone(zone).replace(tzinfo=None) == wall]
    return [each.replace(tzinfo=None) for each in (sorted(real) if is_hourly else [max(both)])]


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

"""Days and times on which date arithmetic tends to go wrong."""

from datetime import datetime, timedelta

from runtwice.checker.dice import Dice
from runtwice.checker.story import ON_TIME
from runtwice.checker.world import in_range
from runtwice.plumbing.template import DAY

TICK = timedelta(microseconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)

_DAYS = (
    "2000-01-01",  # the first there is
    "2024-02-28 2024-02-29 2024-03-01",  # a leap day
    "2024-12-31 2025-01-01",  # a 366th day; one ISO week, two years
    "2026-01-11 2026-11-01",  # month and day swapped, and the same digits run together
    "2026-01-31 2026-02-01",
    "2027-01-11",  # a year after another
    "2040-06-15",  # past 32 bits of seconds
    "2099-12-31",  # the last there is
)

# How long after its interval a run may start.
DELAYS = (timedelta(0), ON_TIME, 23 * HOUR, 3 * DAY, 40 * DAY, 800 * DAY)


def awkward_days(dice: Dice) -> list[datetime]:
    """Oldest first. They include the days around any date that the answer mentions."""
    days = {datetime.fromisoformat(day) for group in _DAYS for day in group.split()}
    days |= {day + n * DAY for day in dice.days for n in (-1, 0, 1)}
    return sorted(filter(in_range, days))

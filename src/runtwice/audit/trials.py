"""The stories of an audit. Each must leave the tables as one run for each date, in order, does."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from runtwice.checker.narrate import opening
from runtwice.checker.story import Run
from runtwice.plumbing.script import Statement
from runtwice.plumbing.template import DAY

LATE = 400.3 * DAY  # another year, month, weekday and hour

Runs = tuple[Run, ...]

PROMISES = {
    "rerun": "A rerun changes nothing",
    "crash": "After a crash, a retry puts everything right",
    "order": "The order of the dates does not matter",
    "clock": "A late run gives the same result",
}


class Trial(NamedTuple):
    promise: str
    story: Callable[[Runs], Runs]  # from the plain runs
    steps: Callable[[str, str], list[str]]  # from the words for all the dates, and the first
    fewest: int = 1  # dates


def trials(statements: Sequence[Statement]) -> Iterator[Trial]:
    """With no statements to stop between, there is no crash, and no clock to set either."""
    yield Trial(
        "rerun",
        lambda runs: tuple(run for run in runs for _ in range(2)),
        lambda dates, _: [f"The load runs for {dates}.", "Straight afterwards, it runs again."],
    )
    yield Trial(
        "rerun",
        lambda runs: (*runs, runs[0]),
        lambda dates, first: [f"The load runs for {dates}.", f"It runs again for {first} alone."],
        fewest=2,
    )
    yield from (_crash(number, each) for number, each in enumerate(statements[:-1], 1))
    yield Trial(
        "order",
        lambda runs: runs[::-1],
        lambda dates, _: [f"The load runs for {dates}, newest first."],
        fewest=2,
    )
    if statements:
        yield Trial(
            "clock",
            lambda runs: tuple(run._replace(clock=run.end + LATE) for run in runs),
            lambda dates, _: [f"The load runs for {dates}, {LATE.days} days late."],
        )


def _crash(number: int, statement: Statement) -> Trial:
    return Trial(
        "crash",
        lambda runs: tuple(r for run in runs for r in (run._replace(crash_after=number), run)),
        lambda dates, _: [
            f"The load runs for {dates}, and crashes after statement {number} "
            f"({opening(statement.sql)}).",
            "Straight afterwards, it is retried.",
        ],
    )


def told(trial: Trial, runs: Runs) -> list[str]:
    first, last = (str(run.start.date()) for run in (runs[0], runs[-1]))
    return trial.steps(first if first == last else f"each date from {first} to {last}", first)

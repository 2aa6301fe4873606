"""Play each trial on a fresh copy, and shorten any that ends differently from the plain runs."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

import duckdb
from tqdm import tqdm

from runtwice.audit.compare import Comparer, State, differences
from runtwice.audit.copies import Copies, copies_of, discard, was_written
from runtwice.audit.loads import Command, Failed, Load, SqlLoad
from runtwice.audit.report import Outcome, Report
from runtwice.audit.trials import PROMISES, Runs, Trial, told, trials
from runtwice.checker.story import ON_TIME, Run
from runtwice.course.answers import read_text
from runtwice.plumbing.errors import InputError
from runtwice.plumbing.template import DAY

MOST_DATES = 1000


def audit(
    database: str | PathLike[str],
    load: str | PathLike[str] | None = None,
    *,
    dates: str,
    command: str | None = None,
    ignore: Sequence[str] = (),
    skip: Sequence[str] = (),
    params: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> Report:
    """Try a load, which is a SQL file or else a command, on copies of a DuckDB database."""
    ignore, skip = ([names] if isinstance(names, str) else names or () for names in (ignore, skip))
    if (load is None) == (command is None):
        raise InputError("Give either a SQL file or a command.")
    if command and params:
        raise InputError("Parameters are for a SQL file. Put a command's in the command.")
    if unknown := set(skip) - set(PROMISES):
        raise InputError(f"{min(unknown)!r} cannot be skipped. Choose from {', '.join(PROMISES)}.")
    runs = tuple(Run(day, params=tuple((params or {}).items())) for day in _days(str(dates)))
    subject: Load = SqlLoad(_template(Path(load)), runs) if load else Command(command or "")
    planned = [t for t in trials(subject.statements) if t.promise not in skip]
    planned = [trial for trial in planned if len(runs) >= trial.fewest]
    if not planned:
        raise InputError("That leaves nothing to try.")
    total = len(runs) + sum(len(trial.story(runs)) for trial in planned)
    bar = tqdm(
        total=total, unit=" runs", file=sys.stderr, delay=1, leave=False, disable=not progress
    )
    try:
        with bar, copies_of(Path(database)) as copies, subject.watching(Path(database)):
            experiment = _Experiment(subject, copies, Comparer(ignore, subject.writes), bar)
            remarks = experiment.begin(runs)
            outcomes = [experiment.outcome(name, planned, runs) for name in PROMISES]
    except duckdb.Error as error:
        raise InputError(f"The copies of {database} could not be compared. {error}") from None
    except RuntimeError as error:  # which is how DuckDB passes on Ctrl-C
        raise KeyboardInterrupt if "interrupted" in str(error) else error from None
    reasons = dict.fromkeys(PROMISES, "a command cannot be stopped midway, or given a clock")
    reasons |= {"crash": "the load is one statement"} if subject.statements else {}
    reasons |= {"order": "it needs two dates"} | dict.fromkeys(skip, "you asked to skip it")
    outcomes = [o if o.stories else o._replace(note=reasons[o.promise]) for o in outcomes]
    return Report(outcomes, remarks + subject.remarks, experiment.runs)


def _template(path: Path) -> str:
    return read_text(path).replace("\r\n", "\n").replace("\r", "\n")


def _days(dates: str) -> list[datetime]:
    try:
        first, last = (date.fromisoformat(part.strip()) for part in (dates.split("..") * 2)[:2])
    except ValueError:
        first = last = date.max
    if last == date.max or dates.count("..") > 1 or last.year > 9990:
        raise InputError(f"The dates must be like 2026-03-01..2026-03-07, not {dates!r}.")
    if not 0 <= (last - first).days < MOST_DATES:
        raise InputError(f"The dates must run forwards, and be at most {MOST_DATES:,} days.")
    return [datetime.combine(first, time()) + n * DAY for n in range((last - first).days + 1)]


class _Experiment:
    def __init__(self, load: Load, copies: Copies, comparer: Comparer, bar: Any) -> None:
        self.load, self.copies, self.comparer, self.bar = load, copies, comparer, bar
        self.runs = 0
        self._plain: dict[Runs, State] = {}

    def begin(self, runs: Runs) -> list[str]:
        """Make the plain runs, with which all else is compared."""
        before = self.comparer.state(self.copies.original)
        try:
            after = self._plain[runs] = self._play(runs)
        except Failed as error:
            raise InputError(f"The load fails even on a plain run. {error}") from None
        if self.comparer.unmatched:
            raise InputError(
                f"There is no table or column {min(self.comparer.unmatched)!r} to ignore."
            )
        if isinstance(self.load, Command) and not was_written(after.path):
            raise InputError(
                "The command never wrote to the copy, so there is nothing to audit. It must use "
                "the path in {database} or $RUNTWICE_DATABASE, and have work to do on these dates."
            )
        same = [name for name, table in after.tables.items() if before.tables.get(name) == table]
        if self.load.writes is not None:
            same = [name for name in same if name.table.lower() in self.load.writes]
        elif before.tables != after.tables:
            return []
        return [
            f"The plain runs changed nothing in {', '.join(map(str, same))}. A load that finds "
            "nothing to do is hardly tested: choose dates that have data, and are not loaded yet."
        ] * bool(same)

    def outcome(self, promise: str, planned: Sequence[Trial], runs: Runs) -> Outcome:
        own = [trial for trial in planned if trial.promise == promise]
        for number, trial in enumerate(own, 1):
            if broken := self._shortest(trial, runs):
                return broken._replace(stories=number)
        return Outcome(promise, len(own))

    def _shortest(self, trial: Trial, runs: Runs) -> Outcome | None:
        if not (ending := self._odd_ending(trial, runs)):
            return None
        half = max((len(runs) + 1) // 2, trial.fewest)
        for fewer in dict.fromkeys((runs[: trial.fewest], runs[:half], runs[-half:])):
            with suppress(Failed):  # the plain runs may need the dates that were left out
                if len(fewer) < len(runs) and (shorter := self._shortest(trial, fewer)):
                    self._forget(ending)
                    return shorter
        steps = told(trial, runs)
        if isinstance(ending, Failed):
            return Outcome(trial.promise, story=steps, error=str(ending))
        found = differences(self._plain_state(runs), ending)
        self._forget(ending)
        return Outcome(trial.promise, story=steps, tables=found) if found else None

    def _odd_ending(self, trial: Trial, runs: Runs) -> State | Failed | None:
        plain = self._plain_state(runs)
        try:
            state = self._play(trial.story(runs))
        except Failed as error:
            return error
        if state.tables != plain.tables:
            return state
        self._forget(state)
        return None

    def _forget(self, ending: State | Failed) -> None:
        if isinstance(ending, State):
            discard(ending.path)

    def _plain_state(self, runs: Runs) -> State:
        if runs not in self._plain:
            self._plain[runs] = self._play(runs)
        return self._plain[runs]

    def _play(self, story: Runs) -> State:
        copy = self.copies.fresh()
        for number, run in enumerate(story):
            clock = (run.clock or run.end + ON_TIME) + timedelta(seconds=number)  # never still
            try:
                self.load.run(copy, run, clock)
            except Failed as error:
                discard(copy)
                raise Failed(f"The run for {run.start.date()} fails: {error}") from None
            self.runs += 1
            self.bar.total = max(self.bar.total, self.runs)  # shortening makes runs of its own
            self.bar.update()
        return self.comparer.state(copy)

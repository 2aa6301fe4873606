"""A verdict: for each promise, kept or the shortest story found that breaks it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from runtwice.checker.story import Run
from runtwice.checker.tables import State
from runtwice.plumbing.diff import Diff


@dataclass(frozen=True)
class Frame:
    """One step of a story as it is told, and the tables after it."""

    sentences: list[str]
    tables: State
    run: Run  # this step's run, or the next one
    clock: datetime  # in that run

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


@dataclass(frozen=True)
class Failure:
    frames: list[Frame] = field(default_factory=list)
    table: str = ""
    columns: tuple[str, ...] = ()
    rows: Diff = field(default_factory=lambda: Diff([], []))
    notes: tuple[str, ...] = ()
    error: str = ""  # the engine's message, and the line of the answer


@dataclass(frozen=True)
class Outcome:
    promise: str
    text: str
    points: int
    status: Literal["kept", "broken", "not checked"]
    failure: Failure | None = None


@dataclass(frozen=True)
class Verdict:
    exercise: str
    outcomes: list[Outcome]
    untouched: bool = False  # the answer is the starter
    stories: int = 0
    runs: int = 0
    sql_seconds: float = field(default=0, compare=False)  # in the answer's own statements

    @property
    def passed(self) -> bool:
        return all(outcome.status == "kept" for outcome in self.outcomes)

    @property
    def broken(self) -> list[tuple[Outcome, Failure]]:
        return [(outcome, outcome.failure) for outcome in self.outcomes if outcome.failure]

    @property
    def forfeited(self) -> bool:
        """Points count only while the promises that the starter keeps stay kept."""
        return any(o.status != "kept" for o in self.outcomes if not o.points)

    @property
    def score(self) -> int:
        return 0 if self.forfeited else sum(o.points for o in self.outcomes if o.status == "kept")

    @property
    def max_score(self) -> int:
        return sum(outcome.points for outcome in self.outcomes)

    @property
    def headline(self) -> str:
        points = f"{self.score} of {self.max_score} point{'s' * (self.max_score != 1)}."
        if self.passed:
            return f"Passed: {points} None of {self.stories} stories ({self.runs} runs) breaks it."
        if self.untouched:
            start = "Follow its story" if self.stories else "Read the error"
            return f"Your turn: {points} This is the starter. {start}, then repair it."
        if self.forfeited and any(o.points and o.status == "kept" for o in self.outcomes):
            return f"Not yet: {points} Points count only while the required promises are kept."
        return f"Not yet: {points}"

    def as_json(self) -> dict[str, Any]:
        first = self.broken[0][1] if self.broken else Failure()
        return {
            "exercise": self.exercise,
            "passed": self.passed,
            "score": self.score,
            "max_score": self.max_score,
            "story": [frame.text for frame in first.frames],
            "missing": first.rows.missing,
            "extra": first.rows.extra,
            "error": first.error,
            "promises": {outcome.promise: outcome.status for outcome in self.outcomes},
            "stories": self.stories,
            "runs": self.runs,
        }

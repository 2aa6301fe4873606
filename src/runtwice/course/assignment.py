"""An assignment: which exercises, for how many points, checked with which seed."""

import tomllib
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from runtwice.checker.exercise import Exercise
from runtwice.checker.verdict import Verdict
from runtwice.course.material import ASSIGNMENT
from runtwice.course.private import Private, load
from runtwice.exercises import find
from runtwice.plumbing.errors import InputError

FILE = ASSIGNMENT.name
FORMAT = 1
MOST_POINTS = 10_000  # for one exercise
RESERVED = ("student", "total", "max", "notes")  # the other columns of grades.csv


@dataclass(frozen=True)
class Assignment:
    title: str
    seed: int
    exercises: dict[str, Exercise]
    points: dict[str, Decimal]
    private: tuple[Private, ...] = ()

    @property
    def most(self) -> Decimal:
        return sum(self.points.values(), Decimal(0))

    def score(self, verdict: Verdict) -> Decimal:
        """The verdict's share of the points that this assignment gives its exercise."""
        share = self.points[verdict.exercise] * verdict.score / verdict.max_score
        return share.quantize(Decimal("0.01"), ROUND_HALF_UP)

    def files(self) -> dict[str, bytes]:
        """All that `read` needs, by path."""
        private = {f"private/{each.exercise.id}.py": each.source for each in self.private}
        points = {id: int(n) if n == int(n) else float(n) for id, n in self.points.items()}
        settings = {"format": FORMAT, "title": self.title, "seed": self.seed}
        text = tomli_w.dumps(settings | {"private": list(private), "points": points})
        return {FILE: text.encode(), **private}


def assemble(
    points: Mapping[str, Any],
    private: Sequence[Private] = (),
    title: str = "Assignment",
    seed: int = 0,
) -> Assignment:
    """`points` has each exercise's id, with None where it keeps its own points."""
    own = {each.exercise.id: each.exercise for each in private}
    if len(own) < len(private) or set(own) & set(RESERVED):
        raise InputError(f"Private exercises need different ids, and none of {RESERVED}.")
    exercises = {id: own.get(id) or find(id) for id in points}
    if not exercises:
        raise InputError("An assignment needs at least one exercise.")
    given = {id: _points(id, exercises[id].points if n is None else n) for id, n in points.items()}
    return Assignment(
        title, seed, exercises, given, tuple(p for p in private if p.exercise.id in points)
    )


def _points(id: str, value: Any) -> Decimal:
    try:
        if 0 <= (number := Decimal(str(value))) <= MOST_POINTS and number == round(number, 2):
            return number
    except ArithmeticError:
        pass
    raise InputError(
        f"The points for {id} must be a number from 0 to {MOST_POINTS:,} with at most two "
        f"decimals, not {value!r}."
    )


def read(path: Path) -> Assignment:
    """From an assignment file, or from a handout's folder or zip."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                found = [n for n in archive.namelist() if PurePosixPath(n).name == FILE]
                if len(found) != 1:
                    raise InputError(f"A handout has one {FILE}, and this has {len(found)}.")
                folder = found[0].removesuffix(FILE)
                return _parse(archive.read(found[0]), lambda name: archive.read(folder + name))
        file = path / FILE if path.is_dir() else path
        return _parse(file.read_bytes(), lambda name: (file.parent / name).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except (InputError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a usable assignment. {error}") from None


def _parse(content: bytes, beside: Callable[[str], bytes]) -> Assignment:
    settings: dict[str, Any] = {"title": "Assignment", "seed": 0, "private": []}
    settings |= tomllib.loads(content.decode("utf-8-sig"))
    kinds = {"format": int, "title": str, "seed": int, "private": list, "points": dict}
    if settings.get("format", FORMAT) != FORMAT:
        raise InputError(f"It has format {settings['format']}. Update the course to read it.")
    for name in [*kinds, *settings]:
        if name not in kinds:
            raise InputError(f"It has no setting {name!r}, only {', '.join(kinds)}.")
        if type(settings.get(name)) is not kinds[name]:
            raise InputError(f"Its {name!r} is missing, or is not of type {kinds[name].__name__}.")
    private = [load(str(name), beside(str(name))) for name in settings["private"]]
    return assemble(settings["points"], private, settings["title"], settings["seed"])

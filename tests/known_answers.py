"""Reads tests/answers/EXERCISE.sql: answers under `-- right: NAME` or `-- wrong PROMISE: NAME`."""

import re
from pathlib import Path
from typing import NamedTuple

from runtwice.course.answers import read_notebook

ROOT = Path(__file__).resolve().parents[1]


class Known(NamedTuple):
    exercise: str
    name: str
    breaks: str | None  # the promise that a wrong answer must break
    sql: str


def known_answers():
    for path in sorted(ROOT.glob("tests/answers/*.sql")):
        parts = re.split(r"(?m)^-- (?:right|wrong (\S+)): (\S+)\n", path.read_text("utf-8"))[1:]
        for breaks, name, sql in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            # Constants in comments are not tried as data, but leave no doubt about it.
            yield Known(path.stem, name, breaks, re.sub(r"(?m)^--.*\n", "", sql))


KNOWN = list(known_answers())
SOLUTIONS = {
    answer.exercise: answer.text
    for path in sorted(ROOT.glob("solutions/*.ipynb"))
    for answer in read_notebook(path)
}

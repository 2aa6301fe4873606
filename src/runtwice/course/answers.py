"""Read answers from files, without running anything."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from runtwice.plumbing.errors import InputError

MAX_MEGABYTES = 200

_MAGIC = re.compile(r"(\s*)%%answer(?!\S)([^\n]*)")


class Answer(NamedTuple):
    exercise: str
    text: str  # the cell with its `%%answer` line blanked, so that line numbers are the cell's
    cells: int = 1  # how many cells answer this exercise; the last one counts


def parse_cell(source: str) -> Answer | None:
    source = re.sub("\r\n?", "\n", source)
    if not (match := _MAGIC.match(source)):
        return None
    return Answer(match[2].strip(), "\n" * match[1].count("\n") + source[match.end() :])


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 2**20:
            raise InputError(f"{path} is larger than {MAX_MEGABYTES} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_file(path: Path, exercise: str) -> Answer:
    """A file that is one answer, with or without its `%%answer` line."""
    if path.suffix.lower() == ".ipynb":
        answers = [answer for answer in read_notebook(path) if answer.exercise == exercise]
        if not answers:
            raise InputError(f"{path} has no `%%answer {exercise}` cell.")
        return answers[0]
    text = read_text(path)
    answer = parse_cell(text) or Answer(exercise, text)
    if answer.exercise != exercise:
        raise InputError(f"{path} says that it answers {answer.exercise!r}, not {exercise!r}.")
    return answer


def read_notebook(path: Path) -> list[Answer]:
    # Plain json: nbformat would refuse or rewrite a notebook whose answers are perfectly readable.
    try:
        cells = json.loads(read_text(path))["cells"]
        sources = ["".join(c.get("source", "")) for c in cells if c.get("cell_type") == "code"]
    except (ValueError, RecursionError) as error:
        advice = "" if path.suffix.lower() == ".ipynb" else " For a SQL file, add --exercise ID."
        raise InputError(f"{path} is not a notebook: it is not JSON ({error}).{advice}") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a notebook: it has no list of cells.") from None
    answers = list(filter(None, map(parse_cell, sources)))
    counts = Counter(answer.exercise for answer in answers)
    last = {answer.exercise: answer for answer in answers}
    return [answer._replace(cells=counts[answer.exercise]) for answer in last.values()]

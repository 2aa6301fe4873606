"""Write CSV that a spreadsheet will not take for formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA = re.compile(r"\s*([=+@]|-(?![\d.,]*$))|[\t\r]")


def write(path: Path, rows: Iterable[Sequence[str]], delimiter: str = ",") -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        inert = ([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
        csv.writer(file, delimiter=delimiter).writerows(inert)

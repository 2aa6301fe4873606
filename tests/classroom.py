"""Make submissions, and read what grading wrote."""

import csv
import json
import re
import zipfile
from pathlib import Path

from known_answers import ROOT, SOLUTIONS

from runtwice.exercises import EXERCISES

RIGHT = "%%answer first-fix" + SOLUTIONS["first-fix"]
STARTER = "%%answer first-fix\n" + EXERCISES["first-fix"].starter
WRONG = STARTER.rstrip(";") + " ORDER BY 1"
MOST = str(EXERCISES["first-fix"].points)

# The authoring guide's examples, by file name.
EXAMPLES = dict(
    re.findall(
        r"(?s)```python\n# (\w+\.py)\n(.*?)```", (ROOT / "docs/authors.md").read_text("utf-8")
    )
)


def notebook(*cells):
    """A cell is its source, or a whole cell."""
    cells = [{"cell_type": "code", "source": c} if isinstance(c, str) else c for c in cells]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode()


def put(place, files):
    """Write files, given by path, into a folder or a zip."""
    place = Path(place)
    if place.suffix == ".zip":
        with zipfile.ZipFile(place, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return place
    for name, content in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(content)
    return place


def grades(folder="out"):
    with Path(folder, "grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}

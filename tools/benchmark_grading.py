"""Time `runtwice grade` beside nbgrader, on the same answers. Run on an idle Unix machine.

python -m venv NBGRADER && NBGRADER/bin/pip install nbgrader duckdb jupysql ipykernel
python tools/benchmark_grading.py NBGRADER
"""

import csv
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from time import perf_counter, sleep

import nbformat
import psutil
from nbformat.v4 import new_code_cell, new_notebook

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from known_answers import KNOWN, SOLUTIONS

from runtwice.checker.dice import Dice
from runtwice.checker.story import moments
from runtwice.course.material import KERNEL
from runtwice.exercises import EXERCISES

PINNED = ("replace-a-day", "latest-order", "late-orders")
FEW, MORE = 2, 22  # nbgrader's time for each further submission comes from these two classes
ENDS = r"(?m);$|(?<!;)\Z"
SET_UPS = {"DuckDB alone": "", "with JupySQL": "%load_ext sql\n"}

RUN_TWICE = """
db = duckdb.connect()
db.execute({tables!r})
for name, rows in {rows!r}.items():
    db.executemany(f"INSERT INTO {{name}} VALUES ({{', '.join('?' * len(rows[0]))}})", rows)
sql, seen = jinja2.Template(answer).render(ds="2026-03-02"), []
for _ in range(2):
    db.cursor().execute(sql)
    seen.append(db.sql("FROM {target} ORDER BY ALL").fetchall())
assert seen[0] and seen[0] == seen[1]
"""


def answers(ids: Sequence[str], students: int) -> list[dict[str, str]]:
    """Half are right. Every statement carries its student's number, so that no cache can help."""
    dice, pools = Random(0), []
    for id in ids:
        # The longer known answers were written to be strange, as few students' are.
        short = (k for k in KNOWN if k.exercise == id and len(k.sql) <= 1.5 * len(SOLUTIONS[id]))
        right, wrong = [SOLUTIONS[id]], [EXERCISES[id].starter]
        for known in short:
            (wrong if known.breaks else right).append(known.sql)
        pools.append((right, wrong))
    return [
        {
            id: re.sub(ENDS, rf" /* {n} */\g<0>", dice.choice(pool[(n + at) % 2]).strip())
            for at, (id, pool) in enumerate(zip(ids, pools, strict=True))
        }
        for n in range(students)
    ]


def timed(command: list[object], folder: Path) -> tuple[float, float, float]:
    """Seconds, processor seconds, and the most megabytes that all its processes held."""
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter(), 0
    path = f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path, "PLOOMBER_STATS_ENABLED": "false"},
        **quiet,
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            sleep(0.2)
    assert process.returncode == 0, command
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return perf_counter() - started, sum(after[:2]) - sum(before[:2]), peak / 2**20


def ours(work: list[dict[str, str]]) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "in")).mkdir()
        for n, own in enumerate(work):
            cells = [new_code_cell(f"%%answer {i}\n{sql}") for i, sql in own.items()]
            nbformat.write(new_notebook(cells=cells), folder / f"{n}.ipynb")
        words = ["grade", "in", "--out", "out", "--exercises", ",".join(work[0])]
        found = timed([sys.executable, "-m", "runtwice", *words], Path(name))
        with Path(name, "out", "grades.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        full = sum(row[id] == str(EXERCISES[id].points) for row in rows for id in work[0])
        assert full == (len(work[0]) * len(work) + 1) // 2, full
        return found


def _nbgrader_notebook(own: dict[str, str], set_up: str) -> nbformat.NotebookNode:
    cells = [new_code_cell(f"{set_up}import duckdb, jinja2")]
    for id, sql in own.items():
        world = EXERCISES[id].world
        first = next(moments(world.sources, world.ordinary(Dice("0"))))
        given = first.sources | {t.name: t.start for t in world.targets if t.start}
        test = RUN_TWICE.format(
            tables=";".join(
                f"CREATE TABLE {t.definition()}" for t in world.sources + world.targets
            ),
            rows={t: [[v and str(v) for v in row] for row in rows] for t, rows in given.items()},
            target=world.targets[0].name,
        )
        marks = {"schema_version": 3, "grade": False, "solution": True, "locked": False}
        graded = marks | {"grade": True, "solution": False, "locked": True, "points": 1}
        cells += [
            new_code_cell(f"answer = {sql!r}", metadata={"nbgrader": marks | {"grade_id": id}}),
            new_code_cell(test, metadata={"nbgrader": graded | {"grade_id": f"{id}-test"}}),
        ]
    return new_notebook(cells=cells, metadata=KERNEL)


def theirs(program: Path, work: list[dict[str, str]], set_up: str) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as name:
        places = {"source": work[0]} | {f"submitted/{n}": own for n, own in enumerate(work)}
        for place, own in places.items():
            (folder := Path(name, place, "lab")).mkdir(parents=True)
            nbformat.write(_nbgrader_notebook(own, set_up), folder / "lab.ipynb")
        timed([program, "generate_assignment", "lab"], Path(name))
        return timed([program, "autograde", "lab"], Path(name))


if __name__ == "__main__":
    nbgrader, rates = Path(sys.argv[1], "bin", "nbgrader").absolute(), []
    print("| nbgrader | For each further submission | Processor |")
    for name, set_up in SET_UPS.items():
        few, more = (theirs(nbgrader, answers(PINNED, n), set_up) for n in (FEW, MORE))
        each, cpu = ((more[n] - few[n]) / (MORE - FEW) for n in (0, 1))
        rates.append(each)
        print(f"| {name} | {each:.2f} s | {cpu:.2f} s |", flush=True)
    labs = {n: [id for id, e in EXERCISES.items() if e.unit == n][:3] for n in (3, 4, 5, 6, 7)}
    classes = [("the three pinned", PINNED, 300)]
    classes += [(f"lab {n:02}", ids, 300 if n == 4 else 60) for n, ids in labs.items()]
    print("| Exercises | Students | Time | For each | Processor | Memory | Times nbgrader's rate |")
    for name, ids, students in [*classes, ("lab 04", labs[4], 3000)]:
        seconds, cpu, memory = ours(answers(ids, students))
        ratios = "; ".join(f"{each * students / seconds:.1f}" for each in rates)
        print(
            f"| {name} | {students:,} | {seconds:.0f} s | {seconds / students:.2f} s "
            f"| {cpu / students:.2f} s | {memory:.0f} MB | {ratios} |",
            flush=True,
        )

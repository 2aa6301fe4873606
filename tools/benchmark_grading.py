"""Time `runtwice grade` beside nbgrader, on the same answers. Run on an idle Unix machine.

python -m venv NBGRADER && NBGRADER/bin/pip install nbgrader duckdb jinja2 ipykernel
python tools/benchmark_grading.py NBGRADER [STUDENTS...]
"""

import csv
import os
import re
import resource
import subprocess
import sys
import tempfile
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

IDS = ("replace-a-day", "latest-order", "late-orders")
FEW, MORE = 2, 22  # nbgrader's time for each further submission comes from these two classes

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


def answers(students: int, *, plain: bool) -> list[list[str]]:
    """Half are right. Every statement carries its student's number, so that no cache can help."""
    dice, pools = Random(0), []
    for id in IDS:
        known = [k for k in KNOWN if k.exercise == id and k.breaks != "runs"]
        if plain:  # no more than half as long again as the solution
            known = [k for k in known if len(k.sql) <= 1.5 * len(SOLUTIONS[id])]
        right = [SOLUTIONS[id], *(k.sql for k in known if not k.breaks)]
        pools.append((right, [EXERCISES[id].starter, *(k.sql for k in known if k.breaks)]))
    return [
        [
            re.sub(
                r"(?m);$|(?<!;)\s*\Z", rf" /* {n} */\g<0>", dice.choice(pool[(n + at) % 2]).strip()
            )
            for at, pool in enumerate(pools)
        ]
        for n in range(students)
    ]


def timed(command: list[object], folder: Path) -> tuple[float, float, float]:
    """Seconds, processor seconds, and the most megabytes that all its processes held."""
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter(), 0
    path = f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=folder, env=os.environ | {"PATH": path}, **quiet) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            sleep(0.2)
    assert process.returncode == 0, command
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return perf_counter() - started, sum(after[:2]) - sum(before[:2]), peak / 2**20


def ours(work: list[list[str]]) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "in")).mkdir()
        for n, own in enumerate(work):
            cells = [new_code_cell(f"%%answer {i}\n{sql}") for i, sql in zip(IDS, own, strict=True)]
            nbformat.write(new_notebook(cells=cells), folder / f"{n}.ipynb")
        words = ["grade", "in", "--out", "out", "--exercises", ",".join(IDS)]
        found = timed([sys.executable, "-m", "runtwice", *words], Path(name))
        with Path(name, "out", "grades.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        full = sum(row[id] == str(EXERCISES[id].points) for row in rows for id in IDS)
        assert full == (len(IDS) * len(work) + 1) // 2, full
        return found


def _nbgrader_notebook(own: list[str]) -> nbformat.NotebookNode:
    cells = [new_code_cell("import duckdb, jinja2")]
    for id, sql in zip(IDS, own, strict=True):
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


def theirs(program: Path, work: list[list[str]]) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as name:
        places = {"source": work[0]} | {f"submitted/{n}": own for n, own in enumerate(work)}
        for place, own in places.items():
            (folder := Path(name, place, "lab")).mkdir(parents=True)
            nbformat.write(_nbgrader_notebook(own), folder / "lab.ipynb")
        timed([program, "generate_assignment", "lab"], Path(name))
        return timed([program, "autograde", "lab"], Path(name))


if __name__ == "__main__":
    nbgrader = Path(sys.argv[1], "bin", "nbgrader").absolute()
    few, more = (theirs(nbgrader, answers(n, plain=True)) for n in (FEW, MORE))
    each, each_cpu = ((more[n] - few[n]) / (MORE - FEW) for n in (0, 1))
    print(
        "| Grader | Students | Time | For each | Processor, for each | Memory | Against nbgrader |"
    )
    print(
        f"| nbgrader, each further | {MORE} | {more[0]:.0f} s | {each:.2f} s | {each_cpu:.2f} s | {more[2]:.0f} MB | |"
    )
    sizes = list(map(int, sys.argv[2:])) or [300, 3000]
    for plain, students in [*((True, n) for n in sizes), (False, sizes[0])]:
        seconds, cpu, memory = ours(answers(students, plain=plain))
        print(
            f"| runtwice, {'short' if plain else 'all'} answers | {students:,} | {seconds:.0f} s "
            f"| {seconds / students:.2f} s | {cpu / students:.2f} s | {memory:.0f} MB "
            f"| {each * students / seconds:.1f} times |",
            flush=True,
        )

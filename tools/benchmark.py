"""Time what a learner waits for. Run on an idle machine: python tools/benchmark.py"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import ipywidgets
import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from known_answers import KNOWN, SOLUTIONS  # noqa: E402
from shell import Notebook  # noqa: E402

from runtwice.checker.worker import check  # noqa: E402
from runtwice.exercises import EXERCISES  # noqa: E402

PINNED = ("replace-a-day", "latest-order", "late-orders", "revenue-as-of")


def checks() -> None:
    def known(first: int, last: int) -> list[tuple[str, str]]:
        others = (k for k in KNOWN if k.exercise not in PINNED)
        return [(k.exercise, k.sql) for k in others if first <= EXERCISES[k.exercise].unit <= last]

    in_sql = [id for id, exercise in EXERCISES.items() if not exercise.tool]
    groups = {
        "Solutions, in SQL": [(id, SOLUTIONS[id]) for id in in_sql],
        "Starters, in SQL": [(id, EXERCISES[id].starter) for id in in_sql],
        "Known, pinned exercises": [(k.exercise, k.sql) for k in KNOWN if k.exercise in PINNED],
        "Known, others of units 00 to 03": known(0, 3),
        "Known, others of units 04 to 07": known(4, 7),
        "Known, units 08 to 10": known(8, 10),
        "Known, dbt": known(11, 11),
        "Known, Airflow": known(12, 12),
    }
    for id in ("first-fix", "late-rows", "template-a-task"):  # to warm each kind of worker
        check(EXERCISES[id], SOLUTIONS[id])
    print("| Answers | Count | Median | 95% | Worst | Runs | In the answer's SQL |")
    for name, answers in groups.items():
        seconds, verdicts = [], []
        for exercise, answer in answers:
            started = perf_counter()
            verdicts.append(check(EXERCISES[exercise], answer))
            seconds.append(perf_counter() - started)
        times = (median(seconds), quantiles(seconds, n=20, method="inclusive")[-1], max(seconds))
        print(
            f"| {name} | {len(answers)} | {' | '.join(f'{t:.2f} s' for t in times)} "
            f"| {median(v.runs for v in verdicts):.0f} "
            f"| {median(v.sql_seconds for v in verdicts):.2f} s |",
            flush=True,
        )


def commands() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def timed(label: str, *words: str) -> None:
            started = perf_counter()
            subprocess.run(
                [sys.executable, "-m", "runtwice", *words], capture_output=True, check=True
            )
            print(f"| {label} | {perf_counter() - started:.1f} s |")

        timed("`start --no-launch`", "start", folder, "--no-launch")
        timed("`check`, a notebook of one answer", "check", f"{folder}/solutions/00-welcome.ipynb")
        timed("`status`, nothing started", "status", folder)
        for last in (10, 12):
            for path in (p for p in ROOT.glob("solutions/*.ipynb") if int(p.name[:2]) <= last):
                shutil.copy(path, Path(folder, "labs"))
            timed(f"`status`, solved up to unit {last}", "status", folder)


def lessons() -> None:
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        notebook, marks = nbformat.read(path, as_version=4), []
        client = NotebookClient(notebook)
        client.on_cell_execute = lambda marks=marks, **_: marks.append(perf_counter())
        client.on_cell_executed = client.on_cell_execute
        client.execute(cwd=path.parent)
        first, whole = marks[1] - marks[0], marks[-1] - marks[0]
        print(f"| Lesson {path.stem[:2]}: first cell; all cells | {first:.1f} s; {whole:.1f} s |")


def widgets() -> None:
    """In the kernel, from the action to the new HTML."""
    buttons = {"04": "Next", "05": "Run on", "07": "Run backfill"}
    for unit in (f"{number:02}" for number in range(4, 11)):
        notebook = Notebook()
        (path,) = ROOT.glob(f"notebooks/{unit}-*.ipynb")
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "code" and "raises-exception" not in cell.metadata.get("tags", ()):
                notebook.run(cell.source)
                if "explore." in cell.source:
                    break
        started = perf_counter()
        if unit in buttons:
            notebook.click(buttons[unit])
        elif unit == "06":
            notebook.control(ipywidgets.IntSlider).value += 1
        else:
            notebook.control(ipywidgets.Dropdown | ipywidgets.ToggleButtons).index += 1
        print(f"| Lesson {unit}: an action in its widget | {perf_counter() - started:.2f} s |")


if __name__ == "__main__":
    checks()
    commands()
    lessons()
    with chdir(ROOT / "notebooks"):
        widgets()

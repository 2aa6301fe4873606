"""Time what a learner waits for. Run on an idle machine: python tools/benchmark.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

import ipywidgets
import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from known_answers import KNOWN, SOLUTIONS, Known  # noqa: E402
from shell import Notebook  # noqa: E402

from runtwice.checker.worker import check  # noqa: E402
from runtwice.exercises import EXERCISES  # noqa: E402

PINNED = ("replace-a-day", "latest-order", "late-orders", "revenue-as-of")


def checks() -> None:
    def early(known: Known) -> bool:
        return EXERCISES[known.exercise].unit <= 3

    others = [known for known in KNOWN if known.exercise not in PINNED]
    groups = {
        "Solutions": list(SOLUTIONS.items()),
        "Starters": [(exercise.id, exercise.starter) for exercise in EXERCISES.values()],
        "Known, pinned exercises": [(k.exercise, k.sql) for k in KNOWN if k.exercise in PINNED],
        "Known, others of units 00 to 03": [(k.exercise, k.sql) for k in others if early(k)],
        "Known, others of units 04 to 07": [(k.exercise, k.sql) for k in others if not early(k)],
    }
    check(EXERCISES["first-fix"], "")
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
        shutil.copytree(ROOT / "solutions", Path(folder, "labs"), dirs_exist_ok=True)
        timed("`status`, everything solved", "status", folder)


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
    for unit, button in (("04", "Next"), ("05", "Run on"), ("06", None), ("07", "Run backfill")):
        notebook = Notebook()
        (path,) = ROOT.glob(f"notebooks/{unit}-*.ipynb")
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "code":
                notebook.run(cell.source)
                if "explore." in cell.source:
                    break
        started = perf_counter()
        if button:
            notebook.click(button)
        else:
            notebook.control(ipywidgets.IntSlider).value += 1
        print(f"| Lesson {unit}: an action in its widget | {perf_counter() - started:.2f} s |")


if __name__ == "__main__":
    checks()
    commands()
    lessons()
    widgets()

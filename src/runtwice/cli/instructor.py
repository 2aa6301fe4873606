"""The instructor's subcommands."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtwice.cli.parts import FAILED, LISTS, PASSED, command, complain
from runtwice.plumbing.errors import InputError

if TYPE_CHECKING:
    from runtwice.course.assignment import Assignment
    from runtwice.course.private import Private

MOST_WORKERS = 64


def assign(args: argparse.Namespace) -> int:
    from runtwice.course.assignment import assemble
    from runtwice.exercises import EXERCISES
    from runtwice.grading import handout, verify

    ids = []
    for unit in args.units:
        found = [
            id for id, each in EXERCISES.items() if unit in (str(each.unit), f"{each.unit:02}")
        ]
        if not found:
            raise InputError(f"There is no unit {unit!r}. `runtwice list` shows them all.")
        ids += found
    private = [_private(path) for path in args.private]
    points = dict.fromkeys([*ids, *args.exercises, *(each.exercise.id for each in private)])
    for entry in args.points:
        id, _, value = entry.partition("=")
        if id not in points:
            raise InputError(f"--points takes ID=NUMBER for an assigned exercise, not {entry!r}.")
        points[id] = value
    assignment = assemble(points, private, args.title, args.seed)
    for each in private:
        if problem := next(verify.problems(each, (args.seed,)), None):
            raise InputError(f"{each.name} is not ready to hand out. {problem}")
    handout.write(handout.handout(assignment), args.out)
    print(f"{args.out} is ready to hand out: {_summary(assignment)}. To grade it:")
    print(f"  runtwice grade SUBMISSIONS --assignment {args.out} --out DIR")
    return PASSED


def verify(args: argparse.Namespace) -> int:
    from runtwice.grading.verify import problems

    status = PASSED
    for path in args.files:
        try:
            problem = next(problems(_private(path)), None)
        except InputError as error:
            status = complain(error)
            continue
        print(f"{path}: {problem or 'the solution passes, and the starter fails as it should.'}")
        status = max(status, FAILED if problem else PASSED)
    return status


def grade(args: argparse.Namespace) -> int:
    from runtwice.checker.programs.search import Distrust
    from runtwice.grading import grade, submissions
    from runtwice.grading.gradebook import Gradebook

    assignment = _assignment(args)
    if not 1 <= args.workers <= MOST_WORKERS:
        raise InputError(f"--workers must be from 1 to {MOST_WORKERS}.")
    if args.submissions.resolve().is_relative_to(args.out.resolve()):
        inner = args.submissions.resolve().relative_to(args.out.resolve()).parts[:1]
        if not inner or inner[0] in grade.OUTPUTS:
            raise InputError(
                "The results would be mixed with the submissions. Choose another --out."
            )
    gradebook = Gradebook(args.gradebook, args.column, args.id_column) if args.gradebook else None
    own = [path for path in (args.out, args.assignment, args.gradebook) if path]
    with submissions.opened(args.submissions, own, by_folder=args.by_folder) as found:
        distrust = Distrust([args.submissions, *own], args.disposable)
        remarks = grade.grade(found, assignment, args.out, args.workers, distrust, gradebook)
    print("\n".join(remarks))
    return PASSED


def gradescope(args: argparse.Namespace) -> int:
    from runtwice.grading import handout
    from runtwice.grading.gradescope import autograder

    if args.out.suffix.lower() != ".zip":
        raise InputError("Gradescope takes a zip, so --out must end in .zip.")
    assignment = _assignment(args)
    handout.write(autograder(assignment), args.out, wrapped=False)
    print(f"{args.out} is ready to upload as the autograder: {_summary(assignment)}.")
    return PASSED


def _private(path: Path) -> "Private":
    from runtwice.course.answers import read_bytes
    from runtwice.course.private import load

    return load(path.name, read_bytes(path))


def _assignment(args: argparse.Namespace) -> "Assignment":
    from runtwice.course.assignment import assemble, read

    found = read(args.assignment) if args.assignment else assemble(dict.fromkeys(args.exercises))
    return found if args.seed is None else replace(found, seed=args.seed)


def _summary(assignment: "Assignment") -> str:
    from runtwice.views.markup import number

    count = len(assignment.exercises)
    return f"{count} exercise{'s' * (count != 1)}, {number(assignment.most)} points"


def add_to(commands: Any) -> None:
    def takes_assignment(sub: argparse.ArgumentParser) -> None:
        which = sub.add_mutually_exclusive_group(required=True)
        which.add_argument(
            "--assignment", type=Path, metavar="FILE", help="assignment.toml, or its handout"
        )
        which.add_argument(
            "--exercises", metavar="ID,ID,...", help="each for its own points", **LISTS
        )
        sub.add_argument("--seed", type=int, help="use other stories than the students had")

    sub = command(commands, "assign", assign, "make a handout")
    sub.add_argument(
        "--out", type=Path, required=True, help="a new folder, or a name ending in .zip"
    )
    sub.add_argument("--units", metavar="N,N,...", help="every exercise of these units", **LISTS)
    sub.add_argument("--exercises", metavar="ID,ID,...", help="these exercises", **LISTS)
    sub.add_argument(
        "--private",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="your own",
    )
    sub.add_argument("--points", metavar="ID=N,...", help="instead of an exercise's own", **LISTS)
    sub.add_argument("--title", default="Assignment")
    sub.add_argument("--seed", type=int, default=0, help="chooses the stories (default: 0)")

    sub = command(commands, "verify", verify, "test exercises of your own")
    sub.add_argument("files", nargs="+", type=Path, metavar="FILE")

    sub = command(commands, "grade", grade, "grade a class")
    sub.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    takes_assignment(sub)
    sub.add_argument("--by-folder", action="store_true", help="each top folder is one student")
    sub.add_argument(
        "--disposable",
        action="store_true",
        help="this machine will be thrown away, so dbt and Airflow answers may run with no sandbox",
    )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    sub.add_argument(
        "--workers", type=int, default=min(cores or 1, 8), help="(default: %(default)s)"
    )
    sub.add_argument(
        "--gradebook", type=Path, metavar="CSV", help="from Canvas or Moodle, to fill in"
    )
    sub.add_argument("--column", metavar="TITLE", help="the gradebook's column for this grade")
    sub.add_argument("--id-column", metavar="TITLE", help="its column that identifies students")

    sub = command(commands, "gradescope", gradescope, "make a Gradescope autograder")
    sub.add_argument("--out", type=Path, required=True, metavar="ZIP")
    takes_assignment(sub)

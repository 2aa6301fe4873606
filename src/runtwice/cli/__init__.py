"""The `runtwice` command. Each subcommand imports only what it needs, to start quickly."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version

from runtwice.cli import auditor, instructor, learner
from runtwice.cli.parts import complain
from runtwice.plumbing.errors import CheckerError, InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="runtwice", description="The Run It Twice course.")
    parser.add_argument("--version", action="version", version=version("runtwice"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    learner.add_to(commands)
    instructor.add_to(commands)
    auditor.add_to(commands)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # stories hold awkward text on purpose
    try:
        return int(args.action(args))
    except (InputError, CheckerError, OSError) as error:
        return complain(error)
    except KeyboardInterrupt:
        return 130

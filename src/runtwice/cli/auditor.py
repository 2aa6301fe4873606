"""`runtwice audit`."""

import argparse
import json
import signal
from pathlib import Path
from typing import Any

from runtwice.cli.parts import FAILED, LISTS, PASSED, command
from runtwice.plumbing.errors import InputError


def audit(args: argparse.Namespace) -> int:
    from runtwice.audit import audit

    if odd := [entry for entry in args.param if "=" not in entry]:
        raise InputError(f"--param takes NAME=VALUE, not {odd[0]!r}.")
    # So that a cancelled CI job, or a closed terminal, also clears its copies away.
    endings = (sign for sign in signal.Signals if sign.name in ("SIGTERM", "SIGHUP"))
    earlier = {sign: signal.signal(sign, signal.default_int_handler) for sign in endings}
    try:
        report = audit(
            args.database,
            args.load,
            dates=args.dates,
            command=args.command,
            ignore=args.ignore,
            skip=args.skip,
            params=dict(entry.split("=", 1) for entry in args.param),
        )
    finally:
        for sign, handler in earlier.items():
            signal.signal(sign, handler)
    print(json.dumps(report.as_json()) if args.json else report)
    return PASSED if report.passed else FAILED


def add_to(commands: Any) -> None:
    sub = command(commands, "audit", audit, "try your own load, on copies of your database")
    sub.add_argument("database", type=Path, metavar="DATABASE", help="a DuckDB file")
    sub.add_argument("load", type=Path, nargs="?", metavar="LOAD.sql", help="a SQL template")
    sub.add_argument("--dates", required=True, metavar="FROM..TO", help="both are included")
    sub.add_argument(
        "--command", help="instead of LOAD.sql: a program, with {database} and {ds} in its words"
    )
    sub.add_argument(
        "--ignore", metavar="NAME,...", help="tables, columns or TABLE.COLUMN to leave out", **LISTS
    )
    sub.add_argument("--skip", metavar="TRIAL,...", help="rerun, crash, order or clock", **LISTS)
    sub.add_argument(
        "--param", action="append", default=[], metavar="NAME=VALUE", help="sets params.NAME"
    )
    sub.add_argument("--json", action="store_true", help="print one line of JSON")

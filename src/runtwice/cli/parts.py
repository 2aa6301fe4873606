"""What the subcommands share."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

PASSED, FAILED, UNUSABLE = 0, 1, 2

Action = Callable[[argparse.Namespace], int]

# For an option that takes A,B,C, and may be given again.
LISTS: dict[str, Any] = {
    "type": lambda text: text.replace(",", " ").split(),
    "action": "extend",
    "default": [],
}


def command(commands: Any, name: str, action: Action, does: str) -> argparse.ArgumentParser:
    sub: argparse.ArgumentParser = commands.add_parser(
        name, help=does, description=f"{does[0].upper()}{does[1:]}."
    )
    sub.set_defaults(action=action)
    return sub


def complain(error: object) -> int:
    print(f"runtwice: {error}", file=sys.stderr)
    return UNUSABLE

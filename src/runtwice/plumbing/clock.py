"""Make DuckDB's clock read a chosen time."""

import re
from datetime import datetime
from functools import lru_cache

from runtwice.plumbing.script import Connection

_NOW = "getvariable('runtwice_clock')"
_INSTANT = f"timezone('UTC', {_NOW}::TIMESTAMP)"
_LOCAL = f"{_INSTANT}::TIMESTAMP"
_MACROS = {
    "now()": _INSTANT,
    "get_current_timestamp()": _INSTANT,
    "transaction_timestamp()": _INSTANT,
    "current_localtimestamp()": _LOCAL,
    "current_date()": f"{_LOCAL}::DATE",
    "today()": f"{_LOCAL}::DATE",
    "get_current_time()": f"{_INSTANT}::TIMETZ",
    "current_localtime()": f"{_LOCAL}::TIME",
    "age(a)": f"system.main.age({_LOCAL}::DATE::TIMESTAMP, a), (a, b) AS system.main.age(a, b)",
}

# All that could reach the clock or the random numbers, the keyword forms and query() included.
_SIGNS = re.compile(
    r"(?i)now|current|today|local|transaction_t|\bage\b|random|sample|uuid|query|variable"
)


@lru_cache(maxsize=128)
def may_read_clock(sql: str) -> bool:
    return bool(_SIGNS.search(sql))


def clock_macros(schema: str = "main", stopped_at: datetime | None = None) -> str:
    """SQL that shadows the clock functions, and with them keywords like `current_timestamp`.

    They read `stopped_at`, or else whatever `set_clock` has set on the connection.
    """
    create = "CREATE TEMP MACRO " if schema == "temp" else f"CREATE MACRO {schema}."
    macros = "".join(f"{create}{call} AS {body};" for call, body in _MACROS.items())
    return macros.replace(_NOW, f"(TIMESTAMP '{stopped_at}')") if stopped_at else macros


def set_clock(connection: Connection, clock: datetime, seed: float = 0) -> None:
    """Also makes random() repeatable: one statement does both, as each costs time."""
    connection.execute(
        f"SET VARIABLE runtwice_clock = coalesce(setseed({seed}), TIMESTAMP '{clock}')"
    )

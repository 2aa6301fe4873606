"""Make DuckDB's clock read a chosen time."""

from datetime import datetime

from runtwice.plumbing.script import Connection

_NOW = "getvariable('runtwice_clock')"
_MACROS = {
    "now()": f"{_NOW}::TIMESTAMPTZ",
    "get_current_timestamp()": f"{_NOW}::TIMESTAMPTZ",
    "transaction_timestamp()": f"{_NOW}::TIMESTAMPTZ",
    "current_localtimestamp()": _NOW,
    "current_date()": f"{_NOW}::DATE",
    "today()": f"{_NOW}::DATE",
    "get_current_time()": f"{_NOW}::TIME::TIMETZ",
    "current_localtime()": f"{_NOW}::TIME",
    "age(a)": f"system.main.age({_NOW}::DATE::TIMESTAMP, a), (a, b) AS system.main.age(a, b)",
}


def clock_macros(*, temporary: bool = False) -> str:
    """SQL that shadows the clock functions, and with them keywords like `current_timestamp`."""
    kind = "TEMP MACRO" if temporary else "MACRO"
    return "".join(f"CREATE {kind} {call} AS {body};" for call, body in _MACROS.items())


def stopped_clock(schema: str, clock: datetime) -> str:
    """SQL that stops the clock for whoever uses this schema."""
    macros = "".join(f"CREATE MACRO {schema}.{call} AS {body};" for call, body in _MACROS.items())
    return macros.replace(_NOW, f"(TIMESTAMP '{clock}')")


def set_clock(connection: Connection, clock: datetime, seed: float = 0) -> None:
    """Also makes random() repeatable: one statement does both, as each costs time."""
    connection.execute(
        f"SET VARIABLE runtwice_clock = coalesce(setseed({seed}), TIMESTAMP '{clock}')"
    )

"""Compare small tables as multisets, and spell their values as SQL does."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

Row = Any  # a tuple; the checker's rows also have their columns as attributes


class Diff(NamedTuple):
    missing: list[Row]
    extra: list[Row]

    def __bool__(self) -> bool:
        return bool(self.missing or self.extra)


def diff(expected: Sequence[Row], actual: Sequence[Row]) -> Diff:
    """What `actual` lacks and what it has too much of. Copies count; order does not."""
    if expected == actual:
        return Diff([], [])
    balance = Counter(expected)
    balance.subtract(Counter(actual))
    return Diff(list((+balance).elements()), list((-balance).elements()))


def spell(value: object) -> str:
    """A value as a table cell shows it."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and not (value.second or value.microsecond):
        return value.isoformat(" ", "minutes")
    return str(value)


def spell_briefly(value: object) -> str:
    """A value within a sentence. Text is quoted, so that NULL, 'NULL' and '' look different."""
    if isinstance(value, str) and len(value) > 60:
        return f"{spell_briefly(value[:10])}… ({len(value):,} characters)"
    return repr(value) if isinstance(value, str) else spell(value)


def spell_row(row: Row) -> str:
    return "(" + ", ".join(map(spell_briefly, row)) + ")"


def spell_rows(rows: Sequence[Row], most: int = 6) -> str:
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return ", ".join(map(spell_row, rows[:most])) + more

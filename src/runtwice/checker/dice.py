"""Seeded choices for stories, including values that the answer itself mentions."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from random import Random
from typing import Any

from runtwice.checker.tables import Column, Table
from runtwice.plumbing.diff import Row
from runtwice.plumbing.script import tokens

MAX_CLUES = 24  # of each type
CROWD = (300, 20_000)  # the fewest and most rows of a crowded story
FIRST_YEAR, LAST_YEAR = 2000, 2099
CENT = Decimal("0.01")


class Dice(Random):
    """A load that says `coalesce(store, 'none')` breaks on a store called 'none'.

    So the constants in `scripts` join the awkward values. They are only ever tried as data.
    """

    def __init__(self, seed: str, *scripts: str) -> None:
        super().__init__(seed)
        texts, numbers = [], []
        for _, kind, text in (token for sql in scripts for token in tokens(sql)):
            if kind == "string_const" and text.startswith("'"):
                texts.append(text[1:-1].replace("''", "'"))
            elif kind == "numeric_const":
                with suppress(InvalidOperation):
                    numbers.append(Decimal(text))
        self.days = list(dict.fromkeys(filter(None, map(_day, texts))))[:MAX_CLUES]
        self.texts = [text for text in dict.fromkeys(texts) if not _day(text)][:MAX_CLUES]
        self.numbers = [n for n in dict.fromkeys(numbers) if n < 2 * 10**9][:MAX_CLUES]
        self.crowd = max([CROWD[0], *(int(n) + 2 for n in self.numbers if n <= CROWD[1])])

    def clues(self, column: Column) -> list[Any]:
        found: list[Any] = []
        if column.type == "VARCHAR":
            found = [*self.texts, "x" * self.crowd]
        elif column.type == "INTEGER":
            found = [v for n in map(int, self.numbers) for v in (n, n + 1, -n)]
        elif column.type == "DECIMAL(10,2)":
            cents = [n.quantize(CENT) for n in self.numbers if n < 10**8 - 1]
            found = [v for n in cents for v in (n, n + CENT, -n)]
        return list(filter(column.accepts, found))

    def awkward(self, column: Column) -> list[Any]:
        nulls = [None] if column.nullable else []
        return list(dict.fromkeys([*nulls, *column.awkward, *self.clues(column)]))

    def value(self, column: Column, awkward: float = 0) -> Any:
        """A value for the column; `awkward` is the chance that it is not a plain one."""
        if self.random() < awkward and (values := self.awkward(column)):
            return self.choice(values)
        return self.choice(column.plain)

    def row(self, table: Table, awkward: float = 0, **fixed: Any) -> Row:
        return table.row._make(
            fixed[c.name] if c.name in fixed else self.value(c, awkward) for c in table.columns
        )

    def awkward_rows(self, table: Table, **fixed: Any) -> list[Row]:
        """A row for each awkward value of each column, otherwise plain."""
        return [
            self.row(table, 0, **fixed, **{column.name: value})
            for column in table.columns
            if column.name not in fixed
            for value in self.awkward(column)
        ]

    def lookalikes(self, column: Column) -> list[tuple[Any, Any]]:
        """Pairs of different values that a careless comparison takes for the same."""
        pairs = []
        if column.type == "VARCHAR":
            text = column.plain[0]
            pairs += [(text, v) for v in (text.swapcase(), text + " ") if column.accepts(v)]
        elif column.type == "DECIMAL(10,2)":
            pairs += [
                (column.plain[0], column.plain[0] + CENT),
                (column.plain[0], -column.plain[0]),
            ]
        if column.nullable:
            blank = "" if column.type == "VARCHAR" else type(column.plain[0])(0)
            pairs += [(None, v) for v in (blank, *self.clues(column), column.plain[0])]
        return list(dict.fromkeys(pairs))

    def shuffled(self, items: Iterable[Any]) -> list[Any]:
        result = list(items)
        self.shuffle(result)
        return result


def _day(text: str) -> datetime | None:
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", text):
            day = date.fromisoformat(text[:10])
            if FIRST_YEAR <= day.year <= LAST_YEAR:
                return datetime(day.year, day.month, day.day)
    return None

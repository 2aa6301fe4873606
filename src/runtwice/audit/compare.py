"""Compare two database files as multisets of rows, inside DuckDB."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from runtwice.audit.copies import attach
from runtwice.plumbing.diff import Diff, Row
from runtwice.plumbing.script import Connection, connect, quoted

SAMPLES = 5
TOLERANCE = {"DOUBLE": 1e-12, "FLOAT": 1e-6}  # a sum of these depends on the order of its rows

# Types whose hash tells every two values apart, and that Python can show.
_SIMPLE = re.compile(
    r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|FLOAT|DOUBLE|DECIMAL\((1[0-8]|\d),\d+\)"
    r"|DATE|TIME|TIMESTAMP( WITH TIME ZONE)?|VARCHAR"
)

_COLUMNS = """
SELECT schema_name, table_name, list((column_name, data_type) ORDER BY column_index)
FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, schema_name, table_name)
WHERE database_name = 'one' GROUP BY ALL ORDER BY ALL
"""

Columns = tuple[tuple[str, str], ...]  # names and types


class Name(NamedTuple):
    schema: str
    table: str

    def __str__(self) -> str:
        return self.table if self.schema == "main" else f"{self.schema}.{self.table}"

    def within(self, database: str) -> str:
        return f"{database}.{quoted(self.schema)}.{quoted(self.table)}"


class Summary(NamedTuple):
    columns: Columns
    rows: int = 0
    checksum: int | None = None


class State(NamedTuple):
    path: Path
    tables: dict[Name, Summary]


@dataclass(frozen=True)
class Difference:
    table: str
    columns: Columns
    expected: int  # rows
    actual: int
    missing: int = 0
    extra: int = 0
    samples: Diff = field(default_factory=lambda: Diff([], []))
    only: Columns = ()  # without these, the rows are the same
    note: str = ""


class Comparer:
    """Leaves out what `ignore` names: tables, columns of any table, or TABLE.COLUMN."""

    def __init__(self, ignore: Sequence[str], writes: set[str] | None) -> None:
        self._ignore, self._writes = {name.lower() for name in ignore}, writes
        self.unmatched = set(self._ignore)

    def state(self, path: Path) -> State:
        tables = {}
        with _attached(path) as connection:
            has_triggers = connection.execute("FROM duckdb_triggers()").fetchall()
            for schema, table, every in connection.execute(_COLUMNS).fetchall():
                name = Name(schema, table)
                if self._is_ignored(schema, table):
                    continue
                columns = tuple(c for c in every if not self._is_ignored(schema, table, c[0]))
                word = quoted(table).lower().strip("\"'")
                is_read = has_triggers or self._writes is None or word in self._writes
                totals = _totals(connection, name.within("one"), columns) if is_read else ()
                tables[name] = Summary(columns, *totals)
        return State(path, tables)

    def _is_ignored(self, *parts: str) -> bool:
        found = {".".join(parts[start:]).lower() for start in range(len(parts))} & self._ignore
        self.unmatched -= found
        return bool(found)


def differences(expected: State, actual: State) -> list[Difference]:
    found = []
    for name in expected.tables | actual.tables:
        one, two = expected.tables.get(name), actual.tables.get(name)
        if one == two:
            continue
        if one and two and one.columns == two.columns:
            with _attached(expected.path, actual.path) as connection:
                found += _rows(connection, name, one, two)
            continue
        note = "The table is missing." if not two else "The table should not be there."
        if one and two:
            note = f"Its columns are ({_spell(two.columns)}), not ({_spell(one.columns)})."
        counts = (one.rows if one else 0, two.rows if two else 0)
        found.append(Difference(str(name), (), *counts, note=note))
    return found


@contextmanager
def _attached(*paths: Path) -> Iterator[Connection]:
    spill = str(paths[0].parent / "spill")
    with closing(connect(temp_directory=spill, autoload_known_extensions=True)) as connection:
        connection.execute("SET enable_progress_bar = false")
        for path, name in zip(paths, ("one", "two"), strict=False):
            attach(connection, path, name)
        yield connection


def _spell(columns: Columns) -> str:
    return ", ".join(map(" ".join, columns))


def _shown(name: str, kind: str) -> str:
    return quoted(name) if _SIMPLE.fullmatch(kind) else f"{quoted(name)}::VARCHAR"


def _exact(name: str, kind: str) -> str:
    """As bytes, text is free of any collation. As text, a VARIANT would lose its type."""
    if kind == "VARCHAR":
        return f"encode({quoted(name)})"
    return _shown(name, kind) + f", {quoted(name)}" * bool(re.search("VARIANT|UNION", kind))


def _hash(columns: Columns) -> str:
    # Twice, because the last column is only XORed into the first hash, and sums of those collide.
    return f"hash(hash({', '.join(_exact(*column) for column in columns) or 'NULL'}))"


def _totals(connection: Connection, table: str, columns: Columns) -> Row:
    return connection.execute(f"SELECT count(*), sum({_hash(columns)}) FROM {table}").fetchall()[0]


def _rows(connection: Connection, name: Name, one: Summary, two: Summary) -> list[Difference]:
    sides, columns = (name.within("one"), name.within("two")), one.columns
    only = _only(connection, sides, columns) if one.rows == two.rows else ()
    are_floats = one.rows == two.rows and all(kind in TOLERANCE for _, kind in only or columns)
    if are_floats and _close(connection, sides, columns):
        return []
    connection.execute(
        f"""CREATE TABLE balance AS SELECT h, sum(n)::BIGINT AS n FROM (
            SELECT {_hash(columns)} AS h, 1 AS n FROM {sides[0]}
            UNION ALL SELECT {_hash(columns)}, -1 FROM {sides[1]}
        ) GROUP BY h HAVING sum(n) <> 0"""
    )
    counts = "SELECT sum(greatest(n, 0)), sum(greatest(-n, 0)) FROM balance"
    ((missing, extra),) = connection.execute(counts).fetchall()
    samples = (
        _samples(connection, side, columns, sign) if count and columns else []
        for side, sign, count in zip(sides, (1, -1), (missing, extra), strict=True)
    )
    return [
        Difference(str(name), columns, one.rows, two.rows, missing, extra, Diff(*samples), only)
    ]


def _samples(connection: Connection, table: str, columns: Columns, sign: int) -> list[Row]:
    """The first in order, so that those of the two sides tend to be each other's counterparts."""
    values = ", ".join(f"{_shown(*column)} AS c{n}" for n, column in enumerate(columns))
    found = connection.execute(
        f"""SELECT * FROM (SELECT {values}, {_hash(columns)} AS h FROM {table}) AS rows
        JOIN balance USING (h) WHERE n * {sign} > 0 ORDER BY ALL LIMIT 1000"""
    ).fetchall()
    seen: Counter[int] = Counter()
    rows = []
    for *row, h, copies in found:
        seen[h] += 1
        rows += [tuple(row)] * (seen[h] <= abs(copies))
    return rows[:SAMPLES]


def _only(connection: Connection, sides: tuple[str, str], columns: Columns) -> Columns:
    """Some of the columns, if all that differs is in them."""
    sums = ", ".join(f"sum(hash({_exact(*column)}))" for column in columns)
    one, two = (connection.execute(f"SELECT {sums} FROM {side}").fetchall()[0] for side in sides)
    changed = [column for column, a, b in zip(columns, one, two, strict=True) if a != b]
    # A generated id comes first, and may have the same values, given to other rows.
    for suspects in (changed, [columns[0], *changed]):
        rest = tuple(column for column in columns if column not in suspects)
        if suspects and rest and len({_totals(connection, side, rest) for side in sides}) == 1:
            return tuple(column for column in columns if column in suspects)
    return ()


def _close(connection: Connection, sides: tuple[str, str], columns: Columns) -> bool:
    """Whether the floating-point columns differ by no more than rounding."""
    floats = [column for column in columns if column[1] in TOLERANCE]
    key = _hash(tuple(column for column in columns if column not in floats))
    values = ", ".join(f"{quoted(name)} AS c{n}" for n, (name, _) in enumerate(floats))
    a, b = (f"(SELECT {key} AS h, {values} FROM {side} ORDER BY ALL)" for side in sides)
    tests = " AND ".join(
        f"(a.c{n} IS NOT DISTINCT FROM b.c{n} OR isfinite(a.c{n} - b.c{n})"
        f" AND abs(a.c{n} - b.c{n}) <= {TOLERANCE[kind]} * abs(a.c{n})) IS TRUE"
        for n, (_, kind) in enumerate(floats)
    )
    query = f"SELECT bool_and({tests}) FROM {a} AS a POSITIONAL JOIN {b} AS b"
    return bool(connection.execute(query).fetchall()[0][0])

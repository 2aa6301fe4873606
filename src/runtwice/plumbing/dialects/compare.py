"""One statement and one set of tables, tried on each engine."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import duckdb
import sqlglot
from sqlglot import exp

from runtwice.plumbing.dialects.model import ModelScript, ruling, translate
from runtwice.plumbing.dialects.postgres import Server
from runtwice.plumbing.dialects.upsert import Upsert
from runtwice.plumbing.dialects.vendors import DUCKDB, POSTGRES, Dialect
from runtwice.plumbing.diff import Row
from runtwice.plumbing.errors import LoadError
from runtwice.plumbing.merge import Merge
from runtwice.plumbing.script import Connection, Script, connect, fill

MOST_WAYS = 32  # of choosing among duplicates


class Data(NamedTuple):
    name: str
    columns: Sequence[tuple[str, str]]  # each with its type
    rows: Sequence[Row]
    key: Sequence[str] = ()

    def create(self, *, keyed: bool = True) -> str:
        parts = [f'"{name}" {kind}' for name, kind in self.columns]
        parts += [f"PRIMARY KEY ({', '.join(self.key)})"] * bool(keyed and self.key)
        return f"TABLE {self.name} ({', '.join(parts)})"

    def insert(self, placeholder: str) -> str:
        return f"INSERT INTO {self.name} VALUES ({', '.join([placeholder] * len(self.columns))})"


class Case(NamedTuple):
    sql: str  # one statement
    tables: Sequence[Data]  # the target first


@dataclass(frozen=True)
class Outcome:
    engine: str
    is_real: bool
    tables: Sequence[list[Row]] = ()  # every state that the target may be left in
    error: str = ""  # beside tables, it is one more possibility
    notes: Sequence[str] = ()


def _sorted(rows: Sequence[Row]) -> list[Row]:
    return sorted(map(tuple, rows), key=lambda row: [(v is None, v) for v in row])


class Bench:
    """A DuckDB that holds one case at a time."""

    def __init__(self) -> None:
        self._database = connect(threads=1, enable_external_access=False)

    def close(self) -> None:
        self._database.close()

    def native(self, case: Case) -> Outcome:
        """DuckDB itself. Where it may keep any duplicate, every way is shown, not only today's."""
        with self._holding(case, DUCKDB) as connection:
            try:
                (statement,) = Script.plain(case.sql).statements
                connection.execute("BEGIN").execute(statement.sql)
                actual = _read(connection, case)
                connection.execute("ROLLBACK")
            except (duckdb.Error, LoadError) as error:
                return Outcome(DUCKDB.name, True, error=str(error).splitlines()[0])
            outcome = Outcome(DUCKDB.name, True, [actual])
            # If the statement cannot be taken apart, the run that it had is all we know.
            with suppress(duckdb.Error, sqlglot.errors.SqlglotError):
                if statement.kind == "MERGE_INTO":
                    return _every_way(outcome, connection, case, Merge.parse(statement.sql))
                tree = sqlglot.parse_one(statement.sql, dialect="duckdb")
                if isinstance(tree, exp.Insert) and tree.args.get("conflict"):
                    return _every_way(outcome, connection, case, Upsert(tree))
            return outcome

    def model(self, case: Case, dialect: Dialect) -> Outcome:
        with self._holding(case, dialect) as connection:
            try:
                script = ModelScript("{{ sql }}", {"sql": case.sql}, dialect=dialect)
                (statement,) = script.statements
                translation = translate(statement.sql, dialect)
                outcome = Outcome(dialect.name, False, notes=translation.doubts)
                merge = translation.merge
                ruled = ruling(connection, merge, dialect) if merge else "fine"
                script.execute(connection.execute("BEGIN"), statement)
                outcome = replace(outcome, tables=[_read(connection, case)])
                connection.execute("ROLLBACK")
                if merge and ruled == "any":
                    return _every_way(outcome, connection, case, merge)
            except (duckdb.Error, LoadError, ValueError) as error:
                return Outcome(dialect.name, False, error=str(error).splitlines()[0])
            if ruled == "unsettled":
                words = f"{dialect.name}'s documentation can be read either way."
                return replace(outcome, error=f"{dialect.error}.", notes=[*outcome.notes, words])
            return outcome

    def _holding(self, case: Case, dialect: Dialect) -> Connection:
        connection = self._database.cursor()
        for table in case.tables:
            connection.execute(f"CREATE TEMP {table.create(keyed=dialect.enforces_keys)}")
            fill(connection, f"INSERT INTO {table.name}", table.columns, table.rows)
        return connection


def _read(connection: Connection, case: Case) -> list[Row]:
    return _sorted(connection.execute(f"SELECT * FROM {case.tables[0].name}").fetchall())


def _every_way(
    outcome: Outcome, connection: Connection, case: Case, write: Merge | Upsert
) -> Outcome:
    ways = list(islice(write.variants(connection), MOST_WAYS + 1))
    if len(ways) == 1:
        return outcome
    if len(ways) > MOST_WAYS:
        words = f"No error, but it may choose among the duplicates in over {MOST_WAYS} ways."
        return replace(outcome, tables=(), notes=[words])

    def states() -> Iterator[tuple[Row, ...]]:
        for sql in ways:
            yield tuple(_read(connection.execute("BEGIN").execute(sql), case))
            connection.execute("ROLLBACK")

    return replace(outcome, tables=[list(state) for state in dict.fromkeys(states())])


def on_postgres(case: Case, server: Server) -> Outcome:
    import psycopg

    name = f"{POSTGRES.name} {server.version}"
    try:
        with server.connect() as connection:
            for table in case.tables:
                connection.execute(f"CREATE {table.create()}")
                connection.cursor().executemany(table.insert("%s"), table.rows)
            connection.execute(case.sql)
            rows = connection.execute(f"SELECT * FROM {case.tables[0].name}").fetchall()
    except psycopg.Error as error:
        return Outcome(name, True, error=str(error).splitlines()[0])
    return Outcome(name, True, [_sorted(rows)])


def on_sqlite(case: Case) -> Outcome:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            for table in case.tables:
                connection.execute(f"CREATE {table.create()}")
                # SQLite has no dates or decimals, and takes them as text.
                rows = [
                    [v if isinstance(v, int | float | None) else str(v) for v in row]
                    for row in table.rows
                ]
                connection.executemany(table.insert("?"), rows)
            connection.execute(case.sql)
            found = connection.execute(f"SELECT * FROM {case.tables[0].name}").fetchall()
        except sqlite3.Error as error:
            return Outcome("SQLite", True, error=str(error))
    return Outcome("SQLite", True, [_sorted(found)])

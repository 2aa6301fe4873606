"""INSERT ... ON CONFLICT, when the rows to insert repeat a key."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from sqlglot import exp

from runtwice.plumbing.merge import PINNED
from runtwice.plumbing.script import Connection


def key_of(connection: Connection, table: str) -> list[str]:
    """The columns of a table's primary key or, failing that, of its first unique constraint."""
    found = connection.execute(
        "SELECT constraint_column_names FROM duckdb_constraints() WHERE table_name = lower(?) "
        "AND constraint_type IN ('PRIMARY KEY', 'UNIQUE') ORDER BY constraint_type",
        [table],
    ).fetchall()
    return list(found[0][0]) if found else []


class Upsert:
    """DuckDB keeps one row for each key before it looks at the guard. PostgreSQL takes each."""

    def __init__(self, insert: exp.Insert) -> None:
        self.insert, self.conflict = insert, insert.args["conflict"]
        table = next(insert.this.find_all(exp.Table))
        self.table, self.alias = table.name, table.alias_or_name
        self.columns = ", ".join(map(_sql, insert.this.expressions or table.alias_column_names))
        self.updates = bool(self.conflict.expressions)
        where = self.conflict.args.get("where")
        self.guard = _sql(where.this) if where else str(self.updates)

    def one_by_one(self, connection: Connection) -> str | None:
        """A statement that does what PostgreSQL would, or None if that is to raise an error."""
        key, rivals = self._pin(connection)
        if self.updates and any(writes for group in rivals for _, writes in group[:-1]):
            return None
        losers = (group[:-1] if self.updates else group[1:] for group in rivals)
        return self._merge(key, [rowid for group in losers for rowid, _ in group])

    def variants(self, connection: Connection) -> Iterator[str]:
        """A statement for each way of keeping one row for each key."""
        key, rivals = self._pin(connection)
        for winners in product(*rivals):
            yield self._merge(key, [r[0] for group in rivals for r in group if r not in winners])

    def _pin(self, connection: Connection) -> tuple[list[str], list[list[tuple[int, bool]]]]:
        """Save the rows to insert. Returns the key and, for each value of it that repeats, its
        rows in order, with whether each alone would write."""
        named = self.conflict.args.get("conflict_keys") or ()
        key = [next(part.find_all(exp.Identifier)).name for part in named]
        if key:  # fails unless it is a declared key
            nothing = f"FROM {self.table} LIMIT 0 ON CONFLICT ({', '.join(key)}) DO NOTHING"
            connection.execute(f"INSERT INTO {self.table} {nothing}")
        key = key or key_of(connection, self.table)
        ctes = self.insert.args.get("with_")
        into = f"{PINNED} ({self.columns})" if self.columns else PINNED
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE {PINNED} AS FROM {self.table} LIMIT 0;"
            f"{_sql(ctes) if ctes else ''} INSERT INTO {into} {_sql(self.insert.expression)}"
        )
        rows = connection.execute(
            f"SELECT excluded.rowid, {self.alias}.rowid IS NULL OR ({self.guard}) IS TRUE, "
            f"{', '.join(f'excluded.{column}' for column in key) or 'NULL'} FROM {PINNED} excluded "
            f"LEFT JOIN {self.table} AS {self.alias} ON {self._same(key)} ORDER BY 1"
        ).fetchall()
        by_key: dict[Any, list[tuple[int, bool]]] = defaultdict(list)
        for rowid, writes, *values in rows:
            if None not in values:  # NULL conflicts with nothing
                by_key[tuple(values)].append((rowid, writes))
        return key, [group for group in by_key.values() if len(group) > 1]

    def _same(self, key: list[str]) -> str:
        return " AND ".join(f"{self.alias}.{name} = excluded.{name}" for name in key) or "false"

    def _merge(self, key: list[str], losers: list[int]) -> str:
        changes = ", ".join(map(_sql, self.conflict.expressions))
        return (
            f"MERGE INTO {self.table} AS {self.alias} "
            f"USING (FROM {PINNED} WHERE rowid NOT IN {[-1, *losers]}) excluded "
            f"ON {self._same(key)} WHEN NOT MATCHED THEN INSERT * "
        ) + f"WHEN MATCHED AND ({self.guard}) THEN UPDATE SET {changes}" * self.updates


def _sql(node: exp.Expr) -> str:
    return node.sql("duckdb", comments=False)

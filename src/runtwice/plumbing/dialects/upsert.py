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
        self.table = next(insert.this.find_all(exp.Table))
        self.updates = bool(self.conflict.expressions)

    def rivals(self, connection: Connection) -> list[list[tuple[int, bool]]]:
        """For each repeated key, its rows in order, and whether each alone would write."""
        table, alias = self.table.name, self.table.alias_or_name
        columns = self.insert.this.expressions or self.table.alias_column_names
        names = ", ".join(map(str, columns))
        ctes = self.insert.args.get("with_")
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE {PINNED} AS SELECT {names or '*'} FROM {table} LIMIT 0;"
            f"{_sql(ctes) if ctes else ''} INSERT INTO {PINNED} {_sql(self.insert.expression)}"
        )
        named = self.conflict.args.get("conflict_keys") or ()
        key = [next(part.find_all(exp.Identifier)).name for part in named] or key_of(
            connection, table
        )
        if not key:
            return []
        where = self.conflict.args.get("where")
        guard = _sql(where.this) if where else str(self.updates)
        values = ", ".join(f"excluded.{column}" for column in key)
        same = " AND ".join(f"{alias}.{column} = excluded.{column}" for column in key)
        rows = connection.execute(
            f"SELECT excluded.rowid, {alias}.rowid IS NULL OR ({guard}) IS TRUE, {values} "
            f"FROM {PINNED} AS excluded LEFT JOIN {table} AS {alias} ON {same} ORDER BY 1"
        ).fetchall()
        by_key: dict[Any, list[tuple[int, bool]]] = defaultdict(list)
        for rowid, writes, *held in rows:
            if None not in held:  # NULL conflicts with nothing
                by_key[tuple(held)].append((rowid, writes))
        return [group for group in by_key.values() if len(group) > 1]

    def one_by_one(self, connection: Connection) -> str | None:
        """A statement that does what PostgreSQL would, or None if that is to raise an error."""
        rivals = self.rivals(connection)
        if self.updates and any(writes for group in rivals for _, writes in group[:-1]):
            return None
        losers = (group[:-1] if self.updates else group[1:] for group in rivals)
        return self._without([rowid for group in losers for rowid, _ in group])

    def variants(self, connection: Connection) -> Iterator[str]:
        """A statement for each way of keeping one row for each key."""
        rivals = self.rivals(connection)
        for winners in product(*rivals):
            yield self._without([r[0] for group in rivals for r in group if r not in winners])

    def _without(self, losers: list[int]) -> str:
        insert = self.insert.copy()
        rows = exp.select("*").from_(PINNED).where(exp.column("rowid").isin(-1, *losers).not_())
        insert.set("expression", rows)
        return _sql(insert)


def _sql(node: exp.Expr) -> str:
    return node.sql("duckdb", comments=False)

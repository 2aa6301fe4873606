"""Read from a script what it writes, and which tables and columns that comes from."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.lineage import lineage
from sqlglot.optimizer.qualify import qualify

from runtwice.plumbing.merge import Merge
from runtwice.plumbing.script import Script, Statement

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of what we then report

Schema = Mapping[str, Mapping[str, str]]  # types by column, by table

_CHANGES = (exp.Insert, exp.Update, exp.Delete)


class Write(NamedTuple):
    line: int
    verb: str
    table: str  # empty if the statement could not be read
    filters: tuple[str, ...] = ()  # with none, it takes every row
    reads: tuple[str, ...] = ()


class Field(NamedTuple):
    table: str
    column: str = ""


def writes(script: Script) -> list[Write]:
    """A statement that may write is listed, even if nothing more can be said of it."""
    found = []
    for statement in script.statements:
        if statement.kind != "TRANSACTION" and (statement.may_last or statement.kind == "CREATE"):
            try:
                found += list(_writes(statement))
            except SqlglotError:
                found.append(Write(statement.line, statement.sql.split()[0].upper(), ""))
    return found


def table_edges(script: Script) -> list[tuple[Field, Field]]:
    pairs = ((read, w.table) for w in writes(script) for read in w.reads if read != w.table)
    return [(Field(read), Field(written)) for read, written in dict.fromkeys(pairs)]


def column_edges(script: Script, schema: Schema) -> list[tuple[Field, Field]]:
    """For INSERT ... SELECT and CREATE ... AS. A column that only filters or joins has no edge."""
    edges: list[tuple[Field, Field]] = []
    for statement in (each for each in script.statements if each.kind in ("INSERT", "CREATE")):
        with suppress(SqlglotError):  # as when it reads a table that `schema` lacks
            edges += _column_edges(_read(statement.sql), schema)
    return list(dict.fromkeys(edges))


def _column_edges(tree: exp.Expr, schema: Schema) -> Iterator[tuple[Field, Field]]:
    if not isinstance(tree.expression, exp.Query):
        return
    table, query = _target(tree), tree.expression.copy()
    if tree.args.get("with_"):
        query.set("with_", tree.args["with_"])
    query = qualify(query, schema=dict(schema), dialect="duckdb")
    names = query.named_selects
    if isinstance(tree, exp.Insert) and not tree.args.get("by_name"):
        names = [c.name.lower() for c in tree.this.expressions] or list(schema.get(table, ()))
    for name, selected in zip(names, query.named_selects, strict=False):
        nodes = lineage(selected, query.copy(), dict(schema), dialect="duckdb").walk()
        sources = (
            Field(_name(node.expression), node.name.rpartition(".")[2].strip('"'))
            for node in nodes
            if isinstance(node.expression, exp.Table) and "*" not in (name, selected)
        )
        # sqlglot's own order changes from one process to the next.
        yield from ((source, Field(table, name)) for source in sorted(sources))


def _read(sql: str) -> exp.Expr:
    tree = sqlglot.parse_one(sql, dialect="duckdb")
    if isinstance(tree, exp.Command):
        raise SqlglotError(sql)
    return tree


def _writes(statement: Statement) -> Iterator[Write]:
    if statement.kind == "MERGE_INTO":  # sqlglot cannot read all of DuckDB's clauses
        merge = Merge.parse(statement.sql)
        table = _target(_read(f"DELETE FROM {merge.target}"))
        source = _read(f"{merge.ctes} SELECT * FROM {merge.source}")
        for clause in merge.clauses:
            when = f"{clause.head} AND {clause.condition}" if clause.condition else clause.head
            filters = tuple(" ".join(t.split()) for t in (*_filters(source), merge.on, when))
            if clause.writes:
                yield Write(statement.line, f"MERGE: {clause.verb}", table, filters, _reads(source))
        return
    tree = _read(statement.sql)
    parts: list[exp.Expr] = [part for part in tree.find_all(*_CHANGES) if part.this]
    if not (parts or isinstance(tree, exp.Query)):
        parts = [tree]
    for part in parts[::-1]:
        verb = part.key.upper().removesuffix("TABLE")
        if isinstance(part, exp.Create):
            is_temporary = part.find(exp.TemporaryProperty)
            verb += " OR REPLACE" * bool(part.args.get("replace")) + " TEMP" * bool(is_temporary)
        is_in_place = isinstance(part, exp.Update | exp.Delete)
        own = [where.sql("duckdb", comments=False) for where in [part.args.get("where")] if where]
        filters = tuple(own if is_in_place else _filters(part))
        for each in part.expressions if isinstance(part, exp.TruncateTable) else [part]:
            yield Write(statement.line, verb, _target(each), filters, _reads(part))


def _name(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts if part.name != "main").lower()


def _target(tree: exp.Expr) -> str:
    table = (tree.this if isinstance(tree.this, exp.Table | exp.Schema) else tree).find(exp.Table)
    return _name(table) if table else ""


def _reads(tree: exp.Expr) -> tuple[str, ...]:
    ctes = {cte.alias.lower() for cte in tree.root().find_all(exp.CTE)}
    tables = (t for t in tree.find_all(exp.Table) if t is not tree.this and t.name)
    names = (_name(table) for table in tables if not isinstance(table.parent, exp.Schema))
    return tuple(name for name in dict.fromkeys(names) if name not in ctes)


def _filters(tree: exp.Expr) -> Iterator[str]:
    """All that can keep a row out."""
    for part in tree.walk(bfs=False):
        if isinstance(part, exp.Select) and part.args.get("distinct"):
            yield f"DISTINCT {', '.join(e.sql('duckdb', comments=False) for e in part.selects)}"
        elif isinstance(part, exp.Join) and part.args.keys() & {"on", "using"} and not part.side:
            yield part.sql("duckdb", comments=False)
        elif isinstance(part, exp.Where | exp.Qualify | exp.Having | exp.Limit | exp.OnConflict):
            is_within_one = part.find_ancestor(exp.Where, exp.Qualify, exp.Having, exp.OnConflict)
            yield from [part.sql("duckdb", comments=False).strip()] * (not is_within_one)

"""Run another vendor's SQL on DuckDB, with that vendor's grammar and its rule for duplicates."""

import logging
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import duckdb
import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError
from sqlglot.tokenizer_core import TokenType

from runtwice.plumbing.dialects.syntax import Words, assigned, check_tree, check_words, unreachable
from runtwice.plumbing.dialects.upsert import Upsert
from runtwice.plumbing.dialects.vendors import SNOWFLAKE, Dialect, Ruling
from runtwice.plumbing.errors import LoadError
from runtwice.plumbing.merge import Merge
from runtwice.plumbing.script import (
    Connection,
    Script,
    Statement,
    open_after,
    parsed,
    split,
    tokens,
)
from runtwice.plumbing.template import Context

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of what we then refuse

COVERED = (
    *(exp.Query, exp.Insert, exp.Update, exp.Delete, exp.Merge),
    *(exp.TruncateTable, exp.Create, exp.Drop),
)
_TRANSACTIONS = {
    "(BEGIN|START TRANSACTION)": "BEGIN",
    "(COMMIT|END)": "COMMIT",
    "ROLLBACK": "ROLLBACK",
}


@dataclass(frozen=True)
class Translation:
    sql: str  # DuckDB's
    doubts: tuple[str, ...] = ()
    merge: Merge | None = None
    upsert: Upsert | None = None
    by_name: bool = False


class ModelScript(Script):
    """A script in another dialect. Its statements keep their own text and lines."""

    def __init__(
        self, template: str, context: Context, max_size: int | None = None, *, dialect: Dialect
    ) -> None:
        self.dialect = dialect
        super().__init__(template, context, max_size)

    def _statements(self) -> tuple[Statement, ...]:
        try:
            found = sqlglot.tokenize(self.sql, self.dialect.reader)
        except SqlglotError:
            raise LoadError("A quotation or a comment is never closed.") from None
        statements = []
        for is_end, group in groupby(found, lambda t: t.token_type == TokenType.SEMICOLON):
            if not is_end:
                own = list(group)
                sql, line = self.sql[own[0].start : own[-1].end + 1], own[0].line
                try:
                    native = translate(sql, self.dialect).sql
                except LoadError as error:
                    raise self.error(error.message, line + (error.line or 1) - 1) from None
                statements.append(
                    Statement(sql, line, parsed(native).type.name, frozenset(), native)
                )
        for statement, is_open in zip(statements, open_after(tuple(statements)), strict=True):
            is_ddl = statement.kind in ("CREATE", "DROP")
            if is_open and is_ddl and self.dialect.reader == SNOWFLAKE.reader:
                words = "On Snowflake this would commit the open transaction. Put it outside."
                raise self.error(words, statement.line)
        return tuple(statements)

    def execute(self, connection: Connection, statement: Statement) -> Connection:
        translation = translate(statement.sql, self.dialect)
        sql: str | None = translation.sql
        if translation.by_name and translation.merge:
            _check_names(connection, translation.merge)
        if translation.merge and ruling(connection, translation.merge, self.dialect) == "error":
            connection.execute(f"EXPLAIN {sql}")  # a misspelt name is reported before the data is
            raise ValueError(
                f"{self.dialect.error}. Several source rows would write the same target row."
            )
        if translation.upsert:
            sql = translation.upsert.one_by_one(connection)
        if sql is None:
            raise ValueError(
                "ON CONFLICT DO UPDATE command cannot affect row a second time. "
                "The rows to insert repeat a key."
            )
        return connection.execute(parsed(sql))


def ruling(connection: Connection, merge: Merge, dialect: Dialect) -> Ruling:
    """What the dialect makes of the statement's duplicate matches, on the present data."""
    matched = [clause.verb for clause in merge.clauses if clause.side == "both"]
    rulings = {
        dialect.rule([clause.verb for clause in crowd if clause and clause.writes], matched)
        for crowd in (merge.crowds(connection) if matched else ())
    }
    worst_first: tuple[Ruling, ...] = ("error", "any", "unsettled")
    return next((each for each in worst_first if each in rulings), "fine")


@lru_cache(maxsize=512)
def translate(sql: str, dialect: Dialect) -> Translation:
    """One statement. An error's line is counted within it."""
    words = Words(sqlglot.tokenize(sql, dialect.reader))
    check_words(words, dialect)
    # Not from `words`: BigQuery's reader takes all that follows BEGIN, comments too, for a string.
    bare = " ".join(text.upper() for _, _, text in tokens(sql))
    for pattern, plain in _TRANSACTIONS.items():
        if re.fullmatch(f"{pattern}( TRANSACTION| WORK)?( (ISOLATION|NAME|READ) .*)?", bare):
            return Translation(plain)
    model = f"The model of {dialect.name}"
    try:
        tree = _read(sql, dialect)
        kind = tree.args.get("kind") if isinstance(tree, exp.Create | exp.Drop) else "TABLE"
        if not isinstance(tree, COVERED) or kind not in ("TABLE", "INDEX"):
            raise LoadError(
                f"{model} does not cover this statement. It has queries, INSERT, UPDATE, DELETE, "
                "MERGE, TRUNCATE, transactions, and CREATE and DROP for tables."
            )
        doubts = check_tree(tree, dialect)
        native = _for_duckdb(tree).sql("duckdb", comments=False, unsupported_level=ErrorLevel.RAISE)
        (statement,) = split(native)
    except ParseError as error:
        place = error.errors[0] if error.errors else {}
        near = f"syntax error at or near {place.get('highlight', '')!r}"
        raise LoadError(f"{model} cannot read this: {near}", place.get("line")) from None
    except (SqlglotError, duckdb.Error, RecursionError, ValueError):
        raise LoadError(f"{model} cannot run this statement. Say it in plainer SQL.") from None
    is_merge = statement.kind == "MERGE_INTO"
    return Translation(
        native,
        tuple(dict.fromkeys(doubts)),
        Merge.parse(native) if is_merge else None,
        Upsert(tree) if isinstance(tree, exp.Insert) and tree.args.get("conflict") else None,
        by_name=bool(words.line_of("THEN (UPDATE|INSERT) ALL BY NAME")),
    )


def _read(sql: str, dialect: Dialect) -> exp.Expr:
    # sqlglot cannot read these, and a temporary table lasts no longer than its run in any case.
    sql = re.sub("(?i)ON COMMIT DROP|(LOCAL|GLOBAL) (?=TEMP)", "", sql)
    tree = sqlglot.parse_one(sql, dialect=dialect.reader)
    for insert in list(tree.find_all(exp.Insert)):
        # With no column list before it, BigQuery's reader takes VALUES for a function.
        call = insert.this.expressions[0] if isinstance(insert.this, exp.Tuple) else None
        if isinstance(call, exp.Anonymous) and call.name.upper() == "VALUES":
            insert.replace(exp.Insert(expression=exp.Tuple(expressions=call.expressions)))
    return tree


def _for_duckdb(tree: exp.Expr) -> exp.Expr:
    """Mend what sqlglot would pass through, or turn into something else."""
    tree.set("returning", None)  # a model's result is its tables
    for select in tree.find_all(exp.Select):
        if not select.expressions:  # as in PostgreSQL's EXISTS (SELECT FROM ...)
            select.select("1", copy=False)
    for table in tree.find_all(exp.Table):
        table.set("only", None)
    for part in list(tree.find_all(exp.Extract)):
        if part.this.name.upper() == "DATE":
            part.replace(exp.cast(part.expression, "DATE"))
    for conflict in tree.find_all(exp.OnConflict):
        conflict.set("constraint", None)  # DuckDB finds the table's one key by itself
    for update in tree.find_all(exp.Update):
        for column in assigned(update):
            column.set("table", None)
    if isinstance(tree, exp.Delete) and tree.args.get("tables") and not tree.this:
        tree.set("this", tree.args.pop("tables")[0])
    if isinstance(tree, exp.Insert) and tree.args.get("overwrite"):
        return _overwrite(tree)
    if isinstance(tree, exp.Merge):
        for when in unreachable(tree):
            when.pop()
        for when in tree.args["whens"].expressions:
            then = when.args["then"]
            # Every other star has been refused, so these were ALL BY NAME.
            if any(isinstance(part, exp.Star) for part in (then.this, *then.expressions)):
                when.set("then", exp.var(f"{then.key.upper()} BY NAME"))
            elif isinstance(then, exp.Insert) and then.name.upper() == "ROW":
                when.set("then", exp.var("INSERT *"))
    return tree


def _overwrite(insert: exp.Insert) -> exp.Expr:
    """Snowflake's INSERT OVERWRITE, as one statement."""
    columns = insert.this.expressions
    rows = exp.Subquery(this=insert.expression, alias=exp.TableAlias(this="s", columns=columns))
    whens = [
        exp.When(matched=False, then=exp.var("INSERT BY NAME" if columns else "INSERT *")),
        exp.When(matched=False, source=True, then=exp.var("DELETE")),
    ]
    table = insert.this.find(exp.Table)
    return exp.Merge(this=table, using=rows, on=exp.false(), whens=exp.Whens(expressions=whens))


def _check_names(connection: Connection, merge: Merge) -> None:
    source, target = (
        sorted(c[0].lower() for c in connection.execute(f"FROM {side} LIMIT 0").description)
        for side in (merge.source, merge.target)
    )
    if source != target:
        raise ValueError(
            "ALL BY NAME needs the same columns on both sides. "
            f"The source has {', '.join(source)}; the target has {', '.join(target)}."
        )

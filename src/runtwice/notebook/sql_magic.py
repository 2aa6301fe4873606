"""JupySQL's `%%sql`, mended so that a cell does what it says.

Stock JupySQL gives each DuckDB statement a new connection, which undoes transactions and
temporary tables. It renders an undefined name as nothing, takes `1 << 2` for an assignment,
prints some errors without failing the cell, and writes values into the page as HTML.
"""

import re
from functools import partial
from itertools import islice
from typing import Any, Literal

import duckdb
import sql.command
import sql.magic
from IPython.core.error import UsageError
from jinja2 import StrictUndefined, Template
from sql._current import _set_sql_magic
from sql.connection import DBAPIConnection
from sql.run.resultset import ResultSet
from sql.run.run import run_statements, select_df_type

from runtwice.notebook.outputs import CellError, plain_errors
from runtwice.notebook.warehouse import Result, results
from runtwice.plumbing.errors import LoadError
from runtwice.plumbing.script import Connection, Script
from runtwice.plumbing.template import MACROS
from runtwice.views import markup

_ASSIGNMENT = re.compile(r"\s*\w+\s*=?\s*<<")  # JupySQL's `result << SELECT ...`


class _Rows:
    """A DB-API cursor over rows already fetched: the connection will have moved on."""

    def __init__(self, result: Result) -> None:
        self.description = [(name,) for name in result.columns]
        self._rows = iter(result.rows)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        return list(islice(self._rows, size))

    fetchall = fetchmany

    def close(self) -> None:
        pass


class _Table(ResultSet):  # type: ignore[misc]
    def _repr_html_(self) -> str:
        most = self._config.displaylimit or len(self)
        table = markup.table(self.keys, markup.unlabelled(self), most=most)
        return str(markup.tag("div", table, kind="mathjax_ignore tex2jax_ignore"))


class SqlMagic(sql.magic.SqlMagic):  # type: ignore[misc]
    def __init__(self, shell: Any, session: Connection) -> None:
        super().__init__(shell)
        self.displaycon, self.displaylimit = False, 20
        self._connection = DBAPIConnection(session, alias="warehouse", config=self)
        self._session = session

    def _execute(self, line: str, cell: str, local_ns: Any, **options: Any) -> Any:
        # JupySQL gets its options and a placeholder, so its parser never sees the SQL.
        if line.lstrip().startswith("-") or (len(line.split()) == 1 and "://" in line):
            text = f"\n{cell}"
        else:
            line, text = "", f"{line}\n{cell}"
        if assignment := _ASSIGNMENT.match(text):
            line += f" {' '.join(assignment[0].split())}"
            text = "\n" * assignment[0].count("\n") + text[assignment.end() :]
        names = {"macros": MACROS, **self.shell.user_ns, **(local_ns or {})}
        with plain_errors(text):
            self._script = Script(text, names)
            body = "{{ _sql }}" if self._script.statements else ""
            try:
                return super()._execute(line, body, names | {"_sql": self._script.sql}, **options)
            except UsageError as error:  # which IPython only prints
                cause = error.__cause__
                raise (cause if isinstance(cause, CellError) else CellError(str(error))) from None

    def run_statements(self, connection: Any, text: str, _: Any, parameters: Any = None) -> Any:
        if connection is not self._connection:
            return run_statements(connection, text, self, parameters)
        script = self._script
        if text.strip() != script.sql.strip():  # JupySQL has added a file or saved snippets
            script = Script.plain(text)
        before = self._transaction()
        if before == "failed" and re.match(r"(?i)COMMIT|END", script.statements[0].sql):
            self._session.execute("ROLLBACK")  # which DuckDB would do without a word
            raise CellError("The transaction had failed, so it was rolled back, not committed.")
        try:
            done = list(results(self._session, script))
        except LoadError as error:
            message = error.explain(script.template)
            if self._transaction() and not before:
                self._session.execute("ROLLBACK")
                message += "\nThe transaction that this cell began has been rolled back."
            elif self._transaction() == "failed":
                message += "\nThe open transaction has failed. End it with ROLLBACK."
            raise CellError(message) from None
        if report := [str(result) for result in done if not result.has_rows]:
            print("Done:", "; ".join(report))
        if self._transaction():
            print("A transaction is open. End it with COMMIT or ROLLBACK.")
        if done and done[-1].has_rows:
            return select_df_type(_Table(_Rows(done[-1]), self, text, connection), self)
        return None

    def _transaction(self) -> Literal["open", "failed"] | None:
        try:
            one, two = (self._session.execute("SELECT txid_current()").fetchall() for _ in range(2))
        except duckdb.Error:
            return "failed"
        return "open" if one == two else None


def register(shell: Any, session: Connection) -> None:
    magic = SqlMagic(shell, session)
    # Neither of these has a hook.
    sql.magic.run_statements = magic.run_statements
    sql.command.Template = partial(Template, undefined=StrictUndefined)
    _set_sql_magic(magic)
    shell.register_magics(magic)

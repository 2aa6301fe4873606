"""`%%engines`: one statement, tried on a copy of its tables on each engine, side by side."""

from collections.abc import Sequence
from contextlib import closing

from markupsafe import Markup

from runtwice.notebook.outputs import show
from runtwice.notebook.warehouse import current
from runtwice.plumbing.dialects.compare import Bench, Case, Data, Outcome, on_postgres, on_sqlite
from runtwice.plumbing.dialects.postgres import Server, shared_server
from runtwice.plumbing.dialects.upsert import key_of
from runtwice.plumbing.dialects.vendors import BIGQUERY, POSTGRES, SNOWFLAKE, SNOWFLAKE_UNCHECKED
from runtwice.plumbing.diff import spell_rows
from runtwice.plumbing.errors import InputError
from runtwice.plumbing.merge import outer_words
from runtwice.plumbing.script import Connection, tokens
from runtwice.views.markup import note, side_by_side, table, tag, unlabelled

MODELS = {"snowflake": SNOWFLAKE, "snowflake-off": SNOWFLAKE_UNCHECKED, "bigquery": BIGQUERY}
USUAL = ("duckdb", "postgres", "snowflake", "bigquery")
ENGINES = ("duckdb", "postgres", *MODELS, "sqlite")
MOST_ROWS = 1000


def compare(sql: str, names: Sequence[str]) -> None:
    with current().database.cursor() as connection:
        case = Case(sql, tables_in(connection, sql))
    found = outcomes(case, names or USUAL)
    given = (
        table([c for c, _ in data.columns], unlabelled(data.rows), _caption(data))
        for data in case.tables
    )
    html = side_by_side(given) + cards(case, found, gather=True)
    show(html, "\n".join(map(in_words, found)))


def status() -> None:
    """Start PostgreSQL if it is there, and say whether it will be real."""
    server = shared_server()
    if isinstance(server, Server):
        words = f"A real PostgreSQL {server.version} is running. It stops when this kernel does."
    else:
        words = f"PostgreSQL's results will come from a model, because {server}."
    show(note(words, kind="good" * isinstance(server, Server)), words)


def tables_in(connection: Connection, sql: str) -> list[Data]:
    """The warehouse's tables that a statement names. Those outside parentheses come first."""
    known = {name for (name,) in connection.execute("SHOW TABLES").fetchall()}
    words = [word.text for word in outer_words(sql)] + [text for _, _, text in tokens(sql)]
    found = []
    for name in dict.fromkeys(word.lower() for word in words if word.lower() in known):
        rows = connection.execute(f"FROM {name} LIMIT {MOST_ROWS + 1}").fetchall()
        columns = [(column, str(kind)) for column, kind, *_ in connection.description]
        found.append(Data(name, columns, rows, key_of(connection, name)))
    if not found:
        raise InputError("The statement names none of the warehouse's tables.")
    return found


def outcomes(case: Case, names: Sequence[str]) -> list[Outcome]:
    if unknown := [name for name in names if name not in ENGINES]:
        raise InputError(f"The engines are {', '.join(ENGINES)}. There is no {unknown[0]!r}.")
    if sum(text == ";" for _, _, text in tokens(case.sql)[:-1]) or not tokens(case.sql):
        raise InputError("Write exactly one statement.")
    if any(len(data.rows) > MOST_ROWS for data in case.tables):
        raise InputError(f"A table to compare on may have at most {MOST_ROWS:,} rows.")

    def on(name: str) -> Outcome:
        if name == "duckdb":
            return bench.native(case)
        if name == "sqlite":
            return on_sqlite(case)
        if name == "postgres" and isinstance(server := shared_server(), Server):
            return on_postgres(case, server)
        return bench.model(case, MODELS.get(name, POSTGRES))

    with closing(Bench()) as bench:
        return [on(name) for name in names]


def cards(case: Case, found: Sequence[Outcome], *, gather: bool = False) -> Markup:
    """A card for each engine. With `gather`, one card will do if they all agree."""
    agree = all(o.tables == found[0].tables and not (o.error or o.notes) for o in found)
    groups = [found] if gather and agree and len(found) > 1 else [[each] for each in found]
    return tag("div", *(_card(case.tables[0], group) for group in groups), kind="cards")


def in_words(outcome: Outcome) -> str:
    ways = [spell_rows(rows) or "no rows" for rows in outcome.tables]
    ways += [f"Error: {outcome.error}"] * bool(outcome.error)
    return " ".join([f"{outcome.engine} ({_origin(outcome)}):", " OR ".join(ways), *outcome.notes])


def _origin(outcome: Outcome) -> str:
    return "real engine" if outcome.is_real else "model"


def _caption(data: Data) -> str:
    return data.name + f" (key: {', '.join(data.key)})" * bool(data.key)


def _card(target: Data, group: Sequence[Outcome]) -> Markup:
    outcome, columns = group[0], [name for name, _ in target.columns]
    ways = [table(columns, unlabelled(rows)) for rows in outcome.tables]
    ways += [note(tag("b", "Error. "), outcome.error, kind="bad")] * bool(outcome.error)
    notes = [*outcome.notes, *["They all agree."] * (len(group) > 1)]
    if len(outcome.tables) > 1:
        notes.insert(0, "No error. Any of the rows may win, so here is the result of each.")
    names = (
        tag("p", tag("b", o.engine), Markup("<br>"), tag("span", _origin(o), kind=_badge(o)))
        for o in group
    )
    return tag(
        "div",
        side_by_side(names),
        tag("p", tag("b", "or")).join(ways),
        *(tag("p", words, kind="quiet") for words in notes),
    )


def _badge(outcome: Outcome) -> str:
    return "origin good" if outcome.is_real else "origin"

"""Step through a MERGE, and see which clause takes each row."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from runtwice.notebook.explore.controls import chooser, explorer, slider
from runtwice.notebook.loads import Load
from runtwice.notebook.outputs import button
from runtwice.plumbing.diff import Row, spell_row
from runtwice.plumbing.errors import InputError
from runtwice.plumbing.merge import PINNED, Fate, Merge
from runtwice.plumbing.script import Connection
from runtwice.views.markup import Labelled, note, side_by_side, table, tag

_DONE = {"UPDATE": "updates", "DELETE": "deletes", "INSERT": "inserts", "ERROR": "fails the run on"}
_START = "Which clause will take the first row of the source? Decide, then press Next."


def merges(*loads: Load, ds: str | None = None) -> None:
    """Each load must be one MERGE. The last step runs it."""

    def view(database: Connection, load: Load, number: int) -> Markup:
        script = load.script(ds)
        if [statement.kind for statement in script.statements] != ["MERGE_INTO"]:
            raise InputError(f"{load.name} must be one MERGE statement.")
        sql = script.statements[0].sql
        merge = Merge.parse(sql)
        fates = merge.pin(database).fates(database)
        if not any(clause.side == "target" for clause in merge.clauses):
            fates = [fate for fate in fates if fate.source is not None]
        step.max = len(fates) + 1
        source, target = (_rows(database, name) for name in (PINNED, merge.table))
        if number > len(fates):
            database.execute(sql)
            after = _outcome(target[1], _rows(database, merge.table)[1])
            sentence = "Every row is decided. Now the statement makes all its changes at once."
            tables = (
                _table("The source", source, None),
                table(target[0], after, "The target, after"),
            )
            return tag("pre", sql) + note(sentence, kind="good") + side_by_side(tables)
        fate = fates[number - 1] if number else Fate(None, None, None)
        tables = (
            _table("The source", source, fate.source),
            _table("The target, as it was at the start", target, fate.target),
        )
        sentence = _sentence(fate, fates, source[1], target[1]) if number else _START
        return _statement(sql, fate) + note(sentence) + side_by_side(tables)

    def move(by: int) -> None:
        step.value += by

    which, step = chooser(loads), slider("Step", 0, 0, 1)
    which.observe(lambda _: move(-step.max), "value")
    buttons = button("◀ Back", lambda: move(-1)), button("Next ▶", lambda: move(1))
    explorer(view, which, step, buttons=buttons)


def _rows(database: Connection, name: str) -> tuple[list[str], dict[Any, Row]]:
    rows = database.execute(f"SELECT rowid, * FROM {name} ORDER BY rowid").fetchall()
    return [column[0] for column in database.description[1:]], {r[0]: r[1:] for r in rows}


def _outcome(before: dict[Any, Row], after: dict[Any, Row]) -> Labelled:
    def label(rowid: Any) -> str:
        if rowid in before and rowid in after:
            return "updated" if before[rowid] != after[rowid] else ""
        return "gone" if rowid in before else "new"

    return [(label(rowid), row) for rowid, row in (before | after).items()]


def _table(caption: str, held: tuple[list[str], dict[Any, Row]], now: int | None) -> Markup:
    columns, rows = held
    return table(columns, [("now" * (rowid == now), row) for rowid, row in rows.items()], caption)


def _statement(sql: str, fate: Fate) -> Markup:
    if not fate.clause:
        return tag("pre", sql)
    before, clause, after = sql.partition(fate.clause.text)
    return tag("pre", before, tag("mark", clause), after)


def _sentence(
    fate: Fate, fates: Sequence[Fate], source: dict[Any, Row], target: dict[Any, Row]
) -> str:
    if fate.source is None:
        words = f"No source row matches the target row {spell_row(target[fate.target])}."
    else:
        match = "no target row" if fate.target is None else spell_row(target[fate.target])
        words = f"The source row {spell_row(source[fate.source])} matches {match}."
    if not fate.clause:
        return f"{words} No clause applies, so nothing happens."
    if not fate.clause.writes:
        return f"{words} The first clause that applies says to do nothing."
    what = "it" if fate.source is None or fate.target is None else "the target row"
    words += f" The first clause that applies {_DONE[fate.clause.verb]} {what}."
    rivals = [f for f in fates if f.target == fate.target and f.clause and f.clause.writes]
    if fate.target is not None and len(rivals) > 1:
        words += " Another source row writes it too. Which of them wins is not defined."
    return words

"""Edit a statement and its tables, and see what each engine makes of them."""

from contextlib import closing

import duckdb
import ipywidgets
from markupsafe import Markup

from runtwice.notebook.engines import ENGINES, MOST_ROWS, cards, outcomes, tables_in
from runtwice.notebook.explore.controls import present, redraw
from runtwice.notebook.loads import Load
from runtwice.notebook.outputs import area, button, plain_errors, row
from runtwice.notebook.warehouse import current
from runtwice.plumbing.dialects.compare import Case, Data
from runtwice.plumbing.diff import Row, spell
from runtwice.plumbing.errors import InputError
from runtwice.plumbing.merge import outer_words
from runtwice.plumbing.script import connect, literal
from runtwice.views.markup import tag

_CODE = "rt-code"


def dialects(load: Load) -> None:
    """The load is the statement to start from. The first table that it names is the target."""
    with plain_errors(), current().database.cursor() as connection:
        tables = tables_in(connection, load.template)

    def html() -> Markup:
        given = [_filled(data, box.value) for data, box in zip(tables, boxes, strict=True)]
        target = given[0]._replace(key=[key] * keyed.value)
        keys = [values[0] for values in target.rows]
        if keyed.value and (None in keys or len(set(keys)) < len(keys)):
            raise InputError(f"With a primary key, {target.name} cannot repeat or lack a {key}.")
        case = Case(statement.value.strip(), [target, *given[1:]])
        is_merge = any(word.text == "MERGE" for word in outer_words(case.sql))
        return cards(case, outcomes(case, [e for e in ENGINES if e != "sqlite" or not is_merge]))

    key = tables[0].columns[0][0]
    statement = _box(load.template.strip(), 7)
    boxes = [_box(",\n".join(map(_values, data.rows)), 4) for data in tables]
    keyed = ipywidgets.Checkbox(
        bool(tables[0].key), description=f"{key} is the target's primary key", indent=False
    )
    editors = [
        ipywidgets.VBox([area(tag("b", _heading(data))), box], layout={"flex": "1 1 16em"})
        for data, box in zip(tables, boxes, strict=True)
    ]
    with plain_errors():
        first = html()
    output = area(first)
    run = button("Run on every engine", lambda: redraw(output, html))
    run.button_style = "primary"
    static = tag("pre", statement.value) + first
    present([statement, row(*editors, gap=12), row(run, keyed, gap=20), output], static)


def _box(text: str, lines: int) -> ipywidgets.Textarea:
    return ipywidgets.Textarea(text, rows=lines, layout={"width": "auto"}).add_class(_CODE)


def _heading(data: Data) -> str:
    return f"{data.name} ({', '.join(name for name, _ in data.columns)})"


def _values(values: Row) -> str:
    parts = (spell(v) if isinstance(v, int | None) else literal(str(v)) for v in values)
    return f"({', '.join(parts)})"


def _filled(data: Data, values: str) -> Data:
    with closing(connect(threads=1, enable_external_access=False)) as connection:
        connection.execute(f"CREATE {data.create(keyed=False)}")
        try:
            if values.strip():
                connection.execute(f"INSERT INTO {data.name} VALUES {values}")
        except duckdb.Error as error:
            raise InputError(
                f"The rows of {data.name} cannot be read. Put each in parentheses, with commas "
                f"between them and text in single quotes.\n{str(error).splitlines()[0]}"
            ) from None
        rows = connection.execute(f"FROM {data.name} LIMIT {MOST_ROWS + 1}").fetchall()
    return data._replace(rows=rows)

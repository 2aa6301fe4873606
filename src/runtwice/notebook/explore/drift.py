"""Change a file's columns, and see what each of four policies leaves in the table."""

import ipywidgets
from markupsafe import Markup

from runtwice.notebook.explore.controls import explorer
from runtwice.notebook.warehouse import query, schema
from runtwice.plumbing.script import Connection
from runtwice.views.markup import note, side_by_side, table, tag, unlabelled

_OLD = "SELECT 1 AS sale_id, 'Harbour' AS store, 2 AS quantity"
FILES = {
    "added": "SELECT 2 AS sale_id, 'Market' AS store, 3 AS quantity, 'app' AS channel",
    "dropped": "SELECT 2 AS sale_id, 3 AS quantity",
    "renamed": "SELECT 2 AS sale_id, 'Market' AS store_name, 3 AS quantity",
    "reordered": "SELECT 3 AS quantity, 'Market' AS store, 2 AS sale_id",
    "retyped": "SELECT 2 AS sale_id, 'Market' AS store, 2.6 AS quantity",
    "turned nullable": "SELECT 2 AS sale_id, NULL::VARCHAR AS store, 3 AS quantity",
}
POLICIES = ("ignore", "fail", "append", "sync")


def drift() -> None:
    """The table has one old row, and the file brings one new one."""

    def view(database: Connection, change: str) -> Markup:
        file = query(database, f"CREATE OR REPLACE TABLE file AS {FILES[change]}; FROM file")
        results = [_under(policy, database) for policy in POLICIES]
        return table(file.columns, unlabelled(file.rows), "The file") + tag(
            "div", *results, kind="cards wide"
        )

    explorer(view, ipywidgets.ToggleButtons(options=list(FILES), style={"button_width": "auto"}))


def _under(policy: str, database: Connection) -> Markup:
    query(database, f"CREATE OR REPLACE TABLE kept AS {_OLD}")
    old, new = (schema(database)[name] for name in ("kept", "file"))
    title = tag("p", tag("b", policy))
    if policy == "fail" and old != new:
        return tag("div", title, note("The run fails. The table is as it was.", kind="bad"))
    changes = [f"ADD {name} {new[name]}" for name in new if name not in old and policy != "ignore"]
    if policy == "sync":
        changes += [f"DROP {name}" for name in old if name not in new]
        changes += [
            f"ALTER {name} TYPE {new[name]}"
            for name in old
            if new.get(name, old[name]) != old[name]
        ]
    shared = ", ".join(name for name in new if name in old or policy != "ignore")
    altered = "".join(f"ALTER TABLE kept {change};" for change in changes)
    result = query(
        database, f"{altered} INSERT INTO kept BY NAME SELECT {shared} FROM file; FROM kept"
    )
    rows = list(zip(("old", "new"), result.rows, strict=True))
    done = tag("code", "; ".join(changes)) if changes else "The columns stay as they were."
    return tag("div", title, side_by_side([table(result.columns, rows)]), tag("p", done))

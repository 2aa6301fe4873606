"""Build a request to an assistant that leaves it no decision to make in silence."""

import ipywidgets
from markupsafe import Markup

from runtwice.notebook.explore.controls import present
from runtwice.notebook.outputs import area, row
from runtwice.views.markup import note, tag

_TABLES = (
    "It loads the table order_changes, which holds the latest file, into the table orders. Both "
    "exist, and have order_id INTEGER, version INTEGER, status VARCHAR and is_deleted BOOLEAN. "
    "Only status may be NULL, and an order_id and a version together determine the row."
)
_SCOPE = "In orders, change only the keys in the file. Never write to order_changes."
_ENDING = (
    "A second run on the same input must change nothing, and a crash must leave all of the run "
    "or none of it. Reply with the script in one sql code block, and list what you had to assume."
)

# For each decision, what each choice adds. The first choices are those that lab 10 checks.
DECISIONS = {
    "Warehouse": {
        name: f"Write one SQL script for {name}. {_TABLES}"
        for name in ("DuckDB 2", "PostgreSQL 18", "Snowflake", "BigQuery")
    },
    "Key": {
        "order_id": "orders has one row for each order_id. No constraint enforces that.",
        "order_id and version": "orders has one row for each pair of order_id and version. No "
        "constraint enforces that.",
    },
    "Duplicates": {
        "highest version wins": "A file may be empty, repeat a row, or hold several versions of "
        "an order. Of the rows for one key, keep one with the highest version.",
        "fail": "A file may be empty. If it has two rows for one key, fail and change nothing.",
    },
    "Drift": {
        "ignore new, fail on missing": "The file's columns may come in any order. Ignore extra "
        "ones. If one of the four is missing, fail and change nothing.",
        "fail on any change": "If the file's column names or types differ in any way from those "
        "above, fail and change nothing.",
        "add new columns": "Add any extra column of the file to orders, and leave it NULL in "
        "earlier rows. If one of the four is missing, fail and change nothing.",
    },
    "Backfill": {
        "old files may return": "Old files may be loaded again, in any order. Never replace a "
        "row with a lower version. Do not read the clock.",
        "files come in order": "Files are loaded in order, and a backfill starts from an empty "
        "table with today's code. Do not read the clock.",
    },
    "Write scope": {
        "the file's keys": f"{_SCOPE} Keep a row whose is_deleted is true, like any other.",
        "the file's keys, with deletes": f"{_SCOPE} Remove an order whose winning row has "
        "is_deleted true.",
    },
}


def wording(**chosen: str) -> str:
    """A decision that is not named gets its first choice."""
    parts = [
        choices[chosen.get(name) or next(iter(choices))] for name, choices in DECISIONS.items()
    ]
    points = (
        f"- {name}: {part}" for name, part in zip(list(DECISIONS)[1:], parts[1:], strict=True)
    )
    return "\n\n".join([parts[0], "\n".join(points), _ENDING])


def request() -> None:
    """Make six decisions, and get the words to copy."""
    style, layout = {"description_width": "6.5em"}, {"width": "24em"}
    menus = [
        ipywidgets.Dropdown(options=list(choices), description=name, style=style, layout=layout)
        for name, choices in DECISIONS.items()
    ]

    def html() -> Markup:
        words = wording(**{menu.description: menu.value for menu in menus})
        if words == wording():
            remark = note("The lab's last exercise can judge a reply to this request.", kind="good")
        else:
            remark = note("The lab judges only the first choices. Review this reply yourself.")
        return tag("pre", words) + remark

    output = area(html())
    for menu in menus:
        menu.observe(lambda _: output.draw(html()), "value")
    present([row(*menus, gap=12), output], html())

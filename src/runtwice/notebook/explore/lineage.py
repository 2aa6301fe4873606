"""Pick a column, and see where it comes from and where it goes."""

from typing import TYPE_CHECKING

import ipywidgets
from markupsafe import Markup

from runtwice.notebook.draw.figures import as_image
from runtwice.notebook.draw.graphs import Edges, graph
from runtwice.notebook.explore.controls import present, redraw
from runtwice.notebook.loads import Load
from runtwice.notebook.outputs import area, plain_errors
from runtwice.notebook.warehouse import current, schema
from runtwice.plumbing.errors import InputError
from runtwice.views.markup import tag

if TYPE_CHECKING:
    from runtwice.plumbing.lineage import Field


def columns(*loads: Load, start: str) -> None:
    """`start` is the TABLE.COLUMN to show first. The loads' tables must exist."""
    from runtwice.plumbing.lineage import column_edges  # sqlglot is slow to import

    def html() -> Markup:
        chosen = menu.value
        before, after = _reached(chosen, [edge[::-1] for edge in edges]), _reached(chosen, edges)
        made, feeds = (", ".join(map(".".join, found)) or "nothing" for found in (before, after))
        words = f"{'.'.join(chosen)} is made from {made}. It feeds {feeds}."
        figure = graph(edges, "Column lineage", {chosen, *before, *after})
        return as_image(figure, words) + tag("p", words)

    with plain_errors():
        known = schema(current().database)
        edges = [edge for load in loads for edge in column_edges(load.sample(), known)]
        fields = {".".join(end): end for end in sorted({end for edge in edges for end in edge})}
        if start not in fields:
            raise InputError(f"Start with one of {', '.join(fields)}.")
        menu = ipywidgets.Dropdown(
            options=fields.items(), value=fields[start], description="Column"
        )
        first = html()
    output = area(first)
    menu.observe(lambda _: redraw(output, html), "value")
    present(
        [menu, output], tag("p", first.striptags())
    )  # a picture would not compare alike everywhere


def _reached(start: "Field", edges: Edges) -> list["Field"]:
    found = [start]
    for field in found:
        found += dict.fromkeys(end for at, end in edges if at == field and end not in found)
    return found[1:]

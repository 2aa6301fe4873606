"""Lineage as a picture: tables from left to right, with arrows between them or their columns."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from runtwice.notebook.draw.figures import BLUE, GREY, RED, heading, show_figure
from runtwice.notebook.loads import Load
from runtwice.notebook.outputs import plain_errors
from runtwice.plumbing.errors import InputError

if TYPE_CHECKING:
    from runtwice.plumbing.lineage import Field

Edges = Sequence[tuple["Field", "Field"]]

BOX, STEP, GAP = 0.68, 1.0, 0.9  # a box's width, a layer's, and the rows between two boxes


def lineage(*loads: Load) -> None:
    """Which tables the loads make from which, read from their SQL alone."""
    from runtwice.plumbing.lineage import table_edges  # sqlglot is slow to import

    with plain_errors():
        edges = list(dict.fromkeys(e for load in loads for e in table_edges(load.sample())))
        title = "Table lineage"
        show_figure(graph(edges, title), f"{title}. {arrows(edges)}")


def arrows(edges: Edges) -> str:
    return " ".join(" → ".join(".".join(filter(None, end)) for end in edge) + "." for edge in edges)


def graph(edges: Edges, title: str, marked: Collection["Field"] = ()) -> Figure:
    columns: dict[str, list[str]] = defaultdict(list)
    for table, column in dict.fromkeys(end for edge in edges for end in edge):
        columns[table] += [column] * bool(column)
    layers = _layers(edges)
    heights = [sum(len(columns[table]) + 1 + GAP for table in layer) - GAP for layer in layers]
    figure = Figure((min(7.5, 1.9 * len(layers)), 0.5 + 0.25 * max(heights)), facecolor="white")
    axes = figure.add_axes((0.01, 0.01, 0.98, 1 - 0.35 / figure.get_figheight()))
    places = {}
    for x, (layer, height) in enumerate(zip(layers, heights, strict=True)):
        y = (max(heights) - height) / 2
        for table in layer:
            for column in ["", *columns[table]]:
                places[table, column] = x * STEP, y + 0.5
                is_marked = (table, column) in marked
                fill = "#fde4d3" if is_marked else "white" if column else "#dbe6fd"
                axes.add_patch(Rectangle((x * STEP, y), BOX, 1, fc=fill, ec=GREY, lw=0.5, zorder=2))
                weight = "bold" if is_marked or not column else "normal"
                axes.text(
                    x * STEP + 0.03, y + 0.55, column or table, va="center", size=8.5, weight=weight
                )
                y += 1
            y += GAP
    for start, end in edges:
        (x0, y0), (x1, y1) = places[start], places[end]
        is_marked = start in marked and end in marked
        style = (
            {"color": RED, "lw": 1.6}
            if is_marked
            else {"color": GREY if marked else BLUE, "lw": 0.8}
        )
        axes.add_patch(
            FancyArrowPatch((x0 + BOX, y0), (x1, y1), arrowstyle="-|>", mutation_scale=9, **style)  # type: ignore[arg-type]
        )
    axes.set(xlim=(-0.02, len(layers) * STEP - STEP + BOX + 0.02), ylim=(max(heights) + 0.2, -0.2))
    axes.axis("off")
    heading(axes, title)
    return figure


def _layers(edges: Edges) -> list[list[str]]:
    """A table stands just before the first that is made from it."""
    if not edges:
        raise InputError("These loads make no table from another.")
    users = TopologicalSorter[str]()
    for start, end in edges:
        users.add(start.table, *{end.table} - {start.table})
    try:
        users.prepare()
    except CycleError as error:
        raise InputError(f"These are made from each other: {', '.join(error.args[1])}.") from None
    layers: list[list[str]] = []
    while ready := users.get_ready():
        layers.insert(0, sorted(ready))
        users.done(*ready)
    return layers

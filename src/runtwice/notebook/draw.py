"""Pictures of real runs, each made on a private copy of the warehouse."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

from IPython.display import display
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from runtwice.notebook.loads import Load, interval_of, moment
from runtwice.notebook.outputs import plain_errors
from runtwice.notebook.warehouse import Snapshot, query, steps
from runtwice.plumbing.diff import spell

BLUE, RED, GREY = "#2563eb", "#c2410c", "#6b7280"
DPI = 160


def bars(result: Iterable[Sequence[Any]], title: str) -> None:
    """A bar for each (label, number) row."""
    rows = [(str(label), value) for label, value in result]
    figure, (axes,) = _figure(2.5)
    _bars(axes, rows, title, [False] * len(rows))
    _show(figure, f"{title}. {_listed(rows)}")


def reruns(*loads: Load, watch: str, runs: int = 4, ds: str | None = None) -> None:
    """For each load, the number that the query `watch` returns after each run."""
    panels: dict[str, list[tuple[str, Any]]] = {}
    with plain_errors():
        snapshot = Snapshot()
        for load in loads:
            with snapshot.open() as database:
                seen = load.reruns(database, ds, runs, watch)
            panels[load.name] = [
                (f"run {n}", result.rows[0][0]) for n, result in enumerate(seen, 1)
            ]
    _panels(panels, seen[0].columns[0], lambda values, value: value != values[0])


def readers(*loads: Load, ds: str, watch: str) -> None:
    """For each load, the number that a reader's query returns after each of its statements."""
    panels = {}
    with plain_errors():
        snapshot = Snapshot()
        for load in loads:
            with snapshot.open() as database:
                result = query(database, watch)
                rows = panels[load.name] = [("before", result.rows[0][0])]
                for step in steps(database, load.script(ds)):
                    rows.append((f"after\n{step.verb}", query(database, watch).rows[0][0]))
    _panels(panels, result.columns[0], lambda values, value: value not in (values[0], values[-1]))


def coverage(load: Load, starts: Sequence[str], schedule: str = "daily") -> None:
    """Which sales each run returns, and how often each is returned in all.

    The load's first two columns must be `sale_id` and `sold_at`.
    """
    with plain_errors(load.template), Snapshot().open() as database:
        runs = (steps(database, load.script(start, schedule)) for start in starts)
        picked = [[row[:2] for row in list(run)[-1].rows] for run in runs]
        windows = [(moment(start), moment(start) + interval_of(schedule)) for start in starts]
        sales = query(database, "SELECT sale_id, sold_at FROM stg_sales").rows
    times = Counter({sale: 0 for sale in sales if windows[0][0] <= sale[1] < windows[-1][1]})
    times.update(sale for sales in picked for sale in sales)
    figure, (axes,) = _figure(1.3 + 0.4 * len(starts))
    for line, (sales, (start, end)) in enumerate(zip(picked, windows, strict=True)):
        axes.fill_betweenx(
            [line - 0.3, line + 0.3], start, end, color=BLUE, alpha=0.12, linewidth=0
        )
        axes.plot([at for _, at in sales], [line] * len(sales), "o", color=BLUE, markersize=6)
    for (_, at), count in times.items():
        if count == 1:
            axes.plot([at], [len(starts)], "o", color=GREY, markersize=6)
        else:
            axes.axvline(at, color=RED, linewidth=0.8, linestyle=":", zorder=0)
            axes.plot([at], [len(starts)], "X", color=RED, markersize=9)
            words = "never" if count == 0 else "twice" if count == 2 else f"{count} times"
            axes.annotate(
                words,
                (at, len(starts) + 0.62),
                ha="center",
                color=RED,
                weight="bold",
                backgroundcolor="white",
                fontsize=9,
            )
    axes.set_yticks(
        range(len(starts) + 1), [*(f"run for {start}" for start in starts), "all sales"]
    )
    axes.set_ylim(len(starts) + 0.95, -0.6)
    locator = AutoDateLocator()
    axes.xaxis.set(
        major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=False)
    )
    title = f"{load.name}: each run's interval (shaded) and the sales it returns"
    axes.set_title(title, loc="left", fontsize=10, weight="bold")
    odd = [(f"sale {id} at {spell(at)}", f"{n} times") for (id, at), n in times.items() if n != 1]
    _show(figure, f"{title}. {_listed(odd) or 'Every sale is returned once.'}")


def _panels(panels: dict[str, list[tuple[str, Any]]], measure: str, is_odd: Any) -> None:
    figure, all_axes = _figure(2.5, [len(rows) for rows in panels.values()])
    for axes, (name, rows) in zip(all_axes, panels.items(), strict=True):
        values = [value for _, value in rows]
        _bars(axes, rows, name, [is_odd(values, value) for value in values])
    all_axes[0].set_ylabel(measure)
    _show(figure, " ".join(f"{name}, {measure}. {_listed(rows)}" for name, rows in panels.items()))


def _figure(height: float, widths: Sequence[int] = (6,)) -> tuple[Figure, Any]:
    # Not pyplot, whose global state widgets on other threads could disturb.
    width = min(7.5, 1.3 * sum(widths))
    figure = Figure((width, height), layout=ConstrainedLayoutEngine(wspace=0.12), facecolor="white")
    (all_axes,) = figure.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)
    for axes in all_axes:
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False, labelsize=9)
    return figure, all_axes


def _bars(axes: Any, rows: Sequence[tuple[str, Any]], title: str, odd: Sequence[bool]) -> None:
    heights, colours = [float(v or 0) for _, v in rows], [RED if o else BLUE for o in odd]
    drawn = axes.bar(
        range(len(rows)),
        heights,
        0.65,
        color=colours,
        edgecolor="white",
        hatch=["//" * o for o in odd],
    )
    labels = axes.bar_label(drawn, [spell(value) for _, value in rows], padding=2, fontsize=9)
    for label, is_odd in zip(labels, odd, strict=True):
        label.set(color=RED if is_odd else "black", weight="bold" if is_odd else "normal")
    axes.set_xticks(range(len(rows)), [label for label, _ in rows])
    axes.set_yticks([])
    axes.margins(y=0.15)
    axes.set_title(title, loc="left", fontsize=10, weight="bold")


def _listed(rows: Sequence[tuple[str, Any]]) -> str:
    return " ".join(f"{' '.join(label.split())}: {spell(value)}." for label, value in rows)


def _show(figure: Figure, words: str) -> None:
    """The words say all that the picture does, for screen readers and for nbval to compare."""
    image = BytesIO()
    figure.savefig(image, format="png", dpi=DPI, metadata={"Software": None})
    bundle = {"image/png": b64encode(image.getvalue()).decode(), "text/plain": words}
    display(
        bundle,
        raw=True,
        metadata={"image/png": {"width": round(96 * figure.get_figwidth()), "alt": words}},
    )

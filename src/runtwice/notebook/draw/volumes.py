"""Pictures of a day's rows against the band that a check allows, and of a month's slices."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import Any

from matplotlib.dates import MO, DateFormatter, WeekdayLocator

from runtwice.notebook.draw.figures import BLUE, GREY, RED, heading, new_figure, show_figure


def band(result: Iterable[Sequence[Any]], title: str) -> None:
    """A bar for each (day, count, usual) row. Outside half to twice the usual, it is an alarm."""
    rows = [(day, count, float(usual)) for day, count, usual in result if usual is not None]
    figure, (axes,) = new_figure(2.4)
    alarms = []
    for day, count, usual in rows:
        is_odd = not usual / 2 <= count <= usual * 2
        alarms += [f"{day:%a %d %b}"] * is_odd
        axes.bar([day], [1.5 * usual], 1, usual / 2, color=GREY, alpha=0.2, lw=0)
        axes.plot(
            [day], [count], "X" if is_odd else "o", color=RED if is_odd else BLUE, ms=5 + 3 * is_odd
        )
    axes.xaxis.set(major_locator=WeekdayLocator(MO), major_formatter=DateFormatter("%a %d %b"))
    axes.set(ylim=(0, None), ylabel="rows")
    heading(axes, f"{title}. Alarms (✖): {len(alarms)}")
    show_figure(figure, f"{title}. Alarms on: {', '.join(alarms) or 'no day'}.")


def slices(tables: Sequence[str], days: Sequence[date], wrong: Collection[Any], title: str) -> None:
    """A square for each day of each table. The (table, day) pairs in `wrong` are crossed."""
    figure, (axes,) = new_figure(1.6)
    for y, table in enumerate(tables):
        for day in days:
            is_wrong = (table, day) in wrong
            style = (
                {"color": RED, "marker": "X"} if is_wrong else {"color": "#bfd0f7", "marker": "s"}
            )
            axes.plot([day.day], [y], ms=10, **style)
    axes.set_yticks(range(len(tables)), tables)
    axes.set_xticks([day.day for day in days[::2]])
    axes.set_ylim(len(tables) - 0.4, -0.6)
    heading(axes, title)
    show_figure(figure, f"{title}. " + " ".join(f"{table} {day}." for table, day in sorted(wrong)))

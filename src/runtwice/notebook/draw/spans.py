"""Pictures of stretches of time: a history's rows, and a timetable's intervals."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from matplotlib.dates import DateFormatter, DayLocator, date2num

from runtwice.notebook.draw.figures import BLUE, GREY, RED, heading, new_figure, show_figure
from runtwice.notebook.loads import moment
from runtwice.notebook.outputs import plain_errors
from runtwice.plumbing.diff import spell, spell_rows
from runtwice.plumbing.schedule import Timetable


def history(result: Iterable[Sequence[Any]], title: str) -> None:
    """A bar for each (key, value, valid_from, valid_to) row. An open row runs off the edge."""
    rows = sorted(map(tuple, result), key=lambda row: (row[0], row[2]))
    keys = list(dict.fromkeys(row[0] for row in rows))
    edge = max(date2num(day) for row in rows for day in row[2:] if day) + 2
    figure, (axes,) = new_figure(0.9 + 0.5 * len(keys))
    for key, value, start, end in rows:
        left, right, y = date2num(start), date2num(end) if end else edge, keys.index(key)
        colour = GREY if end else BLUE
        axes.barh(y, right - left, 0.6, left, color=colour, alpha=0.25, edgecolor="white", lw=3)
        words = spell(value) + ", still open →" * (not end)
        axes.text((left + right) / 2, y, words, ha="center", va="center", fontsize=9)
    _lanes(axes, keys, title)
    axes.set_xlim(right=edge)
    show_figure(figure, f"{title}. {spell_rows(rows, len(rows))}")


def timetables(cron: str, first: str, last: str) -> None:
    """One backfill's runs under each kind of timetable: their intervals, and when each is due."""
    with plain_errors():
        planned = {
            name: Timetable(cron, name == "trigger").between(moment(first), moment(last))
            for name in ("interval", "trigger")
        }
    figure, (axes,) = new_figure(2.2)
    for y, runs in enumerate(planned.values()):
        for run in runs:
            left, right = date2num(run.start), date2num(run.end)
            axes.barh(y, right - left, 0.4, left, color=BLUE, alpha=0.25, edgecolor="white", lw=2)
            axes.plot([right], [y + 0.3], "^", color=RED, markersize=7)
            words = f"ds = {_day(run.start)}"
            axes.text((left + right) / 2, y, words, ha="center", va="center", fontsize=8.5)
    title = "Each run's interval (shaded), and the moment when it is due (▲)"
    _lanes(axes, list(planned), title)
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    words = " ".join(f"{name}: {spell_rows(runs)}." for name, runs in planned.items())
    show_figure(figure, f"{title}. {words}")


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"


def _lanes(axes: Any, names: Sequence[Any], title: str) -> None:
    axes.set_yticks(range(len(names)), list(map(spell, names)))
    axes.set_ylim(len(names) - 0.4, -0.5)
    axes.xaxis.set(major_locator=DayLocator(), major_formatter=DateFormatter("%d %b"))
    heading(axes, title)

"""Move the look-back, and see which rows each run loses and which it reads again."""

from datetime import datetime, timedelta

from markupsafe import Markup

from runtwice.notebook.explore.controls import explorer, slider
from runtwice.notebook.loads import Load
from runtwice.notebook.morning import OPENING, RUNS, Pass, lost_and_reread, replay
from runtwice.plumbing.script import Connection
from runtwice.views.markup import note, tag

WIDTH, LEFT, LANE, TOP = 860, 90, 36, 34

# Each differs in shape as well as colour.
_MARKS = {
    "new": ('<circle r="4.5" fill="#3b82f6"/>', "copied for the first time"),
    "reread": ('<circle r="4" fill="none" stroke="#d97706" stroke-width="2"/>', "copied again"),
    "lost": ('<path d="M-5-5 5 5M-5 5 5-5" stroke="#e5484d" stroke-width="3"/>', "lost"),
    "skipped": ('<circle r="1.5" fill="#888"/>', "loaded earlier"),
}


def lookback(load: Load) -> None:
    """The load must reach `params.minutes` behind the newest stamp in `orders`."""

    def view(database: Connection, minutes: int) -> Markup:
        passes = replay(database, load, {"minutes": minutes})
        lost, reread = lost_and_reread(passes)
        words = f"With {minutes} minutes of look-back. Orders lost: {lost}. Rows reread: {reread}."
        return note(words, kind="bad" if lost else "good") + _timeline(passes, minutes, words)

    control = slider("Look-back, in minutes", 0, 0, 60)
    control.layout.width = "40em"
    explorer(view, control)


def _x(moment: datetime) -> int:
    return round(LEFT + (WIDTH - LEFT - 20) * max(0, (moment - OPENING) / (RUNS[-1] - OPENING)))


def _mark(fate: str, x: int, y: int, title: str = "") -> Markup:
    shape = Markup(_MARKS[fate][0])
    return Markup('<g transform="translate({} {})">{}{}</g>').format(
        x, y, tag("title", title), shape
    )


def _text(x: int, y: int, words: str, anchor: str = "start") -> Markup:
    return Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>').format(x, y + 4, anchor, words)


def _timeline(passes: list[Pass], minutes: int, summary: str) -> Markup:
    parts, x = [], LEFT
    for fate, (_, words) in _MARKS.items():
        parts += [_mark(fate, x, 10), _text(x + 10, 10, words)]
        x += 40 + 6 * len(words)
    for lane, (at, mark, rows) in enumerate(passes):
        y = TOP + LANE * lane + LANE // 2
        start = _x(mark - timedelta(minutes=minutes) if mark else OPENING)
        band = '<rect x="{}" y="{}" width="{}" height="24" fill="#3b82f6" opacity="0.15"/>'
        parts += [
            _text(0, y, f"run at {at:%H:%M}"),
            Markup(band).format(start, y - 12, _x(at) - start),
        ]
        if mark:
            parts.append(Markup('<path d="M{} {}v30" stroke="#888"/>').format(_x(mark), y - 15))
        parts += [_mark(fate, _x(t), y, f"order {order}, {t:%H:%M}") for order, t, fate in rows]
    bottom = TOP + LANE * len(passes) + 12
    parts += [_text(_x(at), bottom, f"{at:%H:%M}", "middle") for at in (OPENING, *RUNS)]
    words = (
        "Each row is drawn at its stamp. A run reads the shaded part; the upright line is its mark."
    )
    parts.append(_text(LEFT, bottom + 22, words))
    svg = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
    return svg.format(WIDTH, bottom + 36, summary, Markup("").join(parts))

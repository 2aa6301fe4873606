"""Pictures of what an incremental load saves, loses and reads again."""

from collections.abc import Sequence
from contextlib import closing
from time import perf_counter

from runtwice.notebook.draw.figures import (
    BLUE,
    RED,
    draw_bars,
    heading,
    listed,
    new_figure,
    show_figure,
)
from runtwice.notebook.loads import Load
from runtwice.notebook.morning import lost_and_reread, replay
from runtwice.notebook.outputs import plain_errors
from runtwice.notebook.warehouse import Snapshot, steps
from runtwice.plumbing.script import connect

TRIES = 3  # the quickest counts, so that a first run's set-up does not


def timings(full: Load, incremental: Load, *, set_up: Load, sizes: Sequence[int]) -> None:
    """Time both loads, here and now, on tables that `set_up` has made with `params.rows` rows."""
    times: dict[Load, list[float]] = {full: [], incremental: []}
    for rows in sizes:
        with plain_errors(), closing(connect(threads=1)) as database:
            list(steps(database, set_up.script(None, params={"rows": rows})))
            for load, seen in times.items():
                tries = []
                for _ in range(TRIES):
                    started = perf_counter()
                    database.execute("BEGIN").execute(load.script(None).sql)
                    tries.append(1000 * (perf_counter() - started))
                    database.execute("ROLLBACK")
                seen.append(min(tries))
    figure, (axes,) = new_figure(3)
    for (load, seen), colour, marker in zip(times.items(), (RED, BLUE), "os", strict=True):
        axes.plot(sizes, seen, color=colour, marker=marker, clip_on=False)
        words = f"  {load.name}: {seen[-1]:,.0f} ms"
        axes.text(sizes[-1] * 1.01, seen[-1], words, color=colour, va="center", fontsize=9)
    axes.set(xlim=(0, sizes[-1] * 1.3), ylabel="milliseconds", ylim=0)
    axes.set_xticks(sizes, [f"{rows / 1e6:g}" for rows in sizes])
    axes.set_xlabel("millions of rows in the table", fontsize=9)
    heading(axes, title := "Time for one run, on one core")
    measured = [
        (f"{load.name} at {rows:,} rows", f"{time:.0f} ms")
        for load, seen in times.items()
        for rows, time in zip(sizes, seen, strict=True)
    ]
    show_figure(figure, f"{title}. {listed(measured)}")


def losses(*loads: Load) -> None:
    """For each load, how many of the morning's orders end up missing or out of date."""
    with plain_errors(), Snapshot().open() as database:
        rows = [(load.name, lost_and_reread(replay(database, load))[0]) for load in loads]
        ((orders,),) = database.execute("SELECT count(*) FROM src_orders").fetchall()
    figure, (axes,) = new_figure(2.3, (4,))
    title = f"Orders missing or out of date at noon, out of {orders}"
    draw_bars(axes, rows, title, [bool(lost) for _, lost in rows])
    show_figure(figure, f"{title}. {listed(rows)}")


def lookbacks(load: Load, minutes: Sequence[int]) -> None:
    """What each value of `params.minutes` loses over the morning, and what it costs."""
    with plain_errors(), Snapshot().open() as database:
        counts = [lost_and_reread(replay(database, load, {"minutes": n})) for n in minutes]
    figure, both = new_figure(2.5, (len(minutes),) * 2, sharey=False)
    words = []
    for side, (axes, title) in enumerate(zip(both, ("Orders lost", "Rows reread"), strict=True)):
        rows = [(str(n), pair[side]) for n, pair in zip(minutes, counts, strict=True)]
        draw_bars(axes, rows, title, [bool(count) and not side for _, count in rows])
        axes.set_xlabel("minutes of look-back", fontsize=9)
        words.append(f"{title}, by minutes of look-back. {listed(rows)}")
    show_figure(figure, " ".join(words))

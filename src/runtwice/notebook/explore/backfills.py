"""A backfill form and a grid of runs, like Airflow's."""

from collections.abc import Callable
from contextlib import ExitStack
from copy import copy
from functools import partial

import ipywidgets
from markupsafe import Markup

from runtwice.notebook.explore.controls import present, redraw, slider
from runtwice.notebook.jobs import Job, label
from runtwice.notebook.outputs import area, button, plain_errors, row
from runtwice.notebook.warehouse import Snapshot
from runtwice.plumbing.errors import InputError
from runtwice.plumbing.schedule import REPROCESS, Interval, backfill

_SNUG = {"style": {"description_width": "initial"}, "layout": {"width": "auto"}}


def backfills(*jobs: Job, first: str, last: str) -> None:
    """Each job starts with no runs, on its own copy of the warehouse. All share one schedule."""
    with plain_errors():
        _Form([copy(job) for job in jobs], jobs[0].runs(first, last)).show()


class _Form:
    def __init__(self, jobs: list[Job], runs: list[Interval]) -> None:
        if not runs:
            raise InputError("The schedule has no run in that range.")
        self.runs, self.snapshot, self.opened = runs, Snapshot(), ExitStack()
        days = [(label(run), run) for run in runs]
        self.which = ipywidgets.ToggleButtons(
            options=[(job.load.name, job) for job in jobs], style={"button_width": "auto"}
        )
        self.first = ipywidgets.Dropdown(options=days, description="From", **_SNUG)
        self.last = ipywidgets.Dropdown(options=days, value=runs[-1], description="To", **_SNUG)
        self.reprocess = ipywidgets.Dropdown(
            options=[(words, name) for name, (words, _) in REPROCESS.items()],
            description="Reprocess",
            **_SNUG,
        )
        self.at_once = slider("Max active runs", 1, 1, 3)
        self.backwards = ipywidgets.Checkbox(description="Run backwards", indent=False, **_SNUG)
        self.output, self.retries = area(), row()
        self.which.observe(lambda _: self._do(self._reset), "value")

    @property
    def job(self) -> Job:
        job: Job = self.which.value
        return job

    def show(self) -> None:
        self._reset()
        first = self._grid()
        self.output.draw(first)
        go = button("Run backfill", partial(self._do, self._backfill))
        go.button_style = "primary"
        form = (
            row(self.which),
            row(self.first, self.last, self.reprocess, gap=20),
            row(self.at_once, self.backwards, gap=20),
            row(go, button("Start again", partial(self._do, self._reset))),
        )
        present([*form, self.output, self.retries], first)

    def _do(self, action: Callable[[], None]) -> None:
        def html() -> Markup:
            action()
            return self._grid()

        redraw(self.output, html)
        failed = sorted(run for run, state in self.job.states.items() if state == "failed")
        self.retries.children = [
            button(f"Retry {label(run)}", partial(self._do, partial(self._retry, run)))
            for run in failed
        ]

    def _grid(self) -> Markup:
        return self.job.grid(self.database, self.runs)[0]

    def _reset(self) -> None:
        self.opened.close()
        self.database = self.opened.enter_context(self.snapshot.open())
        self.job.forget()

    def _backfill(self) -> None:
        runs = self.job.timetable.between(self.first.value.start, self.last.value.start)
        chosen = backfill(
            runs, self.job.states, self.reprocess.value, backwards=self.backwards.value
        )
        self.job.execute(self.database, chosen, self.at_once.value)

    def _retry(self, run: Interval) -> None:
        self.job.execute(self.database, [run])

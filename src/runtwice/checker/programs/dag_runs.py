"""Plan a Dag's runs by Airflow's timetables, and make one with `dag.test()`.

Airflow is imported late, because it reads its settings as it is imported.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pendulum

from runtwice.checker.programs.project import Reply

_SHOWN = ("bash_command", "sql", "preoperator")


def due_runs(timetable: Any, start: datetime, now: datetime, catchup: bool) -> Iterator[Any]:
    with ExitStack() as stack:
        for module in ("trigger", "interval"):
            stack.enter_context(
                patch(f"airflow.timetables.{module}.utcnow", lambda: pendulum.instance(now))
            )
        for info in planned(timetable, start, None, catchup):
            if info.run_after > now:
                return
            yield info


def planned(
    timetable: Any, first: datetime, last: datetime | None, catchup: bool = True
) -> Iterator[Any]:
    from airflow.sdk.timezone import coerce_datetime
    from airflow.serialization.encoders import coerce_to_core_timetable
    from airflow.timetables.base import TimeRestriction

    core, interval = coerce_to_core_timetable(timetable), None
    limits = TimeRestriction(coerce_datetime(first), coerce_datetime(last), catchup)
    while info := core.next_dagrun_info(last_automated_data_interval=interval, restriction=limits):
        interval = info.data_interval
        yield info


def make_run(dag: Any, info: Any, otherwise: datetime | None = None) -> Reply:
    """Left to itself, `dag.test()` would give the run another interval than the scheduler does."""
    from airflow.models.dagrun import DagRun
    from airflow.sdk.definitions import dag as definitions
    from airflow.serialization.encoders import coerce_to_core_timetable

    tries: list[Reply] = []
    with ExitStack() as stack:
        stack.enter_context(
            patch.object(definitions, "_run_task", _recording(definitions._run_task, tries))
        )
        stack.enter_context(
            patch.object(DagRun, "update_state", _in_turn(DagRun.update_state, dag))
        )
        if info:
            kind = type(coerce_to_core_timetable(dag.timetable))
            stack.enter_context(
                patch.object(
                    kind, "infer_manual_data_interval", lambda *_, **__: info.data_interval
                )
            )
        when = (
            {"logical_date": info.logical_date, "run_after": info.run_after}
            if info
            else {"logical_date": otherwise}
        )
        try:
            state = dag.test(**when).state
        except Exception as error:
            return {"error": _spell(error), "tasks": tries}
    errors = [each["error"] for each in tries if each["state"] == "failed"]
    return {
        "error": "" if state == "success" else next(filter(None, errors), "The run failed."),
        "tasks": tries,
    }


def _in_turn(update_state: Callable[..., Any], dag: Any) -> Callable[..., Any]:
    """Of the tasks that are ready, the last written goes first: a missing `>>` always shows."""

    def next_task(*args: Any, **options: Any) -> Any:
        ready, callback = update_state(*args, **options)
        order = list(dag.task_dict)
        return sorted(ready, key=lambda ti: (order.index(ti.task_id), ti.map_index))[-1:], callback

    return next_task


def _recording(run_task: Callable[..., Any], tries: list[Reply]) -> Callable[..., Any]:
    def recorded(*, ti: Any, task: Any, **options: Any) -> Any:
        result = run_task(ti=ti, task=task, **options)
        ran = result.ti.task if result else task
        fields = {name: getattr(ran, name, None) for name in _SHOWN}
        tries.append(
            {
                "task": ti.task_id,
                "state": getattr(ti.state, "value", ti.state),
                "rendered": {k: v for k, v in fields.items() if v and isinstance(v, str | list)},
                "returned": ti.xcom_pull(ti.task_id),
                "error": f"Task {ti.task_id}: {_spell(result.error)}"
                if result and result.error
                else "",
            }
        )
        return result

    return recorded


def _spell(error: BaseException) -> str:
    frames = [
        f
        for f in traceback.extract_tb(error.__traceback__)
        if Path(f.filename).parent.name == "dags"
    ]
    place = f"\nLine {frames[-1].lineno}: {frames[-1].line}" if frames else ""
    return f"{type(error).__name__}: {str(error).split(chr(10) * 2)[0][:1000]}{place}"

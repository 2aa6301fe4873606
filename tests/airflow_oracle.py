"""What Airflow itself makes of some schedules. Reads JSON cases, and prints JSON answers."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, CronDataIntervalTimetable, CronTriggerTimetable
from airflow.sdk.api.datamodels._generated import DagRun, TIRunContext
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.utils.types import DagRunType

from runtwice.checker.programs.dag_runs import due_runs, planned


def spelt(infos):
    return [[str(at.astimezone(UTC).replace(tzinfo=None)) for at in i.data_interval] for i in infos]


def rendered(timetable, info, template):
    run_id = coerce_to_core_timetable(timetable).generate_run_id(
        run_type=DagRunType.SCHEDULED, run_after=info.run_after, data_interval=info.data_interval
    )
    with DAG("d", schedule=timetable):
        task = BashOperator(task_id="t", bash_command=template, params={"p": "{{ ds }}"})
    names = {"dag_id": "d", "run_id": run_id}
    run = DagRun.model_construct(
        **names,
        **dict.fromkeys(set(DagRun.model_fields) - {*names, "logical_date", "run_after"}),
        logical_date=info.logical_date,
        run_after=info.run_after,
    )
    run.data_interval_start, run.data_interval_end = info.data_interval
    run.consumed_asset_events = []
    instance = RuntimeTaskInstance.model_construct(
        **names,
        id=uuid4(),
        task_id="t",
        try_number=1,
        task=task,
        _ti_context_from_server=TIRunContext.model_construct(dag_run=run, max_tries=0),
    )
    task.render_template_fields(instance.get_template_context())
    return task.bash_command


def answer(template, cron, trigger, zone, first, last):
    kind = CronTriggerTimetable if trigger else CronDataIntervalTimetable
    timetable = kind(cron, timezone=zone)
    first, last = (datetime.fromisoformat(at).replace(tzinfo=UTC) for at in (first, last))
    between = list(planned(timetable, first, last))
    return {
        "between": spelt(between),
        "catchup": spelt(due_runs(timetable, first, last, True)),
        "latest": spelt(due_runs(timetable, first, last, False)),
        "rendered": [rendered(timetable, info, template) for info in between[:1] + between[-1:]],
    }


if __name__ == "__main__":
    answers = [answer(*case) for case in json.load(sys.stdin)]
    Path(sys.argv[1]).write_text(json.dumps(answers), "utf-8")

import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pytest

from runtwice.plumbing.errors import InputError
from runtwice.plumbing.schedule import Timetable, backfill
from runtwice.plumbing.template import render, run_context


def march(day, hour=0):
    return datetime(2026, 3, day, hour)


@pytest.mark.parametrize(
    ("timetable", "last", "runs"),
    [
        (Timetable("@daily"), 3, [(march(2), march(3)), (march(3), march(4))]),
        (Timetable("@daily", trigger=True), 3, [(march(2), march(2)), (march(3), march(3))]),
        (Timetable("0 2 * * *"), 3, [(march(2, 2), march(3, 2))]),
        (Timetable("@weekly"), 14, [(march(8), march(15))]),
        (Timetable("@weekly"), 7, []),
    ],
)
def test_a_range_includes_both_its_ends(timetable, last, runs):
    assert timetable.between(march(2), march(last)) == runs


@pytest.mark.parametrize(
    ("trigger", "catchup", "days"),
    [(False, True, [2, 3]), (False, False, [3]), (True, True, [2, 3, 4]), (True, False, [4])],
)
def test_switching_on_makes_the_runs_that_are_due(trigger, catchup, days):
    runs = Timetable("@daily", trigger).due(march(2), march(4, 9), catchup=catchup)
    assert [run.start.day for run in runs] == days
    assert Timetable("@daily", trigger).due(march(5), march(4), catchup=catchup) == []


@pytest.mark.parametrize(
    ("reprocess", "days"), [("none", [4]), ("failed", [3, 4]), ("completed", [2, 3, 4])]
)
def test_reprocessing(reprocess, days):
    runs = Timetable("@daily").between(march(2), march(4))
    states = {runs[0]: "success", runs[1]: "failed"}
    for backwards, order in ((False, days), (True, days[::-1])):
        chosen = backfill(runs, states, reprocess, backwards=backwards)
        assert [run.start.day for run in chosen] == order


@pytest.mark.parametrize(
    ("cron", "last", "message"),
    [
        ("daily", march(3), "not a schedule"),
        ("* * * * * *", march(3), "five fields"),
        ("0 0 31 2 *", march(3), "not a schedule"),
        ("@daily", march(1), "after its end"),
        ("* * * * *", datetime(2099, 1, 1), "more than 10,000"),
    ],
)
def test_bad_input_names_its_cause(cron, last, message):
    with pytest.raises(InputError, match=message):
        Timetable(cron).between(march(2), last)


CRONS = ("@daily", "@weekly", "@hourly", "@monthly", "0 2 * * *", "30 1 * * *", "30 2 * * *")
CRONS += ("*/20 * * * *", "0 */6 * * *", "30 6 * * 1-5", "15 3 1,15 * *", "0 1,2,3 * * *")
# Each with the days on which its clocks change. Santiago's do so at midnight.
ZONES = {
    "UTC": ("2026-12-31", "2028-02-29"),
    "Europe/London": ("2026-03-29", "2026-10-25"),
    "America/New_York": ("2026-03-08", "2026-11-01"),
    "America/Santiago": ("2026-04-05", "2026-09-06"),
    "Australia/Lord_Howe": ("2026-04-04", "2026-10-03"),
}
TEMPLATE = """{{ ds }} {{ ds_nodash }} {{ ts }} {{ ts_nodash }} {{ ts_nodash_with_tz }} {{ run_id }}
{{ logical_date }} {{ data_interval_start }} {{ data_interval_end }} {{ params.p }}
{{ data_interval_end | ds }} {{ data_interval_end | ts }} {{ data_interval_end | ts_nodash }}
{{ macros.ds_add(ds, -31) }} {{ macros.ds_format(ds, '%Y-%m-%d', '%d/%m/%y') }}
{{ data_interval_start.in_timezone('Europe/London') }}
{{ logical_date - macros.timedelta(days=1) }}"""


def test_the_planner_and_the_context_agree_with_airflow(tmp_path):
    dice, cases = Random(0), []
    for _ in range(600):
        zone = dice.choice(list(ZONES))
        change = datetime.fromisoformat(dice.choice(ZONES[zone]))
        first = change + timedelta(
            days=-dice.choice((0, 1, 1, 2, 9)), minutes=30 * dice.randrange(20)
        )
        last = first + timedelta(
            days=dice.choice((0, 1, 2, 3, 12)), minutes=30 * dice.randrange(30)
        )
        cases.append((dice.choice(CRONS), dice.random() < 0.5, zone, first, last))
    subprocess.run(
        [sys.executable, Path(__file__).with_name("airflow_oracle.py"), tmp_path / "answers.json"],
        input=json.dumps([(TEMPLATE, *case) for case in cases], default=str).encode(),
        env=os.environ | {"AIRFLOW_HOME": str(tmp_path), "DO_NOT_TRACK": "1"},
        check=True,
    )
    answers, wrong = json.loads((tmp_path / "answers.json").read_bytes()), []
    for (cron, trigger, zone, first, last), theirs in zip(cases, answers, strict=True):
        timetable = Timetable(cron, trigger, zone)
        between = timetable.between(first, last)
        plans = {"between": between, "catchup": timetable.due(first, last, catchup=True)}
        plans["latest"] = timetable.due(first, last, catchup=False)
        ours = {name: [list(map(str, run)) for run in runs] for name, runs in plans.items()}
        contexts = (run_context(a, b - a, {"p": "{{ ds }}"}) for a, b in between[:1] + between[-1:])
        ours["rendered"] = [render(TEMPLATE, context) for context in contexts]
        wrong += [
            (timetable, str(first), str(last), name, ours[name], theirs[name])
            for name in ours
            if ours[name] != theirs[name]
        ]
    assert sum(len(answer["between"]) > 1 for answer in answers) > 300
    assert not wrong

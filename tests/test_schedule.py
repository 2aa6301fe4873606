from datetime import datetime

import pytest

from runtwice.plumbing.errors import InputError
from runtwice.plumbing.schedule import Timetable, backfill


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

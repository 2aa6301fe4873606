"""Answers that misbehave fail with a clear message, harm nothing, and leave the checker usable."""

from dataclasses import replace
from threading import Timer

import pytest
from known_answers import SOLUTIONS

from runtwice.checker import worker
from runtwice.exercises import EXERCISES
from runtwice.plumbing.errors import CheckerError

EXERCISE = EXERCISES["replace-a-day"]
RIGHT = SOLUTIONS["replace-a-day"]
ENDLESS = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT count(*) FROM t"


@pytest.mark.parametrize(
    ("mischief", "message"),
    [
        (ENDLESS, "loop for ever"),
        (
            "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
            "template",
        ),
        ("{{ 'a' * 2 * 10**9 }}", "memory"),
        ("{{ (9 ** (9 ** (ds | length - 1))) % 2 }}", "stopped in its template"),
        ("{{ 'a' * 10**6 }}", "renders to more than"),
        ("SELECT repeat('x', 2000000000)", "memory"),
        ("CREATE TABLE big AS FROM range(10000000000)", "memory"),
        (
            "INSERT INTO sales SELECT 1, '2026-03-02', 'a', 1 FROM range(200000)",
            "past 100,000 rows",
        ),
        ("SELECT 1;" * 200, "more than 200 statements"),
        ("-" * 200_001, "longer than"),
        ("FROM read_text('FOLDER/secret.txt')", "may not read or write files"),
        ("COPY sales TO 'FOLDER/out.csv'", "may not read or write files"),
        ("EXPORT DATABASE 'FOLDER/out'", "may not read or write files"),
        ("ATTACH 'FOLDER/out.duckdb'", "may not attach"),
        ("SET threads = 4", "may not change the engine's settings"),
        ("SET enable_external_access = true", "may not change the engine's settings"),
        ("PRAGMA memory_limit = '9GB'", "may not change the engine's settings"),
        ("{{ cycler.__init__.__globals__ }}", "only the values it is given"),
        ("{% include 'FOLDER/secret.txt' %}", "cannot read the file"),
        ("DROP TABLE stg_sales", "stg_sales is missing"),
        ("DROP TABLE sales", "sales is missing"),
        ("DELETE FROM stg_sales", "changed stg_sales"),
        ('DELETE /* x */ FROM main."STG_sales"', "changed stg_sales"),
        ("TRUNCATE stg_sales", "changed stg_sales"),
        ("WITH gone AS (DELETE FROM 'stg_sales' RETURNING 1) FROM gone", "stg_sales"),
        ("MERGE INTO stg_sales USING sales ON true WHEN MATCHED THEN DELETE", "changed stg_sales"),
        ("DROP TABLE sales; CREATE VIEW sales AS FROM stg_sales", "has become a view"),
        ("ALTER TABLE sales ALTER amount TYPE DOUBLE", "amount has become DOUBLE"),
        ("ALTER TABLE sales ADD note TEXT", "must keep its columns"),
        ("CREATE MACRO IF NOT EXISTS setseed(a, b) AS now()", "in the checker's way"),
        ("SELECT '\0'", "NUL"),
    ],
    ids=lambda value: value[:30].replace("\0", ""),
)
def test_misbehaviour(mischief, message, tmp_path):
    (tmp_path / "secret.txt").write_text("hunter2", "utf-8")
    verdict = worker.check(EXERCISE, f"{RIGHT}\n{mischief}".replace("FOLDER", tmp_path.as_posix()))
    outcome, failure = verdict.broken[0]
    assert (outcome.promise, verdict.score) == ("runs", 0)
    assert message in failure.error
    assert "Traceback" not in failure.error
    assert "hunter2" not in repr(verdict)
    assert [path.name for path in tmp_path.iterdir()] == ["secret.txt"]
    assert worker.check(EXERCISE, RIGHT).passed


def test_a_commit_hidden_in_explain_is_still_a_crash_point():
    answer = RIGHT.replace("INSERT", "EXPLAIN ANALYZE COMMIT; EXPLAIN ANALYZE BEGIN; INSERT")
    assert [outcome.promise for outcome, _ in worker.check(EXERCISE, answer).broken] == ["crash"]


@pytest.mark.parametrize("start", ["", "CREATE TEMP TABLE gone AS"])
def test_a_delete_hidden_in_a_query_is_still_a_crash_point(start):
    _, delete, insert, *_ = RIGHT.split(";")
    answer = f"{start} WITH old AS ({delete} RETURNING 1) FROM old; {insert}"
    assert [outcome.promise for outcome, _ in worker.check(EXERCISE, answer).broken] == ["crash"]


def test_one_answer_leaves_nothing_for_the_next():
    assert worker.check(EXERCISE, f"{RIGHT} CREATE TABLE IF NOT EXISTS mine AS SELECT 1").passed
    assert "mine" in worker.check(EXERCISE, f"{RIGHT} FROM mine").broken[0][1].error


def test_a_worker_that_died_while_idle_is_replaced():
    own = worker.Worker()
    assert own.check(EXERCISE, RIGHT).passed
    own._child.kill()
    own._child.wait()
    assert own.check(EXERCISE, RIGHT).passed
    own.stop()


def test_a_worker_killed_in_a_check_is_not_the_learners_zero():
    own = worker.Worker()
    assert own.check(EXERCISE, RIGHT).passed
    Timer(0.5, own._child.kill).start()
    with pytest.raises(CheckerError):
        own.check(EXERCISE, ENDLESS)


def test_time_without_a_processor_is_not_held_against_the_answer(monkeypatch):
    monkeypatch.setattr(worker, "RUN_SECONDS", 1)
    own = worker.Worker()
    assert own.check(EXERCISE, RIGHT).passed
    Timer(0.05, own._process.suspend).start()
    (later := Timer(2.5, own._process.resume)).start()
    assert own.check(EXERCISE, RIGHT).passed
    later.join()
    own.stop()


def test_a_fault_in_the_exercise_is_not_the_learners_zero():
    with pytest.raises(CheckerError, match="ZeroDivisionError"):
        worker.check(replace(EXERCISE, model=lambda scene: 1 / 0), RIGHT)

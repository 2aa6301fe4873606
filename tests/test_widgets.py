"""The lessons' widgets, in a real IPython shell."""

import ipywidgets
import pytest

from runtwice.notebook.outputs import CellError

STOCK = """%%sql
CREATE TABLE stock AS FROM (VALUES ('Tea', 10), ('<b>', 4)) AS v(product, units);
CREATE TABLE counts AS FROM (VALUES ('Tea', 7), ('Tea', 8), ('Bagel', 0)) AS v(product, units)"""
MERGE = "MERGE INTO stock t USING counts s ON t.product = s.product\n"


def test_the_crash_widget_runs_each_choice(notebook):
    notebook.run("%%load bare\nDELETE FROM stg_stores; INSERT INTO stg_stores(seats) VALUES (1)")
    notebook.run(
        "%%load safe\nBEGIN; DELETE FROM stg_stores;"
        "INSERT INTO stg_stores(seats) VALUES (1); COMMIT"
    )
    notebook.run("explore.crashes(bare, safe, ds='2026-03-02', watch='FROM stg_stores')")
    assert "neither" in notebook.html
    notebook.control(ipywidgets.ToggleButtons).index = 1
    for statement, seen in ((3, "as it was before"), (4, "the finished load")):
        notebook.control(ipywidgets.IntSlider).value = statement
        assert seen in notebook.html
    assert len(notebook.rows("FROM stg_stores")) == 3


def test_the_rerun_widget_runs_each_choice(notebook):
    notebook.run("%%load add\nINSERT INTO stg_stores(seats) VALUES (1)")
    notebook.run("explore.reruns(add, watch='FROM stg_stores')")
    notebook.control(ipywidgets.IntSlider).value = 5
    assert "4 extra, 0 missing" in notebook.html


def test_the_schedule_widget_renders_each_choice(notebook):
    notebook.run(
        "%%load span\nSELECT '{{ data_interval_start | ts }} {{ data_interval_end | ts }}'"
    )
    notebook.run("explore.schedules(span, '2026-03-03', '2026-03-09')")
    for schedule, span in (
        ("hourly", "03T09:00:00+00:00 2026-03-03T10"),
        ("weekly", "01T00:00:00+00:00 2026-03-08T00"),
    ):
        notebook.control(ipywidgets.ToggleButtons).value = schedule
        assert span in notebook.html


def test_the_merge_widget_gives_each_row_its_clause(notebook):
    notebook.run(STOCK)
    notebook.run(
        f"%%load sync\n{MERGE}WHEN MATCHED THEN UPDATE BY NAME\n"
        "WHEN NOT MATCHED AND s.units > 0 THEN INSERT BY NAME\n"
        "WHEN NOT MATCHED BY SOURCE THEN DELETE"
    )
    notebook.run("explore.merges(sync)")
    for words in (
        "Which clause will take",
        "<mark>WHEN MATCHED THEN UPDATE BY NAME</mark>",
        "Which of them wins is not defined",
        "matches no target row. No clause applies",
        "<mark>WHEN NOT MATCHED BY SOURCE THEN DELETE</mark>",
        "<b>gone</b></td><td>&lt;b&gt;",
    ):
        assert words in notebook.html
        notebook.click("Next")
    assert "<b>updated</b></td><td>Tea" in notebook.html
    notebook.click("Back")
    assert "No source row matches" in notebook.html
    assert len(notebook.rows("FROM stock")) == 2


def test_the_merge_widget_takes_only_a_merge(notebook):
    notebook.run("%%load other\nSELECT 1")
    with pytest.raises(CellError, match="must be one MERGE"):
        notebook.run("explore.merges(other)")


def test_the_dialect_widget_runs_what_is_typed(notebook):
    notebook.run(STOCK)
    notebook.run(f"%%load upsert\n{MERGE}WHEN MATCHED THEN UPDATE SET units = s.units")
    notebook.run("explore.dialects(upsert)")
    assert "Duplicate row detected" in notebook.html and "&lt;b&gt;" in notebook.html
    statement, stock, counts = (w for w in notebook.widgets if isinstance(w, ipywidgets.Textarea))
    for box, text, words in (
        (statement, MERGE + "WHEN MATCHED THEN UPDATE SET units = s.unit", "&#34;unit&#34;"),
        (counts, "('Tea', 1)", "Binder Error"),
        (statement, "INSERT INTO stock SELECT * FROM counts", "SQLite"),
        (counts, "('Tea', 71)", "<td>71</td>"),
        (counts, "", "<td>10</td>"),
        (statement, MERGE + "WHEN NOT MATCHED BY SOURCE THEN DELETE", "Snowflake does not accept"),
        (statement, "DELETE FROM stock; SELECT 1", "exactly one statement"),
        (stock, "('Tea')", "The rows of stock cannot be read"),
    ):
        box.value = text
        notebook.click("Run on")
        assert words in notebook.html and "Duplicate row" not in notebook.html
    stock.value, notebook.control(ipywidgets.Checkbox).value = "('Tea', 1), ('Tea', 2)", True
    notebook.click("Run on")
    assert "cannot repeat" in notebook.html


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%engines oracle\nDELETE FROM stock", "There is no 'oracle'"),
        ("%%engines\nSELECT 1", "names none of the warehouse's tables"),
        ("%%engines\nDELETE FROM big", "at most 1,000 rows"),
    ],
)
def test_engines_names_the_cause_of_bad_input(notebook, cell, message):
    notebook.run(STOCK + "; CREATE TABLE big AS FROM range(5000)")
    with pytest.raises(CellError, match=message):
        notebook.run(cell)


def test_the_look_back_widget_counts_what_the_load_really_did(notebook):
    notebook.run(
        "%%load late\n"
        "MERGE INTO orders USING (FROM src_orders WHERE updated_at >= (SELECT coalesce("
        "max(updated_at) - INTERVAL {{ params.minutes }} MINUTES, '-infinity') FROM orders))"
        " USING (order_id) WHEN MATCHED THEN UPDATE BY NAME WHEN NOT MATCHED THEN INSERT BY NAME"
    )
    notebook.run("explore.lookback(late)")
    # The slowest write is stamped 10:11, and turns up when the mark stands at 11:00.
    for minutes, lost in ((0, 4), (48, 1), (49, 0)):
        notebook.control(ipywidgets.IntSlider).value = minutes
        assert f"Orders lost: {lost}." in notebook.html


@pytest.fixture
def job(notebook):
    """Each day counts the days before it in the table, so it needs them done, in order."""
    notebook.run("%sql CREATE TABLE days (day DATE, n INT)")
    notebook.run(
        "%%load chain\nBEGIN; DELETE FROM days WHERE day = '{{ ds }}'; INSERT INTO days "
        "SELECT '{{ ds }}', count(*) + 1 FROM days WHERE day < '{{ ds }}'; COMMIT"
    )
    notebook.run(
        """job = jobs.Job(chain, stored="SELECT n FROM days WHERE day = '{{ ds }}'",
        truth="SELECT day(DATE '{{ ds }}')", flaky=["2026-03-03"])"""
    )


def test_the_backfill_form_fails_retries_and_reprocesses(notebook, job):
    notebook.run("explore.backfills(job, first='2026-03-01', last='2026-03-04')")
    notebook.click("Run backfill")
    assert "this time: 4. Failed: 1. Green but wrong: 1." in notebook.html
    notebook.click("Run backfill")
    assert "this time: 0. Failed: 1." in notebook.html
    notebook.click("Retry Tue 3")
    assert "this time: 1. Failed: 0. Green but wrong: 1." in notebook.html
    (reprocess,) = (w for w in notebook.widgets if getattr(w, "description", "") == "Reprocess")
    reprocess.label = "All Runs"
    notebook.click("Run backfill")
    assert "this time: 4. Failed: 0. Green but wrong: 0." in notebook.html
    assert notebook.rows("FROM days") == []


@pytest.mark.parametrize(
    ("kind", "value"), [(ipywidgets.IntSlider, 2), (ipywidgets.Checkbox, True)]
)
def test_runs_that_overlap_or_go_backwards_really_do(notebook, job, kind, value):
    notebook.run("explore.backfills(job, first='2026-03-01', last='2026-03-02')")
    notebook.control(kind).value = value
    notebook.click("Run backfill")
    assert "Failed: 0. Green but wrong: 1." in notebook.html
    notebook.click("Start again")
    assert notebook.html.count("no run") == 2


def test_a_real_conflict_between_runs_fails_one_of_them(notebook, job):
    notebook.run("job.backfill('2026-03-01', '2026-03-01')")
    notebook.run("jobs.overlap(chain, '2026-03-01', '2026-03-01')")
    one, two = notebook.output.outputs[0].data["text/plain"].splitlines()
    assert "success" in one and "Conflict" in two
    assert len(notebook.rows("FROM days")) == 1


def test_the_drift_widget_runs_each_policy(notebook):
    notebook.run("explore.drift()")
    for change, failures, words in (
        ("renamed", 1, "ADD store_name VARCHAR; DROP store"),
        ("retyped", 1, "ALTER quantity TYPE DECIMAL(2,1)"),
        ("reordered", 0, "stay as they were"),
        ("turned nullable", 0, "<i>NULL</i>"),
    ):
        notebook.control(ipywidgets.ToggleButtons).value = change
        assert words in notebook.html and notebook.html.count("The run fails") == failures


def test_the_request_widget_words_each_choice(notebook):
    notebook.run("explore.request()")
    assert "can judge a reply" in notebook.html
    notebook.control(ipywidgets.Dropdown).value = "BigQuery"
    assert "script for BigQuery" in notebook.html and "can judge a reply" not in notebook.html

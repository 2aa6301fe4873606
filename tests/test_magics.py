"""The magics and widgets, in a real IPython shell."""

import ipywidgets
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from known_answers import ROOT, SOLUTIONS

from runtwice.course.lab import WIDGET
from runtwice.exercises import EXERCISES
from runtwice.notebook import panel
from runtwice.notebook.outputs import CellError

STARTER = "%%answer replace-a-day\n" + EXERCISES["replace-a-day"].starter


class Notebook:
    def __init__(self):
        self.shell = InteractiveShell.instance()
        self.shell.reset()
        self.run("%reload_ext runtwice\nfrom runtwice.notebook import draw, explore")

    def run(self, cell):
        with capture_output() as self.output:
            result = self.shell.run_cell(cell)
        views = (output.data[WIDGET] for output in self.output.outputs if WIDGET in output.data)
        self.widgets = [ipywidgets.widgets.widget._instances[view["model_id"]] for view in views]
        for widget in self.widgets:
            self.widgets += getattr(widget, "children", ())
        result.raise_error()
        return result.result

    def rows(self, sql):
        return list(self.run(f"%%sql\n{sql}"))

    def click(self, label):
        (button,) = [w for w in self.widgets if label in getattr(w, "description", "")]
        # Called directly, because ipywidgets would swallow an error.
        for callback in button._click_handlers.callbacks:
            callback(button)

    def control(self, kind):
        return next(widget for widget in self.widgets if isinstance(widget, kind))

    @property
    def html(self):
        return "".join(w.value for w in self.widgets if isinstance(w, ipywidgets.HTML))


@pytest.fixture
def notebook(monkeypatch):
    monkeypatch.chdir(ROOT / "labs")
    panel.hints_taken.clear()
    return Notebook()


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN TRANSACTION", "start transaction"])
def test_a_rollback_really_undoes(notebook, begin):
    assert notebook.rows(f"{begin}; DELETE FROM stg_stores; ROLLBACK; FROM stg_stores")


def test_a_transaction_spans_cells_and_says_so(notebook):
    notebook.run("%%sql\nBEGIN; DELETE FROM stg_stores")
    assert "transaction is open" in notebook.output.stdout
    assert notebook.rows("FROM stg_stores") == []
    notebook.run("%sql ROLLBACK")
    assert len(notebook.rows("FROM stg_stores")) == 3
    assert "transaction" not in notebook.output.stdout


def test_an_error_rolls_back_the_cells_own_transaction(notebook):
    with pytest.raises(CellError, match="rolled back"):
        notebook.run("%%sql\nBEGIN; DELETE FROM stg_stores; SELECT nope; COMMIT")
    assert len(notebook.rows("FROM stg_stores")) == 3


def test_an_error_leaves_an_earlier_cells_transaction_for_the_learner_to_end(notebook):
    notebook.run("%sql BEGIN")
    with pytest.raises(CellError, match="End it with ROLLBACK"):
        notebook.run("%sql SELECT nope")
    with pytest.raises(CellError, match="aborted"):
        notebook.run("%sql DELETE FROM stg_stores")


def test_a_commit_that_cannot_commit_fails_the_cell(notebook):
    notebook.run("%sql BEGIN; DELETE FROM stg_stores")
    with pytest.raises(CellError):
        notebook.run("%sql SELECT nope")
    with pytest.raises(CellError, match="rolled back"):
        notebook.run("%sql COMMIT")
    assert len(notebook.rows("FROM stg_stores")) == 3


def test_temporary_tables_and_variables_last(notebook):
    notebook.run("%%sql\nCREATE TEMP TABLE t AS SELECT 1; SET VARIABLE v = 2")
    assert notebook.rows("SELECT *, getvariable('v') FROM t") == [(1, 2)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT '{{ nope }}'", "'nope' is undefined\nLine 2"),
        ("SELECT 1;\nSELECT * FROM nope", "nope does not exist.*\nLine 3"),
        ("SELECT error('early');\nSELECT 1", "early"),
        ("SELECT CASE WHEN range = 5000 THEN error('late') END FROM range(6000)", "late"),
    ],
)
def test_a_failing_statement_fails_the_cell(notebook, sql, message):
    with pytest.raises(CellError, match=f"(?s){message}"):
        notebook.run(f"%%sql\n{sql}")


@pytest.mark.parametrize(
    ("cell", "row"),
    [
        ("%%sql\nSELECT 1 << 2", (4,)),
        ("%sql SELECT 5 -1, 'a  b' -- note", (4, "a  b")),
        ("%%sql SELECT 1,\n2", (1, 2)),
        ("%%sql\n-- a@b\nSELECT '-- :x', $$;$$", ("-- :x", ";")),
        ("text = '{{ 1 }}'\n%sql SELECT '{{ text }}'", ("{{ 1 }}",)),
    ],
)
def test_sql_reaches_duckdb_as_written(notebook, cell, row):
    assert list(notebook.run(cell)) == [row]


def test_a_statement_runs_once_and_its_result_keeps(notebook):
    notebook.run(
        "%%sql\nkept << WITH n AS (SELECT 9) INSERT INTO stg_stores(seats) FROM n RETURNING seats"
    )
    assert notebook.rows("SELECT count(*) FROM stg_stores") == [(4,)]
    assert notebook.run("kept.dict()") == {"seats": (9,)}


def test_jupysqls_saved_snippets_still_work(notebook):
    notebook.run("%%sql --save big --no-execute\nSELECT * FROM stg_stores WHERE seats > 20")
    assert list(notebook.run("%%sql --with big\nSELECT count(*) FROM big")) == [(2,)]


def test_results_escape_their_values(notebook):
    html = notebook.run("""%%sql\nSELECT '<img src=x>' AS "<b>", NULL""")._repr_html_()
    assert "<img" not in html and "&lt;img" in html and "&lt;b&gt;" in html and "NULL" in html


def test_the_set_up_line_gives_a_fresh_warehouse(notebook):
    notebook.run("%sql DROP TABLE stg_stores")
    notebook.run("%reload_ext runtwice")
    assert len(notebook.rows("FROM stg_stores")) == 3


def test_an_unknown_exercise_fails_the_cell_with_a_suggestion(notebook):
    with pytest.raises(CellError, match="Did you mean 'replace-a-day'"):
        notebook.run("%%answer replace-day\nSELECT 1")


def test_an_error_names_the_line_of_the_cell(notebook):
    notebook.run("\n%%answer replace-a-day\nBEGIN;\nDELETE FROM salez;")
    assert "Line 4: DELETE FROM salez;" in notebook.html
    assert "Traceback" not in notebook.html


def test_the_panel_steps_through_each_story(notebook):
    notebook.run(STARTER)
    assert "after step 4 of 4" in notebook.html
    notebook.click("Back")
    assert "after step 3 of 4" in notebook.html and "<b>gone</b>" in notebook.html
    notebook.click("Back")
    assert "<b>new</b>" in notebook.html and "<b>gone</b>" not in notebook.html
    notebook.control(ipywidgets.Dropdown).value = 1
    assert "crashes after statement 1" in notebook.html


@pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)
def test_every_step_of_every_starter_can_be_shown_and_explored(notebook, exercise):
    notebook.run(f"%%answer {exercise.id}\n{exercise.starter}")
    for _ in range(5):
        notebook.click("Explore")
        assert "USE story" in notebook.html
        notebook.click("Back")
    assert "after step 1 of" in notebook.html


def test_hints_come_one_at_a_time_and_stay(notebook):
    notebook.run(STARTER)
    assert "Hint 1." not in notebook.html
    notebook.click("Hint")
    notebook.run(STARTER)
    assert "Hint 1." in notebook.html and "Hint 2." not in notebook.html


def test_exploring_loads_the_failing_state_beside_the_learners_tables(notebook):
    notebook.run(STARTER)
    notebook.click("Explore")
    assert notebook.rows("SELECT sale_id FROM story.sales WHERE sold_at::DATE = '{{ ds }}'") == [
        (1,)
    ]
    assert notebook.rows("FROM story.stg_sales") == []
    assert notebook.rows("FROM stg_sales")
    assert notebook.rows("USE story; SELECT current_date::TEXT") == [("2026-03-03",)]


def test_the_solution_is_offered_only_where_the_copy_has_one(notebook, tmp_path, monkeypatch):
    notebook.run(STARTER)
    assert "COMMIT" not in notebook.html
    notebook.click("Show the solution")
    assert "COMMIT" in notebook.html
    monkeypatch.chdir(tmp_path)
    notebook.run(STARTER)
    assert not any("solution" in getattr(w, "description", "") for w in notebook.widgets)


def test_the_panel_escapes_values_in_both_forms(notebook):
    answer = SOLUTIONS["replace-a-day"].replace("store, amount", "'<img src=x>', amount")
    notebook.run(f"%%answer replace-a-day{answer}")
    for html in (notebook.html, notebook.output.outputs[0].data["text/html"]):
        assert "<img" not in html and "&lt;img src=x&gt;" in html


def test_a_prediction_runs_its_sql_on_a_copy(notebook):
    notebook.run(
        '%%predict "Left?" 3 7 "an error"\n'
        "DELETE FROM stg_stores WHERE seats < 20;\nSELECT count(*) + 5 FROM stg_stores"
    )
    assert "Running it" not in notebook.html
    notebook.click("3")
    assert "Not 3" in notebook.html and "<b>7</b>" in notebook.html
    assert len(notebook.rows("FROM stg_stores")) == 3


def test_a_prediction_may_be_an_error_only_if_that_is_a_choice(notebook):
    notebook.run('%%predict "What?" 1 "an error"\nSELECT nope')
    notebook.click("an error")
    assert "Right" in notebook.html
    with pytest.raises(CellError, match="nope"):
        notebook.run('%%predict "What?" 1 2\nSELECT nope')


def test_a_load_that_needs_a_date_says_so(notebook):
    notebook.run("%%load day\nSELECT '{{ ds }}'")
    with pytest.raises(CellError, match="'ds' is undefined"):
        notebook.run("day.run()")
    with pytest.raises(CellError, match="not a date"):
        notebook.run("day.run('Monday')")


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

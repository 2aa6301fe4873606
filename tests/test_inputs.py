"""Answers that are inputs, answers that are pasted replies, and sources that drift."""

import re
from contextlib import closing
from dataclasses import replace

import nbformat
import pytest
from known_answers import ROOT, SOLUTIONS

from runtwice.checker.dice import Dice
from runtwice.checker.inputs import size
from runtwice.checker.judge import findings
from runtwice.checker.narrate import as_text
from runtwice.checker.player import Player
from runtwice.checker.shrink import Shrinker
from runtwice.checker.worker import check
from runtwice.exercises import EXERCISES
from runtwice.notebook.explore.requests import wording
from runtwice.plumbing.reply import sql_in

INPUTS = {id: exercise for id, exercise in EXERCISES.items() if exercise.suspect}
LAB = nbformat.read(ROOT / "labs" / "10-generated-pipelines.ipynb", 4)
BRIEFS = " ".join(" ".join(c.source for c in LAB.cells if c.cell_type == "markdown").split())
RUN = "CALL run('2026-03-02');"


@pytest.mark.parametrize("id", INPUTS)
def test_the_brief_shows_the_load_that_is_attacked_and_the_size_allowed(id):
    load, rows, runs = INPUTS[id].suspect
    ending = rf" ``` Break it with at most {rows} rows? written and {runs} run"
    assert re.search(re.escape(" ".join(load.starter.split())) + ending, BRIEFS)


@pytest.mark.parametrize("id", INPUTS)
def test_the_size_allowed_is_the_smallest_that_the_checker_finds(id):
    load, *most = INPUTS[id].suspect
    player, dice = Player(load, load.starter, lambda *at: None), Dice("0")
    with closing(player.engine):
        stories = (load.world.ordinary(dice), *load.world.awkward(dice))
        found = ((story, next(findings(player, story), None)) for story in stories)
        sizes = [size(Shrinker(player, *each).shrink()[0]) for each in found if each[1]]
    assert list(min(sizes)) == most


def test_the_labs_request_is_the_widgets():
    assert " ".join(wording().split()) in BRIEFS


@pytest.mark.parametrize(
    ("id", "answer", "words", "score"),
    [
        ("payments", "SELECT 1", "never runs the load", 0),
        ("payments", RUN * 21, "at most 20 runs", 0),
        ("payments", "CALL run(NULL)", "must lie in 2000 to 2099", 0),
        ("payments", f"INSERT INTO payments(amount) VALUES (1); {RUN}", "Only the load writes", 0),
        ("payments", f"DROP TABLE stg_orders; {RUN}", "stg_orders cannot be read", 0),
        ("payments", f"ALTER TABLE stg_orders DROP amount; {RUN}", "never change", 0),
        ("payments", f"INSERT INTO stg_orders(amount) VALUES (1); {RUN}", "is never NULL", 0),
        (
            "payments",
            f"INSERT INTO stg_orders VALUES (1, 'infinity', '20260-01-01', 1); {RUN}",
            "Dates lie in",
            0,
        ),
        ("payments", f"FROM read_text('x'); {RUN}", "may not read or write files", 0),
        ("prices", f"INSERT INTO prices SELECT 'a', 1 FROM range(2); {RUN}", "one row for each", 0),
        ("prices", f"INSERT INTO prices SELECT range, 1 FROM range(2000); {RUN}", "1,000 rows", 0),
        ("prices", f"INSERT INTO stg_items VALUES (1, 'a', 1); {RUN}", "always has a price", 0),
        ("stock", f"ALTER TABLE landing ADD x INT[]; {RUN}", "never has a column of type", 0),
        (
            "stock",
            f"CREATE OR REPLACE TABLE landing AS SELECT 1 x; {RUN}",
            "did all that was asked",
            0,
        ),
        (
            "stock",
            f'ALTER TABLE landing RENAME reserved TO "a"" b"; {RUN}',
            "no column reserved",
            3,
        ),
        (
            "stock",
            f"ALTER TABLE landing DROP reserved; {RUN} {RUN}",
            "0 rows written and 2 runs",
            2,
        ),
    ],
)
def test_an_input_is_told_what_is_wrong_with_it(id, answer, words, score):
    verdict = check(INPUTS[f"break-{id}"], answer)
    assert (words in as_text(verdict), verdict.score) == (True, score), as_text(verdict)


def test_a_load_that_fails_loudly_is_not_broken():
    exercise = INPUTS["break-payments"]
    loud = replace(exercise.suspect.exercise, starter="SELECT error('no')")
    verdict = check(replace(exercise, suspect=exercise.suspect._replace(exercise=loud)), RUN)
    assert verdict.score == 0 and "somebody would notice" in as_text(verdict)


def test_an_input_that_never_ends_is_stopped():
    verdict = check(INPUTS["break-stock"], "SELECT sum(hash(range)) FROM range(1e15::BIGINT)")
    assert "stopped at line 1" in as_text(verdict)


def test_a_winning_input_is_shown_its_story(notebook):
    notebook.run("%%answer break-stock" + SOLUTIONS["break-stock"])
    assert all(
        words in notebook.html for words in ("Your story", "held INTEGER", "broke its promise")
    )
    notebook.click("Explore")
    assert notebook.rows("SELECT held FROM story.landing") == [(2,)]


@pytest.mark.parametrize(
    ("reply", "sql"),
    [
        ("SELECT 1", "SELECT 1"),
        ("It's {{ here:\n```SQL\nSELECT 1\n```\nDone.", "\n\nSELECT 1\n;"),
        (
            "```\nout\n```\n ```sql\nA\n ```\n```text\nx\n```\n```sql\nB\n```",
            "\n\n\n\nA\n;\n\n\n\n\nB\n;",
        ),
        ("```\nA\n```", "\nA\n;"),
    ],
)
def test_a_reply_keeps_its_sql_on_the_same_lines(reply, sql):
    assert sql_in(reply) == sql

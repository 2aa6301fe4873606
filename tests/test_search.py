from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known_answers import KNOWN, SOLUTIONS

from runtwice.checker.dice import Dice
from runtwice.checker.judge import findings
from runtwice.checker.narrate import as_text
from runtwice.checker.player import Player
from runtwice.checker.search import search
from runtwice.checker.shrink import Shrinker
from runtwice.checker.story import PLAIN_DAY, Put, Run, moments
from runtwice.checker.worker import check
from runtwice.exercises import EXERCISES
from runtwice.exercises.worlds.late_writes import MORNING, SRC_ORDERS

LATE, DAY = EXERCISES["late-orders"], EXERCISES["replace-a-day"]
seeds = st.integers(0, 10**6)


def watermark_load(comparison=">=", minutes=10, mark_first=False):
    merge = """MERGE INTO orders USING batch USING (order_id)
        WHEN MATCHED THEN UPDATE BY NAME WHEN NOT MATCHED THEN INSERT BY NAME;"""
    mark = "UPDATE watermark SET high_water = (SELECT max(updated_at) FROM src_orders);"
    return f"""CREATE TEMP TABLE batch AS FROM src_orders WHERE updated_at {comparison}
        (SELECT coalesce(high_water - INTERVAL {minutes} MINUTE, '-infinity') FROM watermark);
        {mark + merge if mark_first else merge + mark}"""


def player_for(exercise, answer):
    return Player(exercise, answer, lambda run, line: None)


@settings(max_examples=12)
@given(st.sampled_from([">", ">="]), st.sampled_from([0, 9, 10, 11, 60, 61]), st.booleans(), seeds)
def test_a_look_back_passes_exactly_when_the_contract_says(comparison, minutes, mark_first, seed):
    expected = set()
    if minutes < 10 or (minutes, comparison) == (10, ">"):
        expected.add("arrives")
    if minutes > 60:
        expected.add("incremental")
    if mark_first:
        expected.add("crash")
    verdict = search(LATE, watermark_load(comparison, minutes, mark_first), seed)
    assert {outcome.promise for outcome, _ in verdict.broken} == expected, as_text(verdict)


def breadth_first(player, depth):
    """The fewest steps that break any promise, over a tiny alphabet of writes and runs."""
    stories = [()]
    for length in range(1, depth + 1):
        stories = [
            (*story, step)
            for story in stories
            for step in (
                *(
                    Put(SRC_ORDERS.name, length, SRC_ORDERS.row(length, "paid", MORNING + gap))
                    for gap in (timedelta(0), timedelta(minutes=-10), timedelta(hours=2))
                ),
                *(Run(PLAIN_DAY, crash_after=point) for point in (None, 2)),
            )
        ]
        stories = list(filter(LATE.world.allows, stories))
        ended = (story for story in stories if story[-1] == Run(PLAIN_DAY))
        if any(any(findings(player, story)) for story in ended):
            return length
    return None


@pytest.mark.parametrize(
    "answer",
    [
        watermark_load(">", 0),
        watermark_load(">=", 0),
        watermark_load(">", 10),
        watermark_load(mark_first=True),
        watermark_load(),
    ],
    ids=["tie", "late-commit", "boundary", "mark-first", "right"],
)
def test_stories_are_as_short_as_an_exhaustive_search_finds(answer):
    player = player_for(LATE, answer)
    with closing(player.engine):
        fewest = breadth_first(player, 4)
    stories = (failure.frames for _, failure in search(LATE, answer).broken)
    lengths = [sum(len(frame.sentences) for frame in frames) for frames in stories]
    assert min(lengths, default=None) == fewest


@settings(max_examples=15)
@given(st.sampled_from([LATE, DAY, EXERCISES["latest-order"]]), seeds)
def test_a_shrunk_story_is_legal_and_needs_every_step(exercise, seed):
    world, player = exercise.world, player_for(exercise, exercise.starter)

    def breaks(story):
        return world.allows(story) and any(
            f.promise == first.promise for f in findings(player, story)
        )

    with closing(player.engine):
        story = world.ordinary(Dice(str(seed)))
        first = next(findings(player, story))
        short, _ = Shrinker(player, story, first).shrink()
        assert breaks(short)
        assert not any(breaks(short[:n] + short[n + 1 :]) for n in range(len(short)))


@settings(max_examples=8)
@given(
    st.sampled_from(
        [known for known in KNOWN if not (known.breaks or EXERCISES[known.exercise].tool)]
    ),
    seeds,
)
def test_a_right_answer_passes_on_any_seed(known, seed):
    verdict = search(EXERCISES[known.exercise], known.sql, seed)
    assert verdict.passed, as_text(verdict)


@pytest.mark.parametrize(
    "answer",
    [
        DAY.starter,
        SOLUTIONS[DAY.id].replace("COMMIT", "DELETE FROM sales WHERE random() < 0.05; COMMIT"),
        SOLUTIONS[DAY.id].replace("store, amount", "store, amount + {{ [0, 0, 1] | random }}"),
    ],
    ids=["starter", "random-in-sql", "random-in-template"],
)
def test_the_same_answer_gets_the_same_verdict_anywhere(answer):
    verdict = check(DAY, answer, 5)
    assert not verdict.passed
    assert search(DAY, answer, 5) == verdict
    assert search(DAY, answer, 5, width=1) == verdict


def test_half_a_repair_earns_its_points():
    assert search(DAY, f"BEGIN; {DAY.starter} COMMIT;").score == 2


def test_points_count_only_while_required_promises_are_kept():
    verdict = search(LATE, watermark_load(minutes=600))
    assert {o.promise for o in verdict.outcomes if o.status == "kept"} >= {"arrives", "crash"}
    assert verdict.score == 0


def test_a_verdict_tells_its_story_in_words():
    assert search(DAY, DAY.starter).as_json()["story"] == [
        "stg_sales gets one sale: (1, 2026-03-02 09:00, 'Harbour', 4.50).",
        "The load runs for 2026-03-02.",
        "The sale (1, 2026-03-02 09:00, 'Harbour', 4.50) is removed from stg_sales.",
        "The load runs again for 2026-03-02.",
    ]


def test_a_missing_commit_is_pointed_out():
    assert "no COMMIT" in as_text(search(DAY, SOLUTIONS[DAY.id].replace("COMMIT;", "")))


def test_a_value_the_answer_mentions_is_tried_as_data():
    answer = SOLUTIONS[DAY.id].replace("store, amount", "nullif(store, 'zq-17'), amount")
    assert "'zq-17'" in search(DAY, answer).as_json()["story"][0]


def test_a_batch_replaces_the_one_before():
    world = EXERCISES["latest-order"].world
    one, two = (Put("order_changes", n, (n,)) for n in (1, 2))
    story = (one, Run(PLAIN_DAY), Run(PLAIN_DAY), two, Run(PLAIN_DAY))
    seen = [moment.sources["order_changes"] for moment in moments(world.sources, story)]
    assert seen == [[(1,)], [(1,)], [(2,)]]


@pytest.mark.parametrize(
    "year",
    [
        *("year(now())", "year(CURRENT_TIMESTAMP)", "year(today())", "year(localtimestamp)"),
        *(
            "year(transaction_timestamp())",
            "year(current_date)",
            "2000 + year(age(DATE '2000-01-01'))",
        ),
        "(FROM query('SELECT year(n' || 'ow())'))",
    ],
)
def test_every_way_of_reading_the_clock_gets_the_storys(year):
    """The real year is one of these at most, and the stories run in both."""
    for wanted in (2026, 2040):
        answer = f"SELECT error('seen') WHERE {year} = {wanted}; {SOLUTIONS[DAY.id]}"
        assert "seen" in search(DAY, answer).broken[0][1].error


def test_a_sequence_shows_a_crash_that_was_rolled_back():
    answer = SOLUTIONS[DAY.id].replace(
        "BEGIN;",
        "CREATE SEQUENCE IF NOT EXISTS tries; CREATE TABLE IF NOT EXISTS done (n INT);"
        "BEGIN; INSERT INTO done SELECT nextval('tries');"
        "SELECT error('a gap') FROM done HAVING max(n) > count(*);",
    )
    assert [outcome.promise for outcome, _ in search(DAY, answer).broken] == ["crash"]

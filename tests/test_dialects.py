"""The models of other engines, against their documentation and against a real PostgreSQL."""

from collections import Counter
from datetime import datetime
from random import Random

import pytest
from known_answers import KNOWN

from runtwice.exercises import EXERCISES
from runtwice.plumbing.dialects.compare import Bench, Case, Data, on_postgres, on_sqlite
from runtwice.plumbing.dialects.model import ModelScript
from runtwice.plumbing.dialects.syntax import FUNCTIONS
from runtwice.plumbing.dialects.vendors import BIGQUERY, POSTGRES, SNOWFLAKE, SNOWFLAKE_UNCHECKED
from runtwice.plumbing.errors import LoadError

M = "MERGE INTO t USING s ON t.k = s.k "
U = "WHEN MATCHED THEN UPDATE SET v = s.v "
I = "WHEN NOT MATCHED THEN INSERT (k, v) VALUES (s.k, s.v) "  # noqa: E741
D = "WHEN MATCHED THEN DELETE "
GONE = "WHEN NOT MATCHED BY SOURCE THEN DELETE "
SCOPED = "WHEN NOT MATCHED BY SOURCE AND t.k >= 2 THEN DELETE "
SAFE = "MERGE INTO t USING s ON t.k IS NOT DISTINCT FROM s.k "
OC = "INSERT INTO t SELECT k, v FROM s WHERE true ON CONFLICT (k) DO UPDATE SET v = excluded.v "
ERROR = "error"


def only(condition, clause):
    return clause.replace(" THEN ", f" AND {condition} THEN ")


def case(sql, t="1:10", s="1:11 1:12", key=False):
    def data(name, text, key=()):
        rows = [tuple(None if v == "-" else int(v) for v in p.split(":")) for p in text.split()]
        return Data(name, [("k", "INTEGER"), ("v", "INTEGER")], rows, key)

    return Case(sql, [data("t", t, ["k"] * key), data("s", s)])


def seen(outcome):
    """Every possibility, as in "1:11 or 1:12". A dash is NULL."""
    tables = (
        " ".join(":".join("-" if v is None else str(v) for v in row) for row in rows) or "empty"
        for rows in outcome.tables
    )
    return " or ".join([*tables, *[ERROR] * bool(outcome.error)])


@pytest.fixture(scope="module")
def bench():
    return Bench()


# What PostgreSQL, Snowflake and BigQuery leave in t. None: their pages do not say.
PROBES = {
    "two updates": (case(M + U), ERROR, ERROR, ERROR),
    "two equal updates": (case(M + U, s="1:11 1:11"), ERROR, ERROR, ERROR),
    "two deletes": (case(M + D), ERROR, "empty", "empty or error"),
    "two guarded deletes": (case(M + only("s.v > 0", D)), ERROR, "empty", "empty or error"),
    "a delete and an update": (case(M + only("s.v = 11", D) + U), ERROR, ERROR, ERROR),
    "one of two acts": (case(M + only("s.v = 12", U)), "1:12", "1:12", "1:12 or error"),
    "neither acts": (case(M + I), *["1:10"] * 3),
    "a new key twice": (case(M + U + I, t=""), *["1:11 1:12"] * 3),
    "and its rerun": (case(M + U + I, t="1:11 1:12"), ERROR, ERROR, ERROR),
    "and with a key": (case(M + U + I, t="", key=True), ERROR, "1:11 1:12", "1:11 1:12"),
    "two target rows": (case(M + U, t="1:10 1:20", s="1:11"), *["1:11 1:11"] * 3),
    "a NULL key": (case(M + U + I, t="-:11", s="-:11"), "-:11 -:11", None, "-:11 -:11"),
    "a safe comparison": (case(SAFE + U + I, t="-:11", s="-:11"), "-:11", None, None),
    "spelt out": (
        case(M + "OR (t.k IS NULL AND s.k IS NULL) " + U + I, t="-:11", s="-:11"),
        *("-:11", None, "-:11"),
    ),
    "a NULL guard": (case(M + only("t.v <> s.v", U), t="1:-", s="1:11"), "1:-", None, None),
    "update first": (case(M + only("s.v > 0", U) + only("s.v > 10", D), s="1:11"), *["1:11"] * 3),
    "delete first": (case(M + only("s.v > 10", D) + only("s.v > 0", U), s="1:11"), *["empty"] * 3),
    "unreachable": (case(M + U + only("s.v > 10", D), s="1:11"), ERROR, ERROR, None),
    "by source": (case(M + U + GONE, "1:10 2:20", "2:21"), "2:21", ERROR, "2:21"),
    "by an empty source": (case(M + U + GONE, "1:10 2:20", ""), "empty", ERROR, "empty"),
    "scoped": (case(M + U + SCOPED, "1:10 2:20 3:30", "2:21"), "1:10 2:21", ERROR, "1:10 2:21"),
    "scoped in ON": (
        case(M + "AND t.k >= 2 " + U + GONE, "1:10 2:20 3:30", "2:21"),
        *("2:21", ERROR, "2:21"),
    ),
    "guard in ON": (case(M + "AND s.v > t.v " + U + I, "1:10 1:5", "1:5"), *["1:5 1:5 1:10"] * 3),
    "guard in WHEN": (case(M + only("s.v > t.v", U) + I, s="1:5"), *["1:10"] * 3),
    "a new row is not matched": (
        case(M + U + I.replace("(s.k,", "(s.k + 1,"), "", "1:11 2:20"),
        *["2:11 3:20"] * 3,
    ),
    "ON FALSE": (
        case("MERGE INTO t USING s ON FALSE " + I + SCOPED, "1:10 2:20", "2:21"),
        *("1:10 2:21", ERROR, "1:10 2:21"),
    ),
    "all or nothing": (case(M + U + I, s="1:11 -:12", key=True), ERROR, None, None),
    "on conflict": (case(OC, key=True), ERROR, ERROR, ERROR),
    "on conflict, new": (case(OC, t="", key=True), ERROR, ERROR, ERROR),
    "on conflict, adding": (case(OC + "+ t.v", key=True), ERROR, ERROR, ERROR),
    "on conflict, guarded": (
        case(OC + "WHERE excluded.v > t.v", s="1:5 1:12", key=True),
        *("1:12", ERROR, ERROR),
    ),
    "do nothing": (case(OC.split("UPDATE")[0] + "NOTHING", t="", key=True), "1:11", ERROR, ERROR),
    "on conflict, no key": (case(OC, s="1:11"), ERROR, ERROR, ERROR),
    "or replace": (case("INSERT OR REPLACE INTO t SELECT k, v FROM s", key=True), *[ERROR] * 3),
}


def syntax(sql):
    """The source's columns are in the other order, to expose matching by position."""
    swapped = sql.replace("USING s", "USING (SELECT v, k FROM s) AS s", 1)
    return case(swapped, s="1:11 2:20")


def then(update, insert="INSERT (k, v) VALUES (s.k, s.v)"):
    return syntax(f"{M} WHEN MATCHED THEN {update} WHEN NOT MATCHED THEN {insert}")


RIGHT, SET = "1:11 2:20", "UPDATE SET v = s.v"
RANKED = "(SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v DESC) AS n FROM s) AS x"
QUALIFIED = "(SELECT * FROM s QUALIFY row_number() OVER (PARTITION BY k ORDER BY v) = 1) AS s"
PROBES |= {
    "SET t.v": (then("UPDATE SET t.v = s.v"), ERROR, RIGHT, None),
    "SET *": (then("UPDATE SET *"), *[ERROR] * 3),
    "INSERT *": (then(SET, "INSERT *"), *[ERROR] * 3),
    "bare UPDATE": (then("UPDATE"), *[ERROR] * 3),
    "bare INSERT": (then(SET, "INSERT"), *[ERROR] * 3),
    "BY NAME": (then("UPDATE BY NAME", "INSERT BY NAME"), *[ERROR] * 3),
    "ALL BY NAME": (then("UPDATE ALL BY NAME", "INSERT ALL BY NAME"), ERROR, RIGHT, ERROR),
    "ALL BY NAME, too few": (
        case(
            M.replace(" s ON", " (SELECT k FROM s) s ON") + "WHEN MATCHED THEN UPDATE ALL BY NAME"
        ),
        *[ERROR] * 3,
    ),
    "no column list": (then(SET, "INSERT VALUES (s.k, s.v)"), *[RIGHT] * 3),
    "INSERT ROW": (then(SET, "INSERT ROW"), ERROR, ERROR, "1:11 20:2"),
    "no INTO": (syntax(M.replace("INTO ", "") + U + I), ERROR, ERROR, RIGHT),
    "USING (k)": (syntax("MERGE INTO t USING s USING (k) " + U + I), *[ERROR] * 3),
    "BY TARGET": (syntax(M + U + I.replace(" THEN", " BY TARGET THEN")), RIGHT, ERROR, RIGHT),
    "DO NOTHING": (then(SET, "DO NOTHING"), "1:11", ERROR, ERROR),
    "THEN ERROR": (then(SET, "ERROR 'new'"), *[ERROR] * 3),
    "merge_action": (syntax(M + U + I + "RETURNING merge_action"), *[ERROR] * 3),
    "merge_action()": (syntax(M + U + I + "RETURNING merge_action()"), RIGHT, ERROR, ERROR),
    "old and new": (syntax(M + U + I + "RETURNING s.v, old.v, new.v"), RIGHT, ERROR, ERROR),
    "QUALIFY": (case(M.replace(" s ON", f" {QUALIFIED} ON") + U), ERROR, None, None),
    "the portable way": (
        case(M.replace(" s ON", f" (SELECT k, v FROM {RANKED} WHERE n = 1) AS s ON") + U + I),
        *["1:12"] * 3,
    ),
    "NULL under DESC": (
        case(M.replace(" s ON", f" (SELECT k, v FROM {RANKED} WHERE n = 1) s ON") + U, s="1:- 1:5"),
        *("1:-", None, None),
    ),
    "an insert when matched": (then("INSERT VALUES (1, 1)"), *[ERROR] * 3),
    "a function of DuckDB's": (then("UPDATE SET v = list_max([1, 2])"), *[ERROR] * 3),
    "DISTINCT ON, out of order": (
        case("INSERT INTO t SELECT DISTINCT ON (k) k, v FROM s ORDER BY v"),
        *[ERROR] * 3,
    ),
    "foreign words in a string": (then("UPDATE SET v = length('QUALIFY ::')"), *["1:10 2:20"] * 3),
}

# The real server refuses these, for reasons of its own that the model does not have.
KNOWN_GAPS = {
    "FULL JOIN is only supported": case(SAFE + U + I + GONE, s="1:11"),
    "duplicate key value": case(
        "MERGE INTO t USING s ON FALSE " + I + SCOPED, "1:10 2:20", "2:21", key=True
    ),
}


@pytest.mark.parametrize("name", PROBES)
def test_the_models_do_what_is_documented(bench, name):
    probe, *expected = PROBES[name]
    for dialect, wanted in zip((POSTGRES, SNOWFLAKE, BIGQUERY), expected, strict=True):
        outcome = bench.model(probe, dialect)
        assert not outcome.is_real
        assert wanted is None or seen(outcome) == wanted, outcome


@pytest.mark.parametrize("name", PROBES)
def test_a_real_postgres_agrees(postgres, name):
    probe, expected, *_ = PROBES[name]
    outcome = on_postgres(probe, postgres)
    assert (seen(outcome), outcome.is_real) == (expected, True), outcome


@pytest.mark.parametrize("error", KNOWN_GAPS)
def test_a_known_gap_is_still_a_gap(bench, postgres, error):
    assert error in on_postgres(KNOWN_GAPS[error], postgres).error
    assert not bench.model(KNOWN_GAPS[error], POSTGRES).error


def test_the_table_of_functions_is_right_about_postgres(postgres):
    with postgres.connect() as connection:
        real = {name for (name,) in connection.execute("SELECT proname FROM pg_proc")}
    assert real & set(FUNCTIONS) == {name for name, has in FUNCTIONS.items() if "postgres" in has}


def random_rows(dice, *, unique=False):
    count = dice.randint(0, 4)
    keys = dice.sample("1234", count) if unique else dice.choices("11223-", k=count)
    return " ".join(f"{k}:{dice.choice('1234-')}" for k in keys)


def random_merge(dice):
    on = dice.choice(
        ["t.k = s.k"] * 6
        + ["t.k = s.k AND s.v > t.v", "t.k = s.k AND t.k > 1", "t.k = s.k AND t.v = s.v", "FALSE"]
        + ["t.k IS NOT DISTINCT FROM s.k", "t.k = s.k OR (t.k IS NULL AND s.k IS NULL)"]
    )
    source = dice.choice(
        ["s"] * 4
        + [f"(SELECT k, v FROM {RANKED} WHERE n = 1) AS s", "(SELECT DISTINCT k, v FROM s) AS s"]
        + ["(SELECT k, max(v) AS v FROM s GROUP BY k) s"]
    )
    kinds = {
        "MATCHED": (
            ["s.v > t.v", "s.v <> t.v", "s.v IS DISTINCT FROM t.v", "s.v = 2", "t.v < 3"],
            [SET, SET, "UPDATE SET v = t.v + s.v", "UPDATE SET k = t.k + 10", "DELETE"],
        ),
        "NOT MATCHED": (
            ["s.v > 1", "s.k IS NOT NULL"],
            [
                "INSERT VALUES (s.k, s.v)",
                "INSERT (v, k) VALUES (s.v, s.k)",
                "INSERT (k) VALUES (7)",
            ],
        ),
        "NOT MATCHED BY SOURCE": (["t.k >= 2", "t.v IS NULL"], ["DELETE", "UPDATE SET v = 0"]),
    }
    clauses = []
    for kind in dice.choices(list(kinds), (5, 3, 1), k=dice.randint(1, 4)):
        conditions, actions = kinds[kind]
        condition = f"AND {dice.choice(conditions)}" * (dice.random() < 0.65)
        clauses.append(f"WHEN {kind} {condition} THEN {dice.choice([*actions * 2, 'DO NOTHING'])}")
    key = dice.random() < 0.3
    sql = f"MERGE INTO t USING {source} ON {on} {' '.join(clauses)}"
    return case(sql, random_rows(dice, unique=key), random_rows(dice), key)


def random_upsert(dice):
    guard = dice.choice(["", "WHERE excluded.v > t.v", "WHERE t.v IS DISTINCT FROM excluded.v"])
    action = dice.choice(["NOTHING", *[f"UPDATE SET v = excluded.v {guard}"] * 3])
    rows = dice.choice(["k, v FROM s", "DISTINCT ON (k) k, v FROM s ORDER BY k, v DESC"])
    sql = f"INSERT INTO t SELECT {rows} ON CONFLICT (k) DO {action}"
    return case(sql, random_rows(dice, unique=True), random_rows(dice), key=True)


@pytest.mark.parametrize(
    "known", [k for k in KNOWN if k.exercise == "port-to-postgres"], ids=lambda known: known.name
)
def test_the_lab_refuses_and_accepts_what_a_real_postgres_does(postgres, known):
    counts = [("Tea", 7, datetime(2026, 3, 2, 9)), ("Tea", 8, datetime(2026, 3, 2, 10))]
    counts += [("Tea", 99, None), ("Scone", 3, None)]
    world = EXERCISES[known.exercise].world
    tables = [
        Data(table.name, [(c.name, c.type) for c in table.columns], rows, key)
        for table, rows, key in (
            (world.targets[0], [("Tea", 1), ("Bagel", 2)], ["product"]),
            (world.sources[0], counts, ()),
        )
    ]
    outcome = on_postgres(Case(known.sql, tables), postgres)
    assert bool(outcome.error) == (known.breaks == "runs"), outcome
    assert known.breaks or outcome.tables == [[("Bagel", 2), ("Scone", 3), ("Tea", 8)]]


def is_known_gap(probe, real, model):
    if "FULL JOIN is only supported" in real.error:
        return "BY SOURCE" in probe.sql
    # PostgreSQL checks a key row by row, so it misses that the statement also frees that key.
    frees = "DELETE" in probe.sql or "SET k" in probe.sql
    return "duplicate key value" in real.error and frees and not model.error


@pytest.mark.parametrize(("make", "count"), [(random_merge, 600), (random_upsert, 100)])
def test_the_model_and_a_real_postgres_agree_on_random_cases(bench, postgres, make, count):
    tally = Counter()
    for seed in range(count):
        probe = make(Random(seed))
        real, model = on_postgres(probe, postgres), bench.model(probe, POSTGRES)
        twice = "second time" in real.error
        if is_known_gap(probe, real, model):
            tally["gap"] += 1
            continue
        assert seen(model) == seen(real), (seed, probe, real, model)
        assert "second time" in model.error or not twice, (seed, probe, real, model)
        changed = real.tables and Counter(real.tables[0]) != Counter(probe.tables[0].rows)
        tally["twice" if twice else "changed" if changed else "other"] += 1
    assert tally["changed"] > count / 4 and tally["twice"] > count / 50, tally
    assert tally["gap"] < count / 20, tally


@pytest.mark.parametrize("dialect", [SNOWFLAKE, BIGQUERY], ids=lambda dialect: dialect.name)
def test_a_model_departs_from_postgres_only_for_a_reason_that_it_has(bench, dialect):
    reasons = ("BY SOURCE", "DO NOTHING", "has no condition", dialect.error)
    compared = 0
    for seed in range(200):
        probe = random_merge(Random(seed))
        ours, usual = bench.model(probe, dialect), bench.model(probe, POSTGRES)
        if ours.error:
            assert any(reason in ours.error for reason in reasons), (probe, ours)
        elif not usual.error and "DESC" not in probe.sql:  # they sort NULL differently
            assert ours.tables == usual.tables, probe
            compared += 1
    assert compared > 30


@pytest.mark.parametrize(
    ("probe", "expected"),
    [
        (case(M + U), "1:11 or 1:12"),
        (case(M + only("s.v = 11", D) + U), "empty or 1:12"),
        (case(M + U + I, s="1:11 1:12 2:20"), "1:11 2:20 or 1:12 2:20"),
        (case(M + U, "1:0 2:0", "1:1 2:3 1:2 2:4"), "1:1 2:3 or 1:1 2:4 or 1:2 2:3 or 1:2 2:4"),
        (case(M + U, s="1:11 1:11"), "1:11"),
        (case(M + D), "empty"),
    ],
)
def test_an_undefined_winner_shows_every_outcome(bench, probe, expected):
    assert seen(bench.model(probe, SNOWFLAKE_UNCHECKED)) == expected
    assert seen(bench.native(probe)) == expected


def test_duckdbs_own_syntax_can_be_taken_apart(bench):
    sql = """WITH x AS (FROM s) MERGE INTO t AS a -- USING
        USING (FROM x) b USING (k)
        WHEN MATCHED AND CASE WHEN b.v > 0 AND true THEN true END -- THEN DELETE
        THEN UPDATE BY NAME WHEN NOT MATCHED THEN ERROR 'WHEN MATCHED' RETURNING merge_action;"""
    assert seen(bench.native(case(sql))) == "1:11 or 1:12"


def test_too_many_outcomes_are_not_listed(bench):
    rows = " ".join(f"{k}:{v}" for k in range(30) for v in (1, 2))
    outcome = bench.native(case(M + U, " ".join(f"{k}:0" for k in range(30)), rows))
    assert not outcome.tables and "over 32 ways" in outcome.notes[0]


def test_on_conflict_differs_between_duckdb_and_sqlite(bench):
    adding = case(OC + "+ t.v", key=True)
    guarded = case(OC + "WHERE excluded.v > t.v", s="1:5 1:12", key=True)
    assert [seen(bench.native(c)) for c in (adding, guarded)] == ["1:21 or 1:22", "1:10 or 1:12"]
    assert [seen(on_sqlite(c)) for c in (adding, guarded, case(M + U))] == ["1:33", "1:12", ERROR]


def test_what_is_not_verified_is_said(bench):
    assert "not been verified" in bench.model(PROBES["SET t.v"][0], BIGQUERY).notes[0]
    assert "either way" in bench.model(case(M + D), BIGQUERY).notes[0]


@pytest.mark.parametrize(
    ("dialect", "sql", "reason", "line"),
    [
        (POSTGRES, f"SELECT 1;\n\n{M}\nWHEN MATCHED THEN UPDATE BY NAME", "BY NAME", 4),
        (POSTGRES, "SELECT 1;\nSELECT k,\narg_max(v, k) FROM s", r"arg_max\(\)", 3),
        (POSTGRES, "SELECT 1;\nSELECT (1", "syntax error", 2),
        (POSTGRES, "SELECT 'a", "never closed", None),
        (POSTGRES, "COPY t TO 'file'", "does not cover", 1),
        (SNOWFLAKE, f"{{% if true %}}\n{M}\n{GONE}{{% endif %}}", "BY SOURCE", 3),
        (SNOWFLAKE, "BEGIN;\nCREATE TEMP TABLE x AS SELECT 1;\nCOMMIT", "would commit", 2),
        (BIGQUERY, "DELETE FROM t", "WHERE TRUE", 1),
        (BIGQUERY, "SELECT\nk::INT FROM t", "CAST", 2),
    ],
)
def test_a_refusal_gives_its_reason_and_line(dialect, sql, reason, line):
    with pytest.raises(LoadError, match=reason) as refusal:
        ModelScript(sql, {}, dialect=dialect)
    assert refusal.value.line == line


@pytest.mark.parametrize("dialect", [POSTGRES, SNOWFLAKE, BIGQUERY], ids=lambda d: d.name)
def test_comments_may_stand_anywhere(dialect):
    sql = "-- a; b\nBEGIN /* c */; DELETE /* d */ FROM t WHERE true -- e\n; COMMIT /* f */; -- g"
    kinds = [statement.kind for statement in ModelScript(sql, {}, dialect=dialect).statements]
    assert kinds == ["TRANSACTION", "DELETE", "TRANSACTION"]

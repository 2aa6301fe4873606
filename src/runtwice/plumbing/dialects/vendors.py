"""The engines, and what each does when several source rows match one target row."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

# "any": one of the rows acts, and which is not defined.
# "unsettled": the vendor's pages can be read as "fine" or as "error".
Ruling = Literal["fine", "error", "any", "unsettled"]

# Given the verbs that would write one such target row, and all the statement's matched verbs.
Rule = Callable[[Sequence[str], Sequence[str]], Ruling]


class Dialect(NamedTuple):
    name: str
    reader: str  # sqlglot's name for it
    rule: Rule
    error: str = ""
    enforces_keys: bool = True


def _clash(verbs: Sequence[str]) -> bool:
    return len(verbs) > 1 and "UPDATE" in verbs


def _bigquery(verbs: Sequence[str], matched: Sequence[str]) -> Ruling:
    if len(verbs) > 1 and "UPDATE" in matched:
        return "error"
    return "unsettled" if verbs else "fine"


DUCKDB = Dialect("DuckDB", "duckdb", lambda verbs, _: "any" if _clash(verbs) else "fine")
POSTGRES = Dialect(
    "PostgreSQL",
    "postgres",
    lambda verbs, _: "error" if len(verbs) > 1 else "fine",
    "MERGE command cannot affect row a second time",
)
SNOWFLAKE = Dialect(
    "Snowflake",
    "snowflake",
    lambda verbs, _: "error" if _clash(verbs) else "fine",
    "Duplicate row detected during DML action",
    enforces_keys=False,
)
# With ERROR_ON_NONDETERMINISTIC_MERGE = FALSE.
SNOWFLAKE_UNCHECKED = SNOWFLAKE._replace(name="Snowflake with its check off", rule=DUCKDB.rule)
BIGQUERY = Dialect(
    "BigQuery",
    "bigquery",
    _bigquery,
    "UPDATE/MERGE must match at most one source row for each target row",
    enforces_keys=False,
)

DIALECTS = {d.name: d for d in (DUCKDB, POSTGRES, SNOWFLAKE, SNOWFLAKE_UNCHECKED, BIGQUERY)}

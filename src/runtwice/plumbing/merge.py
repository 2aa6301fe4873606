"""Take a DuckDB MERGE apart, to see which clause takes each row before it runs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Literal, NamedTuple, Self

from runtwice.plumbing.script import Connection, tokens

Side = Literal["both", "source", "target"]  # where a clause's rows are found

PINNED = "runtwice_source"
_VERBS = ("UPDATE", "INSERT", "DELETE", "DO", "ERROR")


class Clause(NamedTuple):
    side: Side
    head: str  # WHEN MATCHED, WHEN NOT MATCHED BY SOURCE...
    condition: str  # empty if it has none
    action: str
    text: str  # as it was written

    @property
    def verb(self) -> str:
        return tokens(self.action)[0][2].upper()

    @property
    def writes(self) -> bool:
        return self.verb != "DO"


class Fate(NamedTuple):
    """A row of the join, by its rowids, and the first clause that is true for it."""

    source: int | None
    target: int | None
    clause: Clause | None


class _Word(NamedTuple):
    at: int
    text: str


def outer_words(sql: str) -> Iterator[_Word]:
    """The tokens outside all parentheses, in capitals."""
    depth = 0
    for at, _, text in tokens(sql):
        depth += text == "("
        if not depth:
            yield _Word(at, text.upper())
        depth -= text == ")"


@dataclass(frozen=True)
class Merge:
    ctes: str
    target: str
    source: str
    on: str  # ON ... or USING (...)
    clauses: tuple[Clause, ...]

    @classmethod
    def parse(cls, sql: str) -> Self:
        """`sql` must be one MERGE that DuckDB's parser accepts."""
        words = [*outer_words(sql), _Word(len(sql), ";")]
        texts = [word.text for word in words]
        merge, using = texts.index("MERGE"), texts.index("USING")
        end = next(n for n, text in enumerate(texts) if text in ("RETURNING", ";"))
        whens = [
            n
            for n in range(end)
            if texts[n] == "WHEN" and texts[n + 1 + (texts[n + 1] == "NOT")] == "MATCHED"
        ]
        on = max(n for n in range(using + 1, whens[0]) if texts[n] in ("ON", "USING"))

        def after(first: int, last: int) -> str:
            return sql[words[first].at + len(texts[first]) : words[last].at].strip()

        def span(first: int, last: int) -> str:
            return sql[words[first].at : words[last].at].strip()

        clauses = []
        for first, last in pairwise([*whens, end]):
            then = next(
                n for n in range(first, last) if texts[n] == "THEN" and texts[n + 1] in _VERBS
            )
            cut = next(n for n in range(first, then + 1) if n == then or texts[n] == "AND")
            head = texts[first:cut]
            side: Side = "target" if "SOURCE" in head else "source" if "NOT" in head else "both"
            parts = " ".join(head), after(cut, then), after(then, last), span(first, last)
            clauses.append(Clause(side, *parts))
        target, source = after(merge + 1, using), after(using, on)
        return cls(sql[: words[merge].at], target, source, span(on, whens[0]), tuple(clauses))

    @property
    def table(self) -> str:
        """The target's name."""
        words = [word.text for word in outer_words(self.target)]
        return "".join(words[: 1 + 2 * words.count(".")])

    def crowds(self, connection: Connection) -> list[list[Clause | None]]:
        """For each target row that several source rows match, the clause that each would take."""
        query = (
            f"SELECT list({self._first_true('both')}) FROM {self._join('')}\n"
            f"GROUP BY {_alias(self.target)}.rowid HAVING count(*) > 1"
        )
        found = connection.execute(self.ctes + query).fetchall()
        return [[self._clause(number) for number in numbers] for (numbers,) in found]

    def pin(self, connection: Connection) -> Self:
        """The same statement on a saved copy of its source, whose rows then have rowids."""
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE {PINNED} AS {self.ctes} SELECT * FROM {self.source}"
        )
        return replace(self, source=f"{PINNED} AS {_alias(self.source)}")

    def fates(self, connection: Connection) -> list[Fate]:
        """The source's rows in order, then the target rows that none matches. Pin it first."""
        source, target = f"{_alias(self.source)}.rowid", f"{_alias(self.target)}.rowid"
        queries = (
            f"SELECT {source}, {target}, {self._first_true('both')} FROM {self._join('')}",
            f"SELECT {source}, NULL, {self._first_true('source')} "
            f"FROM {self.source}\nANTI JOIN {self.target}\n{self.on}",
            f"SELECT NULL, {target}, {self._first_true('target')} FROM {self._join('ANTI')}",
        )
        union = "\nUNION ALL ".join(queries)
        found = connection.execute(f"{self.ctes}{union}\nORDER BY 1, 2").fetchall()
        return [Fate(source, target, self._clause(number)) for source, target, number in found]

    def variants(self, connection: Connection) -> Iterator[str]:
        """A statement for each way of letting one source row, and no more, write a target row."""
        pinned, rivals = self.pin(connection), defaultdict(list)
        for source, target, clause in pinned.fates(connection):
            if clause and clause.side == "both" and clause.writes:
                rivals[target].append((source, target))
        contests = [pairs for pairs in rivals.values() if len(pairs) > 1]
        for winners in product(*contests):
            yield pinned._without([p for pairs in contests for p in pairs if p not in winners])

    def _without(self, losers: list[tuple[int | None, int | None]]) -> str:
        pair = f"({_alias(self.source)}.rowid, {_alias(self.target)}.rowid)"
        skip = [f"WHEN MATCHED AND {pair} IN {losers} THEN DO NOTHING"] * bool(losers)
        parts = [self.ctes, "MERGE INTO", self.target, "USING", self.source, self.on, *skip]
        return "\n".join([*parts, *(clause.text for clause in self.clauses)])

    def _join(self, kind: str) -> str:
        # Line breaks, because any part may end in a comment.
        return f"{self.target}\n{kind} JOIN {self.source}\n{self.on}"

    def _first_true(self, side: Side) -> str:
        tests = [
            f"WHEN {clause.condition or 'true'}\nTHEN {number}"
            for number, clause in enumerate(self.clauses)
            if clause.side == side
        ]
        return f"CASE {' '.join(tests)} END" if tests else "NULL"

    def _clause(self, number: int | None) -> Clause | None:
        return None if number is None else self.clauses[number]


def _alias(relation: str) -> str:
    """The name by which a table or a subquery goes."""
    return [PINNED, *(word.text for word in outer_words(relation))][-1]

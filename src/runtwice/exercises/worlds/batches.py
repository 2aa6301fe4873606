"""Versions of orders, delivered in batches that come twice and out of order."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise, product

from runtwice.checker.dice import Dice
from runtwice.checker.story import PLAIN_DAY, Moment, Story
from runtwice.checker.tables import Column, Table
from runtwice.checker.world import Plot, World, is_retried
from runtwice.exercises.shop import LARGE, key, text
from runtwice.exercises.worlds.calendar import DELAYS, awkward_days
from runtwice.plumbing.diff import Row
from runtwice.plumbing.template import DAY

STATUSES = ("placed", "paid", "shipped", "cancelled", "refunded")

ODD_VERSIONS = (*(10**n - less for n in range(1, 10) for less in (1, 0)), *LARGE)

ORDER_ID = key("order_id")
VERSION = Column("version", "INTEGER", range(1, 9), ODD_VERSIONS, accepts=lambda v: v > 0)
STATUS = text("status", STATUSES, nullable=True)
COLUMNS = (ORDER_ID, VERSION, STATUS, Column("is_deleted", "BOOLEAN", (False, True)))
CHANGES = Table("order_changes", COLUMNS, "change", batch=True)
ORDERS = Table("orders", COLUMNS, "order")

# The batches in which an older and a newer version come.
ARRIVALS: tuple[tuple[list[int], list[int]], ...] = (
    *(([0], [1]), ([1], [0]), ([0], [0])),
    *(([0, 2], [1]), ([0], [1, 1]), ([0, 1], [0])),  # one of them twice
    *(([1], []), ([], [2])),  # an order that is new to a table that is not
)


class Batches(World):
    sources = (CHANGES,)
    targets = (ORDERS,)
    dated = False

    def permits(self, story: Sequence[Moment]) -> bool:
        rows = {row for moment in story for row in moment.sources[CHANGES.name]}
        return is_retried(story) and len({(r.order_id, r.version) for r in rows}) == len(rows)

    def ordinary(self, dice: Dice) -> Story:
        batches: list[list[Row]] = [[] for _ in range(5)]
        for order_id in range(1, 9):
            for version in range(1, 5):
                row = dice.row(CHANGES, order_id=order_id, version=version)
                dice.choice(batches[order_id // 3 :]).append(row)
        return self.tell(dice, [*batches, batches[1], []])

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._one_at_a_time(dice)
        yield self.pairs(dice)
        for _ in range(3):
            yield self._wander(dice)
        rows = [dice.row(CHANGES, order_id=n, version=2) for n in range(dice.crowd)]
        # No longer than this: a fair answer may compare each version of an order with every other.
        history = [dice.row(CHANGES, order_id=-1, version=n + 1) for n in range(300)]
        later = [dice.row(CHANGES, order_id=n, version=1 + n % 2 * 2) for n in range(dice.crowd)]
        newest = [row._replace(version=4) for row in rows]
        yield self.tell(dice, [rows + history, later + newest[::3], newest])

    def tell(self, dice: Dice, batches: Sequence[Sequence[Row]]) -> Story:
        """Nothing ties a batch to a date: days move on, repeat and go back."""
        plot, day = Plot(), PLAIN_DAY
        for batch in batches:
            plot.deliver(CHANGES, dice.shuffled(batch))
            plot.run(day)
            day += dice.choice((1, 1, 0, 0, -2)) * DAY
        return plot.story

    def _one_at_a_time(self, dice: Dice) -> Story:
        """Tiny batches, for loads that judge a batch as a whole and skip it."""
        row = CHANGES.row
        batches = [
            [],
            [row(2, 2, "placed", False)],
            [row(2, 2, "placed", False)],
            [row(1, 2, "placed", False)],
            [row(2, 1, "paid", False)],
            [row(2, 3, "placed", False)],
            [row(3, 1, None, True)],
            [row(2, 5, "placed", True)],
            [row(2, 4, "paid", False)],
            [row(4, 1, "paid", False), row(5, 2, "paid", False)],
            [row(4, 2, "paid", False), row(5, 1, "paid", False)],
            [row(2, 6, None, False)] * 2,
            [row(7, 12, "placed", False)] * 2,
            [row(71, 2, "placed", False)],  # the same digits
            [],
        ]
        plot = Plot()
        for batch, day in zip(batches, awkward_days(dice) * 2, strict=False):
            plot.deliver(CHANGES, batch)
            plot.run(day, delay=dice.choice(DELAYS))
        return plot.story

    def pairs(self, dice: Dice) -> Story:
        """Every kind of older version meets every kind of newer one, in every order."""
        statuses = [*product((None, "paid"), repeat=2), ("paid", "placed"), ("placed", "paid")]
        cases = [
            (status, deleted, (1, dice.choice((2, 5))), arrival)
            for status, deleted, arrival in product(
                statuses, product((False, True), repeat=2), ARRIVALS
            )
        ]
        live = (False, False)
        odd = [(value, "paid") for value in dice.awkward(STATUS)] + dice.lookalikes(STATUS)
        for pair in odd:
            cases += [
                (status, live, (1, 2), way) for status in (pair, pair[::-1]) for way in ARRIVALS[:3]
            ]
        versions = sorted({1, 2, *dice.awkward(VERSION)})
        for pair in [*pairwise(versions), (1, versions[-1])]:
            cases += [(("paid", "placed"), live, pair, way) for way in ARRIVALS[:3]]

        odd_ids = dice.awkward(ORDER_ID)
        ids = (n for n in count(1) if n not in odd_ids)
        orders = [(next(ids), case) for case in dice.shuffled(cases)]
        orders += [(n, (("paid", "placed"), live, (1, 2), ([0, 2], [1, 1]))) for n in odd_ids]
        batches: list[list[Row]] = [[], [], []]
        for order_id, case in orders:
            for status, deleted, version, arrival in zip(*case, strict=True):
                for index in arrival:
                    batches[index].append(CHANGES.row(order_id, version, status, deleted))
        return self.tell(dice, [*batches, batches[0]])

    def _wander(self, dice: Dice) -> Story:
        orders = dice.sample(dice.awkward(ORDER_ID), 2) + list(range(1, dice.choice((2, 4, 20))))
        rows = [
            dice.row(CHANGES, 0.3, order_id=order_id, version=version)
            for order_id in dict.fromkeys(orders)
            for version in sorted(dice.sample(range(1, 13), 6))
        ]
        batches = []
        for turn in range(8):
            # Later batches tend to hold later versions, or most of them would change nothing.
            due = [row for row in rows if row.version <= 3 + 2 * turn] or rows
            batches.append(dice.choices(due, k=dice.randint(1, 2 * len(orders))))
        return self.tell(dice, batches)

"""Sales that are corrected, and prices that are entered ahead of time or back-dated."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import combinations, count

from runtwice.checker.dice import CENT, Dice
from runtwice.checker.story import PLAIN_DAY, Moment, Story
from runtwice.checker.tables import Column, Table
from runtwice.checker.world import Plot, in_range
from runtwice.exercises.shop import LARGE, key, money, only
from runtwice.exercises.worlds.calendar import awkward_days
from runtwice.exercises.worlds.staging import DAYS, Staging
from runtwice.plumbing.template import DAY

PRODUCT_ID, PRICE, SALE_DATE = key("product_id", 4), money("price"), Column("sale_date", "DATE")
# Small enough that revenue fits its column at any plain price.
QUANTITY = only(
    Column("quantity", "INTEGER", range(1, 6), (0, -1, -3, 40_000)), lambda n: abs(n) < 10**5
)

SALES = Table("sales", (key("sale_id"), SALE_DATE, PRODUCT_ID, QUANTITY), "sale")
PRICES = Table(
    "prices",
    (PRODUCT_ID, PRICE, Column("valid_from", "DATE")),
    "price",
    ("product_id", "valid_from"),
)
DAILY_REVENUE = Table("daily_revenue", (SALE_DATE, PRODUCT_ID, Column("revenue", "DECIMAL(12,2)")))

FIRST_DAY = date(2000, 1, 1)


class Prices(Staging):
    def __init__(self) -> None:
        super().__init__((SALES, PRICES), (DAILY_REVENUE,), "sale_date")

    def begin(self, dice: Dice) -> Plot:
        """Product 1 always has a price, 2 changes its price daily, 3 gets one late, 4 never."""
        plot = Plot()
        starts = [(1, FIRST_DAY), *((2, day.date()) for day in DAYS), (3, DAYS[1].date())]
        for product_id, start in dice.shuffled(starts):
            plot.add(PRICES, dice.row(PRICES, product_id=product_id, valid_from=start))
        return plot

    def stir(self, plot: Plot, dice: Dice, odd: float = 0) -> None:
        super().stir(plot, dice, odd)
        starts = [row.valid_from for row in plot.rows(PRICES).values() if row.product_id == 1]
        price = PRICE.plain[len(starts) % len(PRICE.plain)]
        plot.add(PRICES, PRICES.row(1, price, max(starts) + DAY))  # back-dated

    def permits(self, story: Sequence[Moment]) -> bool:
        """Prices are only ever added, and revenue fits its column at any of them."""
        for moment in story:
            if any(table == PRICES.name and old for table, old, _ in moment.changes):
                return False
            units: Counter[tuple[int, date]] = Counter()
            for sale in moment.sources[SALES.name]:
                units[sale.product_id, sale.sale_date] += abs(sale.quantity)
            most = {product_id: n for (product_id, _), n in units.most_common()[::-1]}
            prices = moment.sources[PRICES.name]
            if any(abs(row.price) * most.get(row.product_id, 0) >= 10**10 for row in prices):
                return False
        return True

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._new_prices(dice)
        yield self._histories(dice)
        yield self._price_calendar(dice)
        yield from super().awkward(dice)

    def _sell(
        self, plot: Plot, dice: Dice, day: datetime, product_id: int, *quantities: int
    ) -> None:
        for quantity in quantities:
            row = dice.row(SALES, sale_date=day.date(), product_id=product_id, quantity=quantity)
            plot.add(SALES, row)

    def _price(self, plot: Plot, product_id: int, price: Decimal, start: datetime) -> None:
        if in_range(start):
            plot.add(PRICES, PRICES.row(product_id, price, start.date()))

    def _new_prices(self, dice: Dice) -> Story:
        """The price list changes one entry at a time. Then two products trade their totals."""
        plot, usual = Plot(), PRICE.plain[0]
        self._sell(plot, dice, PLAIN_DAY, 1, 1)
        self._sell(plot, dice, PLAIN_DAY, 2, 2)
        self._price(plot, 2, usual, PLAIN_DAY)
        plot.run()
        prices = (*PRICE.plain[1:3], usual + CENT, PRICE.plain[3], usual, PRICE.plain[4])
        for offset, price in zip((1, -30, -3, -9, 0, -1), prices, strict=True):
            self._price(plot, 1, price, PLAIN_DAY + offset * DAY)
            plot.run()
        for handle, sale in list(plot.rows(SALES).items()):
            plot.edit(SALES, handle, quantity=3 - sale.quantity)
        plot.run()
        return plot.story

    def _histories(self, dice: Dice) -> Story:
        """A product for each shape of price history, and for each awkward value."""
        plot, day, odd_ids = Plot(), DAYS[1], dice.awkward(PRODUCT_ID)
        ids = (n for n in count(1) if n not in odd_ids)
        offsets = (-4000, -40, -1, 0, 1, 400)
        shapes = [shape for size in (0, 1, 2, 3) for shape in combinations(offsets, size)]
        products = [(next(ids), shape) for shape in shapes] + [(n, (-40, -1, 1)) for n in odd_ids]
        entries = []
        for product_id, shape in products:
            # Few prices, so that they often return to an earlier one.
            entries += [(product_id, dice.choice(PRICE.plain[:3]), day + n * DAY) for n in shape]
            self._sell(plot, dice, day, product_id, *dice.choice(((1,), (2, 2), (3, 1), (5, -2))))
            self._sell(plot, dice, dice.choice(DAYS), product_id, 1)
        dice.shuffle(entries)
        first, later, usual = entries[::2], entries[1::2], PRICE.plain[0]
        for odd in dice.awkward(PRICE):
            for old, new in ((odd, usual), (usual, odd), (None, odd)):
                self._sell(plot, dice, day, product_id := next(ids), 1)
                first += [(product_id, old, day - 9 * DAY)] * (old is not None)
                later.append((product_id, new, day))
        for quantities in ((2, -2), (0,), (-1,), (16_777_217,), (LARGE[-1], LARGE[-1])):
            price = CENT if LARGE[-1] in quantities else PRICE.plain[3]
            for entered in (first, later, []):
                self._sell(plot, dice, day, product_id := next(ids), *quantities)
                entered.append((product_id, price, day - DAY))
        first.append((next(ids), usual, day))  # never sold
        self._sell(plot, dice, day, dear := next(ids), 99)
        first.append((dear, max(PRICE.awkward), day))
        for part, days in ((first, DAYS), (later, [day])):
            for entry in part:
                self._price(plot, *entry)
            for each in days:
                plot.run(each)
        return plot.story

    def _price_calendar(self, dice: Dice) -> Story:
        plot, days = Plot(), awkward_days(dice)
        for day in dice.shuffled(days):
            for product_id, offset in enumerate((-1, 0, 1), 1):
                price = Decimal(dice.randrange(100, 2000)).scaleb(-2)
                self._price(plot, product_id, price, day + offset * DAY)
                self._sell(plot, dice, day, product_id, 2)
        for day in dice.shuffled(days):
            plot.run(day)
        return plot.story

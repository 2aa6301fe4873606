"""Unit 08, the staging boundary: contracts, checks, quarantine and a gate."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from itertools import product, zip_longest
from statistics import median

from runtwice.checker.dice import Dice
from runtwice.checker.exercise import Exercise
from runtwice.checker.promise import Breach, Promise, Scene, as_modelled, crash_promise
from runtwice.checker.story import PLAIN_DAY, Story
from runtwice.checker.tables import Column, State, Table
from runtwice.checker.world import Plot
from runtwice.exercises.shop import NAMES, PRODUCTS, STORES, decimals, key, money, only, text
from runtwice.exercises.worlds.cases import Case, Cases
from runtwice.exercises.worlds.deliveries import Deliveries
from runtwice.exercises.worlds.drift import Drift, Drifted
from runtwice.exercises.worlds.gates import fails_loudly, left_alone, refuses
from runtwice.exercises.worlds.slices import Slice, on_the_day
from runtwice.exercises.worlds.staging import DAYS, Staging
from runtwice.plumbing.diff import Row
from runtwice.plumbing.template import DAY

# schema-contract

PRODUCT = (key("product_id"), text("name", PRODUCTS, nullable=True), money("price"))
PRICE_LISTS = Drift(
    Deliveries(
        (Table("landing", PRODUCT, batch=True),), (Table("products", PRODUCT),), ("product_id",)
    ),
    retypes={
        "product_id": ("VARCHAR", "BIGINT", "DOUBLE", "UINTEGER"),
        "name": ("INTEGER",),
        "price": ("DECIMAL(10,3)", "DOUBLE", "VARCHAR", "INTEGER", "DECIMAL(12,2)", "DECIMAL(9,2)"),
    },
)


def price_list(scene: Scene) -> State:
    is_refused = PRICE_LISTS.drifted(scene).is_breaking
    return scene.before if is_refused else {"products": PRICE_LISTS.rows(scene)}


def of_file(id: str, words: str, points: int, is_such: Callable[[Drifted], object]) -> Promise:
    def test(scene: Scene) -> Breach | None:
        if PRICE_LISTS.drifted(scene).is_breaking:
            return refuses("products", PRICE_LISTS.complaint)(scene)
        return as_modelled("products")(scene)

    return Promise(id, words, test, points, lambda scene: bool(is_such(PRICE_LISTS.drifted(scene))))


SCHEMA_CONTRACT = Exercise(
    id="schema-contract",
    unit=8,
    title="Hold a file to its contract",
    world=PRICE_LISTS,
    model=price_list,
    promises=(
        of_file("agreed", "The agreed columns are loaded, in any order", 0, lambda d: not any(d)),
        of_file("added", "An added column is ignored", 1, lambda d: d.added and not d.is_breaking),
        of_file("missing", "A file that lacks a column is refused", 1, lambda d: d.missing),
        of_file("retyped", "A column of another type is refused", 1, lambda d: d.retyped),
        of_file("blank", "A NULL id or price is refused", 1, lambda d: d.blank),
        crash_promise(),
    ),
    starter="""\
BEGIN;

DELETE FROM products;

INSERT INTO products BY NAME
SELECT * FROM landing;

COMMIT;""",
    hints=(
        "`BY NAME` has the policy backwards: it fails on an added column, and fills a missing one "
        "with NULL. What changes if you name the three columns?",
        "Types and NULLs need a check each, before the `DELETE`. `(DESCRIBE landing)` is a table "
        "with a `column_name` and a `column_type`, even when the file has no rows.",
        "Write the contract as `VALUES ('product_id', 'INTEGER'), ...`, take `EXCEPT SELECT "
        "column_name, column_type FROM (DESCRIBE landing)`, and call `error()` on what is left. "
        "Then `SELECT error('...') FROM landing WHERE product_id IS NULL OR price IS NULL`.",
    ),
)

# volume-check

DAY_COUNTS = Table(
    "day_counts",
    (Column("day", "DATE"), Column("row_count", "INTEGER", (100, 10, 1000, 40, 400))),
    "entry",
    unique=("day",),
)
WEEKS = [7 * week * DAY for week in (1, 2, 3, 4)]


def volumes(dice: Dice) -> Iterator[list[Case]]:
    def case(weeks: Sequence[int | None], today: int | None, others: int, day: datetime) -> Case:
        counts: dict[int, int | None] = dict.fromkeys(range(-44, 16), others)
        same_weekday = zip_longest(range(-7, -44, -7), weeks, fillvalue=5000)
        counts |= {**dict(same_weekday), 0: today, 7: 5000}
        return Case([[((day + n * DAY).date(), c) for n, c in counts.items() if c]], day)

    def steady(today: int) -> Case:
        days = [(PLAIN_DAY - n * DAY).date() for n in range(1, 9)]
        return Case([[*((day, 100) for day in days), (PLAIN_DAY.date(), today)]])

    yield [steady(100), steady(10), steady(1000)]
    histories: list[list[int | None]] = [
        [100, 100, 1000, 100],
        [3000, 100, 120, 80],  # one wild week
        [40, 61, 100, 400],  # a median that is not whole, and that every week has a part in
        [400, 100, 61, 40],
        [None, 150, 40, 91],
        [None, None, None, 1],
    ]
    days = [PLAIN_DAY + n * 100 * DAY for n in range(5)] + [datetime(2028, 1, 4)]
    for weeks, day in zip(histories, days, strict=True):
        usual = median(count for count in weeks if count)
        least, most = -int(-usual // 2), int(2 * usual)
        todays = dict.fromkeys((least, most, least - 1 or None, most + 1, None))
        yield from ([case(weeks, n, dice.choice((7, 900, n or 7)), day)] for n in todays)
    yield [case([100] * 4, 10, 10, PLAIN_DAY)]  # a bad week, with nothing odd about the day
    for today in (None, 1, 90_000):
        yield [case([None] * 4, today, 100, PLAIN_DAY)]
        yield [Case([[(PLAIN_DAY.date(), today)] * bool(today)])]


def counts_of(scene: Scene) -> tuple[int, list[int]]:
    """The day's own count, and those of its weekday in the four weeks before."""
    counts, start = dict(scene.sources["day_counts"]), scene.run.start
    earlier = (counts.get((start - gap).date()) for gap in WEEKS)
    return counts.get(start.date(), 0), list(filter(None, earlier))


def is_unusual(scene: Scene) -> bool:
    today, earlier = counts_of(scene)
    return bool(earlier) and not median(earlier) / 2 <= today <= median(earlier) * 2


def is_clear_cut(scene: Scene) -> bool:
    """Every earlier day is the same, and this one is nowhere near an edge of the band."""
    day, (today, earlier) = scene.run.start.date(), counts_of(scene)
    before = {row.day: row.row_count for row in scene.sources["day_counts"] if row.day < day}
    is_steady = day - DAY in before and len(set(before.values())) == 1
    return bool(is_steady and earlier and today / earlier[0] in (0.1, 1, 10))


ALARM = Table("result", DAY_COUNTS.columns)
RINGS = as_modelled("result")

VOLUME_CHECK = Exercise(
    id="volume-check",
    unit=8,
    title="An alarm that does not cry wolf",
    kind="query",
    world=Cases((DAY_COUNTS,), (ALARM,), volumes, dated=True),
    model=lambda s: {
        "result": [ALARM.row(s.run.start.date(), counts_of(s)[0])] * is_unusual(s),
    },
    promises=(
        Promise("steady", "In a steady month, it reports a wild day", RINGS, 0, is_clear_cut),
        Promise("wolf", "It is silent on a good day", RINGS, 2, lambda s: not is_unusual(s)),
        Promise(
            "alarm",
            "It reports a day that is unusual for its weekday",
            RINGS,
            points=1,
            when=lambda scene: is_unusual(scene) and counts_of(scene)[0] > 0,
        ),
        Promise(
            "nothing",
            "It reports a day on which nothing came",
            RINGS,
            points=1,
            when=lambda scene: is_unusual(scene) and counts_of(scene)[0] == 0,
        ),
    ),
    starter="""\
SELECT today.day, today.row_count
FROM day_counts AS today
JOIN day_counts AS yesterday ON yesterday.day = today.day - 1
WHERE today.day = DATE '{{ ds }}'
  AND today.row_count NOT BETWEEN yesterday.row_count / 2 AND yesterday.row_count * 2;""",
    hints=(
        "Yesterday is the wrong yardstick. And a day with no entry gives a join nothing to "
        "start from.",
        "Work out two numbers, each in a subquery of its own: the day's count, or 0, and the "
        "`median` of the entries 7, 14, 21 and 28 days earlier. Then compare them.",
        "Select `DATE '{{ ds }}' AS day`, `coalesce((SELECT row_count ...), 0) AS row_count` and "
        "`(SELECT median(row_count) ... WHERE DATE '{{ ds }}' - day IN (7, 14, 21, 28)) AS usual`. "
        "Keep that row if its count is `NOT BETWEEN usual / 2 AND usual * 2`.",
    ),
)

# find-orphans

CUSTOMER_ID = replace(key("customer_id"), nullable=True)
ORDERS = Table("orders", (key("order_id"), CUSTOMER_ID), "order", unique=("order_id",))
CUSTOMERS = Table("customers", (CUSTOMER_ID, text("name", NAMES, nullable=True)), "customer")


def families(dice: Dice) -> Iterator[list[Case]]:
    def case(buyers: Sequence[int | None], known: Sequence[int | None]) -> list[Case]:
        customers = [dice.row(CUSTOMERS, 0.5, customer_id=id) for id in known]
        return [Case([list(enumerate(buyers, 1)), customers])]

    yield [Case([[(1, 1), (2, 2), (3, 3), (4, 1)], [(1, NAMES[0]), (3, NAMES[1])]])]
    buyers: list[list[int | None]] = [[], [None], [1, 1], [1, 1, 2, 3, 3, 5, None, None]]
    lists: list[list[int | None]] = [[], [None], [1, 3], [1, 3, 3, 4, None]]
    yield from (case(*pair) for pair in product(buyers, lists))
    odd = [id for id in dice.awkward(CUSTOMER_ID) if id is not None]
    for known in (odd[::2], odd[1::2], [1, None], odd):
        yield case([*odd, None], known)
    yield [Case([[(1, 1), (2, 2)], [(1, None), (None, NAMES[0])]])]
    yield case(range(2 * dice.crowd), range(0, 2 * dice.crowd, 2))


def orphans(scene: Scene) -> State:
    known = {None, *(customer.customer_id for customer in scene.sources["customers"])}
    return {"result": [row for row in scene.sources["orders"] if row.customer_id not in known]}


def has_blank_customer(scene: Scene) -> bool:
    return any(customer.customer_id is None for customer in scene.sources["customers"])


NOT_GUESTS = as_modelled("result", lambda row, scene: row.customer_id is not None)

FIND_ORPHANS = Exercise(
    id="find-orphans",
    unit=8,
    title="Find the orphans",
    kind="query",
    world=Cases((ORDERS, CUSTOMERS), (Table("result", ORDERS.columns),), families),
    model=orphans,
    promises=(
        Promise(
            "orphans",
            "It lists each order whose customer is unknown, once",
            NOT_GUESTS,
            when=lambda scene: not has_blank_customer(scene),
        ),
        Promise("blank", "A customer with no id hides nothing", NOT_GUESTS, 2, has_blank_customer),
        Promise(
            "guests",
            "A guest's order is never reported",
            as_modelled("result", lambda row, scene: row.customer_id is None),
            points=1,
        ),
    ),
    starter="""\
SELECT order_id, customer_id
FROM orders
WHERE customer_id NOT IN (SELECT customer_id FROM customers);""",
    hints=(
        "What is `2 NOT IN (1, NULL)`? And what is `NULL NOT IN` an empty list?",
        "`NOT EXISTS` is only ever true or false. But it is true for a guest too.",
        "Use `WHERE o.customer_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM customers AS c WHERE "
        "c.customer_id = o.customer_id)`.",
    ),
)

# strict-casts

DATES = ("2026-03-02", "2026-03-03", "2026-03-04")
ODD_DATES = (
    *("02/03/2026", "02/03/26", "13/01/2026", "13/01/26", "2026-01-13", "31/12/60", "01/01/00"),
    *("29/02/2024", "29/02/24", "2000-02-29", "01/01/2000", "31/12/2060", "20/12/20", "20/12/2020"),
    *("2026-02-30", "29/02/2026", "31/04/26", "01/13/2026", "01/13/26", "2026-13-01", "0000-00-00"),
    *("", "n/a", "not known", "see note 1", "00/00/00"),
)
QUANTITIES = ("3", "1", "12")
ODD_QUANTITIES = (
    *("2.6", "0.4", "2.5", "-1.5", "3.001", "2.000001", "0.999999", "1.05", "16777216.5", "10.50"),
    *("3.0", "10.00", "-2.0", "0", "0.0", "-1", "007", "100", "16777217", "2147483647"),
    *(
        "-2147483648",
        "-2147483649",
        "2147483648",
        "3000000000",
        "-3000000000",
        "",
        "n/a",
        "3 boxes",
        "1,5",
    ),
)
LINE = key("line")
TEXTS = Table(
    "landing",
    (LINE, Column("sold_on", "VARCHAR", DATES), Column("quantity", "VARCHAR", QUANTITIES)),
    "line",
    unique=("line",),
)
TYPED = Table("result", (LINE, Column("sold_on", "DATE"), Column("quantity", "INTEGER")))


def spellings(dice: Dice) -> Iterator[list[Case]]:
    def lines(dates: Sequence[str | None], quantities: Sequence[str | None]) -> list[Case]:
        pairs = enumerate(product(dates, quantities), 1)
        return [Case([[(line, *pair) for line, pair in pairs]])]

    yield lines(DATES[:2], QUANTITIES[:2])
    yield lines(["02/03/26"], ["2.6"])
    yield lines([], [])
    yield lines(ODD_DATES, QUANTITIES[:1])
    yield lines(DATES[:1], ODD_QUANTITIES)
    yield lines([None, *DATES, *ODD_DATES], [None, *QUANTITIES, *ODD_QUANTITIES])


def read_date(words: str | None) -> date | None:
    iso = re.sub(r"^(\d\d)/(\d\d)/(?:20)?(\d\d)$", r"20\3-\2-\1", words or "")
    with suppress(ValueError):
        return date.fromisoformat(iso)
    return None


def read_quantity(words: str | None) -> int | None:
    whole = re.fullmatch(r"(-?\d+)(\.0+)?", words or "")
    return int(whole[1]) if whole and -(2**31) <= int(whole[1]) < 2**31 else None


def typed(scene: Scene) -> State:
    lines = scene.sources["landing"]
    return {"result": [TYPED.row(n, read_date(d), read_quantity(q)) for n, d, q in lines]}


def is_tidy(scene: Scene) -> bool:
    return all(r.sold_on in DATES and r.quantity in QUANTITIES for r in scene.sources["landing"])


STRICT_CASTS = Exercise(
    id="strict-casts",
    unit=8,
    title="Casts that never guess",
    kind="query",
    world=Cases((TEXTS,), (TYPED,), spellings),
    model=typed,
    promises=(
        Promise("tidy", "Tidy lines get their types", as_modelled("result"), when=is_tidy),
        Promise("lines", "Every line comes out, once", as_modelled("result", columns=("line",))),
        Promise(
            "dates",
            "A date is read in any of its spellings, or else is NULL",
            as_modelled("result", columns=("line", "sold_on")),
            points=2,
        ),
        Promise(
            "whole",
            "A quantity is kept exactly, or else is NULL",
            as_modelled("result", columns=("line", "quantity")),
            points=2,
        ),
    ),
    starter="""\
SELECT line,
       try_cast(sold_on AS DATE) AS sold_on,
       try_cast(quantity AS INTEGER) AS quantity
FROM landing;""",
    hints=(
        "`try_cast` gives NULL only where a cast would fail. Rounding is not failing, and nor is "
        "taking 02 for a year.",
        "`try_strptime` takes a list of formats, and uses the first that fits. `%Y` will read 26 "
        "as the year 26, so mind the order. For the quantity, cast twice and compare.",
        "Use `try_strptime(sold_on, ['%Y-%m-%d', '%d/%m/%y', '%d/%m/%Y'])::DATE`. Keep the INTEGER "
        "only `WHEN try_cast(quantity AS INTEGER) = try_cast(quantity AS DOUBLE)`.",
    ),
)

# quarantine

STORE = text("store", STORES)
AMOUNT = replace(money("amount"), plain=decimals("4.50 3.00 -2.40 12.00 7.25"), nullable=True)
SALE = (key("sale_id"), Column("sale_date", "DATE"), replace(STORE, nullable=True), AMOUNT)
LANDING, KNOWN_STORES = Table("landing", SALE, "sale"), Table("stores", (STORE,), "store")
REJECTS = Table("rejects", (*SALE, Column("reason", "VARCHAR")))
is_today = on_the_day("sale_date")


class NewStores(Staging):
    """The last of the stores is not on the list, but for one story."""

    def begin(self, dice: Dice) -> Plot:
        plot = Plot()
        names = (*STORES[:2], STORES[1], *dice.sample(STORE.awkward[1:], 4), *dice.texts[::2])
        plot.add(KNOWN_STORES, *map(KNOWN_STORES.row, names))
        return plot

    def awkward(self, dice: Dice) -> Iterator[Story]:
        plot = Plot()
        cases = product(DAYS[:2], (*STORES[:2], None), (*decimals("4.50 0.00 -0.01"), None))
        plot.add(LANDING, *(LANDING.row(1, day.date(), *rest) for day, *rest in cases))
        for names in (STORES[:0], STORES[:1], STORES[:2], STORES[1:2], STORES[:0]):
            plot.hold(KNOWN_STORES, list(map(KNOWN_STORES.row, names)))
            for day in DAYS[:2]:
                plot.run(day)
        yield plot.story
        yield from super().awkward(dice)


def reason(sale: Row, scene: Scene) -> str | None:
    if sale.amount is None or sale.amount < 0:
        return "bad amount"
    return None if (sale.store,) in scene.sources["stores"] else "unknown store"


def sorted_out(scene: Scene) -> list[Row]:
    sales = (sale for sale in scene.sources["landing"] if is_today(sale, scene))
    return [REJECTS.row(*sale, reason(sale, scene)) for sale in sales]


GOOD = Slice(
    "sales", lambda s: [LANDING.row(*r[:-1]) for r in sorted_out(s) if not r.reason], is_today
)
BAD = Slice("rejects", lambda s: [row for row in sorted_out(s) if row.reason], is_today)

QUARANTINE = Exercise(
    id="quarantine",
    unit=8,
    title="A quarantine you can run again",
    world=NewStores((LANDING, KNOWN_STORES), (Table("sales", SALE), REJECTS), "sale_date"),
    model=lambda scene: GOOD.model(scene) | BAD.model(scene),
    promises=(
        Promise("loaded", "The day's good sales are loaded, and no others", as_modelled("sales")),
        replace(
            BAD.first_run("Every other row of the day is in rejects, with its reason"), points=2
        ),
        BAD.twice(points=1),
        BAD.changes("After a repair, a rerun leaves only the rows that are still bad", points=1),
        BAD.rest("Other days' rejects are untouched"),
        crash_promise(),
    ),
    starter="""\
BEGIN;

DELETE FROM sales WHERE sale_date = DATE '{{ ds }}';

INSERT INTO sales
SELECT * FROM landing
WHERE sale_date = DATE '{{ ds }}'
  AND amount >= 0 AND store IN (SELECT store FROM stores);

INSERT INTO rejects
SELECT *, CASE WHEN amount < 0 THEN 'bad amount' ELSE 'unknown store' END AS reason
FROM landing
WHERE sale_date = DATE '{{ ds }}'
  AND (amount < 0 OR store NOT IN (SELECT store FROM stores));

COMMIT;""",
    hints=(
        "The two `WHERE` clauses look like opposites. Which rows satisfy neither? And `rejects` is "
        "a target like any other: what does a second run do to it?",
        "Decide once. Give every row of the day a `reason`, NULL if it is good, in a `TEMP` table. "
        "Then replace the day in both targets from that.",
        "The reason is `CASE WHEN amount IS NULL OR amount < 0 THEN 'bad amount' WHEN store IN "
        "(SELECT store FROM stores) THEN NULL ELSE 'unknown store' END`. Split on `reason IS NULL` "
        "and `reason IS NOT NULL`, and delete the day from `rejects` too.",
    ),
)

# publish-gate

PRODUCT_ID = Column("product_id", "INTEGER", (1, 2, 3), accepts=lambda id: False)
QUANTITY = Column("quantity", "INTEGER", (1, 2, 3), (0, -1, 900), accepts=lambda n: abs(n) < 1000)
SALE_KEY = (key("sale_id", 60), Column("sale_date", "DATE"))
ITEMS = Table("stg_items", (*SALE_KEY, PRODUCT_ID, QUANTITY), "sale", unique=("sale_id",))
PRICES = Table("prices", (PRODUCT_ID, only(money("price"), lambda p: abs(p) < 10**4)), "price")
TAKINGS = Table("takings", (*SALE_KEY, Column("amount", "DECIMAL(12,2)")))
PRICE_LIST = list(map(PRICES.row, PRODUCT_ID.plain, decimals("4.50 0.29 0.00")))


class PriceLists(Staging):
    """Every product has one price, but for one story."""

    def begin(self, dice: Dice) -> Plot:
        plot = Plot()
        plot.add(PRICES, *PRICE_LIST)
        return plot

    def awkward(self, dice: Dice) -> Iterator[Story]:
        yield self._bad_days()
        yield from super().awkward(dice)

    def _bad_days(self) -> Story:
        """The first day sells two products, the second another, and the third nothing."""
        plot, (first, second, empty) = Plot(), DAYS
        sold = ((first, 1), (first, 2), (second, 3))
        plot.add(ITEMS, *(ITEMS.row(id, day.date(), id, 2) for day, id in sold))
        lists = ("123", "23", "1123", "113", "13", "1223", "223", "12", "1233", "1244", "", "123")
        for turn, ids in enumerate(lists):
            for copies_agree in (True, False) if len(set(ids)) < len(ids) else (True,):
                prices = (Decimal(4 + turn + at * (not copies_agree)) for at in range(len(ids)))
                plot.hold(PRICES, list(map(PRICES.row, map(int, ids), prices)))
                plot.run(first)
            for day in (second, empty) if "3" not in ids or turn < 2 else ():
                plot.run(day)
        # Nothing is lost or gained by these: no units, and a price of nothing.
        plot.edit(ITEMS, next(iter(plot.rows(ITEMS))), quantity=0)
        for changed in (PRICE_LIST[1:], PRICE_LIST + PRICE_LIST[:1]):
            plot.hold(PRICES, changed)
            plot.run(first)
        plot.hold(PRICES, PRICE_LIST + PRICE_LIST[2:])
        plot.run(second)
        return plot.story


def unpriced(scene: Scene) -> str:
    """What makes this a bad day, if anything does."""
    counts = Counter(price.product_id for price in scene.sources["prices"])
    sold = sorted({s.product_id for s in scene.sources["stg_items"] if is_today(s, scene)})
    odd = (id for id in sold if counts[id] != 1)
    return " ".join(f"Product {id} was sold, and has {counts[id] or 'no'} prices." for id in odd)


def takings(scene: Scene) -> list[Row]:
    prices = dict(scene.sources["prices"])
    sales = (sale for sale in scene.sources["stg_items"] if is_today(sale, scene))
    return [TAKINGS.row(*sale[:2], sale.quantity * prices[sale.product_id]) for sale in sales]


def is_bad_day(scene: Scene) -> bool:
    return bool(unpriced(scene))


PUBLISH_GATE = Exercise(
    id="publish-gate",
    unit=8,
    title="Write, audit, publish",
    world=PriceLists((ITEMS, PRICES), (TAKINGS,), "sale_date"),
    model=lambda s: s.before if is_bad_day(s) else Slice("takings", takings, is_today).model(s),
    promises=(
        Promise(
            "good",
            "A good day is replaced, and no other",
            as_modelled("takings"),
            when=lambda scene: not is_bad_day(scene),
        ),
        Promise("kept", "A bad day never shows", left_alone("takings", unpriced), 2, is_bad_day),
        Promise("loud", "A bad day fails the run", fails_loudly(unpriced), 2, is_bad_day),
        crash_promise(),
    ),
    starter="""\
BEGIN;

DELETE FROM takings WHERE sale_date = DATE '{{ ds }}';

INSERT INTO takings
SELECT sale_id, sale_date, quantity * price AS amount
FROM stg_items JOIN prices USING (product_id)
WHERE sale_date = DATE '{{ ds }}';

COMMIT;

SELECT error('The join has lost or repeated sales')
WHERE (SELECT count(*) FROM takings WHERE sale_date = DATE '{{ ds }}')
   <> (SELECT count(*) FROM stg_items WHERE sale_date = DATE '{{ ds }}');""",
    hints=(
        "The audit comes after the rows are public. It also compares two totals, and two faults "
        "can cancel out in a total.",
        "Build the day in a `TEMP` table, audit that, and only then replace the day. Audit each "
        "sale: it must have come through the join exactly once.",
        "Make the `TEMP` table with a `LEFT JOIN`. Then `SELECT error('...') FROM it GROUP BY "
        "sale_id HAVING count(amount) <> 1`, which catches both none and several.",
    ),
)

EXERCISES = (SCHEMA_CONTRACT, VOLUME_CHECK, FIND_ORPHANS, STRICT_CASTS, QUARANTINE, PUBLISH_GATE)

"""Unit 04, keyed upserts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from runtwice.checker.dice import Dice
from runtwice.checker.exercise import Exercise
from runtwice.checker.promise import Breach, Promise, Scene, as_modelled, crash_promise
from runtwice.checker.story import PLAIN_DAY, Moment, Story
from runtwice.checker.tables import Column, State, Table
from runtwice.checker.world import Plot
from runtwice.exercises.shop import NAMES, PRODUCT, PRODUCTS, STORES, key, money, text
from runtwice.exercises.worlds.batches import Batches
from runtwice.exercises.worlds.deliveries import Batch, Deliveries
from runtwice.exercises.worlds.keyed import Entry, Keyed, by_change
from runtwice.plumbing.diff import Diff, diff
from runtwice.plumbing.template import DAY

# first-upsert

CUSTOMER_ID, NAME = key("customer_id"), text("name", NAMES)
TOWN = text("town", ("Saltby", "Wenmouth", "Oxley"), nullable=True)
STG_CUSTOMERS = Table(
    "stg_customers", (CUSTOMER_ID, TOWN, NAME), unique=("customer_id",), batch=True
)
CUSTOMERS = Keyed(
    Table("customers", (CUSTOMER_ID, NAME, TOWN), primary_key="customer_id"), ("customer_id",)
)


def customers(scene: Scene) -> State:
    rows = [CUSTOMERS.table.row(**row._asdict()) for row in scene.sources["stg_customers"]]
    return {"customers": CUSTOMERS.upserted(scene, rows)}


FIRST_UPSERT = Exercise(
    id="first-upsert",
    unit=4,
    title="A first upsert",
    world=Deliveries((STG_CUSTOMERS,), (CUSTOMERS.table,), ("customer_id",)),
    model=customers,
    promises=(
        CUSTOMERS.promise("new", "A new customer is added"),
        CUSTOMERS.promise("untouched", "A customer with no news stays as they were"),
        CUSTOMERS.promise("changed", "A known customer gets the batch's name and town", 2),
        crash_promise(),
    ),
    starter="""\
MERGE INTO customers AS t
USING stg_customers AS s ON t.customer_id = s.customer_id
WHEN NOT MATCHED THEN
    INSERT (customer_id, name, town) VALUES (s.customer_id, s.name, s.town);""",
    hints=(
        "What does the starter do with a source row whose customer is already there?",
        "It needs a second clause, for the rows that do match. Mind that the two tables list "
        "their columns in different orders.",
        "Add `WHEN MATCHED THEN UPDATE SET name = s.name, town = s.town`.",
    ),
)

# null-in-the-key

PRICE = (PRODUCT, text("size", ("small", "large"), nullable=True), money("price"))
STG_PRICES = Table("stg_prices", PRICE, unique=("product", "size"), batch=True)
PRICES = Keyed(
    Table("prices", PRICE),
    ("product", "size"),
    lambda entry, _: "no-size" if entry.key[1] is None and entry.was else "prices",
)

NULL_IN_THE_KEY = Exercise(
    id="null-in-the-key",
    unit=4,
    title="A key with a NULL in it",
    world=Deliveries((STG_PRICES,), (PRICES.table,), ("product", "size")),
    model=lambda scene: {"prices": PRICES.upserted(scene, scene.sources["stg_prices"])},
    promises=(
        PRICES.promise("prices", "Every price is added, and each size keeps its newest price"),
        PRICES.promise("no-size", "A product with no size keeps one row, at its newest price", 3),
        crash_promise(),
    ),
    starter="""\
MERGE INTO prices AS t
USING stg_prices AS s ON t.product = s.product AND t.size = s.size
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN INSERT (product, size, price) VALUES (s.product, s.size, s.price);""",
    hints=(
        "What is `NULL = NULL`? So can a row with no size ever match its own earlier copy?",
        "Compare the sizes so that NULL matches NULL and nothing else. A stand-in such as `''` "
        "will not do, because a real size could be just that.",
        "Write `t.size IS NOT DISTINCT FROM s.size`.",
    ),
)

# latest-order


def highest_versions(scene: Scene) -> State:
    known = scene.previous.expected["orders"] if scene.previous else []
    by_version = sorted(known + scene.sources["order_changes"], key=lambda row: row.version)
    return {"orders": list({row.order_id: row for row in by_version}.values())}


def copies(scene: Scene) -> Counter[int]:
    return Counter(row.order_id for row in scene.after["orders"])


def all_arrive(scene: Scene) -> Breach | None:
    held = copies(scene)
    return as_modelled("orders", lambda row, _: held[row.order_id] == 0)(scene)


def one_row_each(scene: Scene) -> Breach | None:
    held = copies(scene)
    return as_modelled("orders", lambda row, _: held[row.order_id] > 1)(scene)


def highest_wins(scene: Scene) -> Breach | None:
    expected, actual = set(scene.expected["orders"]), set(scene.after["orders"])
    if extra := [row for row in scene.after["orders"] if row not in expected]:
        wrong = {row.order_id for row in extra}
        missing = [r for r in scene.expected["orders"] if r.order_id in wrong and r not in actual]
        return Breach("orders", Diff(missing, extra))
    return None


LATEST_ORDER = Exercise(
    id="latest-order",
    unit=4,
    title="Keep each order's highest version",
    world=Batches(),
    model=highest_versions,
    promises=(
        Promise("arrives", "Every order ever delivered is there, deleted or not", all_arrive),
        Promise("once", "Each order has one row", one_row_each, 2),
        Promise("highest", "That row is the order's highest version", highest_wins, 2),
        crash_promise(),
    ),
    starter="""\
MERGE INTO orders
USING order_changes AS batch ON orders.order_id = batch.order_id
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;""",
    hints=(
        "`MERGE` compares the batch with the table, never with itself. Nor does it know which "
        "of two rows is newer.",
        "First cut the batch down to one row for each order. Then let that row win only if it "
        "is newer than the one in the table.",
        "Use `QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY version DESC) = 1` in "
        "the source, and `WHEN MATCHED AND batch.version > orders.version`.",
    ),
)

# one-stores-menu

STG_MENU = Table("stg_menu", (PRODUCT, money("price")), unique=("product",), batch=True)
MENU_COLUMNS = (text("store", STORES), *STG_MENU.columns, Column("listed_on", "DATE"))


class StoreMenus(Deliveries):
    """Between one store's batches come other stores', about the same products."""

    def send(self, plot: Plot, dice: Dice, batches: Sequence[Batch], days: list[datetime]) -> None:
        for number, (batch, day) in enumerate(zip(batches, days, strict=True)):
            if number % 3 == 1:
                plot.deliver(self.table, dice.choice(batches)[:20])
                plot.run(day, store=STORES[1])
            plot.deliver(self.table, batch)
            plot.run(day, store=STORES[0])

    def permits(self, story: Sequence[Moment]) -> bool:
        """No store runs on another's batch."""
        pairs = pairwise(story)
        own = all(two.changes or one.run.params == two.run.params for one, two in pairs)
        return own and super().permits(story)

    def awkward(self, dice: Dice) -> Iterator[Story]:
        """First, stores whose names look alike. Each lists two products, and then drops one."""
        plot, name = Plot(), STORES[0]
        stores = [name, name.lower(), f"{name} ", name[:4], "Harb%", "O'Brien Street", ""]
        for day, products in ((PLAIN_DAY, PRODUCTS[:2]), (PLAIN_DAY + DAY, PRODUCTS[1:3])):
            for store in stores:
                plot.deliver(self.table, [dice.row(self.table, product=p) for p in products])
                plot.run(day, store=store)
        yield plot.story
        yield from super().awkward(dice)


def whose_menu(entry: Entry, scene: Scene) -> str:
    if entry.key[0] != scene.run.param("store"):
        return "other-stores"
    return "gone" if by_change(entry, scene) == "gone" else "listed"


MENUS = Keyed(Table("menus", MENU_COLUMNS), ("store", "product"), whose_menu)


def menus(scene: Scene) -> State:
    store, earlier = scene.run.param("store"), MENUS.earlier(scene)
    since = {row.product: row.listed_on for row in earlier if row.store == store}
    own = [
        MENUS.table.row(store, *row, since.get(row.product, scene.run.start.date()))
        for row in scene.sources["stg_menu"]
    ]
    return {"menus": [row for row in earlier if row.store != store] + own}


ONE_STORES_MENU = Exercise(
    id="one-stores-menu",
    unit=4,
    title="Sync one store's menu, and only that",
    world=StoreMenus((STG_MENU,), (MENUS.table,), ("product",), dated=True),
    model=menus,
    promises=(
        MENUS.promise("listed", "The store lists the batch's products, each with its first date"),
        MENUS.promise("gone", "A product that is not in the batch leaves the store's menu"),
        MENUS.promise("other-stores", "Other stores' menus are untouched", 3),
        crash_promise(),
    ),
    starter="""\
MERGE INTO menus AS t
USING stg_menu AS s ON t.store = $store AND t.product = s.product
WHEN MATCHED THEN UPDATE SET price = s.price
WHEN NOT MATCHED THEN
    INSERT (store, product, price, listed_on) VALUES ($store, s.product, s.price, DATE '{{ ds }}')
WHEN NOT MATCHED BY SOURCE THEN DELETE;""",
    hints=(
        "Which target rows does no source row match? Think of the other stores.",
        "A condition in `ON` does not hide the other stores' rows. It only makes them unmatched, "
        "and so hands them to the last clause.",
        "Write `WHEN NOT MATCHED BY SOURCE AND t.store = $store THEN DELETE`.",
    ),
)

# tier-history

MEMBER = (key("member_id"), text("tier", ("bronze", "silver", "gold"), nullable=True))
STG_MEMBERS = Table("stg_members", MEMBER, unique=("member_id",), batch=True)
SPAN = (Column("valid_from", "DATE"), Column("valid_to", "DATE"))


class Replays(Deliveries):
    """Each day has one batch. Days first run in order, and any may be replayed afterwards."""

    def send(self, plot: Plot, dice: Dice, batches: Sequence[Batch], days: list[datetime]) -> None:
        for number in range(len(batches)):
            replays = [number] * (number % 3 == 1) + [number - 1, number - 2][: number % 2 * 2]
            for each in [number, *(n for n in replays if n >= 0 and number < 6)]:
                plot.deliver(self.table, batches[each])
                plot.run(days[each])

    def awkward(self, dice: Dice) -> Iterator[Story]:
        """First, one member alone, so that some days bring no news. Then every day again."""
        plot, tiers = Plot(), ("bronze", "bronze", "gold", None, None, "gold", "bronze")
        for number in [*range(len(tiers))] * 2:
            plot.deliver(self.table, [self.table.row(1, tiers[number])])
            plot.run(PLAIN_DAY + number * DAY)
        yield plot.story
        yield from super().awkward(dice)

    def permits(self, story: Sequence[Moment]) -> bool:
        sent: dict[datetime, Batch] = {}
        for _, run, _, sources in story:
            batch = sources[self.table.name]
            if run.start not in sent and run.start < max(sent, default=run.start):
                return False
            if diff(sent.setdefault(run.start, batch), batch):
                return False
        return super().permits(story)


def is_replay(scene: Scene) -> bool:
    return any(earlier.run.start > scene.run.start for earlier in scene.earlier())


def what_happens(entry: Entry, scene: Scene) -> str:
    if is_replay(scene):
        return "replay"
    opened = [row.tier for row in entry.now if row not in entry.was and not row.valid_to]
    return "returns" if any(row.tier in opened for row in entry.was) else "history"


HISTORY = Keyed(Table("tier_history", MEMBER + SPAN), ("member_id",), what_happens)


def tier_history(scene: Scene) -> State:
    day, rows = scene.run.start.date(), HISTORY.earlier(scene)
    current = {(row.member_id, row.tier) for row in rows if not row.valid_to}
    batch = [] if is_replay(scene) else scene.sources["stg_members"]
    news = {member: tier for member, tier in batch if (member, tier) not in current}
    kept = [r._replace(valid_to=day) if r.member_id in news and not r.valid_to else r for r in rows]
    return {"tier_history": kept + [HISTORY.table.row(*new, day, None) for new in news.items()]}


TIER_HISTORY = Exercise(
    id="tier-history",
    unit=4,
    title="A history that survives a replay",
    world=Replays((STG_MEMBERS,), (HISTORY.table,), ("member_id",), dated=True),
    model=tier_history,
    promises=(
        HISTORY.promise("history", "A new tier closes the open row and opens another"),
        HISTORY.promise("returns", "A tier that comes back gets a new row too", 2),
        HISTORY.promise("replay", "Replaying an earlier day changes nothing", 2),
        crash_promise(),
    ),
    starter="""\
BEGIN;

UPDATE tier_history AS t SET valid_to = DATE '{{ ds }}'
FROM stg_members AS s
WHERE t.member_id = s.member_id AND t.valid_to IS NULL
  AND t.tier IS DISTINCT FROM s.tier;

INSERT INTO tier_history
SELECT member_id, tier, DATE '{{ ds }}', NULL
FROM stg_members AS s
WHERE NOT EXISTS (
    SELECT * FROM tier_history AS t
    WHERE t.member_id = s.member_id AND t.tier IS NOT DISTINCT FROM s.tier
);

COMMIT;""",
    hints=(
        "There is a fault in each statement. Should a closed row stop an insert? And should "
        "Monday's batch close a row that opened on Tuesday?",
        "Close an open row only if it began before this run's day. Then insert for exactly those "
        "members who are left with no open row.",
        "Add `AND t.valid_from < DATE '{{ ds }}'` to the `UPDATE`. In the `NOT EXISTS`, replace "
        "the comparison of tiers with `t.valid_to IS NULL`.",
    ),
)

EXERCISES = (FIRST_UPSERT, NULL_IN_THE_KEY, LATEST_ORDER, ONE_STORES_MENU, TIER_HISTORY)

"""Unit 07, backfills."""

from collections import Counter

from runtwice.checker.exercise import Exercise
from runtwice.checker.promise import Promise, Scene, as_modelled, crash_promise
from runtwice.exercises.worlds.prices import DAILY_REVENUE, Prices
from runtwice.exercises.worlds.slices import Slice, on_the_day
from runtwice.plumbing.diff import Row


def revenue(scene: Scene) -> list[Row]:
    day = scene.run.start.date()
    units: Counter[int] = Counter()
    for sale in scene.sources["sales"]:
        if sale.sale_date == day:
            units[sale.product_id] += sale.quantity
    history = sorted(scene.sources["prices"], key=lambda row: row.valid_from)
    price = {row.product_id: row.price for row in history if row.valid_from <= day}
    return [
        DAILY_REVENUE.row(day, product, total * price[product] if product in price else None)
        for product, total in units.items()
    ]


REVENUE_DAY = Slice("daily_revenue", revenue, on_the_day("sale_date"))
day_is_right = as_modelled("daily_revenue", REVENUE_DAY.holds)
one_row_each = as_modelled("daily_revenue", REVENUE_DAY.holds, ("sale_date", "product_id"))


REVENUE_AS_OF = Exercise(
    id="revenue-as-of",
    unit=7,
    title="Revenue at the price of the day",
    world=Prices(),
    model=REVENUE_DAY.model,
    promises=(
        Promise("products", "The day has one row for each product sold", one_row_each),
        REVENUE_DAY.rest(),
        Promise(
            "as-of", "Revenue uses that day's price, or is NULL if there was none", day_is_right, 4
        ),
        crash_promise(),
    ),
    starter="""\
BEGIN;

DELETE FROM daily_revenue WHERE sale_date = '{{ ds }}';

INSERT INTO daily_revenue
SELECT sale_date, product_id, sum(quantity * price)
FROM sales
LEFT JOIN (
    SELECT product_id, arg_max(price, valid_from) AS price FROM prices GROUP BY product_id
) USING (product_id)
WHERE sale_date = '{{ ds }}'
GROUP BY sale_date, product_id;

COMMIT;""",
    hints=(
        "The starter takes each product's newest price. Newest as seen from when?",
        "A price that starts after the run's day must play no part, even if it is in the table.",
        "Add `WHERE valid_from <= '{{ ds }}'` to the subquery on `prices`.",
    ),
)

EXERCISES = (REVENUE_AS_OF,)

"""Write the files of Kettle & Crumb, a fictional café chain. Run: python data/make.py"""

import csv
import sys
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

STORES = [("Harbour", "Saltby", 24), ("Market", "Saltby", 12), ("O'Brien Street", "Wenmouth", 30)]

# Lesson 02 needs sales at awkward times: on the hour, and in an hour's last second.
PLANTED = [
    "2026-03-06 09:00:00",
    "2026-03-06 09:20:00",
    "2026-03-06 10:00:00",
    "2026-03-06 10:35:00",
    "2026-03-06 11:59:59.5",
]

# Lesson 06 runs its loads every half hour. These are minutes after 09:00: writes that are still
# uncommitted at a run, with how long they take, and the prompt ones that overtake them.
SLOW = {26: 6, 52: 11, 71: 55, 137: 16}
PROMPT = [29, 59, 89, 119, 149]


def sales() -> list[tuple[int, datetime, str, str]]:
    dice = Random(2026)
    times = [datetime.fromisoformat(time) for time in PLANTED]
    for day in range(1, 32):
        hours = range(12, 20) if day == 6 else range(7, 20)
        for hour in dice.sample(hours, 3 if day <= 3 else dice.randint(3, 5)):
            times.append(datetime(2026, 3, day, hour) + timedelta(minutes=dice.randint(1, 59)))
    return [
        (number, time, STORES[number % 3][0], f"{dice.randrange(500, 1500, 10) / 100:.2f}")
        for number, time in enumerate(sorted(times), 101)
    ]


def order_writes() -> list[tuple[int, str, datetime, datetime, datetime]]:
    """A morning of the web shop, with the lateness that real feeds have.

    Some orders reach the database long after they were placed, and about one in five is revised.
    Nearly every write is visible at once, a few take minutes, and one takes far longer.
    """
    dice, minute = Random(6), timedelta(minutes=1)
    opening, writes = datetime(2026, 3, 2, 9), []
    free = [at for at in range(1, 175) if at not in [*SLOW, *PROMPT]]
    for order_id, at in enumerate(sorted([*dice.sample(free, 26), *SLOW, *PROMPT]), 1):
        stamp = opening + at * minute
        placed = stamp - dice.choice((0, 0, 0, 0, 2, 25, 40, 150)) * minute
        writes.append((order_id, "placed", placed, stamp, stamp + SLOW.get(at, 0) * minute))
        if at < 120 and at not in SLOW and dice.random() < 0.3:
            paid = stamp + dice.randint(20, 55) * minute
            writes.append((order_id, "paid", placed, paid, paid))
    return sorted(writes, key=lambda write: write[4])


def tills() -> dict[str, list[tuple[object, ...]]]:
    """A week of a till's files. They drift as real feeds do: a little at a time, unannounced."""
    dice, files = Random(8), {}
    headers = {
        2: "sale_id sold_on store quantity amount",
        3: "sale_id sold_on store quantity amount channel",
        4: "sale_id sold_on store amount quantity",
        5: "sale_id sold_on store_name amount",
        6: "sale_id sold_on store quantity amount",
    }
    for day, header in headers.items():
        rows = [
            {
                "sale_id": 100 * day + number,
                "sold_on": f"2026-03-{day:02}",
                **dict.fromkeys(("store", "store_name"), STORES[number % 3][0]),
                "quantity": dice.randint(1, 3),
                "amount": f"{dice.randrange(500, 1500, 10) / 100:.2f}",
                "channel": dice.choice(("till", "app")),
            }
            for number in range(1, 7 if day == 6 else 4)
        ]
        if day == 6:  # the columns are back, and now the values drift
            faults = ("sold_on", "06/03/26"), ("sold_on", ""), ("quantity", 2.6), ("store", "Quay")
            for row, (name, value) in zip(rows[2:], faults, strict=True):
                row[name] = value
        names = header.split()
        files[f"till-03-{day:02}.csv"] = [tuple(names), *(tuple(r[n] for n in names) for r in rows)]
    return files


def write(folder: Path) -> None:
    files = {
        "stores.csv": [("store", "town", "seats"), *STORES],
        "sales.csv": [("sale_id", "sold_at", "store", "amount"), *sales()],
        "order_writes.csv": [
            ("order_id", "status", "placed_at", "updated_at", "visible_at"),
            *order_writes(),
        ],
    }
    for name, rows in (files | tills()).items():
        # One file has been through a spreadsheet.
        encoding, end = ("utf-8-sig", "\r\n") if name == "till-03-02.csv" else ("utf-8", "\n")
        with (folder / name).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, lineterminator=end).writerows(rows)


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

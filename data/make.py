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


def write(folder: Path) -> None:
    files = {
        "stores.csv": [("store", "town", "seats"), *STORES],
        "sales.csv": [("sale_id", "sold_at", "store", "amount"), *sales()],
    }
    for name, rows in files.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)

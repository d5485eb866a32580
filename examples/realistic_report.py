"""Makes four months of a customer table, and its report: `python realistic_report.py FOLDER`.

The README's picture is the top of that page. The table has quiet weekends, a missed night, and a
day on which a faulty extract changed the tier of many customers.
"""

import datetime
import random
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow
import zipchain

CITIES = ["Beijing", "Shanghai", "Shenzhen", "Chengdu", "Wuhan", "Xian", "Hangzhou"]
TIERS = ["basic", "silver", "gold"]
MISSED, FAULTY = 47, 88


def main(folder: Path) -> None:
    draw = random.Random(1)
    values: dict[str, Callable[[], str]] = {
        "points": lambda: str(draw.randrange(5000)),
        "tier": lambda: draw.choice(TIERS),
        "city": lambda: draw.choice(CITIES),
        "phone": lambda: f"138{draw.randrange(10**8):08}",
    }
    table = zipchain.create(folder / "customers", key="id")
    customers: list[dict[str, str]] = []
    for number in range(120):
        date = datetime.date(2025, 1, 1) + datetime.timedelta(number)
        count = round(draw.gauss(250 if date.weekday() > 4 else 420, 40))
        changed = draw.sample(customers, 3000 if number == FAULTY else count) if number else []
        for row in changed:
            [column] = ["tier"] if number == FAULTY else draw.choices(list(values), [12, 3, 3, 1])
            row[column] = values[column]()
        for _ in range(count // 4 if number else 50_000):
            row = {"id": str(len(customers))} | {name: make() for name, make in values.items()}
            customers.append(row)
            changed.append(row)
        if number != MISSED:
            table.apply(pyarrow.Table.from_pylist(changed), date=date, kind="changes")
    table.report(folder / "customers.html")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

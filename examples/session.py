"""Polars in and out: what each order's customer was when they ordered."""

from datetime import date

import polars as pl
import zipchain

customers = zipchain.create("customers", key="id")
january = pl.DataFrame({"id": [1, 2], "tier": ["basic", "basic"]})
customers.apply(january, date=date(2022, 1, 1), kind="snapshot")
customers.apply(pl.DataFrame({"id": [2], "tier": ["gold"]}), date=date(2022, 2, 1), kind="changes")

orders = pl.DataFrame({"id": [2, 2], "day": [date(2022, 1, 31), date(2022, 2, 1)], "sum": [10, 25]})
joined = pl.DataFrame(customers.join(orders, at="day"))
print(joined.group_by("tier").agg(pl.sum("sum")).sort("tier").rows())

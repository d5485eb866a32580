"""All that can happen to a table, and its rows in a form that compares any two readers."""

import datetime
from decimal import Decimal
from pathlib import Path

import zipchain
from pyiceberg.table import StaticTable

from support.program import day


def plain(value):
    """Readers give a struct as a dict or a tuple, and a map as a dict or a list of pairs."""
    if isinstance(value, dict):
        return sorted(map(plain, value.values()), key=repr)
    if isinstance(value, tuple):
        return plain(dict(enumerate(value)))
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC)
    return bytes(value) if isinstance(value, bytearray) else value


def plain_rows(rows):
    return sorted(([plain(value) for value in row] for row in rows), key=repr)


def arrow_rows(table):
    """With the columns in the order of their names."""
    rows = table.select(sorted(table.column_names)).to_pylist(maps_as_pydicts="strict")
    return plain_rows(row.values() for row in rows)


def history(table="t", **options):
    return arrow_rows(zipchain.open(table).read(**options).to_arrow())


def by_path(folder="out"):
    return StaticTable.from_metadata(str(Path(folder).absolute()))


def life(z):
    """Makes the table `t` and yields after each step, with its name."""

    def rows(keys, value, more=""):
        return "".join(f"{key},{value},{key},{key}.25{more}\n" for key in keys)

    header = "id,city,visits,paid\n"
    z("init t --key id --types", "id:int,visits:int,paid:decimal(6,2)")
    z.load(1, header + rows(range(1, 200), "北京"), "--snapshot")
    yield "the first load"
    for number in range(3, 23):
        z.load(number, header + rows(range(number, 230, 90), f"day {number}"))
        yield "a day"
    z.load(23, header + rows([1, 2], "one"))
    z.load(24, header + rows([2, 3], "two"))
    yield "two days"
    z.load(2, header + rows([3, 4, 500], "late"))
    yield "a late day"
    z.load(5, header + rows([5, 6], "mended"), "--changes --replace")
    yield "a replaced day"
    z(f"rollback t --to {day(10)}")
    yield "a rollback"
    z("restore t --commit 25")
    yield "corrections"
    z("rename t city town")
    yield "a renamed column"
    wider = zipchain.open("t").read(current=True, key_value=[7, 8], select="id,town").to_arrow()
    wider = wider.select(["id", "town"]).append_column("visits", [[2**40, 1]])
    wider = wider.append_column("paid", [[Decimal("123456789.25"), None]])
    wider = wider.append_column("tier", [["gold", None]])
    zipchain.open("t").apply(wider, date=day(30), kind="changes", evolve=True)
    z("compact t")
    yield "evolved columns"

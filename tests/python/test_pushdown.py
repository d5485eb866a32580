"""Random conditions give what DuckDB gives on a full read, however they reach the table."""

import datetime
import decimal
import random

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import zipchain
from support.program import day

NAN = float("nan")
LONG = "x" * 70  # longer than the bounds in a file's statistics
VALUES = {
    "id": list(range(12)),
    "shop": ["a", "b"],
    "n": [-3, 0, 1, 2, 70_000],
    "ratio": [NAN, -0.0, 0.0, 0.1, 1.5, float("inf")],
    "town": ["", "Xi'an", "xian", "北京", "007", "7", LONG + "a", LONG + "b"],
    "paid": [decimal.Decimal(text) for text in ("-1.50", "0.00", "12.34")],
    "seen": [datetime.datetime(2022, 1, 1, hour, 0, 0, hour) for hour in (0, 12)],
    "vip": [True, False],
    "tiny": [-128, 0, 1, 127],
    "small": [-300, 2, 300],
    "single": [NAN, -1.5, 0.25],
    "born": [datetime.date(1969, 12, 31), datetime.date(2022, 1, 1)],
    "code": ["10", "9"],
}
TYPES = {"n": pa.int32(), "paid": pa.decimal128(6, 2), "code": pa.string()}
TYPES |= {"tiny": pa.int8(), "small": pa.int16(), "single": pa.float32()}
DATES = [datetime.date.fromisoformat(text) for text in (*map(day, range(9)), "9999-12-31")]


def load(table, draw, number, names, **flags):
    keys = draw.sample([(id, shop) for id in VALUES["id"] for shop in "ab"], 9)
    columns = dict(zip(("id", "shop"), zip(*keys, strict=True), strict=True))
    for name in names:
        # A load of few values gives statistics that can exclude it.
        own = "town" if name == "city" else name
        choices = draw.sample([*VALUES[own], None], 2)
        values = [draw.choice(choices) for _ in keys]
        columns[name] = pa.array(values, TYPES.get(own) or pa.array(VALUES[own]).type)
    table.apply(pa.table(columns), date=day(number), kind="changes", evolve=True, **flags)


@pytest.fixture(params=range(4))
def draw(request):
    return random.Random(request.param)


@pytest.fixture
def table(z, draw):
    """It has gained, renamed and retyped columns, and has been corrected."""
    table = zipchain.create("t", key="id,shop", types="n:int,code:int,tiny:tinyint,small:smallint")
    for number in (1, 2, 3):
        load(table, draw, number, ["n", "ratio", "city", "code", "tiny", "small"])
    table.rename("city", "town")
    table.alter(type="n:bigint,code:string")
    if draw.random() < 0.5:
        table.compact()
    for number in (5, 7, 2, 4):
        load(table, draw, number, list(VALUES)[2:], replace=True)
    return table


def literal(value):
    return "'" + str(value).replace("'", "''") + "'"


def any_comparison(draw):
    """Gives it as SQL, which `where` understands too, and as an expression of Polars."""
    name, values = draw.choice([*VALUES.items(), ("start_date", DATES), ("end_date", DATES)])
    column, value, some = polars.col(name), draw.choice(values), draw.sample(values, 2)
    listed = ", ".join(map(literal, some))
    return draw.choice(
        [
            (f"{name} = {literal(value)}", column == value),
            (f"{name} != {literal(value)}", column != value),
            (f"{name} < {literal(value)}", column < value),
            (f"{name} <= {literal(value)}", column <= value),
            (f"{name} > {literal(value)}", column > value),
            (f"{name} >= {literal(value)}", column >= value),
            (f"{name} IN ({listed})", column.is_in(some)),
            (f"{name} NOT IN ({listed})", ~column.is_in(some)),
            (f"{name} IS NULL", column.is_null()),
            (f"{name} IS NOT NULL", column.is_not_null()),
        ]
    )


def any_conditions(draw):
    for _ in range(150):
        parts = [any_comparison(draw) for _ in range(draw.randint(1, 2))]
        if draw.random() < 0.15:
            key = (polars.col("id").is_in([1, 2, 3])) & (polars.col("shop") == "a")
            parts.append(("id IN (1, 2, 3) AND shop = 'a'", key))
        yield " AND ".join(text for text, _ in parts), [test for _, test in parts]


def versions(rows):
    found = pa.table(rows).select(["id", "shop", "start_date"]).to_pylist()
    return sorted(tuple(row.values()) for row in found)


def test_where_and_dataset_give_what_duckdb_gives_on_a_full_read(table, draw):
    connection = duckdb.connect()
    connection.register("rows", table.read().to_arrow())
    connection.register("lazy", table.dataset())
    connection.execute("CREATE TABLE whole AS FROM rows")
    matched = 0
    for text, _ in any_conditions(draw):
        expected = versions(connection.sql(f"FROM whole WHERE {text}"))
        assert versions(table.read(where=text, select="id,shop")) == expected, text
        query = f"SELECT id, shop, start_date FROM lazy WHERE {text}"
        assert versions(connection.sql(query)) == expected, text
        matched += bool(expected)
    assert matched > 50


def test_scan_polars_gives_what_polars_gives_on_a_full_read(table, draw):
    whole, lazy = polars.DataFrame(table.read()), table.scan_polars()
    for text, tests in any_conditions(draw):
        given = lazy.filter(tests).select("id", "shop", "start_date").collect()
        assert versions(given) == versions(whole.filter(tests)), text


@pytest.mark.parametrize("draw", [0], indirect=True)
def test_a_limit_of_polars_keeps_its_place_before_or_after_a_filter(table):
    test = polars.col("id") > 5
    frames = table.scan_polars(sort=True), polars.DataFrame(table.read(sort=True)).lazy()
    for query in (lambda rows: rows.head(40).filter(test), lambda rows: rows.filter(test).head(5)):
        given, expected = (versions(query(frame).collect()) for frame in frames)
        assert given == expected != []


@pytest.mark.parametrize("draw", [0], indirect=True)
def test_what_cannot_be_handed_down_is_still_applied(table):
    whole, dataset = table.read().to_arrow(), table.dataset()
    test = (pc.field("n") + 1 > 2) | (pc.utf8_length(pc.field("town")) == 2)
    assert 0 < dataset.count_rows(test) == whole.filter(test).num_rows < whole.num_rows
    assert versions(dataset.filter(test).to_table()) == versions(whole.filter(test))
    lazy = table.scan_polars().filter(polars.col("town").str.contains("an"))
    expected = whole.filter(pc.match_substring(pc.field("town"), "an"))
    assert versions(lazy.collect()) == versions(expected) != []
    assert duckdb.sql("SELECT count(*) FROM (FROM dataset LIMIT 3)").fetchall() == [(3,)]


@pytest.mark.parametrize("draw", [0], indirect=True)
def test_a_query_hands_down_its_columns_and_its_filter(table, monkeypatch):
    dataset, lazy, calls = table.dataset(), table.scan_polars(), []
    call = zipchain.table.call
    monkeypatch.setattr(
        zipchain.table, "call", lambda *given: calls.append(given[1]) or call(*given)
    )
    duckdb.from_arrow(dataset).filter("id = 3 AND paid > 1").select("n").fetchall()
    lazy.filter(polars.col("id") == 3, polars.col("paid") > 1).select("n").collect()
    assert len(calls) == 2
    for flags in calls:
        assert flags["select"] == ["id", "n", "paid"]
        assert sorted(flags["where"].split(" AND ")) == ["\"id\" = '3'", "\"paid\" > '1.00'"]


@pytest.mark.parametrize("draw", [0], indirect=True)
@pytest.mark.parametrize(
    "flags",
    [
        {"as_of": day(3), "with_": ["version", "loaded_at"]},
        {"select": "id,shop,n", "collapse": True},
        {"sort": True, "limit": 20},
        {"every": "day", "from_": day(2), "to": day(4), "where": "shop = 'a'"},
    ],
)
def test_a_dataset_takes_the_arguments_of_read_and_stays_at_its_commit(table, draw, flags):
    whole, dataset = table.read(**flags).to_arrow(), table.dataset(**flags)
    load(table, draw, 3, list(VALUES)[2:], replace=True)
    for name in whole.column_names[0], whole.column_names[-1]:
        query = f"SELECT {name} FROM rows WHERE id > 2 ORDER BY ALL"
        given = pa.table(duckdb.from_arrow(dataset).query("rows", query))
        assert given == pa.table(duckdb.from_arrow(whole).query("rows", query))
        assert given.num_rows > 0

"""Flink SQL writes the changes of a query to files, which have neither a time nor a position."""

import json
from decimal import Decimal

import pytest
from support import servers
from support.program import write

FORMATS = ["debezium", "canal", "maxwell"]
# Flink drops a decimal's last zeros, and so spells the first two as 1.2E+3 and 1E+1.
PRICES = ["1200.00", "10.00", "2.50", "0.00", "99.99"]
# The HAVING takes out 10.00, which has one order more than the others, at the very end.
ORDERS = [*PRICES * 30, "10.00"]
QUERY = "SELECT price, COUNT(*), MAX(id) FROM orders GROUP BY price HAVING COUNT(*) <= 30"
RESULT = [("0.00", 30, 148), ("2.50", 30, 147), ("99.99", 30, 149), ("1200.00", 30, 145)]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Has a folder of part files for each format."""
    folder = tmp_path_factory.mktemp("flink")
    rows = (f'{{"id":{number},"price":{price}}}\n' for number, price in enumerate(ORDERS))
    orders = write(folder / "orders", "".join(rows))
    tables = [
        f"""CREATE TABLE {name} (price DECIMAL(10, 2), orders BIGINT, newest INT) WITH (
            'connector' = 'filesystem', 'path' = '{folder / name}', 'format' = '{name}-json',
            'sink.rolling-policy.file-size' = '1kb')"""
        for name in FORMATS
    ]
    source = f"""CREATE TABLE orders (id INT, price DECIMAL(10, 2)) WITH (
        'connector' = 'filesystem', 'path' = '{orders}', 'format' = 'json')"""
    inserts = "".join(f"INSERT INTO {name} {QUERY};" for name in FORMATS)
    job = f"EXECUTE STATEMENT SET BEGIN {inserts} END"
    with servers.java("flink", folder, source, *tables, job) as process:
        assert process.wait(300) == 0, (folder / "log").read_text()[-4000:]
    return folder


@pytest.mark.parametrize("number", range(len(FORMATS)))
def test_the_part_files_of_an_updating_query_give_its_result(z, written, number):
    """The format is given by its number, lest the closing lines count this as a test of it."""
    folder = written / FORMATS[number]
    # With more than ten files, the order of their names as text is not the order of writing.
    assert len(list(folder.glob("part-*"))) > 10
    z("init t --key price")
    z(f"apply t {folder} --date 2022-01-01 --changes --input-format {FORMATS[number]}")
    lines = z("read t --current --format jsonl").splitlines()
    rows = [json.loads(line, parse_float=Decimal) for line in lines]
    assert sorted((Decimal(row["price"]), row["orders"], row["newest"]) for row in rows) == [
        (Decimal(price), orders, newest) for price, orders, newest in RESULT
    ]

"""A method for each command."""

import dataclasses
import datetime
import inspect
import os
from pathlib import Path

import pyarrow as pa
import pytest
import zipchain
from support.declared import COMMANDS
from support.program import write
from support.values import DAY


def test_each_command_has_a_documented_method(z):
    others = {"init": zipchain.create, "audit": zipchain.audit, "import": zipchain.Table.import_}
    others |= {"run": zipchain.run, "status": zipchain.status}
    for command in COMMANDS:
        assert inspect.getdoc(
            others.get(command) or getattr(zipchain.Table, command.replace("-", "_"))
        )
    assert {"py.typed", "_core.pyi"} <= set(os.listdir(Path(zipchain.__file__).parent))


def test_the_methods_give_what_the_commands_print(z):
    table = zipchain.create("t", key=["id", "part"], types={"id": "int"}, open_end=None)
    write("in/dt=2022-01-01/0.csv", 'id,part,v\n1,"a,b",x\n')
    write("in/dt=2022-01-03/0.csv", 'id,part,v\n1,"a,b",y\n')
    days = []
    assert table.backfill(Path("in"), kind="changes", on_day=days.append).days == days
    assert table.read(key_value=(1, "a,b"), as_of=DAY, select="v").write("out.csv") == 1
    assert table.diff(DAY, "2022-01-03").to_arrow()["changed_columns"].to_pylist() == ["v"]
    joined = table.join(pa.table({"id": [1, 2], "part": ["a,b"] * 2, "at": [DAY] * 2}), at="at")
    assert (joined.to_arrow()["v"].to_pylist(), joined.unmatched) == (["x", None], 1)
    with pytest.raises(zipchain.Error, match="only once"):
        joined.to_arrow()
    assert table.publish("out", format="parquet").rows == 2
    assert table.sql("ddl", dialect="spark", location="out") == z(
        "sql t ddl --dialect spark --location out"
    )
    assert zipchain.audit("out", key="id,part", open_end=None).faults == []
    assert zipchain.create("u", key="id,part", open_end=None).import_(table.read()).opened == 2
    table.report("r.html")
    assert table.drop_load(DAY).removed == 1 and table.restore(2).committed
    assert table.rename("v", "w").committed and table.compact().committed
    assert table.vacuum(keep="0d").files
    assert [dataclasses.asdict(entry) for entry in table.log()] == z.json("log t")
    assert dataclasses.asdict(table.stats()) == z.json("stats t")
    assert dataclasses.asdict(table.verify()) == z.json("verify t")


def test_vacuum_takes_a_timedelta(table):
    table.apply(pa.table({"id": [1]}), date=DAY, kind="snapshot")
    stray = write("t/rows/0000000001-0.parquet", "left by a kill")
    os.utime(stray, (0, (datetime.datetime.now() - datetime.timedelta(31)).timestamp()))
    assert table.vacuum(keep=datetime.timedelta(32)).files == []
    assert table.vacuum(keep=datetime.timedelta(30)).files == ["rows/0000000001-0.parquet"]


def test_parts_batches_and_forgetting(z):
    table = zipchain.create("t", key="id", part_by="shard", overwrite="seen")
    rows = pa.table({"id": [1, 2, 3], "shard": [7, 7, None], "seen": ["a"] * 3, "v": [0] * 3})
    assert table.apply(rows, date=DAY, kind="snapshot", part=[7, None]).opened == 3
    assert table.drop_load(DAY, part=[None]).removed == 1
    later = rows.set_column(2, "seen", [["b"] * 3])
    assert table.apply(later, date="2022-01-02", kind="changes", batch="0900").overwritten == 2
    with pytest.raises(zipchain.WrongCallError):
        table.drop_load("2022-01-02", batch="")
    assert table.alter(compare="seen", remove=["v"], type={"id": "int"}).opened == 2
    assert table.expire("2022-01-02").removed == 2
    assert table.erase(1).removed == 1
    assert "vacuum" in table.erase(keys=pa.table({"id": [2]}), forever=True).left_to_do
    assert z.history() == ["3,,b,2022-01-02,9999-12-31"]


def test_a_night_and_its_questions(z):
    night = 'apply = { inputs = "{date}.csv", changes = true }'
    write("w.toml", f'[tables.t]\npath = "t"\ninit.key = "id"\n{night}')
    assert zipchain.run("w.toml", date=DAY).tables[0].reason == "missing_input"
    table = zipchain.open("t")
    with pytest.raises(zipchain.MissingInputError):
        table.apply("nowhere", date=DAY, kind="changes")
    write("2022-01-01.csv", "id,v\n1,a\n")
    assert zipchain.run("w.toml", date=DAY, only=["t"]).tables[0].loads[0].opened == 1
    assert dataclasses.asdict(zipchain.status("w.toml", expect=DAY)) == z.json(
        "status w.toml --expect 2022-01-01"
    )
    assert dataclasses.asdict(table.describe()) == z.json("describe t")
    assert table.changes(DAY, DAY).to_arrow()["change"].to_pylist() == ["added"]
    assert table.timeline(table).schema.names[:3] == ["id", "v", "t_v"]
    assert table.read(with_="version", collapse=True).to_arrow()["version"].to_pylist() == [1]
    facts = pa.table({"id": ["1"], "at": ["2020-01-01"]})
    assert table.join(facts, at="at", earliest=True).unmatched == 0
    zipchain.report("w.toml", "all.html")
    assert Path("all-tables/t.html").exists()


def test_a_config_file_gives_the_keywords_that_a_call_leaves_out(z):
    settings = (
        'key = ["id"]\ntypes = ["id:int", "v:int"]\ndelimiter = ";"\nchanges = true\nthreads = 1\n'
    )
    config = write(
        "c.toml", settings + "min-rows = 2\nreplace = true\n[read]\nlimit = 1\nformat = 'orc'\n"
    )
    table = zipchain.create("t", config=config)
    assert table.runtime.threads == 1
    assert table.apply(write("a.csv", "id;v\n1;1\n2;2\n"), date=DAY, config=config).opened == 2
    one = write("b.csv", "id;v\n3;3\n")
    with pytest.raises(zipchain.RefusedError, match="min_rows=2"):
        table.apply(one, date=DAY, config=config)
    assert table.apply(one, date=DAY, amend=True, min_rows=1, config=config).removed == 0
    assert table.read(config=config).to_arrow()["v"].type == pa.int32()
    assert table.publish("out", config=config).rows == 3
    for wrong in ({"part": 0}, {"output": "rows.csv"}):
        with pytest.raises(TypeError, match="has no option"):
            table.read(**wrong)

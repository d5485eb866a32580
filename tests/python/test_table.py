import dataclasses
import datetime
import inspect
import os
import signal
import threading
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import zipchain
from support import interface
from support.program import files_in, write
from support.values import EVERY_TYPE

DAY = datetime.date(2022, 1, 1)


@pytest.fixture
def table(z):
    return zipchain.create(Path("t"), key="id")


def many(rows, value=0):
    return duckdb.sql(
        f"SELECT range AS id, md5((range + {value})::VARCHAR) AS v FROM range({rows})"
    )


def test_duckdb_in_and_out(z):
    table = zipchain.create("users", key="id")
    table.apply(
        duckdb.sql("SELECT range AS id, 0 AS v FROM range(1000)"),
        date="2022-01-01",
        kind="snapshot",
    )
    history = zipchain.open("users").read()  # noqa: F841 (DuckDB finds it by its name)
    table.rollback("2021-01-01")
    for _ in range(2):
        assert duckdb.sql("SELECT count(*) FROM history").fetchall() == [(1000,)]


def test_four_libraries_give_the_same_load_and_take_the_rows(table):
    data = {"id": [1, 2], "v": ["张三", None], "tags": [["a"], []]}
    filtered = pd.DataFrame({name: [v[0], v[0], v[1], v[0]] for name, v in data.items()}).iloc[
        [2, 0, 1]
    ]
    frames = [pl.DataFrame(data), pa.table(data), filtered, duckdb.from_arrow(pa.table(data))]
    results = [table.apply(frame, date=DAY, kind="changes") for frame in frames]
    assert [result.committed for result in results] == [True, False, False, False]
    rows = table.read(sort=True)
    assert pa.table(rows)["v"].to_pylist() == pl.DataFrame(rows)["v"].to_list() == data["v"]
    assert rows.to_pandas()["id"].tolist() == pd.DataFrame.from_arrow(rows)["id"].tolist() == [1, 2]


def test_every_type_comes_back(table):
    table.apply(EVERY_TYPE, date=DAY, kind="snapshot")
    assert table.read(sort=True).to_arrow().select(EVERY_TYPE.column_names) == EVERY_TYPE


def test_each_command_has_a_documented_method(z):
    commands = interface.commands(z)
    others = {"init": zipchain.create, "audit": zipchain.audit, "import": zipchain.Table.import_}
    others |= {"run": zipchain.run, "status": zipchain.status}
    for command in set(commands) - {"completions"}:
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


def test_each_exit_code_has_its_exception_and_message(z, table):
    calls = [
        ("read nowhere", lambda: zipchain.open("nowhere")),
        ("read t --as-of soon", lambda: table.read(as_of="soon")),
        (
            "apply t nowhere --date 2022-01-01 --changes",
            lambda: table.apply("nowhere", date=DAY, kind="changes"),
        ),
    ]
    for code, (command, call) in enumerate(calls, 1):
        with pytest.raises(zipchain.Error) as raised:
            call()
        assert raised.value.exit_code == code
        assert z.fails(code, command) == f"zipchain: {raised.value}\n"
    with pytest.raises(TypeError, match="replce"):
        table.apply("in", date=DAY, kind="changes", replce=True)


def test_a_writer_that_always_loses_gives_up(table):
    def commit_first(_):
        table.restore(0)

    table.apply(many(1), date=DAY, kind="changes")
    with pytest.raises(zipchain.LostRaceError):
        zipchain.open("t", threads=1, progress=commit_first).apply(
            many(1), date="2022-01-02", kind="changes"
        )


def test_damage_met_while_streaming_raises_our_exception(table, tmp_path):
    table.apply(many(10), date=DAY, kind="changes")
    rows = table.read()
    next(tmp_path.glob("t/rows/*")).unlink()
    with pytest.raises(zipchain.FailedError, match="rows/"):
        rows.to_arrow()


def test_a_snapshot_that_is_read_once_may_exceed_the_memory_limit(z):
    table = zipchain.create("t", key="id", memory_limit="16MB")
    table.apply(many(1_200_000), date=DAY, kind="snapshot")
    once = pa.RecordBatchReader.from_stream(
        many(1_200_000).project("id, if(id % 1000 = 0, 'new', v) AS v")
    )
    assert table.apply(once, date="2022-01-02", kind="snapshot").opened == 1200
    assert table.verify().faults == []


@pytest.fixture
def ctrl_c():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_other_threads_run_and_ctrl_c_stops_the_work(table, ctrl_c):
    """Only a released GIL lets the other thread send the signal before the load commits."""
    begun = threading.Event()
    other = threading.Thread(target=lambda: begun.wait() and os.kill(os.getpid(), signal.SIGINT))
    other.start()
    data, before, stages = pa.table(many(3_000_000)), files_in("t"), []

    def follow(progress):
        stages.append(progress.stage)
        begun.set()

    with pytest.raises(KeyboardInterrupt):
        zipchain.open("t", progress=follow).apply(data, date=DAY, kind="snapshot")
    other.join()
    assert stages[0] == "reading input" and files_in("t") == before


def test_polars_categories_are_text(table):
    kinds = {"v": pl.Categorical, "w": pl.List(pl.Enum(["b"]))}
    table.apply(
        pl.DataFrame({"id": [1], "v": ["a"], "w": [["b"]]}, kinds | {"id": int}),
        date=DAY,
        kind="changes",
    )
    assert pl.DataFrame(table.read()).select("v", "w").rows() == [("a", ["b"])]


@pytest.mark.parametrize("ids", [[1, 2, 3], [1, 2, 4]])
def test_only_a_named_index_is_a_column(table, ids):
    frame = pd.DataFrame({"id": ids, "v": 0}, index=[4, 9, 2])
    frame.to_parquet("saved.parquet")
    table.apply(frame.set_index("id"), date=DAY, kind="snapshot")
    for same in (frame, frame.set_index("id", drop=False), "saved.parquet"):
        assert table.apply(same, date=DAY, kind="snapshot").unchanged == 3


def test_keys_come_in_any_collection(table):
    table.apply(pa.table({"id": ["1", "2", "None"]}), date=DAY, kind="snapshot")
    for keys in ({"1", "2"}, range(1, 3), pd.Series([1, 2]).unique(), pl.Series(["1", "2"])):
        assert sorted(table.read(key_value=keys).to_pandas().id) == ["1", "2"]
    for wrong in ({"key_value": [None]}, {"key_value": set()}, {"as_of": ""}):
        with pytest.raises(zipchain.WrongCallError):
            table.read(**wrong)


def test_floating_point_is_no_text_key(table):
    table.apply(pa.table({"id": ["1"]}), date=DAY, kind="snapshot")
    with pytest.raises(zipchain.RefusedError, match="floating point"):
        table.join(pd.DataFrame({"id": [1, None], "at": DAY}), at="at")
    with pytest.raises(zipchain.RefusedError, match="floating point"):
        table.apply(pa.table({"id": [1.0]}), date="2022-01-02", kind="changes")


def test_no_facts_keep_their_columns(table):
    table.apply(pa.table({"id": [1]}), date=DAY, kind="snapshot")
    none = pd.DataFrame({"id": [1], "paid": [DAY], "amount": [2]}).head(0)
    none.to_parquet("none.parquet")
    for facts in (none, "none.parquet", write("none.csv", "id,paid,amount\n")):
        assert list(table.join(facts, at="paid").to_pandas())[:3] == ["id", "paid", "amount"]


def test_vacuum_takes_a_timedelta(table):
    table.apply(pa.table({"id": [1]}), date=DAY, kind="snapshot")
    stray = write("t/rows/0000000001-0.parquet", "left by a kill")
    os.utime(stray, (0, (datetime.datetime.now() - datetime.timedelta(31)).timestamp()))
    assert table.vacuum(keep=datetime.timedelta(32)).files == []
    assert table.vacuum(keep=datetime.timedelta(30)).files == ["rows/0000000001-0.parquet"]


def test_a_diff_is_of_one_commit_however_often_it_is_read(table):
    table.apply(pa.table({"id": [1], "v": ["a"]}), date=DAY, kind="changes")
    rows = table.diff("2021-01-01", "2023-01-01")
    first = rows.to_arrow()
    table.apply(pa.table({"id": [2], "n": [5]}), date="2022-06-01", kind="changes", evolve=True)
    assert rows.to_arrow() == first and first.num_rows == 1


def test_facts_pass_through_a_join_in_types_that_no_table_stores(table):
    table.apply(pa.table({"id": [1], "v": ["a"]}), date=DAY, kind="changes")
    at, took = pa.array([1700000000123456789], "timestamp[ns]"), pa.array([5], "duration[s]")
    facts = pa.table({"id": [1], "at": at, "took": took})
    for given in (facts, facts.append_column("pair", pa.array([[1, 2]], pa.large_list(took.type)))):
        for unordered in (False, True):
            joined = table.join(given, at="at", unordered=unordered).to_arrow()
            assert joined.select(given.column_names) == given and joined["v"].to_pylist() == ["a"]


def test_an_unordered_join_gives_the_facts_as_their_versions_come(table):
    table.apply(pa.table({"id": [1, 2], "v": ["a", "b"]}), date=DAY, kind="changes")
    joined = table.join(pa.table({"id": [3, 2, 1, 2], "at": [DAY] * 4}), at="at", unordered=True)
    assert (joined.to_arrow()["v"].to_pylist(), joined.unmatched) == (["a", "b", "b", None], 1)


@pytest.mark.parametrize(
    ("old", "new"), [(pa.scalar(2.0**24, "float"), 2.0**24 + 1), (2.0**53, 2**53 + 1)]
)
def test_a_number_that_its_column_would_round_is_refused(table, old, new):
    table.apply(pa.table({"id": [1], "v": [old]}), date=DAY, kind="changes")
    with pytest.raises(zipchain.RefusedError, match="does not fit"):
        table.apply(pa.table({"id": [1], "v": [new]}), date="2022-06-01", kind="changes")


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


def test_a_config_file_gives_the_keywords_that_a_call_leaves_out(z):
    settings = 'key = ["id"]\ntypes = ["id:int", "v:int"]\ndelimiter = ";"\nchanges = true\n'
    config = write("c.toml", settings + "min-rows = 2\nreplace = true\n[read]\nlimit = 1\n")
    table = zipchain.create("t", config=config)
    assert table.apply(write("a.csv", "id;v\n1;1\n2;2\n"), date=DAY, config=config).opened == 2
    one = write("b.csv", "id;v\n3;3\n")
    with pytest.raises(zipchain.RefusedError, match="--min-rows"):
        table.apply(one, date=DAY, config=config)
    assert table.apply(one, date=DAY, amend=True, min_rows=1, config=config).removed == 0
    assert table.read(config=config).to_arrow()["v"].type == pa.int32()
    assert table.publish("out", config=config).rows == 3
    with pytest.warns(UserWarning, match="the table's is 'id'"):
        table.read(config=write("other.toml", 'key = ["v"]'))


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

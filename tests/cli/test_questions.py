"""Timelines and derived columns, beyond what the model test covers."""

import pyarrow.parquet as pq


def test_a_timeline_of_three_tables_of_two_grains(z):
    z("init t --key id --types shop:int")
    z.load(1, "id,shop,name\n1,7,Li\n2,,Wu\n")
    z("init shops --key code --types code:bigint")
    z.load(2, "code,name\n7,North\n", table="shops")
    z("init visits --key id --grain timestamp")
    z("apply visits - --changes --date", "2022-01-02 12:00", given="id,page\n1,home\n")
    assert z("timeline t shops visits --on shop,id").splitlines() == [
        "id,shop,name,shops_name,page,start_time,end_time",
        "1,7,Li,,,2022-01-01 00:00:00,2022-01-02 00:00:00",
        "1,7,Li,North,,2022-01-02 00:00:00,2022-01-02 12:00:00",
        "1,7,Li,North,home,2022-01-02 12:00:00,9999-12-31 00:00:00",
        "2,,Wu,,,2022-01-01 00:00:00,9999-12-31 00:00:00",
    ]
    z.fails(2, "timeline t shops", saying=["--on", "'code'"])
    z.fails(3, "timeline t shops --on name", saying=["'name'", "bigint"])
    z("expire shops --before 2022-01-02")
    assert z("timeline t shops --on shop").split()[1] == "1,7,Li,North,2022-01-02,9999-12-31"


def test_a_derived_column_gives_way_to_one_of_the_table(z):
    z("init t --key id")
    z.load(1, "id,version\n1,a\n")
    assert z("read t --with version").split() == [
        "id,version,start_date,end_date,zc_version",
        "1,a,2022-01-01,9999-12-31,1",
    ]
    z("publish t out --format parquet --layout flat")
    z("publish t out --with version,is_current")
    assert pq.read_table("out").select([1, 4, 5]).to_pylist() == [
        {"version": "a", "zc_version": 1, "is_current": True}
    ]
    assert "`is_current` boolean" in z("sql t ddl --dialect hive --location out")

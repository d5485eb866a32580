"""The guide, by names alone: Hive writes the tables, and Hive and Spark query what is published."""

import re
from contextlib import ExitStack
from functools import partial

import pytest
from support import engines
from support.catalogs import hive_table, metastore_process
from support.kerberos import REALM, kdc, write_site
from support.pages import play
from support.program import ROOT
from support.servers import INSTALLED

HIVES = {
    23: partial(engines.open_old_hive, "hive23"),
    31: partial(engines.open_old_hive, "hive31"),
    40: engines.open_hive,
}
# Spark's own client makes calls that version 4 no longer has.
SPARK_FOR_4 = {"spark.sql.hive.metastore.version": "4.0.1"}
PRINCIPAL = f"hive/localhost@{REALM}"


def secure(folder, protection):
    settings = {"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": protection}
    write_site(folder / "conf/core-site.xml", settings)


def kerberos_metastore(realm, folder, protection):
    secure(folder, protection)
    settings = f"""metastore.sasl.enabled=true metastore.kerberos.principal={PRINCIPAL}
        metastore.kerberos.keytab.file={realm.folder}/keytab"""
    flags = [realm.java_flag, *(f"-D{one}" for one in settings.split())]
    return metastore_process(40, folder, flags=flags)


def play_guide(started, version, site, new_folder, monkeypatch, prepare=lambda _: None):
    conf = new_folder("conf")
    write_site(conf / "hive-site.xml", site)
    monkeypatch.setenv("HIVE_CONF_DIR", str(conf))
    folders = new_folder("hive"), new_folder("spark")
    for folder in folders:
        prepare(folder)
    hive = started.enter_context(HIVES[version](folders[0], more=site))
    more = {f"spark.hadoop.{name}": value for name, value in site.items()}
    more["spark.driver.extraClassPath"] = f"{folders[1]}/conf"
    if version == 40:
        jars = (INSTALLED / "hive.classpath").read_text()
        more |= SPARK_FOR_4 | {"spark.sql.hive.metastore.jars": jars}
    spark = started.enter_context(engines.open_spark(folders[1], more=more))
    queries = []

    def run_sql(block):
        rows = hive(block)
        if block.startswith("SELECT"):
            queries.append(block)
            assert spark(block) == rows
        # Under Kerberos a job that has a reducer needs Hadoop's native library.
        if block.startswith("SELECT") and "hive.metastore.sasl.enabled" not in site:
            assert hive(re.sub("SELECT .* FROM", "SELECT count(*) FROM", block)) == [str(len(rows))]
        return rows

    play(ROOT / "docs/moving-from-hive.md", run_sql)
    assert len(queries) == 2
    assert hive("SHOW PARTITIONS dws.user_his") == [
        f"dt={day}" for day in ("2022-01-01", "2022-01-03", "2022-01-04", "9999-12-31")
    ]
    return hive, spark


@pytest.mark.parametrize("version", HIVES, ids=lambda version: f"metastore{version}")
def test_the_classic_job(z, version, tmp_path_factory, monkeypatch):
    with ExitStack() as started:
        port = started.enter_context(metastore_process(version, tmp_path_factory.mktemp("store")))
        uri = f"thrift://127.0.0.1:{port}"
        site = {"hive.metastore.uris": uri}
        hive, spark = play_guide(started, version, site, tmp_path_factory.mktemp, monkeypatch)
        assert hive_table(uri, "dws.user_his").sd.cols[1].comment == "Where the user lives"

        # Tables that zipchain creates, in each format and layout, and that then gain a column.
        kinds = {"orc_flat": "--layout flat", "pq": "--format parquet", "txt": "--format hive"}
        for name, flags in kinds.items():
            z(f"publish users --catalog {uri} --name dws.{name} {flags}")
        z.load(6, "id,city,tier\n2,Dalian,gold\n", "--changes --evolve", table="users")
        expected = sorted(
            line.replace(",,", ",NULL,") for line in z.history("--select id,tier", "users")
        )
        for name in kinds:
            z(f"publish users --catalog {uri} --name dws.{name}")
            query = f"SELECT id, tier, start_date, end_date FROM dws.{name}"
            assert hive(query) == spark(query) == expected, name


def test_the_classic_job_on_a_metastorekerberos(z, tmp_path_factory, monkeypatch):
    new_folder = tmp_path_factory.mktemp
    with ExitStack() as started:
        realm = started.enter_context(kdc(new_folder("kdc")))
        port = started.enter_context(kerberos_metastore(realm, new_folder("store"), "privacy"))
        for name, value in (realm.env | {"JAVA_TOOL_OPTIONS": realm.java_flag}).items():
            monkeypatch.setenv(name, value)
        site = {
            "hive.metastore.uris": f"thrift://localhost:{port}",
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": f"hive/_HOST@{REALM}",
            "yarn.resourcemanager.principal": PRINCIPAL,  # Tez asks for it, even with no YARN
        }
        prepare = partial(secure, protection="privacy")
        play_guide(started, 40, site, new_folder, monkeypatch, prepare)
        assert z.json("publish users --catalog thrift:// --name dws.ice --format iceberg")["rows"]


@pytest.mark.parametrize("protection", ["authentication", "integrity"])
def test_a_metastorekerberos_needs_only_a_ticket(z, protection, tmp_path_factory, monkeypatch):
    new_folder = tmp_path_factory.mktemp
    with (
        kdc(new_folder("kdc")) as realm,
        kerberos_metastore(realm, new_folder("store"), protection) as port,
    ):
        z("init t --key id")
        z.load(1, "id,v\n1,a\n")
        publish = f"publish t --catalog thrift://localhost:{port} --name default.t"
        monkeypatch.setenv("KRB5_CONFIG", realm.env["KRB5_CONFIG"])
        monkeypatch.setenv("KRB5CCNAME", "none")
        z.fails(1, publish, saying=["Kerberos", "kinit"])
        monkeypatch.setenv("KRB5CCNAME", realm.env["KRB5CCNAME"])
        option = "--catalog-option hive.metastore.kerberos.principal"
        z.fails(1, f"{publish} {option}=other/_HOST@{REALM}", saying=["other/localhost"])
        z(publish)
        audit = z.json(f"audit thrift://localhost:{port} --source-table default.t --key id")
        assert audit["rows"] == 1

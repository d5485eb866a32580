"""Spark queries and commits while zipchain publishes."""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

from support import engines, servers
from support.catalogs import load_table, metastore
from support.iceberg import arrow_rows, history
from support.kerberos import write_site

KEYS = 200_000  # enough for a partition to have several files
PUBLISHES = 20


def test_spark_on_s3_never_sees_part_of_a_partition(z, tmp_path_factory):
    new_folder = tmp_path_factory.mktemp
    jars = (servers.INSTALLED / "s3a.classpath").read_text()
    with servers.seaweedfs(new_folder("s3")) as port:
        z.env = os.environ | servers.s3_settings(port)
        s3a = {
            "fs.s3a.endpoint": z.env["AWS_ENDPOINT_URL"],
            "fs.s3a.endpoint.region": "us-east-1",
            "fs.s3a.path.style.access": "true",
            "fs.s3a.access.key": "tests",
            "fs.s3a.secret.key": servers.SECRET,
            # Without this list, the machine's metadata service would be asked too.
            "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a."
            "SimpleAWSCredentialsProvider",
        }
        folder = new_folder("metastore")
        write_site(folder / "conf/core-site.xml", s3a)
        with metastore(23, folder, more_jars=jars) as uri:
            more = {f"spark.hadoop.{name}": value for name, value in s3a.items()}
            more |= {"spark.hadoop.hive.metastore.uris": uri, "spark.driver.extraClassPath": jars}
            z("init t --key id --types id:int,night:int")
            z.load(1, "id,night\n" + "".join(f"{key},1\n" for key in range(KEYS)))
            out = f"s3://{servers.BUCKET}/users"
            z.fails(2, f"publish t {out}", saying=["--catalog", "--in-place"])
            z(f"publish t {out} --catalog {uri} --name dws.users")

            def nights():
                for night in range(2, PUBLISHES + 2):
                    z.load(night, "id,night\n" + "".join(f"{key},{night}\n" for key in range(100)))
                    z(f"publish t {out}")
                    # Each publish meets a query, however slow the machine is.
                    count = len(seen)
                    while len(seen) == count and not stopped:
                        time.sleep(0.05)

            query = """SELECT max(night), count(*), count_if(dt = '9999-12-31') FROM dws.users"""
            seen, stopped = [], []
            with (
                engines.open_spark(new_folder("spark"), more=more) as spark,
                ThreadPoolExecutor(1) as pool,
            ):
                spark(query)
                publishing = pool.submit(nights)
                try:
                    while not publishing.done():
                        seen.append([int(n) for n in spark(query)[0].split(",")])
                finally:
                    stopped.append(True)
                publishing.result()
    assert all(rows == [rows[0], KEYS + 100 * (rows[0] - 1), KEYS] for rows in seen), seen
    assert len({rows[0] for rows in seen}) > PUBLISHES / 2


def test_spark_and_a_publish_lose_no_commit_on_metastore31(z, catalog_uri, name, tmp_path):
    uri = catalog_uri("metastore31")
    z("init t --key id")
    z.load(1, "id,v\n1,1\n")
    z(f"publish t --catalog {uri} --name {name} --format iceberg")

    commits = []

    def nights():
        """They go on until Spark has had its turns too, however slow it is."""
        snapshots = []
        while len(snapshots) < PUBLISHES or (len(commits) < 7 and len(snapshots) < 150):
            night = len(snapshots) + 2
            z.load(night, f"id,v\n1,{night}\n")
            snapshots.append(int(z.json(f"publish t --catalog {uri} --name {name}")["snapshot"]))
        return snapshots

    settings = servers.iceberg_in_spark(tmp_path, hive=uri)
    with servers.spark(tmp_path, "local[1]", settings) as spark, ThreadPoolExecutor(1) as pool:

        def commit(number):
            spark.sql(f"ALTER TABLE hive.{name} SET TBLPROPERTIES ('spark-{number}' = 'kept')")

        spark.sql(f"ALTER TABLE hive.{name} SET TBLPROPERTIES ('commit.retry.num-retries' = '50')")
        publishing = pool.submit(nights)
        for last in itertools.count():
            commit(last)
            commits.append(last)
            if publishing.done():
                break
            time.sleep(0.2)  # a publish gives up after it has lost ten races
    table = load_table(uri, name)
    assert last > 5 and all(f"spark-{number}" in table.properties for number in range(last + 1))
    assert set(publishing.result()) < {snapshot.snapshot_id for snapshot in table.snapshots()}
    assert arrow_rows(table.scan().to_arrow()) == history()

"""Publishing and loading beside Spark's classic job, and a day's traffic on S3."""

import os
from pathlib import Path
from typing import Any

import pyarrow.parquet
from daily import apply, copy_of, first_load, warm
from measure import faster, require_equal, row, timed, within, zipchain
from peers import spark_job
from support import servers
from support.proxy import Proxy
from workload import Workload, day

SPARK = {
    "spark.driver.memory": "12g",
    "spark.sql.shuffle.partitions": "16",
    "spark.sql.parquet.inferTimestampNTZ.enabled": "false",
}


def digest(rows: Any) -> object:
    """Spark's job writes Spark's own type of timestamp, so values are compared as text."""
    values = ", ".join(f"string({name})" for name in rows.columns)
    return rows.selectExpr("count(*)", f"sum(decimal(xxhash64({values}) % 1000000007))").first()


def spark(workload: Workload, scratch: Path) -> None:
    import zipchain.spark as in_spark

    table, out, old = scratch / "t", scratch / "out", scratch / "old"
    first_load(table, workload)
    spread = copy_of(table, "spread")
    zipchain("publish", table, old)
    zipchain("publish", table, out)
    warm(workload.changes(1), workload.whole(1))
    runs = [apply(table, workload.changes(1), 1, "--changes"), zipchain("publish", table, out)]
    with servers.spark(scratch, "local[*]", SPARK) as session:
        expected = digest(session.read.orc(str(out)))  # which also warms the JVM
        theirs = timed(spark_job, session, old, workload.changes(1), 1, False, scratch / "a")
        faster(
            "`apply` and `publish` to ORC, beside Spark's FULL JOIN",
            sum(run.seconds for run in runs),
            theirs,
            8,
        )
        within("… its peak memory", max(run.megabytes for run in runs), 2048)
        require_equal("the histories", digest(session.read.orc(str(scratch / "a"))), expected)

        frame = session.read.parquet(str(workload.whole(1)))
        ours = timed(lambda: in_spark.apply(spread, frame, date=day(1), kind="snapshot"))
        theirs = timed(spark_job, session, old, workload.whole(1), 1, True, scratch / "b")
        faster("a snapshot through Spark, beside its full-compare SQL", ours, theirs, 2)
        zipchain("publish", spread, scratch / "c")
        for folder in ("b", "c"):
            require_equal(
                "the histories", digest(session.read.orc(str(scratch / folder))), expected
            )


def s3(workload: Workload, scratch: Path) -> None:
    table = f"s3://{servers.BUCKET}/t"
    with servers.seaweedfs(scratch) as port, Proxy(port) as proxy:
        env = (
            os.environ | servers.s3_settings(port) | {"ZIPCHAIN_CACHE_DIR": str(scratch / "cache")}
        )
        zipchain("init", table, "--key", "id", env=env)
        zipchain("apply", table, workload.whole(0), "--date", day(0), "--snapshot", env=env)
        env |= servers.s3_settings(proxy.server_port)
        few = pyarrow.parquet.ParquetFile(workload.changes(1) / "part-00000.parquet").read()[:100]
        pyarrow.parquet.write_table(few, scratch / "few.parquet")
        changed = workload.rows * 3 // 2000
        days = {
            "100 changes, cache cold": (scratch / "few.parquet", 100),
            "a day, cache cold": (workload.changes(1), changed - 100),
            "a day, cache warm": (workload.changes(2), changed),
        }
        for number, (what, (source, closed)) in enumerate(days.items(), 1):
            proxy.requests.clear()
            run = zipchain(
                "apply", table, source, "--date", day(number), "--changes", "--json", env=env
            )
            require_equal("the counts", run.json()["closed"], closed)
            megabytes = sum(size for *_, size in proxy.requests) / 1e6
            row(f"on S3, {what}", f"{len(proxy.requests)} requests, {megabytes:.3g} MB")

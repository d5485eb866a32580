"""Runs the benchmarks one at a time, checks their results, and prints a Markdown table."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))  # for the servers


def main() -> None:
    import analysts
    import cluster
    import commits
    import daily
    import databases
    import duckdb
    import growth
    import iceberg
    import loads
    import questions
    import sources
    import upkeep
    from workload import Workload

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        default=[
            "loads",
            "daily",
            "partial",
            "feeds",
            "databases",
            "upkeep",
            "changes",
            "timelines",
            "filters",
            "month-ends",
            "dbt",
            "iceberg",
            "year",
            "age",
            "commits",
            "spark",
            "s3",
        ],
        help="also lag, 100m, snapshot-100m, iceberg-100m and billion",
    )
    parser.add_argument("--rows", type=int, default=10_000_000, help="of daily, spark and s3")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/bench")
    arguments = parser.parse_args()
    root = arguments.folder.resolve()
    root.mkdir(parents=True, exist_ok=True)
    duckdb.execute("SET enable_progress_bar = false")
    workload = Workload(root, arguments.rows)
    parts: dict[str, Callable[[Path], None]] = {
        "loads": lambda scratch: loads.run(workload, scratch),
        "daily": lambda scratch: daily.run(workload, scratch),
        "partial": lambda scratch: sources.partial_rows(workload, scratch),
        "feeds": lambda scratch: sources.feeds(workload, scratch),
        "databases": databases.run,
        "lag": databases.lag,
        "upkeep": lambda scratch: upkeep.run(workload, scratch),
        "changes": lambda scratch: questions.changes(workload, scratch),
        "timelines": lambda scratch: questions.timelines(workload, scratch),
        "filters": lambda scratch: analysts.filters(workload, scratch),
        "month-ends": lambda scratch: analysts.month_ends(workload, scratch),
        "dbt": lambda scratch: analysts.dbt(workload, scratch),
        "age": lambda scratch: growth.age(root, scratch),
        "commits": commits.run,
        "spark": lambda scratch: cluster.spark(workload, scratch),
        "s3": lambda scratch: cluster.s3(workload, scratch),
        "100m": lambda scratch: growth.hundred_million(root, scratch),
        "snapshot-100m": lambda scratch: growth.large_snapshot(root, scratch),
        "billion": growth.billion,
        "iceberg": lambda scratch: iceberg.nights(workload, scratch),
        "year": lambda scratch: iceberg.year(root, scratch),
        "iceberg-100m": iceberg.hundred_million,
    }
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; there are {', '.join(parts)}")
    print("| | zipchain | beside | ratio | target |\n| --- | --- | --- | --- | --- |")
    for name in arguments.parts:
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()

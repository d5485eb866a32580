"""A nightly task for cron or Airflow: nightly.py TABLE SOURCE PUBLISHED DAY.

It is safe to run again, for any day and in any order.
"""

import datetime
import sys
import time
from pathlib import Path

import zipchain


def night(table: zipchain.Table, source: Path, published: Path, day: datetime.date) -> None:
    # The nights on which the job did not run.
    caught_up = table.backfill(source, kind="changes", to=day - datetime.timedelta(1))
    if caught_up.missing:
        print("no extract for", ", ".join(caught_up.missing))

    result = table.apply(source / f"dt={day}", date=day, kind="changes", replace=True)
    print(f"{day}: {result.opened} opened, {result.closed} closed")

    table.publish(published)
    statements = table.sql("partitions", dialect="hive", location=published)
    published.with_suffix(".sql").write_text(statements)  # for beeline -f
    table.vacuum()


def main(table: str, source: str, published: str, day: str) -> None:
    for pause in (1, 60, None):
        try:
            night(
                zipchain.open(table),
                Path(source),
                Path(published),
                datetime.date.fromisoformat(day),
            )
            return
        except (zipchain.FailedError, zipchain.LostRaceError) as error:
            # A RefusedError is left to a person: the same extract would be refused again.
            if pause is None:
                raise
            print(f"trying again in {pause} s: {error}", flush=True)
            time.sleep(pause)


if __name__ == "__main__":
    main(*sys.argv[1:])

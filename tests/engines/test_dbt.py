"""Takes over a snapshot that dbt has built."""

import datetime
import os
import subprocess

from support.program import write
from support.servers import INSTALLED

FLAGS = (
    "--key id --grain timestamp --open-end null --start-column dbt_valid_from "
    "--end-column dbt_valid_to --drop dbt_scd_id,dbt_updated_at"
)
SNAPSHOT = """{% snapshot users %}
{{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate',
          post_hook="COPY {{ this }} TO 'users.parquet'") }}
SELECT * FROM read_csv('day.csv')
{% endsnapshot %}"""


def test_a_snapshot_with_hard_deletes_is_imported_and_takes_the_next_day(z):
    write(
        "dbt_project.yml", "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n"
    )
    write(
        "profiles.yml", "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}\n"
    )
    write("snapshots/users.sql", SNAPSHOT)
    for rows in ("1,a\n2,b\n3,c", "1,x\n3,c", "1,x\n2,b"):
        write("day.csv", f"id,v\n{rows}\n")
        subprocess.run(
            [INSTALLED / "dbt/bin/dbt", "snapshot"],
            check=True,
            env=os.environ | {"DO_NOT_TRACK": "1"},
        )
    audit = z.json(f"audit users.parquet {FLAGS}")
    assert (audit["rows"], audit["faults"], audit["notices"][0]["kind"]) == (5, [], "gap")
    z(f"init t {FLAGS}")
    z("import t users.parquet")
    tomorrow = datetime.date.today() + datetime.timedelta(2)
    result = z.json(f"apply t - --date {tomorrow} --snapshot", given="id,v\n1,x\n2,y\n")
    assert (result["opened"], result["closed"], result["unchanged"]) == (1, 1, 1)
    assert [line[:3] for line in z.history()] == ["1,a", "1,x", "2,b", "2,b", "2,y", "3,c"]

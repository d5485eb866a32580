import os

from support import stress
from support.program import write


def test_eight_writers_race_beside_readers(z):
    stress.race(z, "t", days_each=5)


def test_processes_are_killed_at_random(z):
    stress.kill_at_random(z, "t", rounds=24)


def test_every_command_gives_the_same_when_it_spills(z):
    def rows(count, every):
        return "id,v,at\n" + "".join(
            f"{key * 7919 % 400_009},{'x' * 20}{key % every},2022-01-0{key % 3 + 1}\n"
            for key in range(count)
        )

    def results(table, flags):
        z(f"init {table} --key id")
        z(f"apply {table} first.csv --date 2022-01-01 --snapshot {flags}")
        z(f"apply {table} second.csv --date 2022-01-02 --snapshot --order-by at {flags}")
        z(f"compact {table} {flags}")
        z(f"publish {table} {table}-out {flags}")
        z(f"init {table}-copy --key id")
        z(f"import {table}-copy {table}-out {flags}")
        commands = [
            "read {} --sort",
            "read {}-copy --sort",
            "diff {} --from 2022-01-01 --to 2022-01-02",
            "join {} first.csv --at at",
        ]
        return [z(f"{command.format(table)} {flags}") for command in commands]

    write("first.csv", rows(300_000, 2))
    write("second.csv", rows(290_000, 4))
    os.mkdir("spill")
    roomy = results("a", "")
    assert results("b", "--memory-limit 16MB --temp-dir spill") == roomy
    assert roomy[0] == roomy[1] and os.listdir("spill") == []
    z.fails(
        1,
        "read b --sort --memory-limit 16MB --temp-dir first.csv/not-a-folder",
        saying=["first.csv"],
    )

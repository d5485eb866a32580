"""Processes that race, are killed or interrupted, or meet a full disk."""

import functools
import os
import resource
import signal
import subprocess

from support import stress
from support.program import keys, write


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


def test_ctrl_c_stops_a_load_and_leaves_nothing(z, tmp_path):
    z("init t --key id")
    (tmp_path / "spill").mkdir()
    process = z.start(
        "apply t - --date 2022-01-01 --changes --temp-dir spill", stdin=subprocess.PIPE
    )
    process.stdin.write(keys(100_000).encode())  # more than a pipe holds, so it has begun to read
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert z.history() == [] and os.listdir("spill") == []


def test_a_full_disk_leaves_the_table_and_the_old_output(z):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    z("init t --key id")
    apply = f"apply t {write('in.csv', keys(20_000))} --date 2022-01-01 --changes"
    z.fails(1, apply, saying=["cannot write"], preexec_fn=limit)
    z(apply)
    out = write("out.csv", "old")
    z.fails(1, "read t -o out.csv", saying=["cannot write"], preexec_fn=limit)
    assert out.read_text() == "old" and sorted(os.listdir()) == ["in.csv", "out.csv", "t"]


def test_one_signal_stops_a_read_whose_pipe_is_full(z):
    z("init t --key id")
    z.load(1, "id\n" + "".join(f"{i}\n" for i in range(100_000)))
    with subprocess.Popen(z.words("read t"), stdout=subprocess.PIPE) as reader:
        reader.stdout.read(100)
        reader.terminate()
        assert reader.wait(60) == 130


def test_vacuum_on_a_full_disk_names_the_way_out(z):
    z("init t --key id")
    z.load(1, "id\n1\n")
    z("compact t")
    no_room = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, 0))
    z.fails(1, "vacuum t --keep 0d", saying=["free 1 MB"], preexec_fn=no_room)

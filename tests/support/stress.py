"""Races and kills of real processes, on any storage."""

import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait

from support.program import day, write


def fold(loads):
    """The history of loads of changes, {day number: {key: value}}, as `read --sort` prints it."""
    lines = []
    for key in sorted({key for rows in loads.values() for key in rows}):
        starts = []
        for number in sorted(loads):
            if key in loads[number] and (not starts or starts[-1][1] != loads[number][key]):
                starts.append((number, loads[number][key]))
        ends = [day(number - 1) for number, _ in starts[1:]] + ["9999-12-31"]
        lines += [f"{key},{v},{day(n)},{end}" for (n, v), end in zip(starts, ends, strict=True)]
    return lines


def csv_of(rows):
    return "id,v\n" + "".join(f"{key},{value}\n" for key, value in rows.items())


def rows_of(number, attempt):
    """The key `mark` tells a reader which attempts at which days it has seen."""
    choose = random.Random(number * 10 + attempt)
    return {"mark": f"{number}/{attempt}"} | {
        f"k{choose.randrange(9)}": choose.choice("ab") for _ in range(4)
    }


def race(z, table, days_each):
    """Six processes load and correct, one compacts and one vacuums, beside two readers."""
    z(f"init {table} --key id")

    def load(first):
        for number in range(first, 6 * days_each + 1, 6):
            z.load(number, csv_of(rows_of(number, 0)), table=table)
            z.load(number, csv_of(rows_of(number, 1)), "--changes --replace", table)

    def repeat(action, slowing=1):
        results = [action()]
        while wait(writers, timeout=0.05 * slowing ** len(results)).not_done:
            results.append(action())
        return results

    def read():
        ran = z.run(f"read {table} --sort")
        if ran.returncode != 0:
            assert ran.returncode == 1 and table.rsplit("/", 1)[-1] in ran.stderr, ran.stderr
            return False  # it lost a file to vacuum, and said so
        lines = ran.stdout.splitlines()[1:]
        marks = [map(int, line.split(",")[1].split("/")) for line in lines if line[:4] == "mark"]
        assert lines == fold({number: rows_of(number, attempt) for number, attempt in marks})
        return True

    with ThreadPoolExecutor(10) as pool:
        writers = [pool.submit(load, first) for first in range(1, 7)]
        upkeep = [
            pool.submit(repeat, lambda: z(f"compact {table}")),
            # Each vacuum restarts every writer, so its pauses must come to outlast a load.
            pool.submit(repeat, lambda: z(f"vacuum {table} --keep 0d"), slowing=1.5),
        ]
        readers = [pool.submit(repeat, read) for _ in range(2)]
    for future in writers + upkeep:
        future.result()
    assert any(readers[0].result() + readers[1].result())
    assert z.history(table=table) == fold({n: rows_of(n, 1) for n in range(1, 6 * days_each + 1)})
    assert z.json(f"verify {table}")["faults"] == []


def kill_at_random(z, table, rounds):
    choose = random.Random(7)
    z(f"init {table} --key id")
    loads, killed, longest = {}, 0, 0.05
    for number in range(1, rounds + 1):
        before = fold(loads)
        loads[number] = {f"k{key}": choose.choice("abc") for key in range(1500)}
        path = write(f"day{number}.csv", csv_of(loads[number]))
        apply = f"apply {table} {path} --date {day(number)} --changes"
        command = [apply, apply, f"compact {table}", f"vacuum {table} --keep 0d"][number % 4]
        process = z.start(command, stderr=subprocess.DEVNULL)
        time.sleep(choose.uniform(0, longest))
        process.send_signal(signal.SIGINT if number % 3 == 0 else signal.SIGKILL)
        killed += process.wait() != 0
        assert z.history(table=table) in (before, fold(loads))
        assert z.json(f"verify {table}")["faults"] == []
        began = time.monotonic()
        z(apply)
        longest = time.monotonic() - began
        assert z.history(table=table) == fold(loads)
    assert killed > 0
    z(f"vacuum {table} --keep 0d")
    assert z.json(f"verify {table}")["notices"] == []

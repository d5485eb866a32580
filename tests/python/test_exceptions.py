"""Errors, progress and Ctrl-C."""

import os
import signal
import threading

import pyarrow as pa
import pytest
import zipchain
from support.program import files_in
from support.values import DAY, many


def test_each_exit_code_has_its_exception_and_message(z, table):
    calls = [
        ("read nowhere", lambda: zipchain.open("nowhere")),
        ("read t --as-of soon", lambda: table.read(as_of="soon")),
        (
            "apply t nowhere --date 2022-01-01 --changes",
            lambda: table.apply("nowhere", date=DAY, kind="changes"),
        ),
    ]
    for code, (command, call) in enumerate(calls, 1):
        with pytest.raises(zipchain.Error) as raised:
            call()
        assert raised.value.exit_code == code
        assert z.fails(code, command).replace("--as-of", "as_of") == f"zipchain: {raised.value}\n"
    with pytest.raises(TypeError, match="replce"):
        table.apply("in", date=DAY, kind="changes", replce=True)


def test_a_writer_that_always_loses_gives_up(table):
    def commit_first(_):
        table.restore(0)

    table.apply(many(1), date=DAY, kind="changes")
    with pytest.raises(zipchain.LostRaceError):
        zipchain.open("t", threads=1, progress=commit_first).apply(
            many(1), date="2022-01-02", kind="changes"
        )


def test_damage_met_while_streaming_raises_our_exception(table, tmp_path):
    table.apply(many(10), date=DAY, kind="changes")
    rows = table.read()
    next(tmp_path.glob("t/rows/*")).unlink()
    with pytest.raises(zipchain.FailedError, match="rows/"):
        rows.to_arrow()


@pytest.fixture
def ctrl_c():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_other_threads_run_and_ctrl_c_stops_the_work(table, ctrl_c):
    """Only a released GIL lets the other thread send the signal before the load commits."""
    begun = threading.Event()
    other = threading.Thread(target=lambda: begun.wait() and os.kill(os.getpid(), signal.SIGINT))
    other.start()
    data, before, stages = pa.table(many(3_000_000)), files_in("t"), []

    def follow(progress):
        stages.append(progress.stage)
        begun.set()

    with pytest.raises(KeyboardInterrupt):
        zipchain.open("t", progress=follow).apply(data, date=DAY, kind="snapshot")
    other.join()
    assert stages[0] == "reading input" and files_in("t") == before

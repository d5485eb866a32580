"""A night that is run again loads what has changed, and undoes no correction."""

import os
from pathlib import Path

import pytest
from support.nights import DAILY, SNAPSHOTS, TABLE, deliver, loaded, run, status
from support.program import day, files_in, write


def test_mended_settings_are_work_to_do_and_a_guard_is_not(z):
    write("w.toml", TABLE + DAILY)
    deliver(1, "1,a,I\n2,b,D")
    assert loaded(z, 1) == [1]
    write("w.toml", TABLE + DAILY.replace(" }", ", min-rows = 1 }"))
    assert run(z, 1)["loads"][0]["rows"] == 0
    write("w.toml", TABLE + DAILY.replace(" }", ', delete-when = "op=D" }'))
    assert status(z, 1)["overdue_dates"] == [day(1)]
    assert run(z, 1)["reason"] == "refused"
    assert loaded(z, 1, "--replace") == [1]
    assert z.current() == ["1,a"] and not status(z, 1)["behind"]


def test_an_input_that_was_only_copied_again_is_compared_once(z):
    write("w.toml", TABLE + DAILY)
    path = deliver(1, "1,a,I")
    loaded(z, 1)
    os.utime(path, (0, 0))
    assert status(z, 1)["behind"]
    assert [run(z, 1)["loads"][0]["rows"] for _ in range(2)] == [1, 0]
    assert not status(z, 1)["behind"]


@pytest.mark.parametrize("correction", ["--replace", "--amend"])
@pytest.mark.parametrize("flags", ["", "--replace", "--catch-up"])
def test_no_rerun_undoes_a_correction_by_hand(z, correction, flags):
    amendment = '{ inputs = "more.csv", changes = true, amend = true }'
    loads = f'{{ inputs = "{{date}}.csv", changes = true }}, {amendment}'
    write("w.toml", f"{TABLE}apply = [{loads}]")
    deliver(1, "1,wrong,I")
    write("more.csv", f"id,v\n{1 + (correction == '--replace')},worse\n")
    assert loaded(z, 1) == [1, 1]
    z.load(1, "id,v\n1,right\n", f"--changes {correction}")
    assert loaded(z, 1, flags) == []
    assert z.current()[0] == "1,right" and not status(z, 1)["behind"]


@pytest.mark.parametrize("undo", ["restore t --commit 0", f"drop-load t --date {day(1)}"])
def test_a_receipt_does_not_outlive_its_load(z, undo):
    write("w.toml", TABLE + DAILY)
    deliver(1, "1,a,I")
    loaded(z, 1)
    z(undo)
    assert status(z, 1)["behind"] and loaded(z, 1) == [1]
    for receipt in Path("t/receipts").iterdir():
        receipt.write_text('{"inp')
    assert loaded(z, 1) == []


def test_backfill_refuses_a_day_that_has_gained_a_file(z):
    z("init t --key id")
    path = write(f"in/dt={day(1)}/0.csv", "id,v\n1,a\n")
    z("backfill t in --changes")
    os.utime(path, (0, 0))
    assert z.json("backfill t in --changes")["skipped"] == [day(1)]
    write(f"in/dt={day(1)}/1.csv", "id,v\n2,b\n")
    z.fails(3, "backfill t in --changes", saying=[f"--from {day(1)}", "--replace"])
    z(f"backfill t in --changes --replace --from {day(1)} --to {day(1)}")
    assert z.current() == ["1,a", "2,b"]


def test_a_correction_outlives_a_copy_of_the_input_but_not_a_new_extract(z):
    write("w.toml", TABLE + DAILY.replace(" }", ", replace = true }"))
    path = deliver(1, "1,wrong,I")
    loaded(z, 1)
    z.load(1, "id,v\n1,right\n", "--changes --replace")
    os.utime(path, (0, 0))
    assert loaded(z, 1) == [] and not status(z, 1)["behind"] and z.current() == ["1,right"]
    deliver(1, "1,new,I")
    assert "corrected by hand" in run(z, 1)["warnings"][0] and z.current() == ["1,new"]


def test_a_dry_run_renews_no_receipt(z):
    write("w.toml", TABLE + DAILY)
    path = deliver(1, "1,wrong,I")
    loaded(z, 1)
    z.load(1, "id,v\n1,right\n", "--changes --replace")
    os.utime(path, (0, 0))
    before = files_in("t")
    assert loaded(z, 1, "--dry-run") == [] and files_in("t") == before


@pytest.mark.parametrize("changed", ["a", "b"])
def test_discarding_a_night_loads_all_its_batches_again(z, changed):
    loads = [f'{{ inputs = "{name}.csv", changes = true, batch = "{name}" }}' for name in "ab"]
    loads.append('{ inputs = "c.csv", changes = true, amend = true }')
    write("w.toml", f"{TABLE}apply = [{', '.join(loads)}]")
    for name in "abc":
        write(f"{name}.csv", f"id,v\n{name},old\n")
    loaded(z, 1)
    write(f"{changed}.csv", f"id,v\n{changed},newer\n")
    os.rename("c.csv", "away")
    assert run(z, 1, "--set discard-later")["exit_code"] == 5 and len(z.current()) == 3
    os.rename("away", "c.csv")
    assert loaded(z, 1, "--set discard-later") == [1, 1, 1]
    assert z.current() == [f"{name},{'newer' if name == changed else 'old'}" for name in "abc"]
    assert loaded(z, 1, "--set discard-later") == [] and not status(z, 1)["behind"]


@pytest.mark.parametrize("way", ["--set amend", "drop-load"])
def test_an_input_that_amended_a_night_does_not_overrule_its_own_next_version(z, way):
    write("w.toml", TABLE + DAILY)
    for value, flags in ("first", ""), ("second", "--set amend"):
        deliver(1, f"1,{value},I")
        loaded(z, 1, flags)
    deliver(1, "1,third,I")
    assert way in run(z, 1, "--replace")["error"]
    if way == "drop-load":
        z(f"drop-load t --date {day(1)}")
    loaded(z, 1, way.removeprefix("drop-load"))
    assert z.current() == ["1,third"] and not status(z, 1)["behind"]


@pytest.mark.parametrize("is_in_file", [False, True])
@pytest.mark.parametrize("flags", ["", "--replace", "--set amend"])
def test_an_amendment_that_was_only_copied_again_undoes_no_correction(z, is_in_file, flags):
    write("w.toml", TABLE + DAILY.replace(" }", ", amend = true }" if is_in_file else " }"))
    deliver(1, "1,first,I")
    loaded(z, 1)
    path = deliver(1, "1,wrong,I")
    loaded(z, 1, "--set amend")
    z.load(1, "id,v\n1,right\n", "--changes --amend")
    for time in (0, 1):
        os.utime(path, (time, time))
        assert loaded(z, 1, flags) == [] and not status(z, 1)["behind"]
    assert z.current() == ["1,right"]


@pytest.mark.parametrize("flags", ["", "--replace", "--catch-up"])
@pytest.mark.parametrize(
    ("setting", "kept"), [("skip-when=v=test", ["1,a", "2,b"]), ("changes", ["1,a", "2,b", "3,c"])]
)
def test_an_input_that_was_only_copied_again_undoes_no_set(z, setting, kept, flags):
    write("w.toml", TABLE + SNAPSHOTS.replace(" }", ", replace = true }"))
    deliver(1, "3,c,I")
    loaded(z, 1)
    path = deliver(2, "1,a,I\n2,b,I" + "\n4,test,I" * ("test" in setting))
    loaded(z, 2, f"--set {setting}")
    for time in (0, 1):
        os.utime(path, (time, time))
        assert loaded(z, 2, flags) == [] and not status(z, 2)["behind"]
    assert z.current() == kept
    deliver(2, "1,new,I")
    assert loaded(z, 2, flags) == [2] and z.current() == ["1,new"]


def test_another_set_loads_the_night_anew_even_if_it_gives_the_rows_of_the_file(z):
    write("w.toml", TABLE + DAILY)
    deliver(1, "1,a,I\n2,test,I")
    loaded(z, 1, "--set skip-when=v=test")
    assert loaded(z, 1, "--replace --set skip-when=v=other") == [1]
    assert z.current() == ["1,a", "2,test"]


def test_an_input_that_was_only_copied_again_discards_no_later_day(z):
    write("w.toml", TABLE + DAILY.replace(" }", ", discard-later = true }"))
    for number in (1, 2):
        deliver(number, f"1,{number},I")
        loaded(z, number)
    os.utime(f"{day(1)}.csv", (0, 0))
    assert loaded(z, 1) == [] and z.current() == ["1,2"]
    deliver(1, "1,new,I")
    assert loaded(z, 1) == [1] and z.current() == ["1,new"]

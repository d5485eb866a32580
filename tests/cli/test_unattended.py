"""What run and status say of missed nights, folders and odd tables is true."""

import datetime
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import zipchain
from support.nights import DAILY, LAKE, TABLE, deliver, loaded, run, status
from support.program import day, keys, write


def test_two_loads_that_would_be_one_are_refused(z):
    loads = '{ inputs = "a.csv", changes = true }, { inputs = "b.csv", changes = true }'
    write("w.toml", f"{TABLE}apply = [{loads}]")
    z.fails(2, f"run w.toml --date {day(1)}", saying=["batch"])


def test_catch_up_loads_what_came_late_and_goes_on_past_what_is_refused(z):
    write("w.toml", TABLE + DAILY + LAKE)
    assert run(z, 1)["exit_code"] == 5
    deliver(5, "5,a,I")
    assert loaded(z, 5, "--catch-up") == [5] and not status(z, 5)["behind"]
    for number in (1, 2, 4):
        deliver(number, f"{number},a,I" if number != 2 else '2,"cut')
    assert status(z, 5)["overdue_dates"] == [day(1), day(2), day(4)]
    deliver(6, "6,a,I")
    night = run(z, 6, "--catch-up")
    assert (night["exit_code"], night["error"][:10], len(night["publishes"])) == (3, day(2), 1)
    deliver(2, "2,a,I")
    assert loaded(z, 6, "--catch-up") == [2] and not status(z, 6)["behind"]
    assert z.current("id") == ["1", "2", "4", "5", "6"]


@pytest.mark.parametrize("path", ["today.csv", "{date:%Y%m}.csv"])
def test_catch_up_gives_no_earlier_date_an_input_that_is_not_its_own(z, path):
    write("w.toml", TABLE + DAILY.replace("{date}.csv", path))
    for number in (1, 31):
        write(path.replace("{date:%Y%m}", "202201"), f"id,v\n1,{number}\n")
        assert loaded(z, number, "--catch-up") == [number]
    assert not status(z, 1)["behind"]


@pytest.mark.parametrize("form", ["iceberg", "orc"])
@pytest.mark.parametrize("current", ["false", "true"])
def test_a_folder_is_behind_until_it_is_published(z, form, current):
    folder = f'publish = {{ dir = "lake", format = "{form}", current = {current} }}'
    write("w.toml", TABLE + DAILY + folder)
    for number in (1, 2):
        deliver(number, f"1,{number},I")
    loaded(z, 1)
    shutil.move("lake", "away")
    write("lake", "")
    assert run(z, 2)["folders_behind"] and status(z, 2)["behind"]
    os.remove("lake")
    shutil.copytree("away", "lake")
    assert "commit 1 of 2" in status(z, 2)["folders_behind"][0]
    assert loaded(z, 2) == [] and not status(z, 2)["behind"]

    z.load(1, "id,v\n1,corrected\n", "--changes --replace")
    assert status(z, 2)["behind"]
    z("publish w.toml:u")
    z("compact t")
    assert not status(z, 2)["behind"]
    shutil.rmtree("lake")
    shutil.move("away", "lake")
    assert status(z, 2)["behind"]


@pytest.mark.parametrize("setting", ["no-such=1", "date=2022-01-01", "keep=1d", "max-delete"])
def test_a_setting_that_cannot_be_meant_stops_the_night(z, setting):
    write("w.toml", TABLE + DAILY)
    z.fails(2, f"run w.toml --date {day(1)} --set {setting}", saying=["--set"])


def test_expire_and_verify_are_steps(z):
    write("w.toml", f'{TABLE}{DAILY}{LAKE}expire = {{ keep = "1y" }}\nverify = true')
    expired = []
    for number in (1, 2, 400, 401, 405):
        deliver(number, f"1,{number},I")
        assert "verify" in run(z, number)["upkeep"]
        expired.append(z.json("describe t")["expired_before"])
    assert expired == ["", "", "", "2022-02-05", "2022-02-09"]
    assert len(z.history()) == 4 and status(z, 405)["erased_on_disk"]
    newest = max(Path("t/rows").iterdir())
    whole = newest.read_bytes()
    newest.write_bytes(whole[:-1])
    assert "verify has found" in run(z, 405)["error"]
    assert z.run("status w.toml").returncode == 1
    newest.write_bytes(whole)
    assert loaded(z, 405) == [] and not status(z, 405)["behind"]
    newest.unlink()
    assert "is missing" in z.run("status t").stdout


@pytest.mark.parametrize("form", ["iceberg", "orc"])
@pytest.mark.parametrize("mishap", ["cut", "lost", "doubled"])
def test_status_sees_what_others_did_to_a_folder(z, form, mishap):
    write("w.toml", TABLE + DAILY + LAKE.replace("iceberg", form))
    deliver(2, "1,a,I")
    loaded(z, 2)
    assert status(z, 1)["behind"] and not status(z, 2)["behind"]
    [file] = Path("lake").glob("d*/*")
    if mishap == "doubled":
        shutil.copy(file, file.with_name("copy"))
    elif mishap == "cut":
        file.write_bytes(b"cut")
    else:
        file.unlink()
    # No query of an Iceberg table reads a file that its manifests do not list.
    assert status(z, 2)["behind"] == ((form, mishap) != ("iceberg", "doubled"))
    loaded(z, 2, "--set publish.adopt")
    assert not status(z, 2)["behind"]


def test_a_folder_that_shows_a_column_which_the_file_leaves_out_is_behind(z):
    write("w.toml", TABLE + DAILY + LAKE)
    deliver(1, "1,a,I")
    loaded(z, 1)
    write("w.toml", TABLE + DAILY + LAKE.replace(" }", ', columns = "id" }'))
    assert status(z, 1)["behind"]
    assert loaded(z, 1) == [] and not status(z, 1)["behind"]


def test_an_unusual_night_is_told_until_it_is_corrected(z):
    write("w.toml", TABLE + DAILY)
    for number in range(1, 8):
        write(f"{day(number)}.csv", keys(5 if number < 7 else 90, number))
        night = run(z, number)
    assert night["unusual_night"] == status(z, 7)["unusual_night"] != ""
    write(f"{day(7)}.csv", keys(5, 7))
    assert run(z, 7, "--replace --set max-delete=100")["unusual_night"] == ""


def test_events_and_prometheus_have_the_same_facts(z):
    write("w.toml", TABLE.replace("tables.u", 'tables."a\\"b"') + DAILY + LAKE)
    deliver(1, "1,a,I")
    events = list(map(json.loads, z(f"run w.toml --date {day(1)} --events").splitlines()))
    assert [(e["step"], e["changed"], e["rows"]) for e in events[:3]] == [
        ("init", True, 0),
        ("apply", True, 1),
        ("publish", True, 1),
    ]
    steps = []
    zipchain.run("w.toml", date=day(2), on_step=steps.append)
    assert (steps[-1].step, steps[-1].reason) == ("apply", "missing_input")
    text = z.run(f"status w.toml --expect {day(2)} --format prometheus").stdout
    gauges = dict(re.findall(r'^zipchain_(\w+)\{table="a\\"b",location=".*"\} (\d+)$', text, re.M))
    assert gauges.items() >= {"behind": "1", "up": "1", "last_date_seconds": "1640995200"}.items()


def test_each_line_comes_as_its_table_ends_and_sigterm_says_what_had_committed(z):
    names = [f"t{number}" for number in range(300)]
    write(
        "w.toml",
        "".join(TABLE.replace("u]", f"{n}]").replace('"t"', f'"{n}"') + DAILY for n in names),
    )
    deliver(1, "1,a,I")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(z.words(f"run w.toml --date {day(1)}"), **pipes)
    assert re.match(r"t0 +done +[\d.]+ s  created; 1 opened", process.stdout.readline())
    process.send_signal(signal.SIGTERM)
    told = re.findall(r"(t\d+) apply", process.communicate()[1])
    assert process.returncode == 130
    assert told == [name for name in names if Path(name, "log/0000000001.json").exists()]


def test_a_night_expires_nothing_that_its_section_does_not_ask_for(z):
    head = f'[defaults.expire]\nkeep = "1d"\n{TABLE}{DAILY}'
    write("w.toml", f'{head}expire = {{ before = "{day(1)}" }}')
    for number in range(1, 5):
        deliver(number, f"1,{number},I")
        loaded(z, number)
    write("w.toml", f"{head}expire = {{ dry-run = true }}")
    z.fails(2, f"run w.toml --date {day(4)}", saying=["dry-run"])
    assert len(z.history()) == 4


def test_catching_up_discards_no_later_day(z):
    write("w.toml", TABLE + DAILY)
    for number in (1, 3, 4):
        deliver(number, f"1,{number},I")
        loaded(z, number)
    deliver(2, "1,2,I")
    loaded(z, 4, "--catch-up --set discard-later")
    assert len(z.history()) == 4


@pytest.mark.parametrize("stray", [f"dt={day(9)}/0.orc", "0.orc"])
def test_status_sees_a_partition_that_the_old_job_has_written(z, stray):
    write("w.toml", TABLE + DAILY + LAKE.replace("iceberg", "orc"))
    deliver(1, "1,a,I")
    loaded(z, 1)
    os.mkdir(f"lake/dt={day(9)}")
    assert not status(z, 1)["behind"]
    write(f"lake/{stray}", "theirs")
    assert "did not write" in status(z, 1)["folders_behind"][0]


def test_a_night_in_the_future_is_told_until_it_is_dropped(z):
    write("w.toml", TABLE + DAILY)
    deliver(1, "1,a,I")
    loaded(z, 1)
    slip = datetime.date.today() + datetime.timedelta(363)
    z(f"apply t {day(1)}.csv --date {slip} --changes")
    assert f"{slip} is in the future" in status(z, 1)["unusual_night"]
    z(f"drop-load t --date {slip}")
    assert status(z, 1)["unusual_night"] == ""


def test_status_fails_as_run_will_while_the_table_is_another_than_init_says(z):
    write("w.toml", TABLE + DAILY)
    deliver(1, "1,a,I")
    loaded(z, 1)
    write("w.toml", TABLE.replace("drop =", 'no-compare = ["v"], drop =') + DAILY)
    ran = z.run(f"status w.toml --expect {day(1)}")
    assert ran.returncode == 1 and "no-compare" in ran.stdout
    assert "no-compare" in run(z, 1)["error"]
    z("alter t --no-compare v")
    assert not status(z, 1)["behind"] and loaded(z, 1) == []


@pytest.mark.parametrize("setting", ["init.no-compare=v", "publish.adopt"])
def test_a_setting_must_reach_a_step_of_some_table(z, setting):
    bare = '[tables.bare]\npath = "b"\n'
    write("w.toml", TABLE + DAILY + LAKE + bare + DAILY)
    z("init b --key id")
    deliver(1, "1,a,I")
    night = f"run w.toml --date {day(1)} --set {setting}"
    z.fails(2, f"{night} --only bare", saying=[f"has the step {setting.partition('.')[0]}"])
    z(night)
    assert z.current() == ["1,a"]


def test_a_load_in_the_future_is_named_with_the_time_that_drop_load_needs(z):
    z("init t --key id --grain timestamp")
    slip = f"{datetime.date.today() + datetime.timedelta(363)} 03:00:00"
    z("apply t - --changes --date", slip, given="id,v\n1,a\n")
    assert f"{slip} is in the future" in z("status t")
    z("drop-load t --date", slip)
    assert "future" not in z("status t")

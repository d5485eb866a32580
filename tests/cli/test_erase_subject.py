"""`erase --subject` reaches every table and published folder, or says where it has not."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
import zipchain
from support.program import day, files_in, write


@pytest.fixture
def shop(z):
    write(
        "w.toml",
        """[defaults]
        init = { key = ["id"] }
        apply = { inputs = "{table}-{date}.csv", changes = true }
        publish = { dir = "lake/{table}", format = "hive" }
        [tables]
        users = { path = "users", subjects = { customer = "id" } }
        orders = { path = "orders", subjects = { customer = ["buyer", "payer"] } }
        """,
    )
    orders = ["1,it's,b\n2,b,it's\n3,b,b", "1,b,b"]
    for number, rows in enumerate(orders, 1):
        write(f"users-{day(number)}.csv", f"id,v\nit's,{number}\nb,{number}\n")
        write(f"orders-{day(number)}.csv", f"id,buyer,payer\n{rows}\n")
        z(f"run w.toml --date {day(number)}")


def test_a_subject_goes_from_every_table_and_folder(z, shop):
    before = files_in(".")
    z("erase w.toml --dry-run --subject", "customer=it's")
    assert files_in(".") == before
    result = zipchain.erase("w.toml", subject="customer=it's")
    assert [(t.erasures[0].removed, t.erased_on_disk) for t in result.tables] == [
        (2, True),
        (3, True),
    ]
    assert [row[0] for row in z.history(table="orders")] == ["3"]
    z(f"run w.toml --date {day(2)} --set vacuum.keep=0d")
    assert not any(table["erased_on_disk"] for table in z.json("status w.toml")["tables"])
    kept = [content for name in ("users", "orders", "lake") for content in files_in(name).values()]
    assert not any(b"it's" in content for content in kept)


def test_an_erasure_fails_while_a_folder_that_the_file_lacks_may_show_the_subject(z, shop):
    z("publish users by-hand")
    assert "by-hand" in z.run("erase w.toml --subject customer=b").stdout
    z.fails(3, "erase w.toml --subject customer=b")
    z("publish users by-hand")
    z("erase w.toml --subject customer=b")


def test_an_erasure_that_cannot_be_meant_or_finished_says_so(z, shop):
    z.fails(2, "erase w.toml --subject client=1", saying=["subjects"])
    z.fails(2, "erase orders --where", f"end_date < {day(2)}", saying=["expire"])
    shutil.move("users", "away")
    z.fails(1, "erase w.toml --subject customer=b", saying=["not done for users"])
    assert z.history(table="orders") == []


def test_a_folder_whose_record_is_lost_still_lacks_an_erasure(z, shop):
    z("publish users by-hand")
    shutil.rmtree("by-hand/_zipchain")
    [receipt] = re.findall(r"remove (/\S+json)", z.run("erase w.toml --subject customer=b").stdout)
    os.remove(receipt)
    z("erase w.toml --subject customer=b")


def test_an_erasure_fails_while_the_files_that_adopt_moved_aside_are_there(z, shop):
    shutil.rmtree("lake/users/_zipchain")
    columns = "--set publish.columns=id,v,start_date,end_date"
    told = z(f"run w.toml --date {day(2)} --only users --set publish.adopt {columns}")
    [aside] = re.findall(r"the old files are in ([^\s;]+)", told)
    refused = z.run("erase w.toml --subject customer=b")
    assert refused.returncode == 3 and aside in refused.stdout
    assert aside in z("status w.toml")
    shutil.rmtree(aside)
    z("erase w.toml --subject customer=b")


def test_an_erasure_knows_of_a_first_publish_that_was_killed(z, shop):
    z.load(3, "id,v\n" + "".join(f"{key},{key}\n" for key in range(300_000)), table="users")
    process = z.start("publish users by-hand --format hive")
    while process.poll() is None and not any(Path("by-hand").rglob("part-*")):
        pass
    process.kill()
    assert process.wait() == -signal.SIGKILL
    refused = z.run("erase w.toml --subject customer=b")
    assert refused.returncode == 3 and "by-hand" in refused.stdout
    shutil.rmtree("by-hand")
    z("erase w.toml --subject customer=b")


def test_a_folder_that_refused_its_first_publish_holds_nothing_to_erase(z, shop):
    os.mkdir("theirs")
    write("theirs/notes.txt", "theirs")
    z.fails(3, "publish users theirs")
    z("erase w.toml --subject customer=b")

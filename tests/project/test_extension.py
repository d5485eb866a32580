"""A new flag, input format, target or catalog is added in one place, since each is named in one."""

import re

import pytest
from support.declared import COMMANDS
from support.program import ROOT

GENERATED = {"python/zipchain/keywords.py", "python/zipchain/results.py"}
CODE = {
    str(path.relative_to(ROOT)): re.sub(r"(?<!:)//.*", "", path.read_text())
    for folder in ("src", "include", "cli", "python")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".h", ".cc", ".py", ".pyi") and str(path.relative_to(ROOT)) not in GENERATED
}


def files_with(pattern):
    return {name for name, code in CODE.items() if re.search(pattern, code)}


def choices_of(command, name):
    return next(each["choices"] for each in COMMANDS[command]["options"] if each["name"] == name)


def test_a_flag_of_a_load_is_only_in_its_struct_its_declaration_and_its_uses():
    struct = re.search(r"struct LoadOptions \{(.*?)\n\};", CODE["include/zipchain/options.h"], re.S)
    members = re.findall(r"(\w+)(?: = [^;]+)?;", struct[1])
    assert "max_gap" in members
    for member in members:
        # Spark's ticket has only what is declared, so a member that is not would be dropped there.
        assert re.search(rf"load\.{member}\b", CODE["src/options/loading.cc"]), member
    # The log stores when a snapshot was taken, under the same name.
    for member in {member for member in members if "_" in member} - {"dry_run", "taken_at"}:
        elsewhere = files_with(rf"\b{member}\b") - {
            "include/zipchain/options.h",
            "src/options/loading.cc",
        }
        users = ("src/load/", "src/warehouse/", "python/zipchain/dbt/")
        assert [name for name in elsewhere if not name.startswith(users)] == []


@pytest.mark.parametrize("name", choices_of("apply", "input-format"))
def test_an_input_format_is_one_file_and_an_entry_of_a_table(name):
    [own] = [
        path
        for path in files_with(rf'(\.name = |Format\(\s*)"{name}"')
        if path.startswith("src/input/")
    ]
    [function] = re.findall(rf'InputFormat (\w+)\(\) \{{[^"]*"{name}"', CODE[own])
    assert files_with(rf"\b{function}\b") == {own, "src/input/formats.cc"}
    assert files_with(r'format_?(\.name)? [!=]= "') == set()


@pytest.mark.parametrize("folder", ["hive", "iceberg"])
def test_a_target_is_one_folder_and_an_entry_of_a_table(folder):
    users = files_with(rf'#include "publish/{folder}/|\b{folder.title()}Target\b')
    # The catalogs that are servers are in the library that has libcurl.
    outside = {
        name for name in users if not name.startswith((f"src/publish/{folder}/", "src/remote/"))
    }
    assert outside == {"src/publish/targets.cc"}


def test_a_catalog_is_one_file_and_an_entry_of_a_table():
    openers = set(re.findall(r'CatalogScheme\{"\w+", (\w+)', CODE["src/remote/remote.cc"]))
    assert len(openers) >= 2
    for opener in openers:
        assert (
            len(files_with(rf"\b{opener}\b") - {"src/remote/remote.cc", "src/remote/catalogs.h"})
            == 1
        )


def test_the_front_ends_name_no_command_but_in_its_method():
    for command in COMMANDS.keys() - {"changes"}:
        assert [name for name in files_with(f'"{command}"') if name.startswith("cli/")] == []


def test_nothing_is_taken_from_the_insides_of_arrow():
    assert files_with(r"(arrow|parquet)::internal") == set()

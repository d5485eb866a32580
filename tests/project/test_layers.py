"""The folders are those of the architecture page, and includes run one way."""

import re
import subprocess

import zipchain
from support.program import ROOT

LAYERS = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.M)


def folders_included_by(folder):
    for path in folder.rglob("*"):
        if path.suffix in (".h", ".cc"):
            yield from re.findall(r'#include "([\w.]+)/', path.read_text())


def test_the_page_lists_every_folder():
    assert sorted(LAYERS) == sorted(path.name for path in (ROOT / "src").iterdir())


def test_each_folder_uses_only_those_above_it():
    for depth, layer in enumerate(LAYERS):
        assert set(folders_included_by(ROOT / "src" / layer)) <= {
            "zipchain",
            *LAYERS[: depth + 1],
        }, layer


def test_the_front_ends_use_only_the_public_headers():
    for folder in ("include", "cli", "python"):
        assert set(folders_included_by(ROOT / folder)) == {"zipchain"}


def test_each_private_header_opens_with_its_purpose():
    assert [path for path in (ROOT / "src").rglob("*.h") if path.read_text()[:3] != "// "] == []


def test_the_library_exports_only_what_its_headers_declare():
    library = zipchain.cmake_dir().parent / "lib/libzipchain.so"
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True)
    assert "libarrow" not in subprocess.check_output(["ldd", library], text=True)
    names = {
        re.search(r"(\w+|operator\+=)(\[abi:\w+\])?\(", line)[1] for line in symbols.splitlines()
    }
    declared = "".join(path.read_text() for path in (ROOT / "include/zipchain").iterdir())
    assert len(names) > 30 and {name for name in names if f" {name}(" not in declared} == set()

"""Outside a table's folder, only storage/owned_files.cc removes or replaces a file."""

import re

from support.program import ROOT

# Calls of FileTree, of the system, of Arrow and of Python that can destroy a file.
DESTROYS = re.compile(
    r"(\.|->|::)(Remove|Rename|DeleteFile|DeleteDir\w*)\("
    r"|(?<![\w.])(unlink(at)?|rmdir|rename(at2?)?|remove(_all)?|f?truncate)\((?!self)"
    r"|\b(os\.(remove|replace|rename|unlink|rmdir)|rmtree|\.unlink)\("
    r'|"DELETE"'
)
ALLOWED = {
    "src/storage/owned_files.cc": "is the one owner",
    # These carry the calls out.
    "src/storage/local.cc": "and removes its own scratch folders",
    "src/storage/subtree.h": "passes them on",
    "src/remote/arrow_storage.cc": "for S3",
    "src/remote/webhdfs.cc": "for HDFS",
    "src/publish/hive/versions.cc": "through the folder's OwnedFiles",
    # These remove files that they have named themselves, or that lie in a table's folder.
    "src/storage/lease.cc": "the files of leases",
    "src/storage/staged_files.cc": "outside a table's folder it is given an OwnedFiles",
    "src/sort/spool.cc": "in a scratch folder",
    "src/follow/progress.cc": "in the table's folder",
    "src/table/receipts.cc": "in the table's folder",
    "src/maintenance/vacuum.cc": "in the table's folder",
}
OF_COLUMNS = re.compile(
    r"(definition|table|alteration|Table|TableDefinition)(\.|::)Re(name|move)\("
)


def sources():
    for folder in ("src", "cli", "python"):
        for path in (ROOT / folder).rglob("*"):
            if path.suffix in (".cc", ".h", ".py"):
                code = re.sub(r"//.*", "", path.read_text())
                yield str(path.relative_to(ROOT)), OF_COLUMNS.sub("", code)


def test_no_other_code_removes_or_replaces_a_file():
    assert {name for name, code in sources() if DESTROYS.search(code)} == set(ALLOWED)


def test_a_publish_stages_files_only_through_the_owner():
    """`TableFolder::files` and what `Draft` makes of it are OwnedFiles."""
    staged = re.compile(r"(?:StagedFiles \w+|staged\w*)\((?!\))([\w.]+)")
    trees = {
        tree
        for name, code in sources()
        if name.startswith(("src/publish/", "src/remote/", "src/output/"))
        for tree in staged.findall(code)
    }
    assert trees == {"files", "folder_.files", "own"}

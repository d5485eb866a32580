"""The guard that holds unasked: a load may lose only so many keys."""

import pytest
from support.program import keys


def test_a_snapshot_may_delete_only_so_many(z):
    z("init t --key id")
    z.load(1, keys(2000), "--snapshot")
    z.fails(
        3,
        "apply t - --date 2022-01-02 --snapshot",
        given=keys(1799),
        saying=["201", "--max-delete"],
    )
    assert z.load(2, keys(1800), "--snapshot --dry-run")["closed"] == 200
    assert z.load(2, keys(1700), "--snapshot --max-delete 15")["closed"] == 300
    assert z.load(3, keys(1600), "--snapshot --max-delete 0")["closed"] == 100


@pytest.mark.parametrize("flag", ["--replace", "--discard-later"])
def test_changes_cannot_take_the_place_of_the_first_load(z, flag):
    z("init t --key id")
    z.load(1, keys(500), "--snapshot")
    z.load(2, keys(500), "--snapshot")
    z.fails(3, f"apply t - --date 2022-01-01 --changes {flag}", given=keys(5), saying=["--amend"])
    assert z.load(1, keys(5), f"--changes {flag} --max-delete 100")["committed"]

import pytest
from support import cases


@pytest.mark.parametrize("steps", list(cases.all_cases()))
def test_case(z, steps):
    cases.play(z, steps)
    for table in z.json("status .")["tables"]:
        assert z.json("verify", table["name"])["faults"] == []

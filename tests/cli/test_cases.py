import pytest
from support import cases


@pytest.mark.parametrize("steps", list(cases.all_cases()))
def test_case(z, steps):
    cases.play(z, steps)
    assert z.json("verify t")["faults"] == []

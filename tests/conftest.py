import pytest
from support.program import Program


@pytest.fixture
def z(tmp_path, monkeypatch):
    """The installed program, run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Program()

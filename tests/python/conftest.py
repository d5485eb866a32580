import pytest
import zipchain


@pytest.fixture
def table(z):
    return zipchain.create("t", key="id")

import pytest

from paseo_ops.git.merge import Scratch
from tests.support.repositories import Clone


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


@pytest.fixture
def scratch(tmp_path):
    return Scratch(tmp_path / "scratch")

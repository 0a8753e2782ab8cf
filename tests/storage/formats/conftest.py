import shutil

import pytest

from tests.support.samples import FIXTURES


@pytest.fixture
def data(release, tmp_path):
    """A data folder as that release left it."""
    return shutil.copytree(FIXTURES / release, tmp_path / "data")

import pytest

from tests.showtell_lib.sources.boxes.exporting import SET, photo


@pytest.fixture
def root(tmp_path):
    for name in SET:
        photo(tmp_path / f"set/images/{name}.jpg")
    return tmp_path / "set"

import pytest

from tests.showtell.swatches import night, swatch


@pytest.fixture
def inbox(tmp_path):
    for name, picture in [
        ("a/x.png", swatch("red", "left", 60)),
        ("b/x.png", swatch("red", "right", 60)),
        ("dark.png", night("top", 0)),
    ]:
        (path := tmp_path / "inbox" / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(path)
    return tmp_path / "inbox"

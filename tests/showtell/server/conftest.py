import pytest

from tests.showtell.server.serving import serving


@pytest.fixture(autouse=True)
def _every_reload_is_waited_for(monkeypatch):
    """However slow the computer is."""
    monkeypatch.setattr("showtell.server.app.SECONDS_FOR_A_RELOAD", 60)


@pytest.fixture
def client(words):
    with serving(words.path) as client:
        yield client


@pytest.fixture
def red(photos):
    return (photos.new / "red-left-100.png").read_bytes()

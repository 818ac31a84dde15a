import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from core import Registry
from showtell import Vocabulary
from showtell.cli import main
from tests.showtell.swatches import write_nights, write_swatches


@pytest.fixture(scope="module", autouse=True)
def _installed_swatches(tmp_path_factory):
    """The test plugins, installed as any other package is, for child processes too."""
    site = tmp_path_factory.mktemp("site")
    (record := site / "swatches-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: swatches\nVersion: 1\n")
    points = "swatches = tests.showtell.swatches\ntiles = tests.showtell.scenes:TILES\n"
    points += "cells = tests.showtell.parts:CELLS\n"
    (record / "entry_points.txt").write_text(f"[showtell]\n{points}")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", os.pathsep.join([str(site), str(Path(__file__).parents[2])]))
        Registry.installed.cache_clear()
        yield
    Registry.installed.cache_clear()


@pytest.fixture(scope="module")
def photos(tmp_path_factory, _installed_swatches):
    """Folders that no test changes, and a file taught from the first."""
    root = tmp_path_factory.mktemp("photos")
    sheet = write_swatches(root / "taught", range(5))
    Vocabulary(root / "taught.words", perceiver="thumbnail").teach(sheet)
    return SimpleNamespace(
        sheet=sheet,
        taught=sheet.parent,
        new=write_swatches(root / "new", [100]).parent,
        nights=write_nights(root / "light", range(4)),
        words=root / "taught.words",
    )


@pytest.fixture
def words(photos, tmp_path):
    """A vocabulary of red, green and blue, and of left and right."""
    return Vocabulary(shutil.copy(photos.words, tmp_path / "my.words"))


@pytest.fixture
def blank(tmp_path):
    return Vocabulary(tmp_path / "new.words", perceiver="thumbnail")


@pytest.fixture
def showtell(capsys):
    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, lines=out.splitlines())

    return run

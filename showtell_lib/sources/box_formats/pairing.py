"""Finding the photos that annotation files are about."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from more_itertools import map_reduce

from core.errors import ShowtellError, UnreadableObject
from showtell_lib.sources.labels import listed
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.photo_files.name_matching import Listing, WrittenPath
from showtell_lib.sources.photo_files.walking import is_visible
from showtell_lib.sources.reading import Reading

PHOTO_FOLDER = re.compile(r"(jpe?g|png)?[ _-]?(images?|imgs?)|photos|pictures|frames", re.I)
LABEL_FOLDER = re.compile(
    r"((voc|yolo|coco)[ _-]?)?(labels?|annotations?|ann(ot)?s?|xmls?|jsons?|txts?)([ _-].*)?"
    r"|yolo|labelme",
    re.I,
)

Found = Path | UnreadableObject


def photos_named(file: Path, names: Iterable[str], reading: Reading) -> dict[str, Found]:
    """The photos that one file names. It may be in a folder of its own, beside theirs."""
    names = list(names)
    locator = Locator(file.parent, reading)
    if not locator.found(names) and LABEL_FOLDER.fullmatch(file.absolute().parent.name):
        locator = Locator(Path(os.path.normpath(file.parent / "..")), reading)
    written = {name: WrittenPath.parse(name) for name in names}
    # All in one folder of the tool's own, so no name can be taken for another folder's.
    if len({path[:2] for path in written.values()}) == 1 and not locator.found(names):
        bare = {name: path.name for name, path in written.items()}
        if locator.found(bare.values()):
            located = locator.locate(bare.values())
            return {name: located[bare[name]] for name in names}
    return locator.locate(names)


def photos_paired(written: Mapping[Path, str], reading: Reading) -> dict[Path, Found]:
    """For files that are each about one photo, and may give its name: the photo of each.

    Tools pair the files by name, so a name inside one goes stale unnoticed when both are renamed.
    It counts only where no photo has the file's own name.
    """
    photos: dict[Path, Found] = {}
    for folder, files in map_reduce(written, lambda file: file.parent).items():
        fits = fitting({file: written[file] for file in files}, photo_folders(folder, reading))
        photos |= {file: one_of(file, paths) for file, paths in fits.items()}
        if rest := {file: written[file] or file.stem for file in files if file not in fits}:
            taken = {path for paths in fits.values() for path in paths}
            located = photos_named(min(taken, default=files[0]), rest.values(), reading)
            for file, name in rest.items():
                photos[file] = one_of(file, []) if located[name] in taken else located[name]
    return {file: photos[file] for file in written}


def fitting(written: Mapping[Path, str], folders: Iterable[list[Path]]) -> dict[Path, list[Path]]:
    """The photos of the files' own names, in the first rank of `folders` that has any."""
    stems = {file: file.stem for file in written}
    for rank in folders:
        options = [fits for folder in rank if (fits := _as_written(folder, stems, written))]
        if not options:
            continue

        def merit(fits: Mapping[Path, list[Path]]) -> tuple[int, int]:
            return len(fits), sum(written[f].endswith(paths[0].name) for f, paths in fits.items())

        best = [fits for fits in options if merit(fits) == max(map(merit, options))]
        if len(best) > 1:
            raise ShowtellError(
                f"The photos of {next(iter(written)).parent} could be those in "
                f"{listed(next(iter(fits.values()))[0].parent for fits in best)}. Choose with "
                "--images DIR."
            )
        claims = Counter(paths[0] for paths in best[0].values())
        # Two uploads of one name may have been different photos.
        return {file: paths for file, paths in best[0].items() if claims[paths[0]] == 1}
    return {}


def _as_written(
    folder: Path, stems: Mapping[Path, str], written: Mapping[Path, str]
) -> dict[Path, list[Path]]:
    listing = Listing(folder)
    images = set(listing.images)
    fits = {
        file: [path for path in paths if path.name in images]
        for file, paths in listing.fits_together(stems).items()
    }
    return {
        file: [path for path in paths if written[file].endswith(path.name)] or paths
        for file, paths in fits.items()
        if paths
    }


def one_of(file: Path, paths: list[Path]) -> Found:
    if len(paths) == 1:
        return paths[0]
    if paths:
        return UnreadableObject(file, f"its photo could be {listed(paths)}")
    return UnreadableObject(file, "no photo has its name, or another file has too (see --images)")


def photo_folders(folder: Path, reading: Reading) -> Iterator[list[Path]]:
    """Where the photos of a folder of annotation files may be, in ranks, the likeliest first."""
    whole = Path(os.path.abspath(folder))  # noqa: PTH100
    if images := reading.options.images:
        if not images.is_dir():
            raise ShowtellError(f"There is no folder at {images}. Check the path after --images.")
        yield from ([images.joinpath(*whole.parts[at:])] for at in range(1, len(whole.parts) + 1))
        return
    yield [folder]
    inner = [name for name in Listing(folder).folders if PHOTO_FOLDER.fullmatch(name)]
    yield [folder / name for name in inner]
    for levels, part in enumerate(reversed(whole.parts[-4:])):
        above = Path(os.path.normpath(folder.joinpath(*[".."] * (levels + 1))))
        below = whole.parts[len(whole.parts) - levels :]
        others = [n for n in Listing(above).folders if is_visible(n) and n != part]
        if LABEL_FOLDER.fullmatch(part) or not levels:
            yield [above.joinpath(n, *below) for n in others if PHOTO_FOLDER.fullmatch(n)]
        if LABEL_FOLDER.fullmatch(part):
            yield [above.joinpath(*below)]
            yield [above.joinpath(name, *below) for name in others]
            return


def unpaired(photos: Iterable[Found]) -> list[Path]:
    """The other photos in the folders of these."""
    paired = {photo for photo in photos if isinstance(photo, Path)}
    folders = sorted({photo.parent for photo in paired})
    return [f / name for f in folders for name in Listing(f).images if f / name not in paired]

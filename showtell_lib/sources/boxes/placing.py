"""From boxes as a file writes them to pixels of the upright photo."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import attrs

from core.errors import ShowtellError, UnreadableObject
from core.images import Frame, read_frame
from showtell_lib.sources.boxes.geometry import ordered
from showtell_lib.sources.clips.sampling import moments
from showtell_lib.sources.labels import Box, Photo, listed
from showtell_lib.sources.photo_files.walking import split_span
from showtell_lib.sources.reading import Reading

MEANINGS = {
    "xyxy": "two corners",
    "xywh": "a top left corner, width and height",
    "cxcywh": "a centre, width and height",
}
LARGEST_FRACTION = 1.5
"""If a file's numbers are all smaller, they are fractions of the photo."""
SLACK = 2
"""The pixels by which a box may cross an edge unremarked, as tools round and count from 1."""

Size: TypeAlias = tuple[float, float]


@attrs.frozen
class Annotation:
    photo: Photo
    """With its box as the file measures it."""
    size: Size | None = None
    """The photo's width and height, if the file states them."""
    fractions: bool = False
    """Whether the box is in fractions of those."""


def unclear_boxes(names: str, reading: Reading) -> ShowtellError:
    choices = "; ".join(f"--boxes {name} for {meaning}" for name, meaning in MEANINGS.items())
    return reading.error(0, f"say what the numbers in {names} are: {choices}.")


def placed(annotations: Sequence[Annotation], reading: Reading) -> list[Photo]:
    """The objects, by photo and position. One that cannot be placed has an unreadable image."""
    if not any(one.photo.box and one.photo.labels for one in annotations):
        raise ShowtellError(
            f"{reading.path} labels no objects. Give each a box and a word, or give --boxes none "
            "if the words are about whole photos."
        )
    images = dict.fromkeys(one.photo.image for one in annotations)
    frames = {image: _frame(image) for image in images}
    if not any(isinstance(image, Path) for image in images):
        raise reading.error(
            0, f"none of its photos was found. {next(iter(images))} Give --images their folder."
        )
    # Some tools draw on the pixels as they are stored. It shows where a photo lies on its side.
    on_stored = {
        _is_sideways(one.size, frame)
        for one in annotations
        if isinstance(frame := frames[one.photo.image], Frame)
        and one.size
        and frame.orientation > 4
        and frame.width != frame.height
    }
    with_objects = {one.photo.image for one in annotations if one.photo.box or one.photo.labels}
    # An object that is left out is not background, so its photo is not boxed in full.
    partial = {
        p.image for one in annotations if (p := one.photo).partial or (p.labels and not p.box)
    }
    photos, remarks = [], defaultdict[str, dict[str, None]](dict)
    for one in annotations:
        photo, frame = one.photo, frames[one.photo.image]
        if not isinstance(frame, Frame):
            photo = attrs.evolve(photo, image=frame)
        elif photo.box:
            try:
                if (box := ordered(photo.box)) != photo.box:
                    remarks["boxes with their corners reversed were put in order"][photo.place] = (
                        None
                    )
                box = _upright(box, one, frame, on_stored, remarks)
                photo = attrs.evolve(photo, box=_inside(box, photo, frame, remarks))
            except UnreadableObject as error:
                photo = attrs.evolve(photo, image=error)
                if not (box[2] - box[0] <= SLACK or box[3] - box[1] <= SLACK):  # No stray click.
                    partial.add(one.photo.image)
        elif photo.labels:
            reason = "the row has a label but no box"
            photo = attrs.evolve(photo, image=UnreadableObject(photo.image, reason))
        elif photo.image in with_objects or photo.image in partial:
            continue
        photos.append(photo)
    for remark, names in remarks.items():
        reading.warn(f"{remark}: {listed(names, 3)}.")
    usable = [
        attrs.evolve(photo, partial=photo.image in partial)
        for photo in photos
        if isinstance(photo.image, Path)
    ]
    counts = {
        "Boxes": sum(photo.box is not None for photo in usable),
        "of them crowds, difficult or unlabelled, and not taught": sum(
            photo.box is not None and not photo.labels for photo in usable
        ),
        "photos": len({photo.image for photo in usable}),
        "of them with no object": len({photo.image for photo in usable if photo.box is None}),
    }
    if usable:
        reading.notes.append("; ".join(f"{what}: {n:,}" for what, n in counts.items() if n) + ".")
    usable.sort(key=lambda photo: (photo.image, photo.box or ()))
    return usable + [photo for photo in photos if not isinstance(photo.image, Path)]


def _frame(image: Path | UnreadableObject) -> Frame | UnreadableObject:
    try:
        if isinstance(image, Path) and split_span(str(image))[1]:
            height, width, _ = next(moments(image)).read().shape
            return Frame(width, height, 1)
        return read_frame(image) if isinstance(image, Path) else image
    except UnreadableObject as error:
        return error


def _is_sideways(size: Size, frame: Frame) -> bool:
    return (size[0] - size[1]) * (frame.width - frame.height) < 0


def _upright(
    box: Box,
    one: Annotation,
    frame: Frame,
    on_stored: set[bool],
    remarks: dict[str, dict[str, None]],
) -> Box:
    name = str(one.photo.image)
    width, height = size = one.size or (frame.width, frame.height)
    x0, y0, x1, y1 = box if one.fractions else (n / size[at % 2] for at, n in enumerate(box))
    shows = frame.orientation > 4 and frame.width != frame.height and one.size
    if frame.orientation > 1 and (_is_sideways(size, frame) if shows else on_stored == {True}):
        remarks["boxes drawn without regard to EXIF rotation were turned upright"][name] = None
        if frame.orientation > 4:
            x0, y0, x1, y1, width, height = y0, x0, y1, x1, height, width
        if frame.orientation in (2, 3, 6, 7):
            x0, x1 = 1 - x1, 1 - x0
        if frame.orientation in (3, 4, 7, 8):
            y0, y1 = 1 - y1, 1 - y0
    elif frame.orientation > 1 and not shows and on_stored != {False}:
        remarks["where EXIF rotates a photo, boxes are taken to be on it upright"][name] = None

    if not math.isclose(width * frame.height, height * frame.width, rel_tol=0.02):
        raise UnreadableObject(
            name,
            f"it is {frame.width} × {frame.height}, and its boxes were drawn on a picture of "
            f"{size[0]:g} × {size[1]:g}",
        )
    if abs(width - frame.width) > SLACK:
        remarks["boxes were scaled, where the photo is not of the stated size"][name] = None
    return x0 * frame.width, y0 * frame.height, x1 * frame.width, y1 * frame.height


def _inside(box: Box, photo: Photo, frame: Frame, remarks: dict[str, dict[str, None]]) -> Box:
    """Cut to the photo, and rounded so that every format gives the same numbers."""
    edges = (frame.width, frame.height) * 2
    x0, y0, x1, y1 = cut = [
        round(min(max(0.0, n), edge), 2) for n, edge in zip(box, edges, strict=True)
    ]
    named = f"the box ({', '.join(f'{round(n, 1):g}' for n in box)})"
    width, height = box[2] - box[0], box[3] - box[1]
    if not (width > 0.5 and height > 0.5):  # Nor is NaN.
        raise UnreadableObject(photo.image, f"{named} has no width or no height")
    if (x1 - x0) * (y1 - y0) < width * height / 2:
        size = f"{frame.width} × {frame.height}"
        raise UnreadableObject(photo.image, f"most of {named} is outside the photo, of {size}")
    if math.dist(box, cut) > SLACK:
        remarks["boxes that cross their photo's edge were cut to it"][photo.place] = None
    return x0, y0, x1, y1

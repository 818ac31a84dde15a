"""Reading labels beside a file's families: from a source, or from the arguments of `label`."""

import os
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import attrs

from core import Progress, ShowtellError, UsageError, unknown_name
from showtell.words.storage.records import FOREIGN, Family
from showtell.words.training.inspection.labels import FAMILY, is_good_name, normal_word
from showtell.words.training.objects.boxes import as_box
from showtell_lib.features.photos import PhotoRef, Photos, each_photo, with_frames
from showtell_lib.sources import (
    NONE,
    Kind,
    Photo,
    ReadOptions,
    Source,
    as_word,
    group_source,
    read_source,
    tidy,
)
from showtell_lib.sources.labels import SAYS_NONE

UNNAMED_FAMILY = "kind"
"""For told words, if the user names no family."""
_NO_FAMILY = ("label", "labels", "class", "category", "word", "name", "target")
"""Headers that don't say which family their column holds."""


def read_beside(
    source: Path | Mapping[str, Photos],
    family: str | None,
    families: Mapping[str, Family],
    options: ReadOptions | None,
    progress: Progress,
    normal: str | None = None,
) -> Source:
    """Read a sheet, a folder or `{word: photos}`, knowing the `families` that a file has.

    A plain folder of photos is all `normal`, if that is given.
    """
    known = normal_word(families)
    if isinstance(source, Mapping):
        groups = {w: [p.listed for p in each_photo(source[w], progress.warn)] for w in source}
        if not any(groups.values()):
            raise UsageError("There are no photos to learn from. Give each word some.")
        name = " or ".join(sorted(groups))[:100] if family is None else family
        read = group_source(groups, as_word(name, "The family's name"))
    else:
        kinds = {name: one.kind for name, one in families.items()}
        words = {name: [*map(one.plain, one.named)] for name, one in families.items()}
        if not normal and known and is_good_name(tidy(source.resolve().name), known):
            normal = known
        read = read_source(source, family, kinds, known_words=words, options=options, normal=normal)
        read = with_frames(read)
    headed = isinstance(source, Path) and source.is_file()
    if family is None and not (normal or known):
        read = _with_known_family(read, families, headed)
    elif family is None and not headed and list(read.kinds.values()) == ["choice"]:
        read = _renamed(read, next(iter(families), FAMILY), "choice")
    for note in read.notes:
        progress.note(note)
    for warning in read.warnings:
        progress.warn(warning)
    return read


def labelled_source(
    photo: Photos | Mapping[str, Photos],
    words: Sequence[str],
    box: Any,
    families: Mapping[str, Family],
    progress: Progress,
) -> tuple[Source, str]:
    """What the arguments of `Vocabulary.label` say, and the same in words, for the history."""
    groups: list[tuple[Sequence[str], Any, Any]] = [(words, photo, box)]
    if isinstance(photo, Mapping) and photo:
        groups = [((word,), each, box) for word, each in photo.items()]
    elif isinstance(box, Mapping) and box:
        groups = [((w,) if isinstance(w, str) else w, photo, one) for one, w in box.items()]
    photos, kinds = [], dict[str, Kind]()
    for texts, given, numbers in groups:
        found = list(each_photo(given, progress.warn))
        if not found or (
            len(found) > 1 and isinstance(given, str | os.PathLike) and Path(given).is_dir()
        ):
            raise UsageError(f"`label` takes one photo, not {len(found)}. For more, use `teach`.")
        said = parse_labels(texts, families)
        kinds |= {name: kind for name, (kind, _) in said.items()}
        labels: dict[str, Any] = {name: label for name, (_, label) in said.items()}
        corners = None if numbers is None else as_box(numbers)
        photos += [Photo(one.listed, labels, box=corners) for one in found]
    several = f"{len(photos):,} {'photos' if box is None else 'boxes'}"
    which = PhotoRef.of(photos[0].image) if len(photos) == 1 else several
    named = dict.fromkeys(text for texts, _, _ in groups for text in texts)
    return Source(kinds, photos, has_boxes=box is not None), f"{which} {' '.join(named)}"


def check_still_known(
    source: Source, then: Mapping[str, Family], now: Mapping[str, Family]
) -> None:
    """Refuse to bring back a word or a family that has gone since the labels were read."""
    for name, old in then.items():
        if name not in source.kinds:
            continue
        gone = [name]
        if name in now:
            lost = {*map(old.plain, old.named)} - {*map(old.plain, now[name].named)}
            gone = [word for word in source.words(name) if old.plain(word) in lost]
        if gone:
            raise ShowtellError(
                f"{gone[0]!r} was renamed or removed while this ran, so nothing was taught. Run it "
                "again, with the words as they are now."
            )


def _with_known_family(source: Source, families: Mapping[str, Family], headed: bool) -> Source:
    """A source of one new family whose words are mostly another's, as more of that family.

    If it is `headed`, the name was written on purpose: red under "background" is no "colour".
    """
    name, *others = source.kinds
    if others or name in families or source.kinds[name] != "choice":
        return source
    words = set(source.words(name))
    for known in families.values():
        alike = name in _NO_FAMILY or name == known.noun or known.name == UNNAMED_FAMILY
        if headed and not alike and not get_close_matches(name, [known.name], 1, 0.8):
            continue
        shared = words.intersection(map(known.plain, known.named))
        if len(shared) > len(words) / 2 and (known.kind == "choice" or len(words) == 1):
            joined = (
                f"{name!r} is read as more of {known.name!r}, which has most of its words. If it "
                "is another family, undo this and name it with --family."
            )
            warned = attrs.evolve(source, warnings=[*source.warnings, joined])
            return _renamed(warned, known.name, known.kind)
    return source


def _renamed(source: Source, name: str, kind: Kind) -> Source:
    """A source of one family, under another name."""
    photos = [
        attrs.evolve(p, labels=dict(zip([name], p.labels.values(), strict=False)))
        for p in source.photos
    ]
    return attrs.evolve(source, kinds={name: kind}, photos=photos)


def parse_labels(
    said: Sequence[str], families: Mapping[str, Family]
) -> dict[str, tuple[Kind, str | None]]:
    """By family, what `red`, `not sale`, `none`, `colour=teal` or `colour=` says of a photo."""
    if not said:
        raise UsageError("Name at least one word for the photo.")
    labels: dict[str, tuple[Kind, str | None]] = {}
    for text in said:
        for family, (kind, label) in _parse_label(tidy(text), families).items():
            if labels.setdefault(family, (kind, label))[1] != label:
                both = " and ".join(
                    repr((one or "").strip() or "none") for one in (labels[family][1], label)
                )
                raise UsageError(f"A photo has one label for {family!r}, not {both}. Keep one.")
    return labels


def _parse_label(text: str, families: Mapping[str, Family]) -> dict[str, tuple[Kind, str | None]]:
    known = {word: family for family in families.values() for word in family.named}
    homes = {f"{one.name}:{one.plain(word)}": one for word, one in known.items()} | known
    if text in homes and homes[text].kind != "choice":
        return {homes[text].name: ("yes/no", homes[text].name)}
    if text in homes:
        return {homes[text].name: ("choice", homes[text].stored(text))}
    if text in SAYS_NONE and families:
        return {name: (_kind(old.kind), FOREIGN) for name, old in families.items()}
    if (negated := re.fullmatch(r"not?[ _-](.+)", text)) and (home := homes.get(negated[1])):
        if len(home.named) > 1:
            raise UsageError(f"Say which {home.name} it has, or write {home.name}=none.")
        return {home.name: (_kind(home.kind), NONE)}
    if "=" not in text:
        raise UsageError(
            f"{unknown_name('taught word', text, known)} For a new word, write FAMILY={text}, or "
            f"{text}=yes for one that stands alone."
        )
    family, value = (part.strip() for part in text.split("=", 1))
    family = as_word(family, f"The family in {text!r}")
    old = families.get(family)
    if not value:
        if old is None:
            raise unknown_name("family", family, families)
        return {family: (_kind(old.kind), None)}
    if old.kind == "choice" if old else value not in ("yes", "no"):
        return {family: ("choice", NONE if value in SAYS_NONE else as_word(value, repr(text)))}
    if value not in ("yes", "no"):
        raise UsageError(f"{family!r} stands alone, so write {family}=yes or {family}=no.")
    return {family: ("yes/no", family if value == "yes" else NONE)}


def _kind(kind: Kind) -> Kind:
    """Naming one tag says nothing of the others, unlike a cell of tags."""
    return "yes/no" if kind == "tag" else kind

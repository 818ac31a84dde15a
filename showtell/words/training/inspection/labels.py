"""Reading labels as good photos and defects. A file with a normal word has that one family."""

import re
from collections.abc import Callable, Mapping

import attrs

from core import UsageError
from showtell.words.storage.records import FOREIGN, UNUSUAL, Family
from showtell_lib.features.photos import by_photo
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import NONE, Photo, Source
from showtell_lib.sources.labels import listed

FAMILY = "state"
_GOOD = re.compile(r"(is[ _-])?(good|ok(ay)?|pass(ed)?|normal|sound|fine|intact|accept(ed|able)?)")
_BAD = re.compile(
    r"((is|has)[ _-])?(defect(ive|s)?|bad|ng|nok|fail(ed)?|fault[sy]?|flaw(ed|s)?|anomal(y|ous)"
    r"|abnormal|reject(ed)?|damaged?|broken|scrap)"
)
_STATES = re.compile(
    r"(.*[ _-])?(state|status|condition|quality|grade|result|verdict|label|class|category|kind|type"
    r"|word|name|target)"
)
"""Headers and words that can only mean good, or not good, and headers of a column that has both."""


def normal_word(families: Mapping[str, Family], asked: str | None = None) -> str:
    """The file's normal word, or the one that is `asked` for a new file. Empty if there is none."""
    known = next((one.normal for one in families.values() if one.normal), "")
    if asked == UNUSUAL:
        raise UsageError(f"{UNUSUAL!r} is the word for a departure. Call the normal state another.")
    if asked and families and asked != known:
        raise UsageError(
            f"This file's normal word is {known!r}. Use that, or rename it."
            if known
            else "This file's words are not of patches, so it cannot learn what is normal. Give "
            "--normal with a new file."
        )
    return asked or known


def check_space(normal: str, space: FeatureSpace) -> None:
    if bool(normal) != space.grid:
        raise UsageError(
            f"The perceiver {space.perceiver.name} gives no grid of patches, which --normal needs. "
            "Use a new file, and leave the perceiver out."
            if normal
            else f"The perceiver {space.perceiver.name} is for learning what is normal. Name that "
            "word with --normal."
        )


def as_states(
    source: Source, normal: str, families: Mapping[str, Family], warn: Callable[[str], None]
) -> Source:
    """With one word for each photo, in the normal word's family. Its boxes say where that is."""
    if not normal or not source.kinds:
        return source
    names = (
        [*source.kinds] if len(source.kinds) == 1 else [n for n in source.kinds if n in families]
    )
    names = names or [name for name in source.kinds if normal in source.words(name)]
    if len(names) != 1:
        raise UsageError(
            f"A file with a normal word has one family, and these labels have "
            f"{listed(source.kinds)}. Choose one with --family."
        )
    (name,), is_choice = names, source.kinds[names[0]] == "choice"
    family = next(iter(families), name if is_choice else FAMILY)
    if others := [other for other in source.kinds if other != name]:
        warn(f"Left out {listed(others)}: a file with a normal word has one family.")
    meanings = _meanings(source, name, normal, families.get(family))

    def state(row: Photo) -> str | None:
        label = row.labels.get(name, NONE if source.has_boxes and not row.box else None)
        return None if label is None else meanings.get(label, label)

    rows = []
    for photo, own in by_photo(source.photos).items():
        said = [(row, state(row)) for row in own if row.box or row.labels or not row.partial]
        said = [(row, word) for row, word in said if word or row.labels.get(name, NONE) is None]
        if defects := [(row, word) for row, word in said if row.box and word != normal]:
            _, largest = max(defects, key=lambda pair: _area(pair[0]))
            said = [(row, word) for row, word in defects if word == largest]
            if len(said) < len(defects):
                warn(
                    f"{photo} has several kinds of defect. It is taught as its largest, {largest}."
                )
        rows += [attrs.evolve(row, labels={family: word}) for row, word in said]  # type: ignore[dict-item]
    return attrs.evolve(source, kinds={family: "choice"}, photos=rows, has_boxes=False)


def is_good_name(name: str, normal: str) -> bool:
    return name == normal or bool(_GOOD.fullmatch(name))


def _meanings(source: Source, name: str, normal: str, known: Family | None) -> dict[str, str]:
    """The labels that stand for another word. An empty one says nothing of the photo's state."""
    words, taught = source.words(name), known.named if known else ()
    if source.kinds[name] != "choice":
        if is_good_name(name, normal):
            return {name: normal, NONE: UNUSUAL, FOREIGN: UNUSUAL}
        if not (_BAD.fullmatch(name) or name in taught):
            raise UsageError(
                f"Yes or no for {name!r} does not say which photos are good. Label each with a "
                f"word, as {known.name if known else FAMILY}={name}, or {normal}."
            )
        return {NONE: normal if _BAD.fullmatch(name) else "", FOREIGN: UNUSUAL}
    good = [w for w in words if is_good_name(w, normal) and (w == normal or w not in taught)]
    is_state = _STATES.fullmatch(name) or _BAD.fullmatch(name) or good or {*words} & {*taught}
    if known and name != known.name and not is_state:
        raise UsageError(
            f"A file with a normal word has one family, {known.name!r}, so it cannot learn "
            f"{name!r}. If these are defects, give them under that name."
        )
    no_defect = source.has_boxes or _BAD.fullmatch(name)
    return {**dict.fromkeys(good, normal), NONE: normal if no_defect else UNUSUAL, FOREIGN: UNUSUAL}


def _area(row: Photo) -> float:
    x0, y0, x1, y1 = row.box or (0, 0, 0, 0)
    return (x1 - x0) * (y1 - y0)

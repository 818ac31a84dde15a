"""Results as text."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from showtell.words.results import Estimate, FamilyQuality, KnownWord, Quality, Taught


def note(message: str) -> None:
    print(message, file=sys.stderr)


def one_line(text: str) -> str:
    """A file's name cannot then forge a line, or drive the terminal."""
    return re.sub("[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def as_json(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return re.sub("[\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):x}", text)


def apart_from(columns: Sequence[str], words: Sequence[str]) -> list[str]:
    """Headers for words. One that is spelled as another column is `word:path`."""
    taken, headers = {*columns, *words}, []
    for word in words:
        if word in columns:
            while word in taken:
                word = f"word:{word}"
        headers.append(word)
    return headers


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    from tabulate import tabulate

    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    return str(tabulate(cells, header, disable_numparse=True))


PAIRS_SHOWN = 5
QUALITY_HEADER = ("photos", "precision", "recall", "F1")


def quality_cells(quality: "Quality | None") -> list[str]:
    if quality is None:
        return [""] * len(QUALITY_HEADER)
    ratios = (quality.precision, quality.recall, quality.f1)
    return [f"{quality.examples:,}", *("-" if r is None else f"{r:.2f}" for r in ratios)]


def shown_words(words: Sequence["KnownWord"], unit: str) -> str:
    rows = [[known.family or "", known.word, *quality_cells(known.quality)] for known in words]
    for row, known in zip(rows, words, strict=True):
        row[2] = "told" if known.kind == "told" else row[2]
        if known.false_alarms:  # Its threshold was set on the very photos that would measure it.
            row[4:] = "-", "-"
    wholes = {known.family or known.word: known.family_quality for known in words}
    lines = [line for name, one in wholes.items() if one for line in _family_lines(name, one, unit)]
    lines += _unmeasured_lines(words, unit)
    lines += [line for known in words for line in _threshold_lines(known)]
    header = ["family", "word", f"{unit}s", *QUALITY_HEADER[1:]]
    return "\n".join([table(header, rows), *[""][: len(lines)], *lines])


def _family_lines(name: str, whole: "FamilyQuality", unit: str) -> Iterator[str]:
    if whole.accuracy is not None:
        yield one_line(
            f"{name}: {whole.accuracy:.0%} right, of {whole.measured:,} {unit}s. Always answering "
            f"{whole.commonest!r} would get {whole.baseline:.0%}."
        )
    if pairs := [f"{first!r} from {second!r}" for first, second in whole.confused]:
        more = f", and {len(pairs) - PAIRS_SHOWN:,} more pairs" * (len(pairs) > PAIRS_SHOWN)
        yield f"The model cannot tell {', or '.join(pairs[:PAIRS_SHOWN])}{more}."


def _unmeasured_lines(words: Sequence["KnownWord"], unit: str) -> Iterator[str]:
    if any(known.family_quality and known.family_quality.reviewed for known in words):
        yield (
            "Guesses that you accepted or corrected in review are learned from, but count in no "
            "figure here. `review --random 50` measures a folder."
        )
    elif any(one.family_quality and one.quality and one.quality.recall is None for one in words):
        yield f"A word has figures once it has 3 {unit}s that are not near copies of each other."


def _threshold_lines(known: "KnownWord") -> Iterator[str]:
    if known.false_alarms:
        yield one_line(
            f"{known.word} is normal, with a threshold set to reject {100 * known.false_alarms:g}% "
            "of good photos. `check` measures that on others."
        )
    if not (own := known.threshold):
        return
    word, aim = one_line(known.word), f"a {own.measure} of {own.target:g}"
    if own.threshold:
        _, *now = quality_cells(known.quality)
        _, *before = quality_cells(own.before)
        reason = "" if own.measure == "threshold" else f", for {aim}"
        cost = f" Precision {before[0]} to {now[0]}, recall {before[1]} to {now[1]}."
        cost *= now[1] not in ("", "-")
        yield f"{word} is given from a score of {own.threshold:.3g}{reason}.{cost}"
        if own.measure == "recall":
            yield f"So that none is missed, a photo of something else may be given {word} too."
    if not own.promised:
        photos = known.quality.examples if known.quality else 0
        needed = own.target / max(1 - own.target, 1e-12) - 1e-6
        why = "its photos are too like the others'"
        if photos < needed:
            enough = f"{math.ceil(needed):,} photos or more" if own.target < 1 else "every photo"
            why = f"that takes {enough}, and it has {photos:,}"
        yield f"Cannot promise {aim} for {word}: {why}."


def print_taught(taught: "Taught") -> None:
    if not taught.changed:
        note("Nothing changed: there was nothing new to learn.")
    shown = any(known.quality and known.quality.recall is not None for known in taught.words)
    confused = any(one.family_quality and one.family_quality.confused for one in taught.words)
    if len(taught.words) == 2 and any(one.false_alarms for one in taught.words):
        shown = False  # There are only good photos.
    if taught.words:
        heading = f"Cross-validated on the taught {taught.unit}s:\n" * shown
        print(heading + shown_words(taught.words, taught.unit))
    if taught.finding:
        _, precision, recall, _ = quality_cells(taught.finding)
        print(
            f"\nFinding them, in photos that were left out: precision {precision}, recall {recall}."
        )
    if taught.suspects:
        rows = [[s.photo, s.label, f"{s.likelier} ({s.probability:.2f})"] for s in taught.suspects]
        print(f"\nMost likely mislabelled:\n{table(['photo', 'labelled', 'looks like'], rows)}")
    elif shown and not confused and not taught.updated:
        print(f"\nNo {taught.unit} looks mislabelled.")
    if taught.updated:
        print("\nThese checks are from the last full fit. `teach` with no source makes them anew.")
    print_estimate(taught.estimate)


def print_estimate(found: "Estimate | None") -> None:
    if found:
        low, high = math.floor(100 * found.low), math.ceil(100 * found.high)
        print(
            f"\nThe folder's accuracy when the sample was drawn: {found.accuracy:.0%} "
            f"(95% interval {low}% to {high}%), from {found.photos:,} of its unlabelled photos."
        )

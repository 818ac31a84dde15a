"""The columns that are not taught: ids, notes, splits, scores and whatever else is no label."""

import re
from collections import Counter

from showtell_lib.sources.labels import SURENESS, tidy
from showtell_lib.sources.photo_files.walking import names_image
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sheets import tags
from showtell_lib.sources.sheets.cells import Column, spaced
from showtell_lib.sources.sheets.list_cells import NotWords
from showtell_lib.sources.special_values import SPLITS, TRAINING, answers, number

_SPLIT = "|".join(sorted(SPLITS))

_IDS = re.compile(
    rf"#|no|row|index|unnamed( \d+)*|level 0|{SURENESS}|url|date|time|timestamp|description"
    r"|caption|(.* )?(id|uuid|guid|idx|url|uri|notes?|comments?|remarks?|md5|sha ?\d*|checksum)"
    r"|(file|image|p|d) ?hash|hash|(image|img|photo|file|task|row|patient|subject|item)id"
)
ANNOTATORS = re.compile(
    r"(annotator|labell?er|reviewer|rater|tagger|worker|user|assignee)s?( ?(name|id|email|\d+))?"
    r"|(annotated|labell?ed|reviewed|checked|verified|created|updated|completed|tagged) ?by( .*)?"
)
_PROCESS = re.compile(
    r"(created|updated|modified|annotated|labell?ed|reviewed|completed|uploaded)( ?(at|on|date))"
    r"|date (taken|created|added|modified)|(capture|creation|upload) (date|time)"
    r"|(lead|work|labell?ing|annotation) ?time|seconds to label|agreement|licen[cs]e"
    r"|(review|annotation|labell?ing|task) status|was cancelled|ground truth flag|has open issues"
)
_FOLDS = re.compile(
    r"((k|cv|stratified|group) ?)?folds?( ?(\d+|#|no|num|number|index))?|cv"
    r"|((cv|data|dataset|train test|train val) ?)?(splits?|partition)( ?(name|type|v?\d+))?"
    r"|.*ml use"
)
_HELD_OUT = re.compile(rf"(is|in|for|use for) ?({_SPLIT})( ?(set|image|img))?|({_SPLIT}) ?set")
_MEASURES = re.compile(
    r"((image|img|original|orig) ?)(width|height|w|h|size)|file ?size|bytes|channels|region count"
    r"|(.* )?(confidence|conf|probability|prob|proba)"
)
_SET = re.compile(r"(data ?|sub)?set|phase|stage|usage|use|mode|group")
_CODES = re.compile(r"(label|class|category|target) ?(id|idx|index|enc|encoded|code|num|int)")
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)+")
_MOMENT = re.compile(r"\d{4}[-/:]\d\d[-/:]\d\d[t ]\d\d:\d\d.*")


def to_teach(columns: dict[str, Column], reading: Reading) -> dict[str, Column]:
    """The columns that hold labels. Each of the others is named in a warning."""
    if wanted := set(map(tidy, reading.options.columns)):
        return {name: c for name, c in columns.items() if tidy(name) in wanted or c.kind}
    answer_count = sum(answers(column.values) is not None for column in columns.values())
    scores = [name for name, column in columns.items() if _holds_fractions(column)]
    kept, reasons = {}, {}
    for name, column in columns.items():
        among = answer_count > 2 and answers(column.values) is not None
        reason = None
        if column.kind is None and name not in reading.known:
            reason = why_bookkeeping(column, among_answers=among, alone=len(columns) == 1)
            if len(scores) > 1 and name in scores:
                reason = "which holds scores and not words"
            reason = reason or _why_not_words(column, reading)
        if reason is None:
            kept[name] = column
        elif name != SURENESS:
            reasons[name] = reason
    if reasons:
        named = "; ".join(f"{name!r}, {reason}" for name, reason in reasons.items())
        reading.warn(
            f"left out the column{'s' * (len(reasons) > 1)} {named}. "
            "--column NAME teaches a column all the same."
        )
    return kept


def _why_not_words(column: Column, reading: Reading) -> str | None:
    try:
        lists = tags.listed_parts(column)
    except NotWords:
        return "which holds nested data and not words"
    if lists is not None:
        items = Counter(item for parts in lists.values() for item in parts)
        if any(re.fullmatch(r"-?\d+\.\d*[1-9].*", item) for item in items) and len(items) > len(
            lists
        ):
            return "which holds lists of measurements"
        return None
    known = {word for words in reading.known_words.values() for word in words}
    several = tags.named_for_tags(column.name) or tags.named_in_plural(column.name)
    named = several or column.name in ("label", "class", "category")
    if not named and not column.values <= known and _mostly_unique(column):
        return "as most of its values occur only once, like ids or notes"
    return None


def why_bookkeeping(column: Column, *, among_answers: bool, alone: bool) -> str | None:
    """Why the column is no label, to end "left out the column, …", or None if it may be one.

    `among_answers` says that it is one of several yes/no columns, and `alone` the only column.
    """
    name, values = spaced(column.name), column.values
    numbers = [number(cell) for cell in values]
    is_numeric = None not in numbers
    is_answer, may_be_word = answers(values) is not None, among_answers or alone
    if _CODES.fullmatch(name):
        return None if alone else "which holds ids or notes"
    if _IDS.fullmatch(name) and not (among_answers and name in ("date", "note", "time", "row")):
        return "which holds ids or notes"
    person = spaced(column.name.partition(".")[0])
    if any(map(ANNOTATORS.fullmatch, (name, person))) or all(map(_ADDRESS.fullmatch, values)):
        return "which says who labelled"
    if _PROCESS.fullmatch(name) or all(map(_MOMENT.fullmatch, values)):
        return "which logs the work"
    if (
        _says_split(values, name)
        # A fold may be a crease, and a split a crack.
        or (_FOLDS.fullmatch(name) and _says_fold(column, may_be_word))
        or (_HELD_OUT.fullmatch(name) and is_answer and not alone)
        or (name in SPLITS and values <= {"0", "1", "true", "false"} and not may_be_word)
    ):
        return "which sets photos aside for testing"
    pixels = is_numeric and all(n and n >= 28 and n == int(n) for n in numbers)
    if not alone and (
        (_MEASURES.fullmatch(name) and is_numeric)
        or (name in ("width", "height") and pixels)
        or (name in ("score", "weight") and _holds_fractions(column))
    ):
        return "which measures the file or the label"
    if all(map(names_image, values)):
        return "which names other files (--photo-column takes the photos from it)"
    return None


def _says_split(values: set[str], name: str) -> bool:
    named = _SET.fullmatch(name) or _FOLDS.fullmatch(name)
    stems = {re.sub(r"^(public|private) ?|[ _-]?(set|\d+)$", "", cell) for cell in values}
    if _FOLDS.fullmatch(name) and values <= {"tr", "trn", "va", "vl", "te", "ts", "tst", *SPLITS}:
        return True
    return stems <= SPLITS and bool(named or (len(stems) > 1 and stems & TRAINING))


def _says_fold(column: Column, may_be_word: bool) -> bool:
    if answers(column.values) is not None:
        return not may_be_word and column.values <= {"0", "1"}
    return all(re.fullmatch(r"(fold|split|cv)?[ _-]?-?\d+(\.0)?|[a-j]", c) for c in column.values)


def _holds_fractions(column: Column) -> bool:
    numbers = set(map(number, column.values))
    return all(n is not None and 0 <= n <= 1 for n in numbers) and not numbers <= {0, 1}


def _mostly_unique(column: Column) -> bool:
    once = sum(count == 1 for count in Counter(column.cells.values()).values())
    return once > max(len(column.cells) / 2, 2) and answers(column.values) is None

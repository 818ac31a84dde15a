"""Changes that need no new photos: defining and forgetting. Also how `label` reads its words."""

import re
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from core import Memory, ShowtellError, UsageError
from core.errors import unknown_name
from showtell_lib.decisions import Head, load_head
from showtell_lib.decisions.records import DEFINITIONS, Defined, Settings, read_definitions
from showtell_lib.definitions import Definition, Expression, Lexicon, parse_definition
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.inference.snapshot import no_words
from showtell_lib.sources import NONE, Kind, as_word
from showtell_lib.sources.labels import SAYS_NONE, tidy
from showtell_lib.training.labels import FOREIGN, Ledger, read_ledger
from showtell_lib.training.refit import revise
from showtell_lib.training.teach import context_for


def define(memory: Memory, sentence: str, extractor: FeatureExtractor) -> Definition:
    head = load_head(memory)
    if head is None or not head.words:
        raise no_words(memory.path)  # type: ignore[arg-type]
    definition = parse_definition(sentence, lexicon_for(head, memory.path))
    word = as_word(definition.word, "The word to be defined")
    if any(word in labels.named for labels in read_ledger(memory).values()):
        raise ShowtellError(
            f"{word!r} is taught by photos, so it cannot be defined. Choose another name, or "
            "forget it first."
        )
    rehearse(with_definition(head, word, definition.expression))
    if definition.ignored:
        extractor.progress.note(f"Passed over as general: {', '.join(definition.ignored)}.")
    known = read_definitions(memory)
    order = max((defined.order for defined in known.values()), default=0) + 1
    if old := known.get(word):
        order = old.order
        if old.expression != definition.expression:
            extractor.progress.note(f"Until now, {word} = {old.expression}")
    defined = Defined(order=order, sentence=sentence.strip(), expression=definition.expression)
    memory.write(DEFINITIONS, word, defined.to_entry())
    return attrs.evolve(definition, word=word)


def lexicon_for(head: Head, path: Path | None) -> Lexicon:
    """In shoes.words, "shoe" is a general noun."""
    return attrs.evolve(head.lexicon, nouns=re.findall(r"[^\W\d_]{3,}", path.stem if path else ""))


def with_definition(head: Head, word: str, expression: Expression) -> Head:
    return attrs.evolve(head, definitions={**head.definitions, word: expression})


def rehearse(head: Head) -> None:
    """Decide no photos, so that a definition too intricate to evaluate is refused at once."""
    dim = len(next(iter(head.exemplars.values())))
    raw = np.empty((0, len(head.needs(head.words))), np.float32)
    head.decide(np.empty((0, dim), np.float32), raw, head.words)


def forget(memory: Memory, names: Sequence[str], extractor: FeatureExtractor) -> list[str]:
    """Forget words, or whole families, and return the words."""
    if (settings := Settings.read(memory)) is None:
        raise no_words(memory.path)  # type: ignore[arg-type]
    ledger, definitions = read_ledger(memory), read_definitions(memory)
    known = [*definitions, *(word for labels in ledger.values() for word in labels.named)]
    words: list[str] = []
    for name in map(tidy, names):
        if name not in known and name not in ledger:
            raise unknown_name("word", name, known)
        words += [name] if name in known else ledger[name].named
    lexicon = Lexicon(definitions={word: told.expression for word, told in definitions.items()})
    for word in words:
        if resting := [other for other in lexicon.dependents(word) if other not in words]:
            raise ShowtellError(
                f"Cannot forget {word!r}, as these are defined on it: "
                f"{', '.join(map(repr, resting))}. Name them too, or redefine them first."
            )
        memory.remove(DEFINITIONS, word)

    touched: Ledger = {}
    for name, old in ledger.items():
        if not set(old.named) & set(words):
            continue
        kept = {key: label for key, label in old.by_photo.items() if label not in words}
        touched[name] = attrs.evolve(old, by_photo={} if set(old.named) <= set(words) else kept)
        if (left := set(old.words) - set(words)) and not touched[name].words:
            by_photo = {key: kept.get(key, NONE) for key in old.by_photo}
            touched[name] = attrs.evolve(old, by_photo=by_photo)
            extractor.progress.note(f"The photos stay as counter-examples of {left.pop()!r}.")
    revise(memory, touched, {}, context_for(memory, settings, extractor, touched))
    return list(dict.fromkeys(words))


def read_labels(said: Sequence[str], ledger: Ledger) -> dict[str, tuple[Kind, str | None]]:
    """By family, what `red`, `not sale`, `none`, `colour=teal` or `colour=` says of a photo."""
    if not said:
        raise UsageError("Name at least one word for the photo.")
    told: dict[str, tuple[Kind, str | None]] = {}
    for text in said:
        for family, (kind, label) in _read_label(tidy(text), ledger).items():
            if told.setdefault(family, (kind, label))[1] != label:
                both = " and ".join(
                    repr((one or "").strip() or "none") for one in (told[family][1], label)
                )
                raise UsageError(f"A photo has one label for {family!r}, not {both}. Keep one.")
    return told


def _read_label(text: str, ledger: Ledger) -> dict[str, tuple[Kind, str | None]]:
    homes = {word: labels for labels in ledger.values() for word in labels.named}
    if text in homes:
        return {homes[text].name: (_kind(homes[text].kind), text)}
    if text in SAYS_NONE and ledger:
        return {name: (_kind(old.kind), FOREIGN) for name, old in ledger.items()}
    if (negated := re.fullmatch(r"not?[ _-](.+)", text)) and (home := homes.get(negated[1])):
        if len(home.named) > 1:
            raise UsageError(f"Say which {home.name} it has, or write {home.name}=none.")
        return {home.name: (_kind(home.kind), NONE)}
    if "=" not in text:
        raise UsageError(
            f"{unknown_name('taught word', text, homes)} For a new word, write FAMILY={text}, or "
            f"{text}=yes for one that stands alone."
        )
    family, value = (part.strip() for part in text.split("=", 1))
    family = as_word(family, f"The family in {text!r}")
    old = ledger.get(family)
    if not value:
        if old is None:
            raise unknown_name("family", family, ledger)
        return {family: (_kind(old.kind), None)}
    if old.kind == "choice" if old else value not in ("yes", "no"):
        return {family: ("choice", NONE if value in SAYS_NONE else as_word(value, repr(text)))}
    if value not in ("yes", "no"):
        raise UsageError(f"{family!r} stands alone, so write {family}=yes or {family}=no.")
    return {family: ("yes/no", family if value == "yes" else NONE)}


def _kind(kind: Kind) -> Kind:
    """Naming one tag says nothing of the others, unlike a cell of tags."""
    return "yes/no" if kind == "tag" else kind

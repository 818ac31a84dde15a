"""Changes to words that need no photo: defining and forgetting them."""

from collections.abc import Sequence

from core import Progress, ShowtellError, unknown_name
from showtell_lib.definitions import Lexicon, parse_definition
from showtell_lib.sources import NONE, as_word, tidy
from showtell_lib.storage.records import Defined, read_examples, read_head
from showtell_lib.storage.words_file import no_words
from showtell_lib.training.draft import Draft


def define(draft: Draft, sentence: str, progress: Progress) -> str:
    """Add or replace a defined word, and return it."""
    if not (head := read_head(draft.memory)).words:
        raise no_words(draft.memory.path)
    definition = parse_definition(sentence, head.lexicon_for(draft.memory.path))
    word = as_word(definition.word, "The word to be defined")
    if any(word in family.named for family in draft.families.values()):
        raise ShowtellError(
            f"{word!r} is taught by photos, so it cannot be defined. Choose another name, or "
            "forget it first."
        )
    head.with_definition(word, definition.expression)
    if definition.ignored:
        progress.note(f"Passed over as general: {', '.join(definition.ignored)}.")
    order = max((defined.order for defined in draft.definitions.values()), default=0) + 1
    if old := draft.definitions.get(word):
        order = old.order
        if old.expression != definition.expression:
            progress.note(f"Until now, {word} = {old.expression}")
    draft.definitions[word] = Defined(
        order=order, sentence=sentence.strip(), expression=definition.expression
    )
    return word


def forget(draft: Draft, names: Sequence[str], progress: Progress) -> list[str]:
    """Forget words, or whole families, and return the words."""
    families = draft.families
    known = [*draft.definitions, *(word for one in families.values() for word in one.named)]
    words: list[str] = []
    for name in map(tidy, names):
        if name not in known and name not in families:
            raise unknown_name("word", name, known)
        words += [name] if name in known else families[name].named
    lexicon = Lexicon(definitions={w: one.expression for w, one in draft.definitions.items()})
    for word in words:
        if resting := [other for other in lexicon.dependents(word) if other not in words]:
            raise ShowtellError(
                f"Cannot forget {word!r}, as these are defined on it: "
                f"{', '.join(map(repr, resting))}. Name them too, or redefine them first."
            )
        draft.definitions.pop(word, None)

    touched = {name: old for name, old in families.items() if set(old.named) & set(words)}
    examples = read_examples(draft.memory).values() if touched else ()
    for name, old in touched.items():
        whole = set(old.named) <= set(words)
        own = [one for one in examples if name in one.labels]
        gone = [one for one in own if whole or one.labels[name] in words]
        for example in gone:
            draft.label(example, {name: None})
        if (left := set(old.words) - set(words)) and not draft.family(name).words:
            for example in gone:
                draft.label(example, {name: NONE})
            progress.note(f"The photos stay as counter-examples of {left.pop()!r}.")
    return list(dict.fromkeys(words))

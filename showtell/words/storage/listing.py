"""What a words file holds, as `words` and `photos` list it."""

from core import Memory, Word, unknown_name
from showtell.words.decisions import FamilyHead
from showtell.words.results import FamilyQuality, KnownWord, Quality, TaughtPhoto, Threshold
from showtell.words.storage.records import (
    Family,
    read_definitions,
    read_examples,
    read_families,
    read_heads,
    read_space,
)
from showtell_lib.sources import tidy


def known_words(memory: Memory) -> list[KnownWord]:
    """The shown and told words, family by family, and then the defined ones."""
    if read_space(memory) is None:
        stored = {word: Word.read(memory, word) for word in memory.words}
        return [
            KnownWord(word=word, kind="shown", family=raw.family, learner=raw.learner.name)
            for word, raw in stored.items()
        ]
    families = read_families(memory)
    shown = [
        known
        for name, head in read_heads(memory).items()
        for known in family_words(families[name], head)
    ]
    return shown + [
        KnownWord(word=word, kind="defined", sentence=one.sentence, reading=str(one.expression))
        for word, one in read_definitions(memory).items()
    ]


def family_words(family: Family, head: FamilyHead) -> list[KnownWord]:
    thresholds = {
        word: Threshold(**{**stored, "before": Quality(**stored["before"])})
        for word, stored in head.quality.get("thresholds", {}).items()
    }
    # Quality comes from a sample of a large family's photos, and all of them are counted.
    qualities = {
        word: Quality(**{**stored, "examples": family.counts[word]})
        for word, stored in head.quality["words"].items()
        if word in family.counts
    }
    whole = head.quality.get("family")
    return [
        KnownWord(
            word=word,
            kind="shown" if word in qualities or family.normal else "told",
            family=family.name if family.kind == "choice" else None,
            learner=family.learner.name,
            quality=qualities.get(word),
            family_quality=FamilyQuality(**whole) if whole else None,
            description=family.descriptions.get(word) or None,
            threshold=thresholds.get(word),
            false_alarms=family.false_alarms if word == family.normal else None,
        )
        for word in head.words
    ]


def taught_photos(memory: Memory, word: str | None = None) -> list[TaughtPhoto]:
    """In order of path. `word` keeps those of one word, or of one family."""
    families, examples = read_families(memory), list(read_examples(memory).values())
    if word is not None:
        homes = {one: name for name, family in families.items() for one in family.named}
        if (word := tidy(word)) in homes:
            examples = [one for one in examples if one.labels.get(homes[word]) == word]
        elif word in families:
            examples = [one for one in examples if word in one.labels]
        else:
            raise unknown_name("taught word", word, homes)
    return [
        TaughtPhoto(
            one.id,
            one.path,
            {name: f.cell(one.labels[name]) for name, f in families.items() if name in one.labels},
            one.box,
        )
        for one in sorted(examples, key=lambda one: one.path or "")
    ]

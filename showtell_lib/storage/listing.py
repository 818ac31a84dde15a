"""What a words file holds, as `words` lists it."""

from core import Memory, Word
from showtell_lib.results import KnownWord, Quality
from showtell_lib.storage.records import read_definitions, read_families, read_heads, read_space


def known_words(memory: Memory) -> list[KnownWord]:
    """The shown words, family by family, and then the defined ones."""
    if read_space(memory) is None:
        stored = {word: Word.read(memory, word) for word in memory.words}
        return [
            KnownWord(word=word, kind="shown", family=raw.family, learner=raw.learner.name)
            for word, raw in stored.items()
        ]
    families = read_families(memory)
    shown = [
        KnownWord(
            word=word,
            kind="shown",
            family=name if families[name].kind == "choice" else None,
            learner=families[name].learner.name,
            quality=Quality(**head.quality["words"][word]),
        )
        for name, head in read_heads(memory).items()
        for word in head.words
    ]
    return shown + [
        KnownWord(word=word, kind="defined", sentence=one.sentence, reading=str(one.expression))
        for word, one in read_definitions(memory).items()
    ]

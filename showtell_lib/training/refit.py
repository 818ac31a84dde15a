"""Writing changed labels to a words file, and refitting the families that they touch."""

from collections.abc import Mapping

from core import Context, Entry, Floats, Memory, ShowtellError, UsageError
from core.registry import Registry
from core.settings import Choice, unstructure
from core.types import Json
from showtell_lib.decisions.records import FAMILIES, PHOTOS, read_definitions, read_features
from showtell_lib.definitions import words_in
from showtell_lib.training import fit
from showtell_lib.training.labels import LABELS, Labels, Ledger, check_names, read_ledger

SHARED_STATE = "shared state"
"""Names the shelves in which a learner keeps what its words have in common."""


def choose_learner(name: str | None, settings: Json, current: Choice) -> Choice:
    """The learner with all of its settings, so that a later release's defaults change nothing."""
    spec = Registry.installed().learners[name or current.name]
    fits = "examples" in spec.takes and "score" in spec.answers and "image" in spec.modalities
    if not fits or spec.wraps:
        raise UsageError(f"{spec.name} does not learn words from photos. Choose lda or ridge.")
    kept = current.settings if spec.name == current.name else {}
    return Choice(spec.name, unstructure(spec.create({**kept, **settings}).settings))


def check_revision(memory: Memory, touched: Ledger) -> None:
    """Refuse labels that would give a word two meanings, or take one from under a definition."""
    ledger = read_ledger(memory) | touched
    definitions = read_definitions(memory)
    check_names({name: labels for name, labels in ledger.items() if labels.by_photo}, definitions)
    known = {*definitions, *(word for labels in ledger.values() for word in labels.words)}
    for word, defined in definitions.items():
        for part in words_in(defined.expression):
            if part not in known:
                raise ShowtellError(
                    f"That would leave {part!r} with too few photos to be learned, and {word!r} is "
                    f"defined on it. Add photos, or forget or redefine {word!r} first."
                )


def revise(
    memory: Memory, touched: Ledger, photos: Mapping[str, tuple[str, Floats]], context: Context
) -> None:
    """`photos` holds the names and features of any photos that the file may not have yet."""
    check_revision(memory, touched)
    before = read_ledger(memory)
    changed = {name: labels for name, labels in touched.items() if labels != before.get(name)}
    ledger = {name: labels for name, labels in (before | changed).items() if labels.by_photo}
    wanted = {key for labels in ledger.values() for key in labels.by_photo}
    stored = set(memory.names(PHOTOS))
    for key in sorted(wanted - stored):
        name, row = photos[key]
        memory.write(PHOTOS, key, Entry({"name": name}, {"features": row}))
    for key in stored - wanted:
        memory.remove(PHOTOS, key)

    features = _Features(memory)
    for name, labels in changed.items():
        if name in ledger:
            memory.write(LABELS, name, labels.to_entry())
        else:
            memory.remove(LABELS, name)
        if labels.words:
            memory.write(FAMILIES, name, fit.fit_family(labels, features, context).to_entry())
            _relearn(memory, labels, ledger, features, context)
        else:
            memory.remove(FAMILIES, name)
    learned = {word for labels in ledger.values() for word in labels.words}
    for word in set(memory.words) - learned:
        del memory.words[word]


def _relearn(
    memory: Memory, labels: Labels, ledger: Ledger, features: fit.Features, context: Context
) -> None:
    fresh = fit.learn([labels], features, context)
    if shared := [namespace for namespace in fresh.namespaces() if namespace != "words"]:
        # A file has room for one such state, so the words that rest on it are learned together.
        owner = memory.read(SHARED_STATE, "owner")
        previous = Choice(**owner.manifest["learner"]) if owner else labels.learner
        if previous != labels.learner and any(f.learner == previous for f in ledger.values()):
            raise UsageError(
                f"{labels.learner.name} and this file's {previous.name} each keep a state that all "
                "their words share. Use the same learner and settings, or another words file."
            )
        alike = [other for other in ledger.values() if other.learner == labels.learner]
        if len(alike := [other for other in alike if other.words]) > 1:
            fresh = fit.learn(alike, features, context)
        for namespace in {*shared, *(owner.manifest["shelves"] if owner else ())}:
            memory.shelf(namespace).clear()
        learner = {"name": labels.learner.name, "settings": labels.learner.settings}
        memory.write(SHARED_STATE, "owner", Entry({"learner": learner, "shelves": shared}))
    for namespace in fresh.namespaces():
        memory.shelf(namespace).update(fresh.shelf(namespace))


class _Features(dict[str, Floats]):
    """The taught photos' features, each read when it is first needed."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def __missing__(self, key: str) -> Floats:
        return self.setdefault(key, read_features(self._memory, key))

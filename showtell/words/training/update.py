"""Changing a few of a large family's labels, without fitting it again.

Its calibration, thresholds and quality stay, as a few labels hardly move them. The gate takes in
the photos that it gets wrong, and the learner, which must be an `Updater`, moves its words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import attrs

from core import Context, Registry, Updater
from showtell.words.decisions import FamilyHead
from showtell.words.decisions.gate import References
from showtell.words.storage.records import (
    Example,
    Family,
    read_examples,
    read_heads,
    read_nouns,
    read_statistics,
    write_statistics,
)
from showtell.words.training.draft import Draft
from showtell.words.training.fit import lesson_of
from showtell.words.training.gate_fitting import update_gate

FEWEST_LABELS = 200
MOST_CHANGED = 0.05
"""The share of its labels that may change before a family is fitted in full again."""
MOST_GROWTH = 1.5
"""The factor by which one label's photos may grow or shrink, likewise."""


class Update(NamedTuple):
    family: Family
    head: FamilyHead
    added: Sequence[Example]
    removed: Sequence[Example]
    """A relabelled example is in both, once as it was."""


def plan_update(draft: Draft, name: str) -> Update | None:
    """None if the family must be fitted in full. The draft is not yet saved."""
    old, new, memory = draft.stored.get(name), draft.family(name), draft.memory
    labels = sum(new.counts.values())
    if (
        labels < FEWEST_LABELS
        or old is None
        or name in draft.outdated
        or old != attrs.evolve(new, counts=old.counts)
        or old.outcomes != new.outcomes
        or not issubclass(Registry.installed().learners[new.learner.name].load(), Updater)
        or not (head := read_heads(memory, [name]).get(name))
    ):
        return None
    added, removed = _changes(draft, name)
    changed = {one.id for one in (*added, *removed)}
    new = attrs.evolve(new, updates=new.updates + len(changed))
    if new.updates > MOST_CHANGED * labels or _has_moved(new, head):
        return None

    gate = head.gate
    features = {one.id: one.features for one in read_examples(memory, gate.examples).values()}
    features |= {one.id: one.features for one in added}
    others = tuple(one.id for one in added if one.labels[name] == new.unrelated)
    members = tuple(
        one.id for one in added if one.labels[name] in new.outcomes and one.id not in others
    )
    gone = changed - ({*members} & {*gate.members}) - ({*others} & {*gate.strangers})
    references = References(features, read_nouns(memory) if gate.arrays else None)
    if not (updated := update_gate(gate, gone, members, others, references, len(new.outcomes))):
        return None
    suspects = [one for one in head.quality["suspects"] if one[0] not in changed]
    head = attrs.evolve(head, gate=updated, quality={**head.quality, "suspects": suspects})
    return Update(new, head, added, removed)


def update_words(update: Update, context: Context) -> bool:
    """Whether its learner could do so from the changed examples alone."""
    family, memory = update.family, context.memory
    learner, own = context.start_learner(family.learner.name, family.learner.settings)
    if not (isinstance(learner, Updater) and (statistics := read_statistics(memory, family.name))):
        return False
    added, removed = (lesson_of([family], some) for some in (update.added, update.removed))
    changed = learner.update(added, removed, statistics, own)
    write_statistics(memory, family.name, changed, only=False)
    return True


def _changes(draft: Draft, name: str) -> tuple[list[Example], list[Example]]:
    added, removed = [], []
    for key, new in draft.examples.items():
        old = draft.stored_example(key)
        if (before := old.labels.get(name) if old else None) != new.labels.get(name):
            added += [new] if name in new.labels else []
            removed += [old] if old and before is not None else []
    return added, removed


def _has_moved(family: Family, head: FamilyHead) -> bool:
    fitted = head.quality.get("counts", {})  # Release 1 kept none.
    pairs = (sorted([fitted.get(one, 0), family.counts.get(one, 0)]) for one in family.outcomes)
    return any(more > fewer and more >= MOST_GROWTH * fewer for fewer, more in pairs)

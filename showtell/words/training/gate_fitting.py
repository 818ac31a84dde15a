"""Fitting a family's gate from its own photos and names.

The gate lets a photo in if it is no stranger than `reach` (see decisions/gate.py for strangeness).
To find the reach, each taught photo is held out in turn and measured against the rest. The median
of those measures is how strange a typical new photo of the subject will be, and a slack is added so
that its less typical photos pass too. A gate keeps a bounded number of photos.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress, islice
from operator import itemgetter
from typing import Any

import attrs
import numpy as np
from more_itertools import chunked, map_reduce, roundrobin
from numpy.typing import NDArray

from core.prompts import unit_rows
from core.types import Arrays, Floats
from showtell.words.decisions.gate import Comparisons, Gate, Keys, Nouns, References
from showtell.words.decisions.operators import InNumpy
from showtell.words.training.near_copies import near_copies

MOST_PHOTOS, MOST_OUTLIERS = 256, 64
ENOUGH_PHOTOS = 3
"""A word with fewer also passes photos by its name."""
FADED_AT, FADING = 12, 0.01
"""A told word's first photos may be only the odd ones that were guessed wrong. So its name goes on
passing photos until it has the first number, with a cosine that is discounted by the second for
each photo from ENOUGH_PHOTOS on."""
FOLDS = 8
ROWS_AT_ONCE = 2_048

WIDEST_SLACK, NARROWING, LEAST_SHARE = 0.445, 0.6, 0.2
"""Photos that are all much alike may show only a small part of their subject, so they get the most
slack. With d as the held-out photos' median distance from the rest, the slack is WIDEST_SLACK minus
NARROWING times d, but never under LEAST_SHARE times d."""
FEW_PHOTOS_SLACK = 0.7
"""This, divided by the number of photos, is added, because a few photos give a rough median."""
TAIL_FACTOR, NAMED_TAIL_FACTOR = 1.35, 1.7
"""Some models, such as DINOv2 and SigLIP 2, spread one subject's photos far wider. So the slack is
at least this times the gap from the median strangeness to the 90th percentile."""
MOST_TAIL = 0.04
"""With names, the most that this adds. One or two odd photos would otherwise open the gate."""
NO_TEXT_SLACK = 0.1
"""Without names, this share of the median distance is added too, for the few far beyond."""
TEXT_SLACK = 0.04
"""Added where names are used. Comparing with names and nouns makes strangeness vary more."""
APT_FROM, APT_RATE, MOST_APT_SLACK = -0.02, 2.0, 0.08
"""If the family's names describe its photos better than any general noun does, a photo of something
else stands out, and more slack is safe. The names' lead is their best cosine less the nouns' best.
APT_RATE times the amount by which its median exceeds APT_FROM is added, up to MOST_APT_SLACK."""
NAME_MARGIN, KINSHIP = 0.06, 0.2
"""A word with too few photos lets a photo in if its name fits about as well as the best general
noun. The noun may lead by a cosine of NAME_MARGIN. A noun that is like the name, as "shoe" is like
"heels", may lead by more: KINSHIP times how much more alike they are than most nouns."""
FEW_NAMES = 6
"""Among more names than this, one will fit any photo by chance, so the margin shrinks with the
square root of their number."""
LONE_SHARE = 0.3
"""A lone word with no counter-example gets only this share of those margins, because nothing but
the gate keeps it from being given to every photo."""


@attrs.frozen(eq=False)
class Names:
    """A family's words as a text tower has them."""

    words: Sequence[str]
    directions: Floats
    """[words, text dim]"""
    nouns: Nouns
    told: Collection[str] = ()
    rare: Collection[str] = ()
    """A rare word may be a slip, so its name lets nothing in."""
    sentences: Mapping[str, Floats] = attrs.field(factory=dict)
    """Of each long description, [sentences, text dim]. One of them fits a photo far better than
    their mean does, since most say nothing of how the thing looks."""


def fit_gate(
    members: Mapping[str, str],
    others: Sequence[str],
    features: Mapping[str, Floats],
    names: Names | None,
    strictness: float,
) -> Gate:
    """`members` has each photo's label. `others` are unrelated. A strictness of 0 passes all."""
    if strictness == 0:
        return Gate(list(members)[:1], ())
    leniency = (1 - strictness) / strictness
    references = References(features, names.nouns if names else None)
    by_label = map_reduce(members, members.__getitem__)
    told = _by_name(names, by_label, leniency) if names else {}
    if not members:
        return Gate((), (), arrays=told)

    kept = sorted(islice(roundrobin(*by_label.values()), max(MOST_PHOTOS, len(by_label))))
    held_out = _held_out({key: members[key] for key in kept}, references, names)
    distance, strangeness = map(float, np.median(held_out, axis=0))
    widest = WIDEST_SLACK + (TEXT_SLACK if names else 0)
    slack = max(widest - NARROWING * distance, LEAST_SHARE * distance)
    extra = FEW_PHOTOS_SLACK / len(kept) + (
        _apt_names_slack(kept, references, names) if names else 0
    )
    if told:  # Where the names already let the subject in, the photos need not allow for all of it.
        extra *= 1 - len(Gate((), (), arrays=told).passing(kept, references)) / len(kept)
    gap = float(np.quantile(held_out[:, 1], 0.9)) - strangeness
    tail = min(NAMED_TAIL_FACTOR * gap, slack + extra + MOST_TAIL) if names else TAIL_FACTOR * gap
    slack = max(slack + extra, tail) + (0 if names else NO_TEXT_SLACK * distance)
    reach = round(strangeness + leniency * slack, 6)
    # The user's own photos must pass, and a rare kind of them may have missed the sample.
    sampled, rest = _around(tuple(kept), references, names), sorted(set(members) - set(kept))
    if rest:
        beyond = _strangeness(sampled, rest, references) - reach
        kept += [rest[at] for at in np.argsort(-beyond)[:MOST_OUTLIERS].tolist() if beyond[at] > 0]
    gate = _around(tuple(kept), references, names)
    strangers = _strangers(gate.members, tuple(others[:MOST_PHOTOS]), references)
    return attrs.evolve(
        gate, strangers=strangers, reach=reach, summarised=True, arrays={**gate.arrays, **told}
    )


def update_gate(
    gate: Gate,
    gone: Collection[str],
    members: Keys,
    others: Keys,
    references: References,
    labels: int,
) -> Gate | None:
    """`gate` without the photos `gone`, and with those of the new ones that it gets wrong.

    Its reach stays. None if that would leave it with too few photos, or too many.
    """
    kept, strangers = ([k for k in old if k not in gone] for old in (gate.members, gate.strangers))
    if gate.reach is not None:
        passed = gate.passing((*members, *others), references)
        kept += [key for key in members if key not in passed]
        most = max(MOST_PHOTOS, labels) + 2 * MOST_OUTLIERS
        if len(kept) < MOST_PHOTOS / 2 or max(len(kept), len(strangers)) > most:
            return None
        strangers += _strangers(tuple(kept), tuple(filter(passed.__contains__, others)), references)
    arrays = dict(gate.arrays)
    if "levels" in arrays and references.nouns and kept != list(gate.members):
        arrays["levels"] = _levels(tuple(kept), references, references.nouns)
    return attrs.evolve(gate, members=kept, strangers=strangers, arrays=arrays)


def _apt_names_slack(members: Sequence[str], references: References, names: Names) -> float:
    photos = Comparisons(InNumpy(), references.directions(tuple(members)), references)
    lead = np.median(photos.best_name(names.directions) - photos.best_noun(np.zeros(1, np.float32)))
    return float(np.clip(APT_RATE * (lead - APT_FROM), 0, MOST_APT_SLACK))


def _by_name(names: Names, by_label: Mapping[str, Sequence[str]], leniency: float) -> Arrays:
    sizes = np.array([len(by_label.get(word, ())) for word in names.words])
    few = sizes < [FADED_AT if word in names.told else ENOUGH_PHOTOS for word in names.words]
    if not (few := few & [word not in names.rare for word in names.words]).any():
        return {}
    told, nouns = names.directions[few], names.nouns.directions
    centre = nouns.mean(axis=0)
    kinship = (unit_rows(nouns - centre) @ unit_rows(told - centre).T).max(axis=1)
    margin = NAME_MARGIN * min(FEW_NAMES / len(told), 1) ** 0.5
    handicaps = leniency * margin + KINSHIP * (kinship - np.median(kinship))
    lone = len({*names.words, *by_label}) == 1
    discounts = FADING * np.maximum(sizes[few] - ENOUGH_PHOTOS + 1, 0)
    rows = [
        np.vstack([name, *names.sentences.get(word, ())])
        for word, name in zip(compress(names.words, few), told, strict=True)
    ]
    return {
        "told": np.vstack(rows),
        "discounts": np.repeat(discounts, [len(own) for own in rows]).astype(np.float32),
        "handicaps": np.float32(LONE_SHARE if lone else 1) * handicaps,
    }


def _around(members: Keys, references: References, names: Names | None) -> Gate:
    if names is None:
        return Gate(members, ())
    levels = _levels(members, references, names.nouns)
    return Gate(members, (), arrays={"names": names.directions, "levels": levels})


def _levels(members: Keys, references: References, nouns: Nouns) -> Floats:
    cosines = references.directions(members)[:, nouns.columns] @ nouns.directions.T
    return np.asarray(cosines.max(axis=0))


def _held_out(labels: Mapping[str, str], references: References, names: Names | None) -> Floats:
    """[members, 2] distance and strangeness. Where all are in one fold, none is held out."""
    members, keys = tuple(labels), np.array(list(labels))
    groups = near_copies(references.directions(members))
    by_label = map_reduce(zip(labels.values(), groups, strict=True), itemgetter(0), itemgetter(1))
    bursts = [own for own in by_label.values() if len(own) >= ENOUGH_PHOTOS and len(set(own)) == 1]
    # Holding out a word's only burst would measure how far the words are from each other.
    folds = (np.arange(len(keys)) if 2 * sum(map(len, bursts)) > len(keys) else groups) % FOLDS
    found = []
    for fold in np.unique(folds):
        rest = tuple(keys[folds != fold].tolist()) or members
        out = references.directions(members)[folds == fold]
        photos = Comparisons(InNumpy(), out, References(references.features, references.nouns))
        gate = _around(rest, references, names)
        found.append(np.hstack([photos.distance(rest), gate.strangeness(InNumpy(), photos)]))
    return np.vstack(found)


def _strangeness(gate: Gate, keys: Sequence[str], references: References) -> NDArray[Any]:
    batches = (np.stack([references.features[k] for k in b]) for b in chunked(keys, ROWS_AT_ONCE))
    found = [gate.strangeness(InNumpy(), Comparisons(InNumpy(), x, references)) for x in batches]
    return np.vstack(found)[:, 0]


def _strangers(members: Keys, others: Keys, references: References) -> list[str]:
    """One that lies among the members, like an undamaged part among damaged ones, would shut them
    out. Telling it from them is left to the learner."""
    if not others:
        return []
    inside = references.directions(members)
    likeness = inside @ inside.T
    np.fill_diagonal(likeness, -1)
    among = inside @ references.directions(others).T > likeness.max(axis=1, keepdims=True)
    return [key for key, close in zip(others, among.any(axis=0), strict=True) if not close]

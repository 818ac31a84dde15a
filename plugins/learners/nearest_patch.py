"""`nearest-patch`: a patch is as abnormal as it is far from the nearest normal one.

That is the score of PatchCore (Roth et al., 2022) and AnomalyDINO (Damm et al., 2025). Here the
normal patches are kept as a bounded number of means, and defects can be added. Each defect is a
direction, in features that are partly whitened on the normal patches:

    score(x, normal) = -(1 - cosine to the nearest mean) × (1 + max(0, weight × excess))
    score(x, kind)   = SCALE × (cosine to the mean of that kind's defects - its least)

The excess is the cosine to a defect, less that which hardly any normal patch reaches. So a defect
raises only the patches that depart already, and in its own way, and barely moves the threshold.
In a lesson with no
normal word, each word is learned as that one is.
"""

from collections.abc import Sequence

import numpy as np

from core import UNLABELLED, ConceptLearner, Context, Examples, Floats, Graph, unit_rows
from core.types import Arrays, Ints
from showtell_lib.features import summarise

MOST_MEANS, MOST_OF_A_PHOTO = 3072, 256
SHRINKAGE = 3.0
"""Added to each variance, in units of their mean, before whitening."""
MARKED, UNMARKED = (12, 2.0), (4, 0.5)
"""How many of a photo's least normal patches stand for its defect, and that defect's weight. With
no mask or box, they may be the wrong ones."""
LEAST_COSINES = {0.2: 0.1, 0.5: 0.28, 0.7: 0.41, 0.8: 0.58, 1.0: 0.75}
"""By the cosine of a kind's defects with each other, the least from which a departure is of it. So
a kind that always looks the same claims little else."""
ALIKE_ALONE = 0.7
SCALE, RARE = 12.0, 0.99


class NearestPatch(ConceptLearner):
    def learn(self, lesson: Examples, context: Context) -> None:
        photos = np.zeros(len(lesson), int) if lesson.setting is None else lesson.setting
        patches, normal = unit_rows(lesson.percepts), lesson.normal
        for word in [normal] if normal else lesson.teachable():
            own = [patches[rows] for rows in _by_photo(lesson.positives(word), photos)]
            context.keep(word, _normal_arrays(own, whiten=bool(normal)), lesson.family_of(word))
        if not normal:
            return
        kept = context.recall(normal).arrays
        means, kinds = _means(kept), [word for word in lesson.words if word != normal]
        marked = set(photos[(lesson.labels == UNLABELLED).all(axis=1)].tolist())
        for word in filter(lambda word: len(lesson.positives(word)), kinds):
            defects, weights = [], []
            for rows in _by_photo(lesson.positives(word), photos):
                count, weight = MARKED if photos[rows[0]] in marked else UNMARKED
                nearness = (patches[rows] @ means.T).max(axis=1)
                worst = nearness.argsort()[: count + 1]
                # Unmarked, each counts by how far it stands out from the next.
                shares = nearness[worst[-1]] - nearness[worst] + np.float32(1e-6)
                shares = shares if photos[rows[0]] not in marked else np.ones_like(shares)
                defects.append(shares[:count] @ _whitened(patches[rows[worst[:count]]], kept))
                weights.append([weight])
            unit = unit_rows(np.array(defects))
            weighted = unit * np.array(weights, np.float32)
            reach = np.quantile(_whitened(means, kept) @ weighted.T, RARE, axis=0).astype("f")
            arrays = {"defects": weighted, "reach": reach, "mean": unit.mean(axis=0)}
            alike = (unit * unit_rows(unit.sum(axis=0) - unit)).sum(axis=1).mean()
            levels, cosines = zip(*LEAST_COSINES.items(), strict=True)
            least = float(np.interp(alike if len(unit) > 1 else ALIKE_ALONE, levels, cosines))
            context.keep(word, arrays, lesson.family_of(word), {"normal": normal, "least": least})

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        unit, columns, whitened = unit_rows(percepts), [], None
        for word in words:
            normal, directions, least = _parts(word, context)
            if directions is not None:
                whitened = _whitened(unit, normal) if whitened is None else whitened
                along = (whitened @ directions - least).max(axis=1)
            if "normal" in context.recall(word).notes:
                columns.append(SCALE * along)
                continue
            means = _means(normal).T
            parts = np.array_split(unit, len(unit) // 2048 + 1)
            score = np.concatenate([(part @ means).max(axis=1) for part in parts]) - 1
            columns.append(score if directions is None else score * (1 + along.clip(0)))
        return np.stack(columns, axis=1).astype(np.float32)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        op, axis, one = graph.op, np.array([1]), np.array([1], "f")

        def unit_of(rows: str) -> str:
            return op("Div", rows, op("Max", op("ReduceL2", rows, axis), np.array([1e-12], "f")))

        unit, columns, whitened = unit_of(features), [], ""
        for word in words:
            normal, directions, least = _parts(word, context)
            if directions is not None:
                if not whitened:
                    centred = op("Sub", unit, normal["centre"])
                    whitened = unit_of(op("MatMul", centred, normal["whitening"].astype("f")))
                along = op("ReduceMax", op("Sub", op("MatMul", whitened, directions), least), axis)
            if "normal" in context.recall(word).notes:
                columns.append(op("Mul", along, one * SCALE))
                continue
            score = op("Sub", op("ReduceMax", op("MatMul", unit, _means(normal).T), axis), one)
            if directions is not None:
                score = op("Mul", score, op("Add", op("Relu", along), one))
            columns.append(score)
        return op("Concat", *columns, axis=1)


def _by_photo(rows: Ints, photos: Ints) -> list[Ints]:
    return [rows[photos[rows] == photo] for photo in np.unique(photos[rows])]


def _normal_arrays(photos: Sequence[Floats], *, whiten: bool) -> Arrays:
    means = np.vstack([summarise(one)[0] if len(one) > MOST_OF_A_PHOTO else one for one in photos])
    if len(means) > MOST_MEANS:
        means = summarise(means, MOST_MEANS)[0]
    means = means[means[:, 0].argsort()]
    steps = np.abs(means).max(axis=0).clip(1e-12) / 127
    arrays = {"levels": np.rint(means / steps).astype(np.int8), "steps": steps}
    if not whiten:
        return arrays
    centred = means - means.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    scales = (variances / max(variances.mean(), 1e-12) + SHRINKAGE) ** -0.5
    whitening = ((axes * scales) @ axes.T).astype(np.float16)
    return {**arrays, "centre": means.mean(axis=0), "whitening": whitening}


def _means(normal: Arrays) -> Floats:
    return unit_rows(normal["levels"] * normal["steps"])


def _whitened(unit: Floats, normal: Arrays) -> Floats:
    return unit_rows((unit - normal["centre"]) @ normal["whitening"].astype(np.float32))


def _parts(word: str, context: Context) -> tuple[Arrays, Floats | None, Floats]:
    """The normal word's arrays, any directions [dim, n] of `word`, and where each counts from."""
    own = context.recall(word)
    if "normal" in own.notes:
        direction, least = unit_rows(own.arrays["mean"][None]).T, own.notes["least"]
        return context.recall(own.notes["normal"]).arrays, direction, np.array([least], "f")
    others = (context.recall(kind) for kind in context.memory.words if "centre" in own.arrays)
    if not (kinds := [kind.arrays for kind in others if kind.notes.get("normal") == word]):
        return own.arrays, None, np.empty(0, np.float32)
    defects, reach = (np.concatenate([kind[n] for kind in kinds]) for n in ("defects", "reach"))
    return own.arrays, defects.T, reach

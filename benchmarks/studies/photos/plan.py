"""Which trials each of `--measures` comes to."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, product
from pathlib import Path

from benchmarks.studies import labelling
from benchmarks.studies.photos import baselines, measures
from benchmarks.studies.trials import Measure, Request, Trial
from core import Registry, unknown_name
from core.types import Json
from showtell.words.storage.records import FEWEST_PHOTOS
from showtell.words.training.draft import DEFAULT_LEARNER
from showtell_lib.features import FeatureCache

MEASURES = (
    "accuracy",
    "names",
    "together",
    "recall",
    "review",
    "export",
    "export-images",
    "labelling",
    "mistakes",
    "library",
)
FIVE, POOL, TWENTY, ALL = ({"shots": shots} for shots in (5, 8, 20, None))


def trials(request: Request) -> list[Trial]:
    """A seed at a time, so that a study that is stopped early has every figure."""
    chosen = request.words.space().perceiver
    perceiver = Registry.installed().perceivers.requested(chosen.name).create(chosen.settings)
    cache = FeatureCache(perceiver, chosen.name)
    found = [trial for name in request.measures for trial in _trials(name, request, cache)]
    return sorted(found, key=lambda trial: trial.job.seed)


def _trials(name: str, request: Request, cache: FeatureCache) -> Iterator[Trial]:
    trial = partial(request.trial, f"photos-{name}")
    able = partial(_able, request.learners, cache.perceiver.embeds_text)
    first = request.learners[0]

    def each(method: str, measure: Measure, size: Json, drawn: Json | None = None) -> list[Trial]:
        draws = _draws(request, drawn or size)
        return [trial(method, measure, [data], size, seed) for data, seed in draws]

    match name:
        case "accuracy":
            for size in request.sizes:
                learners = dict.fromkeys(able(_photos(size)), measures.accuracy)
                for method, measure in (baselines.methods(cache, _photos(size)) | learners).items():
                    yield from each(method, measure, size)
        case "names":
            for learner, how, size in product(able(0), ("nonsense", "swapped"), (FIVE, ALL)):
                measure = partial(measures.renamed, learner, how)
                yield from each(f"{learner}, {how} names", measure, size)
        case "together":
            for three, seed in product(combinations(request.subjects, 3), request.seeds):
                if all(request.are_strangers(*two) for two in combinations(three, 2)):
                    yield trial(first, measures.together, three, FIVE, seed)
        case "recall":
            yield from each(first, measures.recall, TWENTY, drawn=ALL)
        case "review" if able(0):
            yield from each("by review", partial(measures.reviewed, True), POOL)
            yield from each("by a random order", partial(measures.reviewed, False), POOL)
        case "labelling" | "mistakes" if able(0):
            ways = labelling.WAYS if name == "labelling" else [labelling.MISTAKES]
            for way, data, seed in product(ways, request.subjects, request.seeds):
                measure = partial(measures.labelled, way)
                yield request.trial("photos-labelling", way, measure, [data], ALL, seed)
        case "library" if able(0):
            for size, shape in product(request.sizes, measures.LIBRARIES):
                measure, method = partial(measures.with_library, shape), f"{able(0)[0]}, {shape}"
                yield from each(method, measure, size, size if shape == measures.EVEN else FIVE)
        case "export" | "export-images":
            measure = partial(measures.exported, "features" if name == "export" else "images")
            for data, size in product(request.subjects, request.sizes):
                for learner in able(_photos(size))[:1]:
                    yield trial(learner, measure, [data], size, request.seeds[0])
        case _ if name not in MEASURES:
            raise unknown_name("measure", name, MEASURES)


def _photos(size: Json) -> int | None:
    photos: int | None = size.get("shots", size.get("taught"))
    return photos


def _draws(request: Request, size: Json) -> Iterator[tuple[Path, int]]:
    """With a fixed split, there is only one way to teach no photos, or all."""
    for data, seed in product(request.subjects, request.seeds):
        if _photos(size) or seed == request.seeds[0] or not (data / "test.csv").is_file():
            yield data, seed


def _able(learners: Sequence[str], has_text: bool, photos: int | None) -> Sequence[str]:
    """The learners that `teach` lets learn from so few photos."""
    if photos is None or photos >= FEWEST_PHOTOS:
        return learners
    specs = Registry.installed().learners
    readers = [name for name in learners if has_text and specs.requested(name).reads_text]
    return readers if photos else [name for name in readers if name == DEFAULT_LEARNER.name]

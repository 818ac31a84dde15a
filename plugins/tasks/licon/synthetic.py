"""What Licon-A and Licon-I share: their settings, lessons, exams and metrics."""

import itertools
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs import validators

from core import Definitions, Marks, Practice, Stage, Task, TaskContext
from core.types import Json
from plugins.support.concept_generator.concepts import Concept, Curriculum, stream
from plugins.support.concept_generator.questions import Item, QuestionSampler, Use
from plugins.tasks.licon.metrics import ExamWithBaselines, mean_over

# Any change to what a seed generates needs a new version.
VERSION = 1


@attrs.frozen(kw_only=True)
class SyntheticSettings:
    subset: int | None = None
    """By default all of them, each learned from nothing."""
    scale: float = attrs.field(default=1.0, validator=[validators.gt(0), validators.le(100)])
    """How many concepts there are, against table 1."""
    practice: float = attrs.field(default=1.0, validator=[validators.gt(0), validators.le(100)])
    """How many objects each known concept is practised on, against table 1."""
    shots: int = attrs.field(default=0, validator=[validators.ge(0), validators.le(1000)])
    """Practice questions about each of the exam's concepts, on other objects than the exam's."""
    definitions: Literal["given", "withheld", "both"] = "given"
    """A withheld definition is an empty sentence. `both` adds `paired_withheld` to a usual run."""
    validation: bool = False
    """Examine the validation concepts in place of the exam's, for choosing settings."""
    pairs: int = attrs.field(default=50, validator=[validators.ge(0), validators.le(50)])
    """The most pairs of siblings in a subset's `paired` exam. With 0, it is left out."""
    paired_objects: int = attrs.field(default=4, validator=[validators.ge(2), validators.le(1000)])
    """The objects that each pair is asked about."""


class SyntheticTask(Task):
    settings: SyntheticSettings

    name: ClassVar[str]
    subsets: ClassVar[Collection[int]]
    questions_each: ClassVar[tuple[int, int, int]]
    """A concept's classification, attribute and relationship questions."""

    @abstractmethod
    def generate(self, subset: int, seed: int) -> Curriculum: ...

    @abstractmethod
    def sampler(
        self, curriculum: Curriculum, use: Use, random: np.random.Generator
    ) -> QuestionSampler: ...

    def curriculum(self, subset: int, seed: int) -> Curriculum:
        """A subset's concepts with their true rules, for checking the data. No learner sees it."""
        whole = self.generate(subset, seed)
        return whole.for_validation() if self.settings.validation else whole

    def stages(self, context: TaskContext) -> Iterable[Stage]:
        chosen = self.subsets if self.settings.subset is None else [self.settings.subset]
        return [
            stage for subset in chosen for stage in _Subset(self, subset, context.seed).stages()
        ]

    def provenance(self, context: TaskContext) -> Json:
        return {
            "source": "reconstruction",
            "version": VERSION,
            "examined": "validation" if self.settings.validation else "test",
        }

    def metrics(self, marks: Mapping[str, Mapping[str, Marks]]) -> Mapping[str, Marks]:
        """Each metric's mean over the subsets. With several, `t1_2` is `t1` on subset 2."""
        found: dict[str, dict[str, Marks]] = {}
        for exam, own in marks.items():
            kind, subset = exam.rsplit("_", 1)
            names = (
                {n: n for n in ("all", "t1", "t2", "chance")} if kind == "exam" else {kind: "all"}
            )
            for metric, name in names.items():
                found.setdefault(metric, {})[subset] = own[name]
        means = {metric: mean_over(list(subsets.values())) for metric, subsets in found.items()}
        del found["chance"]
        if len(found["all"]) == 1:
            return means
        return means | {f"{m}_{s}": own for m, each in found.items() for s, own in each.items()}


class _Subset:
    def __init__(self, task: SyntheticTask, subset: int, seed: int) -> None:
        self.task, self.settings = task, task.settings
        self.subset, self.seed = subset, seed
        self.curriculum = task.curriculum(subset, seed)
        self.examined: Use = "validation" if task.settings.validation else "exam"

    def stages(self) -> Iterator[Stage]:
        curriculum, settings = self.curriculum, self.settings
        known = _sentences([*curriculum.train, *curriculum.validation])
        novel = _sentences(curriculum.exam, withheld=settings.definitions == "withheld")
        exam = [item for c in curriculum.exam for item in self._questions(c, self.examined)]
        practice = self._practice(exam)
        lessons: list[Definitions | Practice]
        if settings.shots:
            lessons = [Definitions(known | novel), practice]
        else:
            lessons = [Definitions(known), practice, Definitions(novel)]
        yield self._stage(lessons, "exam", exam)

        # These come afterwards, so that a hundred more concepts cannot sway the paper's exam.
        if not (pairs := curriculum.siblings[: settings.pairs]):
            return
        yield self._paired(pairs, "paired", novel, withheld=settings.definitions == "withheld")
        if settings.definitions == "both":
            # The same questions, under names that the learner has never been told of.
            unseen = {c: attrs.evolve(c, name=f"{c.name}o") for pair in pairs for c in pair}
            renamed = [(unseen[first], unseen[second]) for first, second in pairs]
            yield self._paired(renamed, "paired_withheld", {}, withheld=True)
        for name, further in curriculum.further.items():
            if further:
                yield self._paired(further, name, {}, withheld=settings.definitions == "withheld")

    def _paired(
        self,
        pairs: Sequence[tuple[Concept, Concept]],
        name: str,
        told: Collection[str],
        *,
        withheld: bool,
    ) -> Stage:
        items: list[Item] = []
        for index, pair in enumerate(pairs):
            items += self._sampler(self.examined, index).paired(pair, self.settings.paired_objects)
        fresh = [concept for pair in pairs for concept in pair if concept.name not in told]
        lessons = [Definitions(_sentences(fresh, withheld=withheld))] if fresh else []
        return self._stage(lessons, name, items)

    def _practice(self, exam: Sequence[Item]) -> Practice:
        curriculum, share = self.curriculum, self.settings.practice
        items = [item for c in curriculum.train for item in self._questions(c, "practice", share)]
        examined = {_identity(item) for item in exam}
        for concept in curriculum.exam:
            sampler = self._sampler("practice", concept.name, "shots")
            drawn = (sampler.classifications(concept, 4) for _ in range(10 * self.settings.shots))
            unseen = (item for four in drawn for item in four if _identity(item) not in examined)
            items += itertools.islice(unseen, self.settings.shots)
        use: Use = "practice" if self.settings.validation else "validation"
        kept = [item for c in curriculum.validation for item in self._questions(c, use)]
        return Practice(
            questions=[item.question for item in items + kept],
            answers=np.array([item.answer for item in items + kept]),
            validation=np.arange(len(items + kept)) >= len(items),
        )

    def _questions(self, concept: Concept, use: Use, share: float = 1.0) -> list[Item]:
        objects, attributes, relations = self.task.questions_each
        sampler = self._sampler(use, concept.name)
        return [
            *sampler.relations(concept, self.curriculum.train, relations),
            *sampler.attribute_questions(concept, attributes),
            *sampler.classifications(concept, 2 * max(1, round(objects * share / 2))),
        ]

    def _sampler(self, use: Use, *purpose: object) -> QuestionSampler:
        random = stream(self.task.name, self.subset, self.seed, *purpose)
        return self.task.sampler(self.curriculum, use, random)

    def _stage(
        self, lessons: Sequence[Definitions | Practice], name: str, items: Sequence[Item]
    ) -> Stage:
        # In the order of generation, a question's place would give its answer away.
        order = stream(self.task.name, self.subset, self.seed, "order").permutation(len(items))
        items = [items[index] for index in order]
        about_objects = np.array([item.question.kind == "classify" for item in items])
        groups = {concept: n for n, concept in enumerate(dict.fromkeys(i.concept for i in items))}
        exam = ExamWithBaselines(
            name=f"{name}_{self.subset}",
            questions=[item.question for item in items],
            answers=np.array([item.answer for item in items]),
            parts={"t1": about_objects, "t2": ~about_objects},
            groups=np.array([groups[item.concept] for item in items]),
        )
        return Stage(lessons, [exam], part=f"subset {self.subset}")


def _sentences(concepts: Iterable[Concept], *, withheld: bool = False) -> dict[str, str]:
    return {concept.name: "" if withheld else concept.sentence for concept in concepts}


def _identity(item: Item) -> tuple[Concept, str]:
    return item.concept, repr(item.question.subject)

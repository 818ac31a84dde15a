"""What plugins and their hosts agree on. The names here are public; the submodules are not."""

from core.context import Context
from core.errors import ShowtellError, UnreadableObject, UsageError
from core.exams import ChoiceExam, Marks, ScoreExam
from core.graph import Exportable, ExportablePerceiver, Graph
from core.hooks import hookimpl
from core.learner import ConceptLearner, Editor, Explainer, HasArtifacts, Imaginer
from core.lessons import NO, UNLABELLED, YES, Definitions, Examples, Lesson, Practice, label_table
from core.linear import LinearLearner
from core.matching import Match, match
from core.memory import Entry, Memory
from core.perceiver import Perceiver, TextTower
from core.progress import Progress
from core.questions import Question, Thing
from core.registry import Registry
from core.specs import LearnerSpec, MemorySpec, PerceiverSpec, TaskSpec, Wraps
from core.task import Stage, Task, TaskContext, WritesData
from core.types import Floats
from core.words import Word

__all__ = [
    "NO",
    "UNLABELLED",
    "YES",
    "ChoiceExam",
    "ConceptLearner",
    "Context",
    "Definitions",
    "Editor",
    "Entry",
    "Examples",
    "Explainer",
    "Exportable",
    "ExportablePerceiver",
    "Floats",
    "Graph",
    "HasArtifacts",
    "Imaginer",
    "LearnerSpec",
    "Lesson",
    "LinearLearner",
    "Marks",
    "Match",
    "Memory",
    "MemorySpec",
    "Perceiver",
    "PerceiverSpec",
    "Practice",
    "Progress",
    "Question",
    "Registry",
    "ScoreExam",
    "ShowtellError",
    "Stage",
    "Task",
    "TaskContext",
    "TaskSpec",
    "TextTower",
    "Thing",
    "UnreadableObject",
    "UsageError",
    "Word",
    "Wraps",
    "WritesData",
    "hookimpl",
    "label_table",
    "match",
]

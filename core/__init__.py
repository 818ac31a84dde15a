"""What plugins and their hosts agree on. docs/reference/api.md lists what is public.

It imports no other package of ours, and never torch.
"""

from core.capabilities import Editor, Explainer, HasArtifacts, Imaginer, Updater
from core.context import Context
from core.errors import ShowtellError, UnreadableObject, UsageError, first_line, unknown_name
from core.exams import ChoiceExam, Marks, ScoreExam, evenly_weighted
from core.images import read_image
from core.learner import ConceptLearner
from core.lessons import (
    NO,
    UNLABELLED,
    YES,
    Definitions,
    Examples,
    Lesson,
    Practice,
    WordText,
    label_table,
)
from core.linear import LinearLearner
from core.matching import Match, match
from core.memory import Entry, Memory
from core.onnx_graph import Exportable, ExportablePerceiver, Graph
from core.perceiver import Perceiver, TextTower, text_slice
from core.progress import Progress
from core.prompts import embed_words, unit_rows
from core.questions import Question, Thing
from core.regions import WORST_PATCHES, GridPerceiver, RegionPerceiver, Regions
from core.registry import Registry
from core.specs import LearnerSpec, MemorySpec, PerceiverSpec, TaskSpec, Wraps, hookimpl
from core.task import Stage, Task, TaskContext, WritesData
from core.types import Floats
from core.validation import checked
from core.words import Word

__all__ = [
    "NO",
    "UNLABELLED",
    "WORST_PATCHES",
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
    "GridPerceiver",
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
    "RegionPerceiver",
    "Regions",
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
    "Updater",
    "UsageError",
    "Word",
    "WordText",
    "Wraps",
    "WritesData",
    "checked",
    "embed_words",
    "evenly_weighted",
    "first_line",
    "hookimpl",
    "label_table",
    "match",
    "read_image",
    "text_slice",
    "unit_rows",
    "unknown_name",
]

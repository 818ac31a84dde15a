"""What the page and the server say to each other. showtell/studio/ui/src/api.ts mirrors it.

Wherever a word may be null, that means none of the family's words.
"""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat


def readable(text: str) -> str:
    """A file's name may hold bytes that are not text, which JSON cannot carry."""
    return text.encode(errors="backslashreplace").decode()


Text: TypeAlias = Annotated[str, BeforeValidator(readable)]
Typed: TypeAlias = Annotated[str, Field(max_length=1000)]
Id: TypeAlias = Annotated[int, Field(ge=0)]
Seconds: TypeAlias = Annotated[FiniteFloat, Field(ge=0)]
Corners: TypeAlias = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Filter: TypeAlias = Literal["unlabelled", "labelled", "unsure", "unfamiliar", "added", "unreadable"]
Job: TypeAlias = Literal["photos", "objects", "parts"]
"""What a file's words are of."""
Sets: TypeAlias = Literal["groups", "duplicates"]


class Word(BaseModel):
    word: str
    taught: int
    learned: bool
    matches: int


class Family(BaseModel):
    name: str
    choice: bool
    normal: str
    false_alarms: float
    taught: int
    words: list[Word]


class Defined(BaseModel):
    word: str
    sentence: str
    reading: str
    matches: int


class State(BaseModel):
    name: Text
    version: int = Field(description="It grows whenever the words file is found changed.")
    photos: int
    waiting: int = Field(description="Photos that are not perceived yet.")
    listing: bool = Field(description="Whether the folders are still being searched.")
    plan: list[Text] = Field(description="Slow first work, such as a download, that is under way.")
    activity: Text | None
    notices: list[Text]
    problem: Text | None
    reads_text: bool
    objects: bool = Field(description="Whether the words are of objects.")
    parts: bool = Field(description="Whether it learns what is normal.")
    may_switch: bool = Field(description="Whether those two can still be changed.")
    counted: bool = Field(description="Whether the words' matches are counted.")
    clips: int
    families: list[Family]
    defined: list[Defined]
    counts: dict[Filter, int]
    skipped: list[int] = Field(description="The photos that Review does not offer again.")
    undo: Text | None
    redo: Text | None


class Guess(BaseModel):
    word: str | None
    score: float | None = Field(description="Null where the family does not apply.")


class Box(BaseModel):
    """It is taught if it has labels. `words` are the answer for it."""

    box: Corners
    labels: dict[str, str | None] = {}
    background: bool = Field(default=False, description="Whether it is taught as no object.")
    words: list[str]
    score: float | None = None


class Scene(BaseModel):
    size: tuple[int, int]
    boxes: list[Box]


class Heat(BaseModel):
    size: tuple[int, int]
    png: str = Field(description="In base 64.")
    anomaly: float
    spots: list[Corners]


class Tile(BaseModel):
    id: int
    name: Text
    waiting: bool
    added: bool
    error: Text | None
    words: list[str]
    unfamiliar: bool
    labels: dict[str, str | None]
    guesses: dict[str, list[Guess]] = Field(
        description="By family: its answer, then the next best."
    )
    scene: Scene | None
    heat: Heat | None


class Detail(BaseModel):
    tile: Tile
    path: Text
    scores: dict[str, float]
    nearest: list[Tile]
    proposed: list[Corners] = Field(description="Boxes that may be objects, the likeliest first.")
    marks: list[Corners] = Field(description="The boxes that say where its defect is.")


class Scores(BaseModel):
    words: list[str]
    scores: dict[str, float]
    unfamiliar: bool


class View(BaseModel):
    """Each part narrows the photos."""

    family: Typed | None = None
    show: Filter | None = None
    sets: Sets | None = Field(default=None, description="In place of all the other parts.")
    word: Typed | None = None
    where: Typed | None = Field(default=None, description="A query over the words.")
    text: Typed | None = Field(default=None, description="Ranks by likeness to any text.")
    like: Id | None = Field(default=None, description="Ranks by likeness to a photo.")
    label: Typed | None = Field(default=None, description="With `answer`, a confusion's cell.")
    answer: Typed = ""
    order: Literal["name"] | None = None


class Group(BaseModel):
    title: Text
    count: int
    of: int | None = Field(default=None, description="All that it has, if the title is a guess.")


class Listing(BaseModel):
    ids: list[int] = []
    groups: list[Group] = Field(default=[], description="The ids, run by run.")
    reading: str = ""
    error: Text | None = Field(default=None, description="Why the query cannot be answered.")


class Strip(BaseModel):
    """A run of frames is the places of its first and its last."""

    times: list[float] = Field(description="Of each frame so far, and then where the last ends.")
    words: dict[str, list[tuple[int, int]]]
    labelled: list[tuple[int, int]]
    done: bool
    error: Text | None


class Preview(BaseModel):
    word: str = ""
    reading: str = ""
    replaces: str | None = Field(default=None, description="What the word means now.")
    ids: list[int] = []
    error: Text | None = Field(default=None, description="Why the sentence cannot be read yet.")


class Photos(BaseModel):
    photos: list[Id] = Field(min_length=1)


class Unlabel(Photos):
    family: Typed | None = Field(default=None, description="By default, every label goes.")


class Adding(BaseModel):
    family: Typed | None = Field(default=None, description="With `word`, a label for the photos.")
    word: Typed | None = None
    after: Id | None = Field(default=None, description="The last photo of the same drop.")


class Label(Photos):
    family: Typed
    word: Typed | None


class Labels(BaseModel):
    labels: list[Label] = Field(min_length=1)
    keep: bool = Field(
        default=False, description="Leave alone a photo that is labelled or skipped."
    )
    reviewed: bool = Field(default=False, description="They answer Review's guesses.")
    more: bool = Field(default=False, description="Another change follows, so give no state.")


class Place(BaseModel):
    photo: Id
    box: Corners
    family: Typed | None = Field(default=None, description="By default, every label goes.")


class BoxLabel(BaseModel):
    box: Corners
    family: Typed | None = Field(description="Null says that the box holds no object.")
    word: Typed | None = None


class BoxLabels(BaseModel):
    photo: Id
    labels: list[BoxLabel] = Field(max_length=5000, description="With none, it has no object.")
    keep: bool = Field(default=False, description="Leave alone a box that has such a label.")


class SpanLabel(BaseModel):
    clip: Id
    start: Seconds
    end: Seconds
    family: Typed
    word: Typed | None = None
    remove: bool = False


class Switch(BaseModel):
    job: Job


class Tell(BaseModel):
    words: list[Typed] = Field(max_length=1000)
    family: Typed | None = None


class Rename(BaseModel):
    old: Typed
    new: Typed


class Forget(BaseModel):
    word: Typed


class Define(BaseModel):
    sentence: Typed
    replaces: Typed | None = Field(default=None, description="The one word that it may replace.")


class SetThreshold(BaseModel):
    word: Typed
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None
    recall: Annotated[float, Field(gt=0, le=1)] | None = None
    false_alarms: FiniteFloat | None = Field(default=None, description="Of a normal word.")


class Changed(BaseModel):
    """It is sent once the change is in the file."""

    version: int
    state: State | None
    done: Text | None = Field(description="What was done or undone. Null if nothing changed.")
    photos: list[int] = Field(description="Those that it labelled, skipped or added.")
    notes: list[Text]


class Quality(BaseModel):
    word: str
    examples: int
    precision: float | None
    recall: float | None


class Cell(BaseModel):
    label: str | None
    answer: str | None
    count: int


class Suspect(BaseModel):
    id: int
    label: str | None
    box: Corners | None
    likelier: str | None
    score: float


class FamilyQuality(BaseModel):
    measured: int
    accuracy: float | None
    commonest: str | None
    baseline: float | None
    reviewed: int
    confused: list[list[str]]


class Measured(BaseModel):
    """What a fair sample says so far."""

    seed: int
    left: int
    estimate: dict[str, float] | None


class Check(BaseModel):
    whole: FamilyQuality | None = None
    words: list[Quality] = []
    cells: list[Cell] = []
    suspects: list[Suspect] = []
    finding: Quality | None = Field(default=None, description="Of objects, whatever their words.")
    mistakes: dict[str, str] = Field(default={}, description="Of parts: rejected, and missed.")
    elsewhere: int = Field(default=0, description="Labelled photos that are not in the library.")


class Point(BaseModel):
    threshold: float
    hits: int
    false_alarms: int
    matches: int = Field(description="In the whole library.")
    recalls: dict[str, float] = Field(description="Of the other words that have a threshold.")


class Curve(BaseModel):
    examples: int
    threshold: float | None
    recall: float | None = Field(description="That which the threshold is kept at, if any.")
    now: Point
    points: list[Point]


class Export(BaseModel):
    kind: Literal["model", "labels", "folders", "xmp"]
    family: Typed | None = None


class Exported(BaseModel):
    kind: str
    version: int = Field(description="The state's, when it was begun.")
    message: Text
    path: Text = ""
    download: str | None = None

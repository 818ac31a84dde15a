"""A random sample of the unlabelled photos, which says how often the guesses are right."""

import attrs

from core import Progress
from showtell.studio import models
from showtell.words.inference.estimate import estimate
from showtell.words.inference.snapshot import Snapshot


@attrs.frozen
class Sample:
    """The guesses stay as they were drawn, however the words learn from their corrections."""

    family: str
    seed: int
    tiles: dict[str, models.Tile]
    """By key, in the order drawn."""

    def holds(self, snapshot: Snapshot) -> bool:
        """Not once a word is renamed or forgotten, as right guesses would then seem wrong."""
        guessed = {one.word for tile in self.tiles.values() for one in tile.guesses[self.family]}
        return guessed <= {None, *snapshot.family(self.family).named}

    def verdicts(self, snapshot: Snapshot) -> list[bool | None]:
        """Whether each guess was right, or None if its photo has no label yet."""
        labels = (snapshot.labels.of_photo(key).get(self.family) for key in self.tiles)
        guesses = (tile.guesses[self.family][0].word or "" for tile in self.tiles.values())
        pairs = zip(labels, guesses, strict=True)
        return [None if label is None else label.strip() == guess for label, guess in pairs]

    def measured(self, snapshot: Snapshot) -> models.Measured:
        found = estimate(verdicts := self.verdicts(snapshot), Progress())
        figures = attrs.asdict(found) if found else None
        return models.Measured(seed=self.seed, left=verdicts.count(None), estimate=figures)

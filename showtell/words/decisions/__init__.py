"""From raw scores to answers: calibration, gates, one word a family, and defined words."""

from showtell.words.decisions.family import FamilyHead, Verdict
from showtell.words.decisions.head import Head

__all__ = ["FamilyHead", "Head", "Verdict"]

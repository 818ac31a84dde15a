"""From raw scores to answers: calibration, gates, one word a family, and defined words.

May import `core` and `definitions`.
"""

from showtell_lib.decisions.family import FamilyHead, Verdict
from showtell_lib.decisions.head import Head

__all__ = ["FamilyHead", "Head", "Verdict"]

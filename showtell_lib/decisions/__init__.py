"""From raw scores to answers: calibration, gates, one word a family, and defined words."""

from showtell_lib.decisions.head import Head, load_head

__all__ = ["Head", "load_head"]

"""From photos to features, and the cache that keeps them.

May import `core` and `sources`.
"""

from showtell_lib.features.cache import FeatureCache
from showtell_lib.features.summaries import summarise

__all__ = ["FeatureCache", "summarise"]

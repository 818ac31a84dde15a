"""From photos to features, and the cache that keeps them.

May import `core` and `sources`.
"""

from showtell_lib.features.cache import FeatureCache

__all__ = ["FeatureCache"]

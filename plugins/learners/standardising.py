from plugins.learners.standardisation import Standardiser

__all__ = ["Standardiser"]

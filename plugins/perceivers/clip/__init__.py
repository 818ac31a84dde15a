"""`clip`: any model from open_clip."""

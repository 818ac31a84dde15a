"""The pictures of `imagine` and `edit`, which `study sola` also draws."""

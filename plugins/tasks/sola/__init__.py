"""SOLA: simulated objects, each with a colour, a material and a shape."""

"""`patches`: a grid of a vision transformer's patches."""

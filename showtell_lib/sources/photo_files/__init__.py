"""Photos on disk: those under a folder, and the one that a sheet or a box file names."""

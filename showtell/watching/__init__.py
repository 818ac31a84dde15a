"""Following a camera, a stream or a folder, and saying when the answer changes."""

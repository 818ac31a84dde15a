"""A words file as an ONNX model, checked against the live words. `exports` writes the file."""

"""ONNX models of learned words."""

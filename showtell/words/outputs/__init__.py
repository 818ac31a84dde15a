"""Answers written for people and programs: lines, pages, folders, keywords and ONNX models.

A photo itself is never changed, moved or overwritten.
"""

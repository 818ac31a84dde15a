"""Tasks: lessons and exams."""

"""What `speed` measures: work beside what people would use instead, and at ten times its size."""

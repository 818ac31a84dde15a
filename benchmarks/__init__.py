"""Running learners on tasks, and keeping the results."""

"""The words file: its records, its history and its migration."""

"""The built-in memories."""

from core import MemorySpec

RAM = MemorySpec(
    name="ram",
    summary="keeps words until the process ends",
    target="plugins.memories.ram:RamMemory",
)
SQLITE = MemorySpec(
    name="sqlite",
    summary="keeps words in one SQLite file",
    target="plugins.memories.sqlite:SqliteMemory",
    persistent=True,
)

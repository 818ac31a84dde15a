"""The specs. Every showtell command imports this module, so it imports nothing heavy."""

from core import LearnerSpec, TaskSpec

NEAREST_MEAN = LearnerSpec(
    name="nearest-mean",
    summary="whether an object is nearer the mean of a word's examples or of its counter-examples",
    target="showtell_example.nearest_mean:NearestMean",
)
FLAGS = TaskSpec(
    name="flags",
    summary="name the colour and the emblem of flags, in pairings never taught",
    target="showtell_example.flags:Flags",
    perceiver="siglip",
    profiles={"quick": {"copies": 3}},
)

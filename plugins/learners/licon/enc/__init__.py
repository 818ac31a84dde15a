"""`enc` and `enc-rules`: entailment-based concept learning."""

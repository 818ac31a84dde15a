"""`enc`: entailment-based concept learning."""

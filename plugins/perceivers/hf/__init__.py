"""`hf`: any image model from transformers."""

"""`siglip`: SigLIP, from transformers."""

"""`owl`: OWL-ViT, which finds objects."""

"""`reader`, this project's own: a language model reads the definition, and is never trained."""

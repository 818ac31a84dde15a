"""The words engine. A folder may import the folders below it here.

training, outputs    changing a words file, and answers as folders, keywords and models
inference            answering from one revision of a words file, or from an exported model
storage              the words file's records and history
decisions            raw scores to probabilities and words
"""

"""What the commands, the runner and the exporter are built from. Each folder has one job.

A folder may import `core` and the folders below it here:

    training, inference    changing a words file, and answering from one
    storage                the words file's records and history
    decisions, features    raw scores to answers, and photos to features
    sources, definitions   users' sheets and folders, and the definition language
    outputs                answers as sorted folders and XMP keywords
    results.py             what the verbs return

`commandline.py` and `startup.py` serve every command. This file imports nothing, for the latter.
"""

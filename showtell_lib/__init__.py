"""Tools that the plugins, the runner and the product share.

    definitions    the language of definitions and queries
    sources        users' sheets, folders and boxes, as labelled photos
    features       photos to features, and the cache of those

`commandline.py` and `startup.py` serve every command. This file imports nothing, for the latter.
"""

"""Generated concepts, their definitions and questions, for Licon's tasks and the warm start.

Of ours, it may import only `core`. Of it, a learner may import only `warm_start`.
"""

"""Path-traced pictures of single objects: eleven shapes, four materials, any colour and size.

Describe the files with `requests`, and hand them to `pool.render`. Only its workers load Mitsuba.

Of ours, it may import only `core`.
"""

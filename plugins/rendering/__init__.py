"""A path tracer's studio for single objects: eleven shapes, four materials, any colour and size.

Describe the files with `orders`, and hand them to `pool.render`. Only its workers load Mitsuba.
"""

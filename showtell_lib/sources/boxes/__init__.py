"""Objects in photos, as labelling tools write them. A sheet's are in `sheets.box_columns`.

`formats` tells which format a file or a folder is in. That format's reader gives `drawings`, and
`placing` puts their boxes on the upright photos.
"""

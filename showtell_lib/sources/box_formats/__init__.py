"""Objects in photos, as labelling tools write them. A sheet's are in `sheets.box_columns`.

`recognising` tells which format a file or a folder is in. That format's reader gives `drawings`,
and `boxes.placing` puts those on the upright photos.
"""

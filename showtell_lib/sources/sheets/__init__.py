"""Sheets of labels, in CSV, XLSX or JSON.

`reader` takes a file through `table`, `header`, `columns`, `box_columns`, `reshaping`,
`ignored_columns` and `families`.
"""

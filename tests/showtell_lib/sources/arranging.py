"""Laying out empty photos, and a sheet beside them."""

import csv


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def as_csv(root, rows, delimiter=",", encoding="utf-8"):
    with (path := root / "labels.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path

"""Teach a few photos of boxes, drawn at random, and check the words on the test photos.

    python scripts/measure_objects.py FOLDER [PHOTOS...]

FOLDER holds train.csv and test.csv. Each figure is the mean of five draws. The last two columns
are for what `detect` reports at its own threshold, averaged over the words.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np

from core import Progress
from showtell import ReadOptions, Vocabulary

DRAWS = 5


def main(folder: Path, sizes: list[int]) -> None:
    with (folder / "train.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    photos = sorted({row[0] for row in rows})
    print("photos\tmAP\tlowest\thighest\tprecision\trecall")
    with tempfile.TemporaryDirectory() as scratch:
        sheet, path = Path(scratch, "drawn.csv"), Path(scratch, "drawn.words")
        words = Vocabulary(path, progress=Progress())
        for size in sizes:
            figures = []
            for seed in range(DRAWS):
                drawn = set(np.random.default_rng(seed).permutation(photos)[:size])
                with sheet.open("w", newline="", encoding="utf-8") as file:
                    csv.writer(file).writerows([header, *(r for r in rows if r[0] in drawn)])
                path.unlink(missing_ok=True)
                words.teach(sheet, read=ReadOptions(images=folder))
                checked = words.check(folder / "test.csv")
                reported = [(q.precision or 0, q.recall or 0) for q in checked.words.values()]
                figures.append([checked.all, *np.mean(reported, axis=0)])
            averages, precisions, recalls = np.array(figures).T
            cells = averages.mean(), min(averages), max(averages), precisions.mean(), recalls.mean()
            print(size, *(f"{cell:.3f}" for cell in cells), sep="\t", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [3, 10])

"""The baseline for tagging: `python tag_baseline.py teach|tag MODEL HEAD FOLDER`."""

import sys
from pathlib import Path

import joblib
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from transformers import AutoImageProcessor, SiglipVisionModel

BATCH = 32


@torch.inference_mode()
def main(command: str, name: str, head: str, folder: str) -> None:
    processor = AutoImageProcessor.from_pretrained(name)
    model = SiglipVisionModel.from_pretrained(name)
    paths, batches = sorted(Path(folder).rglob("*.jpg")), []
    for start in range(0, len(paths), BATCH):
        photos = [Image.open(path).convert("RGB") for path in paths[start : start + BATCH]]
        batches.append(model(**processor(photos, return_tensors="pt")).pooler_output)
    features = torch.cat(batches).numpy()
    if command == "teach":
        joblib.dump(LogisticRegression().fit(features, [path.parent.name for path in paths]), head)
    else:
        for path, word in zip(paths, joblib.load(head).predict(features), strict=True):
            print(path, word)


if __name__ == "__main__":
    main(*sys.argv[1:])

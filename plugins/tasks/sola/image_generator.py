"""The small image generator of section 4.2, which draws a percept so that it can be looked at.

Where it departs from appendix B:
- It draws 64 px and not 224, from a linear layer and four upsampling convolutions, to train in
  minutes on a laptop.
- It draws every object from one view in one light. An imagined percept has no view, and a
  generator that kept the view would draw it as a blur of all six.
- It trains on the training split alone, so a held-out pair is new to it too.
"""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load, save
from torch import Tensor, nn

from core import Floats, Progress, read_image
from core.files import cache_folder
from core.types import Device, Pixels
from plugins.support.cache import remembered
from plugins.support.devices import torch_device
from plugins.support.standardisation import Standardiser
from plugins.support.training import adam, annealed, array, descend
from plugins.tasks.sola.catalog import LIGHTS, VIEWS, Item

VERSION = 1
SIDE = 64
CHANNELS = (128, 64, 32, 16, 3)
STEPS, BATCH, RATE = 1500, 32, 1e-3
NOISE = 0.5
"""Added to standardised percepts, since an imagined one is never quite a real one."""
BLEND = 4
"""How many images of one colour and shape are averaged, in half of each batch."""


def draw(
    percepts: Floats, images: Mapping[Item, Path], seen: Floats, progress: Progress, device: Device
) -> Pixels:
    """Draw `percepts`, with a generator that learned from `images` and their percepts, `seen`."""
    standardiser = Standardiser.fit(seen)
    network = _generator(images, standardiser.apply(seen), progress, torch_device(device))
    with torch.no_grad():
        drawn = network.cpu()(torch.tensor(standardiser.apply(percepts)))
    pixels: Pixels = (array(drawn.permute(0, 2, 3, 1)) * 255).round().astype(np.uint8)
    return pixels


def _generator(
    images: Mapping[Item, Path], seen: Floats, progress: Progress, device: torch.device
) -> nn.Module:
    """The cached generator for these percepts. One that is absent or damaged is trained."""
    digest = hashlib.sha256(repr((VERSION, STEPS, list(images))).encode() + seen.tobytes())
    path = cache_folder("generators", f"{digest.hexdigest()[:24]}.bin")
    network = _network(seen.shape[1])

    def trained() -> bytes:
        progress.note("Training the image generator. It takes a few minutes, once for each space.")
        _train(network.to(device), images, torch.tensor(seen, device=device), progress)
        return save({name: value.contiguous() for name, value in network.state_dict().items()})

    network.load_state_dict(load(remembered(path, trained)))
    return network


def _network(dim: int) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        start = SIDE >> (len(CHANNELS) - 1)
        layers: list[nn.Module] = [
            nn.Linear(dim, CHANNELS[0] * start**2),
            nn.Unflatten(1, (CHANNELS[0], start, start)),
        ]
        for wide, narrow in itertools.pairwise(CHANNELS):
            layers += [nn.GroupNorm(1, wide), nn.SiLU(), nn.ConvTranspose2d(wide, narrow, 4, 2, 1)]
        return nn.Sequential(*layers, nn.Sigmoid())


def _train(
    network: nn.Module, images: Mapping[Item, Path], seen: Tensor, progress: Progress
) -> None:
    items = list(images)
    canonical = _targets(images)
    targets = seen.new_tensor(np.stack(list(canonical.values())) / 255).permute(0, 3, 1, 2)
    place = {words: index for index, words in enumerate(canonical)}
    target_of = np.array([place[item.words] for item in items])
    similar = _similar_rows(items)
    random = np.random.default_rng(0)

    def losses() -> Iterator[Tensor]:
        for _ in range(STEPS):
            rows = random.integers(len(items), size=BATCH)
            blends = np.stack([random.choice(similar[row], BLEND) for row in rows])
            blends[::2] = rows[::2, None]
            noise = seen.new_tensor(random.normal(0, NOISE, (BATCH, seen.shape[1])))
            drawn = network(seen[blends].mean(dim=1) + noise)
            # Under absolute error, the shapes come first and the colours much later.
            yield (drawn - targets[target_of[rows]]).square().mean()

    with progress.bar("Training the image generator", STEPS, "steps") as advance:
        descend(adam(network.parameters()), losses(), annealed(RATE, STEPS), advance)


def _targets(images: Mapping[Item, Path]) -> dict[tuple[str, ...], Pixels]:
    """Each object's image in the first view and light, or the nearest to those that there is."""
    paths: dict[tuple[str, ...], Path] = {}
    for item in sorted(images, key=lambda i: (i.view != VIEWS[0], i.light != LIGHTS[0])):
        paths.setdefault(item.words, images[item])
    return {
        words: np.asarray(Image.fromarray(read_image(path)).resize((SIDE, SIDE)))
        for words, path in paths.items()
    }


def _similar_rows(items: Sequence[Item]) -> list[list[int]]:
    """For each image, the rows of the images with its colour and shape."""
    rows = defaultdict(list)
    for row, item in enumerate(items):
        rows[item.color, item.shape].append(row)
    return [rows[item.color, item.shape] for item in items]

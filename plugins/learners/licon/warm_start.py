"""Practice at reading, on generated concepts, before any task.

The paper begins from a large model that was trained on entailment. This stands in for it. It is
the same for every task and seed, so it is done once and kept in the cache.
"""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

import attrs
import numpy as np
import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from torch import Tensor

from core import Context, Entry
from core.files import cache_folder, write_whole, writing
from core.types import Ints, Json
from plugins.learners.licon.muon import Muon
from plugins.learners.licon.network import Network
from plugins.learners.licon.settings import TrainingSettings
from plugins.learners.licon.text_inputs import Problem, cases_of, to_problem, with_ancestors
from plugins.learners.licon.training import cross_entropy
from plugins.support.cache import json_digest
from plugins.support.concept_generator import warm_start as generated
from plugins.support.devices import torch_device
from plugins.support.training import annealed, array, descend

# Any change to how it trains needs a new version, as warm starts are cached by it.
VERSION = 3

SAVE_EVERY = 250
"""Steps."""
VOCABULARY_LESSONS = 300
"""Embeddings are trained for the tokens of this many lessons, evenly spaced."""
WITH_ANCESTORS = 3
"""One lesson in this many shows a reader of sentences those of the ancestors too."""
MOMENTS = "adam."
"""What the names of the optimiser's arrays begin with, in an unfinished warm start."""


def warm_start(
    name: str, build: Callable[[], Network], settings: TrainingSettings, context: Context
) -> Entry:
    """The network after its warm start. `warm_start` in the manifest says what that was."""
    device = torch_device(context.device)
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(0)
        network = build().to(device)
        recipe = {
            "learner": name,
            "weights": network.source,
            "settings": settings.for_warm_start(),
            "lessons": generated.VERSION,
            "version": VERSION,
        }
        key = json_digest(recipe)[:16]
        path = cache_folder("warm-starts", f"{name}-{key}.safetensors")
        steps = math.ceil(settings.warm_concepts / generated.CONCEPTS)
        entry = _read(path)
        if not entry or entry.manifest["steps"] < steps:
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
            with _locked(path, context):
                entry = _train(network, steps, settings.warm_rate, path, context)
    return attrs.evolve(entry, manifest={**entry.manifest, "warm_start": {"key": key, **recipe}})


def _locked(path: Path, context: Context) -> AbstractContextManager[object]:
    lock = FileLock(path.with_suffix(".lock"))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        context.progress.note("Waiting for another process to finish the same warm start.")
        return lock.acquire()


def _train(network: Network, steps: int, rate: float, path: Path, context: Context) -> Entry:
    """Go on from what was saved. Each step has a lesson of its own, so none is seen twice."""
    saved = _read(path)
    if saved:
        arrays = {name: own for name, own in saved.arrays.items() if not name.startswith(MOMENTS)}
        network.start_from(Entry(saved.manifest, arrays))
    else:
        if path.exists():
            context.progress.warn(f"The warm start {path} was damaged, and will be done again.")
        for number in range(0, steps, math.ceil(steps / VOCABULARY_LESSONS)):
            network.add_tokens(cases_of(_lesson(network, number)[0]))
    done = saved.manifest["steps"] if saved else 0
    trained = [own for own in network.parameters() if own.requires_grad]
    optimiser = Muon(trained, network.matrices())
    if saved:
        _load_moments(optimiser, saved)
    if done < steps:
        context.progress.note(
            f"Practising reading on {steps * generated.CONCEPTS:,} generated concepts, once for "
            "these settings. At the defaults that takes 10 to 20 minutes. If it is stopped, the "
            "same command goes on with it."
        )

    def losses(numbers: range) -> Iterator[Tensor]:
        for number in numbers:
            torch.manual_seed(number)
            yield cross_entropy(network.train(), *_lesson(network, number)) + network.penalty()

    def rate_after(step: int) -> float:
        return annealed(rate, steps)(done + step)

    with context.progress.bar("Warm start", steps - done, "steps") as advance:
        while done < steps:
            numbers = range(done, min(steps, done + SAVE_EVERY))
            descend(optimiser, losses(numbers), rate_after, advance)
            done, entry = numbers.stop, network.to_entry()
            moments = _moments(optimiser) if done < steps else {}
            saved = Entry({**entry.manifest, "steps": done}, {**entry.arrays, **moments})
            write_whole(path, save(dict(saved.arrays), {"manifest": json.dumps(saved.manifest)}))
    assert saved is not None
    return saved


def _lesson(network: Network, number: int) -> tuple[list[Problem], Ints]:
    """Show the network a lesson's definitions, and return its questions and their answers."""
    told = not network.parses and number % WITH_ANCESTORS == 0
    definitions, practice = generated.lesson(number, inherited=told or network.parses)
    network.read(definitions.sentences)
    sentences = with_ancestors(definitions.sentences) if told else definitions.sentences
    return [to_problem(q, sentences) for q in practice.questions], practice.answers


def _read(path: Path) -> Entry | None:
    try:
        with safe_open(path, "np") as file:
            manifest: Json = json.loads(file.metadata()["manifest"])
            return Entry(manifest, {name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
    except (OSError, SafetensorError, ValueError):
        return None


def _moments(optimiser: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    state = optimiser.state_dict()["state"]
    return {f"{MOMENTS}{n}.{name}": array(own) for n in state for name, own in state[n].items()}


def _load_moments(optimiser: torch.optim.Optimizer, saved: Entry) -> None:
    state: dict[int, dict[str, Tensor]] = {}
    for name, own in saved.arrays.items():
        if name.startswith(MOMENTS):
            _, number, moment = name.split(".")
            state.setdefault(int(number), {})[moment] = torch.tensor(own)
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})

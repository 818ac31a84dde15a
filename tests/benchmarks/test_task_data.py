import numpy as np
import pytest
from PIL import Image

from benchmarks.job import Job, resolve
from benchmarks.task_data import load_task_data
from core import Perceiver, PerceiverSpec, Progress, read_image
from showtell_lib.features import FeatureCache
from tests import toys


class MeanColour(Perceiver):
    space = property(lambda self: {"model": "mean"})

    def perceive(self, objects):
        self.calls.append(list(objects))
        return np.array([read_image(path).mean(axis=(0, 1)) for path in objects], np.float32)


@pytest.mark.parametrize("overlap", [True, False])
def test_rendered_files_are_perceived_once_and_with_overlap_as_they_come(overlap, monkeypatch):
    def render(requests, resolution, progress, label, finished):
        for number, request in enumerate(requests):
            request.path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (4, 4), (*divmod(number, 256), 0)).save(request.path)
            finished([request.path])
            assert len(perceiver.calls) == (number + 1) * overlap

    monkeypatch.setattr("plugins.support.rendering.pool.render", render)
    registry = toys.registry(
        PerceiverSpec(name="mean", summary="", target=f"{__name__}:MeanColour")
    )
    job = Job(learner="ridge", task="sola-nc", perceiver="mean", profile="quick")
    resolved = resolve(job, registry, Progress())
    perceiver = resolved.perceiver
    perceiver.calls = []
    data = load_task_data(resolved, FeatureCache(perceiver, "mean"), overlap)
    [stage] = data.stages
    files = [*stage.lessons[0].objects, *stage.exams[0].objects]
    assert sorted(path for call in perceiver.calls for path in call) == sorted(files)
    assert data.percepts(files).tolist() == [[*divmod(n, 256), 0] for n in range(len(files))]

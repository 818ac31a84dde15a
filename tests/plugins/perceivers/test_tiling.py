"""Large photos, as `patches` and `owl` cut them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import Graph
from exports import open_session
from plugins.perceivers.engines.tiling import MOST_TILES, Tiling
from tests.exports.cuda_kernels import without_cuda_kernel
from tests.pictures import perceiver, picture
from tests.tiny_backbones import tiny_dinov2, tiny_owl

IMAGES = {"images": (np.uint8, ["n", "height", "width", 3])}
SHAPES = [(40, 50), (97, 60), (150, 230)]


@given(st.integers(1, 20_000), st.integers(64, 2000), st.sampled_from([4, 24, 32]))
def test_each_cell_is_taken_from_the_tile_that_shows_its_place(side, longest, cells):
    starts, length, owners = Tiling(longest, cells).cuts(side)
    assert (starts[0], starts[-1] + length) == (0, side)
    assert (
        length <= (1.5 * longest if len(starts) == 1 else longest + 1) or len(starts) == MOST_TILES
    )
    tiles, places = divmod(owners, cells)
    centres = (np.arange(len(owners)) + 0.5) * side / len(owners)
    np.testing.assert_allclose(starts[tiles] + (places + 0.5) * length / cells, centres, atol=1.5)


def outputs(graph, names, ranks):
    model = graph.model(
        IMAGES, {n: (np.float32, list("nabc"[:r])) for n, r in zip(names, ranks, strict=True)}
    )
    return model, open_session(model.SerializeToString())


def test_the_graph_gives_the_live_grid(tmp_path):
    patches = perceiver("patches", tiny_dinov2(tmp_path), size=96, tile=64).for_export()
    model, session = outputs(graph := Graph(), [patches.grid_to_onnx(graph, "images")], [4])
    for shape, cells in zip(SHAPES, [(12, 12), (22, 12), (32, 52)], strict=True):
        photos = np.stack([picture(*shape, seed) for seed in range(2)])
        (grids,), live = (
            session.run(None, {"images": photos}),
            patches.perceive_regions(list(photos)),
        )
        assert grids.shape[1:3] == live[0].grid == cells
        assert live[0].boxes[-1, 2:] == pytest.approx(shape[::-1])
        np.testing.assert_allclose(grids.reshape(2, -1, 32), [r.features for r in live], atol=1e-4)
    assert {lack for lack in without_cuda_kernel(model) if "int64" not in lack} == set()


def test_a_mark_changes_the_patch_at_its_own_place_most(tmp_path):
    patches = perceiver("patches", tiny_dinov2(tmp_path), size=96, tile=64, engine="torch")
    marked = (plain := np.full((150, 230, 3), 128, np.uint8)).copy()
    marked[99:103, 62:66] = 255, 0, 0
    before, after = patches.perceive_regions([plain, marked])
    x0, y0, x1, y1 = after.boxes[np.abs(after.features - before.features).sum(axis=1).argmax()]
    assert (x0 < 64 < x1, y0 < 101 < y1) == (True, True)


def test_tiles_add_boxes_to_those_of_the_whole_photo_in_the_graph_too(tmp_path):
    owl = perceiver("owl", model := tiny_owl(tmp_path), tile=64).for_export()
    _, session = outputs(graph := Graph(), owl.regions_to_onnx(graph, "images"), [3, 3])
    for shape, tiles in zip(SHAPES, [0, 2, 15], strict=True):
        photos = np.stack([picture(*shape, seed) for seed in range(2)])
        boxes, features = session.run(None, {"images": photos})
        live = owl.perceive_regions(list(photos))
        assert boxes.shape == (2, 16 + 2 * tiles, 4)
        np.testing.assert_allclose(boxes, [one.boxes for one in live], atol=1e-2)
        np.testing.assert_allclose(features, [one.features for one in live], atol=1e-4)
    whole = perceiver("owl", model).for_export().perceive_regions(list(photos))
    np.testing.assert_allclose(live[0].boxes[:16], whole[0].boxes, atol=1e-3)

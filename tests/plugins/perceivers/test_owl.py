import numpy as np
import pytest
import torch
import transformers
from scipy.stats import norm

from core import Graph, RegionPerceiver, Regions, UnreadableObject, UsageError
from core.perceiver import text_slice
from core.regions import PackedRegions
from exports import open_session
from plugins.perceivers.owl.perceiver import TYPICAL_SCALE
from showtell_lib.features import FeatureCache
from tests.pictures import perceiver, picture
from tests.tiny_backbones import tiny_owl
from tests.tiny_models import tiny_siglip

TEXTS = ["a red cube", "a photo of a blue cone"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_owl(tmp_path_factory.mktemp("owl"))


@pytest.mark.parametrize("size", [32, 48])
def test_boxes_and_text_scores_are_transformers_own(model, size):
    photo, owl = picture(size, size), perceiver("owl", model, size=size, engine="torch")
    processor = transformers.AutoImageProcessor.from_pretrained(model)
    pixels = processor(photo, do_resize=False, return_tensors="pt")["pixel_values"]
    tokens = transformers.AutoTokenizer.from_pretrained(model)(TEXTS, padding=True)
    detector = transformers.OwlViTForObjectDetection.from_pretrained(model)
    with torch.no_grad():
        given = detector(torch.tensor(tokens["input_ids"]), pixels, interpolate_pos_encoding=True)
        scale = detector.class_head.logit_scale(given.image_embeds.flatten(1, 2))
    (expected,) = processor.post_process_object_detection(given, -1, [(size, size)])
    (regions,) = owl.perceive_regions([photo])
    np.testing.assert_allclose(regions.boxes, expected["boxes"].clamp(0, size), atol=1e-3)
    unscaled = given.logits / (torch.nn.functional.elu(scale) + 1)
    logits = regions.features @ owl.embed_text(TEXTS).T
    np.testing.assert_allclose(logits / TYPICAL_SCALE, unscaled[0], atol=1e-4)


def test_boxes_are_in_the_pixels_of_each_photo(model):
    owl = perceiver("owl", model, engine="torch")
    assert isinstance(owl, RegionPerceiver)
    square, wide = owl.perceive_regions([np.full((10, w, 3), 90, np.uint8) for w in (10, 40)])
    assert (square.size, wide.size) == ((10, 10), (40, 10))
    np.testing.assert_allclose(wide.boxes, square.boxes * [4, 1, 4, 1], atol=1e-4)


def test_the_graph_gives_the_live_boxes_and_features(model):
    owl, graph = perceiver("owl", model, engine="onnxruntime"), Graph()
    values = (*owl.regions_to_onnx(graph, "images"), owl.to_onnx(graph, "images"))
    outputs = {
        name: (np.float32, ["n", "a", "b"][:rank])
        for name, rank in zip(values, (3, 3, 2), strict=True)
    }
    content = graph.model({"images": (np.uint8, ["n", "height", "width", 3])}, outputs)
    photos = np.stack([picture(30, 70, seed) for seed in range(3)])
    boxes, features, whole = open_session(content.SerializeToString()).run(None, {"images": photos})
    in_torch = perceiver("owl", model, engine="torch")
    in_torch._frame = owl.framing.start_as_exported()  # test_framing compares the two resizers.
    live = in_torch.perceive_regions(list(photos))
    np.testing.assert_allclose(boxes, [regions.boxes for regions in live], atol=1e-3)
    np.testing.assert_allclose(features, [regions.features for regions in live], atol=1e-4)
    np.testing.assert_allclose(whole, owl.for_export().perceive(list(photos)), atol=1e-5)


def test_beyond_what_text_compares_with_are_the_states_in_the_middle_of_the_box(model):
    owl, photo = perceiver("owl", model, engine="torch"), picture(32, 32)
    (regions,) = owl.perceive_regions([photo])
    assert text_slice(owl.embed_text(TEXTS)) == slice(0, 33)
    pixels = transformers.AutoImageProcessor.from_pretrained(model)(photo, return_tensors="pt")
    vision = transformers.OwlViTForObjectDetection.from_pretrained(model).owlvit.vision_model
    with torch.no_grad():
        states = torch.layer_norm(vision(pixels["pixel_values"])[0][0, 1:], [32]).numpy()
    for (x0, y0, x1, y1), features in zip(regions.boxes, regions.features, strict=True):
        across = norm.pdf([4, 12, 20, 28], (x0 + x1) / 2, max((x1 - x0) / 8, 2.4))
        down = norm.pdf([4, 12, 20, 28], (y0 + y1) / 2, max((y1 - y0) / 8, 2.4))
        expected = np.average(states, axis=0, weights=np.outer(down, across).ravel())
        np.testing.assert_allclose(features[33:], 0.7 * expected / 32**0.5, atol=1e-4)


def test_the_feature_cache_keeps_regions_apart_from_whole_photos(model, tmp_path):
    owl, photo = perceiver("owl", model, engine="torch"), picture(20, 30)
    assert FeatureCache(owl, "owl").perceive([photo]).shape == (1, 65)
    (tmp_path / "notes.jpg").write_text("milk")
    cache = FeatureCache(PackedRegions(owl), "owl")
    first, broken = cache.stream([photo, tmp_path / "notes.jpg"])
    assert isinstance(broken, UnreadableObject)
    kept, (live,) = (
        Regions.unpack(cache.load([first.key])[first.key]),
        owl.perceive_regions([photo]),
    )
    assert kept.size == (30, 20)
    np.testing.assert_array_equal(kept.boxes, live.boxes)
    np.testing.assert_allclose(kept.features, live.features, atol=1e-3)


def test_what_would_misplace_the_boxes_is_refused(model, tmp_path):
    with pytest.raises(UsageError, match="Leave its fit unset"):
        _ = perceiver("owl", model, fit="crop").space
    with pytest.raises(UsageError, match="not OWL-ViT"):
        _ = perceiver("owl", tiny_siglip(tmp_path)).space

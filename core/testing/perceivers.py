"""The rules of the Perceiver contract."""

from collections.abc import Sequence

import numpy as np

from core import ExportablePerceiver, Floats, Graph, Perceiver, TextTower, UnreadableObject, checked
from core.hashing import content_key
from core.testing.check import PluginUnderTest, require, require_refusal, require_same, run_graph
from core.types import Object, Pixels

TEXTS = ("a red cube", "a photo of a green cone", "blue", "a blue sphere, a red cone")
ROWS = tuple({"color": color, "size": n} for n, color in enumerate(("red", "green", "blue", "red")))
SIZES = ((40, 40), (33, 57), (64, 21), (40, 40))


def different_objects_get_different_features(plugin: PluginUnderTest) -> None:
    features = _perceive(_start(plugin), _objects(plugin))
    require(len(np.unique(features, axis=0)) > 1, "Every object got the same features.")


def batch_size_and_order_do_not_matter(plugin: PluginUnderTest) -> None:
    perceiver, objects = _start(plugin), _objects(plugin)
    whole = _perceive(perceiver, objects)
    for rows, how in ((slice(None, None, -1), "in reverse"), (slice(1, 2), "alone")):
        require_same(
            _perceive(perceiver, objects[rows]),
            whole[rows],
            f"The features changed for objects given {how}",
            "They are cached one by one, so compute each from its own object.",
        )


def it_leaves_what_it_is_given_unchanged(plugin: PluginUnderTest) -> None:
    objects = _objects(plugin)
    before = [content_key(thing) for thing in objects]
    _perceive(_start(plugin), objects)
    after = [content_key(thing) for thing in objects]
    require(after == before, "An object changed in place. Work on a copy.")


def its_space_is_plain_and_steady(plugin: PluginUnderTest) -> None:
    perceiver = _start(plugin)
    space = dict(perceiver.space)
    require(
        space and all(isinstance(fact, str | int | float) for fact in space.values()),
        f"Its space is {space}. Give names with texts or numbers, which can be stored with a word.",
    )
    _perceive(perceiver, _objects(plugin))
    require(
        space == dict(perceiver.space) == dict(_start(plugin).space),
        "Its space changed, so stored words would be refused. Derive it from settings and weights.",
    )


def one_space_always_gives_the_same_features(plugin: PluginUnderTest) -> None:
    first, second = (_perceive(_start(plugin), _objects(plugin)) for _ in range(2))
    require_same(second, first, "Two instances differ", "Fix its weights, and turn off dropout.")


def a_file_an_image_and_its_pixels_look_alike(plugin: PluginUnderTest) -> None:
    if plugin.spec.takes == "image":
        from PIL import Image

        pixels = _picture(*SIZES[1])
        Image.fromarray(pixels).save(path := plugin.folder / "picture.png")
        features = _perceive(_start(plugin), [pixels, path, Image.fromarray(pixels)])
        fix = "Bring all three to the same RGB pixels first."
        require_same(features[1:], features[[0, 0]], "Their features differ", fix)


def a_broken_image_is_an_unreadable_object(plugin: PluginUnderTest) -> None:
    if plugin.spec.takes == "image":
        (path := plugin.folder / "broken.png").write_bytes(b"not a picture")
        perceiver = _start(plugin)
        require_refusal(
            lambda: perceiver.perceive([path]),
            UnreadableObject,
            "It must raise core.UnreadableObject, so that the other photos are still read.",
        )


def its_text_tower_shares_its_space(plugin: PluginUnderTest) -> None:
    if plugin.spec.embeds_text:
        perceiver = _start(plugin)
        if isinstance(perceiver, TextTower) and not getattr(perceiver, "embeds_text", True):
            return  # These settings name a model without a text tower.
        require(isinstance(perceiver, TextTower), "Its spec embeds text. Give it `embed_text`.")
        assert isinstance(perceiver, TextTower)
        dim = _perceive(perceiver, _objects(plugin)).shape[1]
        whole = checked(perceiver.embed_text(TEXTS), (len(TEXTS), dim), "`embed_text`")
        alone = checked(perceiver.embed_text(TEXTS[2:3]), (1, dim), "`embed_text`")
        require_same(alone, whole[2:3], "A text changed when given alone", "Mask the padding.")


def its_export_gives_its_features(plugin: PluginUnderTest) -> None:
    perceiver = _start(plugin)
    if plugin.spec.takes == "image" and isinstance(perceiver, ExportablePerceiver):
        graph = Graph()
        graph.name(perceiver.to_onnx(graph, "images"), "features")
        model = graph.model(
            {"images": (np.uint8, ["n", "height", "width", 3])},
            {"features": (np.float32, ["n", "dim"])},
        )
        images = np.stack([_picture(*SIZES[1], seed) for seed in range(3)])
        require_same(
            run_graph(model, images=images),
            _perceive(perceiver, list(images)),
            "The graph's features differ from `perceive`'s",
            "Put the same preprocessing in both.",
            tolerance=1e-3,  # Two resizers may round a rare pixel differently.
        )


def _start(plugin: PluginUnderTest) -> Perceiver:
    perceiver: Perceiver = plugin.create(device="cpu")
    return perceiver


def _perceive(perceiver: Perceiver, objects: Sequence[Object]) -> Floats:
    return checked(perceiver.perceive(objects), (len(objects), None), "`perceive`")


def _objects(plugin: PluginUnderTest) -> list[Object]:
    if plugin.objects is not None:
        require(len(plugin.objects) > 1, "Give the check at least two objects.")
        return list(plugin.objects)
    if plugin.spec.takes == "image":
        return [_picture(*size, seed) for seed, size in enumerate(SIZES)]
    if plugin.spec.takes == "array":
        return list(np.random.default_rng(0).normal(size=(4, 8)).astype(np.float32))
    return list(TEXTS) if plugin.spec.takes == "text" else [dict(row) for row in ROWS]  # type: ignore[arg-type]


def _picture(height: int, width: int, seed: int = 0) -> Pixels:
    random = np.random.default_rng(seed)
    tint = random.integers(0, 156, 3, np.uint8)
    return np.asarray(tint + random.integers(0, 100, (height, width, 3)), np.uint8)

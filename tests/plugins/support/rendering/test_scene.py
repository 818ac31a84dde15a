import math

import numpy as np
import pytest

from plugins.support.rendering.postprocess import expose, tint
from plugins.support.rendering.requests import SHAPES, Batch, Pass, Picture, Pose
from plugins.support.rendering.scene import LEVELS
from plugins.support.rendering.shapes import posed, unit_mesh
from plugins.support.rendering.worker import render_batch

VIEW = (-2.0, -2.0, 2.0)


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.faces]).sum() / 6


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_closed_and_its_normals_point_outwards(shape):
    mesh = unit_mesh(shape)
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)
    assert np.abs(areas.sum(axis=0)).max() < 1e-6
    assert volume(mesh) > 0
    assert ((areas * mesh.normals[mesh.faces[:, 0]]).sum(axis=1) >= 0).mean() > 0.99


@pytest.mark.parametrize(
    ("shape", "holes"),
    [("sphere", 0), ("torus", 1), ("torus_knot", 1), ("gear", 1), ("teapot", 1), ("spot", 0)],
)
def test_a_shape_is_one_piece_with_the_holes_that_it_should_have(shape, holes):
    mesh = unit_mesh(shape)
    # Euler's formula, with three edges to every two triangles.
    assert len(mesh.vertices) - len(mesh.faces) / 2 == 2 - 2 * holes


def test_the_sponge_keeps_twenty_parts_in_twenty_seven_twice():
    side = 2 / math.sqrt(3)
    assert volume(unit_mesh("sponge")) == pytest.approx(side**3 * (20 / 27) ** 2)


def test_a_posed_shape_has_its_size_and_stretch_and_stands_on_the_floor():
    vertices = posed(Pose("sphere", VIEW, size=0.5, stretch=(2, 1, 1))).vertices
    assert np.ptp(vertices, axis=0) == pytest.approx([2, 1, 1], abs=0.01)
    assert 0 < vertices[:, 2].min() < 0.01


@pytest.mark.parametrize(
    "light",
    [lambda a: 0.1 + 0 * a, lambda a: 0.1 + 0.5 * a + 0.2 * a**2, lambda a: 0.05 + a**3],
    ids=["untinted", "one or two bounces", "three bounces"],
)
def test_three_albedos_give_the_light_at_any_other(light):
    radiance = light(np.array([[LEVELS]], np.float32))
    albedo = np.array([1.0, 0.21404, 0.0])  # sRGB's 1, 0.5 and 0
    assert tint(radiance, (1.0, 0.5, 0.0))[0, 0] == pytest.approx(light(albedo), abs=1e-4)


def test_brightness_scales_linear_light():
    # Middle grey, 0.18, is 118 in sRGB.
    assert expose(np.array([[[0.09, 0.0, 50.0]]]), 2.0).tolist() == [[[118, 0, 255, 255]]]


def test_any_colour_shows_on_the_object_and_the_floor_stays_grey(tmp_path):
    orange = Picture(tmp_path, Pose("sphere", VIEW, size=0.6), "rubber", (1.0, 0.5, 0.0))
    [(_, pixels)] = render_batch(Batch(33, pictures=(orange,)))
    red, green, blue, _ = pixels[16, 16].tolist()
    assert red - 60 > green > blue + 50
    assert np.ptp(pixels[0, 0, :3]) <= 3


def test_the_passes_of_a_sphere_seen_from_above_follow_from_its_geometry(tmp_path):
    pose = Pose("sphere", (0.0, 0.0, 1.0))
    kinds = ("depth", "normal", "segmentation", "object_coordinates")
    batch = Batch(65, passes=tuple(Pass(tmp_path / kind, pose, kind) for kind in kinds))
    depth, normal, segmentation, coordinates = (pixels for _, pixels in render_batch(batch))
    assert int(depth[32, 32]) == pytest.approx(4000, abs=5)
    assert normal[32, 32].tolist() == pytest.approx([128, 128, 255], abs=2)
    assert coordinates[32, 32].tolist() == pytest.approx([128, 128, 255], abs=2)
    radius = math.tan(math.asin(1 / 5)) / math.tan(math.asin(1.16 / 5))
    assert segmentation.mean() == pytest.approx(math.pi * radius**2 / 4, abs=0.01)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Pose("banana", VIEW),
        lambda: Pose("cube", (1, 1, 0)),
        lambda: Pose("cube", VIEW, size=0),
        lambda: Picture(None, Pose("cube", VIEW), "wood", (0, 0, 0)),
        lambda: Picture(None, Pose("cube", VIEW), "metal", (255, 0, 0)),
    ],
)
def test_an_impossible_order_is_refused_before_any_work(make):
    with pytest.raises(ValueError, match="must"):
        make()

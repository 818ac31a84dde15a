"""The eleven shapes as closed triangle meshes, built from formulas alone."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from plugins.support.rendering import sdf_shapes
from plugins.support.rendering.requests import Pose
from plugins.support.rendering.sdf import Field, Floats, Points, ball, carve, length, meet

BEVEL = 0.06
# Keeps a flat base out of the floor's own plane, where a ray could hit either.
CLEARANCE = 0.002


@frozen(eq=False)
class Mesh:
    """`vertices` and unit `normals` are [n, 3]; `faces` are [m, 3], anticlockwise from outside."""

    vertices: Floats
    normals: Floats
    faces: NDArray[np.integer]

    @cached_property
    def centre(self) -> Floats:
        """The middle of the bounding box."""
        return np.asarray((self.vertices.min(axis=0) + self.vertices.max(axis=0)) / 2)


def posed(pose: Pose) -> Mesh:
    """The pose's shape, sized, stretched and standing on the floor."""
    mesh = unit_mesh(pose.shape)
    scale = pose.size * np.array(pose.stretch)
    vertices = mesh.vertices * scale
    vertices[:, 2] += CLEARANCE - vertices[:, 2].min()
    return Mesh(vertices, _unit(mesh.normals / scale), mesh.faces)


@cache
def unit_mesh(shape: str) -> Mesh:
    """The shape with its bounding box centred on the origin, and its furthest point at 1."""
    mesh = _BUILDERS[shape]()
    vertices = mesh.vertices - mesh.centre
    return Mesh(vertices / np.linalg.norm(vertices, axis=1).max(), mesh.normals, mesh.faces)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _surface(field: Field, cells: int) -> Mesh:
    """Marching cubes, with normals from the field itself so that no facets show."""
    from skimage.measure import marching_cubes

    axis = np.linspace(-1.1, 1.1, cells + 1, dtype=np.float32)
    volume = field((axis[:, None, None], axis[None, :, None], axis[None, None, :]))
    grid_points, faces, _, _ = marching_cubes(volume, 0.0)
    vertices = grid_points.astype(np.float64) * (2.2 / cells) - 1.1
    steps = np.eye(3) * 0.004
    slopes = [field(tuple((vertices + h).T)) - field(tuple((vertices - h).T)) for h in steps]
    return Mesh(vertices, _unit(np.stack(slopes, axis=1)), faces)


def _cube(p: Points) -> Floats:
    return meet(BEVEL, *(np.abs(axis) - 0.6 for axis in p))


def _cylinder(p: Points) -> Floats:
    x, y, z = p
    return meet(BEVEL, length(x, y) - 0.6, np.abs(z) - 0.78)


def _sphere(p: Points) -> Floats:
    return ball(p, (0, 0, 0), 1.0)


def _cone(p: Points) -> Floats:
    x, y, z = p
    side = (np.sqrt(x**2 + y**2 + 0.03**2) + 0.42 * (z - 1.0)) / 1.085
    return meet(BEVEL, side, -0.8 - z)


def _torus(p: Points) -> Floats:
    x, y, z = p
    return length(length(x, y) - 0.72, z) - 0.28


def _gear(p: Points) -> Floats:
    x, y, z = p
    radius = length(x, y)
    pitch = 2 * np.pi / 12
    angle = np.arctan2(y, x) % pitch - pitch / 2
    flank = radius * np.abs(np.sin(angle)) - 0.075 - 0.22 * (1 - radius)
    outline = meet(0.04, radius - 1.0, np.minimum(flank, radius - 0.76))
    return carve(0.04, meet(0.04, outline, np.abs(z) - 0.19), radius - 0.3)


def _torus_knot(rings: int = 240, sides: int = 24) -> Mesh:
    """A tube around the trefoil, which is the (2, 3) torus knot."""
    t = np.linspace(0, 2 * np.pi, rings, endpoint=False)
    radius = 2 + 0.95 * np.cos(3 * t)
    path = np.stack([radius * np.cos(2 * t), radius * np.sin(2 * t), np.sin(3 * t)], axis=1)
    tangent = _unit(np.roll(path, -1, axis=0) - np.roll(path, 1, axis=0))
    across = _unit(np.cross(tangent, (0, 0, 1)))
    up = np.cross(tangent, across)
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    normals = np.cos(turn) * across[:, None] + np.sin(turn) * up[:, None]  # [rings, sides, 3]
    here = np.arange(rings * sides).reshape(rings, sides)
    beside, ahead = np.roll(here, -1, axis=1), np.roll(here, -1, axis=0)
    quads = np.stack([here, beside, np.roll(ahead, -1, axis=1), ahead], axis=-1)
    vertices = path[:, None] + 0.5 * normals
    return Mesh(vertices.reshape(-1, 3), normals.reshape(-1, 3), _triangles(quads))


def _sponge() -> Mesh:
    """A Menger sponge of two levels: the exposed faces of the 400 cells left in a grid of 9³."""
    index = np.indices((9, 9, 9))
    solid = ((index % 3 == 1).sum(axis=0) < 2) & ((index // 3 == 1).sum(axis=0) < 2)
    padded = np.pad(solid, 1)
    corners, normals = [], []
    for axis in range(3):
        out, u, v = np.roll(np.eye(3), -axis, axis=0)
        for sign in (1, -1):
            cells = np.argwhere(padded & ~np.roll(padded, -sign, axis=axis))
            square = np.stack([-u - v, u - v, u + v, v - u])[::sign] + sign * out
            corners.append((cells[:, None] + square / 2).reshape(-1, 3))
            normals.append(np.tile(sign * out, (4 * len(cells), 1)))
    vertices = np.concatenate(corners)
    return Mesh(vertices, np.concatenate(normals), _triangles(np.arange(len(vertices))))


def _triangles(quads: NDArray[np.integer]) -> NDArray[np.integer]:
    return quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


_BUILDERS: dict[str, Callable[[], Mesh]] = {
    "cube": lambda: _surface(_cube, 85),
    "cylinder": lambda: _surface(_cylinder, 85),
    "sphere": lambda: _surface(_sphere, 47),
    "cone": lambda: _surface(_cone, 85),
    "torus": lambda: _surface(_torus, 63),
    "torus_knot": _torus_knot,
    "gear": lambda: _surface(_gear, 101),
    "sponge": _sponge,
    "spot": lambda: _surface(sdf_shapes.cow, 101),
    "teapot": lambda: _surface(sdf_shapes.teapot, 101),
    "suzanne": lambda: _surface(sdf_shapes.monkey, 101),
}

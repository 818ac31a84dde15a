"""The Mitsuba scene: one object on a grey floor, under white soft boxes.

Everything but the object is grey, and light in one channel never reaches another. So the three
channels of one trace show the object at three albedos, `LEVELS`, along the very same paths, and
`postprocess.tint` makes any colour from them.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from attrs import frozen
from numpy.lib.stride_tricks import sliding_window_view

from plugins.support.rendering.requests import Pose
from plugins.support.rendering.sdf import Floats
from plugins.support.rendering.shapes import CLEARANCE, Mesh, posed

Plugin = dict[str, Any]
Window = tuple[slice, slice]

# The top level is short of 1, where long paths inside hollows would swamp the others.
LEVELS = (0.0, 0.25, 0.8)
# Paths per pixel. Glass needs the most to be as smooth as the others.
SAMPLES = {"rubber": 16, "plastic": 16, "metal": 16, "glass": 30}
STRIP_ROWS = 8
BOUNCES = 14
GLASS_INDEX = 1.5
FLOOR_ALBEDO = 0.38
CAMERA_DISTANCE = 5.0
FRAME_RADIUS = 1.16

# Azimuth, elevation, half-width and half-height in degrees, then radiance. Lights this broad and
# dim cast soft shadows, and their caustics are too faint to become fireflies.
SOFT_BOXES = (
    (-18, 48, 19, 16, 5.2),
    (-160, 38, 12, 20, 2.4),
    (105, 48, 22, 10, 2.0),
    (-95, 22, 7, 16, 1.8),
)


@frozen(eq=False)
class Geometry:
    """What the camera's rays hit first, as [height, width, ...] in world coordinates."""

    position: Floats
    normal: Floats

    @property
    def on_object(self) -> Floats:
        return (self.position[..., 2:] > CLEARANCE / 2).astype(np.float32)


class Scene:
    """One pose, ready to trace at one resolution."""

    def __init__(self, pose: Pose, resolution: int) -> None:
        self.mesh = posed(pose)
        self.eye = self.mesh.centre + CAMERA_DISTANCE * np.array(pose.view) / math.hypot(*pose.view)
        self.resolution = resolution
        mi = _mitsuba()
        floor = {
            "type": "rectangle",
            "to_world": mi.ScalarTransform4f().scale(40),
            "bsdf": {"type": "diffuse", "reflectance": FLOOR_ALBEDO},
        }
        lights = {"type": "envmap", "bitmap": mi.Bitmap(_lights())}
        self._object = _mitsuba_mesh(self.mesh)
        self._scene = _load(
            {"type": "scene", "floor": floor, "lights": lights, "object": self._object}
        )
        first_hit = {"type": "aov", "aovs": "p:position,n:sh_normal"}
        pixel_centres = {"type": "stratified", "sample_count": 1, "jitter": False}
        hits = self._trace(first_hit, pixel_centres, resolution)
        self.geometry = Geometry(hits[..., -6:-3], hits[..., -3:])

    def radiance(self, material: str) -> Floats:
        """Linear light, [resolution, resolution, 3], with the object's albedo at each level."""
        self._object.set_bsdf(_load(_bsdf(material)))
        # Open floor has no fine detail, so half the resolution does for it.
        coarse = self._paths(16, (self.resolution + 1) // 2)
        nearest = np.arange(self.resolution) * len(coarse) // self.resolution
        image = coarse[nearest][:, nearest]
        strips = self._strips()
        for strip in strips:
            image[strip] = self._paths(SAMPLES[material], self.resolution, strip)
        if material == "glass":
            # Only one path in 25 reflects off glass, which leaves its highlights speckled. Level 0
            # is that reflection alone, and a black mirror of the same index gives it every time.
            self._object.set_bsdf(_load({"type": "conductor", "eta": GLASS_INDEX, "k": 0.0}))
            for strip in strips:
                reflection = self._paths(6, self.resolution, strip)[..., :1]
                image[strip] += (reflection - image[strip][..., :1]) * self.geometry.on_object[
                    strip
                ]
        return image

    def _strips(self) -> list[Window]:
        """Windows that together cover the object and a margin around it."""
        near = grown(self.geometry.on_object, 3)[..., 0]
        strips = []
        for top in range(0, self.resolution, STRIP_ROWS):
            rows, columns = np.nonzero(near[top : top + STRIP_ROWS])
            if len(rows):
                left, right = int(columns.min()), int(columns.max()) + 1
                strips.append(
                    (slice(top + int(rows[0]), top + int(rows[-1]) + 1), slice(left, right))
                )
        return strips

    def _paths(self, samples: int, size: int, window: Window | None = None) -> Floats:
        # No Russian roulette: the rare paths that it boosts would sparkle inside glass.
        tracer = {"type": "path", "max_depth": BOUNCES, "rr_depth": BOUNCES}
        # The low-discrepancy sampler is the smoother, but only takes powers of four.
        sampler = {"type": "ldsampler" if samples == 16 else "multijitter", "sample_count": samples}
        return self._trace(tracer, sampler, size, window)

    def _trace(
        self, tracer: Plugin, sampler: Plugin, size: int, window: Window | None = None
    ) -> Floats:
        rows, columns = window or (slice(0, size), slice(0, size))
        film = {
            "type": "hdrfilm",
            "width": size,
            "height": size,
            "crop_offset_x": columns.start,
            "crop_offset_y": rows.start,
            "crop_width": columns.stop - columns.start,
            "crop_height": rows.stop - rows.start,
            "rfilter": {"type": "box"},
        }
        target = self.mesh.centre
        up = [0, 1, 0] if np.allclose(self.eye[:2], target[:2]) else [0, 0, 1]
        aim = _mitsuba().ScalarTransform4f().look_at(self.eye.tolist(), target.tolist(), up)
        fov = 2 * math.degrees(math.asin(FRAME_RADIUS / CAMERA_DISTANCE))
        camera = _load(
            {"type": "perspective", "fov": fov, "to_world": aim, "film": film, "sampler": sampler}
        )
        # A pixel's random numbers follow from its block, whose size Mitsuba would otherwise choose
        # by the number of threads. The seed is only a row, so noise says nothing about a label.
        integrator = _load({**tracer, "block_size": 32})
        return np.array(integrator.render(self._scene, camera, seed=rows.start))


def grown(mask: Floats, pixels: int) -> Floats:
    """A [height, width, 1] mask, widened by `pixels` on every side."""
    padded = np.pad(mask, ((pixels, pixels), (pixels, pixels), (0, 0)))
    for axis in (0, 1):
        padded = sliding_window_view(padded, 2 * pixels + 1, axis=axis).max(axis=-1)
    return padded


def _load(plugin: Plugin) -> Any:
    return _mitsuba().load_dict(plugin, parallel=False)


@cache
def _mitsuba() -> Any:
    import drjit
    import mitsuba

    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)
    drjit.set_thread_count(1)  # The pool runs one process on each core.
    return mitsuba


def _bsdf(material: str) -> Plugin:
    albedo = {"type": "rgb", "value": LEVELS}
    # Light that passes through glass crosses its surface twice.
    per_crossing = {"type": "rgb", "value": np.sqrt(LEVELS).tolist()}
    opaque = {"type": "principled", "base_color": albedo}
    bsdfs: dict[str, Plugin] = {
        "rubber": {**opaque, "roughness": 0.8, "specular": 0.25},
        "plastic": {**opaque, "roughness": 0.17, "specular": 0.6},
        "metal": {**opaque, "roughness": 0.22, "metallic": 1.0},
        "glass": {
            "type": "dielectric",
            "int_ior": GLASS_INDEX,
            "specular_transmittance": per_crossing,
        },
    }
    return bsdfs[material]


def _mitsuba_mesh(mesh: Mesh) -> Any:
    mi = _mitsuba()
    shape = mi.Mesh("object", len(mesh.vertices), len(mesh.faces), has_vertex_normals=True)
    buffers = mi.traverse(shape)
    buffers["vertex_positions"] = mesh.vertices.astype(np.float32).ravel()
    buffers["faces"] = mesh.faces.astype(np.uint32).ravel()
    buffers.update()
    # New positions make Mitsuba compute normals of its own, so ours go in afterwards.
    buffers["vertex_normals"] = mesh.normals.astype(np.float32).ravel()
    buffers.update()
    return shape


@cache
def _lights(rows: int = 64) -> Floats:
    """Radiance from every direction, [rows, 2 * rows, 3], in Mitsuba's layout, where y is up."""
    polar = np.linspace(0, np.pi, rows)[:, None]
    around = np.linspace(0, 2 * np.pi, 2 * rows, endpoint=False)
    x, y, z = np.sin(polar) * np.sin(around), np.cos(polar), -np.sin(polar) * np.cos(around)
    azimuth, elevation = np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z))
    radiance = 0.08 + 0.18 * np.maximum(z, 0)
    for box_azimuth, box_elevation, half_width, half_height, strength in SOFT_BOXES:
        sideways = np.abs((azimuth - box_azimuth + 180) % 360 - 180) * np.sqrt(1 - z**2)
        inside = np.minimum(half_width - sideways, half_height - np.abs(elevation - box_elevation))
        radiance = radiance + strength * np.clip(0.5 + inside / 4, 0, 1)
    return np.repeat((radiance * (z > 0))[..., None], 3, axis=2).astype(np.float32)

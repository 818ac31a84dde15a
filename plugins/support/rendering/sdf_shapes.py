"""The three sculpted shapes. Each fits inside the cube from -1.1 to 1.1."""

import math

import numpy as np

from plugins.support.rendering.sdf import (
    Floats,
    Points,
    ball,
    carve,
    ellipsoid,
    join,
    length,
    limb,
    meet,
)


def teapot(p: Points) -> Floats:
    """The spout points along -x."""
    x, y, z = p
    body = meet(0.08, ellipsoid(p, (0.03, 0, -0.1), (0.6, 0.6, 0.52)), z - 0.3, -0.47 - z)
    rim = length(length(x - 0.03, y) - 0.37, z - 0.3) - 0.04
    lid = ellipsoid(p, (0.03, 0, 0.3), (0.3, 0.3, 0.11))
    knob = join(
        0.04,
        limb(p, [((0.03, 0, 0.35), 0.045), ((0.03, 0, 0.48), 0.04)]),
        ellipsoid(p, (0.03, 0, 0.52), (0.1, 0.1, 0.07)),
    )
    spout = limb(
        p,
        [
            ((-0.48, 0, -0.2), 0.16),
            ((-0.66, 0, -0.13), 0.125),
            ((-0.76, 0, 0.0), 0.095),
            ((-0.82, 0, 0.16), 0.078),
            ((-0.9, 0, 0.28), 0.072),
            ((-0.98, 0, 0.34), 0.07),
        ],
    )
    bore = limb(p, [((-0.86, 0, 0.23), 0.025), ((-0.96, 0, 0.34), 0.04)])
    spout = carve(0.02, spout, 0.32 - z, bore)
    handle = length(length(x - 0.7, (z + 0.02) * 1.05) - 0.27, y * 0.8) - 0.055
    return join(0.015, join(0.05, body, spout, handle), rim, join(0.04, lid, knob))


def cow(p: Points) -> Floats:
    """It faces -x."""
    p = (p[0], np.abs(p[1]), p[2])
    trunk = limb(p, [((-0.15, 0, -0.05), 0.36), ((0.45, 0, -0.05), 0.38)])
    legs = [
        join(
            0.02,
            limb(p, [((x, 0.2, -0.2), 0.15), ((x, 0.23, -0.66), 0.1)]),
            ellipsoid(p, (x - 0.01, 0.23, -0.69), (0.135, 0.125, 0.1)),
        )
        for x in (-0.22, 0.52)
    ]
    udder = ball(p, (0.24, 0, -0.4), 0.15)
    tail = join(
        0.03,
        limb(p, [((0.76, 0, 0.14), 0.045), ((0.92, 0, 0.06), 0.035), ((0.97, 0, -0.2), 0.03)]),
        ellipsoid(p, (0.97, 0, -0.27), (0.06, 0.06, 0.11)),
    )
    skull = ellipsoid(p, (-0.52, 0, 0.36), (0.29, 0.28, 0.3))
    muzzle = ellipsoid(p, (-0.77, 0, 0.2), (0.22, 0.26, 0.19))
    head = carve(0.03, join(0.05, skull, muzzle), ball(p, (-0.95, 0.1, 0.28), 0.055))
    eye = ball(p, (-0.72, 0.14, 0.47), 0.06)
    ear = ellipsoid(p, (-0.46, 0.39, 0.42), (0.055, 0.18, 0.095))
    horn = limb(
        p, [((-0.5, 0.14, 0.58), 0.07), ((-0.5, 0.24, 0.7), 0.055), ((-0.52, 0.25, 0.84), 0.028)]
    )
    animal = join(0.04, join(0.08, trunk, head, *legs), udder, tail, ear)
    return meet(0.03, join(0.015, animal, eye, horn), -0.74 - p[2])


def monkey(p: Points) -> Floats:
    """A head that faces -y, and leans back so that cameras above it see the face."""
    sin, cos = math.sin(math.radians(42)), math.cos(math.radians(42))
    p = x, y, z = np.abs(p[0]), p[1] * cos - p[2] * sin, p[1] * sin + p[2] * cos
    skull = ellipsoid(p, (0, 0.08, 0.16), (0.6, 0.54, 0.52))
    muzzle = ellipsoid(p, (0, -0.3, -0.33), (0.35, 0.32, 0.32))
    brow = length(length(x - 0.23, z - 0.2) - 0.19, y + 0.46 - 0.25 * (x - 0.23)) - 0.065
    head = join(0.06, join(0.12, skull, muzzle), brow)
    socket = ball(p, (0.23, -0.52, 0.2), 0.15)
    nose = ellipsoid(p, (0, -0.56, -0.12), (0.14, 0.09, 0.075))
    nostril = ball(p, (0.06, -0.65, -0.13), 0.038)
    mouth = ellipsoid((x, y, z - 1.3 * x**2), (0, -0.6, -0.42), (0.26, 0.2, 0.045))
    head = carve(0.025, join(0.04, head, nose), socket, nostril, mouth)
    eye = carve(0.015, ball(p, (0.23, -0.39, 0.2), 0.125), ball(p, (0.23, -0.53, 0.2), 0.055))
    ear = carve(
        0.04,
        ellipsoid(p, (0.76, 0.08, 0.17), (0.29, 0.12, 0.28)),
        ellipsoid(p, (0.78, -0.04, 0.17), (0.2, 0.13, 0.19)),
    )
    return join(0.01, join(0.06, head, ear), eye)

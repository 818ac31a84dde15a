"""sRGB pictures written in other colour spaces, from the standards' published matrices."""

import struct

import numpy as np

FROM_SRGB = {
    1: np.eye(3),
    9: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    12: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}
# From linear RGB to XYZ under D50, with each space's gamma. None stands for sRGB's curve.
SRGB = [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]], None
DISPLAY_P3 = [[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]], None
ADOBE_RGB = [[0.6097, 0.2053, 0.1492], [0.3111, 0.6257, 0.0632], [0.0195, 0.0609, 0.7446]], 2.2
PROPHOTO = [[0.7977, 0.1352, 0.0313], [0.2880, 0.7119, 0.0001], [0, 0, 0.8249]], 1.8


def linear(pixels):
    signal = pixels / 255
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def srgb_curve(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def pq_curve(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def encoded(pixels, primaries, transfer):
    """Signals from 0 to 1 under these code points, with white at 203 cd/m²."""
    light = linear(pixels) @ np.transpose(FROM_SRGB[primaries])
    if transfer == 16:
        return pq_curve(203 * light)
    if transfer == 18:
        light = light * 0.203
        scene = light / (light @ [0.2627, 0.6780, 0.0593])[..., None] ** (0.2 / 1.2)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return light if transfer == 8 else srgb_curve(light)


def converted(pixels, space):
    matrix, gamma = space
    light = (linear(pixels) @ np.linalg.solve(matrix, SRGB[0]).T).clip(0, 1)
    return np.rint(255 * (light ** (1 / gamma) if gamma else srgb_curve(light))).astype(np.uint8)


def icc_profile(space):
    """A profile of a matrix and a curve. With no matrix, it is a grey one."""
    matrix, gamma = space

    def fixed(values):
        return b"".join(struct.pack(">i", round(value * 65536)) for value in values)

    terms = [gamma, 1, 0, 0, 0] if gamma else [2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045]
    curve, white = b"para\0\0\0\0\0\3\0\0" + fixed(terms), fixed([0.9642, 1, 0.8249])
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
    if matrix is None:
        tags[b"kTRC"] = curve
    else:
        for channel, column in zip((b"r", b"g", b"b"), np.transpose(matrix), strict=True):
            tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), channel + b"TRC": curve}
    table, at = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, content in tags.items():
        table += name + struct.pack(">II", at, len(content))
        at += len(content)
    colours = b"GRAY" if matrix is None else b"RGB "
    header = struct.pack(">I4xI4s4s4s12x4s28x", at, 4 << 24, b"mntr", colours, b"XYZ ", b"acsp")
    return (header + white).ljust(128, b"\0") + table + b"".join(tags.values())

"""HDR and wide-gamut pictures that name their colours by number, converted to sRGB.

HEIC, AVIF and PNG may give the code points of ITU-T H.273 in place of a profile. PQ and HLG are
those of ITU-R BT.2100, and their ordinary white is the 203 cd/m² of ITU-R BT.2408.
"""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.images.formats import Refusal

_LINEAR, _PQ, _HLG = 8, 16, 18
_REFUSED_CURVES = (9, 10, 17)
_XYZ = 10
_D65 = (0.3127, 0.3290)
_SRGB = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
_WIDE_PRIMARIES = {9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_WHITE_NITS = 203
_KNEE = 0.75
"""HDR light up to this share of white is kept as it is. All that is brighter shares the rest."""
_STRIP_PIXELS = 2**16
_STEPS = 2**16 - 1


class CodePoints(NamedTuple):
    primaries: int
    transfer: int

    @property
    def needs_converting(self) -> bool:
        return self.primaries in _WIDE_PRIMARIES or self.transfer in (_LINEAR, _PQ, _HLG)


def code_points_of(info: Mapping[Any, Any]) -> CodePoints | None:
    """From pi-heif's metadata. None where they are absent, or say no more than sRGB."""
    found = info.get("nclx_profile")
    return found and _telling(found["color_primaries"], found["transfer_characteristics"])


def code_points_in(path: Path, image: Image.Image) -> CodePoints | None:
    """Those of an AVIF or PNG file, which Pillow does not pass on."""
    if image.format == "AVIF" and not image.info.get("icc_profile"):
        import pi_heif

        try:
            return code_points_of(pi_heif.open_heif(path).info)
        except (ValueError, RuntimeError, EOFError, SyntaxError):  # Pillow has read the pixels.
            return None
    if image.format == "PNG":
        with path.open("rb") as file:
            file.seek(8)
            while (chunk := struct.unpack(">I4s", file.read(8)))[1] != b"IDAT":
                if chunk[1] == b"cICP":
                    return _telling(*file.read(2))
                file.seek(chunk[0] + 4, 1)
    return None


def _telling(primaries: int, transfer: int) -> CodePoints | None:
    if primaries == _XYZ or transfer in _REFUSED_CURVES:
        raise Refusal("its colours are logarithmic or in XYZ, so export it as sRGB")
    return points if (points := CodePoints(primaries, transfer)).needs_converting else None


def to_srgb(image: Image.Image, code_points: CodePoints) -> Image.Image:
    primaries, transfer = code_points
    source = _to_xyz(_WIDE_PRIMARIES.get(primaries, _SRGB))
    matrix = np.linalg.solve(_to_xyz(_SRGB), source).astype(np.float32)
    decoded = _light(np.arange(256) / 255, transfer).astype(np.float32)
    steps = np.arange(_STEPS + 1) / _STEPS
    curve = np.where(steps <= 0.0031308, 12.92 * steps, 1.055 * steps ** (1 / 2.4) - 0.055)
    encoded = np.rint(255 * curve).astype(np.uint8)

    pixels = np.array(image).reshape(-1, 3)
    for start in range(0, len(pixels), _STRIP_PIXELS):
        strip = pixels[start : start + _STRIP_PIXELS]
        light = decoded[strip.T]  # [3, pixels]
        if transfer == _HLG:  # As a display of 1,000 cd/m² shows it.
            light *= (source[1].astype(np.float32) @ light) ** 0.2 * (1000 / _WHITE_NITS)
        light = matrix @ light
        if transfer in (_PQ, _HLG):  # One factor for the three channels keeps the hue.
            peak = np.maximum(light.max(axis=0), _KNEE)
            excess, room = peak - _KNEE, 1 - _KNEE
            light *= (_KNEE + room * excess / (excess + room)) / peak
        strip[:] = encoded[np.rint(light.clip(0, 1) * _STEPS).astype(np.uint16)].T
    return Image.fromarray(pixels.reshape(image.height, image.width, 3))


def _light(signal: NDArray[Any], transfer: int) -> NDArray[Any]:
    """Linear light, with white at 1. For HLG it is the scene's, with the peak at 1."""
    if transfer == _LINEAR:
        return signal
    if transfer == _PQ:
        power = signal ** (32 / 2523)
        ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
        return np.asarray(ratio ** (8192 / 1305) * 10_000 / _WHITE_NITS)
    if transfer == _HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.asarray(np.where(signal <= 0.5, signal**2 / 3, upper))
    # Viewers show video's ordinary curves as sRGB's.
    upper = ((signal + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(signal <= 0.04045, signal / 12.92, upper))


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> NDArray[Any]:
    """The matrix from linear RGB to XYZ, given the chromaticities of red, green and blue."""
    columns = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65)]).T
    return np.asarray(columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3]))

"""TIFF files whose samples Pillow cannot read, such as float64 or floating-point colour."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from core.images.bit_depth import NO_DATA, scaled
from core.images.formats import Refusal, check_size

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_ALPHA = ((1,), (2,))


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_misread(image: Image.Image) -> bool:
    """Pillow takes uncompressed 16-bit colour for 8-bit where each channel is stored apart."""
    tags = getattr(image, "tag_v2", {})
    apart = tags.get(Base.PlanarConfiguration) == 2 and tags.get(Base.SamplesPerPixel, 1) > 1
    return bool(apart and tags.get(Base.Compression, 1) == 1 and 16 in tags[Base.BitsPerSample])


def read_samples(path: Path) -> Image.Image:
    """The first page, at 8 bits."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        check_size(page.imagelength, page.imagewidth)
        alpha = page.extrasamples in _ALPHA
        channels = {_WHITE_IS_ZERO: 1, _BLACK_IS_ZERO: 1, _RGB: 3}.get(page.photometric)
        if channels != page.samplesperpixel - alpha or page.imagedepth != 1:
            raise Refusal(
                "a TIFF that is neither grey nor RGB, such as a camera RAW file or one of many "
                "bands, so export it as an ordinary picture"
            )
        if (
            page.compression not in tifffile.TIFF.DECOMPRESSORS
            or page.predictor not in tifffile.TIFF.UNPREDICTORS
        ):
            raise Refusal(
                f"a TIFF of {page.dtype} whose compression is not read, so save it uncompressed"
            )
        samples = page.asarray()
        samples = np.moveaxis(samples, page.axes.index("S"), -1) if "S" in page.axes else samples
        samples = np.atleast_3d(samples)
        image = Image.fromarray(
            scaled(
                samples[..., :3] if channels == 3 else samples[..., 0],
                white_is_zero=page.photometric == _WHITE_IS_ZERO,
                no_data=page.tags.valueof(NO_DATA),
            )
        )
        if alpha:
            opaque = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
            opacity = np.nan_to_num(samples[..., -1] / opaque).clip(0, 1)
            image.putalpha(Image.fromarray(np.rint(opacity * 255).astype(np.uint8)))
        image.info["icc_profile"] = page.iccprofile
        image.getexif()[Base.Orientation] = int(page.tags.valueof(Base.Orientation, 1))
    return image

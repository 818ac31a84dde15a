"""Clips of swatches."""

from fractions import Fraction

import av
import numpy as np

from tests.showtell.swatches import swatch


def picture(colour, side="left"):
    return np.asarray(swatch(colour, side, 100)).repeat(4, axis=0).repeat(4, axis=1)


def write_clip(path, timed, *, pixels="yuv420p", rotation=0, colours=None, **options):
    """`timed` has each frame's time in tenths of a second, and its pixels."""
    with av.open(path, "w", **options) as clip:
        stream = clip.add_stream("libx264", 10, {"crf": "10", "g": "10", "preset": "ultrafast"})
        stream.height, stream.width, stream.pix_fmt = *timed[0][1].shape[:2], pixels
        stream.set_display_rotation(rotation)
        for name, value in (colours or {}).items():
            setattr(stream.codec_context, name, value)
        for time, one in timed:
            frame = av.VideoFrame.from_ndarray(one).reformat(
                format=pixels, dst_colorspace="itu709" if colours else None
            )
            frame.pts, frame.time_base = time, Fraction(1, 10)
            clip.mux(stream.encode(frame))
        clip.mux(stream.encode())
    return path


def write_colours(path, colours, **options):
    """A second of each."""
    timed = [(at, picture(colours[at // 10])) for at in range(10 * len(colours))]
    return write_clip(path, timed, **options)

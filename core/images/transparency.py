"""What shows through transparent pixels: white, unless the picture would vanish against it."""

from PIL import Image, ImageChops, ImageStat

_PALE = 224
"""A colour whose every channel reaches this is hard to see on white."""
_MOSTLY = 0.9
_GREY = (128, 128, 128)
"""It shows a white picture, and its black details too."""


def split(image: Image.Image) -> tuple[Image.Image, Image.Image | None]:
    """The colours, and the opacity if there is any transparency."""
    if not image.has_transparency_data:
        return image, None
    colours = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    image = image if image.mode == f"{colours}A" else image.convert(f"{colours}A")
    alpha = image.getchannel("A")
    return image.convert(colours), None if alpha.getextrema()[0] == 255 else alpha


def flattened(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """An RGB image over its background."""
    red, green, blue = image.split()
    darkest = ImageChops.darker(ImageChops.darker(red, green), blue)
    pale = darkest.point([255 * (level >= _PALE) for level in range(256)])
    visible, visible_and_pale = (
        ImageStat.Stat(part).sum[0] for part in (alpha, ImageChops.darker(alpha, pale))
    )
    vanishes = visible_and_pale > _MOSTLY * visible
    backed = Image.new("RGB", image.size, _GREY if vanishes else "white")
    backed.paste(image, mask=alpha)
    return backed

"""What the user may say about a source, where it could be read in more than one way."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import attrs
from attrs.converters import optional

BoxFormat: TypeAlias = Literal["xyxy", "xywh", "cxcywh"]


def _texts(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


@attrs.frozen(kw_only=True)
class ReadOptions:
    """How to read a source. Each field is the flag of that name; the rest is worked out."""

    images: Path | None = attrs.field(default=None, converter=optional(Path))
    """The folder that holds the photos, if it is not the sheet's."""
    tab: str | None = None
    """The tab of a workbook."""
    header: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    """The columns' names, in place of whatever stands above the first photo."""
    photo_column: str | None = None
    columns: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    """The only columns to teach, whatever they look like."""
    ignore: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    """Columns, or folders, to leave out."""
    choice: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    """Columns in which each cell is one word, as it is written."""
    tags: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    """Columns of tags, of which a photo may have any number."""
    separator: str | None = None
    """What parts the tags in a cell: any text, "space", or "none" if a cell is one tag."""
    one_hot: bool | None = None
    """Whether the yes/no columns are the words of one family."""
    missing: tuple[str, ...] | None = attrs.field(default=None, converter=optional(_texts))
    """The texts that mean "unlabelled", in place of n/a, ? and the like."""
    all_checked: bool = False
    """Whether every row of a review sheet was looked at, marked or not."""
    boxes: BoxFormat | Literal["none"] | None = attrs.field(
        default=None, validator=attrs.validators.in_((None, "none", *get_args(BoxFormat)))
    )
    """What the four numbers of a sheet's box are. With "none", whole photos are labelled."""

"""What can be asked of the renderer."""

from pathlib import Path

from attrs import field, frozen, validators

Triple = tuple[float, float, float]

SHAPES = (
    "cube",
    "cylinder",
    "sphere",
    "cone",
    "torus",
    "torus_knot",
    "gear",
    "sponge",
    "spot",
    "teapot",
    "suzanne",
)
MATERIALS = ("rubber", "metal", "plastic", "glass")
PASSES = ("depth", "normal", "segmentation", "object_coordinates")

_POSITIVE = validators.gt(0.0)


@frozen
class Pose:
    """A shape standing on the floor (z is up), and the direction that it is seen from.

    The object's bounding sphere has radius `size`. It stays inside the frame while
    `size * max(stretch)` is at most 1.15.
    """

    shape: str = field(validator=validators.in_(SHAPES))
    view: Triple = field()
    size: float = field(default=1.0, validator=_POSITIVE)
    stretch: Triple = field(default=(1.0, 1.0, 1.0), validator=validators.deep_iterable(_POSITIVE))

    @view.validator
    def _check_view(self, _attribute: object, view: Triple) -> None:
        if view[2] <= 0:
            raise ValueError(f"'view' must point above the floor, and {view} does not")


@frozen
class Picture:
    """An RGBA file to render. `color` is sRGB from 0 to 1, and `brightness` scales every light."""

    path: Path
    pose: Pose
    material: str = field(validator=validators.in_(MATERIALS))
    color: Triple = field(
        validator=validators.deep_iterable(validators.and_(validators.ge(0), validators.le(1)))
    )
    brightness: float = field(default=1.0, validator=_POSITIVE)


@frozen
class Pass:
    """A file that shows a pose's geometry, which no material, colour or light changes."""

    path: Path
    pose: Pose
    kind: str = field(validator=validators.in_(PASSES))


@frozen
class Batch:
    """The files that one trace gives: pictures of one pose and material, or passes of one pose."""

    resolution: int
    pictures: tuple[Picture, ...] = ()
    passes: tuple[Pass, ...] = ()

    @property
    def files(self) -> int:
        return len(self.pictures) + len(self.passes)

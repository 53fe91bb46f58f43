"""Keyword arguments, and the command's flags that they become."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

_Value = str | int | float | bool


class Options(TypedDict, total=False):
    """The command's flags, with ``_`` for ``-``. The command checks their values."""

    # Reading the polygons
    layer: str
    where: Mapping[str, _Value | Sequence[_Value]]
    polygons_crs: object
    polygons_format: str
    polygons_encoding: str
    encoding: str
    edges: Literal["planar"]
    tolerance: float
    # Placing the points
    points_crs: object
    bad_rows: Literal["error", "null"]
    scale: float
    flip_y: bool
    offset: tuple[float, float]
    # Matching
    boundary: Literal["include", "exclude"]
    fill: Literal["evenodd", "nonzero"]
    pick: Literal["first", "last", "smallest", "all"]
    nearest: str | float
    workers: int
    # The result
    id: bool
    location: bool
    keep: str | Sequence[str]
    prefix: str


_SWITCHES = "id", "location", "flip_y"


def flags(options: Options) -> list[str]:
    """Return the command's arguments. An option that is None is left at its default."""
    words = []
    given: Mapping[str, Any] = options
    for name, value in given.items():
        flag = "--" + name.replace("_", "-")
        if name not in Options.__annotations__:
            raise TypeError(
                f"{name!r} is not one of the options: {', '.join(Options.__annotations__)}"
            )
        if value is None:
            continue
        if name in _SWITCHES:
            words += [flag] if value else []
        elif name == "keep":
            words += [f"{flag}=" + column.replace(",", r"\,") for column in _several(value)]
        elif name == "where":
            words += [f"{flag}={condition}" for condition in _conditions(value)]
        elif name == "offset":
            words += [f"{flag}={','.join(map(str, value))}"]
        else:
            words += [f"{flag}={value}"]
    return words


def attributes_used(options: Options) -> list[str]:
    return [*_several(options.get("keep")), *(options.get("where") or ())]


def _conditions(where: Mapping[str, Any]) -> list[str]:
    conditions = []
    for name, allowed in where.items():
        values = _several(allowed)
        if not values:  # no flag at all would select every feature
            raise ValueError(f"where gives no value for {name!r}")
        conditions += [f"{name}={str(v).lower() if isinstance(v, bool) else v}" for v in values]
    return conditions


def _several(value: Any) -> list[Any]:
    if value is None:
        return []
    return [value] if isinstance(value, str) or not hasattr(value, "__len__") else list(value)

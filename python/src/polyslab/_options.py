"""Keyword arguments, and the command's flags that they become."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

import numpy as np

# Each of these spells a kind of value as its flags' values, or raises TypeError with what it takes.


def _one(value: Any) -> list[str]:
    if isinstance(value, bool) or not isinstance(value, str | numbers.Number):
        raise TypeError("text or a number")
    return [str(value)]


def _switch(value: Any) -> list[str]:
    if not isinstance(value, int | np.bool_):
        raise TypeError("True or False")
    return ["true"] if value else []


def _names(value: Any) -> list[str]:
    names = _several(value)
    if isinstance(value, Mapping) or not all(isinstance(name, str) for name in names):
        raise TypeError("a name or a list of names, as text")
    return names


def _system(value: Any) -> list[str]:
    if hasattr(value, "to_json_dict"):  # str() of a pyproj.CRS is whatever it was made from
        return [value.to_json()]
    if not isinstance(value, str | numbers.Integral):
        raise TypeError('text such as "EPSG:2263", a code or a pyproj.CRS')
    return [str(value)]


def _pair(value: Any) -> list[str]:
    if len(pair := _several(value)) != 2:
        raise TypeError("two numbers, (dx, dy)")
    return [",".join(map(str, pair))]


def _selection(value: Any) -> list[str]:
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise TypeError('a dictionary such as {"continent": ["Asia", "Africa"]}')
    conditions = []
    for name, allowed in value.items():
        if allowed is None or not (values := _several(allowed)):  # no flag would select them all
            raise ValueError(f"where gives no value for {name!r}")
        spelled = (str(v).lower() if isinstance(v, bool | np.bool_) else v for v in values)
        conditions += [f"{name}={v}" for v in spelled]
    return conditions


def _keys(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{column}={attribute}" for column, attribute in value.items()]
    return _names(value)


def _ranges(value: Any) -> list[str]:
    if not isinstance(value, Mapping) or any(
        [isinstance(bound, str | None) for bound in _several(span)] != [True, True]
        for span in value.values()
    ):
        raise TypeError('a dictionary such as {"z": ("floor", "ceiling")}, which names attributes')
    return [f"{column}={low or ''},{high or ''}" for column, (low, high) in value.items()]


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


_Value = str | int | float | bool
_Switch = Annotated[bool, _switch]
_Names = Annotated[str | Sequence[str], _names]
_System = Annotated[object, _system]


class Options(TypedDict, total=False):
    """The command's flags, with ``_`` for ``-``. The command checks their values."""

    # Reading the polygons
    layer: str
    where: Annotated[Mapping[str, _Value | Sequence[_Value]], _selection]
    polygons_crs: _System
    polygons_format: str
    polygons_encoding: str
    polygons_header: int | Literal["none"]
    encoding: str
    edges: Literal["planar", "wrap", "spherical"]
    radius: str
    tolerance: float
    # Reading points from a path
    points_format: str  # --from, which Python cannot spell
    points_layer: str
    header: int | Literal["none"]
    # Placing the points
    lat_lon: str
    points_crs: _System
    bad_rows: Literal["error", "null"]
    scale: float
    flip_y: _Switch
    offset: Annotated[tuple[float, float], _pair]
    # Matching
    boundary: Literal["include", "exclude"]
    fill: Literal["evenodd", "nonzero"]
    pick: Literal["first", "last", "smallest", "all"]
    match: Annotated[str | Sequence[str] | Mapping[str, str], _keys]
    between: Annotated[Mapping[str, tuple[str | None, str | None]], _ranges]
    nearest: str | float
    workers: int
    # The result
    id: _Switch
    location: _Switch
    explode: _Switch
    keep: _Names
    prefix: str


class CountOptions(TypedDict, total=False):
    """The flags that the command ``count`` adds."""

    sum: _Names
    mean: _Names
    min: _Names
    max: _Names
    by: _Names
    skip_empty: _Switch
    shapes: _Switch


def _spelled(given: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the values of each option's flags. One that is None is left at its default."""
    spelled = {}
    for name, value in given.items():
        if name not in known:
            raise TypeError(f"{name!r} is not one of the options: {', '.join(known)}")
        spell: Callable[[Any], list[str]] = getattr(known[name], "__metadata__", [_one])[0]
        try:
            spelled[name] = [] if value is None else spell(value)
        except TypeError as wanted:
            raise TypeError(f"{name} must be {wanted}, not {value!r}") from None
    return spelled


def flags(options: Options) -> list[str]:
    """Return the command's arguments."""
    words = []
    for name, values in _spelled(options, Options.__annotations__).items():
        flag = "from" if name == "points_format" else name.replace("_", "-")
        words += [f"--{flag}=" + (v.replace(",", r"\,") if name == "keep" else v) for v in values]
    return words


def counting(options: CountOptions) -> dict[str, Any]:
    """Return the options as the process's struct has them."""
    known = CountOptions.__annotations__
    return {
        name.replace("_", ""): bool(values) if known[name] == _Switch else values
        for name, values in _spelled(options, known).items()
    }


def attributes_used(options: Options) -> list[str]:
    given = _spelled(options, Options.__annotations__)
    return [
        *given.get("keep", ()),
        *given.get("radius", ()),
        *(options.get("where") or ()),
        *(key.split("=", 1)[-1] for key in given.get("match", ())),
        *(bound for span in (options.get("between") or {}).values() for bound in span if bound),
    ]

"""The spatial join of geopandas, for points and polygons."""

from __future__ import annotations

import operator
import sys
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._classifier import Classifier, warn
from ._geometry import MULTIPOLYGON, POINT, POLYGON, Shapes, are_all, coordinates
from ._options import flags
from ._server import Error
from ._tables import is_a

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from numpy.typing import NDArray

    Rows = NDArray[np.integer[Any]]

_Boundary = Literal["include", "exclude"]

# What a point on an edge does, with the points on the left and with them on the right.
# None is for what no point can do to an area.
_PREDICATES: dict[str, tuple[_Boundary | None, _Boundary | None]] = {
    "intersects": ("include", "include"),
    "within": ("exclude", None),
    "covered_by": ("include", None),
    "contains": (None, "exclude"),
    "covers": (None, "include"),
}

# The latest polygons keep their process, since starting one is most of a small join.
_latest: tuple[NDArray[Any], _Boundary, Classifier] | None = None


def sjoin(
    left_df: GeoDataFrame,
    right_df: GeoDataFrame,
    how: Literal["inner", "left", "right"] = "inner",
    predicate: str = "intersects",
    lsuffix: str | None = "left",
    rsuffix: str | None = "right",
    distance: None = None,
    on_attribute: Hashable | list[Hashable] | None = None,
) -> GeoDataFrame:
    """Return what ``geopandas.sjoin`` does, when one frame has points and the other polygons.

    If their coordinate systems differ, the points are projected for the comparison.
    """
    for side, frame in ("left", left_df), ("right", right_df):
        if not is_a(frame, "geopandas", "GeoDataFrame"):
            raise ValueError(f"{side}_df must be a GeoDataFrame, not {type(frame).__name__}")
    if how not in ("inner", "left", "right"):
        raise ValueError(f'how must be "inner", "left" or "right", not {how!r}')
    if predicate not in _PREDICATES or distance is not None:
        raise ValueError(
            f"polyslab.sjoin takes no distance, and the predicates {', '.join(_PREDICATES)}; "
            "for any other join use geopandas.sjoin"
        )
    keys = list(on_attribute) if isinstance(on_attribute, list | tuple) else [on_attribute]
    keys = [key for key in keys if key is not None]
    for key in keys:
        if any(key not in f or key == f.active_geometry_name for f in (left_df, right_df)):
            raise ValueError(f"on_attribute {key!r} must be in both frames, and not their geometry")

    left, right = _pairs(left_df.geometry.array, right_df.geometry.array, how, predicate)
    for key in keys:
        same = left_df[key].values[left] == right_df[key].values[right]
        if not isinstance(same, np.ndarray):
            same = same.to_numpy(bool, na_value=False)
        left, right = left[same], right[same]
    if how == "left":
        left, right = _with_unmatched(left, right, len(left_df))
    elif how == "right":
        right, left = _with_unmatched(right, left, len(right_df))
    if keys:
        right_df = right_df.drop(columns=keys)
    return _joined([left_df, right_df], [left, right], [lsuffix, rsuffix], lead=int(how == "right"))


def _pairs(left: Any, right: Any, how: str, predicate: str) -> tuple[Rows, Rows]:
    """Return the rows of two GeometryArrays that match, in the order of the result."""
    for points_side, (points, polygons) in enumerate([(left, right), (right, left)]):  # noqa: B007
        shapes = np.asarray(polygons)
        if are_all(np.asarray(points)[:1], POINT) and are_all(shapes, POLYGON, MULTIPOLYGON):
            xy = coordinates(np.asarray(points))
            if xy is not None:
                break
    else:
        raise ValueError(
            "polyslab.sjoin joins a frame of single points with one of polygons; "
            "for any other join use geopandas.sjoin"
        )
    x, y = xy
    if (points.crs is None) != (polygons.crs is None):
        warn("only one of the frames has a CRS, so their coordinates are compared as they are")
    elif points.crs is not polygons.crs and points.crs != polygons.crs:
        # The frames' own library, so that the answer is that of to_crs.
        projection = sys.modules["pyproj"].Transformer.from_crs
        x, y = projection(points.crs, polygons.crs, always_xy=True).transform(x, y, inplace=True)

    shapely = sys.modules["shapely"]
    if points_side == 0 and how != "right" and predicate != "within":
        # Here geopandas lists a point's matches in the order of its tree.
        far = sys.float_info.max
        order = polygons.sindex.query(shapely.box(-far, -far, far, far))
    else:
        order = np.flatnonzero(shapely.is_geometry(shapes) & ~shapely.is_empty(shapes))
    boundary = _PREDICATES[predicate][points_side]
    if boundary is None or not len(order) or not len(x):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    try:
        point, found = _classifier(shapes[order], boundary)._matches(x, y)
    except Error:
        if np.isfinite(shapely.get_coordinates(shapes)).all():
            raise
        raise ValueError("a polygon has a vertex that is not finite; use geopandas.sjoin") from None
    polygon = order[found]
    if points_side != (how == "right"):
        # NumPy sorts narrow integers by radix.
        by_polygon = np.argsort(found.astype(np.min_scalar_type(len(order))), kind="stable")
        point, polygon = point[by_polygon], polygon[by_polygon]
    return (polygon, point) if points_side else (point, polygon)


def _classifier(shapes: NDArray[Any], boundary: _Boundary) -> Classifier:
    global _latest
    if (latest := _latest) is not None:
        known, rule, classifier = latest
        same = rule == boundary and len(known) == len(shapes)
        if same and all(map(operator.is_, known, shapes)) and classifier._alive():
            return classifier
    arguments = flags(
        {"boundary": boundary, "pick": "all", "id": True, "edges": "planar", "points_crs": "same"}
    )
    classifier = Classifier._unstarted(None, arguments, Shapes(shapes), 0)
    _latest = shapes, boundary, classifier  # the one before ends once no thread is using it
    return classifier


def _with_unmatched(rows: Rows, partners: Rows, count: int) -> tuple[Rows, Rows]:
    """Add to ascending rows those that are missing, with -1 for a partner."""
    matches = np.bincount(rows, minlength=count)
    every = np.repeat(np.arange(count), np.maximum(matches, 1))
    padded = np.full(len(every), -1)
    padded[(matches > 0)[every]] = partners
    return every, padded


def _joined(frames: list[Any], rows: list[Rows], suffixes: list[Any], lead: int) -> GeoDataFrame:
    """Put rows side by side. Of the two frames, the lead gives the index and the geometry."""
    pandas, other = sys.modules["pandas"], 1 - lead
    geometry = frames[lead].active_geometry_name
    attrs, unused = frames[other].attrs, frames[other].active_geometry_name
    frames[other] = pandas.DataFrame(frames[other], copy=False).drop(columns=unused)
    frames[other].attrs = attrs
    levels = [_level_names(frames[i], suffixes[i], frames[1 - i]) for i in (0, 1)]
    names = [[*levels[i], *frames[i].columns] for i in (0, 1)]
    if shared := set(names[0]) & set(names[1]):
        if not any(suffixes):
            raise ValueError(f"both frames have {shared}, so give lsuffix or rsuffix")
        for i, suffix in enumerate(suffixes):
            renamed = set() if suffix is None else shared - {geometry} if i == lead else shared
            names[i] = [f"{name}_{suffix}" if name in renamed else name for name in names[i]]

    frames[lead] = frames[lead].take(rows[lead])
    depth, index = len(levels[lead]), frames[lead].index
    kept = zip(names[lead][:depth], index.names, strict=True)
    index = frames[lead].index = index.set_names(
        [None if old is None else new for new, old in kept]
    )
    del names[lead][:depth]
    # The row -1 is not in the new index, so it is filled with nulls.
    frames[other] = frames[other].reset_index(allow_duplicates=True).reindex(rows[other])
    frames[other].index = index
    for frame, columns in zip(frames, names, strict=True):
        frame.columns = pandas.Index(columns)
    joined = pandas.concat(frames, axis=1)
    return joined.set_geometry(geometry) if lead else joined


def _level_names(frame: Any, suffix: Any, partner: Any) -> list[Hashable]:
    """Return the names that geopandas gives the levels of an index, as columns."""
    names = list(frame.index.names)
    numbered = len(names) > 1 or "index" in frame.columns
    for i, name in enumerate(names):
        if name is None:
            names[i] = f"index_{suffix}{i if numbered else ''}"
        if names[i] in frame.columns or name is None and names[i] in partner.columns:
            raise ValueError(f"the index needs the name {names[i]!r}, so rename that column")
    return names

"""Shapely's geometries as GeoArrow, and the polygons that a classifier is given."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ._tables import as_geodataframe, full_path, geoarrow_field, is_a, pandas_column, reader_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Shapely's numbers for the kinds of geometry.
MISSING, POINT, POLYGON, MULTIPOLYGON = -1, 0, 3, 6

# So many geometries stay in a core's cache from one pass over them to the next.
_CACHED = 1 << 12


def are_all(shapes: NDArray[Any], *kinds: int) -> bool:
    """Return whether every geometry that is neither missing nor empty is of one of the kinds."""
    shapely = sys.modules["shapely"]
    found = shapely.get_type_id(shapes)
    others = np.logical_and.reduce([found != kind for kind in (MISSING, *kinds)])
    return not others.any() or bool(shapely.is_empty(shapes[others]).all())


def coordinates(shapes: NDArray[Any]) -> NDArray[np.float64] | None:
    """Return a row of x and one of y, with NaN for no point, or None unless all are points."""
    xy = np.empty((2, len(shapes)))
    for start in range(0, len(shapes), _CACHED):
        some = shapes[start : start + _CACHED]
        if not are_all(some, POINT):
            return None
        xy[:, start : start + _CACHED] = sys.modules["shapely"].bounds(some)[:, :2].T
    return xy


def points_column(name: str, shapes: NDArray[Any], crs: Any) -> tuple[pa.Field, pa.Array]:
    xy = coordinates(shapes)
    if xy is None:  # the process says which row is at fault
        return _wkb_column(name, shapes, crs)
    column = pa.StructArray.from_arrays(list(xy), ["x", "y"])
    return geoarrow_field(name, column.type, "point", crs), column


def _polygons_column(name: str, shapes: NDArray[Any], crs: Any) -> tuple[pa.Field, pa.Array]:
    shapely = sys.modules["shapely"]
    if not len(shapes) or not set(shapely.get_type_id(shapes).tolist()) <= {POLYGON, MULTIPOLYGON}:
        return _wkb_column(name, shapes, crs)
    # WKB would serve for these too, but GEOS writes it a number at a time.
    kind, xy, levels = shapely.to_ragged_array(shapes, include_z=False)
    column = pa.FixedSizeListArray.from_arrays(xy[:, :2].ravel(), 2)
    for offsets in levels:
        column = pa.ListArray.from_arrays(offsets.astype(np.int32), column)
    return geoarrow_field(name, column.type, kind.name.lower(), crs), column


def _wkb_column(name: str, shapes: NDArray[Any], crs: Any) -> tuple[pa.Field, pa.Array]:
    column = pa.array(sys.modules["shapely"].to_wkb(shapes, output_dimension=2), pa.large_binary())
    return geoarrow_field(name, column.type, "wkb", crs), column


class Shapes(NamedTuple):
    """Polygons in Shapely's form, which cannot change, so they need no copy until they are sent."""

    geometries: NDArray[Any]
    crs: Any = None
    attributes: pa.Table | None = None
    name: str = "geometry"

    def table(self) -> pa.Table:
        field, column = _polygons_column(self.name, self.geometries, self.crs)
        if self.attributes is None:
            return pa.Table.from_arrays([column], schema=pa.schema([field]))
        return self.attributes.append_column(field, column)


def polygons_source(polygons: Any, attributes: Collection[str]) -> str | pa.Table | Shapes:
    if isinstance(polygons, str | os.PathLike):
        return full_path(polygons)
    if isinstance(polygons, Shapes):
        return polygons
    if (frame := as_geodataframe(polygons)) is not None:
        shapes = frame.geometry
        table = _attributes(frame, attributes) if attributes else None
        return Shapes(np.array(shapes.array, copy=True), shapes.crs, table, str(shapes.name))
    if is_a(polygons, "shapely", "Geometry"):
        polygons = [polygons]
    if is_a(polygons, "geopandas.array", "GeometryArray"):
        return Shapes(np.array(polygons, copy=True), polygons.crs)
    if is_a(polygons, "pandas", "Series"):
        polygons = polygons.to_numpy(object, na_value=None)
    if isinstance(polygons, list | tuple | np.ndarray) or is_a(
        polygons, "shapely.geometry.base", "GeometrySequence"
    ):
        geometries = np.fromiter(polygons, object)
        if "shapely" in sys.modules and sys.modules["shapely"].is_valid_input(geometries).all():
            return Shapes(geometries)
        raise TypeError("a list of polygons must hold Shapely geometries, or None")
    wanted = "polygons must be a path, Shapely geometries, a GeoDataFrame or an Arrow table"
    try:
        return reader_of(polygons, wanted).read_all()
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        if not is_a(polygons, "pandas", "DataFrame"):
            raise
        raise TypeError(f"{wanted}; call set_geometry on this frame") from None


def _attributes(frame: Any, used: Collection[str]) -> pa.Table | None:
    """Return the columns that are used. The rest may have no Arrow type, and keep just a name."""
    columns = [(label, frame.index.get_level_values(label)) for label in frame.index.names if label]
    columns = [column for column in columns if column[0] not in frame.columns]
    columns += [column for column in frame.items() if column[0] != frame.active_geometry_name]
    stems = tuple(name.strip().lower() + "." for name in used)
    arrays = []
    for label, values in columns:
        if "*" in used or any(stem.startswith(str(label).strip().lower() + ".") for stem in stems):
            arrays.append(pandas_column(values.to_wkb() if values.dtype == "geometry" else values))
        else:
            arrays.append(pa.nulls(len(frame), pa.string()))
    return pa.table(arrays, [str(label) for label, _ in columns]) if arrays else None

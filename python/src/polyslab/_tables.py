"""Other libraries' tables as Arrow, and the part of one that crosses the pipe."""

from __future__ import annotations

import json
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

# Two float64 columns of this length fill the pipe, and fit a core's cache.
BATCH_ROWS = 1 << 16

# Shorter chunks cost more to send one by one than to copy together.
_FEW_ROWS = 1 << 12

_POINT = pa.list_(pa.field("xy", pa.float64(), nullable=False), 2)


class ArrowStream(Protocol):
    """A table of pyarrow, polars, pandas, DuckDB or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def _as_geodataframe(data: Any) -> Any | None:
    geopandas = sys.modules.get("geopandas")  # unless it is imported, data is not one of its
    if geopandas is None:
        return None
    if isinstance(data, geopandas.GeoSeries):
        return geopandas.GeoDataFrame(geometry=data)
    return data if isinstance(data, geopandas.GeoDataFrame) else None


def active_geometry(points: ArrowStream) -> str | None:
    frame = _as_geodataframe(points)
    return None if frame is None else frame.active_geometry_name


def points_reader(points: ArrowStream) -> pa.RecordBatchReader:
    frame = _as_geodataframe(points)
    return pa.RecordBatchReader.from_stream(points if frame is None else _geoarrow(frame))


def _geoarrow(frame: Any) -> Any:
    """Return a GeoDataFrame as Arrow, in the encoding that is quickest to make and to read."""
    try:
        return _flat_points(frame) or frame.to_arrow(geometry_encoding="geoarrow")
    except (ValueError, NotImplementedError):  # mixed kinds of geometry, or none
        return frame.to_arrow(geometry_encoding="WKB")


def _flat_points(frame: Any) -> pa.Table | None:
    """Do what to_arrow does, but faster, if the only geometries are 2D points."""
    shapely, pandas = sys.modules["shapely"], sys.modules["pandas"]  # geopandas has imported them
    name = frame.active_geometry_name
    if list(frame.columns[frame.dtypes == "geometry"]) != [name]:
        return None
    shapes = np.asarray(frame[name].array)
    others = shapely.get_type_id(shapes) != shapely.GeometryType.POINT
    if others.any() or shapely.has_z(shapes).any() or shapely.is_empty(shapes).any():
        return None
    xy = np.column_stack([shapely.get_x(shapes), shapely.get_y(shapes)]).ravel()
    metadata = {
        "ARROW:extension:metadata": json.dumps(
            {"crs": frame.crs.to_json_dict()} if frame.crs else {}
        ),
        "ARROW:extension:name": "geoarrow.point",
    }
    rest = pandas.DataFrame(frame.copy(deep=False))
    rest[name] = None
    return pa.Table.from_pandas(rest).set_column(
        frame.columns.get_loc(name),
        pa.field(name, _POINT, metadata=metadata),
        pa.FixedSizeListArray.from_arrays(xy, type=_POINT),
    )


def polygons_table(polygons: ArrowStream, attributes: Collection[str]) -> pa.Table:
    frame = _as_geodataframe(polygons)
    if frame is not None:
        # An unused column may have no Arrow type. If a name is wrong, the error lists them all.
        if all(name in frame.columns for name in attributes):
            frame = frame[list(dict.fromkeys([frame.geometry.name, *attributes]))]
        polygons = frame.to_arrow(geometry_encoding="WKB")
    return pa.RecordBatchReader.from_stream(polygons).read_all()


class Projection:
    """The coordinates within a schema, given as paths of field positions."""

    def __init__(self, schema: pa.Schema, paths: Sequence[Sequence[int]]) -> None:
        self.columns = sorted({path[0] for path in paths})
        self.schema = pa.schema(_narrow(schema, paths), schema.metadata)
        self._casts = self.schema.types != [schema.field(i).type for i in self.columns]

    def batches(self, table: pa.Table) -> Iterator[pa.RecordBatch]:
        table = table.select(self.columns)
        if table[0].num_chunks > 1 + len(table) // _FEW_ROWS:
            table = table.combine_chunks()
        for batch in table.to_batches(BATCH_ROWS):
            yield batch.cast(self.schema) if self._casts else batch


def _narrow(parent: pa.Schema | pa.StructType, paths: Sequence[Sequence[int]]) -> list[pa.Field]:
    fields = []
    for position in sorted({path[0] for path in paths}):
        field = parent.field(position)
        below = [path[1:] for path in paths if path[0] == position]
        if pa.types.is_struct(field.type) and all(below):
            field = field.with_type(pa.struct(_narrow(field.type, below)))
        # A slice of a view array would take the whole array's bytes with it.
        elif pa.types.is_binary_view(field.type):
            field = field.with_type(pa.large_binary())
        elif pa.types.is_string_view(field.type):
            field = field.with_type(pa.large_string())
        fields.append(field)
    return fields

"""Other libraries' tables as Arrow, and the part of one that crosses the pipe."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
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


def is_a(value: object, module: str, name: str) -> bool:
    """Do what isinstance does, with no import: unless a library is loaded, value is not its."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def as_geodataframe(data: Any) -> Any | None:
    if is_a(data, "geopandas", "GeoSeries"):
        return sys.modules["geopandas"].GeoDataFrame(geometry=data)
    active = is_a(data, "geopandas", "GeoDataFrame") and data.active_geometry_name in data
    return data if active else None


def full_path(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(os.path.expanduser(path))


def geoarrow_field(name: str, arrow_type: pa.DataType, encoding: str, crs: Any) -> pa.Field:
    metadata = {
        "ARROW:extension:metadata": json.dumps({"crs": crs.to_json_dict()} if crs else {}),
        "ARROW:extension:name": f"geoarrow.{encoding}",
    }
    return pa.field(name, arrow_type, metadata=metadata)


def pandas_column(values: Any) -> pa.Array | pa.ChunkedArray:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(f"column {values.name!r} must have values of one type: {error}") from None


def reader_of(table: Any, wanted: str) -> pa.RecordBatchReader:
    if is_a(table, "pyarrow.dataset", "Dataset"):
        table = table.scanner()
    if is_a(table, "pyarrow.dataset", "Scanner"):
        return table.to_reader()
    if is_a(table, "polars", "LazyFrame"):
        table = table.collect()
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"{wanted}, not {type(table).__name__}")
    return pa.RecordBatchReader.from_stream(table)


def points_reader(points: Any) -> pa.RecordBatchReader:
    frame = as_geodataframe(points)
    wanted = "points must be a path, a data frame, or an Arrow table, stream or dataset"
    try:
        return reader_of(points if frame is None else _geoarrow(frame), wanted)
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        if not is_a(points, "pandas", "DataFrame"):
            raise
        raise TypeError(f"classify makes Arrow of every column, so use assign: {error}") from None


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
    rest = pandas.DataFrame(frame.copy(deep=False))
    rest[name] = None
    return pa.Table.from_pandas(rest).set_column(
        frame.columns.get_loc(name),
        geoarrow_field(name, _POINT, "point", frame.crs),
        pa.FixedSizeListArray.from_arrays(xy, type=_POINT),
    )


class Projection:
    """The columns that are read of a schema, given as paths of field positions."""

    converted = False

    def __init__(self, schema: pa.Schema, paths: Sequence[Sequence[int]]) -> None:
        self.columns = sorted({path[0] for path in paths})
        self.schema = pa.schema(_narrow(schema, paths), schema.metadata)
        self._casts = self.schema.types != [schema.field(i).type for i in self.columns]

    def batches(self, table: pa.Table) -> Iterator[pa.RecordBatch]:
        table = table.select(self.columns)
        if max(column.num_chunks for column in table.columns) > 1 + len(table) // _FEW_ROWS:
            table = table.combine_chunks()
        return map(self._prepare, table.to_batches(BATCH_ROWS))

    def _prepare(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch.cast(self.schema) if self._casts else batch


def _narrow(parent: pa.Schema | pa.StructType, paths: Sequence[Sequence[int]]) -> list[pa.Field]:
    fields = []
    for position in sorted({path[0] for path in paths}):
        field = parent.field(position)
        below = [path[1:] for path in paths if path[0] == position]
        if pa.types.is_struct(field.type) and all(below):
            field = field.with_type(pa.struct(_narrow(field.type, below)))
        fields.append(_without_views(field))
    return fields


def _without_views(field: pa.Field) -> pa.Field:
    """Change the types whose slices keep a whole array's bytes, and whose rows cannot be taken."""
    if pa.types.is_binary_view(field.type):
        return field.with_type(pa.large_binary())
    if pa.types.is_string_view(field.type):
        return field.with_type(pa.large_string())
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct(map(_without_views, field.type)))
    if pa.types.is_large_list(field.type):  # as polars has them
        return field.with_type(pa.large_list(_without_views(field.type.value_field)))
    return field


def take(table: pa.Table, rows: Any) -> pa.Table:
    return table.cast(pa.schema(map(_without_views, table.schema))).take(rows).cast(table.schema)

"""Other libraries' tables as Arrow, and the part of one that crosses the pipe."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Protocol

import pyarrow as pa

# Two float64 columns of this length fill the pipe, and fit a core's cache.
BATCH_ROWS = 1 << 16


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
    if frame is not None:
        try:
            points = frame.to_arrow(geometry_encoding="geoarrow")  # much faster than WKB
        except (ValueError, NotImplementedError):  # mixed kinds of geometry, or none
            points = frame.to_arrow(geometry_encoding="WKB")
    return pa.RecordBatchReader.from_stream(points)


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
        for batch in table.select(self.columns).to_batches(BATCH_ROWS):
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

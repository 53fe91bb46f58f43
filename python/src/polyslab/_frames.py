"""The kinds of frame that get their own kind back, and of which only some columns are read."""

from __future__ import annotations

import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ._geometry import points_column
from ._tables import as_geodataframe, geoarrow_field, is_a, pandas_column

if TYPE_CHECKING:
    from numpy.typing import NDArray


def frame_of(points: Any) -> PandasFrame | PolarsFrame | None:
    if (frame := as_geodataframe(points)) is not None:
        return PandasFrame(frame)
    if is_a(points, "pandas", "DataFrame"):
        return PandasFrame(points)
    if is_a(points, "polars", "DataFrame") or is_a(points, "polars", "LazyFrame"):
        return PolarsFrame(points)
    return None


def _among(outline: pa.Schema, read: dict[int, tuple[pa.Field, Any]], rows: int) -> pa.Table:
    """Return the columns that were read, with nulls that hold the others' names and places."""
    nulls = pa.nulls(rows)
    unread = ((pa.field(name, pa.null()), nulls) for name in outline.names)
    fields, columns = zip(*(read.get(i, other) for i, other in enumerate(unread)), strict=True)
    return pa.Table.from_arrays(list(columns), schema=pa.schema(fields))


class PandasFrame:
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.outline = pa.schema(self._field(*column) for column in frame.dtypes.items())

    @staticmethod
    def _field(label: object, dtype: Any) -> pa.Field:
        """Say enough of a column for the coordinates to be found, without looking at its values."""
        if dtype.name == "geometry":
            return geoarrow_field(str(label), pa.binary(), "wkb", None)
        likely = pa.float64() if dtype.kind in "iuf" else pa.string()
        return pa.field(str(label), getattr(dtype, "pyarrow_dtype", likely))

    def read(self, positions: Collection[int]) -> pa.Table:
        read = {}
        for i in positions:
            name, values = self.outline.names[i], self._frame.iloc[:, i]
            if values.dtype.name == "geometry" or self._holds_shapes(values):
                shapes = values.to_numpy(na_value=None) if values.dtype == object else values.array
                read[i] = points_column(name, np.asarray(shapes), getattr(shapes, "crs", None))
            else:
                column = pandas_column(values)
                if pa.types.is_null(column.type):  # as objects are, when there are none
                    column = column.cast(self.outline[i].type)
                read[i] = pa.field(name, column.type), column
        return _among(self.outline, read, len(self._frame))

    @staticmethod
    def _holds_shapes(values: Any) -> bool:
        if values.dtype != object:
            return False
        return is_a(next(iter(values.dropna()), None), "shapely", "Geometry")

    def extended(self, results: pa.Table, rows: NDArray[np.intp] | None) -> Any:
        frame = self._frame.copy(deep=False) if rows is None else self._frame.take(rows).copy(False)
        for name, values in results.to_pandas(types_mapper=_lossless).items():
            frame[name] = values.set_axis(frame.index)
        return frame

    def like(self, table: pa.Table, shapes: bool) -> Any:
        frame = table.to_pandas(types_mapper=_lossless)
        if not shapes:
            return frame
        import geopandas

        geometry = geopandas.GeoDataFrame.from_arrow(table.select([table.num_columns - 1])).geometry
        return geopandas.GeoDataFrame(frame.iloc[:, :-1], geometry=geometry)


def _lossless(arrow_type: pa.DataType) -> Any:
    """Return a dtype for the types that pandas would make floats or objects of, given a null."""
    pandas = sys.modules["pandas"]
    if pa.types.is_integer(arrow_type):
        sign = "U" if pa.types.is_unsigned_integer(arrow_type) else ""
        return pandas.api.types.pandas_dtype(f"{sign}Int{arrow_type.bit_width}")
    if pa.types.is_boolean(arrow_type):
        return pandas.BooleanDtype()
    return pandas.ArrowDtype(arrow_type) if pa.types.is_nested(arrow_type) else None


class PolarsFrame:
    def __init__(self, frame: Any) -> None:
        self._polars, self._frame = sys.modules["polars"], frame
        types = {
            name: self._polars.Null if dtype == self._polars.Object else dtype
            for name, dtype in frame.collect_schema().items()
        }
        self.outline = self._polars.DataFrame(schema=types).to_arrow().schema

    def read(self, positions: Collection[int]) -> pa.Table:
        table = self._frame.lazy().select(self._polars.nth(list(positions))).collect().to_arrow()
        read = zip(positions, zip(table.schema, table.columns, strict=True), strict=True)
        return _among(self.outline, dict(read), len(table))

    def extended(self, results: pa.Table, rows: NDArray[np.intp] | None) -> Any:
        frame = self._frame if rows is None else self._frame[rows]
        return frame.hstack(self._polars.from_arrow(results))

    def like(self, table: pa.Table, shapes: bool) -> Any:
        frame = self._polars.from_arrow(table)
        return frame.lazy() if isinstance(self._frame, self._polars.LazyFrame) else frame

"""Points that pyproj takes to the polygons' system, when the process knows no way."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from ._server import Error
from ._tables import Projection, geoarrow_field


def transformer(conversion: dict[str, Any]) -> Any:
    try:
        import pyproj

        # A ballpark ignores the datums, and may be out by hundreds of metres.
        return pyproj.Transformer.from_crs(
            conversion["source"], conversion["target"], always_xy=True, allow_ballpark=False
        )
    except (ImportError, RuntimeError):
        raise Error(conversion["refusal"]) from None


class Converted(Projection):
    """The columns that are read of a schema, with the coordinates converted."""

    converted = True

    def __init__(self, schema: pa.Schema, paths: list[list[int]], conversion: dict[str, Any]):
        super().__init__(schema, paths)
        self._transformer, self._read = transformer(conversion), self.schema
        places = conversion["paths"]
        self._places = [self.columns.index(path[0]) for path in places]
        for i, path in zip(self._places, places, strict=True):
            field = self.schema[i]
            if len(places) == 2:
                suits = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
                self.schema = self.schema.set(i, field.with_type(pa.float64()))
            else:
                suits = pa.types.is_struct(field.type) or pa.types.is_fixed_size_list(field.type)
                xy = pa.struct([("x", pa.float64()), ("y", pa.float64())])
                self.schema = self.schema.set(i, geoarrow_field(field.name, xy, "point", None))
            # A column that is also summed or matched must keep its values.
            if not suits or [other for other in paths if other[0] == path[0]] != [path[:1]]:
                raise Error(conversion["refusal"])

    def _prepare(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch.cast(self._read).columns
        axes = [columns[i] for i in self._places]
        if pa.types.is_struct(axes[0].type):
            axes = [axes[0].flatten()[axes[0].type.get_field_index(name)] for name in "xy"]
        elif len(axes) == 1:
            import pyarrow.compute as pc

            axes = [pc.list_element(axes[0], i) for i in (0, 1)]
        xy = self._transformer.transform(*(a.to_numpy(zero_copy_only=False) for a in axes))
        new = [pa.array(np.asarray(axis, np.float64), from_pandas=True) for axis in xy]
        if len(self._places) == 1:
            new = [pa.StructArray.from_arrays(new, ["x", "y"])]
        for i, column in zip(self._places, new, strict=True):
            columns[i] = column
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

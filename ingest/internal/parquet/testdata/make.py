"""Write the files here: one table in many encodings, and as pyarrow's own Arrow file.

Run it in this folder, with pyarrow installed.
"""

import decimal
import random
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 150
generator = random.Random(1)


def column(kind: Any, make: Callable[[int], Any]) -> Any:
    numbers = [generator.randrange(40) for _ in range(ROWS)]
    return pa.array([None if n % 7 == 0 else make(n) for n in numbers], kind)


record = pa.struct([("a", pa.int16()), ("b", pa.list_(pa.string()))])
table = pa.table(
    {
        "double": column(pa.float64(), lambda n: n / 3),
        "float": column(pa.float32(), lambda n: -n / 4),
        "bool": column(pa.bool_(), lambda n: n % 2 == 0),
        "int32": column(pa.int32(), lambda n: (n - 20) * 10**8),
        "int64": column(pa.int64(), lambda n: (n - 20) * 4 * 10**17),
        "time": column(pa.timestamp("ns"), lambda n: (n - 20) * 10**17 + n),
        "text": column(pa.string(), lambda n: "é" * (n // 2) + str(n)),
        "fixed": column(pa.binary(3), lambda n: bytes([1, n, n])),
        "decimal": column(pa.decimal128(12, 2), lambda n: decimal.Decimal(20 - n) / 4),
        "records": column(
            pa.list_(record), lambda n: [None, {"a": n, "b": ["s"] * (n % 3)}][: n % 4]
        ),
        "map": column(pa.map_(pa.string(), pa.int32()), lambda n: [("k", n), ("l", None)][: n % 3]),
    }
)

with pa.ipc.new_file(
    "table.arrow", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
) as writer:
    writer.write_table(table)

deltas = {
    "int32": "DELTA_BINARY_PACKED",
    "int64": "DELTA_BINARY_PACKED",
    "text": "DELTA_BYTE_ARRAY",
    "fixed": "DELTA_BYTE_ARRAY",
}
split = dict.fromkeys(["double", "float", "int32", "int64", "fixed"], "BYTE_STREAM_SPLIT")
plain = {"use_dictionary": False}
variants: dict[str, dict[str, Any]] = {
    "snappy-dictionary": {
        "row_group_size": 100,
        "write_page_index": True,
        "write_page_checksum": True,
    },
    "gzip-plain-int96": {"compression": "gzip", "use_deprecated_int96_timestamps": True, **plain},
    "zstd-deltas-v2": {
        "compression": "zstd",
        "column_encoding": deltas,
        "data_page_version": "2.0",
        **plain,
    },
    "brotli-split": {
        "compression": "brotli",
        "column_encoding": split | {"text": "DELTA_LENGTH_BYTE_ARRAY"},
        **plain,
    },
    "lz4-small-pages": {
        "compression": "lz4",
        "data_page_size": 1,
        "write_batch_size": 40,
        "dictionary_pagesize_limit": 64,
    },
}
for name, options in variants.items():
    pq.write_table(table, f"{name}.parquet", store_schema=False, write_statistics=False, **options)

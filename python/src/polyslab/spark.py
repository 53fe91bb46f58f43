"""Classification of Spark DataFrames, partition by partition."""

from __future__ import annotations

import functools
import hashlib
import os
import shutil
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark import SparkContext, SparkFiles, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.functions import rand
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema, to_arrow_type
from pyspark.sql.types import StructField, StructType

from ._classifier import Classifier, Polygons
from ._options import Options, flags
from ._server import Error, find_binary

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["classify"]


def classify(
    df: DataFrame,
    polygons: Polygons,
    x: str | None = None,
    y: str | None = None,
    *,
    geometry: str | None = None,
    check: bool = True,
    binary: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> DataFrame:
    """Return df with the result columns added, without a shuffle.

    The polygons are read now, on the driver, and sent to the executors with
    this package and the polyslab binary. Name another ``binary`` if the
    executors have another operating system or CPU than the driver.

    Unless ``check`` is false, the first rows are also read now, to see that
    their coordinates line up with the polygons'.
    """
    context = df.sparkSession.sparkContext
    column_names = df.columns
    # Spark looks columns up by name, which fails for a repeated or dotted one.
    numbered = df.toDF(*(f"c{i}" for i in range(len(column_names))))
    with Classifier(polygons, **options) as classifier:
        names = classifier._names(df, x, y, geometry)
        plan = classifier._plan(to_arrow_schema(df.schema), names)
        snapshot = classifier._request({"op": "snapshot"}).body
        coordinates = numbered.select(*(f"c{i}" for i in plan.coordinates.columns))
        coordinate_names = plan.coordinates.schema.names
        # No task can judge the whole input: its partition may rightly lie far from every polygon.
        if check and not df.isStreaming:
            try:
                classifier.classify(_first_rows(coordinates, coordinate_names), **names)
            except Error:  # so may the first rows, and then a sample of them all decides
                sample = _first_rows(coordinates.orderBy(rand(0)), coordinate_names)
                classifier.classify(sample, **names)

    snapshot_name = _ship(context, "polygons", snapshot, lambda to: to.write_bytes(snapshot))
    binary_name = _ship_binary(context, Path(binary or find_binary()))
    _ship_package(context)

    def task_classifier() -> Classifier:
        task = TaskContext.get()
        assert task is not None
        workers = min(options.get("workers") or task.cpus(), task.cpus())
        arguments = tuple(flags({**options, "workers": workers}))
        return _worker_classifier(binary_name, snapshot_name, arguments)

    results = [
        StructField(field.name, from_arrow_type(_signed(field.type), prefer_timestamp_ntz=True))
        for field in plan.results
    ]
    result_types = [to_arrow_type(field.dataType) for field in results]

    def classify_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        classifier = task_classifier()
        named = (batch.rename_columns(column_names) for batch in batches)
        for batch in classifier._stream(named, names, check=False):
            own, new = batch.columns[: len(column_names)], batch.columns[len(column_names) :]
            new = [column.cast(to) for column, to in zip(new, result_types, strict=True)]
            yield pa.RecordBatch.from_arrays(own + new, batch.schema.names)

    return numbered.mapInArrow(classify_partition, StructType(df.schema.fields + results))


def _first_rows(df: DataFrame, column_names: list[str]) -> pa.Table:
    # Unlike limit().toArrow(), take() reads no more partitions than it needs.
    rows = [row.asDict(recursive=True) for row in df.take(1000)]
    return pa.Table.from_pylist(rows, to_arrow_schema(df.schema)).rename_columns(column_names)


@functools.lru_cache(maxsize=4)
def _worker_classifier(binary: str, snapshot: str, arguments: tuple[str, ...]) -> Classifier:
    """Return the classifier that this Python worker keeps from task to task."""
    return Classifier._unstarted(
        SparkFiles.get(binary), ["--snapshot", *arguments], SparkFiles.get(snapshot)
    )


def _signed(arrow_type: pa.DataType) -> pa.DataType:
    """Return a type that holds every value of the given one; Spark has no unsigned integers."""
    if pa.types.is_list(arrow_type):
        return pa.list_(_signed(arrow_type.value_type))
    if pa.types.is_uint64(arrow_type):
        return pa.decimal128(20)
    if pa.types.is_unsigned_integer(arrow_type):
        return pa.type_for_alias(f"int{2 * arrow_type.bit_width}")
    return arrow_type


def _ship_binary(context: SparkContext, binary: Path) -> str:
    status = binary.stat()
    identity = f"{binary.resolve()} {status.st_size} {status.st_mtime_ns}".encode()
    return _ship(context, f"bin{binary.suffix}", identity, lambda to: shutil.copy(binary, to))


def _ship_package(context: SparkContext) -> None:
    sources = sorted(Path(__file__).parent.glob("*.py"))

    def pack(to: Path) -> None:
        with zipfile.ZipFile(to, "w") as archive:
            for source in sources:
                archive.writestr(f"polyslab/{source.name}", source.read_bytes())

    _ship(context, "package.zip", b"".join(source.read_bytes() for source in sources), pack)


_shipping = threading.Lock()


def _ship(
    context: SparkContext, kind: str, identity: bytes, write: Callable[[Path], object]
) -> str:
    """Send a file to the executors unless this application already has, and return its name.

    Spark keeps one file of each name for good, so the name tells contents apart.
    """
    name = f"polyslab-{hashlib.sha256(identity).hexdigest()[:20]}-{kind}"
    # Spark serves the file from here while the application runs, then deletes the folder.
    path = Path(SparkFiles.getRootDirectory(), "polyslab-outbox", name)
    with _shipping:
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            try:
                write(path)
                (context.addPyFile if path.suffix == ".zip" else context.addFile)(str(path))
            except BaseException:
                path.unlink(missing_ok=True)
                raise
    return name

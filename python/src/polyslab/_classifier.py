"""The classifier that users hold."""

from __future__ import annotations

import collections
import itertools
import os
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
import pyarrow as pa

from ._options import Options, attributes_used, flags
from ._server import Error, Reply, Server, find_binary
from ._tables import (
    BATCH_ROWS,
    ArrowStream,
    Projection,
    active_geometry,
    points_reader,
    polygons_table,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self, Unpack

Polygons: TypeAlias = str | os.PathLike[str] | ArrowStream

# The process holds a request's results until it has read the whole request.
_REQUEST_ROWS = 32 * BATCH_ROWS

_XY = pa.schema([("x", pa.float64()), ("y", pa.float64())])


class Names(TypedDict):
    """The coordinate columns, as the caller named them."""

    x: str | None
    y: str | None
    geometry: str | None


class _Plan(NamedTuple):
    """What the process has said about a schema."""

    points: pa.Schema
    names: Names
    coordinates: Projection
    results: pa.Schema
    output: pa.Schema


class Classifier:
    """Finds which polygons hold which points, with an index that is built once.

    ``polygons`` is the path of any file that the command reads, a GeoDataFrame,
    or an Arrow table with a GeoArrow column. The options are the command's flags.

    Threads may share a classifier; their calls take turns. A copy made by fork
    or pickle starts a process of its own when it is first used.
    """

    def __init__(self, polygons: Polygons, **options: Unpack[Options]) -> None:
        arguments = flags(options)
        if isinstance(polygons, str | os.PathLike):
            source = os.path.abspath(polygons)
        else:
            source = polygons_table(polygons, attributes_used(options))
        self._set_up(None, arguments, source)
        for note in self._running().notes:
            warnings.warn(note, stacklevel=2)

    @classmethod
    def _unstarted(cls, binary: str | None, arguments: list[str], source: str | pa.Table) -> Self:
        classifier = cls.__new__(cls)
        classifier._set_up(binary, arguments, source)
        return classifier

    def _set_up(self, binary: str | None, arguments: list[str], source: str | pa.Table) -> None:
        self._binary, self._arguments, self._source = binary, arguments, source
        self._server: Server | None = None
        self._closed = False
        self._locks: dict[int, threading.Lock] = {}
        self._last_plan: _Plan | None = None
        self._runs = itertools.count(1)
        self._abandoned: collections.deque[int] = collections.deque()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._unstarted, (self._binary, self._arguments, self._source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the process. Results already returned stay valid."""
        with self._lock():
            self._closed = True
            if self._server is not None:
                self._server.close()

    def classify(
        self,
        points: ArrowStream,
        x: str | None = None,
        y: str | None = None,
        *,
        geometry: str | None = None,
        stream: bool | None = None,
    ) -> pa.Table | pa.RecordBatchReader:
        """Return the points with the result columns added.

        The coordinate columns are found as the command finds them, unless named.
        With ``stream``, which is the default for a RecordBatchReader, the result
        is a reader that holds one batch of the input at a time.
        """
        if stream is None:
            stream = isinstance(points, pa.RecordBatchReader)
        if not (x or y or geometry):
            geometry = active_geometry(points)
        names: Names = {"x": x, "y": y, "geometry": geometry}
        if stream:
            reader = points_reader(points)
            output = self._plan(reader.schema, names).output
            return pa.RecordBatchReader.from_batches(output, self._stream(reader, names))
        table = points if isinstance(points, pa.Table) else points_reader(points).read_all()
        return self._append(self._plan(table.schema, names), table, next(self._runs), last=True)

    def contains_xy(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Return whether each point is in any polygon; False where it is NaN or masked.

        x and y are broadcast together, and the result has their shape.
        """
        xs, ys = np.broadcast_arrays(_floats(x), _floats(y))
        table = pa.Table.from_arrays([xs.ravel(), ys.ravel()], schema=_XY)
        header = {"op": "contains", "x": "x", "y": "y", "expect": xs.size}
        mask = np.empty(xs.size, np.bool_)
        done = 0
        for chunk in self._request(header, _XY, table.to_batches(BATCH_ROWS)).table()[0].chunks:
            valid, inside = (b and np.frombuffer(b, np.uint8) for b in chunk.buffers())
            bits = inside[: len(valid)] & valid if chunk.null_count else inside
            unpacked = np.unpackbits(bits, count=len(chunk), bitorder="little")
            mask[done : done + len(chunk)] = unpacked.view(np.bool_)
            done += len(chunk)
        return mask.reshape(xs.shape)

    def _plan(self, schema: pa.Schema, names: Names) -> _Plan:
        plan = self._last_plan
        if plan is None or plan.names != names or not schema.equals(plan.points, True):
            reply = self._request({"op": "describe", **names}, schema)
            coordinates = Projection(schema, reply.header["paths"])
            results = reply.table().schema
            output = pa.schema([*schema, *results], schema.metadata)
            plan = self._last_plan = _Plan(schema, names, coordinates, results, output)
        return plan

    def _stream(
        self, batches: Iterable[pa.RecordBatch], names: Names, check: bool = True
    ) -> Iterator[pa.RecordBatch]:
        run, plan = next(self._runs), None
        try:
            for batch in batches:
                plan = plan or self._plan(batch.schema, names)
                table = pa.Table.from_batches([batch])
                yield from self._append(plan, table, run, last=False).to_batches()
            if check and plan:
                self._append(plan, pa.Table.from_batches([], plan.points), run, last=True)
        finally:
            self._abandoned.append(run)  # the collector may call this, so it cannot take the lock

    def _append(self, plan: _Plan, table: pa.Table, run: int, last: bool) -> pa.Table:
        parts = []
        for start in range(0, max(len(table), 1), _REQUEST_ROWS):
            left = len(table) - start
            header = {
                "op": "classify",
                **plan.names,
                "run": run,
                "expect": left,
                "last": last and left <= _REQUEST_ROWS,
            }
            batches = plan.coordinates.batches(table.slice(start, _REQUEST_ROWS))
            parts.append(self._request(header, plan.coordinates.schema, batches).table())
        results = pa.concat_tables(parts)
        return pa.Table.from_arrays(table.columns + results.columns, schema=plan.output)

    def _request(
        self,
        header: dict[str, Any],
        schema: pa.Schema | None = None,
        batches: Iterable[pa.RecordBatch] = (),
    ) -> Reply:
        with self._lock():
            forget = [self._abandoned.popleft() for _ in range(len(self._abandoned))]
            return self._running().request({**header, "forget": forget}, schema, batches)

    def _lock(self) -> threading.Lock:
        # One for each process: a fork may copy a lock that another thread holds.
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _running(self) -> Server:
        if self._closed:
            raise Error("the classifier is closed")
        if self._server is None or not self._server.running:
            self._server = self._start()
        return self._server

    def _start(self) -> Server:
        binary = self._binary or find_binary()
        if isinstance(self._source, str):
            return Server(binary, [*self._arguments, self._source])
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = os.path.join(folder, "polygons.arrows")
            with pa.ipc.new_stream(path, self._source.schema) as writer:
                writer.write_table(self._source)
            return Server(binary, [*self._arguments, path])


def _floats(values: ArrayLike) -> NDArray[np.float64]:
    return np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan)

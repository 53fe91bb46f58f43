"""The classifier that users hold."""

from __future__ import annotations

import collections
import contextlib
import copy
import itertools
import os
import sys
import tempfile
import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypedDict, cast

import numpy as np
import pyarrow as pa

from ._conversion import Converted, transformer
from ._frames import PandasFrame, PolarsFrame, frame_of
from ._geometry import Shapes, polygons_source
from ._options import CountOptions, Options, attributes_used, counting, flags
from ._server import Error, Reply, Server, find_binary
from ._tables import (
    BATCH_ROWS,
    ArrowStream,
    Projection,
    as_geodataframe,
    full_path,
    is_a,
    points_reader,
    take,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Self, Unpack

# Any stands for the types of libraries that need not be installed, such as Shapely's.
Polygons: TypeAlias = str | os.PathLike[str] | ArrowStream | Any
Points: TypeAlias = str | os.PathLike[str] | ArrowStream | Any
_Source: TypeAlias = str | pa.Table | Shapes

# How many points a classifier is taken to be for. It has the fast index built from
# the start, which a series of small calls would otherwise spend long without.
_LIKELY_POINTS = 2_000_000

# The process holds a request's results until it has read the whole request.
_REQUEST_ROWS = 32 * BATCH_ROWS

_XY = pa.schema([("x", pa.float64()), ("y", pa.float64())])
_MATCHES = pa.schema([("inside", pa.bool_()), ("polygon", pa.list_(pa.int32()))])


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

    ``polygons`` is the path of any file that the command reads, one or more
    Shapely geometries, a GeoDataFrame, or an Arrow table with a GeoArrow column.
    The options are the command's flags.

    Threads may share a classifier; their calls take turns. A copy made by fork
    or pickle starts a process of its own when it is first used.
    """

    _server: Server | None

    def __init__(self, polygons: Polygons, **options: Unpack[Options]) -> None:
        arguments = flags(options)
        self._set_up(None, arguments, polygons_source(polygons, attributes_used(options)))
        self._server, notes = self._start()
        warn(*notes)

    @classmethod
    def _unstarted(cls, *settings: Any) -> Self:
        classifier = cls.__new__(cls)
        classifier._set_up(*settings)
        return classifier

    def _set_up(
        self,
        binary: str | None,
        arguments: list[str],
        source: _Source,
        likely_points: int = _LIKELY_POINTS,
    ) -> None:
        self._settings = binary, arguments, source, likely_points
        self._flags = {argument.partition("=")[0] for argument in arguments}
        self._server = None
        self._closed = False
        self._locks: dict[int, threading.Lock] = {}
        self._last_plan: _Plan | None = None
        self._runs = itertools.count(1)
        self._abandoned: collections.deque[int] = collections.deque()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._unstarted, self._settings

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
        points: Points,
        x: str | None = None,
        y: str | None = None,
        *,
        geometry: str | None = None,
        stream: bool | None = None,
    ) -> pa.Table | pa.RecordBatchReader:
        """Return the points as an Arrow table, with the result columns added.

        The coordinate columns are found as the command finds them, unless named.
        With ``stream``, which is the default for a RecordBatchReader, the result
        is a reader that holds one batch of the input at a time.
        """
        if stream is None:
            stream = isinstance(points, pa.RecordBatchReader)
        names = self._names(points, x, y, geometry)
        if isinstance(points, str | os.PathLike):
            reader = self._file(points, names)
            return reader if stream else reader.read_all()
        if stream:
            reader = points_reader(points)
            output = self._plan(reader.schema, names).output
            return pa.RecordBatchReader.from_batches(output, self._stream(reader, names))
        table = points if isinstance(points, pa.Table) else points_reader(points).read_all()
        return self._append(self._plan(table.schema, names), table, next(self._runs), last=True)

    def assign(
        self,
        points: Points,
        x: str | None = None,
        y: str | None = None,
        *,
        geometry: str | None = None,
    ) -> Any:
        """Return a frame of the same kind as points, with the result columns added.

        The kinds are those of pandas, geopandas, polars and pyarrow; anything
        else gives what classify does. Only the columns that are needed are read.
        """
        names = self._names(points, x, y, geometry)
        if is_a(points, "polars", "LazyFrame"):
            return self._assign_later(points, names)
        if (frame := frame_of(points)) is None:
            result = self.classify(points, **names)
            if not isinstance(points, pa.RecordBatch):
                return result
            columns = [column.combine_chunks() for column in result.columns]
            return pa.RecordBatch.from_arrays(columns, schema=result.schema)
        table = self._read(frame, names)
        plan = self._plan(table.schema, names)
        return frame.extended(*self._results(plan, table, next(self._runs), last=True))

    def count(
        self,
        points: Points,
        x: str | None = None,
        y: str | None = None,
        *,
        geometry: str | None = None,
        **options: Unpack[CountOptions],
    ) -> Any:
        """Return a row for each polygon, and a last one for the unmatched points.

        It is a frame of pandas or polars if points is, and otherwise an Arrow table.
        """
        header = {**self._names(points, x, y, geometry), "count": counting(options)}
        if isinstance(points, str | os.PathLike):
            return self._file(points, header).read_all()
        if (frame := frame_of(points)) is not None:
            table = self._read(frame, header)
            return frame.like(
                self._count(header, table.schema, [table]), options.get("shapes", False)
            )
        if isinstance(points, pa.Table):
            return self._count(header, points.schema, [points])
        if is_a(dataset := cast(Any, points), "pyarrow.dataset", "Dataset"):
            needed = self._find(dataset.schema, header).schema.names
            points = dataset.scanner(columns=needed).to_reader()
        reader = points_reader(points)
        return self._count(header, reader.schema, (pa.Table.from_batches([b]) for b in reader))

    def contains_xy(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.bool_]:
        """Return whether each point is in any polygon; False where it is NaN or masked.

        x and y are broadcast together, and the result has their shape.
        """
        xs, ys = np.broadcast_arrays(_floats(x), _floats(y))
        table = pa.Table.from_arrays([xs.ravel(), ys.ravel()], schema=_XY)
        header = {"op": "contains", "x": "x", "y": "y", "expect": xs.size, "last": True}
        batches = table.to_batches(BATCH_ROWS)
        if "--points-crs" in self._flags:
            batches = self._find(_XY, {"x": "x", "y": "y"}).batches(table)
        mask = np.empty(xs.size, np.bool_)
        done = 0
        for chunk in self._request(header, _XY, batches).table()[0].chunks:
            valid, inside = (b and np.frombuffer(b, np.uint8) for b in chunk.buffers())
            bits = inside[: len(valid)] & valid if chunk.null_count else inside
            unpacked = np.unpackbits(bits, count=len(chunk), bitorder="little")
            mask[done : done + len(chunk)] = unpacked.view(np.bool_)
            done += len(chunk)
        return mask.reshape(xs.shape)

    def _matches(self, x: ArrayLike, y: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the point and the polygon of each match, given pick="all" and id=True."""
        table = pa.Table.from_arrays([x, y], schema=_XY)
        names: Names = {"x": "x", "y": "y", "geometry": None}
        plan = _Plan(_XY, names, Projection(_XY, [[0], [1]]), _MATCHES, None)  # no need to ask
        results, _ = self._results(plan, table, next(self._runs), last=True)
        lists = results["polygon"].combine_chunks()
        points = np.repeat(np.arange(len(lists)), np.diff(lists.offsets.to_numpy()))
        return points, lists.values.to_numpy()

    def _names(self, points: Points, x: str | None, y: str | None, geometry: str | None) -> Names:
        names: Names = {"x": x, "y": y, "geometry": geometry}
        for argument, name in names.items():
            if not isinstance(name, str | None):
                raise TypeError(f"{argument} must be a column's name, not {type(name).__name__}")
        if not any(names.values()) and "--lat-lon" not in self._flags:
            active = getattr(as_geodataframe(points), "active_geometry_name", None)
            names["geometry"] = None if active is None else str(active)
        return names

    def _find(self, schema: pa.Schema, header: Mapping[str, Any]) -> Projection:
        found = self._request({"op": "find", **header}, schema).header
        if "convert" in found:
            return Converted(schema, found["paths"], found["convert"])
        return Projection(schema, found["paths"])

    def _read(self, frame: PandasFrame | PolarsFrame, header: Mapping[str, Any]) -> pa.Table:
        paths = self._request({"op": "find", **header}, frame.outline).header["paths"]
        return frame.read(sorted({path[0] for path in paths}))

    def _assign_later(self, frame: Any, names: Names) -> Any:
        def assign(rows: Any) -> Any:
            # The frame may be collected after the classifier's with block has ended.
            return (copy.copy(self) if self._closed else self).assign(rows, **names)

        schema = self.assign(frame.clear().collect(), **names).schema
        whole = {f"{step}_pushdown": False for step in ("predicate", "projection", "slice")}
        return frame.map_batches(assign, schema=schema, **whole)

    def _file(self, path: str | os.PathLike[str], header: Mapping[str, Any]) -> Any:
        """Have the process read the points, and return a reader of what it has written."""
        with contextlib.ExitStack() as stack:
            output = os.path.join(stack.enter_context(_scratch_folder()), "result.arrows")
            points = full_path(path)
            self._request({"op": "file", **header, "points": points, "output": output})
            reader = pa.ipc.open_stream(stack.enter_context(pa.OSFile(output)))
            weakref.finalize(batches := (batch for batch in reader), stack.pop_all().close)
        return pa.RecordBatchReader.from_batches(reader.schema, batches)

    def _count(
        self, header: dict[str, Any], schema: pa.Schema, tables: Iterable[pa.Table]
    ) -> pa.Table:
        needed, run = self._find(schema, header), next(self._runs)
        header = {"op": "count", **header, "run": run, "converted": needed.converted}
        try:
            for table in tables:
                self._request(
                    {**header, "expect": len(table)}, needed.schema, needed.batches(table)
                )
                header["resumes"] = True
            # An empty batch shows the columns' types even if there were no rows.
            empty = [pa.nulls(0, field.type) for field in needed.schema]
            batch = pa.RecordBatch.from_arrays(empty, schema=needed.schema)
            return self._request({**header, "last": True}, needed.schema, [batch]).table()
        finally:
            self._abandoned.append(run)

    def _plan(self, schema: pa.Schema, names: Names) -> _Plan:
        plan = self._last_plan
        if plan is None or plan.names != names or not schema.equals(plan.points, True):
            coordinates = self._find(schema, names)
            header = {"op": "describe", **names, "converted": coordinates.converted}
            results = self._request(header, schema).table().schema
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
        results, rows = self._results(plan, table, run, last)
        own = table if rows is None else take(table, rows)
        return pa.Table.from_arrays(own.columns + results.columns, schema=plan.output)

    def _results(
        self, plan: _Plan, table: pa.Table, run: int, last: bool
    ) -> tuple[pa.Table, NDArray[np.intp] | None]:
        """Return the result columns and, if exploding repeats any row, the row that each is about."""
        parts = {}  # by their first row
        for start in range(0, max(len(table), 1), _REQUEST_ROWS):
            left = len(table) - start
            header = {
                "op": "classify",
                **plan.names,
                "run": run,
                "converted": plan.coordinates.converted,
                "expect": left,
                "last": last and left <= _REQUEST_ROWS,
            }
            batches = plan.coordinates.batches(table.slice(start, _REQUEST_ROWS))
            parts[start] = self._request(header, plan.coordinates.schema, batches).table()
        columns = pa.concat_tables(list(parts.values())).columns[: len(plan.results)]
        results = pa.Table.from_arrays(columns, schema=plan.results)
        if len(results) == len(table):
            return results, None
        rows = [part.columns[-1].to_numpy().astype(np.intp) + at for at, part in parts.items()]
        return results, np.concatenate(rows)

    def _request(
        self,
        header: dict[str, Any],
        schema: pa.Schema | None = None,
        batches: Iterable[pa.RecordBatch] = (),
    ) -> Reply:
        with self._lock():
            forget = [self._abandoned.popleft() for _ in range(len(self._abandoned))]
            reply = self._running().request({**header, "forget": forget}, schema, batches)
        warn(*reply.header.get("notes", ()))
        return reply

    def _alive(self) -> bool:
        """Return whether the process has been started here, and is still there."""
        return self._server is not None and not self._server.died

    def _lock(self) -> threading.Lock:
        # One for each process: a fork may copy a lock that another thread holds.
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _running(self) -> Server:
        if self._closed:
            raise Error("the classifier is closed")
        if self._server is None or not self._server.running:
            self._server, _ = self._start()
        return self._server

    def _start(self) -> tuple[Server, list[str]]:
        """Return a process that has read the polygons, and its notes on them."""
        binary, arguments, source, likely_points = self._settings
        with contextlib.ExitStack() as stack:
            if isinstance(source, str):
                server = Server(binary or find_binary(), [*arguments, source])
            else:
                path = os.path.join(stack.enter_context(_scratch_folder()), "polygons.arrows")
                server = Server(binary or find_binary(), [*arguments, path], scratch=path)
                table = source.table() if isinstance(source, Shapes) else source  # while it starts
                with pa.OSFile(path, "w") as file, pa.ipc.new_stream(file, table.schema) as writer:
                    writer.write_table(table)
            reply = server.request({"op": "load", "expect": likely_points})
        if "convert" in reply.header:
            transformer(reply.header["convert"])  # so as to fail now if pyproj cannot help
        return server, reply.header.get("notes", [])


def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)


def warn(*notes: str) -> None:
    """Give warnings that point at the nearest caller outside this package."""
    for note in notes:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(note, stacklevel=level)


def _floats(values: ArrayLike) -> NDArray[np.float64]:
    return np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan)

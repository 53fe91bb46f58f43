"""Parquet and Arrow files through the command, read back by pyarrow, polars and DuckDB."""

import csv
import datetime
import decimal
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from polars.testing import assert_frame_equal

DATA = Path(os.environ["POLYSLAB_DATA"]) / "data"
FORMATS = DATA / "formats"
SUFFIXES = (".parquet", ".arrow", ".arrows")
WRITERS = sorted(path for path in (DATA / "writers").iterdir() if path.suffix in SUFFIXES)
SAMPLES = sorted(path for path in FORMATS.rglob("*") if path.suffix in SUFFIXES)
POINT_FILES = [path for path in SAMPLES if "_point" in path.name or "-point" in path.name]
CITY_FILES = [path for path in SAMPLES if "cities" in path.name]
POLYGON_FILES = [path for path in SAMPLES if path not in POINT_FILES + CITY_FILES]
AREA = shapely.from_wkt("POLYGON((-20 30, 60 20, 50 70, 10 45, -10 65, -20 30))")


def name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


def polyslab(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = ["polyslab", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def run(*arguments: object) -> None:
    result = polyslab(*arguments)
    assert result.returncode == 0, result.stderr


@pytest.fixture
def area(tmp_path: Path) -> Path:
    path = tmp_path / "area.wkt"
    path.write_text(AREA.wkt)
    return path


def read_pyarrow(path: Path) -> Any:
    if path.suffix == ".parquet":
        table = pq.ParquetFile(path).read()
    else:
        table = (pa.ipc.open_file if path.suffix == ".arrow" else pa.ipc.open_stream)(
            path
        ).read_all()
    table.validate(full=True)
    return table


def read_polars(path: Path) -> pl.DataFrame:
    readers: dict[str, Callable[[Path], pl.DataFrame]] = {
        ".parquet": pl.read_parquet,
        ".arrow": pl.read_ipc,
        ".arrows": pl.read_ipc_stream,
    }
    return readers[path.suffix](path)


def read_duckdb(path: Path) -> tuple[list[str], Any]:
    """Return DuckDB's types and values. It reads Arrow data only through pyarrow."""
    if path.suffix == ".parquet":
        relation = duckdb.read_parquet(str(path))
    else:
        relation = duckdb.from_arrow(read_pyarrow(path))
    return [str(column) for column in relation.types], pa.table(relation.arrow())


def attempt(read: Callable[[Path], Any], path: Path) -> Any:
    """Return what a reader makes of an original file, or None if it cannot read it."""
    try:
        return read(path)
    except (duckdb.Error, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None


def assert_same_values(got: Any, want: Any) -> None:
    assert got.schema.names == want.schema.names
    for column, ours, theirs in zip(want.schema.names, got.columns, want.columns, strict=True):
        # Arrow's own comparison fails on NaN, and on equal values in other dictionaries.
        assert ours.equals(theirs) or repr(ours.to_pylist()) == repr(theirs.to_pylist()), column


def rows_of(table: Any, rows: list[int]) -> Any:
    """Take rows by slicing, which unlike Table.take works on every type."""
    starts = [i for i, row in enumerate(rows) if i == 0 or row != rows[i - 1] + 1]
    ends = [*starts[1:], len(rows)]
    parts = [
        table.slice(rows[start], end - start) for start, end in zip(starts, ends, strict=False)
    ]
    return pa.concat_tables([table.slice(0, 0), *parts])


def inside_area(table: Any) -> list[bool | None]:
    if "x" in table.schema.names:
        x, y = (np.array(table[axis].to_pylist(), dtype=float) for axis in "xy")
    else:
        values = table.columns[1].to_pylist()
        if isinstance(values[0], bytes):
            x, y = shapely.get_coordinates(shapely.from_wkb(values)).T
        else:
            x, y = np.array([list(v.values()) if isinstance(v, dict) else v for v in values]).T
    inside = shapely.intersects_xy(AREA, x, y)
    return [
        bool(i) if finite else None for i, finite in zip(inside, np.isfinite(x + y), strict=True)
    ]


def check_own_format(path: Path, area: Path) -> None:
    """Classify, filter and join a file, and compare as each reader sees it."""
    original = read_pyarrow(path)
    frame, relation = attempt(read_polars, path), attempt(read_duckdb, path)
    inside = inside_area(original)
    every = list(range(len(inside)))
    out = area.with_name("out" + path.suffix)
    for command, inputs, rows in (
        ("classify", [path], every),
        ("filter", [path], [row for row in every if inside[row]]),
        ("classify", [path, path], every + every),
    ):
        run(command, area, *inputs, "-o", out)
        added = ["inside"] if command == "classify" else []
        answers = [[inside[row] for row in rows] for _ in added]

        table = read_pyarrow(out)
        assert [table[column].to_pylist() for column in added] == answers
        assert table.drop_columns(added).schema.equals(original.schema, check_metadata=True)
        assert_same_values(table.drop_columns(added), rows_of(original, rows))
        if path.suffix == ".parquet":
            for ours, theirs in zip(
                pq.ParquetFile(out).schema, pq.ParquetFile(path).schema, strict=False
            ):
                assert ours.equals(theirs)
        if frame is not None:
            got = read_polars(out)
            assert [got[column].to_list() for column in added] == answers
            assert_frame_equal(
                got.drop(added), frame[rows] if rows else frame.clear(), check_exact=True
            )
        if relation is not None:
            types, values = read_duckdb(out)
            assert types == relation[0] + ["BOOLEAN" for _ in added]
            assert [values[column].to_pylist() for column in added] == answers
            assert_same_values(values.drop_columns(added), rows_of(relation[1], rows))


def test_the_data_is_there() -> None:
    assert len(WRITERS) > 50 and len(POINT_FILES) > 15 and len(POLYGON_FILES) > 40


@pytest.mark.parametrize("path", WRITERS, ids=name)
def test_own_format(path: Path, area: Path) -> None:
    check_own_format(path, area)


@pytest.mark.parametrize("path", WRITERS, ids=name)
def test_other_format(path: Path, area: Path) -> None:
    out = area.with_name("out.arrow" if path.suffix == ".parquet" else "out.parquet")
    run("classify", area, path, "-o", out)
    original, table = read_pyarrow(path), read_pyarrow(out)
    assert table["inside"].to_pylist() == inside_area(original)
    assert read_polars(out)["inside"].to_list() == inside_area(original)
    if path.name.startswith("gp_"):
        read = geopandas.read_parquet if out.suffix == ".parquet" else geopandas.read_feather
        got, want = read(out), geopandas.read_parquet(DATA / "writers" / "gp_wkb.parquet")
        assert got.crs.equals(want.crs, ignore_axis_order=True)
        assert shapely.equals_exact(got.geometry.array, want.geometry.array).all()
    else:
        assert_same_values(table.drop_columns("inside"), original)


def many_types(rows: int) -> Any:
    random = np.random.default_rng(1)

    def column(kind: Any, make: Callable[[int], Any]) -> Any:
        return pa.array(
            [None if n % 7 == 0 else make(int(n)) for n in random.integers(0, 120, rows)], kind
        )

    def some(n: int) -> list[int | None]:
        return [None if i == 2 else n * i for i in range(n % 5)]

    day = datetime.date(2024, 1, 1)
    record = pa.struct([("a", pa.int16()), ("b", pa.list_(pa.string()))])
    grades = pa.array(["unused", "low", "high"])
    return pa.table(
        {
            "x": random.uniform(-30, 70, rows),
            "y": column(pa.float32(), float),
            "bool": column(pa.bool_(), lambda n: n % 2 == 0),
            "int8": column(pa.int8(), lambda n: -n),
            "uint16": column(pa.uint16(), lambda n: 65535 - n),
            "uint32": column(pa.uint32(), lambda n: 2**32 - 1 - n * 2**25),
            "uint64": column(pa.uint64(), lambda n: 2**64 - 1 - n * 2**57),
            "date": column(pa.date32(), lambda n: day + datetime.timedelta(n)),
            "time": column(pa.time64("us"), lambda n: n * 10**6),
            "zoned": column(pa.timestamp("us", "Asia/Tokyo"), lambda n: n * 10**12),
            "small": column(pa.decimal128(7, 2), lambda n: decimal.Decimal(-n) / 4),
            "large": column(pa.decimal128(30, 1), lambda n: decimal.Decimal((n - 60) * 10**25)),
            "text": column(pa.string(), lambda n: "é" * n),
            "bytes": column(pa.large_binary(), lambda n: bytes([n, 255 - n])),
            "fixed": column(pa.binary(3), lambda n: bytes([n] * 3)),
            "nothing": pa.nulls(rows),
            "lists": column(
                pa.list_(pa.list_(pa.int64())), lambda n: [some(n + i) for i in range(n % 3)]
            ),
            "records": column(
                pa.large_list(record), lambda n: [None, {"a": n, "b": ["s"] * (n % 3)}]
            ),
            "map": column(
                pa.map_(pa.string(), pa.int32()),
                lambda n: [(str(i), v) for i, v in enumerate(some(n))],
            ),
            "grade": pa.DictionaryArray.from_arrays(
                column(pa.int8(), lambda n: 2 - n % 2), grades, ordered=True
            ),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 700, "write_page_index": True, "write_page_checksum": True},
        {"data_page_version": "2.0", "compression": "zstd", "use_dictionary": ["grade"]},
        {"compression": "none", "dictionary_pagesize_limit": 200, "store_decimal_as_integer": True},
    ],
    ids=["groups", "version 2", "small dictionaries"],
)
def test_many_types_in_small_pages(options: dict[str, Any], area: Path) -> None:
    table = many_types(2000)
    path, arrow, back = (
        area.with_name(file) for file in ("in.parquet", "in.arrow", "back.parquet")
    )
    pq.write_table(table, path, data_page_size=300, write_batch_size=50, **options)
    check_own_format(path, area)
    run("classify", area, path, "-o", arrow)
    run("classify", area, arrow, "--prefix", "again_", "-o", back)
    for got in (read_pyarrow(arrow), read_pyarrow(back)):
        assert got.schema.types[: table.num_columns] == table.schema.types
        assert_same_values(got.select(table.schema.names), table)
        assert got["grade"].chunk(0).dictionary.to_pylist() == ["unused", "low", "high"]
    assert_frame_equal(read_polars(back).select(table.schema.names), read_polars(path))
    assert_same_values(read_duckdb(back)[1].select(table.schema.names), read_duckdb(path)[1])

    # A wrong bound would make readers skip rows.
    pq.write_table(table, path)
    ours, theirs = (pq.read_metadata(file).row_group(0) for file in (back, path))
    for i in range(theirs.num_columns):
        got, want = ours.column(i).statistics, theirs.column(i).statistics
        if got is not None and got.has_min_max and theirs.column(i).path_in_schema != "grade":
            assert (got.min, got.max) == (want.min, want.max)
            # Writers disagree on whether a null list counts.
            assert got.null_count == want.null_count or "." in ours.column(i).path_in_schema


@pytest.mark.parametrize("suffix", [".arrow", ".arrows"])
def test_many_types_in_arrow_data(suffix: str, area: Path) -> None:
    table, rows = many_types(300), 300
    halves = pa.array([i % 2 for i in range(rows)], pa.int8())
    words = pa.array([f"more than twelve bytes {i}" for i in range(rows)], pa.string_view())
    for column, values in {
        "union": pa.UnionArray.from_sparse(
            halves, [table["int8"].chunk(0), table["text"].chunk(0)]
        ),
        "runs": pa.RunEndEncodedArray.from_arrays([100, rows], ["a", None]),
        "interval": pa.array([(i, -i, i) for i in range(rows)], pa.month_day_nano_interval()),
        "list view": pa.array([[i] * (i % 3) for i in range(rows)], pa.list_view(pa.int32())),
        "views": pa.StructArray.from_arrays([words, pa.nulls(rows)], ["words", "nothing"]),
        "uuid": pa.array([bytes([i % 256] * 16) for i in range(rows)], pa.uuid()),
    }.items():
        table = table.append_column(column, values)
    path, out = area.with_name("in" + suffix), area.with_name("out" + suffix)

    def check(command: str, table: Any, kept: list[int]) -> None:
        with (pa.ipc.new_file if suffix == ".arrow" else pa.ipc.new_stream)(
            path, table.schema
        ) as w:
            w.write_table(table, max_chunksize=170)
        run(command, area, path, path, "-o", out)
        got = read_pyarrow(out).select(table.schema.names)
        assert got.schema.equals(table.schema, check_metadata=True)
        assert_same_values(got, rows_of(table, kept + kept))

    check("classify", table, list(range(rows)))
    for command, output in (("filter", out), ("classify", area.with_name("out.parquet"))):
        refusal = polyslab(command, area, path, "-o", output)
        assert refusal.returncode == 1 and 'column "union"' in refusal.stderr
    inside = [row for row, answer in enumerate(inside_area(table)) if answer]
    check("filter", table.drop_columns(["union", "runs", "list view"]), inside)


def test_categories_of_several_files_share_one_dictionary(area: Path) -> None:
    parts: list[list[str | None]] = [
        ["a", "longer than twelve bytes"],
        ["c", None, "a", "also longer than twelve"],
    ]
    paths = [area.with_name(f"{i}.arrow") for i in range(len(parts))]
    for path, kinds in zip(paths, parts, strict=True):
        frame = pl.DataFrame({"x": 0.0, "y": 40.0, "kind": kinds})
        frame.cast({"kind": pl.Categorical(pl.Categories.random())}).write_ipc(path)
    out = area.with_name("out.arrow")
    run("classify", area, *paths, "-o", out)
    assert read_pyarrow(out)["kind"].to_pylist() == parts[0] + parts[1]
    assert read_polars(out)["kind"].to_list() == parts[0] + parts[1]


def test_bloom_filters_are_carried_over(area: Path) -> None:
    path, out = area.with_name("in.parquet"), area.with_name("out.parquet")
    duckdb.sql(
        f"copy (select i % 50 * 2 as k, i / 100 as x, 40 as y from range(5000) t(i)) to '{path}'"
    )
    run("classify", area, path, path, "-o", out)
    for key, excluded in ((4, False), (5, True)):
        probe = duckdb.sql(
            f"select bloom_filter_excludes from parquet_bloom_probe('{out}', 'k', {key})"
        )
        assert probe.fetchall() == [(excluded,), (excluded,)]


def listed_geometries(path: Path) -> Any:
    """Return the geometries of a sample, from the text beside it if it has that."""
    if path.parent.name == "geoarrow" and path.name.startswith("example_"):
        listing = path.with_name("example_" + path.stem.split("_")[1] + ".tsv")
        texts = [line.split("\t")[0] for line in listing.read_text().splitlines()[1:]]
    elif "-encoding_" in path.name:
        with path.with_name(path.name.split("-encoding_")[0] + "-wkt.csv").open() as listing_file:
            texts = [row["geometry"] for row in csv.DictReader(listing_file)]
    elif path.suffix == ".arrows":
        return geopandas.GeoDataFrame.from_arrow(read_pyarrow(path)).geometry.to_numpy()
    elif path.parent.name == "parquet-geometry":
        return shapely.from_wkb(read_pyarrow(path).columns[-1].to_pylist())
    else:
        return geopandas.read_parquet(path).geometry.to_numpy()
    return shapely.from_wkt([text or None for text in texts])


@pytest.mark.parametrize("path", POINT_FILES + CITY_FILES, ids=name)
def test_point_files_give_their_coordinates(path: Path, tmp_path: Path) -> None:
    # A polygon that is a single point matches exactly that point.
    points = listed_geometries(path)
    places = [None if p is None or p.is_empty else f"{p.x!r} {p.y!r}" for p in points]
    distinct = sorted({place for place in places if place})
    dots, out = tmp_path / "dots.wkt", tmp_path / ("out" + path.suffix)
    dots.write_text("".join(f"POLYGON(({p}, {p}, {p}, {p}))\n" for p in distinct))
    run("classify", dots, path, "--id", "-o", out)
    table = read_pyarrow(out)
    assert table["polygon"].to_pylist() == [place and distinct.index(place) for place in places]
    assert table["inside"].to_pylist() == [place and True for place in places]


def areas_of(geometry: Any) -> list[Any]:
    if geometry is None or geometry.is_empty:
        return []
    if geometry.geom_type == "Polygon":
        return [geometry]
    return [area for part in getattr(geometry, "geoms", []) for area in areas_of(part)]


@pytest.mark.parametrize("path", POLYGON_FILES, ids=name)
def test_polygon_files_give_the_owners_of_geos(path: Path, tmp_path: Path) -> None:
    features = [areas_of(geometry) for geometry in listed_geometries(path)]
    vertices = np.concatenate(
        [[[0, 0]], *(shapely.get_coordinates(areas) for areas in features if areas)]
    )
    real = vertices[1:] if len(vertices) > 1 else vertices
    scattered = np.random.default_rng(1).uniform(
        real.min(axis=0) - 1, real.max(axis=0) + 1, (2000, 2)
    )
    x, y = np.concatenate([scattered, vertices[:500]]).T
    want: list[int | None] = [None] * len(x)
    for number, areas in reversed(list(enumerate(features))):
        for polygon in areas:
            for row in np.flatnonzero(shapely.intersects_xy(polygon, x, y)):
                want[row] = number

    points, out = tmp_path / "points.parquet", tmp_path / "out.parquet"
    pq.write_table(pa.table({"x": x, "y": y}), points)
    arguments = ["classify", path, points, "--points-crs", "same", "--id", "-o", out]
    if not any(features):
        refusal = polyslab(*arguments)
        assert refusal.returncode == 1 and "no feature is an area" in refusal.stderr
        return
    if "geography" in path.name:
        run(*arguments)
        arguments += ["--edges", "planar"]
    run(*arguments)
    assert read_pyarrow(out)["polygon"].to_pylist() == want


@pytest.mark.parametrize(
    ("file", "place"),
    [
        ("geoarrow/example-crs_vermont-utm_geo.parquet", "-72.7,44"),
        ("geoarrow/example-crs_vermont-4326_wkb.arrows", "-72.7,44"),
        ("parquet-geometry/crs-srid.parquet", "-107.5,43"),
    ],
)
def test_polygon_files_give_their_coordinate_system(file: str, place: str, tmp_path: Path) -> None:
    points = tmp_path / "points.csv"
    points.write_text(f"lon,lat\n{place}\n-90,35\n")
    result = polyslab("classify", FORMATS / file, points, "--results-only")
    assert result.stdout.split() == ["inside", "true", "false"], result.stderr


@pytest.mark.parametrize("system", ["EPSG:4326", "EPSG:32618"])
def test_geoarrow_with_a_code_becomes_geoparquet(system: str, area: Path) -> None:
    extension = {
        "ARROW:extension:name": "geoarrow.wkb",
        "ARROW:extension:metadata": json.dumps({"crs": system}),
    }
    schema = pa.schema([pa.field("place", pa.binary(), metadata=extension)])
    path, out = area.with_name("in.arrow"), area.with_name("out.parquet")
    with pa.ipc.new_file(path, schema) as writer:
        writer.write_table(pa.table([[shapely.Point(1, 40).wkb]], schema=schema))
    run("classify", area, path, "--points-crs", "same", "-o", out)
    assert geopandas.read_parquet(out).crs.equals(system, ignore_axis_order=True)
    assert read_duckdb(out)[0][0].startswith("GEOMETRY")


@pytest.mark.parametrize("suffix", [".geojson", ".shp", ".gpkg", ".fgb"])
def test_geopandas_reads_map_points_as_feather(suffix: str, area: Path) -> None:
    points = geopandas.GeoDataFrame({"n": [1]}, geometry=[shapely.Point(10, 40)], crs=4326)
    source, out = area.with_name("points" + suffix), area.with_name("out.feather")
    points.to_file(source)
    run("classify", area, source, "-o", out)
    got = geopandas.read_feather(out)
    assert list(got.geometry) == list(points.geometry)
    assert got.crs.equals(points.crs, ignore_axis_order=True)
    assert list(got["inside"]) == [True]


def write_frame(frame: Any, path: Path) -> Path:
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        frame.to_feather(path)
    return path


def read_frame(path: Path) -> Any:
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_feather(path)


@pytest.mark.parametrize("source", [".parquet", ".arrow"])
@pytest.mark.parametrize("target", [".parquet", ".arrow"])
def test_rows_keep_their_pandas_ids(source: str, target: str, area: Path) -> None:
    out = area.with_name("out" + target)

    def write(stem: str, index: Any) -> Path:
        frame = pd.DataFrame({"x": [0.0, 99.0, 1.0, 99.0], "y": 40.0}, index=index)
        return write_frame(frame, area.with_name(stem + source))

    ranged = write("ranged", pd.RangeIndex(100, 108, 2, name="trip"))
    listed = write("listed", pd.Index([9, 3, 4, 1], name="trip"))
    for command, inputs, ids in (
        ("classify", [ranged], [100, 102, 104, 106]),
        ("filter", [ranged, listed], [100, 104, 9, 4]),
        ("classify", [listed, ranged], [9, 3, 4, 1, 100, 102, 104, 106]),
    ):
        run(command, area, *inputs, "-o", out)
        assert (read_frame(out).index.name, list(read_frame(out).index)) == ("trip", ids)
        assert read_polars(out)["trip"].to_list() == ids

    # As many rows are left as the first file had, so pandas would believe its range.
    unnamed = write("unnamed", pd.RangeIndex(100, 104))
    run("filter", area, unnamed, unnamed, "-o", out)
    assert list(read_frame(out).index) == [0, 1, 2, 3]


@pytest.mark.parametrize("target", [".parquet", ".arrow"])
@pytest.mark.parametrize("labels", [[0, 1], pd.MultiIndex.from_product([["at"], ["a", "b"]])])
def test_pandas_reads_columns_that_had_no_text_names(target: str, labels: Any, area: Path) -> None:
    path = write_frame(pd.DataFrame([[0.0, 40.0]], columns=labels), area.with_name("in.parquet"))
    x, y = pq.read_schema(path).names
    out = area.with_name("out" + target)
    run("classify", area, path, "--x", x, "--y", y, "-o", out)
    assert read_frame(out).to_dict("list") == {x: [0.0], y: [40.0], "inside": [True]}


@pytest.mark.parametrize("target", [".parquet", ".arrow"])
def test_metadata_of_joined_files_is_true(target: str, area: Path) -> None:
    paths = [area.with_name(f"{i}.parquet") for i in range(2)]
    for i, path in enumerate(paths):
        points = geopandas.GeoDataFrame(geometry=[shapely.Point(i, 40 + i)], crs=4326)
        points.to_parquet(path, write_covering_bbox=True)
        table = pq.read_table(path)
        stale = {"parquet.avro.schema": "{}", "iceberg.schema": "{}"}
        pq.write_table(table.replace_schema_metadata(table.schema.metadata | stale), path)
    out, back = area.with_name("out" + target), area.with_name("back.parquet")
    run("classify", area, *paths, "-o", out)
    metadata = read_pyarrow(out).schema.metadata
    assert set(metadata) == {b"geo", b"pandas"}
    assert json.loads(metadata[b"geo"])["columns"]["geometry"]["bbox"] == [0, 40, 1, 41]
    run("filter", area, out, "-o", back)
    assert len(geopandas.read_parquet(back, bbox=(0.5, 40.5, 2, 42))) == 1


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_counts_with_shapes_open_in_geopandas(suffix: str, tmp_path: Path) -> None:
    holed = shapely.box(0, 0, 9, 9) - shapely.box(1, 1, 2, 2)
    shapes = [holed, shapely.box(10, 0, 11, 1) | shapely.box(12, 0, 13, 1)]
    zones, points, out = (tmp_path / file for file in ("z.parquet", "p.csv", "out" + suffix))
    geopandas.GeoDataFrame(geometry=shapes, crs=32618).to_parquet(zones)
    points.write_text("x,y\n5,5\n1.5,1.5\n6,6\n")
    run("count", zones, points, "--points-crs", "same", "--shapes", "-o", out)
    got = (geopandas.read_parquet if suffix == ".parquet" else geopandas.read_feather)(out)
    assert list(got["count"]) == [2, 0, 1] and got.crs.equals(32618)
    assert shapely.equals(got.geometry.array[:2], shapes).all() and got.geometry[2] is None


def test_columns_of_nothing_but_nulls_in_every_writer(area: Path) -> None:
    kinds = {"i": pa.int64(), "f": pa.float64(), "s": pa.string(), "b": pa.bool_()}
    table = pa.table(
        {"x": [0.0] * 3, "y": [40.0] * 3} | {k: pa.nulls(3, t) for k, t in kinds.items()}
    )
    path, out = area.with_name("in.parquet"), area.with_name("out.arrow")
    packed = {"i": "DELTA_BINARY_PACKED", "f": "BYTE_STREAM_SPLIT", "s": "DELTA_BYTE_ARRAY"}
    writers: list[Callable[[], object]] = [
        lambda: pq.write_table(table, path, data_page_version="2.0"),
        lambda: pq.write_table(table, path, use_dictionary=False, column_encoding=packed),
        lambda: pl.DataFrame(table).write_parquet(path),
        lambda: duckdb.from_arrow(table).query("t", f"copy t to '{path}' (parquet_version v2)"),
    ]
    for write in writers:
        write()
        run("classify", area, path, "-o", out)
        assert_same_values(read_pyarrow(out).drop_columns("inside"), table)

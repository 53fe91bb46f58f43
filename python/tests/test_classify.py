"""Answers, inputs, options and errors."""

import itertools
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import duckdb
import geopandas
import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet
import pytest
import shapely

import polyslab
from polyslab._pipe import Pipes
from support import COUNTRIES, ROOT, world

CITIES = pa.table({"lon": [2.35, -30.0, None, 36.82], "lat": [48.86, 30.0, 1.0, -1.29]})
NAMES = ["France", None, None, "Kenya"]
WKB = [
    None if x is None else shapely.Point(x, y).wkb
    for x, y in zip(*CITIES.to_pydict().values(), strict=True)
]


def command(points: pa.Table, *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, points.schema) as writer:
        writer.write_table(points)
    return subprocess.run(
        ["polyslab", "classify", *arguments, "-", "--from", "arrows"],
        input=stream.getvalue().to_pybytes(),
        capture_output=True,
    )


def test_agrees_with_geos(countries: polyslab.Classifier) -> None:
    points = world(150_000)
    x, y = points["lon"].to_numpy(), points["lat"].to_numpy()
    want = np.full(len(x), -1)
    for number, shape in reversed(list(enumerate(geopandas.read_file(COUNTRIES).geometry))):
        west, south, east, north = shape.bounds
        (near,) = np.nonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
        want[near[shapely.intersects_xy(shape, x[near], y[near])]] = number

    got = countries.classify(points, x="lon", y="lat")
    assert got.column_names == ["row", "lon", "lat", "inside", "polygon", "name"]
    assert got.select([0, 1, 2]) == points
    assert np.array_equal(got["polygon"].fill_null(-1), want)
    assert np.array_equal(countries.contains_xy(x, y), want >= 0)


def test_input_of_several_requests(countries: polyslab.Classifier) -> None:
    piece = world(100_003)
    got = countries.classify(pa.concat_tables([piece] * 23).combine_chunks().slice(5))
    assert got == pa.concat_tables([countries.classify(piece)] * 23).slice(5)


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t.to_batches()[0],
        lambda t: t.to_pandas(),
        polars.from_arrow,
        duckdb.from_arrow,
        lambda t: t.cast(pa.schema([("lon", pa.float32()), ("lat", pa.decimal128(9, 2))])),
        lambda t: t.append_column("other", pa.array([[{"a": 1}]] * 4)),
        lambda t: polars.DataFrame({"geometry": WKB}),
        lambda t: geopandas.GeoDataFrame(geometry=shapely.from_wkb(WKB), crs=4326),
        lambda t: geopandas.GeoDataFrame(
            {"spare": geopandas.GeoSeries([None] * 4)}, geometry=shapely.from_wkb(WKB), crs=4326
        ),
        lambda t: geopandas.GeoSeries.from_wkb(WKB, crs=4326).to_crs(3857),
    ],
)
def test_kinds_of_input(countries: polyslab.Classifier, convert: Callable[[pa.Table], Any]) -> None:
    got = countries.classify(convert(CITIES))
    assert got["inside"].to_pylist() == [True, False, None, True]
    assert got["name"].to_pylist() == NAMES


@pytest.mark.parametrize("crs", [None, 4326])
@pytest.mark.parametrize("last", ["POINT (1 2)", "POINT EMPTY", "POINT Z (1 2 3)", None])
def test_geodataframe_comes_out_as_geopandas_writes_it(
    countries: polyslab.Classifier, crs: int | None, last: str | None
) -> None:
    shapes = geopandas.GeoSeries.from_wkt(["POINT (2.35 48.86)", last], index=[7, 5], crs=crs)
    frame = geopandas.GeoDataFrame({"a": 1, "at": shapes, "b": "z"}, geometry="at")
    want = pa.table(frame.to_arrow(geometry_encoding="geoarrow"))
    got = countries.classify(frame).select(want.column_names)
    assert got.schema.equals(want.schema, check_metadata=True)
    assert str(got.to_pylist()) == str(want.to_pylist())  # as text, so that NaN equals NaN


def test_short_chunks_cross_together(countries: polyslab.Classifier) -> None:
    points = world(10_000)
    got = countries.classify(pa.Table.from_batches(points.to_batches(10)))
    assert got == countries.classify(points)
    assert got["inside"].num_chunks == 1


def test_geoparquet_metadata_crosses(countries: polyslab.Classifier, tmp_path: Path) -> None:
    frame = geopandas.GeoDataFrame(geometry=shapely.from_wkb(WKB), crs=4326).to_crs(3857)
    frame.rename_geometry("place").to_parquet(tmp_path / "p.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "p.parquet")
    # As older writers leave it: described by the table's "geo" key alone.
    table = table.cast(pa.schema([("place", pa.binary())], table.schema.metadata))
    got = countries.classify(table)
    assert got["name"].to_pylist() == NAMES
    assert got.schema.metadata == table.schema.metadata


def test_no_rows(countries: polyslab.Classifier) -> None:
    want = countries.classify(CITIES).schema
    assert countries.classify(CITIES.slice(0, 0)).schema == want
    assert countries.classify(pa.Table.from_batches([], CITIES.schema)).schema == want
    assert countries.contains_xy([], []).shape == (0,)


def test_taken_names(countries: polyslab.Classifier) -> None:
    got = countries.classify(CITIES.append_column("Name", pa.array("abcd")))
    assert got["polygon_name"].to_pylist() == NAMES
    with pytest.raises(polyslab.Error, match="--prefix"):
        countries.classify(got)


def test_only_coordinates_cross(
    countries: polyslab.Classifier, monkeypatch: pytest.MonkeyPatch
) -> None:
    sent, write = [], Pipes.write

    def spy(pipes: Pipes, data: bytes) -> None:
        sent.append(bytes(data))
        write(pipes, data)

    monkeypatch.setattr(Pipes, "write", spy)
    rows = [{"note": "secret", "pos": {"e": 2.35, "note": "secret", "n": 48.86}}, {"pos": None}]
    got = countries.classify(pa.Table.from_pylist(rows), x="pos.e", y="pos.n")
    assert got["inside"].to_pylist() == [True, None]
    assert np.float64(48.86).tobytes() in b"".join(sent)
    assert b"secret" not in b"".join(sent)


def test_streams_are_lazy_and_can_interleave(countries: polyslab.Classifier) -> None:
    pulled = 0

    def endless() -> Iterator[pa.RecordBatch]:
        nonlocal pulled
        while True:
            pulled += 1
            yield CITIES.to_batches()[0]

    first = countries.classify(pa.RecordBatchReader.from_batches(CITIES.schema, endless()))
    second = countries.classify(duckdb.from_arrow(CITIES), stream=True)
    for batch in itertools.islice(first, 3):
        assert batch["name"].to_pylist() == NAMES
        assert countries.contains_xy(2.35, 48.86)
    assert second.read_all()["name"].to_pylist() == NAMES
    assert pulled == 3


def test_contains_xy_takes_what_numpy_does(countries: polyslab.Classifier) -> None:
    got = countries.contains_xy([[2, -30, np.nan, np.inf]], np.array([[48], [89]], np.float32))
    assert got.dtype == np.bool_
    assert got.tolist() == [[True, False, False, False], [False] * 4]
    assert countries.contains_xy(np.ma.array([2, 2], mask=[False, True]), 48).tolist() == [
        True,
        False,
    ]
    assert countries.contains_xy(*np.array([[2.0, 48], [-30, 30]]).T).tolist() == [True, False]


@pytest.mark.filterwarnings("ignore:every polygon is empty")
def test_traps() -> None:
    cases = [json.loads(line) for line in (ROOT / "testdata/traps.jsonl").read_text().splitlines()]
    for wkt, group in itertools.groupby(cases, lambda case: case["wkt"]):
        points = pa.Table.from_pylist([c | {"x": float(c["x"]), "y": float(c["y"])} for c in group])
        text = pa.field("shape", pa.string(), metadata={"ARROW:extension:name": "geoarrow.wkt"})
        with polyslab.Classifier(pa.table([[wkt]], pa.schema([text])), location=True) as shape:
            got = shape.classify(points, x="x", y="y")
        assert got["location"] == points["want"], wkt


def test_geodataframe_of_polygons() -> None:
    frame = geopandas.read_file(COUNTRIES).query("continent != 'Antarctica'").to_crs(3857)
    frame["unused"] = object()
    frame["name"] = frame["name"].astype("category")
    with polyslab.Classifier(frame, keep="name") as projected:
        assert projected.classify(CITIES)["name"].to_pylist() == NAMES


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        (
            {"pick": "all", "id": True, "keep": ["name", "population"]},
            "--pick all --id --keep name,population",
        ),
        (
            {"nearest": "300km", "id": True, "prefix": "-", "workers": 1},
            "--nearest 300km --id --prefix=-",
        ),
        (
            {"where": {"continent": ["Asia", "Africa"]}, "location": True},
            "--where continent=Asia --where continent=Africa --location",
        ),
        (
            {"boundary": "exclude", "fill": "nonzero", "id": False},
            "--boundary exclude --fill nonzero",
        ),
        (
            {"scale": 0.5, "offset": (-3, 4.5), "flip_y": True, "points_crs": "same"},
            "--scale 0.5 --offset=-3,4.5 --flip-y --points-crs same",
        ),
    ],
)
def test_options_are_the_commands(options: polyslab.Options, flags: str) -> None:
    points = world(2000)
    want = pa.ipc.open_stream(command(points, COUNTRIES, *flags.split()).stdout).read_all()
    with polyslab.Classifier(COUNTRIES, **options) as classifier:
        assert classifier.classify(points).to_pydict() == want.to_pydict()


def flags_of(command: str) -> set[str]:
    usage = subprocess.check_output(["polyslab", command, "--help"], text=True)
    flags = re.findall(r"^ +(?:-\w, )?--([a-z-]+)", usage, re.MULTILINE)
    return {"points_format" if flag == "from" else flag.replace("-", "_") for flag in flags}


def test_every_flag_is_an_option() -> None:
    options = set(polyslab.Options.__annotations__)
    others = {"x", "y", "geometry", "help", "version"}  # the columns are named in each call
    assert flags_of("serve") - others == options
    others |= {"output", "to", "raw_text", "quiet", "results_only"}  # of writing a file
    assert flags_of("classify") - others == options
    assert flags_of("count") - others - options == set(polyslab.CountOptions.__annotations__)
    with pytest.raises(TypeError, match="colour"):
        polyslab.Classifier(COUNTRIES, colour="red")  # type: ignore[call-arg]
    with pytest.raises(polyslab.Error, match=r'^--pick must be one of .* but got "any"$'):
        polyslab.Classifier(COUNTRIES, pick="any")  # type: ignore[arg-type]


@pytest.mark.parametrize(
    ("path", "options"),
    [("/nowhere/zones.geojson", {}), (COUNTRIES, {"keep": "nmae"}), (COUNTRIES, {"nearest": 5})],
)
def test_bad_polygons_get_the_commands_message(path: str, options: polyslab.Options) -> None:
    with pytest.raises(polyslab.Error) as caught:
        polyslab.Classifier(path, **options)
    said = command(CITIES, path, *(f"--{name}={value}" for name, value in options.items()))
    assert said.stderr.decode().strip() == f"polyslab: {caught.value}"


def test_bad_rows_can_be_null() -> None:
    with polyslab.Classifier(COUNTRIES, bad_rows="null") as countries:
        table = countries.classify(pa.table({"wkb": [WKB[0], b"\1\2"]}))
    assert table["inside"].to_pylist() == [True, None]


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (pa.table({"a": [1.0], "b": [2.0]}), "--x"),
        (pa.table({"x": [True], "y": [2.0]}), '"x"'),
        (pa.table({"wkb": WKB * 20_000 + [b"\1\2"] + WKB * 20_000}), "row 80001"),
        (pa.table({"x": [5e5, 6e5], "y": [4e6, 5e6]}), "degrees"),
    ],
)
def test_bad_points_get_the_commands_message_and_do_no_harm(
    countries: polyslab.Classifier, points: pa.Table, words: str
) -> None:
    server, said = countries._server, command(points, COUNTRIES).stderr.decode().strip()
    for source in points, points.to_reader(7000):
        with pytest.raises(polyslab.Error, match=words) as caught:
            list(countries.classify(source))
        assert said.endswith(str(caught.value))
        assert countries.classify(CITIES)["name"].to_pylist() == NAMES
    assert countries._server is server


def test_a_stream_is_judged_as_a_whole(countries: polyslab.Classifier) -> None:
    points = pa.table({"x": [5e5, 2.35, 2.4, 2.5, 6e5], "y": [4e6, 48.86, 48, 47, 5e6]})
    got = countries.classify(points.to_reader(1)).read_all()
    assert got["inside"].to_pylist() == [False, True, True, True, False]
    with pytest.raises(polyslab.Error, match="degrees"):
        countries.classify(points.take([0, 4, 1]).to_reader(1)).read_all()

"""The map formats beside GDAL and GEOS: the same owners, attributes and points."""

import datetime
import json
import os
import shutil
import struct
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import geopandas
import numpy
import pandas
import pyarrow
import pyogrio
import pytest
import shapely

DATA = Path(os.environ["POLYSLAB_DATA"]) / "data"
SUFFIXES = {".shp", ".zip", ".gpkg", ".fgb", ".topojson"}
POINT_FILES = {"baltim.shp", "natural-earth_cities.fgb"}
PUBLIC = sorted(path for path in (DATA / "formats").rglob("*") if path.suffix in SUFFIXES)
WRITTEN = ["a.shp", "a.shp.zip", "a.gpkg", "a.fgb", "a.geojson", "a.geojsonl"]

pytestmark = pytest.mark.filterwarnings("ignore")  # GDAL remarks on the odd files that we ask for
# GDAL's own Arrow reader for FlatGeobuf crashes on a null shape.
pyogrio.set_gdal_config_options({"OGR_FLATGEOBUF_STREAM_BASE_IMPL": True})


def polyslab(*arguments: object) -> bytes:
    done = subprocess.run(["polyslab", *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def classify(*arguments: object) -> pyarrow.Table:
    stream = polyslab("classify", *arguments, "--points-crs", "same", "--to", "arrows")
    return pyarrow.ipc.open_stream(stream).read_all()


def read_with_gdal(path: Path) -> tuple[pyarrow.Table, Any]:
    """Return the attributes and the shapes."""
    with tempfile.TemporaryDirectory() as folder:
        if path.suffix == ".shp" and not path.with_suffix(".shx").exists():
            for part in path.parent.glob(path.stem + ".*"):  # GDAL must write a .shx first
                shutil.copyfile(part, Path(folder) / part.name)
            path = Path(folder) / path.name
            pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": True})
            pyogrio.read_info(path)
            pyogrio.set_gdal_config_options({"SHAPE_RESTORE_SHX": None})
        meta, table = pyogrio.read_arrow(path, encoding="latin1" if path.stem == "latin1" else None)
    column = meta["geometry_name"] or "wkb_geometry"
    return table.drop_columns(column), shapely.from_wkb(table[column].to_pylist())


def owners_by_geos(shapes: Any, xy: Any) -> list[int | None]:
    """A feature is the union of its parts, so GEOS is asked about each part alone."""
    parts, feature = shapely.get_parts(shapes, return_index=True)
    areas = shapely.get_dimensions(parts) == 2
    part, point = shapely.STRtree(shapely.points(xy)).query(parts[areas], predicate="intersects")
    owners = numpy.full(len(xy), len(shapes))
    numpy.minimum.at(owners, point, feature[areas][part])
    return [None if owner == len(shapes) else owner for owner in owners.tolist()]


def kind(column: pyarrow.ChunkedArray) -> str:
    """Name a column's type without its width or unit."""
    name = str(column.type).replace("double", "float").replace("large_", "")
    return name.split("[")[0].rstrip("0123456789")


def check_column(name: str, got: pyarrow.ChunkedArray, want: pyarrow.ChunkedArray) -> None:
    assert (name, kind(got)) == (name, kind(want))
    if kind(got) == "timestamp":  # GDAL's Arrow reader gives all of a format's times one zone
        assert got.type.tz == ("UTC" if name == "zoned" else None)
        want = want.cast(got.type)
    assert got.to_pylist() == want.to_pylist()


def check_layer(path: Path, folder: Path, loose: frozenset[str] = frozenset()) -> None:
    """Compare random points and vertices. Columns named in loose need only be there."""
    attributes, shapes = read_with_gdal(path)
    random = numpy.random.default_rng(1)
    x0, y0, x1, y1 = shapely.total_bounds(shapes)
    vertices = random.choice(shapely.get_coordinates(shapes), 1000)
    xy = numpy.vstack([random.uniform((x0, y0), (x1, y1), (4000, 2)), vertices])
    points = folder / "points.csv"
    numpy.savetxt(points, xy, "%.17g", ",", header="x,y", comments="")

    # GDAL makes up an id for a TopoJSON object that is one feature.
    names = [] if path.suffix == ".topojson" and len(shapes) == 1 else attributes.column_names
    keep = ["--keep", ",".join(names)] if names else []
    # Its Antarctica goes round the pole, which GEOS does not take it to hold.
    edges = ["--edges", "planar"] if path.name == "countries.fgb" else []
    got = classify(path, points, "--id", "--results-only", "--prefix", "_", *keep, *edges)
    owners = owners_by_geos(shapes, xy)
    assert got["_polygon"].to_pylist() == owners
    assert any(owner is not None for owner in owners[:4000])
    for name in set(names) - loose:
        check_column(name, got["_" + name], attributes[name].take(pyarrow.array(owners, "int64")))


def check_points(path: Path, folder: Path, loose: frozenset[str] = frozenset()) -> None:
    attributes, shapes = read_with_gdal(path)
    x0, y0, x1, y1 = shapely.total_bounds(shapes)
    half = shapely.Polygon([(x0, y0), (x1, y0), (x1, y1)])
    (folder / "half.wkt").write_text(shapely.to_wkt(half, rounding_precision=-1))
    half = shapely.from_wkt((folder / "half.wkt").read_text())
    got = classify(folder / "half.wkt", path)
    ours = shapely.from_wkb(got["geometry"].to_pylist())
    assert shapely.to_wkb(ours).tolist() == shapely.to_wkb(shapes).tolist()
    assert got["inside"].to_pylist() == [s if s is None else half.intersects(s) for s in shapes]
    for name in set(attributes.column_names) - loose:
        check_column(name, got[name], attributes[name])


def test_the_public_files_are_there() -> None:
    assert {path.suffix for path in PUBLIC} == SUFFIXES


@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.name)
def test_public_file(path: Path, tmp_path: Path) -> None:
    check = check_points if path.name in POINT_FILES else check_layer
    check(path, tmp_path)


def write_with_gdal(path: Path, shapes: Any, kind: str) -> frozenset[str]:
    """Write a column of each type, and return those that the format keeps only as text."""
    rows = range(len(shapes))
    start = datetime.datetime(1969, 12, 1, 6, 30, 15, 250000)

    def column(values: list[Any], arrow_type: object) -> pyarrow.Array:
        return pyarrow.array([None if i % 7 == 3 else v for i, v in enumerate(values)], arrow_type)

    times = [start + datetime.timedelta(days=i) for i in rows]
    columns = {
        "text": column([f'Łódź "{i}" 東京' for i in rows], "string"),
        "small": column([-i for i in rows], "int32"),
        "large": column([2**55 + i for i in rows], "int64"),
        "real": column([i / 8 - 3 for i in rows], "float64"),
        "flag": column([i % 2 == 0 for i in rows], "bool"),
        "day": column([time.date() for time in times], "date32"),
        "local": column(times, pyarrow.timestamp("ms")),
        "zoned": column(times, pyarrow.timestamp("ms", "UTC")),
        "shape": pyarrow.array(shapely.to_wkb(shapes), "binary"),
    }
    options = {"SPATIAL_INDEX": "NO"} if path.suffix == ".fgb" else {}  # it forbids null shapes
    table = pyarrow.table(columns)
    pyogrio.write_arrow(
        table, path, geometry_name="shape", geometry_type=kind, crs="EPSG:4326", **options
    )
    if "json" in path.suffix:
        return frozenset(["day", "local", "zoned"])
    return frozenset(["local", "zoned"] if ".shp" in path.suffixes else [])


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.parametrize("dimensions", ["", " Z"])
def test_polygons_written_by_gdal(name: str, dimensions: str, tmp_path: Path) -> None:
    shapes = geopandas.read_file(DATA / "formats/shapefile/naturalearth_lowres.shp").geometry
    shapes = shapely.force_3d(shapes.array, 5) if dimensions else shapes.array
    shapes = [None, *(shapely.multipolygons(shapely.get_parts(s)) for s in shapes), None]
    loose = write_with_gdal(tmp_path / name, shapes, "MultiPolygon" + dimensions)
    check_layer(tmp_path / name, tmp_path, loose)


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.parametrize("dimensions", ["", " Z"])
def test_points_written_by_gdal(name: str, dimensions: str, tmp_path: Path) -> None:
    rows = 17000 if not dimensions else 100  # more than one block
    shapes = shapely.points(
        numpy.random.default_rng(2).uniform(-80, 80, (rows, 2 + bool(dimensions)))
    )
    shapes[5] = None
    loose = write_with_gdal(tmp_path / name, shapes, "Point" + dimensions)
    check_points(tmp_path / name, tmp_path, loose)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg", "a.fgb"])
def test_lines_among_the_points_pass_through(name: str, tmp_path: Path) -> None:
    lines = ["LINESTRING (0 0, 1 2)", "MULTILINESTRING ((0 0, 1 1), (2 2, 3 4, 5 5))"]
    table = pyarrow.table({"shape": shapely.to_wkb(shapely.from_wkt(lines))})
    pyogrio.write_arrow(table, tmp_path / name, geometry_name="shape", geometry_type="Unknown")
    (tmp_path / "area.wkt").write_text("POLYGON ((0 0, 9 0, 0 9))")
    got = classify(tmp_path / "area.wkt", tmp_path / name, "--bad-rows", "null")
    assert sorted(shapely.to_wkt(shapely.from_wkb(got["geometry"].to_pylist()))) == lines
    assert got["inside"].null_count == 2


def square(x: float, y: float, size: float, clockwise: bool) -> list[tuple[float, float]]:
    ring = [(x, y), (x + size, y), (x + size, y + size), (x, y + size), (x, y)]
    return ring[::-1] if clockwise else ring


@pytest.mark.parametrize(
    "rings",
    [
        [square(0, 0, 6, True), square(3, 3, 6, True)],
        [square(0, 0, 9, True), square(3, 3, 2, True)],
        [square(0, 0, 9, True), square(4, 4, 7, True), square(5, 5, 2, False)],
        [
            square(0, 0, 9, True),
            square(1, 1, 1, False),
            square(4, 4, 7, True),
            square(9.5, 9.5, 1, False),
        ],
        [
            square(4, 4, 1, False),
            square(3, 3, 3, True),
            square(1, 1, 7, False),
            square(0, 0, 9, True),
        ],
        [square(0, 0, 3, True), square(5, 5, 3, False)],
        [square(0, 0, 3, False), square(5, 5, 3, False)],
        [square(0, 0, 9, False), square(3, 3, 2, False)],
    ],
    ids=[
        "shells overlap",
        "shell in a shell",
        "hole in two shells",
        "overlapping shells with holes",
        "inside out order",
        "hole beside its shell",
        "only holes",
        "hole in a hole",
    ],
)
def test_shapefile_rings(rings: list[list[tuple[float, float]]], tmp_path: Path) -> None:
    """GDAL would put the rings right when writing, so the file is written here."""
    vertices = numpy.concatenate(rings).astype("<f8")
    box = struct.pack("<4d", *vertices.min(0), *vertices.max(0))
    starts = numpy.arange(len(rings), dtype="<i4") * 5
    shape = struct.pack("<i32s2i", 5, box, len(rings), len(vertices))
    shape += starts.tobytes() + vertices.tobytes()

    def part(body: bytes) -> bytes:
        size = struct.pack(">i20xi", 9994, 50 + len(body) // 2)
        return size + struct.pack("<2i32s32x", 1000, 5, box) + body

    (tmp_path / "a.shp").write_bytes(part(struct.pack(">2i", 1, len(shape) // 2) + shape))
    (tmp_path / "a.shx").write_bytes(part(struct.pack(">2i", 50, len(shape) // 2)))
    check_layer(tmp_path / "a.shp", tmp_path)


@pytest.mark.parametrize("encoding", ["CP1251", "CP866", "ISO-8859-5", "CP932", "CP936"])
def test_shapefile_encoding_deleted_record_and_subfolder(encoding: str, tmp_path: Path) -> None:
    shapes = [shapely.box(i, 0, i + 1, 1) for i in range(3)]
    frame = geopandas.GeoDataFrame({"имя": ["Омск", "Тула", "Уфа"]}, geometry=shapes, crs=4326)
    frame.to_file(tmp_path / "a.shp", encoding=encoding)
    table = bytearray((tmp_path / "a.dbf").read_bytes())
    start, width = struct.unpack_from("<2H", table, 8)
    table[start + width] = ord("*")
    (tmp_path / "a.dbf").write_bytes(table)
    check_layer(tmp_path / "a.shp", tmp_path)

    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for suffix in "shp", "dbf", "cpg":
            archive.write(tmp_path / f"a.{suffix}", f"download/a.{suffix.upper()}")
    plain, zipped = (
        classify(tmp_path / name, tmp_path / "points.csv", "--keep", "имя")
        for name in ("a.shp", "b.zip")
    )
    assert plain == zipped


@pytest.mark.parametrize("name", ["a.gpkg", "a.fgb"])
def test_curves_are_refused_by_name_without_gdal(name: str, tmp_path: Path) -> None:
    circle = struct.pack("<BIIBII6d", 1, 10, 1, 1, 8, 3, 0, 0, 2, 0, 0, 0)
    table = pyarrow.table({"shape": [circle]})
    pyogrio.write_arrow(table, tmp_path / name, geometry_name="shape", geometry_type="Unknown")
    command = [str(shutil.which("polyslab")), "inspect", str(tmp_path / name)]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": ""})
    assert done.returncode == 1
    assert name in done.stderr and "CurvePolygon" in done.stderr


@pytest.mark.parametrize(
    ("driver", "name"), [("KML", "a.kml"), ("LIBKML", "a.kml"), ("LIBKML", "a.kmz")]
)
def test_kml_agrees_with_gdal(driver: str, name: str, tmp_path: Path) -> None:
    countries = geopandas.read_file(DATA / "formats/shapefile/naturalearth_lowres.shp")
    countries["code"] = [f"{i:03} <&> 東京" for i in range(len(countries))]
    countries["rank"] = numpy.arange(len(countries), dtype="int32")
    countries["share"] = countries["rank"] / 8
    path = tmp_path / name
    countries.to_file(path, driver=driver, layer="world")
    attributes, shapes = read_with_gdal(path)
    assert len(shapes) == len(countries)

    random = numpy.random.default_rng(3)
    vertices = random.choice(shapely.get_coordinates(shapes), 1000)
    xy = numpy.vstack([random.uniform((-180, -90), (180, 90), (4000, 2)), vertices])
    xy = xy[abs(xy[:, 0]) < 179.99]  # on the seam, lon/lat differs from GEOS's plane
    numpy.savetxt(tmp_path / "p.csv", xy, "%.17g", ",", header="x,y", comments="")
    keep = ["--keep", "name,folder,code,rank,share"]
    got = classify(path, tmp_path / "p.csv", "--id", "--prefix", "_", *keep)
    owners = owners_by_geos(shapes, xy)
    assert got["_polygon"].to_pylist() == owners
    want = attributes.take(pyarrow.array(owners, "int64"))
    for column in "Name", "code", "rank", "share":
        check_column(column, got["_" + column.lower()], want[column])
    assert set(got["_folder"].to_pylist()) == {"world", None}


@pytest.mark.parametrize(
    ("driver", "codec"),
    [(0x6A, "cp737"), (0x6B, "cp857"), (0x67, "cp861"), (0x7D, "cp1255"), (0x96, "mac_cyrillic")],
)
def test_dbase_language_driver(driver: int, codec: str, tmp_path: Path) -> None:
    letters = "".join(filter(str.isalpha, bytes(range(128, 256)).decode(codec, "ignore")))
    blank = "?" * len(letters)
    frame = geopandas.GeoDataFrame({"n": [blank]}, geometry=[shapely.Point(1, 1)], crs=4326)
    frame.to_file(tmp_path / "a.shp")
    (tmp_path / "a.cpg").unlink()
    table = bytearray((tmp_path / "a.dbf").read_bytes())
    table[29] = driver
    (tmp_path / "a.dbf").write_bytes(table.replace(blank.encode(), letters.encode(codec)))
    (tmp_path / "area.wkt").write_text("POLYGON ((0 0, 9 0, 0 9))")
    assert classify(tmp_path / "area.wkt", tmp_path / "a.shp")["n"].to_pylist() == [letters]


@pytest.mark.parametrize("name", ["naturalearth_lowres.shp", "nybb_16a.zip"])
def test_count_writes_the_shapes_as_gdal_reads_them(name: str, tmp_path: Path) -> None:
    path, out = DATA / "formats/shapefile" / name, tmp_path / "out.geojson"
    (tmp_path / "p.csv").write_text("lon,lat\n-73.98,40.75\n0,0\n")
    polyslab("count", path, tmp_path / "p.csv", "-o", out)
    got, want = geopandas.read_file(out), geopandas.read_file(path)
    assert got.crs.equals(want.crs, ignore_axis_order=True)
    assert got["count"].sum() == 2 and got.geometry.iloc[-1] is None
    assert got.geometry[:-1].normalize().geom_equals_exact(want.geometry.normalize(), 0).all()
    assert all(part.exterior.is_ccw for part in shapely.get_parts(got.geometry[:-1]))


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg"])
def test_points_come_out_as_geojson(name: str, tmp_path: Path) -> None:
    cities = geopandas.read_file(DATA / "formats/geoarrow/natural-earth_cities.fgb").to_crs(3857)
    cities.to_file(tmp_path / name)
    countries = DATA / "formats/shapefile/naturalearth_lowres.shp"
    polyslab("classify", countries, tmp_path / name, "--keep", "name", "-o", tmp_path / "b.geojson")
    json.loads((tmp_path / "b.geojson").read_text(), parse_constant=pytest.fail)
    got, want = geopandas.read_file(tmp_path / "b.geojson"), geopandas.read_file(tmp_path / name)
    assert got.crs == want.crs
    pandas.testing.assert_frame_equal(got[want.columns], want)
    assert got.set_index("name").polygon_name["Paris"] == "France"

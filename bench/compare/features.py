"""Generated features, written in every format by tools other than polyslab."""

import functools
import gzip
import json
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import geopandas
import numpy
import polars
import pyarrow
import pyogrio
import shapely

from timing import DEFAULT_CACHE, Job, Timing, cached, command, shared_data

CACHE = DEFAULT_CACHE / "features"


def real(name: str) -> Any:
    with gzip.open(shared_data() / "poly" / f"{name}.geojson.gz") as file:
        return shapely.get_parts(shapely.from_geojson(file.read()))


def points(count: int) -> Any:
    return shapely.points(numpy.random.default_rng(1).uniform(-80, 80, (count, 2)))


def squares(count: int) -> Any:
    return shapely.buffer(points(count), 0.01, quad_segs=1)


def ring(vertices: int) -> Any:
    angles = numpy.linspace(0, 2 * numpy.pi, vertices, endpoint=False)
    return shapely.polygons([50 * numpy.column_stack([numpy.cos(angles), numpy.sin(angles)])])


@functools.lru_cache(maxsize=1)
def table_of(make: Callable[[Any], Any], size: object) -> pyarrow.Table:
    """Three attributes, and the shapes as WKB."""
    shapes = make(size)
    numbers = numpy.arange(len(shapes))
    columns = {"name": [f"feature {i}" for i in numbers], "number": numbers, "share": numbers / 7}
    return pyarrow.table({**columns, "shape": shapely.to_wkb(shapes)})


def shapes_of(table: pyarrow.Table) -> Any:
    return shapely.from_wkb(table["shape"].to_numpy())


def holds_points(table: pyarrow.Table) -> bool:
    return bool(shapes_of(table[:1])[0].geom_type == "Point")


def write_with_gdal(path: Path, table: pyarrow.Table) -> None:
    kind = "Point" if holds_points(table) else "Unknown"
    pyogrio.write_arrow(table, path, geometry_name="shape", geometry_type=kind, crs="EPSG:4326")


def write_with_geopandas(path: Path, table: pyarrow.Table) -> None:
    frame = table.drop_columns("shape").to_pandas()
    frame = geopandas.GeoDataFrame(frame, geometry=shapes_of(table), crs="EPSG:4326")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of pyarrow's names
        (frame.to_parquet if path.suffix == ".parquet" else frame.to_feather)(path)


def write_text(path: Path, table: pyarrow.Table) -> None:
    """Points get two columns, and other shapes one of WKT."""
    frame, shapes = polars.DataFrame(table.drop_columns("shape")), shapes_of(table)
    if holds_points(table):
        frame = frame.with_columns(lon=shapely.get_x(shapes), lat=shapely.get_y(shapes))
    else:
        frame = frame.with_columns(wkt=polars.Series(shapely.to_wkt(shapes, -1).tolist()))
    with pyarrow.output_stream(path) as file:  # which compresses as the name says
        if path.suffix == ".jsonl":
            frame.write_ndjson(file)
        elif path.suffix == ".wkt":
            frame.select("wkt").write_csv(file, include_header=False, quote_style="never")
        else:
            frame.write_csv(file, separator="\t" if path.suffix == ".tsv" else ",")


def write_topology(path: Path, table: pyarrow.Table) -> None:
    """Write each ring as one quantized arc, since GDAL cannot write TopoJSON."""
    arcs: list[Any] = []

    def arc(ring: Any) -> list[int]:
        grid = numpy.rint(shapely.get_coordinates(ring) * 1e6).astype(int)
        arcs.append(numpy.diff(grid, axis=0, prepend=0).tolist())
        return [len(arcs) - 1]

    geometries = [
        {
            "type": "MultiPolygon",
            "properties": {"name": f"feature {i}"},
            "arcs": [[arc(r) for r in shapely.get_rings(p)] for p in shapely.get_parts(shape)],
        }
        for i, shape in enumerate(shapes_of(table))
    ]
    topology = {
        "type": "Topology",
        "transform": {"scale": [1e-6, 1e-6], "translate": [0, 0]},
        "objects": {"a": {"type": "GeometryCollection", "geometries": geometries}},
        "arcs": arcs,
    }
    path.write_text(json.dumps(topology, separators=(",", ":")))


def write_level(path: Path, table: pyarrow.Table) -> None:
    """Write polygons of one ring as a Tiled map or a drawing."""
    rings = [shapely.get_coordinates(shape)[:-1].tolist() for shape in shapes_of(table)]
    lists = (" ".join(f"{x},{y}" for x, y in ring) for ring in rings)
    if path.suffix == ".svg":
        body = "\n".join(f'<path id="p{i}" d="M {text} Z"/>' for i, text in enumerate(lists))
        path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>')
    elif path.suffix == ".tmx":
        body = "\n".join(
            f'<object id="{i + 1}" name="p{i}" x="0" y="0"><polygon points="{text}"/></object>'
            for i, text in enumerate(lists)
        )
        path.write_text(f'<map orientation="orthogonal"><objectgroup>{body}</objectgroup></map>')
    else:
        objects = [
            {"id": i + 1, "name": f"p{i}", "x": 0, "y": 0}
            | {"polygon": [{"x": x, "y": y} for x, y in ring]}
            for i, ring in enumerate(rings)
        ]
        layers = [{"type": "objectgroup", "objects": objects}]
        path.write_text(json.dumps({"type": "map", "orientation": "orthogonal", "layers": layers}))


WRITERS = {
    **dict.fromkeys(["geojson", "geojsonl", "shp", "shp.zip", "gpkg", "fgb"], write_with_gdal),
    **dict.fromkeys(["parquet", "arrow"], write_with_geopandas),
    **dict.fromkeys(["csv", "csv.gz", "csv.zst", "tsv", "jsonl", "wkt"], write_text),
    **dict.fromkeys(["tmx", "tmj", "svg"], write_level),
    "topojson": write_topology,
}


def file_of(make: Callable[[Any], Any], size: object, suffix: str) -> Path:
    """Return a file of make(size). It has a folder to itself, since a Shapefile is several."""

    def write(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        WRITERS[suffix](folder / f"a.{suffix}", table_of(make, size))

    return cached(CACHE / f"{make.__name__}-{size}-{suffix}", write) / f"a.{suffix}"


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in path.parent.iterdir()) / 1e6


def reading_polygons(path: Path) -> Job:
    """The time that `polyslab bench` reports for reading, within its process."""

    def run() -> Timing:
        little = ["--points", "1", "--runs", "3", "--method", "slabs"]
        report = subprocess.check_output(["polyslab", "bench", path, "--json", *little])
        return Timing(json.loads(report)["read_polygons_ms"] / 1000)

    return run


def classifying(path: Path, to: str = "arrows") -> Job:
    """A whole command, which writes every column of the points to standard output."""
    area = cached(CACHE / "area.wkt", lambda p: p.write_text("POLYGON((0 0,9 0,0 9))"))
    return command("polyslab", "classify", area, path, "--to", to)

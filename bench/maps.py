"""Time each map reader beside GDAL, through pyogrio, on files that GDAL wrote.

For polygons our time is the reading that `polyslab bench` reports, in a new
process. For points it is a whole command, which also classifies them and writes
every column. GDAL's times are calls in a running process: pyogrio's default
reader, which gives NumPy arrays, and its Arrow reader. Neither parses the WKB.
"""

import argparse
import functools
import gzip
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import pyarrow
import pyogrio
import shapely

from timing import (
    DEFAULT_CACHE,
    Timing,
    cached,
    call,
    command,
    interleave,
    print_table,
    shared_data,
)

SUFFIXES = ["geojson", "shp", "shp.zip", "gpkg", "fgb"]


def real(name: str) -> Any:
    with gzip.open(shared_data() / "poly" / f"{name}.geojson.gz") as file:
        return shapely.get_parts(shapely.from_geojson(file.read()))


def spots(count: int) -> Any:
    return shapely.points(numpy.random.default_rng(1).uniform(-80, 80, (count, 2)))


def one_ring(vertices: int) -> Any:
    angles = numpy.linspace(0, 2 * numpy.pi, vertices, endpoint=False)
    return shapely.polygons([50 * numpy.column_stack([numpy.cos(angles), numpy.sin(angles)])])


def write_topology(path: Path, shapes: Any) -> None:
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
        for i, shape in enumerate(shapes)
    ]
    topology = {
        "type": "Topology",
        "transform": {"scale": [1e-6, 1e-6], "translate": [0, 0]},
        "objects": {"a": {"type": "GeometryCollection", "geometries": geometries}},
        "arcs": arcs,
    }
    path.write_text(json.dumps(topology, separators=(",", ":")))


def write(folder: Path, suffix: str, make: Any) -> None:
    """Write into a folder, since a Shapefile is several files."""
    folder.mkdir(exist_ok=True)
    path, shapes = folder / f"a.{suffix}", make()
    if suffix == "topojson":
        return write_topology(path, shapes)
    numbers = numpy.arange(len(shapes))
    columns = {"name": [f"feature {i}" for i in numbers], "number": numbers, "share": numbers / 7}
    table = pyarrow.table({**columns, "shape": shapely.to_wkb(shapes)})
    kind = "Point" if shapes[0].geom_type == "Point" else "Unknown"
    pyogrio.write_arrow(table, path, geometry_name="shape", geometry_type=kind, crs="EPSG:4326")


def read_polygons(path: Path) -> Timing:
    little = ["--points", "1", "--runs", "3", "--method", "slabs"]
    report = subprocess.check_output(["polyslab", "bench", path, "--json", *little])
    return Timing(json.loads(report)["read_polygons_ms"] / 1000)


def rows(options: argparse.Namespace) -> Iterator[list[object]]:
    area = cached(options.cache / "area.wkt", lambda p: p.write_text("POLYGON((0 0,9 0,0 9))"))
    count = options.rows
    sets = {
        "countries": (lambda: real("countries"), SUFFIXES),
        "tracts": (lambda: real("tracts"), [*SUFFIXES, "topojson"]),
        f"{count // 4}-squares": (
            lambda: shapely.buffer(spots(count // 4), 0.01, quad_segs=1),
            SUFFIXES,
        ),
        f"ring-of-{count}": (lambda: one_ring(count), ["geojson"]),
        f"{count}-points": (lambda: spots(count), SUFFIXES),
    }
    for name, (make, suffixes) in sets.items():
        for suffix in suffixes:
            writer = functools.partial(write, suffix=suffix, make=make)
            folder = cached(options.cache / f"{name}-{suffix}", writer)
            path = folder / f"a.{suffix}"
            classify = command("polyslab", "classify", area, path, "--to", "arrows")
            jobs = [
                classify if name.endswith("points") else functools.partial(read_polygons, path),
                call(functools.partial(pyogrio.raw.read, path)),
                call(functools.partial(pyogrio.read_arrow, path)),
            ]
            ours, default, arrow = (t.seconds for t in interleave(jobs, options.runs, False))
            size = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
            yield [name, suffix, size, size / ours, ours, default, arrow]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="points, and a ring's vertices")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE / "maps")
    pyogrio.set_gdal_config_options({"OGR_GEOJSON_MAX_OBJ_SIZE": 0})
    header = ["Features", "Format", "MB", "Our MB/s", "Ours, s", "pyogrio, s", "Its Arrow, s"]
    print_table(header, rows(parser.parse_args()))


if __name__ == "__main__":
    main()

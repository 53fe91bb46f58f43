"""Real readers read the CSV and JSON Lines that polyslab writes, and it reads theirs."""

import csv
import datetime
import decimal
import json
import math
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import pytest
import shapely

DATA = Path(os.environ["POLYSLAB_DATA"]) / "data"
AREA = "POLYGON ((0 0, 35 0, 35 35, 0 35, 0 0))"
NOTES = ["plain", "a,b", 'say "hi"', "two\nlines", "tab\there", " é 😀 ", "\\", "1,2,3\n4,5,6"]

Rows = list[dict[str, Any]]


def classify(points: Path, out: Path, *flags: str, polygons: Path | None = None) -> Path:
    if polygons is None:
        polygons = out.with_name("area.wkt")
        polygons.write_text(AREA)
    subprocess.run(["polyslab", "classify", polygons, points, "-o", out, *flags], check=True)
    return out


def separator(path: Path) -> str:
    return "\t" if path.suffix == ".tsv" else ","


def with_pyarrow(path: Path) -> pa.Table:
    if path.suffix == ".jsonl":
        return pyarrow.json.read_json(path)
    options = pyarrow.csv.ParseOptions(delimiter=separator(path), newlines_in_values=True)
    return pyarrow.csv.read_csv(path, parse_options=options)


def with_polars(path: Path) -> pa.Table:
    if path.suffix == ".jsonl":
        return pl.read_ndjson(path).to_arrow()
    return pl.read_csv(path, separator=separator(path)).to_arrow()


def with_duckdb(path: Path) -> pa.Table:
    return pa.table(duckdb.sql(f"from '{path}'"))


READERS = [with_pyarrow, with_polars, with_duckdb]
WRITERS: dict[str, Callable[[pa.Table, Path], object]] = {
    "pyarrow.parquet": pq.write_table,
    "pyarrow.csv": pyarrow.csv.write_csv,
    "pandas.csv": lambda table, path: table.to_pandas().to_csv(path, index=False),
    "polars.tsv": lambda table, path: pl.DataFrame(table).write_csv(path, separator="\t"),
    "polars.jsonl": lambda table, path: pl.DataFrame(table).write_ndjson(path),
    "duckdb.csv": lambda table, path: duckdb.from_arrow(table).write_csv(str(path)),
}


@pytest.fixture(scope="module")
def points() -> pa.Table:
    """Enough rows for several blocks, with numbers of every length."""
    random, n = np.random.default_rng(1), 40_000
    x = random.normal(20, 20, n) * 10.0 ** random.integers(-7, 1, n)
    y = pa.array(random.normal(20, 20, n).round(3), mask=random.random(n) < 0.05)
    return pa.table({"note": random.choice(NOTES, n), "x": x, "y": y})


def with_answers(points: pa.Table) -> pa.Table:
    x, y = points["x"].to_numpy(), points["y"].to_numpy()
    inside = shapely.intersects_xy(shapely.from_wkt(AREA), x, y)
    return points.append_column("inside", pa.array(inside, mask=np.isnan(y)))


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_value_survives(tmp_path: Path, points: pa.Table, writer: str, kind: str) -> None:
    WRITERS[writer](points, tmp_path / writer)
    out, want = classify(tmp_path / writer, tmp_path / f"out.{kind}"), with_answers(points)
    for read in READERS:
        assert read(out).cast(want.schema).equals(want), read.__name__


def test_results_alone_keep_their_null_rows(tmp_path: Path, points: pa.Table) -> None:
    pq.write_table(points, tmp_path / "in.parquet")
    out = classify(tmp_path / "in.parquet", tmp_path / "out.csv", "--results-only")
    want = with_answers(points)["inside"].to_pylist()
    assert len(pd.read_csv(out)) == len(want)
    assert pl.read_csv(out, null_values="")["inside"].to_list() == want
    for read in with_pyarrow, with_duckdb:
        assert read(out)["inside"].to_pylist() == want, read.__name__


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_dialect_is_kept(tmp_path: Path, encoding: str) -> None:
    frame = pd.DataFrame({"café": ["é;", "b"], "x": [1.5, 40.25], "y": [2.125, 3.0]})
    dialect: dict[str, Any] = {"sep": ";", "decimal": ",", "encoding": encoding}
    frame.to_csv(tmp_path / "in.csv", index=False, lineterminator="\r\n", **dialect)
    out = classify(tmp_path / "in.csv", tmp_path / "out.csv")
    assert pd.read_csv(out, **dialect).equals(frame.assign(inside=[True, False]))


def test_csv_columns_stay_text(tmp_path: Path) -> None:
    (tmp_path / "in.csv").write_bytes(b'code,name,x,y\n007,caf\xe9,1,2\n,"",NA,2\n')
    out = classify(tmp_path / "in.csv", tmp_path / "out.parquet", "--encoding", "latin1")
    assert pq.read_table(out).to_pylist() == [
        {"code": "007", "name": "café", "x": 1.0, "y": 2.0, "inside": True},
        {"code": None, "name": "", "x": None, "y": 2.0, "inside": None},
    ]


def test_json_fields_that_come_late_are_kept(tmp_path: Path) -> None:
    first: Rows = [{"id": 2**62 + i, "pos": {"x": 1, "y": 2}, "n": 1} for i in range(30_000)]
    last: Rows = [{"n": 0.5, "pos": {"y": 2, "x": 50, "z": [1]}, "id": 1}] * 30_000
    last.append({"late": 2**70})
    (tmp_path / "in").mkdir()
    for name, rows in ("a", first), ("b", last):
        (tmp_path / "in" / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    out = classify(tmp_path / "in", tmp_path / "out.parquet", "--x", "pos.x", "--y", "pos.y")
    got = pq.read_table(out).to_pylist()
    position = {"x": 1.0, "y": 2.0, "z": None}
    assert got[1] == {"id": 2**62 + 1, "pos": position, "n": 1.0, "late": None, "inside": True}
    assert got[-2] == {**last[0], "late": None, "inside": False}
    assert got[-1] == {"id": None, "pos": None, "n": None, "late": str(2**70), "inside": None}


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_duckdb_reads_typed_values_back(tmp_path: Path, kind: str) -> None:
    moment = datetime.datetime(1969, 7, 20, 20, 17, 40, 123456, tzinfo=datetime.UTC)
    typed = {
        "x": (1.0, "double"),
        "y": (2.0, "double"),
        "price": (decimal.Decimal("-0.050"), "decimal(9, 3)"),
        "day": (moment.date(), "date"),
        "clock": (moment.time(), "time"),
        "naive": (moment.replace(tzinfo=None), "timestamp"),
        "zoned": (moment, "timestamptz"),
        "numbers": ([1, None], "int[]"),
        "pair": ({"a": 1, "b": "c"}, "struct(a int, b text)"),
    }
    want = {name: value for name, (value, _) in typed.items()}
    pq.write_table(pa.Table.from_pylist([want]), tmp_path / "in.parquet")
    out = classify(tmp_path / "in.parquet", tmp_path / f"out.{kind}")
    columns = {name: sql for name, (_, sql) in typed.items()} | {"inside": "bool"}
    read = "read_csv" if kind == "csv" else "read_ndjson"
    got = pa.table(duckdb.sql(f"from {read}('{out}', columns = {columns})"))
    assert got.to_pylist() == [want | {"inside": True}]


def listed(path: Path) -> list[Any]:
    """The shapes in a file's column of WKT, in which a blank line is a null."""
    with path.open(newline="") as file:
        rows = list(csv.reader(file, delimiter=separator(path)))[1:]
    return [shapely.from_wkt(row[-1]) if row and row[-1] else None for row in rows]


def shared(kind: str) -> list[Path]:
    found = [p for p in sorted((DATA / "formats").rglob("*.[ct]sv")) if kind in p.name]
    assert found, f"no text files of {kind}s in {DATA}"
    return found


@pytest.mark.parametrize("path", shared("point"), ids=lambda path: path.name)
def test_shared_points_give_the_listed_coordinates(tmp_path: Path, path: Path) -> None:
    shapes = [None if shape is None or shape.is_empty else shape for shape in listed(path)]
    # Each point has a polygon that reaches only to the floats beside it.
    boxes = [
        shapely.box(*(math.nextafter(v, to) for to in (-math.inf, math.inf) for v in (p.x, p.y)))
        for p in filter(None, shapes)
    ]
    features = [{"type": "Feature", "geometry": box.__geo_interface__} for box in boxes]
    polygons = tmp_path / "boxes.geojson"
    polygons.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    out = classify(path, tmp_path / "out.parquet", "--id", polygons=polygons)
    owners = iter(range(len(boxes)))
    want = [None if shape is None else next(owners) for shape in shapes]
    assert pq.read_table(out)["polygon"].to_pylist() == want


@pytest.mark.parametrize("path", shared("polygon"), ids=lambda path: path.name)
def test_shared_polygons_give_the_owners_of_geos(tmp_path: Path, path: Path) -> None:
    x, y = (axis.ravel() for axis in np.mgrid[0:50, 0:50])
    pl.DataFrame({"x": x, "y": y}).write_csv(tmp_path / "grid.csv")
    out = classify(tmp_path / "grid.csv", tmp_path / "out.csv", "--id", polygons=path)
    matches = np.array([shapely.intersects_xy(shape, x, y) for shape in listed(path)])
    want = [int(column.argmax()) if column.any() else None for column in matches.T]
    assert with_pyarrow(out)["polygon"].to_pylist() == want

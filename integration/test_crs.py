"""Coordinate systems through the command, against the real PROJ, GDAL and GEOS."""

import gzip
import io
import json
import os
import re
import subprocess
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj._crs import CoordinateOperation
from pyproj.crs import BoundCRS
from pyproj.database import query_crs_info
from pyproj.enums import PJType
from pyproj.exceptions import CRSError, ProjError

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ["POLYSLAB_DATA"]) / "data"
PICKUPS = DATA / "points" / "nyc-pickups.parquet"
Floats = NDArray[np.float64]


def polyslab(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["polyslab", *map(str, arguments)], capture_output=True, text=True, check=False
    )


def classify(*arguments: object) -> pd.DataFrame:
    done = polyslab("classify", *arguments, "--id", "--results-only", "--to", "csv")
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), skip_blank_lines=False)


def owners(*arguments: object) -> list[int]:
    return [int(owner) for owner in classify(*arguments)["polygon"].fillna(-1)]


def refusal(folder: Path, *arguments: object) -> str:
    output = folder / "out.csv"
    done = polyslab("classify", *arguments, "-o", output)
    assert done.returncode != 0
    assert not output.exists()
    return done.stderr


def write_points(path: Path, **columns: object) -> Path:
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def assert_lands_within(
    folder: Path, reach: float, given: Floats, want: Floats, source: str, target: str
) -> None:
    """Put a tiny square around each of PROJ's answers, and see that each point falls in its own."""
    squares = shapely.box(*(want - reach), *(want + reach))
    polygons = write_points(
        folder / "squares.csv", wkt=shapely.to_wkt(squares, rounding_precision=-1)
    )
    points = write_points(folder / "points.csv", x=given[0], y=given[1])
    assert owners(polygons, points, "--points-crs", source, "--polygons-crs", target) == list(
        range(len(squares))
    )


def assert_agrees(
    folder: Path, geographic: CRS, crs: CRS, spellings: list[str], transformer: Transformer
) -> None:
    assert crs.area_of_use
    west, south, east, north = crs.area_of_use.bounds
    random = np.random.default_rng(1)
    lonlat = np.array(
        [random.uniform(west, east + 360 * (east < west), 20), random.uniform(south, north, 20)]
    )
    lonlat[0] = (lonlat[0] + 180) % 360 - 180
    there = np.array(transformer.transform(*lonlat))
    back = np.array(transformer.transform(there[0], there[1], direction="INVERSE"))
    metres = 0.007  # so that a square's corner is under 1 cm from its centre
    for spelling in spellings:
        reach = metres / crs.axis_info[0].unit_conversion_factor
        assert_lands_within(folder, reach, lonlat, there, geographic.to_wkt(), spelling)
        assert_lands_within(folder, metres / 111_700, there, back, spelling, geographic.to_wkt())


# One system for each projection.
@pytest.mark.parametrize(
    "code", [32618, 2263, 5070, 3035, 3857, 3395, 3031, 28992, 2056, 3375, 5514, 3068]
)
def test_each_spelling_agrees_with_proj_within_a_centimetre(code: int, tmp_path: Path) -> None:
    crs = CRS(code)
    base = crs.geodetic_crs
    assert base
    spellings = [
        f"EPSG:{code}",
        crs.to_wkt("WKT1_ESRI"),
        crs.to_wkt("WKT1_GDAL"),
        crs.to_wkt(),
        crs.to_json(),
    ]
    assert_agrees(tmp_path, base, crs, spellings, Transformer.from_crs(base, crs, always_xy=True))


@pytest.mark.parametrize(("code", "operation"), [(27700, 1314), (31370, 15929)])
def test_datum_shifts_are_epsg_operations(code: int, operation: int, tmp_path: Path) -> None:
    crs = CRS(code)
    bound = BoundCRS(crs, CRS(4326), CoordinateOperation.from_epsg(operation))
    transformer = Transformer.from_crs(4326, bound, always_xy=True)
    assert_agrees(
        tmp_path,
        CRS(4326),
        crs,
        [f"EPSG:{code}", crs.to_wkt("WKT1_ESRI"), bound.to_wkt()],
        transformer,
    )


@dataclass
class Trial:
    """PROJ's answers for a few points of one system's area."""

    code: str
    crs: CRS
    lonlat: Floats
    there: Floats
    back: Floats


@cache
def datums_taken_for_wgs84() -> set[str]:
    table = (ROOT / "internal/crs/table/datums.tsv").read_text(encoding="utf-8")
    return set(re.findall(r"\t=\t([^\t]*)", table))


@cache
def shift_to(base: str) -> Transformer | None:
    with suppress(ProjError):
        return Transformer.from_crs(4326, base, always_xy=True, allow_ballpark=False)
    return None


def covers(shift: Transformer, lon: float, lat: float) -> bool:
    """Tell whether PROJ has an operation meant for a place, since it will use any."""
    shift.transform(lon, lat)
    area = shift.area_of_use or shift.get_last_used_operation().area_of_use
    assert area
    return area.south <= lat <= area.north and (lon - area.west) % 360 <= (
        (area.east - area.west) % 360 or 360
    )


def trial(code: str, crs: CRS) -> Trial | None:
    """Return None if PROJ does not reach the system from WGS 84 without grids."""
    base = crs.geodetic_crs
    assert base and base.datum and crs.area_of_use
    west, south, east, north = crs.area_of_use.bounds
    steps = np.array([0.1, 0.47, 0.9])
    lon = (west + steps * ((east - west) % 360 or 360) + 180) % 360 - 180
    lonlat = np.array([lon, south + steps * (north - south)])
    try:
        project = Transformer.from_crs(base, crs, always_xy=True)
    except ProjError:
        return None
    if base.datum.name.removesuffix(" ensemble") in datums_taken_for_wgs84():
        there = np.array(project.transform(*lonlat))
        return Trial(code, crs, lonlat, there, lonlat)
    shift = shift_to(f"EPSG:{base.to_json_dict()['id']['code']}")
    if shift is None:
        return None
    lonlat = lonlat[:, [covers(shift, *point) for point in lonlat.T]]
    if lonlat.size == 0:
        return None
    shifted = shift.transform(*lonlat.tolist())
    there = np.array(project.transform(*shifted))
    back = np.array(shift.transform(shifted[0], shifted[1], direction="INVERSE"))
    return Trial(code, crs, lonlat, there, back)


def ask(questions: list[dict[str, object]]) -> list[dict[str, Any]]:
    done = subprocess.run(
        ["go", "run", "./internal/crs/testdata/transform"],
        input="\n".join(map(json.dumps, questions)),
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def question(source: str, target: str, given: Floats, want: Floats) -> dict[str, object]:
    corners = (*want.min(axis=1), *want.max(axis=1))
    extent = dict(zip(("MinX", "MinY", "MaxX", "MaxY"), corners, strict=True))
    return {"From": source, "To": target, "Extent": extent, "X": [*given[0]], "Y": [*given[1]]}


@pytest.fixture(scope="module")
def projected() -> dict[str, CRS]:
    codes = [f"EPSG:{info.code}" for info in query_crs_info("EPSG", [PJType.PROJECTED_CRS])]
    return {code: CRS(code) for code in codes}


def test_every_projected_system_agrees_with_proj(projected: dict[str, CRS]) -> None:
    trials = [t for code, crs in projected.items() if (t := trial(code, crs))]
    answers = ask(
        [question("EPSG:4326", t.code, t.lonlat, t.there) for t in trials]
        + [question(t.code, "EPSG:4326", t.there, t.back) for t in trials]
    )
    refusals: Counter[str] = Counter()
    metres = {}
    for t, there, back in zip(trials, answers, answers[len(trials) :], strict=False):
        if refusal := there["Refusal"] or back["Refusal"]:
            refusals[refusal.split("): ")[-1].split(";")[0]] += 1
            continue
        off = np.hypot(*([there["X"], there["Y"]] - t.there))
        east, north = [back["X"], back["Y"]] - t.back
        metres[t.code] = max(
            off.max() * t.crs.axis_info[0].unit_conversion_factor,
            np.hypot(east * np.cos(np.radians(t.back[1])), north).max() * 111_700,
        )
    print(f"{len(projected)} systems, {len(trials)} reached by PROJ, {len(metres)} accepted")
    print(f"the worst is {max(metres.values()):.4f} m off; refused: {refusals.most_common(5)}")
    assert {code: off for code, off in metres.items() if not off < 0.01} == {}
    assert len(metres) >= 0.95 * len(trials) > 4000


def test_every_projected_system_equals_its_own_prj(projected: dict[str, CRS]) -> None:
    texts = {}
    for code, crs in projected.items():
        with suppress(CRSError):
            texts[code] = crs.to_wkt("WKT1_ESRI")
    answers = ask([{"To": code, "Spellings": [text]} for code, text in texts.items()])
    assert len(answers) > 5000
    assert [code for code, a in zip(texts, answers, strict=True) if not a["Equal"][0]] == []


@pytest.fixture(scope="module")
def zones() -> gpd.GeoDataFrame:
    with gzip.open(DATA / "poly" / "taxi-zones.geojson.gz") as file:
        return gpd.read_file(io.BytesIO(file.read())).set_crs(2263, allow_override=True)


@pytest.fixture(scope="module")
def zipped(zones: gpd.GeoDataFrame, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("zones")
    zones.to_file(folder / "zones.shp")
    with zipfile.ZipFile(folder / "taxi_zones.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for part in folder.glob("zones.*"):
            archive.write(part, f"taxi_zones/{part.name}")
    return folder / "taxi_zones.zip"


def test_taxi_zones_in_feet_give_the_owners_of_pyproj_and_geos(
    zones: gpd.GeoDataFrame, zipped: Path, tmp_path: Path
) -> None:
    pickups = pd.read_parquet(PICKUPS)
    x, y = Transformer.from_crs(4326, 2263, always_xy=True).transform(pickups["x"], pickups["y"])
    polygon, point = shapely.STRtree(shapely.points(x, y)).query(
        zones.geometry.values, predicate="intersects"
    )
    want = pd.Series(polygon).groupby(point).min().reindex(range(len(x)), fill_value=-1).tolist()
    assert sum(owner >= 0 for owner in want) > 290_000
    assert owners(zipped, PICKUPS, "--points-crs", "EPSG:4326") == want

    pickups.rename(columns={"x": "pickup_longitude", "y": "pickup_latitude"}).to_parquet(
        tmp_path / "named.parquet"
    )
    assert owners(zipped, tmp_path / "named.parquet") == want


def test_taxi_zones_against_undeclared_degrees_fail(zipped: Path, tmp_path: Path) -> None:
    message = refusal(tmp_path, zipped, PICKUPS)
    assert re.search(r"points: x -\d.*polygons: x 913.*look like degrees.*--points-crs", message), (
        message
    )
    assert set(owners(zipped, PICKUPS, "--points-crs", "same")) == {-1}


@pytest.mark.parametrize(
    "polygon_file", ["zones.gpkg", "zones.fgb", "zones.shp", "zones.geojson", "zones.parquet"]
)
@pytest.mark.parametrize(
    "point_file", ["points.gpkg", "points.fgb", "points.shp", "points.parquet"]
)
def test_files_declare_their_own_systems(
    zones: gpd.GeoDataFrame, polygon_file: str, point_file: str, tmp_path: Path
) -> None:
    few = zones[:12]
    for frame, name in (
        (few, polygon_file),
        (gpd.GeoDataFrame(geometry=few.representative_point().to_crs(32618)), point_file),
    ):
        if name.endswith(".parquet"):
            frame.to_parquet(tmp_path / name)
        else:  # FlatGeobuf's index would reorder the features.
            frame.to_file(
                tmp_path / name, **({"SPATIAL_INDEX": "NO"} if name.endswith(".fgb") else {})
            )
    assert owners(tmp_path / polygon_file, tmp_path / point_file) == list(range(12))


def test_longitudes_latitudes_and_poles(zipped: Path, tmp_path: Path) -> None:
    points = write_points(
        tmp_path / "p.csv",
        lon=[-73.9855, 286.0145, -73.9855, 0, 106.0145],
        lat=[40.758, 40.758, 91, -90, -40.758],
    )
    result = classify(zipped, points)
    assert result["inside"].fillna("null").tolist() == [True, True, "null", False, False]
    assert result["polygon"][0] == result["polygon"][1]


def test_refusals_name_the_cause_and_the_flag(
    zones: gpd.GeoDataFrame, zipped: Path, tmp_path: Path
) -> None:
    named = write_points(tmp_path / "named.csv", lon=[-73.9855], lat=[40.758])
    swapped = write_points(tmp_path / "swapped.csv", x=[40.758], y=[-73.9855])
    unknown = write_points(tmp_path / "unknown.csv", wkt=zones.geometry[:3].to_wkt())
    for arguments, pattern in [
        ((zipped, named, "--x", "lat", "--y", "lon"), '--x is "lat" and --y is "lon"'),
        ((zipped, swapped, "--points-crs", "EPSG:4326"), "look swapped"),
        ((unknown, named), "cannot be degrees.*--polygons-crs"),
        (
            (zipped, named, "--points-crs", "EPSG:4044"),
            "Everest.*Long_Island.*no shift is known.*--points-crs",
        ),
        ((unknown, named, "--polygons-crs", "EPSG:27200"), "WGS 84.*Map Grid.*not supported"),
    ]:
        message = refusal(tmp_path, *arguments)
        assert re.search(pattern, message), message
    assert owners(zipped, write_points(tmp_path / "paris.csv", lon=[2.35], lat=[48.86])) == [-1]

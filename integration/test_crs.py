"""Coordinate systems through the command, against the real PROJ, GDAL and GEOS."""

import gzip
import io
import os
import re
import subprocess
import zipfile
from pathlib import Path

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

DATA = Path(os.environ["POLYSLAB_DATA"]) / "data"
PICKUPS = DATA / "points" / "nyc-pickups.parquet"
METHODS = re.compile(
    r"Transverse Mercator( \(South.*)?|Lambert Conic Conformal \(\dSP\)|Albers Equal Area"
    r"|Lambert Azimuthal Equal Area|Popular Visualisation Pseudo Mercator"
)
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


def sample_of_codes() -> list[int]:
    """Take a few systems of each method, from across the register."""
    by_method: dict[str, list[int]] = {}
    for info in query_crs_info("EPSG", [PJType.PROJECTED_CRS]):
        if METHODS.fullmatch(info.projection_method_name or "") and not re.search(
            r"\((Paris|Ferro|[A-Z][a-z]+)\) /", info.name
        ):
            by_method.setdefault(info.projection_method_name or "", []).append(int(info.code))
    return sorted(
        {2263, 3035, 3857, 5070}
        | {c for codes in by_method.values() for c in codes[:: len(codes) // 6 + 1]}
    )


@pytest.mark.parametrize("code", sample_of_codes())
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


@pytest.mark.parametrize(
    ("code", "operation"), [(27700, 1314), (26718, 1173), (31370, 15929), (23031, 1133)]
)
def test_datum_shifts_are_the_documented_operations(
    code: int, operation: int, tmp_path: Path
) -> None:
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
            (zipped, named, "--points-crs", "EPSG:4301"),
            "Tokyo.*Long_Island.*no shift is known.*--points-crs",
        ),
        ((unknown, named, "--polygons-crs", "EPSG:2056"), "WGS 84.*LV95.*not supported"),
    ]:
        message = refusal(tmp_path, *arguments)
        assert re.search(pattern, message), message
    assert owners(zipped, write_points(tmp_path / "paris.csv", lon=[2.35], lat=[48.86])) == [-1]

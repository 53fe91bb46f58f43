"""Overlaps, conditions, counts and nearest polygons, against geopandas, GEOS and PROJ."""

import csv
import functools
import gzip
import math
import os
import subprocess
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import shapely
from pyproj import Geod

DATA = Path(os.environ["POLYSLAB_DATA"]) / "data"
EXPECTED = list(csv.DictReader((DATA / "expected.tsv").read_text().splitlines(), delimiter="\t"))


def polygon_file(name: str) -> Path:
    return DATA / "poly" / f"{name}.geojson.gz"


def point_file(name: str) -> Path:
    return DATA / "points" / f"{name}.parquet"


def polyslab(*arguments: object) -> pa.Table:
    words = ["polyslab", *map(str, arguments), "--to", "arrows"]
    done = subprocess.run(words, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    table = pa.ipc.open_stream(done.stdout).read_all()
    table.validate(full=True)
    return table


@functools.cache
def shapes(name: str) -> gpd.GeoDataFrame:
    text = gzip.decompress(polygon_file(name).read_bytes())
    return gpd.GeoDataFrame(geometry=shapely.get_parts(shapely.from_geojson(text)))


def located(name: str) -> gpd.GeoDataFrame:
    x, y = pd.read_parquet(point_file(name), columns=["x", "y"]).to_numpy().T
    return gpd.GeoDataFrame({"x": x, "y": y}, geometry=gpd.points_from_xy(x, y))


def matches(points: gpd.GeoDataFrame, polygons: str) -> pd.DataFrame:
    """One row for each point and each polygon that it matches, in that order."""
    polygon, point = points.sindex.query(shapes(polygons).geometry, predicate="intersects")
    return pd.DataFrame({"point": point, "polygon": polygon}).sort_values(["point", "polygon"])


def saved(points: gpd.GeoDataFrame, path: Path) -> Path:
    table = pa.Table.from_pandas(points.drop(columns="geometry"), preserve_index=False)
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=10_000)
    return path


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: f"{row['polygons']}-{row['points']}")
def test_pick_all_finds_every_pair(row: dict[str, str]) -> None:
    files = polygon_file(row["polygons"]), point_file(row["points"])
    table = polyslab("classify", *files, "--pick", "all", "--id", "--results-only")
    assert len(pc.list_flatten(table["polygon"])) == int(row["pairs"])
    assert pc.sum(table["inside"]).as_py() == int(row["inside"])


@pytest.mark.parametrize("pick", ["last", "smallest", "all"])
def test_picks_agree_with_geos(pick: str) -> None:
    pairs = matches(located("cities"), "timezones")
    assert pairs["point"].duplicated().any()
    files = polygon_file("timezones"), point_file("cities")
    got = polyslab("classify", *files, "--pick", pick, "--id", "--results-only")["polygon"]
    if pick == "all":
        assert pc.list_flatten(got).to_pylist() == pairs["polygon"].tolist()
        return
    areas = shapes("timezones").area.to_numpy()
    pairs["rank"] = -pairs["polygon"] if pick == "last" else areas[pairs["polygon"]]
    want = pairs.sort_values(["point", "rank", "polygon"]).drop_duplicates("point")
    assert got.drop_null().to_pylist() == want["polygon"].tolist()


@pytest.mark.parametrize("pick", ["first", "all"])
def test_counts_and_sums_agree_with_geopandas(tmp_path: Path, pick: str) -> None:
    points, random = located("cities"), np.random.default_rng(1)
    points["fare"] = np.where(
        random.random(len(points)) < 0.1, np.nan, random.lognormal(0, 6, len(points))
    )
    points["seats"] = random.integers(-(2**40), 2**40, len(points))
    points["vendor"] = pd.Categorical(random.choice(["a", "b", "é"], len(points)))
    pairs = matches(points, "timezones")
    if pick == "first":
        pairs = pairs.drop_duplicates("point")
    joined = points.join(pairs.set_index("point")).fillna({"polygon": -1})
    want = {
        (int(polygon), vendor): (len(rows), math.fsum(rows["fare"].dropna()), rows["seats"].sum())
        for (polygon, vendor), rows in joined.groupby(["polygon", "vendor"], observed=True)
    }
    idle = set(range(len(shapes("timezones")))) - set(pairs["polygon"])
    want |= {(polygon, None): (0, 0.0, 0) for polygon in idle}

    files = polygon_file("timezones"), saved(points, tmp_path / "points.arrow")
    for workers in 1, 3:
        flags = "--pick", pick, "--sum", "fare,seats", "--by", "vendor", "--workers", workers
        rows = [tuple(row.values()) for row in polyslab("count", *files, *flags).to_pylist()]
        assert {(-1 if row[0] is None else row[0], row[1]): row[2:] for row in rows} == want
        assert len(rows) == len(want)


def trips() -> gpd.GeoDataFrame:
    """Some cities, with fares and with times around the night that New York's clocks go forward."""
    points, random = located("cities")[::5].reset_index(drop=True), np.random.default_rng(4)
    fares = random.lognormal(2, 1, len(points)).round(2)
    points["fare"] = np.where(random.random(len(points)) < 0.3, np.nan, fares)
    seconds = pd.to_timedelta(random.integers(-12 * 86400, 86400, len(points)), unit="s")
    points["at"] = pd.Timestamp("2025-03-09T12:00Z") + seconds
    points.loc[random.random(len(points)) < 0.02, "at"] = pd.NaT
    return points


@pytest.mark.parametrize("period", ["hour", "day", "month"])
@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata", "csv"])
def test_means_and_periods_agree_with_pandas(tmp_path: Path, period: str, zone: str) -> None:
    points = trips()
    if zone == "csv":
        path = tmp_path / "points.csv"
        points.drop(columns="geometry").to_csv(path, index=False)
    else:
        points["at"] = points["at"].dt.tz_convert(zone)
        path = saved(points, tmp_path / "points.arrow")
    joined = points.join(matches(points, "countries").drop_duplicates("point").set_index("point"))
    key = f"at_{period}"
    if period == "hour":
        joined[key] = joined["at"].dt.floor("h")
    else:
        joined[key] = (
            joined["at"].dt.tz_localize(None).dt.to_period(period[0].upper()).dt.start_time
        )
    groups = joined.groupby(["polygon", key], dropna=False)["fare"]
    want = groups.agg(count="size", mean_fare="mean", min_fare="min", max_fare="max").reset_index()

    flags = "--by", f"at:{period}", "--mean", "fare", "--min", "fare", "--max", "fare"
    one, three = (
        polyslab("count", polygon_file("countries"), path, *flags, "--skip-empty", "--workers", n)
        for n in (1, 3)
    )
    assert one.equals(three)
    got = one.to_pandas(date_as_object=False)
    got[key] = got[key].astype(want[key].dtype)
    pd.testing.assert_frame_equal(got, want, check_dtype=False, rtol=1e-14, atol=0)


def test_conditions_and_explode_agree_with_sjoin(tmp_path: Path) -> None:
    points, random = trips().dropna(subset="at"), np.random.default_rng(5)
    points["fleet"], points["n"] = random.integers(0, 3, len(points)), range(len(points))
    fences = pd.concat([shapes("countries").simplify(0.5).to_frame("geometry")] * 6)
    fences = fences.reset_index(drop=True).set_crs(4326)
    fences["fleet"] = random.integers(0, 3, len(fences)).astype(str)
    days = pd.to_timedelta(random.integers(0, 12, len(fences)), unit="D")
    fences["from"] = pd.Timestamp("2025-02-24T00:00Z") + days
    fences["until"] = (fences["from"] + pd.Timedelta(days=4)).where(random.random(len(days)) < 0.7)
    fences.to_parquet(tmp_path / "fences.parquet")
    pairs = points.set_crs(4326).sjoin(fences)
    same_fleet = pairs["fleet_left"] == pairs["fleet_right"].astype(int)
    pairs = pairs[same_fleet & (pairs["at"] >= pairs["from"]) & ~(pairs["at"] >= pairs["until"])]
    want = points[["n"]].merge(pairs[["n", "index_right"]], how="left")
    want = want.sort_values(["n", "index_right"])

    files = tmp_path / "fences.parquet", saved(points, tmp_path / "points.arrow")
    flags = "--match", "fleet", "--between", "at=from,until", "--pick", "all", "--explode", "--id"
    got = polyslab("classify", *files, *flags).to_pandas()
    assert got["n"].duplicated().sum() > 100
    np.testing.assert_array_equal(got[["n", "polygon"]], want)


def test_planar_nearest_agrees_with_sjoin_nearest(tmp_path: Path) -> None:
    zones, limit = shapes("taxi-zones"), 2500
    west, south, east, north = zones.total_bounds
    x, y = np.random.default_rng(2).uniform((west, south), (east, north), (5000, 2)).T
    points = gpd.GeoDataFrame({"x": x, "y": y}, geometry=gpd.points_from_xy(x, y))
    joined = points.sjoin_nearest(zones, how="left", max_distance=limit, distance_col="distance")
    want = joined.groupby(level=0)[["index_right", "distance"]].min()

    files = polygon_file("taxi-zones"), saved(points, tmp_path / "points.arrow")
    got = polyslab("classify", *files, "--nearest", limit, "--id").to_pandas()
    assert (got["distance"] > 0).sum() > 100
    np.testing.assert_array_equal(got["polygon"], want["index_right"])
    np.testing.assert_allclose(got["distance"], want["distance"], atol=1e-6)
    np.testing.assert_array_equal(got["inside"], want["distance"] == 0)


def test_geodesic_nearest_agrees_with_proj(tmp_path: Path) -> None:
    limit, random, geod = 300e3, np.random.default_rng(3), Geod(ellps="WGS84")
    # Fiji, the Bering Strait, the far north and the Antarctic coast.
    places = np.repeat([(180, -17), (180, 66), (-40, 84), (180, -77)], 12, axis=0)
    x, y = (places + random.uniform((-4, -2), (4, 2), places.shape)).T
    x = (x + 180) % 360 - 180
    points = gpd.GeoDataFrame({"x": x, "y": y}, geometry=gpd.points_from_xy(x, y))
    files = polygon_file("countries"), saved(points, tmp_path / "points.arrow")
    got = polyslab("classify", *files, "--nearest", "300km", "--id").to_pandas()
    assert (got["distance"] > 0).sum() > 15

    coasts = shapes("countries").boundary.segmentize(0.01).get_coordinates()
    for point in got[~got["inside"]].itertuples():
        near = coasts[abs(coasts["y"] - point.y) < 3]
        near = near[abs((near["x"] - point.x + 180) % 360 - 180) < 45]
        here = np.full(len(near), point.x), np.full(len(near), point.y)
        metres = pd.Series(
            geod.inv(*here, near["x"].to_numpy(), near["y"].to_numpy())[2], near.index
        )
        if not metres.min() <= limit:
            assert math.isnan(point.distance)
            continue
        # The nearest sample may be up to half a step along the coast.
        assert metres.min() >= point.distance * (1 - 1e-4)
        assert metres.loc[[int(point.polygon)]].min() <= math.hypot(
            point.distance * (1 + 1e-4), 560
        )

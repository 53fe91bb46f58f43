"""polyslab.sjoin, against geopandas' own."""

import os
import random
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import psutil
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

import polyslab
from polyslab import _join
from support import COUNTRIES, world

PREDICATES = "intersects", "within", "contains", "covers", "covered_by"


@pytest.fixture(autouse=True, scope="module")
def no_process_outlasts_these_tests() -> Iterator[None]:
    yield
    _join._latest = None
    assert not [p for p in psutil.Process().children() if p.name() == "polyslab"]


def point(dice: random.Random) -> Any:
    # On half units, so that many lie on edges and corners.
    return shapely.Point([dice.randrange(17) / 2 for _ in range(dice.choice([2, 2, 3]))])


def polygon(dice: random.Random) -> Any:
    x, y = dice.randrange(6), dice.randrange(6)
    box, small = shapely.box(x, y, x + 3, y + 3), shapely.box(x + 1, y + 1, x + 2, y + 2)
    triangle = shapely.Polygon([(x, y, 1), (x + 4, y, 2), (x, y + 4, 3)])
    touching = shapely.MultiPolygon([small, shapely.box(x, y, x + 1, y + 1)])
    return dice.choice([box, box - small, triangle, touching])


def random_frame(dice: random.Random, shape: Any, crs: int | None) -> geopandas.GeoDataFrame:
    rows = dice.choice([0, 1, 2, 9, 9, 30, 30, 30])

    def draw(*values: Any, dtype: Any = None) -> pd.Series:
        return pd.Series(dice.choices(values, k=rows), dtype=dtype or pd.Series(values).dtype)

    columns = {
        "id": draw(2**60 + 1, 2, 3),
        "flag": draw(True, False),
        "name": draw("a", "b", None),
        "mixed": draw(1, "b", None, (2.5,)),
        "nullable": draw(1, None, dtype="Int16"),
        "kind": draw("u", "v", dtype="category"),
        "at": draw(pd.Timestamp("2024-03-01", tz="Asia/Tokyo"), pd.NaT),
        "index": draw(0.5, np.nan),
        "spare": geopandas.GeoSeries([point(dice) for _ in range(rows)], crs=3857),
        7: draw(1, 2),
    }
    columns = dict(dice.sample(list(columns.items()), dice.randrange(6)))
    holes = dice.choice([[], [None, shapely.Point(), shapely.Polygon()]])
    shapes = [
        dice.choice(holes) if holes and dice.random() < 0.2 else shape(dice) for _ in range(rows)
    ]
    name = dice.choice(["geometry", "geometry", "shape"])
    columns |= {name: geopandas.GeoSeries(shapes, crs=crs), "key": draw(1.0, 2.0, np.nan)}
    frame = geopandas.GeoDataFrame(columns, geometry=name)
    names = dice.sample([None, None, None, "code", "region", "name"], dice.choice([0, 1, 1, 2]))
    if names:
        levels = [dice.choice([draw(5, 3, 8), draw("p", "q")]) for _ in names]
        index = pd.MultiIndex.from_arrays(levels) if len(names) > 1 else pd.Index(levels[0])
        frame.index = index.set_names(names)
    return frame


def in_order(joined: geopandas.GeoDataFrame) -> geopandas.GeoDataFrame:
    """Sort each polygon's points, which geopandas leaves in the order of a tree of them."""
    assert joined["first"].is_monotonic_increasing
    return joined.take(np.lexsort([joined["second"], joined["first"]]))


@pytest.mark.parametrize("seed", range(4))
def test_random_frames_join_as_in_geopandas(seed: int) -> None:
    dice, matched = random.Random(seed), 0
    for _ in range(40):
        crs, polygons_first = dice.choice([None, 4326, 2263]), dice.random() < 0.4
        frames = [random_frame(dice, point, crs), random_frame(dice, polygon, crs)]
        if polygons_first:
            frames = [
                frames[1].assign(first=range(len(frames[1]))),
                frames[0].assign(second=range(len(frames[0]))),
            ]
        before = [frame.copy() for frame in frames]
        for predicate in PREDICATES:
            options = {
                "how": dice.choice(["inner", "left", "right"]),
                "predicate": predicate,
                "on_attribute": dice.choice([None, None, "key", ["key"]]),
                **dice.choice([{}, {}, {"lsuffix": "a", "rsuffix": "b"}, {"lsuffix": None}]),
            }
            try:
                want = geopandas.sjoin(*frames, **options)
            except ValueError:
                with pytest.raises(ValueError):
                    polyslab.sjoin(*frames, **options)
                continue
            got = polyslab.sjoin(*frames, **options)
            if polygons_first and options["how"] != "right":
                want = in_order(want)
            assert type(got) is type(want)
            assert (got.active_geometry_name, got.crs) == (want.active_geometry_name, want.crs)
            pd.testing.assert_frame_equal(got, want, check_exact=True, obj=str(options))
            matched += options["how"] == "inner" and len(got) > 0
        for frame, copy in zip(frames, before, strict=True):
            pd.testing.assert_frame_equal(frame, copy)
    assert matched > 3


@pytest.fixture
def frames() -> tuple[geopandas.GeoDataFrame, geopandas.GeoDataFrame]:
    table = world(5000)
    shapes = geopandas.points_from_xy(table["lon"], table["lat"], crs=4326)
    return geopandas.GeoDataFrame(geometry=shapes), geopandas.read_file(COUNTRIES)


def test_points_are_projected_for_the_comparison_alone(frames: Any) -> None:
    points, countries = frames[0].to_crs("+proj=robin"), frames[1]
    got = polyslab.sjoin(points, countries, how="left")
    want = geopandas.sjoin(points.to_crs(countries.crs), countries, how="left")
    assert_geodataframe_equal(got, want.set_geometry(points.geometry[want.index].array))
    with pytest.warns(UserWarning, match="only one of the frames has a CRS"):
        polyslab.sjoin(points.set_crs(None, allow_override=True), countries)


def test_other_joins_are_sent_to_geopandas(frames: Any) -> None:
    points, countries = frames
    lines = countries.set_geometry(countries.boundary)
    mixed = pd.concat([points, countries])
    for left, right in (
        (points, points),
        (countries, countries),
        (points, lines),
        (mixed, countries),
        (points, countries[:1].set_geometry([shapely.box(0, 0, np.inf, 1)], crs=4326)),
    ):
        with pytest.raises(ValueError, match="use geopandas"):
            polyslab.sjoin(left, right)
    with pytest.raises(ValueError, match="use geopandas"):
        polyslab.sjoin(points, countries, predicate="touches")


def test_polygons_are_flat_whatever_their_system(frames: Any) -> None:
    points = frames[0]
    points.attrs = {"source": "survey"}
    for shape in shapely.box(-170, -10, 170, 10), shapely.box(0, 0, 400, 99), shapely.Polygon():
        zones = points[:1].set_geometry([shape], crs=4326)
        got, want = polyslab.sjoin(points, zones, "left"), geopandas.sjoin(points, zones, "left")
        assert_geodataframe_equal(got, want)
        assert got.attrs == want.attrs


def warm_process() -> psutil.Process:
    return psutil.Process(_join._latest[2]._server._process.pid)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_one_process_is_kept_while_the_polygons_stay(frames: Any) -> None:
    points, countries = frames
    want, first = polyslab.sjoin(points, countries), warm_process()
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(60)
            status = int(not polyslab.sjoin(points, countries).equals(want))
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    with ThreadPoolExecutor(3) as pool:
        assert all(
            got.equals(want) for got in pool.map(polyslab.sjoin, [points] * 6, [countries] * 6)
        )
    assert warm_process() == first

    first.kill()
    first.wait()
    assert polyslab.sjoin(points, countries).equals(want)

    second = warm_process()
    countries.loc[0, "geometry"] = shapely.box(-180, -90, 180, 90)
    assert_geodataframe_equal(polyslab.sjoin(points, countries), points.sjoin(countries))
    assert not second.is_running()

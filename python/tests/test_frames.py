"""assign and count, the kinds of argument, and notes."""

import datetime
from pathlib import Path
from typing import Any

import geopandas
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pyproj
import pytest
import shapely

import polyslab
from support import COUNTRIES, ROOT, world

BIG = 2**60 + 1
ZONES = geopandas.GeoDataFrame(
    {"code": [BIG, 2], "map": ["a", "b"], "low": [0, 5], "high": [5, None], "odd": [object(), 1]},
    geometry=[shapely.box(0, 0, 4, 4), shapely.box(2, 0, 6, 4)],
)
POINTS = pa.table(
    {
        "x": [1.0, 3.0, 9.0, None],
        "y": [1.5, 1.5, 1.5, 1.5],
        "level": ["a", "b", "b", "a"],
        "z": [1, 7, 2, 3],
        "seen": [datetime.datetime(2024, 3, day, 12) for day in (1, 2, 2, 3)],
    }
)


def test_assign_leaves_the_columns_of_pandas_alone() -> None:
    plain = POINTS.to_pandas().set_axis(pd.Index([5, 5, 2, 1], name="n"))
    plain[0], plain["Code"] = [1, "b", object(), None], "mine"
    shapes = [shapely.Point(1, 1.5), shapely.Point(3, 1.5), shapely.Point(9, 1.5), None]
    bare = plain.drop(columns=["x", "y"])
    geo = geopandas.GeoDataFrame(bare.assign(at=shapes), geometry="at")
    with polyslab.Classifier(ZONES, keep="code", id=True) as zones:
        for frame in plain, geo, bare.assign(geometry=shapes):
            got = zones.assign(frame)
            assert type(got) is type(frame) and "inside" not in frame
            pd.testing.assert_frame_equal(got.iloc[:, :-3], frame)
            assert list(got.dtypes.iloc[-3:]) == ["boolean", "Int32", "Int64"]
            assert got["inside"].tolist() == [True, True, False, pd.NA]
            assert got["polygon_code"].tolist() == [BIG, BIG, pd.NA, pd.NA]
            assert zones.assign(frame.iloc[:0]).shape == (0, got.shape[1])
        with pytest.raises(TypeError, match="use assign"):
            zones.classify(plain)


@pytest.mark.parametrize(
    ("options", "z", "polygon"),
    [
        ({}, [1, 7, 2, 3], [0, 0, None, None]),
        ({"pick": "all"}, [1, 7, 2, 3], [[0], [0, 1], [], None]),
        ({"pick": "all", "explode": True}, [1, 7, 7, 2, 3], [0, 0, 1, None, None]),
        ({"match": {"level": "map"}}, [1, 7, 2, 3], [0, 1, None, None]),
        ({"between": {"z": ("low", "high")}}, [1, 7, 2, 3], [0, 1, None, None]),
    ],
)
def test_assign_gives_the_kind_it_was_given(options: Any, z: Any, polygon: Any) -> None:
    eager = polars.from_arrow(POINTS)
    frames = POINTS, POINTS.to_batches()[0], POINTS.to_pandas(), eager, eager.lazy()
    with polyslab.Classifier(ZONES, id=True, **options) as zones:
        results = [zones.assign(frame) for frame in frames]
        assert [type(got) for got in results] == [type(frame) for frame in frames]
        results.append(zones.classify(eager))
    results[4] = results[4].collect()  # once the classifier is closed
    for got in map(pa.table, results):
        assert (got["z"].to_pylist(), got["polygon"].to_pylist()) == (z, polygon)


def test_assign_leaves_the_objects_of_polars_alone() -> None:
    things = [object() for _ in range(4)]
    frame = polars.from_arrow(POINTS).with_columns(polars.Series("o", things, polars.Object))
    with polyslab.Classifier(ZONES) as zones:
        assert zones.assign(frame)["o"].to_list() == things


def test_exploded_rows_count_across_requests() -> None:
    points = world(2_200_000).combine_chunks()
    with polyslab.Classifier(ZONES, pick="all", explode=True, id=True) as zones:
        got = zones.classify(points).to_pandas()
    x, y = points["lon"].to_numpy(), points["lat"].to_numpy()
    for number, shape in enumerate(ZONES.geometry):
        (want,) = shapely.intersects_xy(shape, x, y).nonzero()
        assert got["row"][got["polygon"] == number].tolist() == want.tolist()


def test_count_of_every_kind_of_points(tmp_path: Path) -> None:
    pyarrow.parquet.write_table(POINTS, path := tmp_path / "points.parquet")
    eager, dataset = polars.from_arrow(POINTS), pyarrow.dataset.dataset(path)
    with polyslab.Classifier(ZONES, keep="code") as zones:
        for points, kind in (
            *((points, pa.Table) for points in (POINTS, POINTS.to_reader(1), path, dataset)),
            (POINTS.to_pandas().assign(odd=object()), pd.DataFrame),
            (eager, polars.DataFrame),
            (eager.lazy(), polars.LazyFrame),
        ):
            got = zones.count(points, sum="z", mean=["z"], min="z", max="z", skip_empty=True)
            assert type(got) is kind
            assert pa.table(got.collect() if kind is polars.LazyFrame else got).to_pydict() == {
                "polygon": [0, None],
                "code": [BIG, None],
                "count": [2, 1],
                "sum_z": [8, 2],
                "mean_z": [4, 2],
                "min_z": [1, 2],
                "max_z": [7, 2],
            }
        assert zones.count(POINTS, by="seen:day")["count"].to_pylist() == [1, 1, 0, 1]
        assert zones.count(POINTS.slice(0, 0), sum="z")["sum_z"].to_pylist() == [0, 0, 0]
        for points in path, str(tmp_path), dataset, dataset.scanner():
            assert zones.classify(points)["code"].to_pylist() == [BIG, BIG, None, None]


def test_count_with_shapes() -> None:
    with polyslab.Classifier(ZONES.set_crs(2263)) as zones:
        got = zones.count(POINTS.to_pandas(), shapes=True)
    assert got.crs == "EPSG:2263" and got["count"].tolist() == [2, 0, 1]
    assert (
        got.geometry[:2].geom_equals(ZONES.geometry.set_crs(2263)).all() and got.geometry[2] is None
    )


def test_a_path_leaves_no_file_behind(
    countries: polyslab.Classifier, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cities = ROOT / "testdata/cities.csv"
    assert countries.classify(cities, stream=True).read_all() == countries.classify(cities)
    with pytest.raises(polyslab.Error, match="nowhere.csv"):
        countries.count(tmp_path / "nowhere.csv")
    assert list(tmp_path.iterdir()) == []


def test_options_for_reading_points(tmp_path: Path) -> None:
    (path := tmp_path / "points.log").write_text('"48.86, 2.35",a\n"30, -30",b\n')
    options: polyslab.Options = {"points_format": "csv", "header": "none", "lat_lon": "1"}
    with polyslab.Classifier(COUNTRIES, **options) as countries:
        assert countries.classify(path)["inside"].to_pylist() == [True, False]
        assert countries.assign(pd.DataFrame({1: ["48.86, 2.35"]}))["inside"].tolist() == [True]


def test_kinds_of_polygons() -> None:
    square, shapes = ZONES.geometry[0], ZONES.geometry
    parts = shapely.MultiPolygon([square]).geoms
    for polygons in (
        parts,
        square,
        [None, square],
        (square,),
        shapes,
        shapes.array,
        shapes.to_numpy(),
    ):
        with polyslab.Classifier(polygons) as classifier:
            assert classifier.contains_xy([1, 9], 2).tolist() == [True, False]
    discs = geopandas.GeoDataFrame({"r": [2]}, geometry=[shapely.Point(0, 0)])
    with polyslab.Classifier(discs.rename_axis("n"), radius="r", keep="n") as classifier:
        assert classifier.classify(POINTS)["n"].to_pylist() == [0, None, None, None]


@pytest.mark.parametrize(
    "crs",
    [
        pyproj.CRS(proj="utm", zone=31, datum="WGS84"),
        pyproj.CRS(proj="utm", zone=31, ellps="WGS84"),
        pyproj.CRS("+proj=laea +lat_0=52 +lon_0=10 +ellps=GRS80"),
        pyproj.CRS("+proj=laea +lat_0=52 +lon_0=10 +datum=WGS84 +units=km"),
        pyproj.CRS("+proj=tmerc +lon_0=3 +ellps=intl +towgs84=-87,-98,-121"),
        pyproj.CRS("+proj=longlat +datum=WGS84"),
        pyproj.CRS("+proj=merc +datum=WGS84"),
        pyproj.CRS(("EPSG", "2154")),
        pyproj.CRS("+proj=aeqd +lat_0=48 +lon_0=2"),
    ],
    ids=str,
)
def test_any_pyproj_crs(crs: pyproj.CRS) -> None:
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(
        [2.35, 2.4], [48.86] * 2
    )
    block = geopandas.GeoSeries([shapely.Point(2.35, 48.86).buffer(0.0001)], crs=4326)
    with polyslab.Classifier(block, points_crs=crs) as classifier:
        assert classifier.contains_xy(x, y).tolist() == [True, False]
    with polyslab.Classifier(block.to_crs(crs)[0], polygons_crs=crs, points_crs=4326) as classifier:
        assert classifier.contains_xy([2.35, 2.4], 48.86).tolist() == [True, False]


def test_pyproj_converts_what_the_process_cannot() -> None:
    degrees = pd.DataFrame({"lat": [48.86, 48.86, None], "lon": [2.35, 2.4, None]})
    shapes = [shapely.Point(2.35, 48.86), shapely.Point(2.4, 48.86), None]
    points = geopandas.GeoDataFrame(geometry=shapes, crs=4326)
    block = points[:1].set_geometry([shapes[0].buffer(0.0001)], crs=4326)
    robinson = points.to_crs("ESRI:54030")
    with (
        polyslab.Classifier(block) as plain,
        polyslab.Classifier(block.to_crs(robinson.crs)) as odd,
    ):
        for zones, frame in (plain, robinson), (plain, points), (odd, points), (odd, degrees):
            assert zones.assign(frame)["inside"].tolist() == [True, False, pd.NA]
            assert zones.classify(frame)["inside"].to_pylist() == [True, False, None]
            assert zones.classify(frame[:1])["inside"].to_pylist() == [True]
            assert zones.count(frame)["count"].tolist() == [1, 1]
        assert odd.assign(robinson)["inside"].tolist() == [True, False, pd.NA]
        with pytest.raises(polyslab.Error, match="cannot transform"):
            odd.count(degrees, sum="lon")
    with pytest.raises(polyslab.Error, match="where the polygons lie"):
        polyslab.Classifier(block.to_crs(28992), points_crs=4326)
    with pytest.raises(polyslab.Error, match="no shift is known"):
        polyslab.Classifier(block, points_crs=pyproj.CRS(proj="utm", zone=31, ellps="intl"))


def test_shapes_with_gaps_as_pandas_leaves_them() -> None:
    nan = float("nan")
    with polyslab.Classifier(pd.Series([nan, ZONES.geometry[0]])) as zones:
        got = zones.assign(pd.DataFrame({"geometry": [nan, shapely.Point(1, 1), pd.NA]}))
    assert got["inside"].tolist() == [pd.NA, True, pd.NA]


def test_polygons_in_memory_are_not_called_a_file() -> None:
    with pytest.raises(polyslab.Error, match=r"^the polygons: no feature has map"):
        polyslab.Classifier(ZONES, where={"map": "c"})


def test_paths_may_start_at_home(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOME", str(COUNTRIES.parent))
    with polyslab.Classifier("~/countries.geojson") as countries:
        assert countries.classify("~/cities.csv")["inside"][0].as_py()


def test_wrong_arguments_get_pythons_messages(countries: polyslab.Classifier) -> None:
    wrong = {"keep": 3, "where": "a=b", "offset": 1, "id": "no", "between": "z", "scale": []}
    for name, value in *wrong.items(), ("where", {1: 2}), ("between", {"z": (1, 2)}):
        with pytest.raises(TypeError, match=f"^{name} must be"):
            polyslab.Classifier(COUNTRIES, **{name: value})
    for polygons in 5, [(0, 0), (1, 1)], None, pd.DataFrame({"shape": list(ZONES.geometry)}):
        with pytest.raises(TypeError, match="polygons must"):
            polyslab.Classifier(polygons)
    for call in countries.classify, countries.assign, countries.count:
        with pytest.raises(TypeError, match=r"^x must be a column's name, not int"):
            call(POINTS, 0, 1)
        with pytest.raises(TypeError, match=r"^points must be .* not list"):
            call([(1, 2)])
    with pytest.raises(TypeError, match=r"^sum must be"):
        countries.count(POINTS, sum=1)


def test_contains_xy_checks_that_coordinates_line_up() -> None:
    with polyslab.Classifier(ROOT / "testdata/districts.geojson") as paris:
        for x, y in ([48.86, 48.85], [2.35, 2.36]), ([652e3, 653e3], [6862e3, 6863e3]):
            with pytest.raises(polyslab.Error, match="--"):
                paris.contains_xy(x, y)
        assert not paris.contains_xy([10, 11], [50, 51]).any()


def test_notes_are_warnings_at_the_callers_line() -> None:
    with pytest.warns(UserWarning, match="line") as caught:
        polyslab.Classifier([ZONES.geometry[0], shapely.LineString([(0, 0), (1, 1)])]).close()
    assert caught[0].filename == __file__
    with polyslab.Classifier(ZONES, match={"z": "low"}) as zones:
        for call in zones.classify, zones.assign, zones.count:
            with pytest.warns(UserWarning, match='"z"') as caught:
                call(POINTS.to_pandas())
            assert [warning.filename for warning in caught] == [__file__]
    lax = polyslab.Classifier(ZONES, bad_rows="null")
    with lax, pytest.warns(UserWarning, match='"level": discarded'):
        lax.count(POINTS, sum="level")

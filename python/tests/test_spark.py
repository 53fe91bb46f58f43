"""polyslab.spark on a real cluster, whose executors have no polyslab package of their own."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import geopandas
import psutil
import pyarrow as pa
import pytest
import shapely
from pyspark.sql import SparkSession

import polyslab.spark
from support import COUNTRIES, ROOT, examples, start_cluster, world


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    with start_cluster(tmp_path_factory.mktemp("spark")) as session:
        yield session


def servers() -> set[psutil.Process]:
    running = (p for p in psutil.Process().children(recursive=True) if p.name().startswith("polys"))
    return {p for p in running if p.status() != psutil.STATUS_ZOMBIE}


def test_same_answers_as_one_machine(spark: SparkSession) -> None:
    # Partitions of 30,000 rows, several batches each: the second is empty, the third all
    # at sea, and the fourth would be refused on its own as metres against degrees.
    df = spark.range(0, 180_000, numPartitions=6).where("id div 30000 != 1")
    df = df.selectExpr(
        "id",
        "case id div 30000 when 2 then -30 when 3 then 5e5 else rand(1) * 360 - 180 end as x",
        "case when id % 1000 = 0 then null when id div 30000 = 2 then 30"
        " when id div 30000 = 3 then 4e6 else rand(2) * 180 - 90 end as y",
        "timestamp_seconds(id) as `seen.at`",
        "array(string(id)) as name",
    )
    options: polyslab.Options = {"id": True, "location": True, "keep": ["name", "population"]}
    result = polyslab.spark.classify(df, COUNTRIES, x="x", y="y", **options)
    assert "Exchange" not in result._jdf.queryExecution().executedPlan().toString()
    got = result.toArrow()
    with polyslab.Classifier(COUNTRIES, **options) as countries:
        want = countries.classify(df.toArrow())
    assert got.column_names == want.column_names
    assert got.columns == want.columns

    # Six tasks shared one process for each executor, which ran the shipped binary on one core.
    started = servers()
    assert 1 <= len(started) <= 2
    for server in started:
        assert Path(server.exe()).name.startswith("polyslab-")
        assert "--workers=1" in server.cmdline()


def test_polygons_of_several_files_that_change(spark: SparkSession, tmp_path: Path) -> None:
    df = spark.range(0, 2, numPartitions=1).selectExpr("id + 0.5 as lon", "0.5 as lat")
    for west in 0, 1:
        square = geopandas.GeoSeries([shapely.box(west, 0, west + 1, 1)], crs=4326).to_crs(3857)
        geopandas.GeoDataFrame({"zone": ["z"]}, geometry=square).to_file(tmp_path / "zones.shp")
        rows = polyslab.spark.classify(df, tmp_path / "zones.shp", keep="zone").collect()
        assert [row.zone for row in rows] == ["z" if i == west else None for i in range(2)]


def test_geodataframe_and_lists(spark: SparkSession) -> None:
    boxes = [shapely.box(-180, -90, 180, 90), shapely.box(0, -90, 180, 90)]
    codes = pa.array([7, 2**32 - 1], pa.uint32()).to_pandas()
    frame = geopandas.GeoDataFrame({"code": codes}, geometry=boxes, crs=4326)
    df = spark.createDataFrame(world(20)).coalesce(1)
    rows = polyslab.spark.classify(df, frame, keep="code", pick="all").collect()
    assert len(rows) == 20
    assert all(row.code == ([7, 2**32 - 1] if row.lon >= 0 else [7]) for row in rows)


def test_errors_come_at_once_on_the_driver(spark: SparkSession) -> None:
    df = spark.range(0, 4000, numPartitions=2)
    with pytest.raises(polyslab.Error, match="--x"):
        polyslab.spark.classify(df, COUNTRIES)
    with pytest.raises(polyslab.Error, match="degrees"):
        polyslab.spark.classify(df.selectExpr("5e5 + id as x", "4e6 as y"), COUNTRIES)
    for sound in "id = 3999", "id >= 1000":
        mixed = df.selectExpr(f"if({sound}, 2, 5e5) as x", f"if({sound}, 48, 4e6) as y")
        with pytest.raises(polyslab.Error) if sound == "id = 3999" else contextlib.nullcontext():
            polyslab.spark.classify(mixed, COUNTRIES)


def test_conditions_discs_and_exploded_rows(spark: SparkSession) -> None:
    attributes = {"map": ["a", "a", "b"], "metres": [500, 900, 900], "low": [0, 0, 0]}
    discs = geopandas.GeoDataFrame(attributes, geometry=[shapely.Point(2, 48)] * 3, crs=4326)
    rows = [("48.001, 2", "a", 1), ("48.006, 2", "b", 1), ("48, 2", "a", -1)]
    df = spark.createDataFrame(rows, ["at", "map", "z"]).coalesce(1)
    options: polyslab.Options = {"match": "map", "between": {"z": ("low", None)}, "id": True}
    result = polyslab.spark.classify(
        df, discs, lat_lon="at", radius="metres", pick="all", explode=True, **options
    )
    got = [(row.map, row.polygon) for row in result.collect()]
    assert got == [("a", 0), ("a", 1), ("b", 2), ("a", None)]


def test_documented_example(
    spark: SparkSession, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(ROOT)
    ((code, shown),) = (example for example in examples("python") if "pyspark" in example[0])
    exec(code, {})
    assert capsys.readouterr().out == shown

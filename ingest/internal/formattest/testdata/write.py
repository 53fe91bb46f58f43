"""Write the samples in this folder with GDAL, so that the readers are tested on another's output."""

import datetime
import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas
import pandas
import pyogrio
import shapely

HERE = Path(__file__).parent
AREAS = [
    "POLYGON ((0 0, 8 0, 8 8, 0 8, 0 0), (2 2, 2 6, 6 6, 6 2, 2 2))",
    None,
    "MULTIPOLYGON (((3 3, 5 3, 5 5, 3 3)), ((10 0, 12 0, 12 2, 10 0)))",
]
SPOTS = ["POINT Z (1 1.5 7)", None, "POINT Z (-4 3.25 8)"]


def table(shapes: list[str | None]) -> geopandas.GeoDataFrame:
    columns = {
        "name": ["Zoë", None, "東京"],
        "big": pandas.array([2**60 + 1, None, -3], "Int64"),
        "share": [0.25, None, -1.5],
        "open": pandas.array([True, None, False], "boolean"),
    }
    return geopandas.GeoDataFrame(columns, geometry=shapely.from_wkt(shapes), crs=2263)


def main() -> None:
    for name, shapes in ("areas", AREAS), ("spots", SPOTS):
        frame = table(shapes)
        pyogrio.write_dataframe(frame, HERE / f"{name}.shp.zip")
        frame["seen"] = [datetime.datetime(2024, 2, 29, 13, 30, tzinfo=datetime.UTC), None, None]
        pyogrio.write_dataframe(frame, HERE / f"{name}.fgb", spatial_index=False)
        pyogrio.write_dataframe(frame, HERE / "both.gpkg", layer=name, spatial_index=False)
    many = geopandas.GeoDataFrame(geometry=[shapely.Point(i, 0) for i in range(17)], crs=4326)
    pyogrio.write_dataframe(many, HERE / "indexed.fgb")
    with closing(sqlite3.connect(HERE / "both.gpkg")) as database:
        database.executescript("PRAGMA page_size = 512; VACUUM")


if __name__ == "__main__":
    main()

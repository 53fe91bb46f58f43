"""What the tests share. They run the ``polyslab`` on PATH."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

ROOT = Path(__file__).resolve().parents[2]
COUNTRIES = ROOT / "testdata/countries.geojson"


def world(rows: int) -> pa.Table:
    """Return seeded points all over the globe."""
    random = np.random.default_rng(rows)
    lon, lat = random.uniform(-180, 180, rows), random.uniform(-90, 90, rows)
    return pa.table({"row": np.arange(rows), "lon": lon, "lat": lat})


def examples(language: str, path: str = "docs/pipelines.md") -> list[tuple[str, str]]:
    """Return each example of a page in a language, with the output shown under it."""
    page = (ROOT / path).read_text(encoding="utf-8")
    found = re.findall(rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
    assert found
    return found


def start_cluster(folder: Path) -> "SparkSession":
    """Start two one-core executors on loopback, which keep their files in folder."""
    import pyspark
    from pyspark.sql import SparkSession

    # A worker's files go under SPARK_HOME, and outlast it.
    for entry in Path(pyspark.__file__).parent.iterdir():
        (folder / entry.name).symlink_to(entry)
    os.environ.update(
        SPARK_HOME=str(folder),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    return (
        SparkSession.Builder()
        .master("local-cluster[2,1,1024]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.warehouse.dir", str(folder / "warehouse"))
        .getOrCreate()
    )

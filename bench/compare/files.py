"""Time polyslab from file to file, beside tools that only copy or convert the file.

    POLYSLAB_DATA=../shared python bench/compare/files.py [--rows N] [--only JOB ...]

The points are uniform over the extent of taxi-zones, with an integer and a text
column beside them. polyslab is timed as a process, from start to exit; polars and
DuckDB inside this one, so their start-up does not count against them.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet

from timing import (
    DEFAULT_CACHE,
    Job,
    cached,
    call,
    command,
    emptying,
    interleave,
    print_table,
    shared_data,
)

FORMATS = ["csv", "tsv", "jsonl", "parquet", "arrow"]
EXTENT = (913_175, 120_122, 1_067_383, 272_844)  # of taxi-zones, in feet
BATCH_ROWS = 1 << 20
SCHEMA = pa.schema(
    [("id", pa.int64()), ("x", pa.float64()), ("y", pa.float64()), ("kind", pa.string())]
)
SAMPLE = Path(__file__).parents[2] / "testdata"
DUCKDB_READERS = {
    "csv": "read_csv('{}')",
    "tsv": "read_csv('{}', delim = '\t')",
    "jsonl": "read_ndjson('{}')",
    "parquet": "read_parquet('{}')",
}
DUCKDB_WRITERS = {
    "csv": "format csv",
    "tsv": "format csv, delimiter '\t'",
    "jsonl": "format json",
    "parquet": "format parquet",
}

Row = list[object]


def batches(rows: int) -> Iterator[pa.RecordBatch]:
    random = np.random.default_rng(1)
    kinds = pa.array(["cash", "card", "voucher", "account"])
    for start in range(0, rows, BATCH_ROWS):
        n = min(BATCH_ROWS, rows - start)
        x, y = random.uniform(EXTENT[0], EXTENT[2], n), random.uniform(EXTENT[1], EXTENT[3], n)
        columns = [np.arange(start, start + n), x, y, kinds.take(random.integers(0, 4, n))]
        yield pa.record_batch(columns, schema=SCHEMA)


def write_points(path: Path, rows: int) -> None:
    if path.suffix in (".parquet", ".arrow"):
        create = pa.ipc.new_file if path.suffix == ".arrow" else pyarrow.parquet.ParquetWriter
        with create(str(path), SCHEMA) as writer:
            for batch in batches(rows):
                writer.write_batch(batch)
        return
    with path.open("wb") as file:
        for i, batch in enumerate(batches(rows)):
            frame = pl.DataFrame(batch)
            if path.suffix == ".jsonl":
                frame.write_ndjson(file)
            else:
                separator = "\t" if path.suffix == ".tsv" else ","
                frame.write_csv(file, separator=separator, include_header=i == 0)


def polars_copy(source: Path, target: Path) -> None:
    """Copy a file and add a boolean column, with no geometry at all."""
    inside = (pl.col("x") > 0).alias("inside")
    if source.suffix == ".csv":
        pl.scan_csv(source).with_columns(inside).sink_csv(target)
    else:
        pl.scan_parquet(source).with_columns(inside).sink_parquet(target)


def duckdb_convert(source: Path, target: Path) -> None:
    """Convert a file. DuckDB has no Arrow IPC built in, so pyarrow maps or writes that."""
    with duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        if source.suffix == ".arrow":
            db.register("points", pa.ipc.open_file(pa.memory_map(str(source))).read_all())
        table = DUCKDB_READERS.get(source.suffix[1:], "points").format(source)
        if target.suffix != ".arrow":
            db.execute(f"copy (from {table}) to '{target}' ({DUCKDB_WRITERS[target.suffix[1:]]})")
            return
        reader = pa.RecordBatchReader.from_stream(db.sql(f"from {table}"))
        with pa.ipc.new_file(str(target), reader.schema) as writer:
            for batch in reader:
                writer.write_batch(batch)


def verdict(goal: str, met: bool) -> str:
    return f"{goal}: {'met' if met else 'MISSED'}"


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.rows: int = options.rows
        self.runs: int = options.runs
        self.cache: Path = options.cache
        self.scratch = scratch
        self.zones = shared_data() / "poly" / "taxi-zones.geojson.gz"

    def points(self, kind: str, rows: int) -> Path:
        return cached(self.cache / f"files-{rows}.{kind}", lambda path: write_points(path, rows))

    def classify(self, polygons: Path, points: Path, kind: str, *flags: str) -> Job:
        target = self.scratch / f"out.{kind}"
        return emptying(
            self.scratch, command("polyslab", "classify", polygons, points, "-o", target, *flags)
        )

    def pair(self, source_kind: str, target_kind: str) -> Row:
        source, target = self.points(source_kind, self.rows), self.scratch / f"peer.{target_kind}"
        limits = {("parquet", "parquet"): (0.6, 300), ("csv", "csv"): (1.0, 200)}
        ratio, memory = limits.get((source_kind, target_kind), (2.0, 0))
        name, copy = ("polars", polars_copy) if memory else ("DuckDB", duckdb_convert)
        peer = emptying(self.scratch, call(lambda: copy(source, target)))
        ours, theirs = interleave([self.classify(self.zones, source, target_kind), peer], self.runs)
        goal = verdict(f"{ratio:g}×", ours.seconds <= ratio * theirs.seconds)
        if memory:
            goal += "; " + verdict(f"{memory} MB", ours.peak_mb < memory)
        timed = [ours.seconds, ours.peak_mb, name, theirs.seconds, ours.seconds / theirs.seconds]
        return [f"{source_kind} to {target_kind}", f"{self.rows:,}", *timed, goal]

    def results_only(self) -> Row:
        job = self.classify(self.zones, self.points("arrow", self.rows), "arrow", "--results-only")
        (ours,) = interleave([job], self.runs)
        rate = self.rows / ours.seconds / 1e6
        goal = f"{rate:.0f}M rows/s; " + verdict("50M", rate >= 50)
        return [
            "arrow, results only",
            f"{self.rows:,}",
            ours.seconds,
            ours.peak_mb,
            "",
            "",
            "",
            goal,
        ]

    def small(self) -> Row:
        def write(path: Path) -> None:
            random = np.random.default_rng(1)
            lon, lat = random.uniform(-180, 180, 1000), random.uniform(-90, 90, 1000)
            pl.DataFrame({"lon": lon, "lat": lat}).write_csv(path)

        points = cached(self.cache / "files-small.csv", write)
        (ours,) = interleave([self.classify(SAMPLE / "countries.geojson", points, "csv")], 21)
        goal = verdict("50 ms", ours.seconds < 0.05)
        return ["csv, sample countries", "1,000", ours.seconds, ours.peak_mb, "", "", "", goal]

    def run(self, job: str) -> Row:
        if job == "results":
            return self.results_only()
        return self.small() if job == "small" else self.pair(*job.split("-"))


def main() -> None:
    goals = ["parquet-parquet", "csv-csv", "results", "small"]
    pairs = [p for a, b in itertools.product(FORMATS, FORMATS) if (p := f"{a}-{b}") not in goals]
    groups = {"goals": goals, "pairs": pairs}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3, help="timed runs, after one to warm up")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="folder for the inputs")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*groups, *goals, *pairs],
        default=list(groups),
        metavar="JOB",
        help=f"goals ({', '.join(goals)}), pairs (all other FROM-TO of {', '.join(FORMATS)}), "
        "or any one of those",
    )
    options = parser.parse_args()
    jobs = [job for name in options.only for job in groups.get(name, [name])]
    options.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        header = ["Job", "Rows", "Seconds", "Peak MB", "Peer", "Peer, seconds", "Ratio", "Goal"]
        print_table(header, map(Bench(options, Path(scratch)).run, jobs))


if __name__ == "__main__":
    main()

"""Time every format at three sizes, to show that none grows faster than its input."""

import argparse
from collections.abc import Iterator

from features import classifying, file_of, megabytes, points, reading_polygons, squares
from timing import interleave, print_table

BOTH = ["parquet", "arrow", "csv", "tsv", "geojson", "geojsonl", "shp", "shp.zip", "gpkg", "fgb"]
POINTS = [*BOTH, "jsonl", "csv.gz", "csv.zst"]
POLYGONS = [*BOTH, "wkt", "topojson", "tmx", "tmj", "svg"]
OUTPUTS = ["parquet", "csv", "csv.gz", "csv.zst", "jsonl", "geojson", "geojsonl"]


def sizes(largest: int) -> list[int]:
    return [min(1000, largest // 10), largest // 10, largest]


def of_points(counts: list[int], runs: int) -> Iterator[list[object]]:
    files = {(n, suffix): file_of(points, n, suffix) for n in counts for suffix in POINTS}
    for source, target in [(s, "arrows") for s in POINTS] + [("parquet", t) for t in OUTPUTS]:
        timings = interleave([classifying(files[n, source], target) for n in counts], runs)
        seconds, size = [t.seconds for t in timings], megabytes(files[counts[2], source])
        yield [f"{source} to {target}", *seconds, seconds[2] / seconds[1], size, timings[2].peak_mb]


def of_polygons(counts: list[int], runs: int) -> Iterator[list[object]]:
    files = {(n, suffix): file_of(squares, n, suffix) for n in counts for suffix in POLYGONS}
    for suffix in POLYGONS:
        timings = interleave([reading_polygons(files[n, suffix]) for n in counts], runs, False)
        seconds, size = [t.seconds for t in timings], megabytes(files[counts[2], suffix])
        yield [suffix, *seconds, seconds[2] / seconds[1], size, size / seconds[2]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="points; 40 times the squares")
    parser.add_argument("--runs", type=int, default=1)
    args = parser.parse_args()
    for name, counts, rows, last in (
        ("Points", sizes(args.rows), of_points, "Peak MB"),
        ("Polygons", sizes(args.rows // 40), of_polygons, "MB/s"),
    ):
        header = [name, *(f"{n:,}, s" for n in counts), "Last step, ×", "Input, MB", last]
        print_table(header, rows(counts, args.runs))


if __name__ == "__main__":
    main()

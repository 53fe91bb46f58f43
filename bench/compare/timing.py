"""Timing shared by the benchmark scripts.

A machine's speed drifts, so rivals take turns and each is given its median:

    ours, theirs = interleave([command("polyslab", ...), call(peer)], runs=5)
    print_table(["Job", "polyslab, s", "Peer, s"], [["classify", ours.seconds, theirs.seconds]])
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    """One run, or the summary of several."""

    seconds: float
    peak_mb: float = 0.0  # resident memory; known only for a command


Job = Callable[[], Timing]

# A child's peak memory starts from its parent's, so a small process starts the command.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def command(*arguments: object) -> Job:
    """Time a program from start to exit, discarding its output. Raise if it fails."""
    words = [str(argument) for argument in arguments]

    def run() -> Timing:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *words]
        done = subprocess.run(launch, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
        seconds, peak = map(float, done.stdout.split())
        return Timing(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

    return run


def call(function: Callable[[], object]) -> Job:
    """Time a function in this process, so that start-up and imports do not count."""

    def run() -> Timing:
        start = time.perf_counter()
        function()
        return Timing(time.perf_counter() - start)

    return run


def emptying(folder: Path, job: Job) -> Job:
    """Clear a job's folder first, so that replacing the last output is not in its time."""

    def run() -> Timing:
        for old in folder.iterdir():
            old.unlink()
        return job()

    return run


def file_to_file(words: str, polygons: Path, points: Path, folder: Path) -> Job:
    """Time a polyslab command that writes to a folder of its own."""
    output = folder / ("out.png" if words.startswith("plot") else "out.parquet")
    return emptying(folder, command("polyslab", *words.split(), polygons, points, "-o", output))


def interleave(jobs: Sequence[Job], runs: int = 5, warm_up: bool = True) -> list[Timing]:
    """Run the jobs in turn, and give each one's median time and highest peak."""
    if warm_up:
        for job in jobs:
            job()
    rounds = [[job() for job in jobs] for _ in range(runs)]
    return [
        Timing(statistics.median(t.seconds for t in timings), max(t.peak_mb for t in timings))
        for timings in zip(*rounds, strict=True)
    ]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as it comes, with floats to three figures."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return str(value)

    print("| " + " | ".join(header) + " |")
    print("|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
    print()


def shared_data() -> Path:
    """The folder of real polygons and points, under $POLYSLAB_DATA."""
    if "POLYSLAB_DATA" not in os.environ:
        sys.exit("set POLYSLAB_DATA to the folder that holds data/poly")
    return Path(os.environ["POLYSLAB_DATA"]) / "data"


DEFAULT_CACHE = Path(tempfile.gettempdir()) / "polyslab-bench"


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """Return a generated input, calling write only if no earlier run finished it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name("partial-" + path.name)
        write(partial)
        partial.rename(path)
    return path

"""The life of the process: threads, forks, interruptions and deaths."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow as pa
import pytest

import polyslab
from polyslab import _pipe
from support import COUNTRIES, ROOT, world


def process_of(classifier: polyslab.Classifier) -> psutil.Process:
    assert classifier._server is not None
    return psutil.Process(classifier._server._process.pid)


def eventually(condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + 20
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return bool(met)


def ended(process: psutil.Process) -> bool:
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def python(code: str, *arguments: Path) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-c", f"import os, sys, polyslab\n{code}", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT / "python/src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )


def test_threads_share_a_classifier(countries: polyslab.Classifier) -> None:
    inputs = [world(rows) for rows in (1, 10, 70_000, 1000)] * 5
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(countries.classify, inputs)) == list(map(countries.classify, inputs))


def test_plain_writes_give_the_same(
    countries: polyslab.Classifier, monkeypatch: pytest.MonkeyPatch
) -> None:
    want = countries.classify(world(200_000))
    monkeypatch.setattr(_pipe, "_lend", lambda pipe, data: 0)  # as on systems other than Linux
    assert countries.classify(world(200_000)) == want


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fork_in_the_middle_of_a_call(countries: polyslab.Classifier) -> None:
    original = process_of(countries)
    with countries._lock():
        if (child := os.fork()) == 0:
            status = 1
            try:
                signal.alarm(30)
                if countries.contains_xy(2, 48) and process_of(countries) != original:
                    countries.close()
                    status = 0
            finally:
                os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert countries.contains_xy(2, 48)
    assert process_of(countries) == original


def test_pickle(countries: polyslab.Classifier) -> None:
    with pickle.loads(pickle.dumps(countries)) as copy:
        assert copy.classify(world(100)) == countries.classify(world(100))


@pytest.mark.parametrize("rows", [1, 1_000_000])
def test_death_during_a_call_raises(countries: polyslab.Classifier, rows: int) -> None:
    points, process = world(rows), process_of(countries)
    countries.classify(points.slice(0, 1))
    process.suspend()
    threading.Timer(0.1, process.kill).start()
    with pytest.raises(polyslab.Error, match="died with status -9"):
        countries.classify(points)
    assert countries.contains_xy(2, 48)


def test_death_between_calls_raises(countries: polyslab.Classifier) -> None:
    process = process_of(countries)
    process.terminate()
    assert eventually(lambda: ended(process))
    with pytest.raises(polyslab.Error, match="died"):
        countries.contains_xy(2, 48)


def test_an_interrupted_call_leaves_no_stale_reply(countries: polyslab.Classifier) -> None:
    points, main = world(1_000_000), threading.get_ident()
    countries.classify(points.slice(0, 1))
    process_of(countries).suspend()
    threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGALRM)).start()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        countries.classify(points)
    signal.signal(signal.SIGALRM, previous)
    assert countries.contains_xy([2, -30], [48, 30]).tolist() == [True, False]


def test_ctrl_c_meant_for_python_is_ignored(countries: polyslab.Classifier) -> None:
    process_of(countries).send_signal(signal.SIGINT)
    assert countries.classify(world(100_000)).num_rows == 100_000


def test_a_failing_input_is_not_taken_for_a_death(countries: polyslab.Classifier) -> None:
    def failing() -> Iterator[pa.RecordBatch]:
        yield from world(5).to_batches()
        raise OSError("the disk is on fire")

    with pytest.raises(OSError, match="on fire"):
        countries.classify(pa.RecordBatchReader.from_batches(world(5).schema, failing())).read_all()
    assert countries.contains_xy(2, 48)


def test_close_and_collection_end_the_process() -> None:
    closed, dropped = polyslab.Classifier(COUNTRIES), polyslab.Classifier(COUNTRIES)
    processes = process_of(closed), process_of(dropped)
    closed.close()
    del dropped
    gc.collect()
    assert not any(process.is_running() for process in processes)
    with pytest.raises(polyslab.Error, match="closed"):
        closed.contains_xy(0, 0)


def test_ends_with_a_killed_parent_whose_fork_lives_on() -> None:
    code = "c = polyslab.Classifier(sys.argv[1])\nif os.fork(): print(flush=True)\nsys.stdin.read()"
    with python(code, COUNTRIES) as parent:
        assert parent.stdout is not None and parent.stdout.readline()
        (server,) = (p for p in psutil.Process(parent.pid).children() if "serve" in p.cmdline())
        parent.kill()
        assert eventually(lambda: ended(server))


def test_ends_with_a_parent_killed_while_it_loads(tmp_path: Path) -> None:
    os.mkfifo(slow := tmp_path / "slow.geojson")
    with python("polyslab.Classifier(sys.argv[1])", slow) as parent, slow.open("w"):
        (server,) = psutil.Process(parent.pid).children()
        parent.kill()
        assert eventually(lambda: ended(server))


def test_no_binary(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    with pytest.raises(polyslab.Error, match="none on PATH"):
        polyslab.Classifier(COUNTRIES)

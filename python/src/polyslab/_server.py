"""One ``polyslab serve`` process: its life, and requests to it.

The Go package cmd/polyslab/internal/serve describes the protocol.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import pyarrow as pa

from ._pipe import Pipes


class Error(Exception):
    """A failure reported by polyslab, in the words that the command uses."""

    __module__ = "polyslab"


class Reply(NamedTuple):
    header: dict[str, Any]
    body: pa.Buffer

    def table(self) -> pa.Table:
        return pa.ipc.open_stream(self.body).read_all()


def find_binary() -> str:
    """Return the binary that the wheel carries, or else the one on PATH."""
    carried = Path(__file__).with_name("bin") / ("polyslab.exe" if os.name == "nt" else "polyslab")
    found = str(carried) if carried.is_file() else shutil.which("polyslab")
    if found is None:
        raise Error(
            "this package carries no polyslab binary and there is none on PATH; "
            "put one there, or reinstall the package with Go present"
        )
    return found


class Server:
    """A running process. It is killed when closed, collected, or left by its parent."""

    def __init__(self, binary: str, arguments: Sequence[str], scratch: str | None = None) -> None:
        self._scratch = scratch  # a file of polygons, whose name means nothing to the user
        with _forking:
            self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - a pipe could fill and block
            self._process = subprocess.Popen(
                [binary, "serve", *arguments],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
            )
            self._pipes = Pipes(
                cast(io.FileIO, self._process.stdin), cast(io.FileIO, self._process.stdout)
            )
            self._stop = weakref.finalize(self, _stop, self._process, self._pipes, self._stderr)
            _servers.add(self)

    @property
    def running(self) -> bool:
        """False once closed, found dead, or inherited through a fork."""
        return self._stop.alive

    @property
    def died(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> None:
        self._stop()

    def request(
        self,
        header: dict[str, Any],
        schema: pa.Schema | None = None,
        batches: Iterable[pa.RecordBatch] = (),
    ) -> Reply:
        """Send a request and wait for the reply. One thread may do so at a time."""
        # The child writes nothing until it has read everything, so neither waits on the other.
        try:
            self._pipes.write(json.dumps(header).encode() + b"\n")
            if schema is not None:
                writer = pa.ipc.new_stream(pa.PythonFile(self._pipes, "w"), schema)
                for batch in batches:
                    writer.write_batch(batch)
                writer.close()
            text, body = self._pipes.receive()
        except EOFError:
            raise self._last_words() from None
        except BaseException:
            self.close()  # half a request cannot be taken back
            raise
        reply = Reply(json.loads(text), body)
        if "error" in reply.header:
            raise self._error(reply.header["error"])
        return reply

    def _error(self, message: str) -> Error:
        return Error(message.replace(self._scratch, "the polygons") if self._scratch else message)

    def _last_words(self) -> Error:
        with contextlib.closing(self):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=5)
            self._stderr.seek(0)
            message = self._stderr.read().decode(errors="replace").strip()
            if message.startswith("polyslab: "):
                message = message.removesuffix('\nSee "polyslab serve --help".')
                return self._error(message.removeprefix("polyslab: "))
            status = self._process.returncode
            return Error(f"the polyslab process died with status {status}\n{message}".strip())

    def _disown(self) -> None:
        """Let go, in a forked copy, of a process that belongs to the original."""
        self._process.returncode = 0  # so that it is neither signalled nor waited for
        self.close()


def _stop(process: subprocess.Popen[bytes], pipes: Pipes, stderr: io.IOBase) -> None:
    process.kill()  # it has nothing to save, and may be in the middle of a long request
    process.wait()
    pipes.close()
    stderr.close()


# The process ends when its standard input closes, so a fork must not keep that open.
_servers: weakref.WeakSet[Server] = weakref.WeakSet()
_forking = threading.Lock()  # no fork may come between making pipes and listing them


def _disown_all() -> None:
    _forking.release()
    for server in _servers:
        server._disown()


if sys.platform != "win32":
    os.register_at_fork(
        before=_forking.acquire, after_in_parent=_forking.release, after_in_child=_disown_all
    )

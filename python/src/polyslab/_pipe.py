"""The two pipes to a child process, with as few copies and system calls as they allow."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import io
import os
import sys

import pyarrow as pa

# Smaller pieces are gathered, so that a small request wakes the child once.
_LARGE = 1 << 15

if sys.platform == "linux":
    import fcntl

    _vmsplice = ctypes.CDLL(None).vmsplice
    _vmsplice.argtypes = [ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint]
    _vmsplice.restype = ctypes.c_ssize_t

    def _widen(pipe: io.FileIO) -> None:
        with contextlib.suppress(OSError):  # over the user's quota, a narrow pipe still works
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)

    def _lend(pipe: io.FileIO, data: pa.Buffer) -> int:
        """Put data's own pages in the pipe, and return how many bytes it took.

        An ordinary write costs more than classifying does. Whatever stops this
        call, such as a sandbox or a signal, is left for the ordinary write to meet.
        """
        done = 0
        while done < data.size:
            span = (ctypes.c_size_t * 2)(data.address + done, data.size - done)
            taken = _vmsplice(pipe.fileno(), span, 1, 0)
            if taken <= 0:
                break
            done += taken
        return done

else:

    def _widen(pipe: io.FileIO) -> None:
        pass

    def _lend(pipe: io.FileIO, data: pa.Buffer) -> int:
        return 0


class Pipes:
    """A child's standard input and output, as a file that pyarrow can write to.

    Reading and writing raise EOFError once the child has gone. Python's buffered
    files would not do: a forked copy flushes when it is closed.
    """

    closed = False

    def __init__(self, to_child: io.FileIO, from_child: io.FileIO) -> None:
        self._to_child = to_child
        self._from_child = from_child
        self._gathered = bytearray()
        self._lent: list[pa.Buffer] = []  # must not be reused until the child has read them
        _widen(to_child)
        _widen(from_child)

    def write(self, data: bytes | pa.Buffer) -> None:
        if len(data) < _LARGE:
            self._gathered += data
            return
        self._write_gathered()
        buffer = pa.py_buffer(data)
        self._lent.append(buffer)
        self._write(memoryview(buffer)[_lend(self._to_child, buffer) :])

    def receive(self) -> tuple[bytes, pa.Buffer]:
        """Finish the request, and return the reply's header and body."""
        self._write_gathered()
        lengths = self._read(16).to_pybytes()
        self._lent.clear()
        header = self._read(int.from_bytes(lengths[:8], "little")).to_pybytes()
        return header, self._read(int.from_bytes(lengths[8:], "little"))

    def close(self) -> None:
        self._to_child.close()
        self._from_child.close()

    def _write_gathered(self) -> None:
        gathered, self._gathered = self._gathered, bytearray()
        self._write(memoryview(gathered))

    def _write(self, rest: memoryview) -> None:
        try:
            while rest:
                rest = rest[os.write(self._to_child.fileno(), rest) :]
        except OSError as error:
            if error.errno in (errno.EPIPE, errno.EINVAL):  # the latter on Windows
                raise EOFError from None
            raise

    def _read(self, size: int) -> pa.Buffer:
        buffer = pa.allocate_buffer(size)
        rest = memoryview(buffer)
        while rest:
            count = self._from_child.readinto(rest)
            if not count:
                raise EOFError
            rest = rest[count:]
        return buffer

"""Opening and writing single files."""

import os
import threading
from collections.abc import Callable
from typing import Protocol

from gyre import _native
from gyre._options import WriteOptions


class Seekable(Protocol):
    """A binary stream, as `open(path, "rb")`, fsspec and pyarrow's file systems give."""

    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...
    def read(self, size: int = ..., /) -> bytes: ...


class ArrowStream(Protocol):
    """A table of pyarrow, Polars, pandas, DuckDB or Gyre, or a reader of one."""

    def __arrow_c_stream__(self) -> object: ...


def open(source: str | os.PathLike[str] | Seekable, *, memory_map: bool = False) -> _native.File:
    """Opens a local path, or a stream that the caller keeps open while the file is in use.

    `memory_map` makes `take` from a path faster, but the process dies if the file shrinks.
    """
    if isinstance(source, str | os.PathLike):
        return _native.open_path(local_path(source), memory_map)
    source.seek(0, os.SEEK_END)
    name = str(getattr(source, "name", "the stream"))
    return _native.open_reader(name, source.tell(), range_reader(source))


def write(
    data: ArrowStream, path: str | os.PathLike[str], options: WriteOptions | None = None
) -> None:
    """Writes a local file, which appears or is replaced in one step when it is complete."""
    _native.write_path(data, local_path(path), options or WriteOptions())


def local_path(path: str | os.PathLike[str]) -> str:
    text = os.fspath(path)
    if text.partition("://")[0].isalnum() and "://" in text:
        raise ValueError(f"{text} is a URL: give a local path, or to `open` a stream of the file")
    return text


def range_reader(stream: Seekable) -> Callable[[int, int], bytes]:
    """Returns `read(length, offset)`, which any number of threads may call."""
    if read_at := getattr(stream, "read_at", None):
        return read_at  # type: ignore[no-any-return]
    lock = threading.Lock()

    def read(length: int, offset: int) -> bytes:
        parts = []
        with lock:
            stream.seek(offset)
            # A raw stream may give less than it is asked for.
            while length and (part := stream.read(length)):
                parts.append(part)
                length -= len(part)
        return b"".join(parts)

    return read

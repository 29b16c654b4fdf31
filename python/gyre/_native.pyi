from collections.abc import Callable, Iterator, Sequence
from typing import Any, final

from gyre._dataset import SampleOptions
from gyre._files import ArrowStream
from gyre._options import WriteOptions

class CorruptFileError(ValueError):
    """The bytes are not a valid Vortex file."""

class UnsupportedError(NotImplementedError):
    """The input may be valid, but uses something that Gyre does not handle."""

@final
class File:
    """An open file, which threads may share. As Arrow data, it is all of its rows."""

    @property
    def num_rows(self) -> int: ...
    @property
    def metadata(self) -> dict[str, bytes]: ...
    def scan(
        self,
        columns: Sequence[str] | None = None,
        *,
        where: str | None = None,
        limit: int | None = None,
    ) -> Scan:
        """Some top-level columns of the rows for which a SQL condition is true."""

    def take(self, rows: Sequence[int], columns: Sequence[str] | None = None) -> Batch:
        """The rows at these positions, in this order and with any repeats."""

    def splits(self, target_bytes: int) -> list[tuple[int, int]]:
        """Ranges of rows for `Scan.batches`, each of at most about this much of the file."""

    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Scan:
    """Rows that are read as they are consumed, and anew each time."""

    def batches(self, start: int = 0, stop: int | None = None) -> Iterator[Batch]:
        """Those of its rows that are in a range of the file's. A limit applies to each call."""

    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Batch:
    """Rows in memory."""

    @property
    def num_rows(self) -> int: ...
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_array__(
        self, requested_schema: object | None = None
    ) -> tuple[object, object]: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Sampler:
    """The batches of one shard of one epoch."""

    @property
    def indices(self) -> list[int]:
        """The index in the dataset of each row of the last batch."""

    @property
    def position(self) -> int:
        """A sampler that starts at this position gives the rows that this one has yet to give."""

    def __iter__(self) -> Sampler: ...
    def __next__(self) -> Batch: ...

@final
class Dataset:
    def __new__(cls, paths: list[str], columns: Sequence[str] | None) -> Dataset: ...
    @property
    def num_rows(self) -> int: ...
    def take(self, indices: Sequence[int]) -> Batch: ...
    def sample(self, given: SampleOptions) -> Sampler: ...
    def __arrow_c_schema__(self) -> object: ...

@final
class Writer:
    def __new__(
        cls, schema: object, write: Callable[[bytes], object], options: WriteOptions
    ) -> Writer: ...
    def write(self, data: ArrowStream) -> None: ...
    def finish(self) -> tuple[int, int, list[tuple[int, int, int, Any, Any]]]: ...

def open_path(path: str, memory_map: bool) -> File: ...
def open_reader(name: str, size: int, read: Callable[[int, int], bytes]) -> File: ...
def scan_as(file: File, task: object) -> Scan: ...
def write_path(data: ArrowStream, path: str, options: WriteOptions) -> None: ...

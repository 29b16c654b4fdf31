"""What Gyre changes in PyIceberg, which has a registry for writers but none for readers."""

import threading
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyiceberg
from pyiceberg.io import FileIO
from pyiceberg.io import pyarrow as arrow_io
from pyiceberg.io.fileformat import FileFormatFactory
from pyiceberg.manifest import DataFile, FileFormat
from pyiceberg.table import FileScanTask

from gyre.iceberg import _read
from gyre.iceberg._write import VortexFormatModel

VORTEX = "VORTEX"
_TESTED = "0.12."
_lock = threading.Lock()


def install() -> None:
    """Lets PyIceberg read and write Vortex files in this process. Calling it again does nothing.

    Raises `RuntimeError`, with nothing changed, for a version of PyIceberg that is not known.
    """
    with _lock:
        if VORTEX in FileFormat.__members__:
            return
        if not pyiceberg.__version__.startswith(_TESTED):
            raise RuntimeError(
                f"Gyre does not know PyIceberg {pyiceberg.__version__}. Use PyIceberg {_TESTED}x"
            )
        _route_data_files()
        _route_delete_files()
        FileFormatFactory.register(VortexFormatModel(_add_format()))


def _add_format() -> FileFormat:
    """An enum has no public way to gain a member."""
    member = str.__new__(FileFormat, VORTEX)
    member._name_ = member._value_ = VORTEX
    type.__setattr__(FileFormat, VORTEX, member)
    FileFormat._member_map_[VORTEX] = FileFormat._value2member_map_[VORTEX] = member
    FileFormat._member_names_.append(VORTEX)
    return member


def _route_data_files() -> None:
    stock = arrow_io.ArrowScan._record_batches_from_scan_tasks_and_deletes

    def read(
        self: arrow_io.ArrowScan,
        tasks: Iterable[FileScanTask],
        deletes_per_file: dict[str, list[pa.ChunkedArray]],
    ) -> Iterator[pa.RecordBatch]:
        for task in tasks:
            if task.file.file_format == VORTEX:
                yield from _read.rows(self, task.file, deletes_per_file.get(task.file.file_path))
            else:
                yield from stock(self, [task], deletes_per_file)

    arrow_io.ArrowScan._record_batches_from_scan_tasks_and_deletes = read  # type: ignore[method-assign]


def _route_delete_files() -> None:
    stock = arrow_io._read_deletes

    def read(io: FileIO, data_file: DataFile) -> dict[str, pa.ChunkedArray]:
        return (_read.position_deletes if data_file.file_format == VORTEX else stock)(io, data_file)

    arrow_io._read_deletes = read

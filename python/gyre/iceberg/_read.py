"""Reading the data and delete files of a PyIceberg scan."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import pyarrow as pa
from pyiceberg.io import FileIO
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.manifest import DataFile
from pyiceberg.schema import index_by_id
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import IdentityTransform

import gyre
from gyre import _native
from gyre._files import range_reader
from gyre.iceberg._filter import Filter, translate
from gyre.iceberg._names import Names, names_in
from gyre.iceberg._types import Literal, arrow_schema, literal

_SPLIT_BYTES = 8 << 20
_LEAST_SPLIT_BYTES = 1 << 20


@dataclass(frozen=True)
class FileTask:
    """What the native scan is asked of one file."""

    schema: pa.Schema
    schema_with_ids: pa.Schema
    tested: pa.Schema
    """The columns that the filter names, with their ids."""
    names: Names
    case_sensitive: bool
    defaults: dict[int, Literal]
    """By id, what a field reads as if the file lacks it."""
    filter: Filter
    deleted: pa.Table | None
    limit: int | None


def rows(
    scan: ArrowScan, entry: DataFile, deleted: list[pa.ChunkedArray] | None
) -> Iterator[pa.RecordBatch]:
    """The rows of one data file that a scan gives, in the file's order."""
    table, columns = scan._table_metadata, scan._projected_schema.columns
    row_filter, tested_names = translate(scan._bound_row_filter, table.schema())
    tested = tuple(column for column in table.schema().columns if column.name in tested_names)
    stored, wanted = (arrow_schema(columns, as_stored=form) for form in (True, False))
    for at, field in enumerate(wanted):
        if field.name in scan._dictionary_columns and field.type in (pa.string(), pa.binary()):
            wanted = wanted.set(at, field.with_type(pa.dictionary(pa.int32(), field.type)))
    needs_cast = stored != wanted

    with _opened(scan._io, entry) as file:
        task = FileTask(
            schema=stored,
            schema_with_ids=arrow_schema(columns, as_stored=True, with_ids=True),
            tested=arrow_schema(tested, as_stored=True, with_ids=True),
            names=names_in(file, entry.file_path, table),
            case_sensitive=scan._case_sensitive,
            defaults=_defaults(scan, entry, table),
            filter=row_filter,
            deleted=_as_table(deleted) if deleted else None,
            limit=scan._limit,
        )
        native = _native.scan_as(file, task)
        # With a limit, the first split is likely the only one that is needed.
        splits = _splits(file, entry.file_size_in_bytes) if scan._limit is None else []
        for batch in _side_by_side(native, splits) if len(splits) > 1 else native.batches():
            yield pa.record_batch(batch).cast(wanted) if needs_cast else pa.record_batch(batch)


def position_deletes(io: FileIO, entry: DataFile) -> dict[str, pa.ChunkedArray]:
    """The deleted positions of each data file."""
    with _opened(io, entry) as file:
        batches = [pa.record_batch(batch) for batch in file.scan(["file_path", "pos"]).batches()]
    if not batches:
        return {}
    groups = pa.Table.from_batches(batches).group_by("file_path").aggregate([("pos", "list")])
    pairs = zip(groups["file_path"].to_pylist(), groups["pos_list"], strict=True)
    return {path: pa.chunked_array([positions.values]) for path, positions in pairs}


@contextmanager
def _opened(io: FileIO, entry: DataFile) -> Iterator[gyre.File]:
    if entry.key_metadata:
        raise gyre.UnsupportedError(f"{entry.file_path} is encrypted, which PyIceberg cannot read")
    with io.new_input(entry.file_path).open() as stream:
        yield _native.open_reader(entry.file_path, entry.file_size_in_bytes, range_reader(stream))


def _defaults(scan: ArrowScan, entry: DataFile, table: TableMetadata) -> dict[int, Literal]:
    fields = index_by_id(table.schema()) | index_by_id(scan._projected_schema)
    values = {field_id: field.initial_default for field_id, field in fields.items()}
    for position, part in enumerate(table.specs()[entry.spec_id].fields):
        if isinstance(part.transform, IdentityTransform) and part.source_id in fields:
            values[part.source_id] = entry.partition[position]
    return {
        field_id: literal(value, fields[field_id].field_type)
        for field_id, value in values.items()
        if value is not None and fields[field_id].field_type.is_primitive
    }


def _as_table(positions: list[pa.ChunkedArray]) -> pa.Table:
    chunks = [chunk.cast(pa.int64()) for each in positions for chunk in each.chunks]
    return pa.table({"pos": pa.chunked_array(chunks, pa.int64())})


def _splits(file: gyre.File, size: int) -> list[tuple[int, int]]:
    """At least one for each core, unless they would be tiny."""
    return file.splits(max(_LEAST_SPLIT_BYTES, min(_SPLIT_BYTES, size // pa.cpu_count() + 1)))


def _side_by_side(scan: gyre.Scan, splits: list[tuple[int, int]]) -> Iterator[gyre.Batch]:
    """PyIceberg gives a file one thread, and leaves it to the format to use more."""
    threads = _threads(os.getpid())
    reads: deque[Future[list[gyre.Batch]]] = deque(
        threads.submit(lambda split: list(scan.batches(*split)), split) for split in splits
    )
    try:
        while reads:
            yield from reads.popleft().result()
    finally:
        # The stream is about to be closed.
        wait([read for read in reads if not read.cancel()])


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """By process, since a fork has none of its parent's threads. A few more than cores hide I/O."""
    return ThreadPoolExecutor(pa.cpu_count() + 2, thread_name_prefix="gyre")

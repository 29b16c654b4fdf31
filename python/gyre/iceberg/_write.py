"""Vortex in PyIceberg's registry of writers."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pyiceberg.io import OutputFile, OutputStream
from pyiceberg.io.fileformat import DataFileStatistics, FileFormatWriter
from pyiceberg.io.pyarrow import (
    MetricModeTypes,
    StatsAggregator,
    _primitive_to_physical,
    compute_statistics_plan,
)
from pyiceberg.manifest import FileFormat
from pyiceberg.schema import Schema
from pyiceberg.typedef import Properties
from pyiceberg.types import (
    DecimalType,
    DoubleType,
    FloatType,
    GeographyType,
    GeometryType,
    IcebergType,
    ListType,
    MapType,
    NestedField,
    StructType,
    UUIDType,
)

from gyre import _native
from gyre.iceberg._names import SCHEMA_KEY
from gyre.iceberg._properties import split_size, write_options

_LEAST_SPLIT_ROWS = 4096


class VortexFormatModel:
    def __init__(self, file_format: FileFormat) -> None:
        self.format = file_format

    def file_extension(self) -> str:
        return "vortex"

    def create_writer(
        self, output_file: OutputFile, file_schema: Schema, properties: Properties
    ) -> FileFormatWriter:
        return _VortexWriter(output_file, file_schema, properties)

    def add_field_metadata(
        self, field: NestedField, metadata: dict[bytes, bytes], include_field_ids: bool
    ) -> None:
        """Adds none, since the ids are in the schema that the file stores."""


class _VortexWriter(FileFormatWriter):
    def __init__(self, output: OutputFile, schema: Schema, properties: Properties) -> None:
        self._output, self._schema, self._properties = output, schema, properties
        self._options = write_options(properties, schema)
        self._options.metadata[SCHEMA_KEY] = schema.model_dump_json().encode()
        self._stream: OutputStream | None = None
        self._writer: _native.Writer | None = None

    def write(self, table: pa.Table) -> None:
        if self._writer is None:
            self._stream = self._output.create(overwrite=True)
            self._writer = _native.Writer(table.schema, self._stream.write, self._options)
        self._writer.write(table)

    def close(self) -> DataFileStatistics:
        if self._result is None:
            if self._stream is None:
                raise ValueError("Cannot close a writer that was never written to")
            with self._stream:
                if self._writer is None:
                    raise ValueError(f"Cannot finish {self._output.location} after a failed write")
                result = self._statistics(*self._writer.finish())
            self._result = result
        return self._result

    def _statistics(
        self, rows: int, size: int, leaves: list[tuple[int, int, int, Any, Any]]
    ) -> DataFileStatistics:
        offsets = _split_offsets(rows, size, split_size(self._properties))
        result = DataFileStatistics(rows, {}, {}, {}, {}, {}, offsets)
        plan = compute_statistics_plan(self._schema, self._properties)
        for (field_id, is_repeated), (stored, nulls, nans, *bounds) in zip(
            _leaves(self._schema.as_struct()), leaves, strict=True
        ):
            kind, mode = plan[field_id].iceberg_type, plan[field_id].mode
            if mode.type != MetricModeTypes.NONE:
                result.column_sizes[field_id] = stored
            # Counts inside lists and maps are not counts of rows, and would mislead.
            if mode.type == MetricModeTypes.NONE or is_repeated:
                continue
            result.value_counts[field_id], result.null_value_counts[field_id] = rows, nulls
            if isinstance(kind, FloatType | DoubleType):
                result.nan_value_counts[field_id] = nans
            # Iceberg does not order these as bytes.
            is_ordered = not isinstance(kind, UUIDType | GeometryType | GeographyType)
            if mode.type != MetricModeTypes.COUNTS and is_ordered and None not in bounds:
                if isinstance(kind, DecimalType):
                    bounds = [Decimal(f"{unscaled}E-{kind.scale}") for unscaled in bounds]
                aggregate = StatsAggregator(kind, _primitive_to_physical(kind), mode.length)
                aggregate.current_min, aggregate.current_max = bounds
                result.column_aggregates[field_id] = aggregate
        return result


def _leaves(
    kind: IcebergType, field_id: int = 0, is_repeated: bool = False
) -> Iterator[tuple[int, bool]]:
    """The id of each field that is not nested, and whether it is in a list or a map."""
    match kind:
        case StructType():
            parts = kind.fields
        case ListType():
            parts, is_repeated = (kind.element_field,), True
        case MapType():
            parts, is_repeated = (kind.key_field, kind.value_field), True
        case _:
            parts = ()
            yield field_id, is_repeated
    for part in parts:
        yield from _leaves(part.field_type, part.field_id, is_repeated)


def _split_offsets(rows: int, size: int, target: int) -> list[int]:
    """As on the JVM: equal parts, a power of two of them, or none for a file of one part."""
    parts = min(1 << ((size - 1) // target).bit_length(), size, rows // _LEAST_SPLIT_ROWS)
    return [size * part // parts for part in range(parts)] if parts > 1 else []

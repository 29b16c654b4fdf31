"""Iceberg's types and values, as the native scan takes them."""

from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyiceberg.io.pyarrow import (
    PYARROW_FIELD_DOC_KEY,
    PYARROW_PARQUET_FIELD_ID_KEY,
    schema_to_pyarrow,
)
from pyiceberg.types import (
    FixedType,
    IcebergType,
    ListType,
    MapType,
    NestedField,
    StringType,
    StructType,
)

Literal = bool | int | float | str | bytes | tuple[int, int]
"""A date or time is its count of ticks, and a decimal is its unscaled value and its scale."""


def arrow_schema(
    columns: tuple[NestedField, ...], *, as_stored: bool, with_ids: bool = False
) -> pa.Schema:
    """The types that PyIceberg gives for Spark's Parquet files, with offsets of 32 bits.

    `as_stored` has plain binary for the types that Vortex stores so.
    """

    def field(source: NestedField) -> pa.Field:
        metadata = {PYARROW_FIELD_DOC_KEY: source.doc} if source.doc else {}
        if with_ids:
            metadata[PYARROW_PARQUET_FIELD_ID_KEY] = str(source.field_id)
        return pa.field(source.name, data_type(source.field_type), source.optional, metadata)

    def data_type(source: IcebergType) -> pa.DataType:
        match source:
            case StructType():
                return pa.struct(map(field, source.fields))
            case ListType():
                return pa.list_(field(source.element_field))
            case MapType():
                return pa.map_(field(source.key_field), field(source.value_field))
            case StringType():
                return pa.string()
        leaf = schema_to_pyarrow(source)
        is_geometry = getattr(leaf, "extension_name", "").startswith("geoarrow.")
        is_other_binary = is_geometry or isinstance(source, FixedType)
        return pa.binary() if leaf == pa.large_binary() or (as_stored and is_other_binary) else leaf

    return pa.schema(map(field, columns))


def literal(value: Any, source: IcebergType) -> Literal:
    """Converts a value in any of PyIceberg's forms."""
    if isinstance(value, Decimal):
        sign, digits, exponent = value.as_tuple()
        return (-1) ** sign * int("".join(map(str, digits))), -int(exponent)
    if isinstance(value, UUID):
        return value.bytes
    if isinstance(value, str | bytes):
        return value
    scalar = pa.scalar(value, schema_to_pyarrow(source))
    plain: Literal = scalar.value if pa.types.is_temporal(scalar.type) else scalar.as_py()
    return plain

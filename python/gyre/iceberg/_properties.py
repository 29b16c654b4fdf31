"""A table's `write.vortex.*` properties, which mean what they mean on the JVM."""

import re
from collections.abc import Mapping

from pyiceberg.schema import Schema

from gyre import ColumnOptions, WriteOptions

_PREFIX = "write.vortex."
_PARQUET_BLOOM_FILTER = "write.parquet.bloom-filter-enabled.column."
_DEFAULT_SPLIT_SIZE = "64m"


def write_options(properties: Mapping[str, str], schema: Schema) -> WriteOptions:
    """Refuses a property that is unknown or has a bad value."""
    options = WriteOptions()
    blooms = {
        key.removeprefix(_PARQUET_BLOOM_FILTER): value.lower() == "true"
        for key, value in properties.items()
        if key.startswith(_PARQUET_BLOOM_FILTER)
    }
    for key, value in properties.items():
        if key.startswith(_PREFIX):
            try:
                _set(options, blooms, key.removeprefix(_PREFIX), value)
            except ValueError as error:
                raise ValueError(f"The table property {key}={value}: {error}") from None
    # A column may have been dropped, and no filter can test what is in a list or a map.
    names = {column.name for column in schema.columns}
    options.columns = {name: given for name, given in options.columns.items() if name in names}
    options.bloom_filters = [name for name, on in blooms.items() if on and _is_leaf(schema, name)]
    return options


def split_size(properties: Mapping[str, str]) -> int:
    return _size(properties.get(f"{_PREFIX}split-size-bytes", _DEFAULT_SPLIT_SIZE))


def _set(options: WriteOptions, blooms: dict[str, bool], key: str, value: str) -> None:
    def column(name: list[str]) -> ColumnOptions:
        return options.columns.setdefault(".".join(name), ColumnOptions())

    match key.split("."):
        case ["compact"]:
            options.compact = _flag(value)
        case ["light"]:
            options.light = _flag(value)
        case ["layout"] if value.lower() in ("scan", "random-access"):
            options.layout = "scan" if value.lower() == "scan" else "random-access"
        case ["layout"]:
            raise ValueError("it must be scan or random-access")
        case ["edition"]:
            options.editions = _names(value)
        case ["memory-budget-bytes"]:
            options.memory_budget = _size(value)
        case ["split-size-bytes"]:
            _size(value)
        case ["shred-variants"]:
            _flag(value)  # PyIceberg has no variants.
        case ["metadata", *name]:
            options.metadata[".".join(name)] = value.encode()
        case ["column", *name, "compact"]:
            column(name).compact = _flag(value)
        case ["column", *name, "encodings"]:
            column(name).encodings = _names(value)
        case ["column", *name, "chunk-rows"]:
            column(name).chunk_rows = int(value)
        case ["column", *name, "bloom-filter"]:
            blooms[".".join(name)] = _flag(value)
        case _:
            raise ValueError("there is no such property")


def _flag(value: str) -> bool:
    if value.lower() not in ("true", "false"):
        raise ValueError("it must be true or false")
    return value.lower() == "true"


def _names(value: str) -> list[str]:
    return [name.strip() for name in value.split(",") if name.strip()]


def _size(value: str) -> int:
    found = re.fullmatch(r"\+?(\d+) ?(?:([kmgt])(?:i?b)?|b)?", value.lower())
    if not found or int(found[1]) == 0:
        raise ValueError("it must be a number of bytes above 0, or a size such as 512k, 64m or 1g")
    return int(found[1]) << 10 * " kmgt".index(found[2] or " ")


def _is_leaf(schema: Schema, name: str) -> bool:
    try:
        field = schema.find_field(name)
        schema.accessor_for_field(field.field_id)
    except ValueError:
        return False
    return field.field_type.is_primitive

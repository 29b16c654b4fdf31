"""Which of a table's fields the names in one file stand for."""

import json
from collections.abc import Iterator
from typing import Any

from pyiceberg.table.metadata import TableMetadata

import gyre

SCHEMA_KEY = "iceberg.schema"
"""The user metadata that holds the schema that a file was written with."""

_ADDED_UNDER = "vortex.added-files.schema."

Names = list[tuple[int, list[str], "Names"]]
"""For each field, its id, the names that it may have, and the same for the fields inside it."""


def names_in(file: gyre.File, location: str, table: TableMetadata) -> Names:
    """Goes by the file's own schema, else by the table's name mapping, else by its schema."""
    if stored := file.metadata.get(SCHEMA_KEY):
        return _of_type(json.loads(stored))
    if reused := _reused_name(table):
        raise gyre.UnsupportedError(
            f"Cannot tell which fields the columns of {location} belong to: it has no field ids,"
            f" and two fields have had the name {reused!r}. Rewrite the file in Spark or Flink"
        )
    if mapping := table.name_mapping():
        return _of_mapping(mapping.root)
    return _of_type(json.loads(table.schema().model_dump_json()))


def _of_type(kind: Any) -> Names:
    """From JSON, since a file may have had a type that PyIceberg does not know."""
    match kind:
        case {"fields": fields}:
            return [(field["id"], [field["name"]], _of_type(field["type"])) for field in fields]
        case {"type": "list" | "map"}:
            parts = [part for part in ("element", "key", "value") if part in kind]
            return [(kind[f"{part}-id"], [part], _of_type(kind[part])) for part in parts]
    return []


def _of_mapping(fields: list[Any]) -> Names:
    return [(f.field_id, f.names, _of_mapping(f.fields)) for f in fields if f.field_id is not None]


def _reused_name(table: TableMetadata) -> str | None:
    """Iceberg moves such a name in the mapping, which is then wrong for the files added before."""
    schemas = [schema.model_dump_json() for schema in table.schemas]
    schemas += [value for key, value in table.properties.items() if key.startswith(_ADDED_UNDER)]
    first: dict[tuple[int | None, str], int] = {}
    for schema in schemas:
        for parent, name, field_id in _flattened(_of_type(json.loads(schema)), None):
            if first.setdefault((parent, name.lower()), field_id) != field_id:
                return name
    return None


def _flattened(names: Names, parent: int | None) -> Iterator[tuple[int | None, str, int]]:
    for field_id, (name,), nested in names:
        yield parent, name, field_id
        yield from _flattened(nested, field_id)

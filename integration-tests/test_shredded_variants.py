"""Random values, shredded by random schemas, pass between Gyre and the reference both ways.

The reference stores a shredded child in a form of its own, which the corpus has few examples of.
"""

import csv
import itertools
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
import vortex

ROOT = Path(__file__).resolve().parents[1]
GYRE = os.environ.get("GYRE_BIN", ROOT / "dist" / "bin" / "gyre")
NAMES = "abcd"
METADATA = b"\x11\x04\x00\x01\x02\x03\x04abcd"
TAG = {"ARROW:extension:name": "arrow.parquet.variant", "ARROW:extension:metadata": ""}
LEAVES = {pa.int64(): int, pa.string(): str, pa.bool_(): bool}
NULL_ROW = object()


def encode(value) -> bytes:
    match value:
        case None:
            return b"\x00"
        case bool():
            return b"\x04" if value else b"\x08"
        case int():
            return b"\x18" + value.to_bytes(8, "little")
        case str():
            return bytes([len(value) << 2 | 1]) + value.encode()
        case list():
            header, members = [0x07, len(value)], value
        case _:
            header = [0x06, len(value), *map(NAMES.index, sorted(value))]
            members = [value[name] for name in sorted(value)]
    parts = [encode(member) for member in members]
    offsets = itertools.accumulate(map(len, parts), initial=0)
    return b"".join([bytes(header), *(offset.to_bytes(2, "little") for offset in offsets), *parts])


def random_value(rng: random.Random, depth: int = 0):
    kind = rng.randrange(8 if depth < 3 else 4)
    if kind < 4:
        return [None, True, rng.randrange(9), "text"][kind]
    if kind == 4:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return {name: random_value(rng, depth + 1) for name in rng.sample(NAMES, rng.randrange(4))}


def random_type(rng: random.Random, depth: int = 0) -> pa.DataType:
    def member(name: str) -> pa.Field:
        typed = [("typed_value", random_type(rng, depth + 1))] if rng.random() < 0.85 else []
        return pa.field(name, pa.struct([("value", pa.binary()), *typed]), nullable=False)

    kind = rng.randrange(0 if depth else 3, 7 if depth < 3 else 3)
    if kind < 3:
        return list(LEAVES)[kind]
    if kind == 3:
        return pa.list_(member("element"))
    return pa.struct([member(name) for name in rng.sample(NAMES, rng.randint(1, 3))])


def shred(value, group: pa.StructType) -> dict:
    typed = group.field("typed_value").type if "typed_value" in group.names else pa.null()
    if pa.types.is_struct(typed) and isinstance(value, dict):
        rest = {name: member for name, member in value.items() if name not in typed.names}
        fields = {f.name: shred(value[f.name], f.type) if f.name in value else {} for f in typed}
        return {"value": encode(rest) if rest else None, "typed_value": fields}
    if pa.types.is_list(typed) and isinstance(value, list):
        return {"typed_value": [shred(element, typed.value_type) for element in value]}
    if LEAVES.get(typed) is type(value):
        return {"typed_value": value}
    return {"value": encode(value)}


def save(table: pa.Table, path: Path) -> Path:
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)
    return path


def convert(source: Path, suffix: str, *flags: str) -> Path:
    subprocess.run([GYRE, "convert", source, source.with_suffix(suffix), *flags], check=True)
    return source.with_suffix(suffix)


def values_in(path: Path) -> list:
    with convert(path, ".csv").open() as lines:
        return [json.loads(row["v"]) if row["v"] else NULL_ROW for row in csv.DictReader(lines)]


@pytest.mark.parametrize("seed", range(20))
def test_shredded_variants_keep_their_values(seed: int, tmp_path: Path) -> None:
    rng = random.Random(seed)
    metadata = pa.field("metadata", pa.binary(), nullable=False)
    storage = pa.struct([metadata, ("value", pa.binary()), ("typed_value", random_type(rng))])
    values = [random_value(rng) if rng.random() < 0.9 else NULL_ROW for _ in range(150)]
    rows = [None if v is NULL_ROW else {"metadata": METADATA, **shred(v, storage)} for v in values]
    schema = pa.schema([pa.field("v", storage, metadata=TAG)])
    table = pa.table([pa.array(rows, storage)], schema=schema)

    ours = convert(save(table, tmp_path / "ours.arrow"), ".vortex")
    assert values_in(ours) == values
    read_by_reference = vortex.open(str(ours)).to_arrow().read_all()
    assert values_in(save(read_by_reference, tmp_path / "back.arrow")) == values

    vortex.io.write(table, str(tmp_path / "theirs.vortex"))
    assert values_in(tmp_path / "theirs.vortex") == values


@pytest.mark.parametrize("seed", range(5))
def test_the_reference_reads_what_gyre_shreds_from_the_data(seed: int, tmp_path: Path) -> None:
    rng = random.Random(seed)
    usual = [{"a": 1, "b": {"c": "text"}}, {"a": "text", "d": [True, False]}, 7]
    values = [
        each if rng.random() < 0.7 else random_value(rng) for each in usual for _ in range(50)
    ]
    values[seed] = NULL_ROW
    storage = pa.struct(
        [pa.field(name, pa.binary(), nullable=False) for name in ("metadata", "value")]
    )
    rows = [None if v is NULL_ROW else {"metadata": METADATA, "value": encode(v)} for v in values]
    schema = pa.schema([pa.field("v", storage, metadata=TAG)])
    source = save(pa.table([pa.array(rows, storage)], schema=schema), tmp_path / "whole.arrow")

    # Each chunk gets another shape.
    ours = convert(source, ".vortex", "--shred-variants", "--chunk-rows", "v=50")
    assert "struct(" in subprocess.check_output([GYRE, "inspect", ours], text=True)
    assert values_in(ours) == values
    read_by_reference = vortex.open(str(ours)).to_arrow().read_all()
    assert values_in(save(read_by_reference, tmp_path / "back.arrow")) == values


def test_the_reference_reads_a_file_with_zone_maps_for_paths(tmp_path: Path) -> None:
    golden = shutil.copy(
        ROOT / "fixtures" / "golden" / "variant-paths" / "ordered.vortex", tmp_path
    )
    by_reference = vortex.open(golden).to_arrow().read_all()
    assert by_reference["id"].to_pylist() == list(range(32_768))
    values = values_in(save(by_reference, tmp_path / "back.arrow"))
    assert values[9] == {"at": 9, "ok": False, "price": 2.25, "user": {"name": "u0"}}
    assert values[:30_000] == values_in(Path(golden))[:30_000]  # The next has a NaN.

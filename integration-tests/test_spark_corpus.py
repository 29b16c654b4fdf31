"""Spark reads the files that the reference wrote, and finds the values that went into them."""

import csv
import os
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import ipc, types
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import VariantVal

CORPUS = Path(os.environ.get("GYRE_CORPUS") or Path(__file__).parent.parent / "fixtures" / "corpus")
with (CORPUS / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
    ENTRIES = list(csv.DictReader(manifest, delimiter="\t"))

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
VARIANT_PARTS = {"metadata", "value"}


@pytest.fixture(scope="module")
def session(spark: SparkSession) -> SparkSession:
    own = spark.newSession()
    own.conf.set("spark.sql.caseSensitive", True)
    own.conf.set("spark.sql.files.minPartitionNum", 1)
    # Compiling code for each schema would take longer than reading the file.
    own.conf.set("spark.sql.codegen.wholeStage", False)
    return own


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_spark_reads(session: SparkSession, entry: dict[str, str]) -> None:
    expected = ipc.open_file(CORPUS / entry["expected"]).read_all()
    if b"corpus.root" in (expected.schema.metadata or {}):
        expected = expected.rename_columns(["value"])
    table = session.read.format("vortex").load(str(CORPUS / entry["file"]))
    assert table.columns == expected.column_names

    columns = {name: expected[name].combine_chunks() for name in expected.column_names}
    held = [name for name, values in columns.items() if spark_holds(values)]
    one_of_each_refused_kind = {columns[n].type.id: n for n in columns if n not in held}
    for name in one_of_each_refused_kind.values():
        with pytest.raises(Exception, match=f'column "{name}'):
            select(table, [name]).write.format("noop").mode("append").save()
    if not held:
        assert table.count() == int(entry["rows"])
        return
    readable = table if len(held) == len(columns) else select(table, held)
    # What `toArrow` does, but for its last cast, which breaks lists of nulls.
    actual = pa.Table.from_batches(readable._collect_as_arrow(empty_list_if_zero_records=False))
    for name, values in zip(held, actual.columns, strict=True):
        assert_same(values.combine_chunks(), columns[name], name)


def select(table: DataFrame, names: list[str]) -> DataFrame:
    return table.select(*("`" + name.replace("`", "``") + "`" for name in names))


def is_any_list(kind: pa.DataType) -> bool:
    lists = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType)
    return isinstance(kind, (*lists, pa.LargeListViewType))


def children(values: pa.Array) -> list[pa.Array]:
    """The nested values that are not below a null."""
    if types.is_map(values.type):
        entries = pa.ListArray.from_arrays(values.offsets, values.values)
        return entries.filter(values.is_valid()).flatten().flatten()
    if is_any_list(values.type):
        return [values.flatten()]
    return values.flatten() if types.is_struct(values.type) else []


def spark_holds(values: pa.Array) -> bool:
    kind = values.type
    if types.is_decimal(kind):
        return kind.precision - min(kind.scale, 0) <= 38
    if types.is_timestamp(kind):
        counts = pc.min_max(values.view(pa.int64())).as_py().values()
        return all(-(2**63) <= (count or 0) * NANOS[kind.unit] // 1000 < 2**63 for count in counts)
    return not types.is_union(kind) and all(map(spark_holds, children(values)))


def assert_same(actual: pa.Array, expected: pa.Array, name: str) -> None:
    if types.is_dictionary(expected.type):
        expected = expected.dictionary_decode()
    kind = expected.type
    assert actual.is_null().equals(expected.is_null()), name
    if types.is_struct(kind) and {field.name for field in kind} == VARIANT_PARTS:
        assert variants(actual) == variants(expected), name
    elif types.is_nested(kind):
        if types.is_struct(kind):
            assert actual.type.names == kind.names, name
        else:
            assert lengths(actual) == lengths(expected), name
        for ours, theirs in zip(children(actual), children(expected), strict=True):
            assert_same(ours, theirs, name)
    else:
        assert comparable(actual).equals(comparable(as_spark_sees(expected, actual.type))), name


def lengths(lists: pa.Array) -> pa.Array:
    if types.is_map(lists.type):
        lists = pa.ListArray.from_arrays(lists.offsets, lists.values).filter(lists.is_valid())
    return pc.list_value_length(lists).drop_null().cast(pa.int64())


def variants(values: pa.Array) -> list[object]:
    return [
        each and VariantVal(each["value"], each["metadata"]).toPython()
        for each in values.to_pylist()
    ]


def as_spark_sees(values: pa.Array, target: pa.DataType) -> pa.Array:
    """Applies the type mapping of docs/spark.md. Casts fail rather than change a value."""
    kind = values.type
    if isinstance(kind, pa.UuidType):
        return pa.array([b and str(uuid.UUID(bytes=b)) for b in values.storage.to_pylist()], target)
    if isinstance(kind, pa.BaseExtensionType):
        return values.storage.cast(target)
    if types.is_decimal(kind) and kind.scale < 0:
        digits = values.cast(pa.string()).to_pylist()
        return pa.array([text and Decimal(int(Decimal(text))) for text in digits], target)
    if types.is_timestamp(kind) or types.is_time(kind):
        assert getattr(kind, "tz", None) is None or target.tz is not None
        counts = values.view(pa.int64() if kind.bit_width == 64 else pa.int32()).cast(pa.int64())
        if kind.unit == "ns":
            floored = [count and count // 1000 for count in counts.to_pylist()]
            return pa.array(floored, pa.int64()).view(target)
        return pc.multiply(counts, NANOS[kind.unit] // 1000).view(target)
    return values.cast(target)


def comparable(values: pa.Array) -> pa.Array:
    """Floats by their bits. Spark has only one NaN."""
    if not types.is_floating(values.type):
        return values
    one_nan = pc.if_else(pc.is_nan(values), pa.scalar(float("nan"), values.type), values)
    return one_nan.view(pa.int64() if values.type.bit_width == 64 else pa.int32())

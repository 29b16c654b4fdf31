"""Compares Arrow data by logical value, as the corpus's README says to."""

import pyarrow as pa
import pyarrow.compute as pc

types = pa.types
FLOAT_BITS = {pa.float16(): pa.uint16(), pa.float32(): pa.uint32(), pa.float64(): pa.uint64()}


def is_any_list(kind: pa.DataType) -> bool:
    tests = (types.is_list, types.is_large_list, types.is_list_view, types.is_large_list_view)
    return any(test(kind) for test in tests)


def plain(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The same values in one array, without the choices of form that mean nothing."""
    if isinstance(values, pa.ChunkedArray):
        return pa.concat_arrays(
            [plain(chunk) for chunk in values.chunks or [values.combine_chunks()]]
        )
    kind = values.type
    if types.is_dictionary(kind):
        return plain(plain(values.dictionary).take(values.indices))
    if types.is_run_end_encoded(kind):
        return plain(pc.run_end_decode(values))
    if kind in (pa.string(), pa.string_view()):
        return values.cast(pa.large_string())
    if kind in (pa.binary(), pa.binary_view()):
        return values.cast(pa.large_binary())
    if types.is_decimal(kind):
        return values.cast(pa.decimal256(kind.precision, kind.scale))
    return values


def assert_same(
    actual: pa.Array | pa.ChunkedArray, expected: pa.Array | pa.ChunkedArray, where: str
) -> None:
    actual, expected = plain(actual), plain(expected)
    kind = expected.type
    assert len(actual) == len(expected), where
    if isinstance(kind, pa.BaseExtensionType):
        assert actual.type.extension_name == kind.extension_name, where
        return assert_same(actual.storage, expected.storage, where)
    assert actual.is_valid().equals(expected.is_valid()), where
    if types.is_struct(kind):
        # The reference exports a variant's two parts as nullable, whoever wrote them.
        if [field.name for field in kind] != ["metadata", "value"]:
            assert_same_fields(actual.type, kind, where)
        for field, got, wanted in zip(kind, actual.flatten(), expected.flatten(), strict=True):
            assert_same(got, wanted, f"{where}.{field.name}")
    elif types.is_map(kind):
        assert actual.type.keys_sorted == kind.keys_sorted, where
        assert_same(entries(actual), entries(expected), where)
    elif is_any_list(kind) or types.is_fixed_size_list(kind):
        assert getattr(actual.type, "list_size", None) == getattr(kind, "list_size", None), where
        assert actual.type.value_field.nullable == kind.value_field.nullable, where
        assert (
            actual.value_lengths().cast("int64").equals(expected.value_lengths().cast("int64"))
        ), where
        assert_same(actual.flatten(), expected.flatten(), f"{where}[]")
    else:
        assert actual.type == kind, where
        bits = FLOAT_BITS.get(kind, kind)
        assert actual.view(bits).equals(expected.view(bits)), where


def entries(values: pa.MapArray) -> pa.ListArray:
    fields = [values.type.key_field.with_name("key"), values.type.item_field.with_name("value")]
    return values.view(pa.list_(pa.field("entries", pa.struct(fields), nullable=False)))


def assert_same_fields(
    actual: pa.Schema | pa.StructType, expected: pa.Schema | pa.StructType, where: str
) -> None:
    assert [(f.name, f.nullable) for f in actual] == [(f.name, f.nullable) for f in expected], where


def assert_same_table(actual: pa.Table, expected: pa.Table) -> None:
    assert_same_fields(actual.schema, expected.schema, "the schema")
    assert actual.num_rows == expected.num_rows
    for name, got, wanted in zip(
        expected.column_names, actual.columns, expected.columns, strict=True
    ):
        assert_same(got, wanted, name)

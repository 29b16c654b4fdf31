use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int8Type, Int16Type, Int32Type, Int64Type};
use arrow_array::*;
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field as ArrowField, Schema, TimeUnit, UnionFields};

use super::*;
use crate::column::Column;
use crate::{DType, ErrorKind, Field, Kind, Memory, PType, Result, Scalar, i256};

fn batch_of(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable([("c", Arc::new(array) as ArrayRef, true)]).unwrap()
}

fn import(batch: &RecordBatch) -> Result<Column> {
    Importer::new(batch.schema_ref(), &Memory::unlimited())?.import(batch)
}

/// Exports, and has Arrow check everything that the exporter built unchecked.
fn export(column: Column, strings: StringLayout) -> RecordBatch {
    let batch = Exporter::new(column.dtype(), strings).unwrap().export(column).unwrap();
    batch.columns().iter().for_each(|array| array.to_data().validate_full().unwrap());
    batch
}

/// Checks that every slice of `flavour` comes back as the same slice of `plain`.
#[track_caller]
fn assert_becomes(flavour: impl Array + 'static, plain: impl Array + 'static) {
    let (flavour, plain) = (batch_of(flavour), batch_of(plain));
    for start in 0..=plain.num_rows() {
        for len in 0..=plain.num_rows() - start {
            let column = import(&flavour.slice(start, len)).unwrap();
            assert_eq!(export(column, StringLayout::Offsets), plain.slice(start, len));
        }
    }
}

const WORDS: [Option<&str>; 5] = [Some("é"), Some("é"), None, Some(""), Some("more than twelve")];

#[test]
fn every_form_of_text_and_bytes_imports() {
    let plain = || StringArray::from(WORDS.to_vec());
    assert_becomes(plain(), plain());
    assert_becomes(LargeStringArray::from(WORDS.to_vec()), plain());
    assert_becomes(StringViewArray::from(WORDS.to_vec()), plain());
    assert_becomes(DictionaryArray::<Int8Type>::from_iter(WORDS), plain());
    assert_becomes(
        DictionaryArray::new(Int64Array::from(vec![1, 0, 2, 3, 4]), Arc::new(plain())),
        plain(),
    );
    assert_becomes(RunArray::<Int16Type>::from_iter(WORDS), plain());

    let pairs = [Some(*b"ab"), None, Some(*b"cd")];
    let fixed = FixedSizeBinaryArray::try_from_sparse_iter_with_size(pairs.into_iter(), 2).unwrap();
    assert_becomes(fixed, BinaryArray::from_iter(pairs));
}

#[test]
fn every_form_of_list_imports() {
    let rows = || [Some(vec![Some(2), None]), None, Some(vec![]), Some(vec![Some(1), Some(2)])];
    let plain = || ListArray::from_iter_primitive::<Int32Type, _, _>(rows());
    assert_becomes(plain(), plain());
    assert_becomes(LargeListArray::from_iter_primitive::<Int32Type, _, _>(rows()), plain());
    let overlapping = ListViewArray::new(
        Arc::new(ArrowField::new("element", DataType::Int32, true)),
        vec![2, 0, 0, 1].into(),
        vec![2, 3, 0, 2].into(),
        Arc::new(Int32Array::from(vec![Some(9), Some(1), Some(2), None])),
        Some(NullBuffer::from(vec![true, false, true, true])),
    );
    assert_becomes(overlapping, plain());

    let pairs = [Some([Some(1), None]), None, Some([Some(3), Some(4)])];
    let fixed = || FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(pairs, 2);
    assert_becomes(fixed(), fixed());
}

#[test]
fn decimals_change_width_exactly_or_are_refused() {
    let values = [Some(-999_999_999), None, Some(7)];
    let wide = |precision| {
        let array = Decimal128Array::from_iter(values.map(|value| value.map(i128::from)));
        array.with_precision_and_scale(precision, 2).unwrap()
    };
    let narrow = Decimal32Array::from_iter(values).with_precision_and_scale(9, 2).unwrap();
    assert_becomes(narrow, wide(9));
    assert_becomes(wide(18), wide(18));
    assert_becomes(wide(19), wide(19));
    let widest = Decimal256Array::from_iter(values.map(|value| value.map(i256::from)));
    assert_becomes(widest.with_precision_and_scale(30, 2).unwrap(), wide(30));

    let overflowing = |nulls| {
        let array = PrimitiveArray::<Decimal128Type>::new(vec![1 << 64].into(), nulls);
        import(&batch_of(array.with_precision_and_scale(5, 0).unwrap()))
    };
    assert_eq!(
        overflowing(None).unwrap_err().to_string(),
        "column \"c\": the unscaled value 18446744073709551616 does not fit decimal(5,0)?"
    );
    assert_eq!(overflowing(Some(NullBuffer::new_null(1))).unwrap().structure().len, 1);
}

#[test]
fn a_dense_union_becomes_sparse() {
    let fields = [("n", DataType::Int64), ("s", DataType::Utf8), ("unused", DataType::Boolean)];
    let fields = fields.map(|(name, data_type)| ArrowField::new(name, data_type, true));
    let union =
        |offsets: Option<Vec<i32>>, numbers: Vec<i64>, words: Vec<&str>, flags: Vec<bool>| {
            let fields = UnionFields::try_new([5, 100, 7], fields.clone()).unwrap();
            let children: Vec<ArrayRef> = vec![
                Arc::new(Int64Array::from(numbers)),
                Arc::new(StringArray::from(words)),
                Arc::new(BooleanArray::from(flags)),
            ];
            UnionArray::try_new(fields, vec![100, 5, 100].into(), offsets.map(Into::into), children)
                .unwrap()
        };
    let dense = batch_of(union(Some(vec![0, 0, 1]), vec![8], vec!["a", "b"], vec![]));
    let sparse = batch_of(union(None, vec![0, 8, 0], vec!["a", "", "b"], vec![false; 3]));
    for start in 0..3 {
        let [dense, sparse] =
            [&dense, &sparse].map(|b| import(&b.slice(start, 3 - start)).unwrap());
        assert!(
            (0..3 - start).all(|row| dense.scalar(row).unwrap() == sparse.scalar(row).unwrap())
        );
    }
    let exported = export(import(&dense).unwrap(), StringLayout::Offsets);
    assert_eq!(exported.schema(), sparse.schema());
    assert_eq!(exported.column(0).as_union().value(2).as_string::<i32>().value(0), "b");
}

#[test]
fn a_union_that_arrow_cannot_hold_is_renumbered_and_keeps_its_nulls() {
    let variants = ["a", "b"].map(|name| Field::new(name, DType::primitive(PType::I64, false)));
    let kind = Kind::Union { variants: variants.into(), type_ids: [200, 3].into() };
    let mut column = Column::new(&DType::optional(kind), &Memory::unlimited());
    for id in [3, 200, 3] {
        column.append_scalar(&Scalar::Union(id, Box::new(Scalar::Int(id.into()))), 1).unwrap();
    }
    column.set_valid(2, false);
    let batch = export(column, StringLayout::Views);
    let union = batch.column(0).as_union();
    assert_eq!(union.type_ids(), &[1, 0, 0]);
    let value = |row| union.value(row).as_primitive::<Int64Type>().iter().next().unwrap();
    assert_eq!([0, 1, 2].map(value), [Some(3), Some(200), None]);
}

#[test]
fn views_hold_strings_of_every_length_plain_or_coded() {
    let words: Vec<_> = (0..20).rev().map(|len| &"abcdefghijklmnopqrstuvwxyz"[..len]).collect();
    let batch = batch_of(StringArray::from(words.clone()));
    let expected = StringViewArray::from(words);
    let exported = export(import(&batch).unwrap(), StringLayout::Views);
    assert_eq!(exported.column(0).as_string_view(), &expected);

    let field = |batch| import(batch).unwrap().structure_mut().unwrap().fields.remove(0);
    let reversed = batch_of(StringArray::from_iter(expected.iter().rev()));
    let mut exporter = Exporter::new(field(&batch).dtype(), StringLayout::Views).unwrap();
    let (first, second) = (Arc::new(field(&batch)), Arc::new(field(&reversed)));
    let codes = batch_of(UInt8Array::from(vec![Some(19), None, Some(1)]));
    for values in [&first, &first, &second] {
        let mut coded = values.empty_like();
        coded.keep_dictionaries();
        coded.append_coded(values, &mut field(&codes)).unwrap();
        let exported = exporter.export(coded).unwrap();
        let views = exported.column(0).as_string_view();
        views.to_data().validate_full().unwrap();
        let word = |code| str::from_utf8(values.strings().get(code)).ok();
        assert!(views.iter().eq([word(19), None, word(1)]));
        assert_eq!(views.data_buffers()[0].as_ptr(), values.strings().bytes.bytes().as_ptr());
    }
}

#[test]
fn text_that_is_not_utf8_is_not_exported() {
    for halves in [[&b"\xc3"[..], b"\xa9"], [b"\xff", b""]] {
        let mut column = Column::new(&DType::required(Kind::Utf8), &Memory::unlimited());
        halves.iter().for_each(|half| column.strings_mut().unwrap().push(half).unwrap());
        let mut exporter = Exporter::new(column.dtype(), StringLayout::Views).unwrap();
        assert_eq!(exporter.export(column).unwrap_err().to_string(), "a value is not valid UTF-8");
    }
}

#[test]
fn buffers_cross_in_both_directions_without_a_copy() {
    let numbers = Int64Array::from(vec![1, 2, 3]);
    let address = numbers.values().as_ptr();
    let batch = export(import(&batch_of(numbers)).unwrap(), StringLayout::Views);
    assert_eq!(batch.column(0).as_primitive::<Int64Type>().values().as_ptr(), address);
}

#[test]
fn a_nul_in_a_name_survives_in_rust_and_is_replaced_for_c() {
    let inner = DType::structure([Field::new("b\0", DType::optional(Kind::Bool))], true);
    let dtype = DType::structure([Field::new("\0a", inner)], false);
    let mut exporter = Exporter::new(&dtype, StringLayout::Views).unwrap();
    assert_eq!(exporter.schema().field(0).name(), "\0a");

    let schema = exporter.c_schema().unwrap();
    assert_eq!([schema.child(0).name(), schema.child(0).child(0).name()], [Some("␀a"), Some("b␀")]);
    let mut column = Column::new(&dtype, &Memory::unlimited());
    column.append_scalar(&Scalar::List(vec![Scalar::Null]), 3).unwrap();
    let array = exporter.export_c(column).unwrap();
    assert_eq!((array.len(), array.child(0).null_count()), (3, 3));
}

#[test]
fn only_tags_in_the_form_of_a_vortex_extension_become_extensions() {
    let import = |schema: &Schema, foreign| {
        let importer = Importer::with_extensions(schema, foreign, &Memory::unlimited());
        importer.map_or_else(|error| error.to_string(), |importer| importer.dtype().to_string())
    };
    let tagged = |name: &str, metadata: &str| {
        let tag = [(EXTENSION_NAME, name), (EXTENSION_METADATA, metadata)];
        Schema::new(vec![ArrowField::new("c", DataType::Int8, false).with_metadata(tag)])
    };
    let kept = |name, metadata| import(&tagged(name, metadata), ForeignExtensions::Kept);
    assert_eq!(kept("example.grade", "01ff"), "struct<c: example.grade<i8>>");
    assert_eq!(kept("arrow.bool8", ""), "struct<c: i8>");
    assert_eq!(kept("pandas.period", r#"{"freq": "D"}"#), "struct<c: i8>");
    assert_eq!(kept(UUID, ""), "column \"c\": arrow.uuid cannot be stored as Int8");

    for metadata in ["", "01ff"] {
        let schema = tagged("example.grade", metadata);
        assert_eq!(import(&schema, ForeignExtensions::default()), "struct<c: i8>");
        let own = Importer::with_extensions(&schema, ForeignExtensions::Kept, &Memory::unlimited());
        let exporter = Exporter::new(own.unwrap().dtype(), StringLayout::Views).unwrap();
        let again = import(exporter.schema(), ForeignExtensions::default());
        assert_eq!(again, "struct<c: example.grade<i8>>");
    }
}

#[test]
fn a_type_or_batch_that_does_not_fit_is_refused_by_name() {
    let schema =
        Schema::new(vec![ArrowField::new("c", DataType::Duration(TimeUnit::Second), true)]);
    let error = Importer::new(&schema, &Memory::unlimited()).unwrap_err();
    assert_eq!(error.to_string(), "column \"c\": Vortex has no type for Arrow's Duration(s)");

    let schema = batch_of(Int8Array::from(vec![1])).schema();
    let importer = Importer::new(&schema, &Memory::unlimited()).unwrap();
    let error = importer.import(&batch_of(UInt8Array::from(vec![1]))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert_eq!(error.to_string(), "column \"c\" of Int8: the batch has \"c\" of UInt8");
}

//! Parquet and Arrow files as other programs, old and new, write them.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_ipc::MetadataVersion;
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::data_type::Int96Type;
use parquet::file::metadata::{
    KeyValue, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::common::Table;
use crate::convert::assert_same;
use crate::folder::{Folder, table};

fn numbers() -> Table {
    table([("a", Arc::new(Int64Array::from(vec![7, 8, 9])))])
}

fn parquet(given: &Table, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let options = ArrowWriterOptions::new().with_properties(properties.build());
    let options = options.with_skip_arrow_metadata(true);
    let mut writer =
        ArrowWriter::try_new_with_options(Vec::new(), given.schema.clone(), options).unwrap();
    writer.write(&given.batches[0]).unwrap();
    writer.into_inner().unwrap()
}

/// [`numbers`] in plain pages, under a footer whose row group has been changed.
fn with_group(change: impl Fn(RowGroupMetaData) -> RowGroupMetaData) -> Vec<u8> {
    let mut bytes = parquet(&numbers(), WriterProperties::builder().set_dictionary_enabled(false));
    let stored = gyre::Bytes::from(bytes.clone());
    let footer = ParquetMetaDataReader::new().parse_and_finish(&stored).unwrap();
    let group = change(footer.row_group(0).clone());
    let footer = ParquetMetaData::new(footer.file_metadata().clone(), vec![group]);
    ParquetMetaDataWriter::new(&mut bytes, &footer).finish().unwrap();
    bytes
}

#[test]
fn every_row_of_a_parquet_file_is_converted_or_none() {
    let folder = Folder::new();
    // In Thrift: the total, and the start of a list of one row group.
    let total = |rows: u8| [0x16, 2 * rows, 0x19, 0x1c, 0x19];
    for rows in [0, 2, 4] {
        folder.write("in.parquet", parquet(&numbers(), WriterProperties::builder()));
        folder.patch("in.parquet", &total(3), &total(rows));
        if rows < 3 {
            folder.ok("convert in.parquet out.arrow");
            assert_same(&folder.read_table("out.arrow"), &numbers());
        } else {
            folder.fails("convert in.parquet bad.vortex", "has 4 rows, but its row groups have 3");
        }
    }
    for rows in [0, 2, 4] {
        let claim =
            |group: RowGroupMetaData| group.into_builder().set_num_rows(rows).build().unwrap();
        folder.write("in.parquet", with_group(claim));
        folder.fails("convert in.parquet bad.vortex", &format!("has {rows} rows, but holds 3"));
    }
}

#[test]
fn a_dictionary_at_offset_zero_is_no_dictionary() {
    let folder = Folder::new();
    folder.write(
        "in.parquet",
        with_group(|mut group| {
            let chunk = group.column(0).clone().into_builder().set_dictionary_page_offset(Some(0));
            group.columns_mut()[0] = chunk.build().unwrap();
            group
        }),
    );
    folder.ok("convert in.parquet out.arrow");
    assert_same(&folder.read_table("out.arrow"), &numbers());
}

#[test]
fn a_footer_that_cannot_be_parsed_names_the_likely_causes() {
    let folder = Folder::new();
    folder.write("in.parquet", parquet(&numbers(), WriterProperties::builder()));
    folder.patch("in.parquet", &[0x16, 6, 0x19, 0x1c, 0x19], &[0x16, 6, 0x19, 0x14, 0x19]);
    folder.fails("convert in.parquet out.vortex", "damaged, or has private fields");
}

#[test]
fn int96_timestamps_are_instants_in_the_unit_that_holds_them() {
    const DAY: i64 = 86_400_000_000;
    const JULIAN_1970: i64 = 2_440_588;
    let folder = Folder::new();
    let write = |julian_day: i64, nanos: i64| {
        let schema = parse_message_type("message spark { optional int96 at; }").unwrap();
        let mut writer =
            SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let value = vec![nanos as u32, (nanos >> 32) as u32, julian_day as u32].into();
        column.typed::<Int96Type>().write_batch(&[value], Some(&[1]), None).unwrap();
        column.close().and_then(|()| group.close()).unwrap();
        folder.write("in.parquet", writer.into_inner().unwrap());
    };
    let assert_reads = |expected: ArrayRef| {
        folder.ok("convert in.parquet out.vortex");
        folder.ok("convert out.vortex out.arrow");
        assert_same(&folder.read_table("out.arrow"), &table([("at", expected)]));
    };
    // The last two are in the years 9999 and 290000.
    for micros in [1, 253_402_214_400_000_001, 9_089_380_393_200_000_000i64] {
        let as_spark_does = micros.wrapping_add(JULIAN_1970 * DAY);
        write(as_spark_does / DAY, as_spark_does % DAY * 1000);
        assert_reads(Arc::new(TimestampMicrosecondArray::from(vec![micros]).with_timezone("UTC")));
    }
    write(JULIAN_1970, 1);
    assert_reads(Arc::new(TimestampNanosecondArray::from(vec![1]).with_timezone("UTC")));
    write(5_373_484, 1);
    folder.fails("head in.parquet", "column \"at\": no 64-bit unit holds all");
}

#[test]
fn old_values_in_the_legacy_calendar_of_spark_are_refused() {
    let date = |day| Arc::new(Date32Array::from(vec![day])) as ArrayRef;
    let instant = |day: i64| -> ArrayRef {
        Arc::new(TimestampMillisecondArray::from(vec![day * 86_400_000]).with_timezone("UTC"))
    };
    let folder = Folder::new();
    for (version, mark, is_legacy) in
        [("2.4.8", "none", true), ("3.5.1", "legacyDateTime", true), ("3.5.1", "none", false)]
    {
        let entries = [("version", version), (mark, "")]
            .map(|(key, value)| KeyValue::new(format!("org.apache.spark.{key}"), value.to_owned()));
        let properties = WriterProperties::builder().set_key_value_metadata(Some(entries.into()));
        for (values, is_old) in [
            (date(-141_428), true),
            (date(-141_427), false),
            (instant(-25_568), true),
            (instant(-25_567), false),
        ] {
            let given = table([("at", values)]);
            folder.write("in.parquet", parquet(&given, properties.clone()));
            if is_legacy && is_old {
                folder.fails("convert in.parquet bad.arrow", "column \"at\": a date before 1582");
            } else {
                folder.ok("convert in.parquet out.arrow");
                assert_same(&folder.read_table("out.arrow"), &given);
            }
        }
    }
}

#[test]
fn a_long_string_that_a_dictionary_repeats_converts_in_bounded_memory() {
    let (rows, value) = (1500, "x".repeat(270_000));
    let keys = Int32Array::from(vec![0; rows]);
    let coded = DictionaryArray::<Int32Type>::new(keys, Arc::new(StringArray::from(vec![&*value])));
    let (folder, given) = (Folder::new(), table([("s", Arc::new(coded))]));
    folder.write_table("in.arrow", &given);
    folder.write("in.parquet", parquet(&given, WriterProperties::builder()));
    for format in ["arrow", "parquet"] {
        let output = folder.run_capped(&format!("convert in.{format} {format}.vortex"), 300);
        assert!(output.status.success(), "{format}: {output:?}");
        let file =
            gyre::File::open_path(folder.path(&format!("{format}.vortex")), &Default::default());
        let mut last = file.unwrap().take(&[rows as u64 - 1], &gyre::Projection::All).unwrap();
        let batch = last.next_batch().unwrap().unwrap();
        assert_eq!(batch.data().children()[0].strings().get(0), value.as_bytes());
    }
}

fn stream(given: &Table, options: IpcWriteOptions) -> Vec<u8> {
    let mut writer =
        StreamWriter::try_new_with_options(Vec::new(), &given.schema, options).unwrap();
    writer.write(&given.batches[0]).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn an_arrow_stream_reads_like_a_file_even_from_before_version_0_15() {
    let folder = Folder::new();
    let old = IpcWriteOptions::try_new(8, true, MetadataVersion::V4).unwrap();
    for options in [IpcWriteOptions::default(), old] {
        folder.write("in.arrow", stream(&numbers(), options));
        folder.ok("convert in.arrow out.arrow");
        assert_same(&folder.read_table("out.arrow"), &numbers());
    }
}

#[test]
fn a_big_endian_stream_is_refused() {
    let mut builder = flatbuffers::FlatBufferBuilder::new();
    let fields = builder.create_vector::<flatbuffers::WIPOffset<arrow_ipc::Field>>(&[]);
    let mut schema = arrow_ipc::SchemaBuilder::new(&mut builder);
    schema.add_endianness(arrow_ipc::Endianness::Big);
    schema.add_fields(fields);
    let schema = schema.finish().as_union_value();
    let mut message = arrow_ipc::MessageBuilder::new(&mut builder);
    message.add_version(MetadataVersion::V5);
    message.add_header_type(arrow_ipc::MessageHeader::Schema);
    message.add_header(schema);
    let message = message.finish();
    builder.finish(message, None);
    let (folder, message) = (Folder::new(), builder.finished_data());
    for marker in [&[0xff; 4][..], &[]] {
        folder.write("in.arrow", [marker, &(message.len() as u32).to_le_bytes(), message].concat());
        folder.fails("convert in.arrow out.vortex", "the stream is big-endian");
    }
}

#[test]
fn an_extension_of_another_library_converts_as_its_storage() {
    let folder = Folder::new();
    for metadata in ["", "2024", "{}"] {
        let tag = [("ARROW:extension:name", "my.label"), ("ARROW:extension:metadata", metadata)];
        let field = Field::new("a", DataType::Int64, true).with_metadata(tag);
        let given = Table { schema: Arc::new(Schema::new(vec![field])), ..numbers() };
        folder.write_table("in.arrow", &given);
        folder.ok("convert in.arrow out.vortex");
        folder.ok("convert out.vortex out.arrow");
        assert_same(&folder.read_table("out.arrow"), &numbers());
    }
}

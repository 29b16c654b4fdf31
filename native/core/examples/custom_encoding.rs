//! An encoding that lives outside the crate: 32-bit integers stored big-endian.

use std::sync::Arc;

use gyre::compress::{Cascade, Input};
use gyre::encoding::{Array, Decoder, Encoding, Node, Rows, read_by_spans};
use gyre::write::{ColumnOptions, StreamWriter, WriteOptions};
use gyre::{
    ArrayNode, Bytes, Column, Comparison, DType, Editions, Error, ErrorKind, FieldPath, File,
    Filter, Memory, OpenOptions, PType, Result, ScanOptions,
};

const ID: &str = "example.big_endian";

struct BigEndian;

impl Encoding for BigEndian {
    fn id(&self) -> &'static str {
        ID
    }

    fn parse(&self, node: &Node) -> Result<Array> {
        if node.dtype.width() != Some(4) {
            return Err(node.wrong_dtype());
        }
        let [bytes] = node.buffers()?;
        if Some(bytes.len()) != node.len.checked_mul(4) {
            return Err(Error::new(
                ErrorKind::Corrupt,
                "the buffer does not hold four bytes a row",
            ));
        }
        node.array_with_validity(0, BigEndianValues(bytes))
    }

    fn encode(&self, input: &Input, cascade: &mut Cascade) -> Result<Option<ArrayNode>> {
        if input.dtype().width() != Some(4) {
            return Ok(None);
        }
        let values = input.column().fixed().values.typed::<u32>();
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        Ok(Some(ArrayNode::new(ID).with_buffer(bytes, 1).with_children(cascade.validity(input)?)))
    }
}

struct BigEndianValues(Bytes);

/// Filters work through `read` until `test` is overridden.
impl Decoder for BigEndianValues {
    fn read(&self, rows: Rows, out: &mut Column) -> Result<()> {
        read_by_spans(rows, out, |span, out| {
            let stored = &self.0.as_chunks::<4>().0[span];
            let values = out.fixed_mut()?.values.grow::<u32>(stored.len())?;
            values
                .iter_mut()
                .zip(stored)
                .for_each(|(value, &bytes)| *value = u32::from_be_bytes(bytes));
            Ok(())
        })
    }
}

fn main() -> Result<()> {
    let dtype = DType::primitive(PType::I32, false);
    let mut squares = Column::new(&dtype, &Memory::unlimited());
    squares.fixed_mut()?.values.extend(&(0..100).map(|root| root * root).collect::<Vec<i32>>())?;

    let mut choice = ColumnOptions::default();
    choice.encodings.push(ID.to_owned());
    let mut writing = WriteOptions::default();
    writing.editions = Editions::NONE;
    writing.encodings.register(BigEndian);
    writing.columns.insert(String::new(), choice);
    let mut bytes = Vec::new();
    let mut writer = StreamWriter::new(&mut bytes, &dtype, &writing)?;
    writer.write(&squares)?;
    writer.finish()?;
    let source = Arc::new(Bytes::from(bytes));

    let mut reading = OpenOptions::default();
    let mut scanning = ScanOptions::default();
    scanning.filter = Some(Filter::compare(FieldPath::default(), Comparison::Greater, 9500));
    let refusal =
        File::open(source.clone(), "squares", &reading)?.scan(&scanning)?.poll().unwrap_err();
    assert!(refusal.to_string().contains(ID), "{refusal}");

    reading.encodings.register(BigEndian);
    let mut scan = File::open(source, "squares", &reading)?.scan(&scanning)?;
    let batch = scan.next_batch()?.expect("two squares are above 9,500");
    assert_eq!(batch.fixed().values.typed::<i32>(), [9604, 9801]);
    Ok(())
}

#[test]
fn round_trips() {
    main().unwrap();
}

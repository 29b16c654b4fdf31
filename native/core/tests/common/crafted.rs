//! Small files, put together by hand, that declare far more than they hold or nest deeply.

use gyre::write::{Composer, WriteOptions};
use gyre::{ArrayNode, Bytes, DType, Editions, Field, Kind, LayoutTree, PType};

type File<'a> = Composer<&'a mut Vec<u8>>;

/// A file with the layout tree that `build` makes, in any ids and with no checksums.
pub fn compose(dtype: &DType, build: impl FnOnce(&mut File) -> LayoutTree) -> Bytes {
    let (mut bytes, mut options) = (Vec::new(), WriteOptions::default());
    (options.editions, options.checksums) = (Editions::NONE, false);
    let mut composer = Composer::new(&mut bytes, dtype, &options).unwrap();
    let root = build(&mut composer);
    composer.finish(root).unwrap();
    bytes.into()
}

/// A file of one array.
pub fn flat(dtype: &DType, array: &ArrayNode, rows: usize) -> Bytes {
    compose(dtype, |file| file.write_array(array, rows).unwrap())
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

/// A protobuf message whose fields, from 1 on, are these numbers.
pub fn numbers(fields: &[u64]) -> Vec<u8> {
    (1..).zip(fields).flat_map(|(tag, &number)| [vec![tag << 3], varint(number)].concat()).collect()
}

/// A protobuf field that holds bytes or a message.
pub fn field(tag: u8, bytes: &[u8]) -> Vec<u8> {
    [&[tag << 3 | 2], &varint(bytes.len() as u64)[..], bytes].concat()
}

pub fn node<const N: usize>(id: &str, metadata: Vec<u8>, children: [ArrayNode; N]) -> ArrayNode {
    ArrayNode { metadata: metadata.into(), ..ArrayNode::new(id).with_children(children) }
}

/// The scalars null and true.
pub const NULL: [u8; 2] = [0x08, 0];
pub const TRUE: [u8; 2] = [0x10, 1];

pub fn signed(value: u64) -> Vec<u8> {
    [vec![0x18], varint(2 * value)].concat()
}

pub fn unsigned(value: u64) -> Vec<u8> {
    [vec![0x20], varint(value)].concat()
}

pub fn constant(scalar: impl Into<Vec<u8>>) -> ArrayNode {
    ArrayNode::new("vortex.constant").with_buffer(scalar.into(), 1)
}

pub fn plain<T: Into<u64>>(values: impl IntoIterator<Item = T>) -> ArrayNode {
    let bytes = values.into_iter().map(|value| value.into().to_le_bytes());
    let bytes: Vec<u8> = bytes.flat_map(|bytes| bytes.into_iter().take(size_of::<T>())).collect();
    ArrayNode::new("vortex.primitive").with_buffer(bytes, size_of::<T>())
}

pub fn fixed_list(element: DType, size: u32) -> DType {
    DType::optional(Kind::FixedSizeList(element.into(), size))
}

/// One row: a list of `size` elements.
fn long_list(element: DType, size: u32, elements: ArrayNode) -> Bytes {
    flat(&fixed_list(element, size), &node("vortex.fixed_size_list", vec![], [elements]), 1)
}

/// Files whose one row takes more than 512 MiB, or has more values than a column can.
pub fn enormous_rows() -> Vec<(&'static str, Bytes)> {
    const HUGE: u32 = 2_000_000_000;
    let flags = |nullable| {
        let flag = |index: u8| Field::new(index.to_string(), DType::new(Kind::Bool, nullable));
        DType::structure((0..40).map(flag), false)
    };
    let trues = ArrayNode::new("vortex.struct").with_children(vec![constant(TRUE); 40]);
    let byte = DType::primitive(PType::U8, false);
    let lists = DType::required(Kind::List(byte.clone().into()));
    let inner_lists = compose(&DType::required(Kind::List(lists.into())), |file| {
        let mut list = |rows: usize, elements, offsets| LayoutTree {
            metadata: numbers(&[PType::U32 as u64]),
            ..LayoutTree::new(
                "vortex.list",
                rows as u64,
                vec![elements, file.write_array(&offsets, rows + 1).unwrap()],
            )
        };
        let none = LayoutTree::new("vortex.chunked", 0, Vec::new());
        let inner = list(1 << 26, none, constant(unsigned(0)));
        list(1, inner, plain([0u32, 1 << 26]))
    });
    vec![
        ("bytes", long_list(byte.clone(), HUGE, constant(unsigned(1)))),
        ("booleans", long_list(flags(false), HUGE, trues)),
        ("nulls", flat(&fixed_list(flags(true), HUGE), &constant(NULL), 1)),
        ("lists of lists", flat(&fixed_list(fixed_list(byte, HUGE), HUGE), &constant(NULL), 1)),
        ("list layouts", inner_lists),
    ]
}

/// Files whose one row decodes to next to nothing, through 2^25 codes or copies.
#[allow(dead_code, reason = "only a process of its own can have its address space capped")]
pub fn wasteful_rows() -> Vec<(&'static str, Bytes)> {
    const MANY: u32 = 1 << 25;
    let pair = DType::required(Kind::FixedSizeList(DType::required(Kind::Bool).into(), 2));
    let both = field(9, &field(1, &TRUE).repeat(2));
    let flag = DType::structure([Field::new("flag", DType::required(Kind::Bool))], false);
    let values = node("vortex.struct", vec![], [constant(TRUE)]);
    let coded = node("vortex.dict", numbers(&[1]), [constant(unsigned(0)), values]);
    vec![("cycles", long_list(pair, MANY, constant(both))), ("codes", long_list(flag, MANY, coded))]
}

/// For each encoding that can hold itself, a file of one row, 7, with `depth` levels of that
/// encoding beneath `depth` levels of layouts.
pub fn deep_files(depth: usize) -> Vec<(&'static str, gyre::Result<Bytes>)> {
    let (zero, patch) = (|| constant(unsigned(0)), || numbers(&[1]));
    let wrap = |id: &str, inner: ArrayNode| match id {
        "vortex.chunked" => node(id, vec![], [plain([0u64, 1]), inner]),
        "vortex.dict" => node(id, numbers(&[1]), [zero(), inner]),
        "vortex.runend" => node(id, numbers(&[0, 1]), [constant(unsigned(1)), inner]),
        "vortex.sparse" => node(id, field(1, &patch()), [zero(), inner]).with_buffer(signed(0), 1),
        "vortex.patched" => {
            node(id, numbers(&[1, 1]), [constant(signed(0)), plain([0u32, 1]), zero(), inner])
        }
        "fastlanes.for" => node(id, signed(0), [inner]),
        "fastlanes.for.v2" => node(id, vec![], [inner, constant(signed(0))]),
        "fastlanes.rle" => node(id, numbers(&[1, 1024, 0, 1]), [inner, zero(), zero()]),
        "fastlanes.delta" => node(id, numbers(&[1]), [constant(signed(0)), inner]),
        _ => node(id, field(3, &patch()), [zero(), inner]).with_buffer(Vec::new(), 8),
    };
    let write = |id| {
        let (mut bytes, mut options) = (Vec::new(), WriteOptions::default());
        options.editions = Editions::NONE;
        let mut file = Composer::new(&mut bytes, &DType::primitive(PType::I64, false), &options)?;
        let array = (1..depth).fold(constant(signed(7)), |inner, _| wrap(id, inner));
        let mut layout = file.write_array(&array, 1)?;
        for level in 1..depth {
            layout = match level % 2 {
                0 => LayoutTree::new("vortex.dict", 1, vec![layout, file.write_array(&zero(), 1)?]),
                _ => LayoutTree::new("vortex.chunked", 1, vec![layout]),
            };
        }
        file.finish(layout).map(|_| bytes.into())
    };
    [
        "vortex.chunked",
        "vortex.dict",
        "vortex.runend",
        "vortex.sparse",
        "vortex.patched",
        "fastlanes.for",
        "fastlanes.for.v2",
        "fastlanes.rle",
        "fastlanes.delta",
        "fastlanes.bitpacked",
    ]
    .map(|id| (id, write(id)))
    .into()
}

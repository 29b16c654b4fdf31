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

/// For each encoding that can hold itself, a file of one row, `{n: 7, deep: …}`, beneath `layouts`
/// levels of layouts. `deep` is `maps` levels of maps over 7, in `encodings` levels of that encoding.
pub fn deep_files(
    layouts: usize,
    maps: usize,
    encodings: usize,
) -> Vec<(&'static str, gyre::Result<Bytes>)> {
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
        let long = || DType::primitive(PType::I64, false);
        let array = (1..encodings).fold(constant(signed(7)), |inner, _| wrap(id, inner));
        let (dtype, array) = (0..maps).fold((long(), array), |(value, array), _| {
            let map = Kind::Map { key: long().into(), value: value.into(), keys_sorted: false };
            let entries = node("vortex.struct", vec![], [constant(signed(1)), array]);
            let parts = [entries, zero(), constant(unsigned(1))];
            let list = node("vortex.listview", numbers(&[1]), parts);
            (DType::optional(map), node("vortex.map", vec![], [list]))
        });
        let dtype = DType::structure([Field::new("n", long()), Field::new("deep", dtype)], false);
        let mut file = Composer::new(&mut bytes, &dtype, &options)?;
        let array = node("vortex.struct", vec![], [constant(signed(7)), array]);
        let mut layout = file.write_array(&array, 1)?;
        for level in 1..layouts {
            layout = match level % 8 {
                1.. => {
                    LayoutTree::new("vortex.dict", 1, vec![layout, file.write_array(&zero(), 1)?])
                }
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

/// Files of `u64`s in which reading a row of each level takes several reads of the next, down to
/// level 30 or more. Each comes with the values of its rows 0 and 3000.
#[allow(dead_code, reason = "the command maps no file")]
pub fn self_searching_files() -> Vec<(&'static str, Bytes, [i128; 2])> {
    const ROWS: u64 = 4096;
    const U64: u64 = PType::U64 as u64;
    let sequence = |base, step| {
        node("vortex.sequence", [field(1, &unsigned(base)), field(2, &unsigned(step))].concat(), [])
    };
    let file = |levels, leaf, wrap: &dyn Fn(ArrayNode) -> ArrayNode| {
        let array = (0..levels).fold(leaf, |inner, _| wrap(inner));
        flat(&DType::primitive(PType::U64, false), &array, ROWS as usize)
    };
    let runs = |ends| node("vortex.runend", numbers(&[U64, ROWS]), [ends, sequence(1, 1)]);
    let sparse = |indices| {
        node("vortex.sparse", field(1, &numbers(&[ROWS, 0, U64])), [indices, sequence(0, 1)])
            .with_buffer(unsigned(0), 1)
    };
    // Every row is a patch. The offset puts the patches of one block in two of the level below.
    let patched = |values| {
        let starts = plain([0u32, 1023, 2047, 3071, 4095, 4096]);
        let indices = plain((1..=ROWS as u16).map(|row| row % 1024));
        let parts = [constant(unsigned(0)), starts, indices, values];
        node("vortex.patched", numbers(&[ROWS, 1, 1]), parts)
    };
    // Each block of deltas takes its values from all blocks of the level below.
    let scattered = |values| {
        let codes = plain((0..ROWS as u16).map(|row| row % 4 * 1024 + row / 4 % 2));
        let deltas = node("vortex.dict", numbers(&[ROWS, PType::U16 as u64]), [codes, values]);
        node("fastlanes.delta", numbers(&[ROWS]), [constant(unsigned(0)), deltas])
    };
    vec![
        ("run ends", file(60, sequence(1, 1), &runs), [1, 3001]),
        ("patch indices", file(60, sequence(0, 1), &sparse), [0, 3000]),
        ("patch values", file(60, sequence(5, 1), &patched), [5, 3005]),
        ("codes", file(30, constant(unsigned(0)), &scattered), [0, 0]),
    ]
}

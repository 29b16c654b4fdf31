//! Shapes that only old releases wrote and that no fixture has, put together by hand.

use gyre::encoding::Encodings;
use gyre::{ArrayNode, Column, DType, ErrorKind, Kind, Memory, PType, Result, Scalar};

use crate::common::crafted::{field, node, numbers, plain};

fn read(array: &ArrayNode, dtype: &DType, len: usize) -> Result<Vec<Scalar>> {
    let mut column = Column::new(dtype, &Memory::unlimited());
    Encodings::default().parse(array, dtype, len)?.decode(0..len, &mut column)?;
    (0..len).map(|row| column.scalar(row)).collect()
}

fn bits(byte: u8) -> ArrayNode {
    ArrayNode::new("vortex.bool").with_buffer(vec![byte], 1)
}

/// `describe` gives the fields of a frame's entry from its size and its compressed size.
fn zstd(frames: &[&[u8]], describe: impl Fn(u64, u64) -> Vec<u64>) -> ArrayNode {
    let (mut array, mut metadata) = (ArrayNode::new("vortex.zstd"), Vec::new());
    for bytes in frames {
        let frame = zstd::bulk::compress(bytes, 1).unwrap();
        metadata.extend(field(2, &numbers(&describe(bytes.len() as u64, frame.len() as u64))));
        array = array.with_buffer(frame, 1);
    }
    ArrayNode { metadata: metadata.into(), ..array }
}

#[test]
fn zstd_frames_need_not_count_their_values() {
    let frames: [&[u8]; 2] = [&[1, 0, 2, 0], &[0, 1]];
    let release_39 = zstd(&frames, |size, compressed| vec![2, compressed, size]);
    let release_40 = zstd(&frames, |size, _| vec![size]);
    for array in [release_39, release_40] {
        let values =
            read(&array.with_children([bits(0b1101)]), &DType::primitive(PType::U16, true), 4);
        assert_eq!(
            values.unwrap(),
            [Scalar::Int(1), Scalar::Null, Scalar::Int(2), Scalar::Int(256)]
        );
    }

    let strings =
        zstd(&[b"\x02\0\0\0hi\0\0\0\0"], |size, _| vec![size]).with_children([bits(0b101)]);
    assert_eq!(
        read(&strings, &DType::optional(Kind::Utf8), 3).unwrap(),
        [Scalar::Utf8("hi".into()), Scalar::Null, Scalar::Utf8(String::new())]
    );
}

#[test]
fn a_string_that_overruns_its_zstd_frame_is_not_read_as_empty() {
    let array = zstd(&[b"\x02\0\0\0hi\x09\0\0\0"], |size, _| vec![size, 2]);
    let error = read(&array, &DType::required(Kind::Utf8), 2).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
}

#[test]
fn the_last_block_of_deltas_need_not_be_padded() {
    // A whole block of 500s, with a base for each of 16 lanes, and then a running sum from 40.
    let bases = plain([500u64; 16].into_iter().chain([40]));
    let deltas = plain([0u64; 1024].into_iter().chain([0, 2, 5]));
    let array = node("fastlanes.delta", numbers(&[1027, 1022]), [bases, deltas]);
    let values = read(&array, &DType::primitive(PType::U64, false), 5).unwrap();
    assert_eq!(values, [500, 500, 40, 42, 47].map(Scalar::Int));
}

#[test]
fn nulls_among_deltas_are_refused() {
    let deltas = plain([0u8, 1, 1]).with_children([bits(0b101)]);
    let array = node("fastlanes.delta", numbers(&[3]), [plain([9u8]), deltas]);
    let error = read(&array, &DType::primitive(PType::U8, true), 3).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
}

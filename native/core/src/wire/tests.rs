//! FlatBuffers that no builder of Gyre's would make: too deep, or with tables used many times.

use std::sync::Arc;

use bytes::Bytes;

use super::footer::{Footer, IdTable, SegmentSpec};
use super::postscript::Postscript;
use super::table::{Builder, Built, build_buffer, build_structs, build_table, push_offset, slot};
use super::{array, dtype};
use crate::{DType, File, Kind, OpenOptions, Result, ScanOptions};

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let error = result.err().expect("an error").to_string();
    assert!(error.contains(words), "{error}");
}

/// Structs `depth` deep, each with `width` fields that share one name and one type.
fn shared_dtype(depth: usize, width: usize, name: &str) -> Vec<u8> {
    let tagged = |builder: &mut Builder, tag: u8, member: Built| {
        build_table(builder, |builder| {
            builder.push_slot_always(slot(1), member);
            builder.push_slot_always(slot(0), tag);
        })
    };
    build_buffer(|builder| {
        let (name, empty) = (builder.create_string(name), build_table(builder, |_| {}));
        (1..depth).fold(tagged(builder, 2, empty), |inner, _| {
            let names = builder.create_vector(&vec![name; width]);
            let dtypes = builder.create_vector(&vec![inner; width]);
            let member = build_table(builder, |builder| {
                push_offset(builder, 0, Some(names));
                push_offset(builder, 1, Some(dtypes));
            });
            tagged(builder, 7, member)
        })
    })
}

#[test]
fn a_type_may_share_its_tables_only_modestly() {
    assert!(dtype::decode(&shared_dtype(2, 1000, "name")).is_ok());
    assert!(dtype::decode(&shared_dtype(72, 1, "name")).is_ok());
    assert_refused(dtype::decode(&shared_dtype(73, 1, "name")), "dtype nesting depth");
    assert_refused(dtype::decode(&shared_dtype(19, 2, "name")), "repeats its own nodes");
    assert_refused(dtype::decode(&shared_dtype(2, 1000, &"n".repeat(9999))), "repeats its own");
    assert_refused(dtype::decode(&shared_dtype(2, 1_000_000, "")), "number of fields");
}

/// Parses a segment of nodes `depth` deep. Each has the same `width` children, the same metadata
/// and the same buffer.
fn shared_array(depth: usize, width: usize, metadata: usize, buffer: usize) -> Result<()> {
    let tree = build_buffer(|builder| {
        let metadata = builder.create_vector(&vec![0u8; metadata]);
        let (buffers, leaf) = (builder.create_vector(&[0u16]), build_table(builder, |_| {}));
        let root = (1..depth).fold(leaf, |inner, _| {
            let children = builder.create_vector(&vec![inner; width]);
            build_table(builder, |builder| {
                push_offset(builder, 1, Some(metadata));
                push_offset(builder, 2, Some(children));
                push_offset(builder, 3, Some(buffers));
            })
        });
        let specs = build_structs(builder, &[[0, buffer as u32]]);
        build_table(builder, |builder| {
            push_offset(builder, 0, Some(root));
            push_offset(builder, 1, Some(specs));
        })
    });
    let segment = [&vec![0; buffer][..], &tree, &(tree.len() as u32).to_le_bytes()].concat();
    array::decode(&segment.into(), None, &["any".into()], &DType::required(Kind::Bool)).map(drop)
}

#[test]
fn an_array_may_not_share_its_nodes_metadata_or_buffers() {
    shared_array(256, 1, 0, 0).unwrap();
    assert_refused(shared_array(257, 1, 0, 0), "depth of layouts and arrays");
    for (width, metadata, buffer) in [(2, 0, 0), (1, 1000, 0), (1, 0, 1000)] {
        assert_refused(shared_array(40, width, metadata, buffer), "repeats its own nodes");
    }
}

/// Scans a file of chunked layouts `depth` deep, which share their metadata.
/// The last has no chunks for its rows.
fn shared_layout(depth: usize, metadata: usize) -> Result<()> {
    let layout = build_buffer(|builder| {
        let metadata = builder.create_vector(&vec![0u8; metadata]);
        let mut node = None;
        for _ in 0..depth {
            let children = node.map(|inner: Built| builder.create_vector(&[inner]));
            node = Some(build_table(builder, |builder| {
                builder.push_slot_always(slot(1), 1u64);
                push_offset(builder, 2, Some(metadata));
                push_offset(builder, 3, children);
            }));
        }
        node.unwrap()
    });
    let footer = Footer { layout_ids: IdTable(vec!["vortex.chunked".into()]), ..Footer::default() };
    let mut bytes = Vec::new();
    let mut append = |part: Vec<u8>| {
        let (offset, len) = (bytes.len() as u64, part.len() as u32);
        bytes.extend(part);
        SegmentSpec { offset, len, ..SegmentSpec::default() }
    };
    let postscript = Postscript {
        dtype: Some(append(dtype::encode(&DType::required(Kind::Bool)))),
        layout: append(layout),
        footer: append(footer.encode()),
        ..Postscript::default()
    };
    bytes.extend(postscript.encode());
    let file = File::open(Arc::new(Bytes::from(bytes)), "shared", &OpenOptions::default())?;
    file.scan(&ScanOptions::default())?.poll().map(drop)
}

#[test]
fn a_layout_may_not_share_its_metadata_or_nest_too_deeply() {
    assert_refused(shared_layout(86, 0), "the chunks hold 0 rows");
    assert_refused(shared_layout(87, 0), "depth of layouts and arrays");
    assert_refused(shared_layout(40, 1000), "repeats its own nodes");
}

#[test]
fn a_footer_beyond_the_limit_is_refused_before_it_is_read() {
    let layout = SegmentSpec { len: u32::MAX, ..SegmentSpec::default() };
    let end = Postscript { layout, ..Postscript::default() }.encode();
    let tail = [vec![0; 1 << 17], end].concat();
    let mut opener = crate::Opener::new(1 << 40, "large", &OpenOptions::default());
    opener.supply((1 << 40) - tail.len() as u64, Bytes::from(tail));
    assert_refused(opener.poll(), "footer size in bytes");
}

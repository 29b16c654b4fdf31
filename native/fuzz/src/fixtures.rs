//! The files in `fixtures/`, and the types that an input names by number.

use std::path::Path;
use std::sync::LazyLock;

use gyre::layout::LayoutNode;
use gyre::{Bytes, DType, File};

use crate::{columns, exercise};

/// A file of Gyre's or of the reference's.
pub struct Fixture {
    pub bytes: Bytes,
    pub file: File,
    /// Where the last segment ends.
    pub body_len: usize,
}

/// The golden files, and then the reference's.
pub static FIXTURES: LazyLock<Vec<Fixture>> = LazyLock::new(|| {
    let mut fixtures = Vec::new();
    for folder in ["golden", "corpus"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(folder);
        for line in std::fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap().lines().skip(1) {
            let name = line.split('\t').next().unwrap();
            let bytes = Bytes::from(std::fs::read(folder.join(name)).unwrap());
            let file = exercise::open(bytes.clone()).unwrap();
            let ranges =
                nodes(file.layout()).into_iter().flat_map(|node| node.byte_ranges().unwrap());
            let body_len = ranges.map(|range| range.end as usize).max().unwrap_or(0);
            fixtures.push(Fixture { bytes, file, body_len });
        }
    }
    fixtures
});

/// The type of each generated column, and of each layout in the fixtures.
pub static DTYPES: LazyLock<Vec<DType>> = LazyLock::new(|| {
    let generated =
        columns::dtypes().into_iter().flat_map(|dtype| [dtype.with_nullable(true), dtype]);
    let stored = FIXTURES.iter().flat_map(|fixture| nodes(fixture.file.layout()));
    let mut dtypes = Vec::new();
    for dtype in generated.chain(stored.map(|node| node.dtype().clone())) {
        if !dtypes.contains(&dtype) {
            dtypes.push(dtype);
        }
    }
    dtypes
});

/// The fixture that an input's first byte names, and the rest of the input.
pub fn chosen(input: &[u8]) -> Option<(&'static Fixture, &[u8])> {
    let (&index, rest) = input.split_first()?;
    Some((FIXTURES.get(usize::from(index))?, rest))
}

/// `node` and all beneath it.
pub fn nodes(node: &LayoutNode) -> Vec<&LayoutNode> {
    let below = node.children().unwrap().into_iter().flat_map(|(_, child)| nodes(child));
    [node].into_iter().chain(below).collect()
}

//! Every bound on untrusted input. Each sits well above real use. `docs/reliability.md` lists them.

use crate::error::{Result, ensure};

/// A named upper bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    name: &'static str,
    pub(crate) max: usize,
}

impl Limit {
    /// Refuses an `amount` above the bound, by name.
    pub(crate) fn check(self, amount: usize) -> Result<()> {
        let Self { name, max } = self;
        ensure!(amount <= max, Unsupported, "{name} is {amount}, above the limit of {max}");
        Ok(())
    }
}

/// The reference's FlatBuffers verifier stops at the same depth.
pub(crate) const DTYPE_DEPTH: Limit = Limit { name: "dtype nesting depth", max: 32 };

/// A scan makes several columns for each, which are outside the budgets.
pub(crate) const DTYPE_NODES: Limit = Limit { name: "number of fields", max: 1_000_000 };

/// Recursion must fit the stack of a JVM thread.
pub(crate) const LAYOUT_DEPTH: Limit = Limit { name: "layout nesting depth", max: 64 };

/// Recursion must fit the stack of a JVM thread.
pub(crate) const ARRAY_DEPTH: Limit = Limit { name: "array nesting depth", max: 64 };

/// Recursion must fit the stack of a JVM thread. It binds only where two variants are merged.
pub(crate) const VARIANT_DEPTH: Limit = Limit { name: "variant nesting depth", max: 64 };

/// Recursion must fit the stack of a JVM thread. Chains of one operator count as one level.
pub(crate) const FILTER_DEPTH: Limit = Limit { name: "filter nesting depth", max: 128 };

/// The values of an `IN` or a key set. Each takes some tens of bytes while the set is built.
pub(crate) const KEYS: Limit = Limit { name: "number of keys", max: 1 << 26 };

/// The dtype, layouts, statistics, segment table and user metadata are all held in memory.
pub(crate) const FOOTER_BYTES: Limit = Limit { name: "footer size in bytes", max: 1 << 30 };

/// Real ids are a few words. One string can be shared, and is copied for each use.
pub(crate) const ID_BYTES: Limit = Limit { name: "length of an id", max: 1024 };

/// An array's metadata, or a scalar that is not one string. Parsed, it can be 60 times as large.
pub(crate) const MESSAGE_BYTES: Limit =
    Limit { name: "size of a scalar or of an array's metadata", max: 4 << 20 };

/// Parsed scalars are outside the budgets, so the size of the file must bound them.
pub(crate) const COMPRESSED_SCALAR_BYTES: Limit =
    Limit { name: "size of a compressed scalar", max: 4 << 10 };

/// A zone map with more zones, or with longer metadata, is not used. The data reads without it.
pub(crate) const ZONES: usize = 1 << 22;
pub(crate) const ZONE_METADATA_BYTES: usize = 4 << 10;

/// A few bytes can declare a list of billions. Decoders are given no more values than this at once,
/// which bounds the scratch space that they keep outside the budgets.
pub(crate) const VALUES_AT_ONCE: usize = 1 << 24;

/// Row positions travel to Java as signed 64-bit numbers, and sums of two must not overflow.
pub(crate) const ROWS: Limit = Limit { name: "number of rows", max: 1 << 62 };

/// The bytes of one decoded buffer, or the rows or elements of one column. Offsets are 32-bit, as
/// are the indices of Java arrays, which also stop a little short of 2^31.
pub(crate) const COLUMN_LEN: usize = i32::MAX as usize - 64;

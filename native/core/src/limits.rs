//! Every bound on untrusted input. Each sits well above real use. `docs/reliability.md` lists them.

use crate::error::{Error, Result, error};

/// A named upper bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    name: &'static str,
    pub(crate) max: usize,
}

impl Limit {
    /// Refuses an `amount` above the bound, by name.
    pub(crate) fn check(self, amount: usize) -> Result<()> {
        if amount <= self.max { Ok(()) } else { Err(self.refusal(amount)) }
    }

    #[cold]
    fn refusal(self, amount: usize) -> Error {
        let Self { name, max } = self;
        error!(Unsupported, "{name} is {amount}, above the limit of {max}")
    }
}

/// Room for 64 levels between a root and any leaf, which may itself be an extension over a list.
/// Recursion must fit the stack of a JVM thread.
pub(crate) const DTYPE_DEPTH: Limit = Limit { name: "dtype nesting depth", max: 72 };

/// A scan makes several columns for each, which are outside the budgets.
pub(crate) const DTYPE_NODES: Limit = Limit { name: "number of fields", max: 1_000_000 };

/// Layouts and the arrays beneath them, counted by [`levels`]. Recursion must fit the stack of a JVM
/// thread. A map is three arrays, and the deepest type may be all maps.
pub(crate) const TREE_DEPTH: Limit =
    Limit { name: "nesting depth of layouts and arrays", max: 256 };

/// What a layout or array with this id adds to the depth of its children. Those that only take a
/// nested type apart need far less stack than those that compress.
pub(crate) fn levels(id: &str) -> usize {
    match id.strip_prefix("vortex.") {
        Some("struct" | "list" | "listview" | "fixed_size_list" | "map" | "union" | "ext") => 1,
        _ => 3,
    }
}

/// Recursion must fit the stack of a JVM thread. It binds only where two variants are merged.
pub(crate) const VARIANT_DEPTH: Limit = Limit { name: "variant nesting depth", max: 64 };

/// Recursion must fit the stack of a JVM thread. Chains of one operator count as one level.
pub(crate) const FILTER_DEPTH: Limit = Limit { name: "filter nesting depth", max: 128 };

/// Recursion must fit the stack of a JVM thread.
pub(crate) const EXPRESSION_DEPTH: Limit = Limit { name: "expression nesting depth", max: 128 };

/// The groups of one aggregator, which are numbered in 32 bits.
pub(crate) const GROUPS: Limit = Limit { name: "number of groups", max: 1 << 31 };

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

/// A search of one child can search its children at each step, and so on down. After this many such
/// reads of one array, a point read decodes each child whole, once.
pub(crate) const SMALL_READS_OF_A_POINT_READ: usize = 2048;

/// Row positions travel to Java as signed 64-bit numbers, and sums of two must not overflow.
pub(crate) const ROWS: Limit = Limit { name: "number of rows", max: 1 << 62 };

/// The bytes of one decoded buffer, or the rows or elements of one column. Offsets are 32-bit, as
/// are the indices of Java arrays, which also stop a little short of 2^31.
pub(crate) const COLUMN_LEN: usize = i32::MAX as usize - 64;

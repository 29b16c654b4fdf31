//! Types and columns to and from Apache Arrow.
//!
//! | Gyre | Exported as | Also imported from |
//! |---|---|---|
//! | Decimal | `Decimal128`, or `Decimal256` beyond 38 digits | `Decimal32`, `Decimal64` |
//! | Utf8, Binary | views or offsets: see [`StringLayout`] | the large and fixed-size forms |
//! | List | `List` | `LargeList` and the list views |
//! | Union | a sparse `Union` | a dense `Union` |
//! | Variant | an unshredded `arrow.parquet.variant` | a shredded one |
//! | UUID, JSON | `arrow.uuid`, `arrow.json` | |
//! | Other extensions | their storage, tagged with their id and their metadata in hex, and marked `gyre.extension` | |
//!
//! Dictionary and run-end arrays import as their values. A root that is not a non-nullable struct
//! travels as one column, with the schema metadata `gyre.root=column`.

mod export;
mod export_strings;
mod export_types;
mod import;
mod import_types;
mod reader;
#[cfg(test)]
mod tests;

pub use export::Exporter;
pub use export_types::StringLayout;
pub use import::Importer;
pub use import_types::ForeignExtensions;
pub use reader::BatchReader;

const EXTENSION_NAME: &str = "ARROW:extension:name";
const EXTENSION_METADATA: &str = "ARROW:extension:metadata";
const JSON: &str = "arrow.json";
const UUID: &str = "arrow.uuid";
const VARIANT: &str = "arrow.parquet.variant";

/// The schema metadata that says that the only column is the root itself.
const ROOT_IS_COLUMN: (&str, &str) = ("gyre.root", "column");
/// Its key in the Arrow and Parquet files that version 0.1.0 wrote.
const FIRST_ROOT_KEY: &str = "corpus.root";

/// The field metadata that tells a Vortex extension from one of another Arrow library.
const IS_VORTEX_EXTENSION: (&str, &str) = ("gyre.extension", "vortex");

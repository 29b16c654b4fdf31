//! The first release of the reference that reads each form rightly, as the `N` of 0.N. A file for an
//! edition whose oldest reader comes earlier is written without that form.

/// A struct array with a validity child. Release 0.36 takes that child for the first field.
pub(crate) const STRUCT_VALIDITY: u32 = 40;

/// A compressed validity. Release 0.36 fails on a dictionary whose values have theirs in runs.
pub(crate) const COMPRESSED_VALIDITY: u32 = 40;

/// Signed scalars beneath a signed frame of reference, where earlier releases expect unsigned ones.
pub(crate) const SIGNED_SCALARS_IN_A_FRAME: u32 = 45;

/// A struct layout with a validity child.
pub(crate) const STRUCT_LAYOUT_VALIDITY: u32 = 55;

/// A dictionary layout whose values are nullable and whose codes are not.
pub(crate) const REQUIRED_CODES: u32 = 55;

/// FSST with its codes in a buffer, and not in a child.
pub(crate) const FSST_CODES_IN_A_BUFFER: u32 = 59;

/// The format that the `pco` crate writes.
pub(crate) const PCO_FORMAT: u32 = 64;

/// A dictionary of decimals. Release 0.36 aborts when it expands one that has nulls.
pub(crate) const DECIMAL_DICTIONARIES: u32 = 84;

/// Runs and sparse arrays of types other than booleans and numbers.
pub(crate) const RUNS_OF_ANY_TYPE: u32 = 84;

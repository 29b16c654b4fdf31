//! Text that turns out not to be UTF-8.
//!
//! Encodings store text and binary alike, readers take a scalar of either for the other, and both
//! sort by their bytes. The dtype is written last. So a column can become binary at any row, and
//! its segments and zones so far stay right.

use std::sync::Arc;

use super::schema::in_child;
use crate::column::Column;
use crate::dtype::{DType, Field, Kind};
use crate::error::{Result, ensure};

/// Checks the text of a stage whose type in the file is so far `stored`. With `may_fall_back`, text
/// that is not UTF-8 is no error, and the result is the type with binary in its place.
pub(super) fn check(stage: &Column, stored: &DType, may_fall_back: bool) -> Result<Option<DType>> {
    let children = stage.data().children();
    let check_inner = |child: &Column, stored: &DType| check(child, stored, may_fall_back);
    let kind = match stored.kind() {
        Kind::Utf8 if !stage.is_utf8(0..stage.len()) => {
            ensure!(may_fall_back, InvalidArgument, "a value is not valid UTF-8");
            Some(Kind::Binary)
        }
        Kind::Struct(fields) => check_fields(stage, fields, may_fall_back)?.map(Kind::Struct),
        Kind::Union { variants, type_ids } => check_fields(stage, variants, may_fall_back)?
            .map(|variants| Kind::Union { variants, type_ids: type_ids.clone() }),
        Kind::List(element) => check_inner(&children[0], element)?.map(Arc::new).map(Kind::List),
        &Kind::FixedSizeList(ref element, size) => check_inner(&children[0], element)?
            .map(|element| Kind::FixedSizeList(element.into(), size)),
        &Kind::Map { keys_sorted, .. } => {
            let entry = stored.element().expect("a map has entries");
            check_inner(&children[0], &entry)?.map(|entry| {
                let parts = entry.fields().expect("an entry is a struct");
                let [key, value] = [0, 1].map(|part| Arc::new(parts[part].dtype.clone()));
                Kind::Map { key, value, keys_sorted }
            })
        }
        // These give their text a meaning that other bytes would not have.
        Kind::Extension(extension) => return check(stage, &extension.storage, false),
        Kind::Variant => {
            children.iter().try_for_each(|part| check(part, part.dtype(), false).map(drop))?;
            None
        }
        _ => None,
    };
    Ok(kind.map(|kind| DType::new(kind, stored.is_nullable())))
}

fn check_fields(
    stage: &Column,
    fields: &[Field],
    may_fall_back: bool,
) -> Result<Option<Arc<[Field]>>> {
    let mut changed = None;
    for (index, (child, field)) in stage.data().children().iter().zip(fields).enumerate() {
        let checked = check(child, &field.dtype, may_fall_back);
        if let Some(dtype) = checked.map_err(|error| in_child(error, stage.dtype(), index))? {
            changed.get_or_insert_with(|| fields.to_vec())[index].dtype = dtype;
        }
    }
    Ok(changed.map(Arc::from))
}

//! Parquet's VARIANT annotation and Arrow's variant tag, each set from the other.
//!
//! The `parquet` crate does this only with a feature that brings in all of Arrow's kernels. The two
//! schemas nest lists and maps differently but have the same leaves, so a variant is known by the
//! position of its `metadata` leaf.

use std::sync::Arc;

use anyhow::Result;
use arrow_schema::{DataType, Field, FieldRef, Schema};
use parquet::basic::LogicalType;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::types::with_children;

const TAG: &str = "arrow.parquet.variant";

/// `schema` with a tag on each struct that `stored` marks as a variant.
pub fn tag(schema: &Schema, stored: &SchemaDescriptor) -> Result<Schema> {
    let mut variants = Vec::new();
    rebuild_parquet(&stored.root_schema_ptr(), &mut 0, &mut |group, leaf| {
        let is_variant =
            matches!(group.get_basic_info().logical_type_ref(), Some(LogicalType::Variant(_)));
        variants.extend(is_variant.then_some(leaf));
        is_variant
    })?;
    let mut next_leaf = 0;
    let fields = schema
        .fields()
        .iter()
        .map(|field| rebuild_arrow(field, &mut next_leaf, &mut |_, leaf| variants.contains(&leaf)));
    Ok(Schema::new_with_metadata(fields.collect::<Result<Vec<_>>>()?, schema.metadata.clone()))
}

/// `stored` with an annotation on each group that `schema` tags as a variant.
pub fn annotate(stored: &SchemaDescriptor, schema: &Schema) -> Result<SchemaDescriptor> {
    let (mut variants, mut next_leaf) = (Vec::new(), 0);
    for field in schema.fields() {
        rebuild_arrow(field, &mut next_leaf, &mut |field, leaf| {
            variants.extend((field.extension_type_name() == Some(TAG)).then_some(leaf));
            false
        })?;
    }
    let root = rebuild_parquet(&stored.root_schema_ptr(), &mut 0, &mut |_, leaf| {
        variants.contains(&leaf)
    })?;
    Ok(SchemaDescriptor::new(root))
}

/// Tags each struct for which `is_variant` says so, given the position of its `metadata` leaf.
fn rebuild_arrow(
    field: &Field,
    next_leaf: &mut usize,
    is_variant: &mut dyn FnMut(&Field, usize) -> bool,
) -> Result<FieldRef> {
    let (is_leaf, mut tagged) = (|field: &Field| !field.data_type().is_nested(), false);
    let data_type = with_children(field.data_type(), |child| {
        let is_struct = matches!(field.data_type(), DataType::Struct(_));
        tagged |= is_struct
            && child.name() == "metadata"
            && is_leaf(child)
            && is_variant(field, *next_leaf);
        rebuild_arrow(child, next_leaf, is_variant)
    })?;
    *next_leaf += usize::from(is_leaf(field));
    let mut field = field.clone().with_data_type(data_type);
    if tagged {
        field.metadata_mut().insert("ARROW:extension:name", TAG);
    }
    Ok(Arc::new(field))
}

/// Annotates each group for which `is_variant` says so, given the position of its `metadata` leaf.
fn rebuild_parquet(
    node: &TypePtr,
    next_leaf: &mut usize,
    is_variant: &mut dyn FnMut(&Type, usize) -> bool,
) -> Result<TypePtr> {
    if node.is_primitive() {
        *next_leaf += 1;
        return Ok(node.clone());
    }
    let (mut basic_info, mut fields) = (node.get_basic_info().clone(), Vec::new());
    for child in node.get_fields() {
        if child.is_primitive() && child.name() == "metadata" && is_variant(node, *next_leaf) {
            let annotated = Type::group_type_builder(node.name())
                .with_repetition(basic_info.repetition())
                .with_logical_type(Some(LogicalType::variant(Some(1))));
            basic_info = annotated.build()?.get_basic_info().clone();
        }
        fields.push(rebuild_parquet(child, next_leaf, is_variant)?);
    }
    Ok(Arc::new(Type::GroupType { basic_info, fields }))
}

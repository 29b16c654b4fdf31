//! What there is to say about a file, gathered from its footer and its array trees.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use gyre::layout::LayoutNode;
use gyre::{ArrayNode, Bound, DType, Editions, ErrorKind, Field, File, IdKind, Kind, Statistics};

use crate::render;

pub struct Report {
    pub file: File,
    pub editions: Editions,
    pub columns: Vec<ColumnReport>,
    pub layout: Node,
}

pub struct ColumnReport {
    pub field: Field,
    /// Those of the segments that hold this column alone.
    pub bytes: u64,
    /// The encodings of its values, without those of zone maps.
    pub encodings: BTreeSet<String>,
    pub statistics: Statistics,
}

impl ColumnReport {
    pub fn bound_text(&self, bound: &Bound) -> Result<String> {
        render::scalar(&bound.value, &self.field.dtype)
    }
}

/// A node of the layout tree.
pub struct Node {
    /// What the node is to its parent.
    pub role: String,
    pub id: String,
    pub rows: usize,
    /// Of its segments and all beneath it.
    pub bytes: u64,
    /// The array that a flat layout holds.
    pub array: Option<ArrayTree>,
    /// Why the children or the array cannot be listed.
    pub problem: Option<String>,
    pub children: Vec<Node>,
}

/// The encodings of an array, without its data.
pub struct ArrayTree {
    pub id: String,
    pub children: Vec<ArrayTree>,
}

impl Report {
    pub fn new(file: File) -> Result<Self> {
        let layout = Node::new(&file, "root".into(), file.layout())?;
        let is_table = file.dtype().fields().is_some();
        let root = [Field::new("root", file.dtype().clone())];
        let fields = file.dtype().fields().unwrap_or(&root);
        let column = |(position, field): (usize, &Field)| {
            let (field, statistics) = (field.clone(), file.statistics(position)?);
            Ok(ColumnReport { field, bytes: 0, encodings: BTreeSet::new(), statistics })
        };
        let mut columns = fields.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        if is_table {
            layout.divide_among(&mut columns)
        } else {
            layout.add_to(&mut columns[0])
        }

        let mut ids = BTreeMap::new();
        layout.list_ids(&mut ids);
        list_extensions(file.dtype(), &mut ids);
        let editions = Editions::oldest_holding(ids.iter().map(|(&(id, _), &kind)| (kind, id)));
        Ok(Self { file, editions, columns, layout })
    }
}

/// Each id once. A layout and an encoding may share a name, so the key says which it is.
type Ids<'a> = BTreeMap<(&'a str, u8), IdKind>;

fn note<'a>(ids: &mut Ids<'a>, kind: IdKind, id: &'a str) {
    ids.insert((id, kind as u8), kind);
}

fn list_extensions<'a>(dtype: &'a DType, ids: &mut Ids<'a>) {
    match dtype.kind() {
        Kind::Extension(extension) => {
            note(ids, IdKind::Extension, &extension.id);
            list_extensions(&extension.storage, ids);
        }
        Kind::Struct(fields) | Kind::Union { variants: fields, .. } => {
            fields.iter().for_each(|field| list_extensions(&field.dtype, ids));
        }
        Kind::List(element) | Kind::FixedSizeList(element, _) => list_extensions(element, ids),
        Kind::Map { key, value, .. } => {
            list_extensions(key, ids);
            list_extensions(value, ids);
        }
        _ => {}
    }
}

impl Node {
    fn new(file: &File, role: String, node: &LayoutNode) -> Result<Self> {
        let (array, children, problem) = match node.children() {
            Ok(children) => (file.stored_array(node)?, children, None),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                (None, Vec::new(), Some(error.to_string()))
            }
            Err(error) => return Err(error.within(file.name()).into()),
        };
        let children = children.into_iter().map(|(role, child)| Self::new(file, role, child));
        let children = children.collect::<Result<Vec<_>>>()?;
        let own = node.byte_ranges()?.into_iter().map(|range| range.end - range.start);
        Ok(Self {
            role,
            id: node.id()?.to_string(),
            rows: node.rows(),
            bytes: own.chain(children.iter().map(|child| child.bytes)).sum(),
            array: array.as_ref().map(ArrayTree::new),
            problem,
            children,
        })
    }

    fn list_ids<'a>(&'a self, ids: &mut Ids<'a>) {
        note(ids, IdKind::Layout, &self.id);
        self.array.iter().for_each(|array| array.visit(&mut |id| note(ids, IdKind::Encoding, id)));
        self.children.iter().for_each(|child| child.list_ids(ids));
    }

    /// The children that hold values.
    fn data(&self) -> impl Iterator<Item = &Self> {
        let has_zones = matches!(&*self.id, "vortex.zoned" | "vortex.stats");
        self.children.iter().take(if has_zones { 1 } else { usize::MAX })
    }

    /// Gives each column its part of a node that holds whole rows.
    fn divide_among(&self, columns: &mut [ColumnReport]) {
        // In both kinds of struct, a validity comes before the fields.
        let columns_from_last = columns.iter_mut().rev();
        match &self.array {
            Some(array) if array.id == "vortex.struct" => {
                columns_from_last
                    .zip(array.children.iter().rev())
                    .for_each(|(column, field)| field.add_to(column));
            }
            Some(array) => columns_from_last.for_each(|column| array.add_to(column)),
            None if self.id == "vortex.struct" => {
                columns_from_last
                    .zip(self.children.iter().rev())
                    .for_each(|(column, field)| field.add_to(column));
            }
            None => self.data().for_each(|child| child.divide_among(columns)),
        }
    }

    fn add_to(&self, column: &mut ColumnReport) {
        column.bytes += self.bytes;
        self.add_encodings_to(column);
    }

    fn add_encodings_to(&self, column: &mut ColumnReport) {
        if self.id == "vortex.dict" {
            column.encodings.insert(self.id.clone());
        }
        self.array.iter().for_each(|array| array.add_to(column));
        self.data().for_each(|child| child.add_encodings_to(column));
    }
}

impl ArrayTree {
    fn new(node: &ArrayNode) -> Self {
        Self { id: node.id.to_string(), children: node.children.iter().map(Self::new).collect() }
    }

    fn visit<'a>(&'a self, on_id: &mut impl FnMut(&'a str)) {
        on_id(&self.id);
        self.children.iter().for_each(|child| child.visit(on_id));
    }

    fn add_to(&self, column: &mut ColumnReport) {
        self.visit(&mut |id| column.encodings.extend([id.to_owned()]));
    }
}

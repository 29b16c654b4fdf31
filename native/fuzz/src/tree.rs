//! Trees of layouts and arrays as inputs. Mutating the tree, not its bytes, gives nestings of
//! encodings that no writer chooses.

use gyre::encoding::Encodings;
use gyre::layout::LayoutNode;
use gyre::write::{Composer, WriteOptions};
use gyre::{ArrayNode, DType, Editions, File, LayoutTree, Result};
use libfuzzer_sys::fuzzer_mutate;
use prost::Message;
use rand::rngs::SmallRng;
use rand::seq::{IndexedMutRandom, IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};

use crate::fixtures::DTYPES;

const FLAT: &str = "vortex.flat";
const LAYOUTS: [&str; 4] = [FLAT, "vortex.indexed", "vortex.stats", "vortex.zoned"];

/// A layout or an array. A flat layout's only child is its array.
#[derive(Clone, PartialEq, Message)]
pub struct Tree {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(bytes, tag = "2")]
    metadata: Vec<u8>,
    #[prost(bytes, repeated, tag = "3")]
    buffers: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "4")]
    children: Vec<Tree>,
    /// For a layout, and for the array at the root.
    #[prost(uint64, tag = "5")]
    pub rows: u64,
    /// For the root: a position in [`DTYPES`].
    #[prost(uint32, tag = "6")]
    dtype: u32,
}

impl Tree {
    pub fn of_array(array: &ArrayNode, rows: usize) -> Self {
        Self {
            id: array.id.to_string(),
            metadata: array.metadata.to_vec(),
            buffers: array.buffers.iter().map(|buffer| buffer.bytes.to_vec()).collect(),
            children: array.children.iter().map(|child| Self::of_array(child, 0)).collect(),
            rows: rows as u64,
            dtype: 0,
        }
    }

    pub fn of_layout(file: &File, node: &LayoutNode) -> Self {
        let (metadata, children) = match file.stored_array(node).unwrap() {
            Some(array) => (Vec::new(), vec![Self::of_array(&array, 0)]),
            None => {
                let children = node.children().unwrap().into_iter();
                let children = children.map(|(_, child)| Self::of_layout(file, child));
                (node.metadata().unwrap().into(), children.collect())
            }
        };
        let (id, rows) = (node.id().unwrap().to_string(), node.rows() as u64);
        Self { id, metadata, children, rows, ..Self::default() }
    }

    /// The input that stands for this tree with values of `dtype`, if that type has a number.
    pub fn into_input(self, dtype: &DType) -> Option<Vec<u8>> {
        let dtype = DTYPES.iter().position(|known| known == dtype)? as u32;
        Some(Self { dtype, ..self }.encode_to_vec())
    }

    pub fn from_input(input: &[u8]) -> Option<(Self, &'static DType)> {
        let tree = Self::decode(input).ok()?;
        DTYPES.get(tree.dtype as usize).map(|dtype| (tree, dtype))
    }

    /// The ids, nested as the nodes are.
    pub fn shape(&self) -> String {
        format!("{}({})", self.id, self.children.iter().map(Self::shape).collect::<String>())
    }

    pub fn to_array(&self) -> ArrayNode {
        let array =
            ArrayNode { metadata: self.metadata.clone().into(), ..ArrayNode::new(&self.id) };
        let array =
            self.buffers.iter().fold(array, |array, bytes| array.with_buffer(bytes.clone(), 1));
        array.with_children(self.children.iter().map(Self::to_array))
    }

    /// Whether two ways to read a row must agree. Two encodings check only the sum of their lengths.
    pub fn checks_each_length(&self) -> bool {
        !["fsst", "onpair"].iter().any(|id| self.shape().contains(id))
    }

    /// The layout of one segment that holds this array.
    pub fn into_flat_layout(self) -> Self {
        Self { id: FLAT.into(), rows: self.rows, children: vec![self], ..Self::default() }
    }

    /// A file with this tree as its layout, and no checksums.
    pub fn to_file(&self, dtype: &DType) -> Result<Vec<u8>> {
        let (mut bytes, mut options) = (Vec::new(), WriteOptions::default());
        (options.editions, options.checksums) = (Editions::NONE, false);
        let mut file = Composer::new(&mut bytes, dtype, &options)?;
        let root = self.write_layout(&mut file)?;
        file.finish(root).map(|_| bytes)
    }

    fn write_layout(&self, file: &mut Composer<&mut Vec<u8>>) -> Result<LayoutTree> {
        let layout = match &self.children[..] {
            [array] if self.id == FLAT => {
                file.write_array(&array.to_array(), self.rows as usize)?
            }
            children => {
                let children = children.iter().map(|child| child.write_layout(file));
                LayoutTree::new(&self.id, self.rows, children.collect::<Result<_>>()?)
            }
        };
        Ok(LayoutTree { metadata: self.metadata.clone(), ..layout })
    }

    fn any_node(&mut self, rng: &mut SmallRng) -> &mut Self {
        if self.children.is_empty() || rng.random_bool(0.3) {
            return self;
        }
        self.children.choose_mut(rng).unwrap().any_node(rng)
    }

    fn mutate(&mut self, rng: &mut SmallRng) {
        let (count, number) = (self.children.len(), awkward_number(rng));
        let any_child = rng.random_range(0..count.max(1));
        match rng.random_range(0..20) {
            0..=7 if !self.buffers.is_empty() => {
                let buffer = self.buffers.choose_mut(rng).unwrap();
                // Most buffers are refused at once if their length changes.
                mutate_bytes(buffer, rng.random_bool(0.8));
            }
            8 => self.id = Encodings::default().ids().chain(LAYOUTS).choose(rng).unwrap().into(),
            9 => {
                self.rows = *[number, self.rows / 2, self.rows.wrapping_add(1)].choose(rng).unwrap()
            }
            10 => self.dtype = rng.random_range(0..DTYPES.len() as u32),
            11 if count > 0 => drop(self.children.remove(any_child)),
            12 if count > 0 => self.children.push(self.children[any_child].clone()),
            // Work that doubles with each level shows only deep down.
            13 if count > 0 => {
                let level = self.clone();
                let most = if level.encoded_len() < 1000 { 40 } else { 2 };
                for _ in 0..rng.random_range(1..most) {
                    let inner = std::mem::replace(self, level.clone());
                    self.children[any_child] = inner;
                }
            }
            // A constant fits any length: null, or a boolean, signed or unsigned number.
            14 | 15 => {
                self.buffers = vec![number_field(rng.random_range(1..5), number)];
                (self.id, self.metadata, self.children) =
                    ("vortex.constant".into(), vec![], vec![]);
            }
            // The last of a repeated field wins.
            16 | 17 => self.metadata.extend(number_field(rng.random_range(1..8), number)),
            _ => mutate_bytes(&mut self.metadata, false),
        }
    }

    /// Puts the tree in `out` if it fits, and returns its length.
    fn store(&self, out: &mut [u8]) -> Option<usize> {
        self.encode(&mut &mut *out).ok().map(|()| self.encoded_len())
    }
}

fn awkward_number(rng: &mut SmallRng) -> u64 {
    let power = 1u64 << rng.random_range(0..64);
    *[rng.random_range(0..12), power, power - 1, u64::MAX].choose(rng).unwrap()
}

fn number_field(tag: u8, number: u64) -> Vec<u8> {
    let mut field = vec![tag << 3];
    prost::encoding::encode_varint(number, &mut field);
    field
}

fn mutate_bytes(bytes: &mut Vec<u8>, keeps_len: bool) {
    let len = bytes.len();
    let room = if keeps_len && len > 0 { len } else { len + 16 };
    bytes.resize(room, 0);
    let mutated = fuzzer_mutate(bytes, len, room);
    bytes.truncate(if keeps_len { len } else { mutated });
}

/// Changes one node of the tree in the first `len` bytes of `input`.
pub fn mutate(input: &mut [u8], len: usize, room: usize, seed: u32) -> usize {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    let mut tree = Tree::decode(&input[..len]).unwrap_or_default();
    tree.any_node(&mut rng).mutate(&mut rng);
    tree.store(&mut input[..room]).unwrap_or(len.min(room))
}

/// Puts a part of one tree in the place of a part of another.
pub fn graft(stock: &[u8], scion: &[u8], out: &mut [u8], seed: u32) -> usize {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    let [mut stock, mut scion] =
        [stock, scion].map(|input| Tree::decode(input).unwrap_or_default());
    let place = stock.any_node(&mut rng);
    *place = Tree { rows: place.rows, dtype: place.dtype, ..scion.any_node(&mut rng).clone() };
    stock.store(out).unwrap_or(0)
}

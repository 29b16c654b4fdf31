//! Writes the first corpus of each fuzzer into the folder that it is given.

use std::collections::HashSet;
use std::path::PathBuf;

use gyre::column::{Data, Struct};
use gyre::compress::{Compressor, Policy};
use gyre::encoding::Encodings;
use gyre::write::{StreamWriter, WriteOptions};
use gyre::{Column, DType, Editions, Field, File, Memory};
use gyre_fuzz::fixtures::{FIXTURES, nodes};
use gyre_fuzz::tree::Tree;
use gyre_fuzz::{columns, exercise};
use rand::SeedableRng;
use rand::rngs::SmallRng;

const LARGEST_SEED: usize = 16 << 10;

struct Seeds {
    folder: PathBuf,
    seen: HashSet<(&'static str, String)>,
}

impl Seeds {
    /// Keeps an input, unless it is large or the target has one of the same kind.
    fn add(&mut self, target: &'static str, kind: String, input: &[u8]) {
        if input.len() <= LARGEST_SEED && self.seen.insert((target, kind)) {
            let folder = self.folder.join(target);
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join(format!("seed-{}", self.seen.len())), input).unwrap();
        }
    }

    fn add_tree(&mut self, target: &'static str, tree: Tree, dtype: &DType) {
        let kind = format!("{:?} {}", dtype.width(), tree.shape());
        if target != "mapped" {
            let layout =
                if target == "layout" { tree.clone() } else { tree.clone().into_flat_layout() };
            self.add_tree("mapped", layout, dtype);
        }
        tree.into_input(dtype).into_iter().for_each(|input| self.add(target, kind.clone(), &input));
    }

    /// Each array of a file, and each layout above them.
    fn add_parts(&mut self, file: &File) {
        for node in nodes(file.layout()) {
            match file.stored_array(node).unwrap() {
                Some(array) => {
                    self.add_tree("encoding", Tree::of_array(&array, node.rows()), node.dtype())
                }
                None => self.add_tree("layout", Tree::of_layout(file, node), node.dtype()),
            }
        }
    }

    /// A column in each encoding that can hold it.
    fn add_encodings(&mut self, column: &Column) {
        for id in Encodings::default().ids() {
            let policy = Policy { chosen: vec![id.into()], ..Policy::default() };
            let array = Compressor::new(&Encodings::default(), policy).compress(column).unwrap();
            self.add_tree("encoding", Tree::of_array(&array, column.len()), column.dtype());
        }
    }

    /// A table of one column, in several chunks and zones, in each mode.
    fn add_files(&mut self, column: Column) {
        let dtype = DType::structure([Field::new("column", column.dtype().clone())], false);
        let table = Data::Struct(Struct::whole(vec![column]));
        let table = Column::from_data(dtype, table, &Memory::unlimited());
        for (edition, compact) in [("none", false), ("none", true), ("core2025.10.0", false)] {
            let (mut bytes, mut options) = (Vec::new(), WriteOptions::default());
            (options.checksums, options.compact) = (false, compact);
            (options.layout.stripe_rows, options.layout.zone_rows) = (200, 64);
            options.editions = Editions::named([edition]).unwrap();
            let Ok(mut writer) = StreamWriter::new(&mut bytes, table.dtype(), &options) else {
                continue;
            };
            writer.write(&table).and_then(|()| writer.finish()).unwrap();
            let file = exercise::open(bytes.clone().into()).unwrap();
            self.add("file", Tree::of_layout(&file, file.layout()).shape(), &bytes);
            self.add_parts(&file);
        }
    }

    /// Each kind of filter, with each kind of literal, as `dev.gyre.Wire` writes them.
    fn add_filters(&mut self, fixture: u8, column: &str) {
        let count = |count: usize| (count as u64).to_be_bytes().to_vec();
        let text = |text: &str| [count(text.len()), text.into()].concat();
        let literals = [
            vec![1, 1],
            [vec![2], count(7)].concat(),
            [&[3][..], &0.5f64.to_be_bytes()].concat(),
            [vec![4], text("7"), count(2)].concat(),
            [vec![5], text("a%_")].concat(),
            [vec![8], count(7), vec![3]].concat(),
        ];
        let path = [count(1), text(column)].concat();
        let turn = self.seen.len();
        for (kind, literal) in [(3, turn), (3, turn + 3), (4 + turn as u8 % 8, 4)] {
            let literal = &literals[literal % literals.len()];
            let leaf = [
                vec![kind, turn as u8 % 7],
                count(0),
                count(2),
                path.repeat(2),
                count(2),
                literal.repeat(2),
            ];
            let node = [
                vec![fixture, turn as u8 % 3, 0],
                count(2),
                leaf.concat().repeat(2),
                count(0),
                count(0),
            ];
            let projection = [vec![1], count(1), vec![1], text(column), vec![0]];
            let input = [node.concat(), projection.concat()].concat();
            self.add("filter", format!("{column} {kind} {literal:?}"), &input);
        }
    }
}

fn main() {
    let folder = std::env::args_os().nth(1).expect("a folder for the corpora").into();
    let (mut seeds, mut rng) = (Seeds { folder, seen: HashSet::new() }, SmallRng::seed_from_u64(0));
    for dtype in columns::dtypes() {
        for len in [70, 70, 1100] {
            seeds.add_encodings(&columns::column(&mut rng, &dtype, len));
            seeds.add_files(columns::column(&mut rng, &dtype, 300));
        }
    }
    for (index, fixture) in (0..).zip(FIXTURES.iter()) {
        seeds.add_parts(&fixture.file);
        seeds.add("file", index.to_string(), &fixture.bytes);
        seeds.add(
            "footer",
            index.to_string(),
            &[&[index], &fixture.bytes[fixture.body_len..]].concat(),
        );
        for field in fixture.file.dtype().fields().unwrap_or_default() {
            seeds.add_filters(index, &field.name);
        }
    }
}

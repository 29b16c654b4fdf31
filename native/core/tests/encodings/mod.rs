//! Every encoder against its input, every kernel against plain values, and damage to both.

mod choices;
mod columns;
mod old_shapes;

use std::collections::BTreeSet;
use std::ops::Range;

use gyre::column::Data;
use gyre::compress::{Compressor, Policy, Tradeoff};
use gyre::encoding::{Array, Encodings};
use gyre::{
    ArrayNode, Bitmap, Column, Condition, DType, ErrorKind, Kind, Mask, Memory, NumberSet,
    RangeSet, Result, Scalar, StringSet, Test, i256,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Set `GYRE_ROUNDS` for a longer run.
fn rounds() -> u64 {
    std::env::var("GYRE_ROUNDS").map_or(1, |rounds| rounds.parse().expect("a number"))
}

fn tree(node: &ArrayNode) -> String {
    let name = node.id.split_once('.').map_or(&*node.id, |(_, name)| name);
    let children: Vec<_> = node.children.iter().map(tree).collect();
    if children.is_empty() { name.into() } else { format!("{name}({})", children.join(", ")) }
}

fn collect_ids(node: &ArrayNode, ids: &mut BTreeSet<String>) {
    ids.insert(node.id.to_string());
    node.children.iter().for_each(|child| collect_ids(child, ids));
}

fn compress(column: &Column, policy: &Policy) -> ArrayNode {
    Compressor::new(&Encodings::default(), policy.clone()).compress(column).unwrap()
}

/// The free choice in each mode, each encoding alone, and each with a few others.
fn policies(rng: &mut SmallRng) -> Vec<Policy> {
    let ids: Vec<_> = Encodings::default().ids().map(String::from).collect();
    let mut policies = vec![Policy::default(); 4];
    policies[1].tradeoff = Tradeoff::Light;
    policies[2].tradeoff = Tradeoff::Compact;
    policies[3].oldest_reader = 36;
    for id in &ids {
        let others = rng.random_range(0..2) * 3;
        let chosen = ids.choose_multiple(rng, others).chain([id]).cloned().collect();
        policies.push(Policy { chosen, ..Policy::default() });
    }
    policies
}

fn has_null_struct_with_required_field(column: &Column) -> bool {
    if column.null_count() == column.len() {
        return false; // It becomes a constant, which holds no struct.
    }
    let fields = column.dtype().fields().unwrap_or_default();
    column.null_count() > 0 && fields.iter().any(|field| !field.dtype.is_nullable())
        || column.data().children().iter().any(has_null_struct_with_required_field)
}

/// Columns of each type in the encodings that each policy gives them. Choices that come to the
/// plain encoding are left out, bar a few.
fn cases(
    seed: u64,
    lens: &[usize],
    mut check: impl FnMut(&mut SmallRng, &Column, &Policy, ArrayNode),
) {
    let mut rng = SmallRng::seed_from_u64(seed);
    for dtype in columns::dtypes() {
        let plain = Policy { chosen: vec!["vortex.null".into()], ..Policy::default() };
        for &len in lens {
            let len = if dtype.element().is_some() { len / 3 } else { len };
            let column = columns::column(&mut rng, &dtype, len);
            let plain = compress(&column, &plain);
            for policy in policies(&mut rng) {
                if policy.oldest_reader == 36 && has_null_struct_with_required_field(&column) {
                    let refusal = Compressor::new(&Encodings::default(), policy).compress(&column);
                    assert!(refusal.unwrap_err().to_string().contains("release 0.36 cannot read"));
                    continue;
                }
                let node = compress(&column, &policy);
                if policy.chosen.is_empty() || node != plain {
                    check(&mut rng, &column, &policy, node);
                }
            }
        }
    }
}

fn random_range(rng: &mut SmallRng, len: usize) -> Range<usize> {
    let start = rng.random_range(0..=len);
    let longest = *[2, 100, len].choose(rng).unwrap();
    start..len.min(start + rng.random_range(0..=longest))
}

fn random_rows(rng: &mut SmallRng, len: usize) -> Vec<usize> {
    let share = *[0.002, 0.05, 0.7].choose(rng).unwrap();
    (0..len).filter(|_| rng.random_bool(share)).collect()
}

/// A test whose boundaries lie at or next to values of the column.
fn random_test(rng: &mut SmallRng, column: &Column) -> Test {
    let is_set = rng.random_ratio(1, 3);
    let values: Vec<_> = (0..rng.random_range(1..if is_set { 40 } else { 4 }))
        .map(|_| column.scalar(rng.random_range(0..column.len())).unwrap())
        .collect();
    let float_key =
        |bits: i64, magnitude: i64| i256::from(if bits < 0 { bits ^ magnitude } else { bits });
    let (mut keys, mut strings) = (RangeSet::empty(), RangeSet::empty());
    let (mut listed_keys, mut listed_strings) = (Vec::new(), Vec::new());
    for value in values {
        let key = match value {
            Scalar::Bool(value) => i64::from(value).into(),
            Scalar::Int(value) => value.into(),
            Scalar::Decimal(value) => value,
            Scalar::F16(value) => float_key((value.to_bits() as i16).into(), i16::MAX.into()),
            Scalar::F32(value) => float_key((value.to_bits() as i32).into(), i32::MAX.into()),
            Scalar::F64(value) => float_key(value.to_bits() as i64, i64::MAX),
            Scalar::Utf8(text) => {
                listed_strings.push(text.clone().into_bytes());
                strings = strings.union(&RangeSet::of(text.clone().into()..(text + "\0").into()));
                continue;
            }
            Scalar::Binary(bytes) => {
                listed_strings.push(bytes.clone());
                strings = RangeSet::at_least(bytes);
                continue;
            }
            Scalar::Null if is_set => continue,
            _ => return Test::not_null().clone(),
        } + i256::from(rng.random_range(-1..2));
        listed_keys.push(key);
        keys = if rng.random() {
            keys.union(&RangeSet::of(key..key + i256::ONE))
        } else {
            RangeSet::at_least(key).difference(&keys)
        };
    }
    Test::from(match (column.data(), rng.random()) {
        (Data::Strings(_), wanted) if is_set => {
            let set = StringSet::new(listed_strings.iter().map(Vec::as_slice));
            Condition::BytesAmong(set.unwrap().into(), wanted)
        }
        (Data::Fixed(_) | Data::Bool(_), wanted) if is_set => {
            Condition::KeyAmong(NumberSet::new(listed_keys).unwrap().into(), wanted)
        }
        _ if is_set => Condition::NotNull,
        (Data::Strings(_), true) => Condition::Bytes(strings),
        (Data::Strings(_), false) => Condition::Bytes(strings.complement()),
        (_, true) => Condition::Keys(keys),
        (_, false) => Condition::Keys(keys.complement()),
    })
}

/// Whether two rows are equal, floats by their bits.
fn same(left: &Column, at: usize, right: &Column, other: usize) -> bool {
    if !left.is_valid(at) || !right.is_valid(other) {
        return left.is_valid(at) == right.is_valid(other);
    }
    match (left.data(), right.data()) {
        (Data::Fixed(left), Data::Fixed(right)) => {
            left.values.bytes()[at * left.width..][..left.width]
                == right.values.bytes()[other * left.width..][..left.width]
        }
        (Data::FixedList(left), Data::FixedList(right)) => (0..left.size).all(|index| {
            same(&left.elements, at * left.size + index, &right.elements, other * left.size + index)
        }),
        _ => left.scalar(at).unwrap() == right.scalar(other).unwrap(),
    }
}

fn check_reads(rng: &mut SmallRng, column: &Column, node: &ArrayNode) {
    let (len, memory) = (column.len(), Memory::unlimited());
    let case = format!("{len} x {} as {}", column.dtype(), tree(node));
    let array = Encodings::default()
        .parse(node, column.dtype(), len)
        .unwrap_or_else(|error| panic!("{case}: {error}"));
    // One output serves every read, so each must append. Small reads come first, before anything is cached.
    let (mut out, mut expected) = (Column::new(column.dtype(), &memory), Vec::new());
    let one = random_range(rng, len).start;
    for rows in [one..len.min(one + 1), random_range(rng, len), 0..len] {
        let picked = random_rows(rng, len);
        let read =
            array.decode(rows.clone(), &mut out).and_then(|()| array.select(&picked, &mut out));
        read.unwrap_or_else(|error| panic!("{case}: {error}"));
        expected.extend(rows.clone().chain(picked));
        let share = *[0.5, 0.97].choose(rng).unwrap();
        let kept: Bitmap = rows.clone().map(|_| rng.random_bool(share)).collect();
        array
            .read(Mask::rows(rows.start, &kept), &mut out)
            .unwrap_or_else(|error| panic!("{case}: {error}"));
        expected.extend(kept.ones().map(|bit| rows.start + bit));
    }
    assert_eq!(out.len(), expected.len(), "{case}");
    for (at, &row) in expected.iter().enumerate() {
        assert!(
            same(&out, at, column, row),
            "{case}: row {row} is {:?}, not {:?}",
            out.scalar(at),
            column.scalar(row)
        );
    }
    for _ in 0..len.min(4) {
        let test = random_test(rng, column);
        let rows = if rng.random() { 0..len } else { random_range(rng, len) };
        let mut part = column.empty_like();
        part.append(column, rows.clone()).unwrap();
        let [mut actual, mut expected] = [Bitmap::filled(3, true), Bitmap::filled(3, true)];
        test.apply(&part, &mut expected).unwrap();
        array
            .test(&test, rows.clone(), &memory, &mut actual)
            .unwrap_or_else(|error| panic!("{case}: {error}"));
        assert!(actual == expected, "{case}: {test:?} on rows {rows:?}");
    }
}

#[test]
fn every_encoder_and_kernel_agrees_with_the_plain_values() {
    let mut written = BTreeSet::new();
    for seed in 0..rounds() {
        cases(seed, &[0, 1, 70, 1024, 1300, 2900], |rng, column, policy, node| {
            collect_ids(&node, &mut written);
            check_reads(rng, column, &node);
            if policy.chosen.is_empty() {
                assert!(
                    node == compress(column, policy),
                    "{} differs when written again",
                    tree(&node)
                );
            }
        });
    }
    // Variants have tests of their own, and the second versions are only read.
    let expected = Encodings::default()
        .ids()
        .filter(|id| !id.ends_with(".v2") && !id.ends_with("variant"))
        .map(String::from)
        .collect::<BTreeSet<_>>();
    assert_eq!(expected.difference(&written).collect::<Vec<_>>(), Vec::<&String>::new());
}

fn damage(rng: &mut SmallRng, node: &mut ArrayNode) {
    let alter = |rng: &mut SmallRng, bytes: &[u8]| {
        let (mut bytes, at) = (bytes.to_vec(), rng.random_range(0..bytes.len().max(1)));
        match rng.random_range(0..6) {
            _ if bytes.is_empty() => bytes = vec![8, rng.random_range(0..12)],
            0 => bytes.truncate(at),
            1 => drop(bytes.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
            2 => bytes[at..].fill(*[0, 0xff].choose(rng).unwrap()),
            3 => bytes[at % 16] = rng.random(),
            _ => bytes[at] ^= 1 << rng.random_range(0..8),
        }
        bytes.into()
    };
    let (child, buffer) = (
        rng.random_range(0..node.children.len().max(1)),
        rng.random_range(0..node.buffers.len().max(1)),
    );
    match rng.random_range(0..14) {
        0..=5 if !node.children.is_empty() => damage(rng, &mut node.children[child]),
        0..=8 if !node.buffers.is_empty() => {
            node.buffers[buffer].bytes = alter(rng, &node.buffers[buffer].bytes)
        }
        9 => {
            node.id = (*Encodings::default().ids().collect::<Vec<_>>().choose(rng).unwrap()).into()
        }
        10 if !node.children.is_empty() => node.children.swap(0, child),
        11 if !node.children.is_empty() => drop(node.children.remove(child)),
        _ => node.metadata = alter(rng, &node.metadata),
    }
}

fn read_somehow(rng: &mut SmallRng, array: &Array, test: &Test) -> Result<()> {
    let memory = Memory::with_limit(16 << 20);
    let mut out = Column::new(array.dtype(), &memory);
    let kept: Bitmap = (0..array.len()).map(|row| row % 11 != 3).collect();
    let results = [
        array.read(Mask::rows(0, &kept), &mut out.empty_like()),
        array.select(&random_rows(rng, array.len()), &mut out.empty_like()),
        array.test(test, random_range(rng, array.len()), &memory, &mut Bitmap::new()),
        array.decode(0..array.len(), &mut out).and_then(|()| out.check(0)),
    ];
    results.into_iter().collect()
}

#[test]
fn a_damaged_node_gives_values_or_a_typed_error() {
    let (mut read, mut refused) = (0, 0);
    for seed in 0..rounds() {
        cases(1 << 32 | seed, &[40, 1100], |rng, column, _, node| {
            for _ in 0..12 {
                let (mut node, test) = (node.clone(), random_test(rng, column));
                damage(rng, &mut node);
                let len =
                    if rng.random_bool(0.9) { column.len() } else { rng.random_range(0..3000) };
                let array = Encodings::default().parse(&node, column.dtype(), len);
                let Err(error) = array.and_then(|array| read_somehow(rng, &array, &test)) else {
                    read += 1;
                    continue;
                };
                let typed = matches!(
                    error.kind(),
                    ErrorKind::Corrupt
                        | ErrorKind::Unsupported
                        | ErrorKind::OverBudget
                        | ErrorKind::TooLarge
                );
                assert!(typed, "{} as {}: {error:?}", column.dtype(), tree(&node));
                refused += 1;
            }
        });
    }
    assert!(read > 500 && refused > 500, "{read} were read and {refused} refused");
}

#[test]
fn an_unknown_encoding_fails_only_where_it_is_decoded() {
    let dtype = columns::dtypes().into_iter().find(|dtype| dtype.fields().is_some()).unwrap();
    let mut column = Column::new(&dtype, &Memory::unlimited());
    column.append_scalar(&Scalar::List(vec![Scalar::Int(7), Scalar::Null]), 5).unwrap();
    let mut node = compress(&column, &Policy::default());
    node.children[1].id = "acme.secret".into();
    let array = Encodings::default().parse(&node, &dtype, 5).unwrap();
    assert_eq!(array.unknown_encoding(), Some("acme.secret"));

    let mut first =
        Column::projected(&dtype, &gyre::Projection::columns(["a"]), column.memory()).unwrap();
    array.decode(0..5, &mut first).unwrap();
    assert_eq!(first.scalar(4).unwrap(), Scalar::List(vec![Scalar::Int(7)]));
    let error = array.decode(0..5, &mut column).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("acme.secret"), "{error}");
}

#[test]
fn a_constant_of_any_length_is_read_in_constant_memory() {
    let (dtype, memory) = (DType::required(Kind::Utf8), Memory::with_limit(64 << 10));
    let mut column = Column::new(&dtype, &memory);
    column.append_scalar(&Scalar::Utf8("same".into()), 50).unwrap();
    let array = Encodings::default()
        .parse(&compress(&column, &Policy::default()), &dtype, 1 << 40)
        .unwrap();
    array.select(&[5, 1 << 39], &mut column).unwrap();
    assert_eq!(column.scalar(51).unwrap(), Scalar::Utf8("same".into()));
    assert_eq!(array.decode(0..1 << 40, &mut column).unwrap_err().kind(), ErrorKind::TooLarge);
}

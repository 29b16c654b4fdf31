//! What the compressor makes of typical columns. They are long enough to be sampled and searched.

use gyre::compress::{Compressor, Policy, Tradeoff};
use gyre::encoding::Encodings;
use gyre::{Column, DType, Editions, Extension, IdKind, Kind, Memory, PType, Scalar, TimeUnit};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{check_reads, compress, tree};

const ROWS: usize = 20_000;

fn default_edition() -> Policy {
    let mut policy = Policy { tradeoff: Tradeoff::Light, ..Policy::default() };
    policy.allowed.retain(|id| Editions::default().allows(IdKind::Encoding, id));
    policy
}

fn column(
    dtype: DType,
    rows: usize,
    mut value: impl FnMut(usize, &mut SmallRng) -> Scalar,
) -> Column {
    let (mut column, mut rng) =
        (Column::new(&dtype, &Memory::unlimited()), SmallRng::seed_from_u64(1));
    (0..rows).for_each(|row| column.append_scalar(&value(row, &mut rng), 1).unwrap());
    column
}

fn integers(mut value: impl FnMut(i128, &mut SmallRng) -> i128) -> Column {
    column(DType::primitive(PType::I64, false), ROWS, |row, rng| {
        Scalar::Int(value(row as i128, rng))
    })
}

fn sentence(rng: &mut SmallRng, words: usize) -> Scalar {
    let word = |_| format!("{:x} ", rng.random_range(1..60u32).wrapping_mul(0x9e37_79b9));
    Scalar::Utf8((0..words).map(word).collect())
}

/// Checks the top of the cascade, the bits that it takes for each row, and that it reads back.
#[track_caller]
fn expect(column: &Column, policy: &Policy, top: &str, most_bits: f64) {
    let node = compress(column, policy);
    let bits = 8.0 * node.byte_size() as f64 / column.len() as f64;
    assert!(
        tree(&node).starts_with(top) && bits <= most_bits,
        "{} in {bits} bits a row",
        tree(&node)
    );
    check_reads(&mut SmallRng::seed_from_u64(2), column, &node);
}

#[test]
fn integers_take_little_more_than_their_information() {
    let policy = default_edition();
    expect(&integers(|row, _| 5 - 3 * row), &policy, "sequence", 0.1);
    expect(
        &integers(|_, rng| rng.random_range(9_000_000..9_001_000)),
        &policy,
        "for(bitpacked)",
        10.4,
    );
    expect(
        &integers(|row, rng| rng.random_range(0..8) << (40 * i32::from(row % 200 == 0))),
        &policy,
        "bitpacked(",
        3.6,
    );
    expect(&integers(|_, rng| rng.random_range(0..16) * 1_000_003), &policy, "dict(bitpacked", 4.3);
    expect(&integers(|row, _| row / 7 * 13), &policy, "runend(", 2.4);
    expect(&integers(|row, rng| 50 * row + rng.random_range(0..50)), &policy, "chunked(", 17.5);
    expect(
        &integers(
            |_, rng| if rng.random_bool(0.02) { rng.random_range(0..1 << 30) } else { 1 << 29 },
        ),
        &policy,
        "sparse(",
        2.0,
    );
    expect(&integers(|_, rng| rng.random::<i64>().into()), &policy, "primitive", 64.1);
}

#[test]
fn floats_decimals_and_times_become_integers() {
    let (policy, double) = (default_edition(), DType::primitive(PType::F64, false));
    let prices = column(double.clone(), ROWS, |_, rng| {
        Scalar::F64(f64::from(rng.random_range(0..100_000)) / 100.0)
    });
    expect(&prices, &policy, "alp(", 17.8);
    expect(&column(double, ROWS, |_, rng| Scalar::F64(rng.random())), &policy, "alprd(", 58.0);
    let decimal = DType::required(Kind::Decimal { precision: 30, scale: 2 });
    let amounts = column(decimal, ROWS, |_, rng| Scalar::Decimal(rng.random_range(0..4096).into()));
    expect(&amounts, &policy, "decimal_byte_parts(bitpacked)", 12.4);
    let timestamp = DType::from(Extension::timestamp(TimeUnit::Nanoseconds, None, false));
    let seconds = column(timestamp, ROWS, |_, rng| {
        Scalar::Int(rng.random_range(0..86_400 << 8) * 1_000_000_000)
    });
    expect(&seconds, &policy, "datetimeparts(", 26.0);
}

#[test]
fn text_is_compressed_by_its_length_and_variety() {
    let (policy, text) = (default_edition(), DType::required(Kind::Utf8));
    expect(&column(text.clone(), ROWS, |_, rng| sentence(rng, 1)), &policy, "dict(", 6.6);
    expect(&column(text.clone(), ROWS, |_, rng| sentence(rng, 5)), &policy, "onpair(", 100.0);
    let page = sentence(&mut SmallRng::seed_from_u64(3), 2000);
    let revisions = column(text, 30, |row, rng| {
        if row % 2 == 0 { sentence(rng, 200) } else { Scalar::Utf8(format!("{row} {page:?}")) }
    });
    expect(&revisions, &policy, "zstd", 4000.0);
    let noise = column(DType::required(Kind::Binary), 30, |_, rng| {
        Scalar::Binary((0..5000).map(|_| rng.random()).collect())
    });
    expect(&noise, &policy, "varbin(", 5010.0 * 8.0);
}

#[test]
fn random_bytes_beside_text_do_not_hide_the_text() {
    let mixed = column(DType::required(Kind::Binary), ROWS, |_, rng| {
        let Scalar::Utf8(text) = sentence(rng, 4) else { unreachable!() };
        Scalar::Binary(rng.random::<[u8; 16]>().into_iter().chain(text.bytes()).collect())
    });
    let size = compress(&mixed, &default_edition()).byte_size();
    assert!(size < ROWS * (16 + 4 * 9) / 4 * 3, "{size}");
}

#[test]
fn compact_mode_adds_entropy_coding() {
    let skewed = integers(|_, rng| rng.random::<u64>().trailing_zeros().into());
    expect(&skewed, &default_edition(), "dict(bitpacked(", 3.3);
    let compact = Policy { tradeoff: Tradeoff::Compact, ..default_edition() };
    expect(&skewed, &compact, "pco", 2.3);
    let names = column(DType::required(Kind::Utf8), ROWS / 2, |_, rng| sentence(rng, 5));
    expect(&names, &compact, "onpair(", 70.0);
}

#[test]
fn the_default_takes_heavy_encodings_only_where_they_save_much() {
    let policy = Policy { tradeoff: Tradeoff::default(), ..default_edition() };
    let milliseconds = integers(|row, rng| 1000 * (300 * row + rng.random_range(0..300)));
    expect(&milliseconds, &policy, "pco", 9.5);
    let skewed = integers(|_, rng| rng.random::<u64>().trailing_zeros().into());
    expect(&skewed, &policy, "dict(zstd", 2.4);
    let mut link = String::new();
    let links = column(DType::required(Kind::Utf8), ROWS, |row, rng| {
        if row % 5 == 0 {
            link =
                format!("https://{:x}.example.org/{:x}", rng.random::<u64>(), rng.random::<u64>());
        }
        Scalar::Utf8(format!("{link}/{}", row % 5))
    });
    expect(&links, &policy, "zstd", 50.0);

    // Zstd is as small on sorted keys that repeat, but slower.
    let mut order = 0;
    let orders = column(DType::primitive(PType::I64, false), 1 << 17, |_, rng| {
        order += i128::from(rng.random_ratio(1, 4));
        Scalar::Int(order / 8 * 32 + order % 8)
    });
    assert!(!tree(&compress(&orders, &policy)).contains("zstd"));

    // Pco would save a tenth of each.
    let discounts = integers(|_, rng| rng.random_range(0..11));
    expect(&discounts, &policy, "bitpacked", 4.2);
    let days = integers(|_, rng| rng.random_range(8036..10_562));
    expect(&days, &policy, "for(bitpacked)", 12.4);
}

#[test]
fn heavy_encodings_get_another_trial_when_the_data_changes() {
    let policy = Policy { tradeoff: Tradeoff::default(), ..default_edition() };
    let mut compressor = Compressor::new(&Encodings::default(), policy);
    let mut top = |column: &Column| tree(&compressor.compress(column).unwrap());
    let even = integers(|_, rng| rng.random_range(0..1000));
    (0..5).for_each(|_| assert_eq!(top(&even), "bitpacked"));
    let multiples = integers(|_, rng| 1000 * rng.random_range(0..1 << 20));
    top(&multiples);
    assert_eq!(top(&multiples), "pco");
}

#[test]
fn pco_gives_way_between_trials_when_the_data_stops_suiting_it() {
    let policy = Policy { tradeoff: Tradeoff::default(), ..default_edition() };
    let mut compressor = Compressor::new(&Encodings::default(), policy);
    let mut top = |column: &Column| tree(&compressor.compress(column).unwrap());
    let multiples = integers(|_, rng| 1000 * rng.random_range(0..1 << 20));
    (0..5).for_each(|_| assert_eq!(top(&multiples), "pco"));
    let even = integers(|_, rng| rng.random_range(0..1 << 30));
    top(&even);
    assert_eq!(top(&even), "bitpacked");
}

#[test]
fn picks_that_creep_through_the_pages_of_pco_are_right() {
    let policy = Policy { tradeoff: Tradeoff::default(), ..default_edition() };
    // The last page has one value.
    let values = column(DType::primitive(PType::I64, false), 2 * 8192 + 1, |row, rng| {
        Scalar::Int(1000 * (300 * row as i128 + rng.random_range(0..300)))
    });
    let node = compress(&values, &policy);
    assert_eq!(tree(&node), "pco");
    let array = Encodings::default().parse(&node, values.dtype(), values.len()).unwrap();
    for row in [0, 255, 256, 3, 8191, 8192, 9000, 16_384, 700, 16_383] {
        let mut out = values.empty_like();
        array.select(&[row], &mut out).unwrap();
        assert_eq!(out.scalar(0).unwrap(), values.scalar(row).unwrap(), "row {row}");
    }
}

#[test]
fn a_timestamp_that_the_reference_cannot_hold_in_a_scalar_is_not_a_constant() {
    let timestamp = DType::from(Extension::timestamp(TimeUnit::Microseconds, None, false));
    let constant = |ticks: i64| {
        tree(&compress(
            &column(timestamp.clone(), 500, |_, _| Scalar::Int(ticks.into())),
            &default_edition(),
        ))
    };
    assert_eq!(constant(1 << 50), "ext(constant)");
    assert_eq!(constant(i64::MAX), "ext(for(bitpacked))");
}

#[test]
fn a_table_learnt_from_one_chunk_is_dropped_when_the_text_changes() {
    let text = DType::required(Kind::Utf8);
    let words = column(text.clone(), ROWS, |_, rng| sentence(rng, 4));
    let links = column(text, ROWS, |_, rng| {
        Scalar::Utf8(format!("https://example.org/item/{}", rng.random::<u32>()))
    });
    let mut compressor = Compressor::new(&Encodings::default(), default_edition());
    compressor.compress(&words).unwrap();
    assert!(compressor.compress(&links).unwrap() == compress(&links, &default_edition()));
}

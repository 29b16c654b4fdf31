use gyre::Comparison::GreaterOrEqual;
use gyre::write::WriteOptions;
use gyre::{
    Column, DType, Filter, Kind, Metric, Nearest, PType, Projection, Scalar, ScanOptions, Selection,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{DIMENSIONS, Sample, of_tables, open, vector_type};
use crate::scan::{read_all, setting};
use crate::tables::{column, longs, table, write};

const METRICS: [Metric; 3] = [Metric::L2, Metric::Cosine, Metric::InnerProduct];

/// The score in doubles, unless there is none.
fn score(vector: &Scalar, query: &[f32], metric: Metric) -> Option<f64> {
    let Scalar::List(vector) = vector else { return None };
    let number = |value: &Scalar| match *value {
        Scalar::F16(value) => Some(f64::from(value)),
        Scalar::F32(value) => Some(f64::from(value)),
        Scalar::F64(value) => Some(value),
        _ => None,
    };
    let vector: Vec<_> = vector.iter().map(number).collect::<Option<_>>()?;
    let sum = |term: fn(f64, f64) -> f64| -> f64 {
        vector.iter().zip(query).map(|(&a, &b)| term(a, b.into())).sum()
    };
    let score = match metric {
        Metric::L2 => sum(|a, b| (a - b).powi(2)).sqrt(),
        Metric::Cosine => sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt(),
        Metric::InnerProduct => sum(|a, b| a * b) + 0.0,
    };
    (!score.is_nan()).then_some(score)
}

fn best(mut scored: Vec<(u64, f64)>, metric: Metric, k: usize) -> Vec<(u64, f64)> {
    let sign = if metric == Metric::L2 { 1.0 } else { -1.0 };
    scored.sort_by(|(_, a), (_, b)| (sign * a).total_cmp(&(sign * b)));
    scored.truncate(k);
    scored
}

#[test]
fn searches_of_a_dataset_equal_a_ranked_scan() {
    for seed in 0..setting("GYRE_ROUNDS", 12) {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let sample = Sample::random(rng, 2);
        for (metric, k) in METRICS.into_iter().flat_map(|m| [0, 1, 10, usize::MAX].map(|k| (m, k)))
        {
            let query: Vec<_> = (0..DIMENSIONS).map(|_| rng.random_range(-2..=2) as f32).collect();
            let least_id: i64 = rng.random_range(-1000..2000);
            let filter = Filter::compare("id", GreaterOrEqual, least_id);
            let score_of = |index: u64| score(&sample.rows[index as usize][2], &query, metric);
            let passing =
                (0..sample.rows.len() as u64).filter(|&i| sample.id(i) >= least_id.into());
            let expected =
                best(passing.filter_map(|i| Some((i, score_of(i)?))).collect(), metric, k);

            let nearest = Nearest::new("vector", &query, metric, k);
            let mut cursor = sample.dataset.nearest(&nearest, Some(filter)).unwrap();
            let found = sample.next(&mut cursor).unwrap();
            assert_eq!((found.len(), cursor.scores().len()), (expected.len(), expected.len()));
            for ((&index, &score), (best_index, best)) in
                found.iter().zip(cursor.scores()).zip(expected)
            {
                assert!((f64::from(score) - best).abs() < 1e-5, "{score} for {best}");
                assert!((score_of(index).unwrap() - best).abs() < 1e-6);
                // Only a cosine is rounded, so the others break ties by index.
                assert!(metric == Metric::Cosine || index == best_index, "seed {seed}");
            }
            assert_eq!(sample.next(&mut cursor), None);
        }
    }
}

fn ids(rows: &Column) -> Vec<u64> {
    rows.structure().fields[0].fixed().values.typed().to_vec()
}

#[test]
fn a_scan_gives_the_nearest_rows_of_each_type_of_float() {
    let rng = &mut SmallRng::seed_from_u64(1);
    type Float = fn(f32) -> Scalar;
    let floats: [(_, Float); 3] = [
        (PType::F16, |value| Scalar::F16(gyre::f16::from_f32(value))),
        (PType::F32, Scalar::F32),
        (PType::F64, |value| Scalar::F64(value.into())),
    ];
    for (ptype, float) in floats {
        let mut vector = || -> Vec<f32> { (0..70).map(|_| rng.random_range(-1.0..1.0)).collect() };
        let (query, dtype) =
            (vector(), Kind::FixedSizeList(DType::primitive(ptype, false).into(), 70));
        let vectors: Vec<_> =
            (0..1500).map(|_| Scalar::List(vector().into_iter().map(float).collect())).collect();
        let rows = table([
            ("id", longs(0..1500)),
            ("v", column(&DType::required(dtype), vectors.clone())),
        ]);
        let file = open(&write(&rows, &WriteOptions::default()), "file").unwrap();
        for metric in METRICS {
            let mut options = ScanOptions::default();
            options.projection = Projection::Fields(vec![("id".into(), Projection::All)]);
            options.filter = Some(Filter::compare("id", GreaterOrEqual, 100));
            options.selection = Selection::Exclude((0..1500).step_by(3).collect());
            options.nearest = Some(Nearest::new("v", &query, metric, 5));
            let scored = |id: u64| (id, score(&vectors[id as usize], &query, metric).unwrap());
            let live = (100..1500).filter(|id| id % 3 != 0);
            let mut expected: Vec<_> =
                best(live.map(scored).collect(), metric, 5).iter().map(|row| row.0).collect();
            expected.sort_unstable();
            assert_eq!(ids(&read_all(&file, &options).unwrap()), expected, "{ptype} {metric:?}");
        }
    }
}

#[test]
fn odd_vectors_are_an_error_or_left_to_an_engine_with_the_ties() {
    let vector = |values: &[f32]| Scalar::List(values.iter().copied().map(Scalar::F32).collect());
    let vectors = [
        vector(&[5.0, 5.0]),
        vector(&[1.0, 0.0]),
        Scalar::Null,
        vector(&[0.0, 1.000_000_1]),
        vector(&[1.0, 2.0, 3.0]),
        vector(&[0.0, 1.1]),
    ];
    let rows = table([("id", longs(0..6)), ("v", column(&vector_type(PType::F32), vectors))]);
    let mut nearest = Nearest::new("v", &[0.0, 0.0], Metric::L2, 1);
    let file = open(&write(&rows, &WriteOptions::default()), "file").unwrap();
    let (dataset, open) = of_tables(&[rows], None).unwrap();
    let refusal = |nearest: &Nearest| {
        let searched =
            dataset.nearest(nearest, None).and_then(|mut c| c.next_batch(&open, drop).map(drop));
        searched.unwrap_err().to_string()
    };
    assert_eq!(
        refusal(&nearest),
        "file 0: row 4 of column \"v\" has 3 numbers, but the query vector has 2"
    );
    let other =
        |column: &str, query: &[f32], metric| refusal(&Nearest::new(column, query, metric, 1));
    assert_eq!(other("id", &[1.0], Metric::L2), "column \"id\" is i64, not lists of floats");
    assert_eq!(other("w", &[1.0], Metric::L2), "there is no column \"w\" to search");
    assert_eq!(other("v", &[f32::NAN], Metric::L2), "the query vector holds NaN or an infinity");
    assert_eq!(other("v", &[0.0], Metric::Cosine), "a query vector of zeros has no cosine");

    nearest.keeps_contenders = true;
    let mut options = ScanOptions::default();
    options.nearest = Some(nearest);
    assert_eq!(ids(&read_all(&file, &options).unwrap()), [1, 2, 3, 4]);
}

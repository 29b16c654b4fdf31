//! Statistics worked out plainly from values, apart from the writer's code, to check a file's.

use std::cmp::Ordering;

use anyhow::{Result, ensure};
use gyre::column::Data;
use gyre::{Bound, Column, DType, Meaning, Scalar, Statistics, i256};

use crate::{render, table};

/// What some values of one column come to.
#[derive(Default)]
pub struct Measure {
    nulls: u64,
    nans: u64,
    /// The least and the greatest value that is neither null nor NaN.
    extremes: Option<[Scalar; 2]>,
    /// Of booleans, integers and decimals. That of floats depends on the order of adding.
    sum: i256,
}

fn float(value: &Scalar) -> Option<f64> {
    match *value {
        Scalar::F16(half) => Some(half.to_f64()),
        Scalar::F32(float) => Some(float.into()),
        Scalar::F64(float) => Some(float),
        _ => None,
    }
}

fn integer(value: &Scalar) -> Option<i256> {
    match *value {
        Scalar::Bool(bit) => Some(i256::from_i128(bit.into())),
        Scalar::Int(integer) => Some(i256::from_i128(integer)),
        Scalar::Decimal(unscaled) => Some(unscaled),
        _ => None,
    }
}

fn bytes(value: &Scalar) -> Option<&[u8]> {
    match value {
        Scalar::Utf8(text) => Some(text.as_bytes()),
        Scalar::Binary(bytes) => Some(bytes),
        _ => None,
    }
}

/// The order of two values of one type. −0.0 is below 0.0.
fn order(a: &Scalar, b: &Scalar) -> Ordering {
    if let (Scalar::List(a), Scalar::List(b)) = (a, b) {
        return a.iter().map(integer).cmp(b.iter().map(integer));
    }
    match float(a).zip(float(b)) {
        Some((a, b)) => a.total_cmp(&b),
        None => (integer(a), bytes(a)).cmp(&(integer(b), bytes(b))),
    }
}

impl Measure {
    pub fn add(&mut self, column: &Column) -> Result<()> {
        self.nulls += column.null_count() as u64;
        let is_ordered = matches!(column.data(), Data::Bool(_) | Data::Fixed(_) | Data::Strings(_))
            || render::meaning(column.dtype()) == Meaning::Uuid;
        if !is_ordered {
            return Ok(());
        }
        let rows = (0..column.len()).filter(|&row| column.is_valid(row));
        if let Data::Strings(strings) = column.data() {
            // Only two of the strings need be copied.
            let key = |&row: &usize| strings.get(row);
            let extremes = [rows.clone().min_by_key(key), rows.max_by_key(key)];
            self.add_rows(column, extremes.into_iter().flatten())
        } else {
            self.add_rows(column, rows)
        }
    }

    fn add_rows(&mut self, column: &Column, rows: impl Iterator<Item = usize>) -> Result<()> {
        for row in rows {
            let value = column.scalar(row)?;
            self.sum = self.sum.wrapping_add(integer(&value).unwrap_or_default());
            match &mut self.extremes {
                _ if float(&value).is_some_and(f64::is_nan) => self.nans += 1,
                Some([least, _]) if order(&value, least).is_lt() => *least = value,
                Some([_, greatest]) if order(&value, greatest).is_gt() => *greatest = value,
                Some(_) => {}
                None => self.extremes = Some([value.clone(), value]),
            }
        }
        Ok(())
    }

    /// Fails on the first of `stated` that the values contradict.
    pub fn check(&self, stated: &Statistics, dtype: &DType) -> Result<()> {
        let counts =
            [("null", stated.null_count, self.nulls), ("NaN", stated.nan_count, self.nans)];
        for (what, stated, actual) in counts {
            let stated = stated.unwrap_or(actual);
            ensure!(stated == actual, "the {what} count is stated as {stated}, but is {actual}");
        }
        let (sum, actual) = (stated.sum.as_ref().and_then(integer).unwrap_or(self.sum), self.sum);
        ensure!(sum == actual, "the sum is stated as {sum}, but is {actual}");

        let bounds =
            [("minimum", &stated.min, Ordering::Less), ("maximum", &stated.max, Ordering::Greater)];
        let show = |value| render::scalar(value, dtype).map(|text| table::shorten(&text));
        for ((what, bound, outwards), actual) in
            bounds.into_iter().zip(self.extremes.iter().flatten())
        {
            let Some(Bound { value, exact }) = bound else { continue };
            let found = order(value, actual);
            let holds = found.is_eq() || found == outwards && !exact;
            ensure!(holds, "the {what} is stated as {}, but is {}", show(value)?, show(actual)?);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use gyre::{Memory, PType};

    use super::*;

    fn verdict(ptype: PType, values: &[Scalar], edit: impl FnOnce(&mut Statistics)) -> String {
        let dtype = DType::primitive(ptype, true);
        let mut column = Column::new(&dtype, &Memory::unlimited());
        values.iter().for_each(|value| column.append_scalar(value, 1).unwrap());
        let (mut measure, mut stated) = (Measure::default(), Statistics::default());
        measure.add(&column).unwrap();
        edit(&mut stated);
        measure.check(&stated, &dtype).map_or_else(|error| error.to_string(), |()| "holds".into())
    }

    #[test]
    fn each_wrong_statistic_is_named() {
        let values = [Scalar::F64(0.0), Scalar::Null, Scalar::F64(f64::NAN), Scalar::F64(-0.0)];
        let floats = |edit: fn(&mut Statistics)| verdict(PType::F64, &values, edit);
        fn bound(value: f64, exact: bool) -> Option<Bound> {
            Some(Bound { value: Scalar::F64(value), exact })
        }
        assert_eq!(floats(|s| (s.min, s.max) = (bound(-0.0, true), bound(1.0, false))), "holds");
        assert_eq!(
            floats(|s| s.min = bound(0.0, false)),
            "the minimum is stated as 0.0, but is -0.0"
        );
        assert_eq!(
            floats(|s| s.max = bound(1.0, true)),
            "the maximum is stated as 1.0, but is 0.0"
        );
        assert_eq!(floats(|s| s.null_count = Some(0)), "the null count is stated as 0, but is 1");
        assert_eq!(floats(|s| s.nan_count = Some(2)), "the NaN count is stated as 2, but is 1");
        let sum = verdict(PType::I8, &[Scalar::Int(-3)], |s| s.sum = Some(Scalar::Int(3)));
        assert_eq!(sum, "the sum is stated as 3, but is -3");
    }
}

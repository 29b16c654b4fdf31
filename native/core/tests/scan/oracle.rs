//! Filters evaluated plainly, one decoded row at a time, sharing no code with the scan.

use std::cmp::Ordering;

use gyre::{
    Column, Comparison, DType, FieldPath, FieldRef, Filter, FloatRules, Kind, Literal, Meaning,
    Scalar, i256,
};

/// A column that filters can name, with nulls from the structs above it applied.
pub struct Leaf {
    pub path: FieldPath,
    pub dtype: DType,
    pub values: Vec<Scalar>,
}

/// The path to the root and to every field below it, lists aside.
pub fn paths(dtype: &DType) -> Vec<Vec<usize>> {
    let fields = dtype.fields().unwrap_or_default().iter().enumerate();
    let below = fields.flat_map(|(position, field)| {
        paths(&field.dtype).into_iter().map(move |rest| [vec![position], rest].concat())
    });
    below.chain([Vec::new()]).collect()
}

impl Leaf {
    pub fn new(table: &Column, path: &[usize]) -> Self {
        let mut chain = vec![table];
        for &position in path {
            chain.push(&chain[chain.len() - 1].structure().fields[position]);
        }
        let column = chain[chain.len() - 1];
        let value = |row| match chain.iter().all(|level| level.is_valid(row)) {
            false => Scalar::Null,
            true if family(column.dtype()) == Family::Other => Scalar::List(Vec::new()),
            true => column.scalar(row).unwrap(),
        };
        Self {
            path: FieldPath(path.iter().map(|&position| FieldRef::Position(position)).collect()),
            dtype: column.dtype().clone(),
            values: (0..table.len()).map(value).collect(),
        }
    }
}

/// Types of one family can be compared with each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Bool,
    /// Integers and decimals, with their scale.
    Exact(i32),
    /// Ticks of this many nanoseconds.
    Ticks(i64),
    Float,
    Text,
    Binary,
    Uuid,
    Other,
}

pub fn family(dtype: &DType) -> Family {
    if let Kind::Extension(extension) = dtype.kind() {
        match extension.meaning().unwrap() {
            Meaning::Date(unit) | Meaning::Time(unit) | Meaning::Timestamp(unit, _) => {
                return Family::Ticks(unit.nanoseconds());
            }
            Meaning::Uuid => return Family::Uuid,
            _ => {}
        }
    }
    match *dtype.storage().kind() {
        Kind::Bool => Family::Bool,
        Kind::Primitive(ptype) if ptype.is_float() => Family::Float,
        Kind::Primitive(_) => Family::Exact(0),
        Kind::Decimal { scale, .. } => Family::Exact(scale.into()),
        Kind::Utf8 => Family::Text,
        Kind::Binary => Family::Binary,
        _ => Family::Other,
    }
}

/// The literal equal to `value`.
pub fn literal(value: &Scalar, family: Family) -> Literal {
    // A cast may change a NaN's payload.
    let nan = |negative: bool, payload: u64| {
        Literal::Float(f64::from_bits(u64::from(negative) << 63 | 0x7ff << 52 | payload))
    };
    match (value, family) {
        (Scalar::Null, _) => Literal::Null,
        (&Scalar::Bool(value), _) => Literal::Bool(value),
        (&Scalar::Int(ticks), Family::Ticks(length)) => {
            Literal::Ticks(ticks * i128::from(length), gyre::TimeUnit::Nanoseconds)
        }
        (&Scalar::Int(value), _) => Literal::Decimal(value.into(), 0),
        (&Scalar::Decimal(value), Family::Exact(scale)) => Literal::Decimal(value, scale),
        (Scalar::F16(value), _) if value.is_nan() => {
            nan(value.is_sign_negative(), u64::from(value.to_bits() & 0x3ff) << 42)
        }
        (Scalar::F32(value), _) if value.is_nan() => {
            nan(value.is_sign_negative(), u64::from(value.to_bits() & 0x7f_ffff) << 29)
        }
        (Scalar::F16(value), _) => Literal::Float(value.to_f64()),
        (&Scalar::F32(value), _) => Literal::Float(value.into()),
        (&Scalar::F64(value), _) => Literal::Float(value),
        (Scalar::Utf8(text), _) => Literal::Bytes(text.clone().into_bytes()),
        (Scalar::Binary(bytes), _) => Literal::Bytes(bytes.clone()),
        (Scalar::List(bytes), _) => {
            Literal::Bytes(bytes.iter().map(|byte| byte.to_le_bytes().unwrap()[0]).collect())
        }
        _ => unreachable!("{value:?} is no {family:?}"),
    }
}

fn order(left: &Literal, right: &Literal, rules: FloatRules) -> Option<Ordering> {
    Some(match (left, right) {
        (Literal::Null, _) | (_, Literal::Null) => return None,
        (Literal::Bool(left), Literal::Bool(right)) => left.cmp(right),
        (Literal::Bytes(left), Literal::Bytes(right)) => left.cmp(right),
        (Literal::Ticks(left, _), Literal::Ticks(right, _)) => left.cmp(right),
        (Literal::Float(left), Literal::Float(right)) if rules == FloatRules::TotalOrder => {
            left.total_cmp(right)
        }
        (&Literal::Float(left), &Literal::Float(right)) => {
            let plain = |value: f64| if value.is_nan() { f64::NAN.abs() } else { value + 0.0 };
            plain(left).total_cmp(&plain(right))
        }
        (&Literal::Decimal(_, left_scale), &Literal::Decimal(_, right_scale))
            if left_scale > right_scale =>
        {
            order(right, left, rules)?.reverse()
        }
        (&Literal::Decimal(left, left_scale), &Literal::Decimal(right, right_scale)) => {
            let aligned =
                (left_scale..right_scale).try_fold(left, |left, _| left.checked_mul(10.into()));
            aligned.map_or(left.cmp(&i256::ZERO), |left| left.cmp(&right))
        }
        _ => unreachable!("{left:?} and {right:?} do not compare"),
    })
}

fn compare(
    left: &Literal,
    comparison: Comparison,
    right: &Literal,
    rules: FloatRules,
) -> Option<bool> {
    let order = order(left, right, rules);
    match comparison {
        Comparison::Equal => order.map(Ordering::is_eq),
        Comparison::NotEqual => order.map(Ordering::is_ne),
        Comparison::Less => order.map(Ordering::is_lt),
        Comparison::LessOrEqual => order.map(Ordering::is_le),
        Comparison::Greater => order.map(Ordering::is_gt),
        Comparison::GreaterOrEqual => order.map(Ordering::is_ge),
        Comparison::NullSafeEqual => {
            Some(order.map_or(*left == Literal::Null && *right == Literal::Null, Ordering::is_eq))
        }
    }
}

/// `LIKE` with `\` as the escape, tracking every length of prefix that the pattern so far matches.
fn like(pattern: &str, text: &str) -> bool {
    let (text, mut pattern): (Vec<char>, _) = (text.chars().collect(), pattern.chars());
    let mut ends = vec![0];
    while let (Some(symbol), Some(&shortest)) = (pattern.next(), ends.first()) {
        let wanted =
            if symbol == '\\' { pattern.next() } else { (symbol != '_').then_some(symbol) };
        let fits = |end: &usize| {
            text.get(*end).is_some_and(|&found| wanted.is_none_or(|wanted| wanted == found))
        };
        ends = if symbol == '%' {
            (shortest..=text.len()).collect()
        } else {
            ends.into_iter().filter(fits).map(|end| end + 1).collect()
        };
    }
    ends.contains(&text.len())
}

/// SQL's OR: true beats null, which beats false.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    answers
        .max_by_key(|answer| answer.map_or(1, |answer| 2 * u8::from(answer)))
        .unwrap_or(Some(false))
}

pub fn evaluate(filter: &Filter, leaves: &[Leaf], row: usize, rules: FloatRules) -> Option<bool> {
    let value = |path: &FieldPath| {
        let leaf = leaves.iter().find(|leaf| leaf.path == *path).unwrap();
        literal(&leaf.values[row], family(&leaf.dtype))
    };
    let bytes = |path| if let Literal::Bytes(bytes) = value(path) { Some(bytes) } else { None };
    let not = |answer: Option<bool>| answer.map(|answer| !answer);
    match filter {
        Filter::Compare(path, comparison, literal) => {
            compare(&value(path), *comparison, literal, rules)
        }
        Filter::CompareColumns(left, comparison, right) => {
            compare(&value(left), *comparison, &value(right), rules)
        }
        Filter::InSet(path, set) => {
            evaluate(&Filter::In(path.clone(), set.literals().collect()), leaves, row, rules)
        }
        Filter::In(path, _) if value(path) == Literal::Null => None,
        Filter::In(path, literals) => {
            let value = value(path);
            any(literals.iter().map(|literal| compare(&value, Comparison::Equal, literal, rules)))
        }
        Filter::IsNull(path) => Some(value(path) == Literal::Null),
        Filter::IsNan(path) => {
            if let Literal::Float(value) = value(path) {
                Some(value.is_nan())
            } else {
                None
            }
        }
        Filter::StartsWith(path, prefix) => Some(bytes(path)?.starts_with(prefix)),
        Filter::EndsWith(path, suffix) => Some(bytes(path)?.ends_with(suffix)),
        Filter::Contains(path, infix) => {
            let bytes = bytes(path)?;
            Some(infix.is_empty() || bytes.windows(infix.len()).any(|window| window == infix))
        }
        Filter::Like(path, pattern, _) => {
            Some(like(pattern, str::from_utf8(&bytes(path)?).unwrap()))
        }
        Filter::And(parts) => {
            not(any(parts.iter().map(|part| not(evaluate(part, leaves, row, rules)))))
        }
        Filter::Or(parts) => any(parts.iter().map(|part| evaluate(part, leaves, row, rules))),
        Filter::Not(inner) => not(evaluate(inner, leaves, row, rules)),
        _ => unreachable!("{filter:?} is never generated"),
    }
}

//! SQL's constants, read in the light of the column that they are compared with.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use gyre::{DType, Kind, Literal, Meaning, PType, Result, TimeUnit, i256};
use sqlparser::ast::{DataType, Expr, UnaryOperator, Value};

use super::{invalid, unsupported, without_brackets};

const TIME_EXAMPLE: &str = "'07:30:00'";
const MOMENT_EXAMPLE: &str = "'2024-03-14' or '2024-03-14 07:30:00'";

pub fn of(expr: &Expr, column: &DType) -> Result<Literal> {
    let meaning = match column.kind() {
        Kind::Extension(extension) => extension.meaning()?,
        _ => Meaning::Unknown,
    };
    let example = match meaning {
        Meaning::Time(_) => Some(TIME_EXAMPLE),
        Meaning::Date(_) | Meaning::Timestamp(..) => Some(MOMENT_EXAMPLE),
        _ => None,
    };
    let refuse = |text: &str| {
        let advice = example.map(|form| format!("; write it as {form}")).unwrap_or_default();
        invalid(format!("{text} is not a value of {}{advice}", column.with_nullable(false)))
    };
    let (sign, value) = match without_brackets(expr) {
        Expr::Value(value) => ("", &value.value),
        Expr::TypedString(typed) if is_temporal(&typed.data_type) && example.is_some() => {
            ("", &typed.value.value)
        }
        Expr::TypedString(typed) => return Err(refuse(&typed.to_string())),
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => match &**expr {
            Expr::Value(value) if matches!(value.value, Value::Number(..)) => ("-", &value.value),
            _ => return Err(unsupported()),
        },
        _ => return Err(unsupported()),
    };
    let literal = match (value, meaning, column.kind()) {
        (Value::Null, ..) => Some(Literal::Null),
        (&Value::Boolean(bit), ..) => Some(Literal::Bool(bit)),
        (Value::HexStringLiteral(digits), ..) => hex::decode(digits).ok().map(Literal::Bytes),
        // The scan would take a number for a count of ticks.
        (Value::Number(..), ..) if example.is_some() => None,
        (Value::Number(digits, _), _, kind) => number(&format!("{sign}{digits}"), kind),
        (Value::SingleQuotedString(text), Meaning::Time(_), _) => time(text),
        (Value::SingleQuotedString(text), Meaning::Timestamp(_, zone), _) => {
            moment(text, zone.is_some())
        }
        (Value::SingleQuotedString(text), Meaning::Date(_), _) => moment(text, false),
        (Value::SingleQuotedString(text), Meaning::Uuid, _) => {
            hex::decode(text.replace('-', "")).ok().filter(|b| b.len() == 16).map(Literal::Bytes)
        }
        (Value::SingleQuotedString(text), _, kind @ Kind::Primitive(ptype)) if ptype.is_float() => {
            number(text, kind) // Such as 'NaN'.
        }
        (Value::SingleQuotedString(text), ..) => Some((**text).into()),
        _ => None,
    };
    literal.ok_or_else(|| refuse(&format!("{sign}{value}")))
}

pub fn text(expr: &Expr) -> Result<&str> {
    match expr {
        Expr::Value(value) => match &value.value {
            Value::SingleQuotedString(text) => Ok(text),
            _ => Err(unsupported()),
        },
        _ => Err(unsupported()),
    }
}

fn is_temporal(stated: &DataType) -> bool {
    matches!(stated, DataType::Date | DataType::Time(..) | DataType::Timestamp(..))
}

/// Exact, except that a float column is compared with the nearest of its own values.
fn number(text: &str, column: &Kind) -> Option<Literal> {
    match column {
        Kind::Primitive(PType::F64) => return text.parse().ok().map(Literal::Float),
        Kind::Primitive(ptype) if ptype.is_float() => {
            return text.parse::<f32>().ok().map(|float| Literal::Float(float.into()));
        }
        _ => {}
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let unscaled = i256::from_string(&format!("{whole}{fraction}"))?;
    let scale = i32::try_from(fraction.len()).ok()? - i32::from(exponent.parse::<i16>().ok()?);
    Some(match unscaled.to_i128() {
        Some(whole) if scale == 0 => Literal::Int(whole),
        _ => Literal::Decimal(unscaled, scale),
    })
}

fn time(text: &str) -> Option<Literal> {
    Some(ticks(DateTime::UNIX_EPOCH.date_naive().and_time(text.parse().ok()?)))
}

/// An instant with no offset is in UTC. Other values can have none.
fn moment(text: &str, is_instant: bool) -> Option<Literal> {
    let at_midnight = text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN));
    let with_offset = || text.parse::<DateTime<FixedOffset>>().ok().filter(|_| is_instant);
    let plain = at_midnight.or_else(|_| text.replacen(' ', "T", 1).parse()).ok();
    plain.or_else(|| Some(with_offset()?.naive_utc())).map(ticks)
}

fn ticks(moment: NaiveDateTime) -> Literal {
    let moment = moment.and_utc();
    let whole = i128::from(moment.timestamp()) * i128::from(TimeUnit::Seconds.nanoseconds());
    Literal::Ticks(whole + i128::from(moment.timestamp_subsec_nanos()), TimeUnit::Nanoseconds)
}

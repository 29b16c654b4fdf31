//! Random requested fields, each with a plain way to work out its values that shares no code with
//! the adapter.

use gyre::{
    Constant, DType, Extension, Field, FieldId, Kind, Meaning, PType, ReadField, Scalar, TimeUnit,
    i256,
};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::scan::oracle::{family, literal};
use crate::write::random::{column, leaf_dtype, pick};

/// The value for a stored one and the row's position, or `None` if it is out of range.
type Expect = Box<dyn Fn(&Scalar, usize) -> Option<Scalar>>;

pub struct Wanted {
    pub field: ReadField,
    pub expect: Expect,
}

/// The ids of every name in a stored type: a field's is its position.
pub fn ids(dtype: &DType) -> Vec<FieldId> {
    let id = |id, name: &str, dtype| FieldId { id, names: vec![name.into()], nested: ids(dtype) };
    match dtype.kind() {
        Kind::Struct(fields) => {
            (0..).zip(&**fields).map(|(at, f)| id(at, &f.name, &f.dtype)).collect()
        }
        Kind::List(element) | Kind::FixedSizeList(element, _) => vec![id(0, "element", element)],
        Kind::Map { key, value, .. } => vec![id(0, "key", key), id(1, "value", value)],
        _ => Vec::new(),
    }
}

fn parts(value: &Scalar) -> &[Scalar] {
    if let Scalar::List(parts) = value { parts } else { panic!("{value:?} has no parts") }
}

fn constant(rng: &mut SmallRng) -> (DType, Constant, Scalar) {
    let dtype = leaf_dtype(rng).with_nullable(true);
    let value = column(rng, &dtype, 1).scalar(0).unwrap();
    let stated = Constant::Literal(literal(&value, family(&dtype)));
    if rng.random_ratio(1, 4) {
        let list = DType::optional(Kind::List(dtype.clone().into()));
        let pair = DType::structure([Field::new("one", dtype), Field::new("two", list)], true);
        let stated = vec![stated.clone(), Constant::Parts(vec![stated; 2])];
        let value = vec![value.clone(), Scalar::List(vec![value; 2])];
        return (pair, Constant::Parts(stated), Scalar::List(value));
    }
    (dtype, stated, value)
}

/// Some fields to ask of a stored struct. Their `expect` takes the struct, or a null for a null root.
pub fn fields(rng: &mut SmallRng, stored: &[Field], is_repeated: bool) -> Vec<Wanted> {
    (0..rng.random_range(1..6)).map(|_| field(rng, stored, is_repeated)).collect()
}

fn field(rng: &mut SmallRng, stored: &[Field], is_repeated: bool) -> Wanted {
    let choice = rng.random_range(0..16);
    let at = rng.random_range(0..stored.len().max(1));
    let member = move |value: &Scalar| {
        if *value == Scalar::Null { Scalar::Null } else { parts(value)[at].clone() }
    };
    let is_long = stored.get(at).is_some_and(|f| *f.dtype.kind() == Kind::Primitive(PType::I64));
    let (field, expect): (_, Expect) = match choice {
        0 if !is_repeated => {
            (ReadField::position("position"), Box::new(|_, row| Some(Scalar::Int(row as i128))))
        }
        1..6 if !is_repeated && (is_long || choice == 1) => {
            let (adds, name) = (rng.random(), if is_long { &stored[at].name } else { "absent" });
            let expect = move |value: &Scalar, row| match is_long.then(|| member(value)) {
                None | Some(Scalar::Null) => {
                    Some(Scalar::Int(-7 + if adds { row as i128 } else { 0 }))
                }
                stored => stored,
            };
            (ReadField::inherited(name, -7, adds), Box::new(expect))
        }
        2 => {
            let (fields, expect) =
                split(vec![field(rng, stored, is_repeated), field(rng, stored, is_repeated)]);
            (ReadField::group("group", fields), expect)
        }
        _ if choice < 5 || stored.is_empty() => {
            let (dtype, stated, value) = constant(rng);
            let field = if rng.random() {
                ReadField::constant("constant", dtype, stated)
            } else {
                ReadField::stored("absent", dtype).with_default(Some(stated))
            };
            (field, Box::new(move |_, _| Some(value.clone())))
        }
        _ => {
            // Only a field that is found by id knows the ids inside it.
            let by_id = rng.random() || !ids(&stored[at].dtype).is_empty();
            let name = if by_id { "renamed".into() } else { stored[at].name.to_uppercase() };
            let Wanted { field, expect } = value(rng, &name, &stored[at].dtype, is_repeated);
            let field = if by_id { field.with_id(at as i32) } else { field };
            (field, Box::new(move |value, row| expect(&member(value), row)))
        }
    };
    Wanted { field, expect }
}

pub fn split(wanted: Vec<Wanted>) -> (Vec<ReadField>, Expect) {
    let (fields, expects): (_, Vec<_>) = wanted.into_iter().map(|w| (w.field, w.expect)).unzip();
    let expect = move |value: &Scalar, row| {
        expects.iter().map(|expect| expect(value, row)).collect::<Option<_>>().map(Scalar::List)
    };
    (fields, Box::new(expect))
}

fn value(rng: &mut SmallRng, name: &str, stored: &DType, is_repeated: bool) -> Wanted {
    let nested =
        |kind: Kind, parts| ReadField::nested(name, &DType::optional(kind), parts).unwrap();
    let (field, expect): (_, Expect) = match stored.kind() {
        Kind::Struct(members) => {
            let (fields, expect) = split(fields(rng, members, is_repeated));
            (nested(stored.kind().clone(), fields), expect)
        }
        Kind::List(element) | Kind::FixedSizeList(element, _) => {
            let Wanted { field, expect } = value(rng, "element", element, true);
            let expect = move |list: &Scalar, row| {
                parts(list)
                    .iter()
                    .map(|each| expect(each, row))
                    .collect::<Option<_>>()
                    .map(Scalar::List)
            };
            (nested(Kind::List(element.clone()), vec![field]), Box::new(expect))
        }
        Kind::Map { key, value: values, .. } => {
            let (key_type, keys) = leaf(rng, key);
            let Wanted { field, expect } = value(rng, "value", values, true);
            let expect = move |map: &Scalar, row| {
                let entry = |entry| {
                    Some(Scalar::List(vec![
                        keys(&parts(entry)[0], row)?,
                        expect(&parts(entry)[1], row)?,
                    ]))
                };
                parts(map).iter().map(entry).collect::<Option<_>>().map(Scalar::List)
            };
            let key = ReadField::stored("key", key_type.with_nullable(false));
            (nested(stored.kind().clone(), vec![key, field]), Box::new(expect))
        }
        _ => {
            let (dtype, expect) = leaf(rng, stored);
            (ReadField::stored(name, dtype.with_nullable(true)), expect)
        }
    };
    let expect = move |value: &Scalar, row| {
        if *value == Scalar::Null { Some(Scalar::Null) } else { expect(value, row) }
    };
    Wanted { field, expect: Box::new(expect) }
}

fn decimal(precision: u8, scale: i8) -> DType {
    DType::optional(Kind::Decimal { precision, scale })
}

/// A type that `stored` can be read as.
fn leaf(rng: &mut SmallRng, stored: &DType) -> (DType, Expect) {
    use PType::*;
    let number = |ptype| DType::primitive(ptype, true);
    let meaning = if let Kind::Extension(e) = stored.kind() {
        e.meaning().unwrap()
    } else {
        Meaning::Unknown
    };
    let clock_unit = pick(rng, &TimeUnit::ALL[..4]);
    let ticks = |from: TimeUnit, (dtype, to): (DType, TimeUnit)| -> (DType, Expect) {
        let range = dtype.ptype().map(PType::range);
        let expect = move |value: &Scalar, _| {
            let &Scalar::Int(ticks) = value else { unreachable!() };
            let ticks =
                (ticks * i128::from(from.nanoseconds())).div_euclid(to.nanoseconds().into());
            match range {
                Some((min, max)) => (min..=max).contains(&ticks).then_some(Scalar::Int(ticks)),
                None => Some(Scalar::Decimal(ticks.into())),
            }
        };
        (dtype, Box::new(expect))
    };
    let nanoseconds =
        (pick(rng, &[number(I64), decimal(38, 0), decimal(38, 0)]), TimeUnit::Nanoseconds);
    let timestamp = (Extension::timestamp(clock_unit, None, true).into(), clock_unit);
    let mapped = |dtype, map: Box<dyn Fn(&Scalar) -> Scalar>| -> (DType, Expect) {
        (dtype, Box::new(move |value, _| Some(map(value))))
    };
    let same = |dtype| mapped(dtype, Box::new(Scalar::clone));
    let unscaled = |value: &Scalar| i256::from_le_bytes(value.to_le_bytes().unwrap());
    let rescaled = |dtype, digits: u32| {
        mapped(
            dtype,
            Box::new(move |v| Scalar::Decimal(unscaled(v) * i256::from(10i64.pow(digits)))),
        )
    };
    let bytes =
        |uuid: &Scalar| parts(uuid).iter().map(|b| b.to_le_bytes().unwrap()[0]).collect::<Vec<_>>();
    match (meaning, stored.kind()) {
        (_, Kind::Null) => same(leaf_dtype(rng)),
        _ if rng.random_ratio(1, 5) => same(stored.clone()),
        (Meaning::Timestamp(unit, _), _) => {
            ticks(unit, pick(rng, &[timestamp.clone(), timestamp, nanoseconds]))
        }
        (Meaning::Time(unit), _) => ticks(
            unit,
            pick(rng, &[(Extension::time(clock_unit, true).into(), clock_unit), nanoseconds]),
        ),
        (Meaning::Date(TimeUnit::Days), _) if rng.random() => ticks(TimeUnit::Days, timestamp),
        (Meaning::Date(unit), _) => ticks(
            unit,
            (
                pick(rng, &[Extension::date(TimeUnit::Days, true).into(), number(I64)]),
                TimeUnit::Days,
            ),
        ),
        (Meaning::Uuid, _) if rng.random() => {
            mapped(DType::optional(Kind::Binary), Box::new(move |uuid| Scalar::Binary(bytes(uuid))))
        }
        (Meaning::Uuid, _) => {
            let text = move |uuid: &Scalar| {
                let mut text: String =
                    bytes(uuid).iter().map(|byte| format!("{byte:02x}")).collect();
                [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
                Scalar::Utf8(text)
            };
            mapped(DType::optional(Kind::Utf8), Box::new(text))
        }
        (_, Kind::Utf8) => {
            let bytes = |text: &Scalar| {
                if let Scalar::Utf8(text) = text {
                    Scalar::Binary(text.clone().into())
                } else {
                    unreachable!()
                }
            };
            mapped(DType::optional(Kind::Binary), Box::new(bytes))
        }
        (_, &Kind::Decimal { precision: precision @ ..70, scale }) => {
            let (more, digits) = (pick(rng, &[0, 1, 20, 40]), rng.random_range(0..3));
            rescaled(
                decimal((precision + digits + more).min(76), scale + digits as i8),
                digits.into(),
            )
        }
        (_, Kind::Primitive(F16)) if rng.random() => {
            let widen = |v: &Scalar| {
                if let Scalar::F16(v) = v { Scalar::F32(v.to_f32()) } else { unreachable!() }
            };
            mapped(number(F32), Box::new(widen))
        }
        (_, &Kind::Primitive(ptype))
            if ptype.width() <= 4 && (ptype.is_float() || rng.random_ratio(1, 3)) =>
        {
            let widen = |value: &Scalar| match *value {
                Scalar::F16(value) => Scalar::F64(value.to_f64()),
                Scalar::F32(value) => Scalar::F64(value.into()),
                Scalar::Int(value) => Scalar::F64(value as f64),
                _ => unreachable!(),
            };
            mapped(number(F64), Box::new(widen))
        }
        (_, &Kind::Primitive(ptype)) if !ptype.is_float() => {
            let holds = |wide: &PType| {
                wide.range().0 <= ptype.range().0 && ptype.range().1 <= wide.range().1
            };
            let wider: Vec<_> = PType::ALL[..8].iter().copied().filter(holds).collect();
            let digits = ptype.range().1.to_string().len() as u8;
            if rng.random() {
                same(number(pick(rng, &wider)))
            } else {
                rescaled(decimal(digits + 1, 1), 1)
            }
        }
        _ => same(stored.clone()),
    }
}

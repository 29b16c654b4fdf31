//! Writes the messages that `dev.gyre.Wire.In` reads.

use gyre::{DType, Field, Kind, Meaning, PType, Scalar, Statistics, TimeUnit, i256};
use jni::Env;
use jni::objects::JByteArray;

use crate::guard::Result;

#[derive(Default)]
pub struct Reply(Vec<u8>);

impl Reply {
    pub fn send<'local>(&self, env: &mut Env<'local>) -> Result<JByteArray<'local>> {
        Ok(env.byte_array_from_slice(&self.0)?)
    }

    fn tag(&mut self, tag: u8) -> &mut Self {
        self.0.push(tag);
        self
    }

    fn ordinal<T: PartialEq>(&mut self, choice: T, all: &[T]) -> &mut Self {
        self.tag(all.iter().position(|each| *each == choice).expect("the list is complete") as u8)
    }

    pub fn flag(&mut self, flag: bool) -> &mut Self {
        self.tag(flag.into())
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }

    pub fn optional_number(&mut self, number: Option<u64>) -> &mut Self {
        match number {
            Some(number) => self.flag(true).number(number),
            None => self.flag(false),
        }
    }

    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len() as u64).0.extend_from_slice(bytes.as_ref());
        self
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let items = items.into_iter();
        self.number(items.len() as u64);
        items.fold(self, |this, item| write(this, item))
    }

    pub fn dtype(&mut self, dtype: &DType) -> &mut Self {
        match dtype.kind() {
            Kind::Null => return self.tag(1),
            Kind::Bool => self.tag(2),
            &Kind::Primitive(ptype) => self.tag(3).ordinal(ptype, &PType::ALL),
            &Kind::Decimal { precision, scale } => self.tag(4).tag(precision).tag(scale as u8),
            Kind::Utf8 => self.tag(5),
            Kind::Binary => self.tag(6),
            Kind::Struct(fields) => self.tag(7).fields(fields),
            Kind::List(element) => self.tag(8).dtype(element),
            Kind::Extension(extension) => {
                return self
                    .tag(9)
                    .bytes(&*extension.id)
                    .bytes(&extension.metadata)
                    .dtype(&extension.storage);
            }
            Kind::FixedSizeList(element, size) => {
                self.tag(10).dtype(element).number((*size).into())
            }
            Kind::Variant => self.tag(11),
            Kind::Union { variants, type_ids } => self.tag(12).fields(variants).bytes(type_ids),
            Kind::Map { key, value, keys_sorted } => {
                self.tag(13).dtype(key).dtype(value).flag(*keys_sorted)
            }
        }
        .flag(dtype.is_nullable())
    }

    fn fields(&mut self, fields: &[Field]) -> &mut Self {
        self.list(fields, |this, field| this.bytes(&*field.name).dtype(&field.dtype))
    }

    pub fn statistics(&mut self, statistics: &Statistics, dtype: &DType) -> &mut Self {
        for bound in [&statistics.min, &statistics.max] {
            self.bound(bound.as_ref().map(|bound| &bound.value), dtype);
            self.flag(bound.as_ref().is_some_and(|bound| bound.exact));
        }
        self.optional_number(statistics.null_count).optional_number(statistics.nan_count)
    }

    /// A bound of a column of `dtype`, as a literal whose tag is the ordinal of its `Literal.Kind`.
    /// A null stands for no bound, and for one that no literal can express.
    pub fn bound(&mut self, bound: Option<&Scalar>, dtype: &DType) -> &mut Self {
        let meaning = match dtype.kind() {
            Kind::Extension(extension) => extension.meaning().ok(),
            _ => None,
        };
        match (bound.unwrap_or(&Scalar::Null), meaning, dtype.storage().kind()) {
            (&Scalar::Int(ticks), Some(Meaning::Date(unit)), _) => self.tag(8).ticks(ticks, unit),
            (&Scalar::Int(ticks), Some(Meaning::Time(unit)), _) => self.tag(9).ticks(ticks, unit),
            (&Scalar::Int(ticks), Some(Meaning::Timestamp(unit, _)), _) => {
                self.tag(10).ticks(ticks, unit)
            }
            (Scalar::List(bytes), Some(Meaning::Uuid), _) if bytes.len() == 16 => {
                let byte = |scalar: &Scalar| scalar.to_le_bytes().map_or(0, |wide| wide[0]);
                bytes.iter().map(byte).fold(self.tag(7), Self::tag)
            }
            (&Scalar::Bool(value), ..) => self.tag(1).flag(value),
            (&Scalar::Int(value), ..) if value > i64::MAX.into() => {
                self.decimal(i256::from_i128(value), 0)
            }
            (&Scalar::Int(value), ..) => self.tag(2).number(value as u64),
            (&Scalar::F16(value), ..) => self.float(value.into()),
            (&Scalar::F32(value), ..) => self.float(value.into()),
            (&Scalar::F64(value), ..) => self.float(value),
            (&Scalar::Decimal(value), _, &Kind::Decimal { scale, .. }) => {
                self.decimal(value, scale)
            }
            (Scalar::Utf8(text), ..) => self.tag(5).bytes(text),
            (Scalar::Binary(bytes), ..) => self.tag(6).bytes(bytes),
            _ => self.tag(0),
        }
    }

    fn ticks(&mut self, ticks: i128, unit: TimeUnit) -> &mut Self {
        self.number(ticks as u64).ordinal(unit, &TimeUnit::ALL)
    }

    fn float(&mut self, value: f64) -> &mut Self {
        self.tag(3).number(value.to_bits())
    }

    fn decimal(&mut self, unscaled: i256, scale: i8) -> &mut Self {
        self.tag(4).bytes(unscaled.to_be_bytes()).number(i64::from(scale) as u64)
    }
}

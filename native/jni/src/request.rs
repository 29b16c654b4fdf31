//! Reads the messages that `dev.gyre.Wire.Out` writes.

use std::sync::Arc;

use gyre::{
    Comparison, DType, Extension, Field, FieldPath, FieldRef, Filter, KeySet, Kind, Literal,
    Metric, Nearest, PType, Projection, RowSet, TimeUnit, i256,
};

use crate::guard::{Failure, Result};
use crate::handles;

// The core's limits, applied early so that reading a message fits a JVM thread's stack.
pub const MAX_TYPE_DEPTH: usize = 72;
const MAX_FILTER_DEPTH: usize = 128;

/// In the order of `Filter.Op`.
pub const COMPARISONS: [Comparison; 7] = {
    use Comparison::*;
    [Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, NullSafeEqual]
};

pub struct Request<'a> {
    rest: &'a [u8],
    depth: usize,
}

pub fn malformed() -> Failure {
    Failure::Internal("the native library does not match the Java classes".into())
}

fn too_deep(what: &str, limit: usize) -> Failure {
    Failure::argument(format!("the {what} is nested deeper than the limit of {limit}"))
}

impl<'a> Request<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self { rest: message, depth: 0 }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(malformed)
    }

    pub fn tag(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.tag()? != 0)
    }

    /// The choice at a Java enum's ordinal.
    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> Result<T> {
        choices.get(usize::from(self.tag()?)).copied().ok_or_else(malformed)
    }

    pub fn signed(&mut self) -> Result<i64> {
        Ok(i64::from_be_bytes(self.take(8)?.try_into().map_err(|_| malformed())?))
    }

    pub fn count(&mut self) -> Result<usize> {
        usize::try_from(self.signed()?).map_err(|_| malformed())
    }

    /// A count for which zero asks for the default.
    pub fn setting(&mut self) -> Result<Option<usize>> {
        Ok(Some(self.count()?).filter(|&count| count > 0))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }

    pub fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| malformed())
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn optional<T>(&mut self, item: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.flag()?.then(|| item(self)).transpose()
    }

    pub fn nested<T>(
        &mut self,
        what: &str,
        limit: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth > limit {
            return Err(too_deep(what, limit));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads a part whose nesting has a limit of its own.
    pub fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::take(&mut self.depth);
        let value = read(self);
        self.depth = outer;
        value
    }

    pub fn dtype(&mut self) -> Result<DType> {
        self.nested("type", MAX_TYPE_DEPTH, |this| {
            let kind = match this.tag()? {
                1 => return Ok(DType::optional(Kind::Null)),
                2 => Kind::Bool,
                3 => Kind::Primitive(this.one_of(&PType::ALL)?),
                4 => Kind::Decimal { precision: this.tag()?, scale: this.tag()? as i8 },
                5 => Kind::Utf8,
                6 => Kind::Binary,
                7 => Kind::Struct(this.fields()?),
                8 => Kind::List(this.dtype()?.into()),
                9 => {
                    let (id, metadata) = (this.text()?.into(), this.bytes()?.to_vec());
                    return Ok(Extension { id, metadata, storage: this.dtype()? }.into());
                }
                10 => Kind::FixedSizeList(this.dtype()?.into(), this.count()? as u32),
                11 => Kind::Variant,
                12 => {
                    Kind::Union { variants: this.fields()?, type_ids: this.list(Self::tag)?.into() }
                }
                13 => Kind::Map {
                    key: this.dtype()?.into(),
                    value: this.dtype()?.into(),
                    keys_sorted: this.flag()?,
                },
                _ => return Err(malformed()),
            };
            Ok(DType::new(kind, this.flag()?))
        })
    }

    fn fields(&mut self) -> Result<Arc<[Field]>> {
        Ok(self.list(|this| Ok(Field::new(this.text()?, this.dtype()?)))?.into())
    }

    pub fn projection(&mut self) -> Result<Projection> {
        let choice = |this: &mut Self| {
            let field =
                if this.flag()? { FieldRef::from(this.text()?) } else { this.count()?.into() };
            Ok((field, this.projection()?))
        };
        let fields = self
            .nested("projection", MAX_TYPE_DEPTH, |this| this.optional(|this| this.list(choice)))?;
        Ok(fields.map_or(Projection::All, Projection::Fields))
    }

    /// What `RowSet.encode` writes.
    pub fn row_set(&mut self) -> Result<RowSet> {
        let mut numbers =
            || Result::<_>::Ok(self.bytes()?.as_chunks().0.iter().copied().map(u64::from_be_bytes));
        let words = numbers()?.zip(numbers()?).map(|(index, bits)| [index, bits]);
        Ok(RowSet::from_words(words.collect())?)
    }

    /// What `Nearest.encode` writes.
    pub fn nearest(&mut self) -> Result<Nearest> {
        let (column, query) = (self.text()?, self.bytes()?.as_chunks().0);
        let query: Vec<_> = query.iter().copied().map(f32::from_be_bytes).collect();
        let metric = self.one_of(&[Metric::L2, Metric::Cosine, Metric::InnerProduct])?;
        let mut nearest = Nearest::new(column, &query, metric, self.count()?);
        nearest.keeps_contenders = self.flag()?;
        Ok(nearest)
    }

    pub fn filter_unless_true(&mut self) -> Result<Option<Filter>> {
        Ok(Some(self.filter()?).filter(|filter| *filter != Filter::And(Vec::new())))
    }

    pub fn filter(&mut self) -> Result<Filter> {
        let (kind, comparison) = (self.tag()?, self.one_of(&COMPARISONS)?);
        let children = self.nested("filter", MAX_FILTER_DEPTH, |this| this.list(Self::filter))?;
        self.filter_node(kind, comparison, children)
    }

    /// Apart from the recursion, to keep its large frame off the stack. The tags are the ordinals
    /// of `Filter.Kind`.
    #[inline(never)]
    fn filter_node(
        &mut self,
        kind: u8,
        comparison: Comparison,
        mut children: Vec<Filter>,
    ) -> Result<Filter> {
        let mut columns = self.list(|this| this.list(|this| Ok(this.text()?.into())))?.into_iter();
        let mut literals = self.list(Self::literal)?.into_iter();
        let mut column = || columns.next().map(FieldPath).ok_or_else(malformed);
        let mut bytes = || match literals.next() {
            Some(Literal::Bytes(bytes)) => Ok(bytes),
            _ => Err(malformed()),
        };
        Ok(match kind {
            0 => Filter::And(children),
            1 => Filter::Or(children),
            2 => Filter::Not(children.pop().ok_or_else(malformed)?.into()),
            3 => Filter::Compare(column()?, comparison, literals.next().ok_or_else(malformed)?),
            4 => Filter::CompareColumns(column()?, comparison, column()?),
            5 => Filter::In(column()?, literals.collect()),
            6 => Filter::IsNull(column()?),
            7 => Filter::IsNan(column()?),
            8 => Filter::StartsWith(column()?, bytes()?),
            9 => Filter::EndsWith(column()?, bytes()?),
            10 => Filter::Contains(column()?, bytes()?),
            11 => {
                let mut text = || String::from_utf8(bytes()?).map_err(|_| malformed());
                Filter::Like(column()?, text()?, text()?.chars().next())
            }
            12 => Filter::InSet(column()?, KeySet::clone(&*handles::get(self.signed()?)?)),
            _ => return Err(malformed()),
        })
    }

    /// The tags are the ordinals of `Literal.Kind`.
    pub fn literal(&mut self) -> Result<Literal> {
        Ok(match self.tag()? {
            0 => Literal::Null,
            1 => Literal::Bool(self.flag()?),
            2 => Literal::Int(self.signed()?.into()),
            3 => Literal::Float(f64::from_bits(self.signed()? as u64)),
            4 => Literal::Decimal(self.unscaled()?, self.signed()? as i32),
            5 | 6 => Literal::Bytes(self.bytes()?.to_vec()),
            7 => Literal::Bytes(self.take(16)?.to_vec()),
            8..=10 => Literal::Ticks(self.signed()?.into(), self.one_of(&TimeUnit::ALL)?),
            _ => return Err(malformed()),
        })
    }

    fn unscaled(&mut self) -> Result<i256> {
        let bytes = self.bytes()?;
        let too_long =
            || Failure::argument("a decimal literal has more digits than the limit of 76");
        let start = 32usize.checked_sub(bytes.len()).ok_or_else(too_long)?;
        let mut wide = [if bytes.first() >= Some(&0x80) { 0xff } else { 0 }; 32];
        wide[start..].copy_from_slice(bytes);
        Ok(i256::from_be_bytes(wide))
    }
}

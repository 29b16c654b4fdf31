//! Finding the type that holds every cell of a column exactly.

use anyhow::{Result, bail};
use gyre::{DType, Extension, Kind, PType, Scalar, TimeUnit, i256};

use super::CsvArgs;
use super::dates::{DateFormat, Moment, time_of_day};
use super::numbers::{DecimalMark, MOST_DIGITS, Number, non_finite};
use crate::table::shorten;

/// How the cells of a column become values.
#[derive(Clone)]
pub enum Reading {
    Text,
    Bool,
    Integer(DecimalMark),
    Float(DecimalMark),
    Decimal { mark: DecimalMark, precision: usize, scale: usize },
    Time(TimeUnit),
    Moment { format: Box<DateFormat>, unit: TimeUnit, is_utc: bool },
}

fn boolean(cell: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&bit| cell.eq_ignore_ascii_case(if bit { "true" } else { "false" }))
}

impl Reading {
    pub fn dtype(&self) -> DType {
        match *self {
            Self::Text => DType::optional(Kind::Utf8),
            Self::Bool => DType::optional(Kind::Bool),
            Self::Integer(_) => DType::primitive(PType::I64, true),
            Self::Float(_) => DType::primitive(PType::F64, true),
            Self::Decimal { precision, scale, .. } => {
                DType::optional(Kind::Decimal { precision: precision as u8, scale: scale as i8 })
            }
            Self::Time(unit) => Extension::time(unit, true).into(),
            Self::Moment { unit: TimeUnit::Days, .. } => {
                Extension::date(TimeUnit::Days, true).into()
            }
            Self::Moment { unit, is_utc, .. } => {
                Extension::timestamp(unit, is_utc.then_some("UTC"), true).into()
            }
        }
    }

    /// The value of a trimmed cell, if it is of this type and the type is not text.
    pub fn value(&self, cell: &str, number: &mut Number) -> Option<Scalar> {
        let ticks = |nanoseconds: i128, unit: TimeUnit| {
            Scalar::Int(nanoseconds / i128::from(unit.nanoseconds()))
        };
        Some(match *self {
            Self::Text => return None,
            Self::Bool => Scalar::Bool(boolean(cell)?),
            Self::Integer(mark) => Scalar::Int(number.parse(cell, mark)?.to_integer()?.into()),
            Self::Float(mark) => {
                Scalar::F64(non_finite(cell).or_else(|| number.parse(cell, mark)?.to_float())?)
            }
            Self::Decimal { mark, scale, .. } => {
                Scalar::Decimal(i256::from_i128(number.parse(cell, mark)?.to_unscaled(scale)?))
            }
            Self::Time(unit) => ticks(time_of_day(cell)?.into(), unit),
            Self::Moment { ref format, unit, .. } => ticks(format.parse(cell)?.nanoseconds, unit),
        })
    }
}

/// A cell to show in a message.
#[derive(Clone, Default)]
struct Example {
    line: u64,
    cell: String,
}

impl Example {
    fn new(line: u64, cell: &str) -> Self {
        Self { line, cell: shorten(cell) }
    }
}

impl std::fmt::Display for Example {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} on line {}", self.cell, self.line)
    }
}

/// What the cells so far need, read as numbers with one decimal mark.
#[derive(Clone)]
pub struct Numbers {
    mark: DecimalMark,
    are_integers: bool,
    are_floats: bool,
    are_decimals: bool,
    whole_digits: usize,
    scale: usize,
    /// The first that has a fraction or groups, and so depends on the mark.
    marked: Option<Example>,
    is_grouped: bool,
}

impl Numbers {
    pub fn new(mark: DecimalMark) -> Self {
        let (are_integers, are_floats, are_decimals) = (true, true, true);
        Self {
            mark,
            are_integers,
            are_floats,
            are_decimals,
            whole_digits: 1,
            scale: 0,
            marked: None,
            is_grouped: false,
        }
    }

    pub fn accepts(&mut self, cell: &str, line: u64, scratch: &mut Number) -> bool {
        let Some(number) = scratch.parse(cell, self.mark) else {
            (self.are_integers, self.are_decimals) = (false, false);
            return self.are_floats && non_finite(cell).is_some();
        };
        self.are_integers = self.are_integers && number.to_integer().is_some();
        self.are_floats = self.are_floats && number.to_float().is_some();
        self.whole_digits = self.whole_digits.max(number.whole_digits);
        self.scale = self.scale.max(number.fraction_digits);
        self.are_decimals &= !number.has_exponent && self.whole_digits + self.scale <= MOST_DIGITS;
        self.is_grouped |= number.is_grouped;
        if self.marked.is_none() && cell.contains(['.', ',']) {
            self.marked = Some(Example::new(line, cell));
        }
        self.are_floats || self.are_decimals
    }

    pub fn reading(&self) -> Reading {
        let Self { mark, scale, .. } = *self;
        if self.are_integers {
            Reading::Integer(mark)
        } else if self.are_floats && (scale > 0 || !self.are_decimals) {
            Reading::Float(mark)
        } else {
            Reading::Decimal { mark, precision: self.whole_digits + scale, scale }
        }
    }
}

/// What the cells so far need, read as dates in one format.
#[derive(Clone)]
struct Moments {
    format: DateFormat,
    has_time: bool,
    has_offset: Option<bool>,
    needs_nanoseconds: bool,
    fits_nanoseconds: bool,
}

impl Moments {
    fn new(format: DateFormat) -> Self {
        Self {
            format,
            has_time: false,
            has_offset: None,
            needs_nanoseconds: false,
            fits_nanoseconds: true,
        }
    }

    fn accepts(&mut self, cell: &str) -> bool {
        self.format.parse(cell).is_some_and(|Moment { nanoseconds, has_time, has_offset }| {
            self.has_time |= has_time;
            self.needs_nanoseconds |= nanoseconds % 1000 != 0;
            self.fits_nanoseconds &= i64::try_from(nanoseconds).is_ok();
            *self.has_offset.get_or_insert(has_offset) == has_offset
                && (self.fits_nanoseconds || !self.needs_nanoseconds)
        })
    }

    fn reading(&self) -> Reading {
        let unit = if self.has_time { finest(self.needs_nanoseconds) } else { TimeUnit::Days };
        Reading::Moment {
            format: Box::new(self.format.clone()),
            unit,
            is_utc: self.has_offset == Some(true),
        }
    }
}

fn finest(needs_nanoseconds: bool) -> TimeUnit {
    if needs_nanoseconds { TimeUnit::Nanoseconds } else { TimeUnit::Microseconds }
}

/// A reading that has fitted every cell so far.
#[derive(Clone)]
enum Candidate {
    Bool,
    Time { needs_nanoseconds: bool },
    Numbers(Numbers),
    Moments(Box<Moments>),
}

impl Candidate {
    fn accepts(&mut self, cell: &str, line: u64, scratch: &mut Number) -> bool {
        match self {
            Self::Bool => boolean(cell).is_some(),
            Self::Time { needs_nanoseconds } => {
                time_of_day(cell).inspect(|time| *needs_nanoseconds |= time % 1000 != 0).is_some()
            }
            Self::Numbers(numbers) => numbers.accepts(cell, line, scratch),
            Self::Moments(moments) => moments.accepts(cell),
        }
    }
}

/// Every reading that the options allow, before any cell is seen.
pub struct Candidates(Vec<Candidate>);

impl Candidates {
    pub fn new(args: &CsvArgs) -> Result<Self> {
        let marks =
            args.decimal.map_or(vec![DecimalMark::Point, DecimalMark::Comma], |mark| vec![mark]);
        let mut all = vec![Candidate::Bool, Candidate::Time { needs_nanoseconds: false }];
        let moments = |format| Candidate::Moments(Box::new(Moments::new(format)));
        all.extend(marks.into_iter().map(Numbers::new).map(Candidate::Numbers));
        all.extend(DateFormat::usual().into_iter().map(moments));
        if let Some(text) = &args.date_format {
            let Some(format) = DateFormat::new(text) else {
                bail!("--date-format {text:?} is not a valid format")
            };
            all.insert(0, moments(format));
        }
        Ok(Self(all))
    }
}

/// What is known of one column.
#[derive(Default)]
pub struct Evidence {
    first: Option<Example>,
    candidates: Vec<Candidate>,
    /// The cell that the last candidate failed on.
    breaker: Option<Example>,
    /// Text above all other cells, such as a unit. The rest are weighed only to point it out.
    leading_text: Option<Example>,
    /// Whether some cell has spaces around it.
    pub is_padded: bool,
    /// Whether some cell is not a word like `inf`.
    has_finite_value: bool,
}

impl Evidence {
    /// Takes in a trimmed cell that is not null.
    pub fn add(&mut self, cell: &str, line: u64, all: &Candidates, scratch: &mut Number) {
        let is_first = self.first.is_none();
        if is_first {
            self.first = Some(Example::new(line, cell));
            self.candidates.clone_from(&all.0);
        }
        if self.candidates.is_empty() {
            return;
        }
        self.has_finite_value = self.has_finite_value || non_finite(cell).is_none();
        self.candidates.retain_mut(|candidate| candidate.accepts(cell, line, scratch));
        if self.candidates.is_empty() && !is_first {
            self.breaker = Some(Example::new(line, cell));
        } else if self.candidates.is_empty() && self.leading_text.is_none() {
            self.leading_text = self.first.take();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none() && self.leading_text.is_none()
    }

    /// Why a column that has other values is text, unless the reason is a code such as 007.
    pub fn doubt(&self) -> Option<String> {
        let is_code = |example: &&Example| example.cell.bytes().all(|byte| byte.is_ascii_digit());
        let leading = self.leading_text.as_ref().filter(|_| !self.candidates.is_empty());
        let breaker = leading.or(self.breaker.as_ref()).filter(|example| !is_code(example))?;
        let first = self.first.as_ref()?;
        Some(format!(
            "it is text, since {breaker} is not like {first}; if that means null, name it with --null"
        ))
    }

    pub fn reading(&self, args: &CsvArgs, delimiter: u8) -> Result<Reading> {
        let (Some(first), None, true) = (&self.first, &self.leading_text, self.has_finite_value)
        else {
            return Ok(Reading::Text);
        };
        let is_asked = |moments: &Moments| args.date_format.as_ref() == Some(&moments.format.text);
        Ok(match &self.candidates[..] {
            [] => Reading::Text,
            [Candidate::Bool, ..] => Reading::Bool,
            [Candidate::Time { needs_nanoseconds }, ..] => {
                Reading::Time(finest(*needs_nanoseconds))
            }
            [Candidate::Numbers(numbers), others @ ..] => {
                let has_rival = matches!(others, [Candidate::Numbers(_), ..]);
                let is_doubtful = match numbers.mark {
                    // Between commas a point is surely the mark. Elsewhere 1.234 may be 1234.
                    DecimalMark::Point => has_rival && (numbers.is_grouped || delimiter == b';'),
                    // Between commas, "1,5" may as well be a list.
                    DecimalMark::Comma => delimiter == b',',
                };
                match numbers.marked.as_ref().filter(|_| is_doubtful && args.decimal.is_none()) {
                    Some(example) => bail!(
                        "{example} can be read in two ways; pass --decimal point or --decimal comma, or name the column in --text"
                    ),
                    None => numbers.reading(),
                }
            }
            [Candidate::Moments(only), others @ ..]
                if is_asked(only) || others.is_empty() && !only.format.has_short_year() =>
            {
                only.reading()
            }
            several => {
                let options = several.iter().filter_map(|candidate| match candidate {
                    Candidate::Moments(moments) => {
                        Some(format!("--date-format '{}'", moments.format.text))
                    }
                    _ => None,
                });
                bail!(
                    "{first} could be more than one date; pass {}, or name the column in --text",
                    options.collect::<Vec<_>>().join(" or ")
                )
            }
        })
    }
}

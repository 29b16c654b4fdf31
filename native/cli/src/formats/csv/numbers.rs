//! Numbers as people write them.

/// What parts a number's whole from its fraction. The other mark may group its thousands.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The most digits in a decimal that Arrow's and Spark's usual decimals hold.
pub const MOST_DIGITS: usize = 38;

/// A number, rewritten with a point and no groups, in storage that is reused.
#[derive(Default)]
pub struct Number {
    plain: String,
    pub whole_digits: usize,
    pub fraction_digits: usize,
    pub has_exponent: bool,
    pub is_grouped: bool,
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Number {
    /// Takes `cell` if it is a number. One with a leading zero or a plus, as codes and telephone
    /// numbers have, is not.
    pub fn parse(&mut self, cell: &str, mark: DecimalMark) -> Option<&Self> {
        let (point, group) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
        let unsigned = cell.strip_prefix(['-', '−']).unwrap_or(cell);
        let (mantissa, exponent) =
            unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let (whole, fraction) = match mantissa.split_once(point) {
            Some((_, "")) => return None,
            parts => parts.unwrap_or((mantissa, "")),
        };
        let power = exponent.get(1..).map(|power| power.strip_prefix(['-', '+']).unwrap_or(power));
        if mantissa.is_empty()
            || whole.len() > 1 && whole.starts_with('0')
            || !are_digits(fraction)
            || power.is_some_and(|power| power.is_empty() || !are_digits(power))
        {
            return None;
        }
        self.is_grouped = !are_digits(whole);
        self.plain.clear();
        self.plain.extend((unsigned.len() < cell.len()).then_some('-'));
        let sign = self.plain.len();
        // A plain space is left out, since it also parts the digits of codes.
        for (index, digits) in whole.split([group, '\'', '’', '\u{a0}', '\u{202f}']).enumerate() {
            let fits = digits.len() == 3 || index == 0 && (1..3).contains(&digits.len());
            if self.is_grouped && !(fits && are_digits(digits)) {
                return None;
            }
            self.plain.push_str(digits);
        }
        (self.whole_digits, self.fraction_digits) = (self.plain.len() - sign, fraction.len());
        self.has_exponent = !exponent.is_empty();
        self.plain.extend([if fraction.is_empty() { "" } else { "." }, fraction, exponent]);
        Some(self)
    }

    pub fn to_integer(&self) -> Option<i64> {
        self.plain.parse().ok()
    }

    /// The nearest float, if that prints as the same digits.
    pub fn to_float(&self) -> Option<f64> {
        let float: f64 = self.plain.parse().ok()?;
        if self.whole_digits + self.fraction_digits <= f64::DIGITS as usize && !self.has_exponent {
            return Some(float);
        }
        let digits = significant_digits(&self.plain);
        let rounded = format!("{float:.*e}", digits.len().clamp(1, 800) - 1);
        let prints_alike = |text: &str| significant_digits(text) == digits;
        (float.is_finite() && (prints_alike(&rounded) || prints_alike(&format!("{float:e}"))))
            .then_some(float)
    }

    /// The number times ten to the power of `scale`.
    pub fn to_unscaled(&self, scale: usize) -> Option<i128> {
        let digits: i128 = self.plain.replace('.', "").parse().ok()?;
        digits.checked_mul(10i128.checked_pow(scale.checked_sub(self.fraction_digits)? as u32)?)
    }
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}

/// An infinity or a NaN, in the spellings that programs print.
pub fn non_finite(cell: &str) -> Option<f64> {
    let names = ["NaN", "nan", "inf", "Inf", "Infinity"];
    names.contains(&cell.strip_prefix('-').unwrap_or(cell)).then(|| cell.parse().ok())?
}

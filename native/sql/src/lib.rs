//! Turns a SQL condition into a [`Filter`].

mod literal;

use gyre::{Comparison, DType, Error, ErrorKind, FieldPath, Filter, FloatRules, Literal, Result};
use sqlparser::ast::{BinaryOperator, Expr, Ident, InTarget, UnaryOperator};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

/// How the floats of such a filter are to compare.
pub const FLOAT_RULES: FloatRules = FloatRules::Sql;

/// Each may add a level to the parser's tree, which is dropped by recursion.
const MOST_WORDS: usize = 4000;

/// The filter that `condition` states on rows of `dtype`.
pub fn filter(condition: &str, dtype: &DType) -> Result<Filter> {
    parse(condition).and_then(|expr| Columns(dtype).condition(&expr))
}

/// In lower case, every name that `condition` could mean as a column's.
pub fn names(condition: &str) -> Vec<String> {
    let tokens = Tokenizer::new(&GenericDialect {}, condition).tokenize().unwrap_or_default();
    let name =
        |token| if let Token::Word(word) = token { Some(word.value.to_lowercase()) } else { None };
    tokens.into_iter().filter_map(name).collect()
}

fn parse(condition: &str) -> Result<Expr> {
    let dialect = GenericDialect {};
    let tokens = Tokenizer::new(&dialect, condition).tokenize_with_location().map_err(invalid)?;
    // The items of a list add no level, whatever their sign.
    let printed = tokens.iter().map(|t| &t.token).filter(|t| !matches!(t, Token::Whitespace(_)));
    let is_word = |(before, token): &(&Token, &Token)| {
        **before != Token::Comma
            && !matches!(token, Token::Comma | Token::Number(..) | Token::SingleQuotedString(_))
    };
    if printed.clone().zip(printed.skip(1)).filter(is_word).count() > MOST_WORDS {
        return Err(invalid(format!("it has over {MOST_WORDS} names and operators; use IN")));
    }
    let mut parser = Parser::new(&dialect).with_tokens_with_locations(tokens);
    let expr = parser.parse_expr().map_err(invalid)?;
    parser.expect_token(&Token::EOF).map_err(invalid)?;
    Ok(expr)
}

fn invalid(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidArgument, cause.to_string())
}

fn unsupported() -> Error {
    invalid(
        "only tests of a column against a constant or another column are supported: \
         comparisons, IN, BETWEEN, LIKE and IS NULL, joined by AND, OR and NOT",
    )
}

fn negated(filter: Filter, negate: bool) -> Filter {
    if negate { Filter::Not(Box::new(filter)) } else { filter }
}

fn without_brackets(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

/// The columns that a condition may name.
struct Columns<'a>(&'a DType);

impl<'a> Columns<'a> {
    fn condition(&self, expr: &Expr) -> Result<Filter> {
        let not = |filter| negated(filter, true);
        let is = |expr, value| -> Result<Filter> {
            Ok(Filter::Compare(
                self.required(expr)?.0,
                Comparison::NullSafeEqual,
                Literal::Bool(value),
            ))
        };
        Ok(match without_brackets(expr) {
            chain @ Expr::BinaryOp { op: op @ BinaryOperator::And, .. } => {
                Filter::And(self.operands(chain, op)?)
            }
            chain @ Expr::BinaryOp { op: op @ BinaryOperator::Or, .. } => {
                Filter::Or(self.operands(chain, op)?)
            }
            Expr::BinaryOp { left, op, right } => self.compare(left, comparison(op)?, right)?,
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => not(self.condition(expr)?),
            Expr::IsNull(expr) => Filter::IsNull(self.required(expr)?.0),
            Expr::IsNotNull(expr) => not(Filter::IsNull(self.required(expr)?.0)),
            Expr::IsTrue(expr) => is(expr, true)?,
            Expr::IsFalse(expr) => is(expr, false)?,
            Expr::IsNotTrue(expr) => not(is(expr, true)?),
            Expr::IsNotFalse(expr) => not(is(expr, false)?),
            Expr::IsNotDistinctFrom(a, b) => self.compare(a, Comparison::NullSafeEqual, b)?,
            Expr::IsDistinctFrom(a, b) => not(self.compare(a, Comparison::NullSafeEqual, b)?),
            Expr::Between { expr, negated: negate, low, high } => {
                let low = self.compare(expr, Comparison::GreaterOrEqual, low)?;
                let high = self.compare(expr, Comparison::LessOrEqual, high)?;
                negated(Filter::And(vec![low, high]), *negate)
            }
            Expr::In { expr, target: InTarget::List(list), negated: negate, .. } => {
                let (path, dtype) = self.required(expr)?;
                let values = list.iter().map(|value| literal::of(value, dtype));
                negated(Filter::In(path, values.collect::<Result<_>>()?), *negate)
            }
            Expr::Like { negated: negate, any: false, expr, pattern, escape_char } => {
                let escape = match escape_char {
                    Some(given) => literal::text(given)?.parse().map_err(invalid)?,
                    None => '\\',
                };
                let pattern = literal::text(pattern)?.to_owned();
                negated(Filter::Like(self.required(expr)?.0, pattern, Some(escape)), *negate)
            }
            flag => Filter::Compare(self.required(flag)?.0, Comparison::Equal, Literal::Bool(true)),
        })
    }

    /// The conditions of `a AND b AND …`, found without recursion.
    fn operands(&self, mut chain: &Expr, joint: &BinaryOperator) -> Result<Vec<Filter>> {
        let mut operands = Vec::new();
        while let Expr::BinaryOp { left, op, right } = chain
            && op == joint
        {
            operands.push(&**right);
            chain = left;
        }
        operands.push(chain);
        operands.into_iter().rev().map(|operand| self.condition(operand)).collect()
    }

    fn compare(&self, left: &Expr, how: Comparison, right: &Expr) -> Result<Filter> {
        Ok(match (self.column(left)?, self.column(right)?) {
            (Some((left, _)), Some((right, _))) => Filter::CompareColumns(left, how, right),
            (Some((path, dtype)), None) => Filter::Compare(path, how, literal::of(right, dtype)?),
            (None, Some((path, dtype))) => {
                Filter::Compare(path, mirrored(how), literal::of(left, dtype)?)
            }
            (None, None) => return Err(unsupported()),
        })
    }

    fn required(&self, expr: &Expr) -> Result<(FieldPath, &'a DType)> {
        self.column(expr)?.ok_or_else(unsupported)
    }

    /// The column that `expr` names, if it is a name. Letter case counts only where it has to.
    fn column(&self, expr: &Expr) -> Result<Option<(FieldPath, &'a DType)>> {
        let names: &[Ident] = match without_brackets(expr) {
            Expr::Identifier(name) => std::slice::from_ref(name),
            Expr::CompoundIdentifier(names) => names,
            _ => return Ok(None),
        };
        let (mut path, mut dtype) = (Vec::new(), self.0);
        for Ident { value: name, .. } in names {
            let fields = dtype.fields().unwrap_or_default();
            let mut alike = fields.iter().filter(|f| f.name.to_lowercase() == name.to_lowercase());
            let only_alike = alike.next().filter(|_| alike.next().is_none());
            let Some(field) = fields.iter().find(|f| *f.name == **name).or(only_alike) else {
                let known = format!("{:?}", fields.iter().map(|f| &f.name).collect::<Vec<_>>());
                return Err(invalid(format!(
                    "no column is named {name:?} (text takes single quotes); there are {known:.400}"
                )));
            };
            path.push((*field.name).into());
            dtype = &field.dtype;
        }
        Ok(Some((FieldPath(path), dtype)))
    }
}

fn comparison(operator: &BinaryOperator) -> Result<Comparison> {
    Ok(match operator {
        BinaryOperator::Eq => Comparison::Equal,
        BinaryOperator::NotEq => Comparison::NotEqual,
        BinaryOperator::Lt => Comparison::Less,
        BinaryOperator::LtEq => Comparison::LessOrEqual,
        BinaryOperator::Gt => Comparison::Greater,
        BinaryOperator::GtEq => Comparison::GreaterOrEqual,
        BinaryOperator::Spaceship => Comparison::NullSafeEqual,
        _ => return Err(unsupported()),
    })
}

/// The comparison that says the same with its sides swapped.
fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        symmetric => symmetric,
    }
}

//! Which totals can do without most of their rows.

use super::expression::{Aggregation, Expression, Measure};
use crate::dtype::{DType, FieldRef};
use crate::scan::Question;

/// What each measure but [`Measure::Rows`] asks of which column of `input`, if statistics can
/// answer all of them.
pub(super) fn questions(
    aggregation: &Aggregation,
    input: &DType,
) -> Option<Vec<(usize, Question)>> {
    let fields = input.fields().filter(|_| aggregation.keys.is_empty())?;
    let asked =
        aggregation.measures.iter().filter(|(_, measure)| !matches!(measure, Measure::Rows));
    asked
        .map(|(_, measure)| {
            let (path, question) = match measure {
                Measure::Count(Expression::Column(path)) => (path, Question::Nulls),
                Measure::Min(Expression::Column(path)) => (path, Question::Least),
                Measure::Max(Expression::Column(path)) => (path, Question::Greatest),
                _ => return None,
            };
            let [column] = &path.0[..] else { return None };
            Some((*FieldRef::resolve([column], fields).ok()?.first()?, question))
        })
        .collect()
}

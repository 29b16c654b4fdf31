//! Embeddings. Searches read them all and training reads them one by one, and their digits look
//! random, so an encoding would cost much time and save about an eighth.

use super::{Cascade, Input};
use crate::column::{Column, Data};
use crate::dtype::PType;
use crate::error::Result;
use crate::wire::array::ArrayNode;

/// Shorter lists of floats are more likely coordinates or measurements.
const LEAST_DIMENSIONS: usize = 64;

/// Whether `lists` has floats, and so many of them in `rows` lists that those are embeddings.
pub(crate) fn are_vectors(lists: &Column, floats: usize, rows: usize) -> bool {
    let are_floats = match lists.data() {
        Data::List(_) | Data::FixedList(_) => lists.data().children()[0].dtype().ptype(),
        _ => None,
    };
    are_floats.is_some_and(PType::is_float) && floats >= LEAST_DIMENSIONS * rows.max(1)
}

impl Cascade<'_> {
    /// Encodes the elements of lists. Those of embeddings stay plain, unless a third can be saved.
    pub(crate) fn compress_elements(&mut self, lists: &Column) -> Result<ArrayNode> {
        let elements = &lists.data().children()[0];
        if are_vectors(lists, elements.len(), lists.len() - lists.null_count())
            && !self.is_compact()
            && self.policy().chosen.is_empty()
            && Input::with(elements, |input| self.estimate(input, &|_| true))?
                > elements.byte_size() / 3 * 2
        {
            return self.compress_among(elements, &|_| false);
        }
        self.compress_nested(elements)
    }
}

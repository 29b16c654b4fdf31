//! Lending a column's buffers to a column of another type, which spares a copy.

use std::mem::swap;

use super::{Buffer, Column, Data};

impl Column {
    /// The fields, elements or alternatives.
    pub(crate) fn children_mut(&mut self) -> &mut [Self] {
        self.data.children_mut()
    }

    /// Exchanges nulls with `other`.
    pub(crate) fn exchange_nulls(&mut self, other: &mut Self) {
        swap(&mut self.validity, &mut other.validity);
        swap(&mut self.room, &mut other.room);
    }

    /// Exchanges nulls and values with `other`, but not children. It has the same form, except that
    /// a fixed-size list may meet a list, with which it has only nulls to exchange.
    pub(crate) fn exchange_own(&mut self, other: &mut Self) {
        self.exchange_nulls(other);
        match (&mut self.data, &mut other.data) {
            (Data::Struct(one), Data::Struct(other)) => swap(&mut one.len, &mut other.len),
            (Data::List(one), Data::List(other)) => swap(&mut one.offsets, &mut other.offsets),
            (Data::FixedList(one), Data::FixedList(other)) => swap(&mut one.len, &mut other.len),
            (Data::Union(one), Data::Union(other)) => swap(&mut one.type_ids, &mut other.type_ids),
            (Data::FixedList(_), _) => {}
            (one, other) => swap(one, other),
        }
    }

    /// Empties the column's own buffers. Its nulls and its children stay.
    pub(crate) fn clear_values(&mut self) {
        self.data.buffers_mut().for_each(Buffer::clear);
    }

    /// Makes every row valid.
    pub(crate) fn clear_nulls(&mut self) {
        self.validity.clear();
    }
}

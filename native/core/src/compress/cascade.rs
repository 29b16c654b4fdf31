//! The contest between encodings for one array, and for its children in turn.

use std::cell::RefCell;
use std::rc::Rc;

use super::corrections::{CascadePosition, Corrections};
use super::cost::{NODE_BYTES, unsigned_for};
use super::heavy_trials::Heavy;
use super::models::{Model, Models, TrainedModel};
use super::registry::{BuiltIn, Encoding, Encodings};
use super::{Input, Policy, Prices, Tradeoff};
use crate::column::{Column, Data, Strings};
use crate::dtype::{DType, Kind, PType};
use crate::error::{Result, error};
use crate::kernel::BLOCK;
use crate::readable_since;
use crate::wire::array::ArrayNode;

/// The most encodings above a child that is still compressed. A deeper one is stored plainly.
const DEEPEST: usize = 6;

/// The size from which an input counts as large: a second try at encoding it costs noticeable time.
const LARGE_BYTES: usize = 64 << 10;

/// How far above the true size an estimate may be, in percent of it. A runner-up is tried if it
/// could win by that margin. A sample of strings understates what zstd finds in them all, and a
/// compact file pays for more tries. Large inputs of numbers get none.
const MARGIN: usize = 108;
const WIDE_MARGIN: usize = 125;
const NO_MARGIN: usize = 100;

/// What an encoder hands its children to.
pub struct Cascade<'a> {
    encodings: &'a Encodings,
    policy: &'a Policy,
    heavy: Heavy<'a>,
    pub(crate) prices: Prices,
    /// That of the heavy encodings among the arrays chosen so far, if there are any.
    price: Option<usize>,
    models: &'a mut Models,
    corrections: &'a mut Corrections,
    position: CascadePosition,
    /// The encodings that the array at hand is derived through.
    path: Vec<&'static str>,
}

/// Which encodings may enter a contest, by id. The plain one always does.
pub(crate) type Entrants<'a> = &'a dyn Fn(&str) -> bool;

/// The estimates made for an input. An extension shares them with its storage, so each is kept
/// by the id of the type's plain encoding as well as its own.
#[derive(Default)]
struct Estimates(RefCell<Vec<([&'static str; 2], usize)>>);

impl<'a> Cascade<'a> {
    pub(super) fn new(
        encodings: &'a Encodings,
        policy: &'a Policy,
        heavy: Heavy<'a>,
        prices: Prices,
        models: &'a mut Models,
        corrections: &'a mut Corrections,
    ) -> Self {
        Self {
            encodings,
            policy,
            heavy,
            prices,
            price: None,
            models,
            corrections,
            path: Vec::new(),
            position: CascadePosition::default(),
        }
    }

    /// Encodes a child that was derived from the parent's values, such as codes or offsets.
    pub fn compress(&mut self, column: &Column) -> Result<ArrayNode> {
        self.compress_among(column, &|_| true)
    }

    /// Encodes a child that holds values of its own, such as a field or the elements of a list.
    pub fn compress_nested(&mut self, column: &Column) -> Result<ArrayNode> {
        let path = std::mem::take(&mut self.path);
        let node = self.compress(column);
        self.path = path;
        node
    }

    /// The validity child for `input`, if it has nulls.
    pub fn validity(&mut self, input: &Input) -> Result<Option<ArrayNode>> {
        let Some(valid) = input.validity() else { return Ok(None) };
        let bits = Data::Bool(valid.clone());
        let column = Column::from_data(DType::required(Kind::Bool), bits, input.memory());
        if self.policy.oldest_reader < readable_since::COMPRESSED_VALIDITY {
            return Input::with(&column, |bits| self.encode_plainly(bits)).map(Some);
        }
        self.compress_nested(&column).map(Some)
    }

    /// Stores `input` in the encoding `id`. It is an error if that is not allowed or does not apply.
    pub fn encode_as(&mut self, id: &str, input: &Input) -> Result<ArrayNode> {
        let encoding = self.encodings.get(id).filter(|_| self.policy.allowed.contains(id));
        let node = encoding.map(|encoding| self.encode(encoding, input)).transpose()?.flatten();
        node.ok_or_else(|| error!(Unsupported, "{} cannot be written as {id}", input.dtype()))
    }

    pub(crate) fn policy(&self) -> &'a Policy {
        self.policy
    }

    pub(super) fn price(&self) -> Option<usize> {
        self.price
    }

    /// Whether Pco and zstd compete for all that they can hold.
    pub(crate) fn tries_heavy(&self) -> bool {
        !matches!(self.heavy, Heavy::Resting)
    }

    /// What `estimate` gives for the heavy encoding `id`. Between trials, a long input is taken to shrink as
    /// the one in its place last did. If it does not, the runner-up still gets its turn.
    pub(crate) fn as_at_last_trial(
        &mut self,
        id: &str,
        input: &Input,
        estimate: impl FnOnce() -> Result<Option<usize>>,
    ) -> Result<Option<usize>> {
        if input.len() < 4 * BLOCK {
            return estimate();
        }
        let place = self.path.iter().fold(self.position, |place, id| place.within(id)).within(id);
        let known = self.corrections.row_bytes(place);
        if let (Heavy::Among(_), Some(row_bytes)) = (self.heavy, known) {
            return Ok(Some((row_bytes * input.len() as f64) as usize));
        }
        let bytes = estimate()?;
        bytes.inspect(|&bytes| {
            self.corrections.note_row_bytes(place, bytes as f64 / input.len() as f64)
        });
        Ok(bytes)
    }

    pub(crate) fn is_compact(&self) -> bool {
        self.policy.tradeoff == Tradeoff::Compact
    }

    /// Whether the policy lets a contest pick the encoding `id`.
    pub(crate) fn may_use(&self, id: &str) -> bool {
        let Policy { allowed, chosen, .. } = self.policy;
        allowed.contains(id) && (chosen.is_empty() || chosen.iter().any(|chosen| chosen == id))
    }

    /// The type for a child of values up to `largest`. Pco takes nothing narrower than 16 bits.
    pub(crate) fn unsigned_for(&self, largest: usize, count: usize) -> PType {
        let favours_pco = self.tries_heavy() && self.prices != Prices::Full;
        let least = if favours_pco && count >= BLOCK { u16::MAX } else { 0 };
        unsigned_for(largest.max(least.into()) as u64)
    }

    /// A model of `strings`, which are those of `input`.
    pub(crate) fn fit<M: Model>(
        &mut self,
        input: &Input,
        strings: &Strings,
    ) -> Result<Rc<TrainedModel<M>>> {
        match input.known() {
            Some(fit) => Ok(fit),
            None => Ok(input.note(self.models.fit(input, strings)?)),
        }
    }

    pub(crate) fn compress_among(
        &mut self,
        column: &Column,
        entrants: Entrants,
    ) -> Result<ArrayNode> {
        Input::with(column, |input| self.choose(input, entrants))
    }

    /// Encodes `input` in the way that comes out best.
    pub(crate) fn choose(&mut self, input: &Input, entrants: Entrants) -> Result<ArrayNode> {
        let chosen = &self.policy.chosen;
        self.position = self.position.next();
        // Estimates err, so a runner-up gets its turn. On large inputs that is done once, and the
        // error is allowed for in later chunks.
        let (position, large) = (self.position, input.column().byte_size() >= LARGE_BYTES);
        let margin = if self.is_compact() || self.tries_heavy() && input.strings().is_some() {
            WIDE_MARGIN
        } else if large && input.strings().is_none() {
            NO_MARGIN
        } else {
            MARGIN
        };
        let ranking = self.rank(input, entrants)?;
        let corrected = |&(estimate, encoding): &(usize, &dyn Encoding)| {
            self.corrections.apply(position.within(encoding.id()), estimate).filter(|_| large)
        };
        let mut ranking: Vec<_> =
            ranking.into_iter().map(|entry| (corrected(&entry), entry)).collect();
        ranking.sort_by_key(|&(corrected, (estimate, _))| corrected.unwrap_or(estimate));
        let mut best: Option<(usize, ArrayNode)> = None;
        let (earlier_price, mut best_price) = (self.price, None);
        for (corrected, (estimate, encoding)) in ranking {
            let best_case = corrected.unwrap_or(estimate / margin * 100);
            if best.as_ref().is_some_and(|&(size, _)| best_case >= size || !chosen.is_empty()) {
                continue;
            }
            self.price = None;
            let node = match self.encode(encoding, input) {
                // A lighter encoding may need less scratch space.
                Err(error) if error.may_fit_in_parts() && chosen.is_empty() => None,
                node => node?,
            };
            let bytes = node.as_ref().map(ArrayNode::byte_size);
            let size =
                bytes.map(|bytes| self.weigh(encoding, input, bytes + self.price.unwrap_or(0)));
            if large && chosen.is_empty() {
                self.corrections.record(position.within(encoding.id()), estimate, size);
            }
            if best.as_ref().is_none_or(|&(least, _)| size.is_some_and(|size| size < least)) {
                best = size.zip(node);
                best_price =
                    bytes.and_then(|bytes| sum(self.price, encoding.price(input, bytes, self)));
            }
        }
        self.price = sum(earlier_price, best_price);
        best.map_or_else(|| self.encode_plainly(input), |(_, node)| Ok(node))
    }

    /// About what [`Self::choose`] would come to.
    pub(crate) fn estimate(&mut self, input: &Input, entrants: Entrants) -> Result<usize> {
        let least = self.rank(input, entrants)?.iter().map(|&(estimate, _)| estimate).min();
        Ok(least.filter(|&least| least < usize::MAX).unwrap_or_else(|| input.column().byte_size()))
    }

    /// About what `len` values would come to, of which `sample` has some.
    pub(crate) fn extrapolate(
        &mut self,
        sample: &Column,
        len: usize,
        entrants: Entrants,
    ) -> Result<usize> {
        let size = Input::with(sample, |input| self.estimate(input, entrants))?;
        let fixed = size.min(3 * NODE_BYTES);
        Ok(fixed + (size - fixed) * len / sample.len())
    }

    /// The encodings that are worth a try, each with its weighed estimate.
    fn rank(
        &mut self,
        input: &Input,
        entrants: Entrants,
    ) -> Result<Vec<(usize, &'a dyn Encoding)>> {
        let &BuiltIn { plain_id, constant_id: constant, .. } = self.encodings.built_in();
        let (plain, chosen) = (plain_id(input.dtype()), !self.policy.chosen.is_empty());
        let (estimates, all_null) =
            (input.finding(Estimates::default), input.null_count() == input.len());
        let (mut ranking, mut to_beat) = (Vec::new(), usize::MAX);
        if input.len() == 0 || self.path.len() >= DEEPEST {
            return Ok(ranking);
        }
        for encoding in self.encodings.iter() {
            let id = encoding.id();
            let enters = if id == plain {
                !chosen
            } else {
                // Nothing with children is smaller than this.
                (to_beat > 5 * NODE_BYTES || id == constant)
                    && entrants(id)
                    && (!all_null || id == constant)
                    && !(chosen && self.path.contains(&id))
            };
            if !enters || !self.may_use(id) || self.sits_out(encoding, input) {
                continue;
            }
            let known = estimates
                .0
                .borrow()
                .iter()
                .find(|known| known.0 == [plain, id])
                .map(|known| known.1);
            input.to_beat.set(to_beat);
            self.path.push(id);
            let estimate = if known.is_some() { Ok(known) } else { encoding.estimate(input, self) };
            self.path.pop();
            match estimate? {
                Some(bytes) => {
                    estimates
                        .0
                        .borrow_mut()
                        .extend(known.is_none().then_some(([plain, id], bytes)));
                    let weight = self.weigh(encoding, input, bytes);
                    ranking.push((weight, encoding));
                    to_beat = if chosen { to_beat } else { to_beat.min(weight) };
                }
                None if chosen => ranking.push((usize::MAX, encoding)),
                None => {}
            }
        }
        Ok(ranking)
    }

    /// Whether `encoding` is a heavy one that waits for its next trial.
    fn sits_out(&self, encoding: &dyn Encoding, input: &Input) -> bool {
        let Heavy::Among(used) = self.heavy else { return false };
        self.policy.chosen.is_empty()
            && encoding.price(input, 0, self).is_some()
            && used.iter().all(|id| &**id != encoding.id())
    }

    fn encode_plainly(&mut self, input: &Input) -> Result<ArrayNode> {
        self.encode_as((self.encodings.built_in().plain_id)(input.dtype()), input)
    }

    fn encode(&mut self, encoding: &dyn Encoding, input: &Input) -> Result<Option<ArrayNode>> {
        let position = self.position;
        self.position = position.within(encoding.id());
        self.path.push(encoding.id());
        let node = encoding.encode(input, self);
        self.path.pop();
        self.position = position;
        node
    }

    /// A size with the surcharge for the time that decoding it takes: its price, or else its
    /// slowness, of which a compact file pays a third.
    fn weigh(&self, encoding: &dyn Encoding, input: &Input, bytes: usize) -> usize {
        match encoding.price(input, bytes, self).filter(|_| self.prices != Prices::Free) {
            Some(price) => bytes + price,
            None => bytes + bytes / if self.is_compact() { 300 } else { 100 } * encoding.slowness(),
        }
    }
}

fn sum(one: Option<usize>, other: Option<usize>) -> Option<usize> {
    one.into_iter().chain(other).reduce(|one, other| one + other)
}

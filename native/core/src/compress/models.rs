//! Tables learnt from one chunk of strings and tried again on the next, since training costs more
//! than compressing.

use std::any::Any;
use std::sync::Arc;

use super::Input;
use crate::column::Strings;
use crate::error::Result;
use crate::memory::Reservation;

/// A table that compresses strings.
pub(crate) trait Model: Any + Send + Sync + Sized {
    /// About how much memory one takes.
    const BYTES: usize;

    /// A model of `strings`, of which `sample` has some.
    fn train(strings: &Strings, sample: &[&[u8]]) -> Result<Self>;

    /// The bytes that the codes of `sample` take.
    fn measure(&self, sample: &[&[u8]]) -> usize;
}

/// A model, and how much it shrinks the strings at hand.
pub(crate) struct TrainedModel<M> {
    pub(crate) model: Arc<M>,
    pub(crate) ratio: f64,
}

/// A model that waits for the next chunk.
struct Kept {
    /// A [`TrainedModel`] to the strings that the model was trained on.
    fit: Box<dyn Any + Send + Sync>,
    used: bool,
    /// The chunks that it has served since, and how many it may.
    age: usize,
    lifetime: usize,
    _reservation: Reservation,
}

/// A kept model serves again while its ratio changes by at most this factor, which is about how much
/// samples of alike strings differ.
const TOLERANCE: f64 = 1.04;

/// The same factor for a small chunk. A model does far better on the few strings that it was trained
/// on than on others like them, so a worse ratio need not mean other data.
const SMALL_TOLERANCE: f64 = 1.3;

/// The most chunks that a small chunk's model serves, to keep up with a slow drift. Lifetimes double up to
/// this, so the model of a chunk in which the text changed is soon replaced.
const SMALL_LIFETIME: usize = 32;

#[derive(Default)]
pub(super) struct Models {
    /// Those of the column's last chunk, in the order of their use.
    kept: Vec<Kept>,
    /// Whether to keep a model that is larger than its chunk. Among many narrow columns, such models
    /// would outweigh the data.
    pub(super) serve_small_chunks: bool,
}

impl Models {
    /// A model for `strings`, which are those of `input`.
    pub(super) fn fit<M: Model>(
        &mut self,
        input: &Input,
        strings: &Strings,
    ) -> Result<TrainedModel<M>> {
        let is_small = strings.bytes.len() < M::BYTES;
        let is_lenient = is_small && self.serve_small_chunks;
        let (tolerance, mut lifetime) =
            if is_lenient { (SMALL_TOLERANCE, 1) } else { (TOLERANCE, usize::MAX) };
        let sample = input.string_sample(strings);
        let bytes = sample.iter().map(|string| string.len()).sum::<usize>().max(1);
        let fit = |model: Arc<M>| TrainedModel {
            ratio: model.measure(&sample) as f64 / bytes as f64,
            model,
        };
        if let Some(index) =
            self.kept.iter().position(|kept| !kept.used && kept.fit.is::<TrainedModel<M>>())
        {
            let kept = &mut self.kept[index];
            let trained =
                kept.fit.downcast_ref::<TrainedModel<M>>().expect("its type was just checked");
            let again = fit(trained.model.clone());
            let still_fits = (1.0 / tolerance..=tolerance).contains(&(again.ratio / trained.ratio));
            if still_fits && kept.age < kept.lifetime {
                (kept.used, kept.age) = (true, kept.age + 1);
                return Ok(again);
            } else if still_fits && is_lenient {
                lifetime = SMALL_LIFETIME.min(2 * kept.lifetime);
            }
        }
        let trained = fit(Arc::new(M::train(strings, &sample)?));
        if !is_small || is_lenient {
            let fit = Box::new(TrainedModel { model: trained.model.clone(), ratio: trained.ratio });
            let reservation = input.memory().reserve(M::BYTES);
            self.kept.extend(reservation.map(|_reservation| Kept {
                fit,
                used: true,
                age: 0,
                lifetime,
                _reservation,
            }));
        }
        Ok(trained)
    }

    pub(super) fn end_chunk(&mut self) {
        self.kept.retain_mut(|kept| std::mem::take(&mut kept.used));
    }
}

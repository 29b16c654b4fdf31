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
pub(crate) struct Fit<M> {
    pub(crate) model: Arc<M>,
    pub(crate) ratio: f64,
}

struct Kept {
    /// A [`Fit`] to the strings that the model was trained on.
    fit: Box<dyn Any + Send + Sync>,
    used: bool,
    _reservation: Reservation,
}

/// The models of a column's last chunk, in the order of their use.
#[derive(Default)]
pub(super) struct Models(Vec<Kept>);

impl Models {
    /// A model for `strings`, which are those of `input`.
    pub(super) fn fit<M: Model>(&mut self, input: &Input, strings: &Strings) -> Result<Fit<M>> {
        /// Samples of alike strings differ by about this much.
        const TOLERANCE: f64 = 1.04;
        let sample = input.string_sample(strings);
        let bytes = sample.iter().map(|string| string.len()).sum::<usize>().max(1);
        let fit =
            |model: Arc<M>| Fit { ratio: model.measure(&sample) as f64 / bytes as f64, model };
        if let Some(index) = self.0.iter().position(|kept| !kept.used && kept.fit.is::<Fit<M>>()) {
            let kept = &mut self.0[index];
            let trained = kept.fit.downcast_ref::<Fit<M>>().expect("its type was just checked");
            let again = fit(trained.model.clone());
            if (1.0 / TOLERANCE..=TOLERANCE).contains(&(again.ratio / trained.ratio)) {
                kept.used = true;
                return Ok(again);
            }
        }
        let trained = fit(Arc::new(M::train(strings, &sample)?));
        // Among many narrow chunks, the models would outweigh the data.
        if strings.bytes.len() >= M::BYTES {
            let fit = Box::new(Fit { model: trained.model.clone(), ratio: trained.ratio });
            let reservation = input.memory().reserve(M::BYTES);
            self.0.extend(reservation.map(|_reservation| Kept { fit, used: true, _reservation }));
        }
        Ok(trained)
    }

    pub(super) fn end_chunk(&mut self) {
        self.0.retain_mut(|kept| std::mem::take(&mut kept.used));
    }
}

//! The rows of least cost among many.

/// A row, and the bounds of its cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) row: u64,
    pub(crate) least: f32,
    most: f32,
}

/// Keeps the `k` best rows. It collects twice as many before it chooses, so a row costs constant time.
pub(crate) struct Best {
    k: usize,
    /// Whether costs are in doubt, so that every row that could be among the best is kept.
    keeps_contenders: bool,
    kept: Vec<Candidate>,
    /// `k` rows are known to cost no more than this.
    bound: f32,
    choose_at: usize,
}

impl Best {
    pub(crate) fn new(k: usize, keeps_contenders: bool) -> Self {
        Self { k, keeps_contenders, kept: Vec::new(), bound: f32::INFINITY, choose_at: 0 }
    }

    /// Offers a row whose cost may be wrong by `doubt`. A cost of NaN is none at all.
    #[inline]
    pub(crate) fn offer(&mut self, row: u64, cost: f32, doubt: f32) {
        let (least, most) = match self.keeps_contenders {
            // Adding zero makes the two zeros one.
            false => (cost + 0.0, cost + 0.0),
            true if (cost.abs() + doubt).is_finite() => (cost - doubt, cost + doubt),
            true => (f32::NEG_INFINITY, f32::INFINITY),
        };
        if least <= self.bound && self.k > 0 {
            self.kept.push(Candidate { row, least, most });
            if self.kept.len() >= self.choose_at {
                self.choose();
            }
        }
    }

    /// The rows that are left, the best first.
    pub(crate) fn finish(mut self) -> Vec<Candidate> {
        self.choose();
        self.kept.sort_unstable_by(order);
        self.kept
    }

    fn choose(&mut self) {
        if self.kept.len() > self.k {
            let bound = self.kept.select_nth_unstable_by(self.k - 1, order).1.most;
            if self.keeps_contenders {
                self.kept.retain(|candidate| candidate.least <= bound);
            } else {
                self.kept.truncate(self.k);
            }
            self.bound = bound;
        }
        self.choose_at = 2 * self.kept.len();
    }
}

fn order(left: &Candidate, right: &Candidate) -> std::cmp::Ordering {
    left.most.total_cmp(&right.most).then(left.row.cmp(&right.row))
}

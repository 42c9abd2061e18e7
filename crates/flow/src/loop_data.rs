//! What is stored of a loop.

use super::Histogram;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Histograms {
    pub trips: Histogram,
    pub iterations: Histogram,
}

/// What does not follow from the counts of blocks and edges.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct LoopData {
    pub histograms: Option<Histograms>,
    pub instructions: Option<u32>,
    pub unroll: Option<u32>,
}

impl LoopData {
    pub fn is_empty(&self) -> bool {
        self.histograms.as_ref().is_none_or(|histograms| histograms.trips.iter().next().is_none())
    }

    /// `ran` says whether the loop ran in this profile, and in the other.
    pub fn merge(&mut self, other: &Self, ran: [bool; 2]) {
        match (&mut self.histograms, &other.histograms) {
            (Some(own), Some(more)) => {
                own.trips.merge(&more.trips);
                own.iterations.merge(&more.iterations);
            }
            (own @ None, more) if !ran[0] => own.clone_from(more),
            (own, None) if ran[1] => *own = None,
            _ => {}
        }
        (self.instructions, self.unroll) = (self.instructions.or(other.instructions), self.unroll.or(other.unroll));
    }
}

//! Guesses the next chunks from the steps between the last ones.

use std::collections::VecDeque;

const LONGEST_PERIOD: usize = 32;

/// The last chunks of a walk through one dataset.
#[derive(Clone, Default)]
pub struct Trail {
    last: Option<u64>,
    /// The newest first.
    steps: VecDeque<u64>,
}

impl Trail {
    pub fn push(&mut self, chunk: u64) {
        if let Some(last) = self.last.replace(chunk).filter(|&last| last != chunk) {
            self.steps.push_front(chunk.wrapping_sub(last));
            self.steps.truncate(2 * LONGEST_PERIOD);
        }
    }

    /// The period that explains most of the last steps, if they have been made twice.
    fn period(&self) -> Option<usize> {
        let mut best = None;
        for period in 1..=self.steps.len() / 2 {
            let repeated = self.steps.iter().zip(self.steps.range(period..)).take_while(|(a, b)| a == b).count();
            if repeated >= period && best.is_none_or(|(most, _)| repeated + period > most) {
                best = Some((repeated + period, period));
            }
            if repeated + period == self.steps.len() {
                break;
            }
        }
        best.map(|(_, period)| period)
    }

    /// They may lie outside the dataset.
    pub fn continuation(&self) -> impl Iterator<Item = u64> {
        let steps = self.steps.range(..self.period().unwrap_or(0)).rev().cycle();
        steps.scan(self.last.unwrap_or(0), |chunk, &step| {
            *chunk = chunk.wrapping_add(step);
            Some(*chunk)
        })
    }
}

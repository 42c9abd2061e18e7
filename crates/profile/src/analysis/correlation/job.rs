//! One request for correlations, with its series found.

use super::series::{CorrelationOptions, Source};
use crate::Trial;

pub(super) struct Job<'a> {
    pub trial: &'a Trial,
    pub options: &'a CorrelationOptions,
    pub sources: Vec<Source<'a>>,
    pub top: usize,
}

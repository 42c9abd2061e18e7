//! A replay and a tuning in each form.

use super::json::{file_value, prediction_value, replay_json, tuning_json};
use super::replay_text::replay_text;
use super::{Form, Render, records, tuning_text};
use proftune_base::memory;
use proftune_hdf5::{Replay, Tuning};

/// Its text has one width. Its CSV lists the files.
impl Render for Replay {
    fn render(&self, form: Form) -> String {
        let columns = ["path", "rank", "accesses", "misses", "reloads", "writes", "bytes_read", "self_check"];
        memory::claim(
            self.files.iter().map(|file| 4096 + 512 * (file.by_kind.len() + file.timeline.len())).sum::<usize>()
                + 2048 * self.datasets.len(),
        );
        match form {
            Form::Text(_) => replay_text(self),
            Form::Json => replay_json(self),
            Form::Csv => records::csv(&columns, self.files.iter().map(file_value)),
        }
    }
}

/// Its text has one width. Its CSV lists the frontier.
impl Render for Tuning {
    fn render(&self, form: Form) -> String {
        let columns = ["resident_bytes", "seconds", "misses", "reads", "writes", "bytes_read", "settings"];
        match form {
            Form::Text(_) => tuning_text(self, None),
            Form::Json => tuning_json(self),
            Form::Csv => records::csv(&columns, self.frontier.iter().map(prediction_value)),
        }
    }
}

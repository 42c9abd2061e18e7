//! Results as text for people and as JSON for scripts. The command and the C ABI both print through these.

mod json;
mod replay_text;
mod table;
mod tuning_text;

pub use json::{config_json, replay_json, tuning_json};
pub use replay_text::replay_text;
pub use tuning_text::tuning_text;

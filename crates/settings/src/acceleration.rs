//! The settings of the accelerator.

use crate::setting::Scope;
use crate::settings::Settings;
use crate::value::Value;

/// The parts of the accelerator to use. A number that is left out is chosen to suit the machine.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Acceleration {
    /// Only these codecs can run on other threads.
    pub fast_codecs: bool,
    /// The calling thread counts as one.
    pub threads: Option<usize>,
    /// Whether to decode what later calls are likely to ask for.
    pub read_ahead: bool,
    /// The bound of the cache of decoded chunks.
    pub cache_bytes: Option<usize>,
}

impl Settings {
    /// These, with the accelerator turned on. On empty settings, that is what `proftune run` uses by default.
    pub fn accelerated(self) -> Settings {
        self.with("accelerate", Some(Value::Flag(true)))
    }

    /// Whether they turn the accelerator on. Any of its settings does, unless `accelerate` is false.
    pub fn accelerates(&self) -> bool {
        self.acceleration(false).is_some()
    }

    /// `is_linked` says that the program asks for the accelerator itself.
    #[doc(hidden)]
    pub fn acceleration(&self, is_linked: bool) -> Option<Acceleration> {
        let is_named = self.entries().any(|(setting, _)| setting.scope == Scope::Process);
        self.flag("accelerate").unwrap_or(is_named || is_linked).then(|| Acceleration {
            fast_codecs: self.flag("fast_codecs").unwrap_or(true),
            threads: self.count("codec_threads").filter(|&threads| threads > 0).map(|threads| threads as usize),
            read_ahead: self.flag("read_ahead").unwrap_or(true),
            cache_bytes: self.count("decoded_cache_size").map(|bytes| bytes as usize),
        })
    }

    #[doc(hidden)]
    pub fn with_decoded_cache_size(self, bytes: Option<u64>) -> Settings {
        self.with("decoded_cache_size", bytes.map(|bytes| Value::Integer(bytes.into())))
    }

    /// Those that are HDF5's own.
    #[doc(hidden)]
    pub fn without_acceleration(mut self) -> Settings {
        self.values.retain(|setting, _| setting.scope != Scope::Process);
        self
    }
}

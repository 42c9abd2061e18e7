//! The verdicts of `H5Pset_mdc_config`, with reasons.

use crate::layout::*;
use crate::setting::Setting;
use crate::value::{Kind, Value};
use std::fmt;

#[doc(hidden)]
pub const SMALLEST_SIZE: usize = 1 << 10;
#[doc(hidden)]
pub const LARGEST_SIZE: usize = 128 << 20;

/// A value that HDF5 refuses.
#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    field: &'static str,
    value: String,
    accepted: String,
    related: Option<&'static str>,
}

impl Violation {
    /// The name of the field that is refused.
    pub fn field(&self) -> &'static str {
        self.field
    }

    /// The other field that the verdict depends on, if any.
    pub fn related_field(&self) -> Option<&'static str> {
        self.related
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}, but HDF5 accepts {}", self.field, self.value, self.accepted)
    }
}

impl std::error::Error for Violation {}

/// A size in the largest unit that states it exactly.
pub fn exact_size(bytes: i128) -> Option<String> {
    let (shift, unit) = [(20, "MiB"), (10, "KiB")].into_iter().find(|(shift, _)| bytes % (1 << shift) == 0)?;
    (bytes != 0).then(|| format!("{} {unit}", bytes >> shift))
}

/// Comparisons are written as HDF5 writes them, so that NaN passes here as it does there.
fn outside(value: f64, least: f64, most: f64) -> bool {
    value < least || value > most
}

impl CacheConfig {
    /// Judges this configuration as `H5Pset_mdc_config` does, and names the first field at fault.
    pub fn validate(&self) -> Result<(), Violation> {
        self.refuse(self.version != 1, "version", "only 1")?;
        for field in Setting::fields() {
            if let Kind::Mode(_, names) = field.kind
                && field.read(self).is_some_and(|value| field.kind.mode_name(&value).is_none())
            {
                let choices: Vec<_> = names.iter().enumerate().map(|(n, name)| format!("{name} ({n})")).collect();
                self.refuse(true, field.name, &format!("only {}", choices.join(", ")))?;
            }
        }
        self.validate_general()?;
        self.validate_growth()?;
        self.validate_shrinking()
    }

    fn validate_general(&self) -> Result<(), Violation> {
        let bad_name = self.trace_file_name[0] == 0 || !self.trace_file_name.contains(&0);
        let tracing = self.open_trace_file.get();
        self.conflict(tracing && bad_name, "trace_file_name", "1 to 1024 bytes while", "open_trace_file")?;
        let modes =
            [("incr_mode", self.incr_mode), ("flash_incr_mode", self.flash_incr_mode), ("decr_mode", self.decr_mode)];
        for (name, mode) in modes {
            let accepted = "false only with incr_mode, flash_incr_mode and decr_mode off, and";
            self.conflict(!self.evictions_enabled.get() && mode != 0, "evictions_enabled", accepted, name)?;
        }
        let dirty_bytes_ok = (512..=32 << 20).contains(&self.dirty_bytes_threshold);
        self.refuse(!dirty_bytes_ok, "dirty_bytes_threshold", "512 bytes to 32 MiB (33554432)")?;
        self.refuse(self.max_size > LARGEST_SIZE, "max_size", "min_size to 128 MiB (134217728)")?;
        self.refuse(self.min_size < SMALLEST_SIZE, "min_size", "1 KiB (1024) to max_size")?;
        self.conflict(self.min_size > self.max_size, "max_size", "min_size to 128 MiB, and", "min_size")?;
        for (beyond, bound) in
            [(self.initial_size < self.min_size, "min_size"), (self.initial_size > self.max_size, "max_size")]
        {
            self.conflict(self.set_initial_size.get() && beyond, "initial_size", "min_size to max_size, and", bound)?;
        }
        self.refuse(outside(self.min_clean_fraction, 0.0, 1.0), "min_clean_fraction", "0 to 1")?;
        self.refuse(!(100..=1_000_000).contains(&self.epoch_length), "epoch_length", "100 to 1000000")
    }

    fn validate_growth(&self) -> Result<(), Violation> {
        if self.incr_mode == INCR_THRESHOLD {
            let lower = self.lower_hr_threshold;
            self.conflict(outside(lower, 0.0, 1.0), "lower_hr_threshold", "0 to 1 while", "incr_mode")?;
            self.conflict(self.increment < 1.0, "increment", "1 or more while", "incr_mode")?;
        }
        if self.flash_incr_mode == FLASH_INCR_ADD_SPACE {
            let (multiple, threshold) = (self.flash_multiple, self.flash_threshold);
            self.conflict(outside(multiple, 0.1, 10.0), "flash_multiple", "0.1 to 10 while", "flash_incr_mode")?;
            self.conflict(outside(threshold, 0.1, 1.0), "flash_threshold", "0.1 to 1 while", "flash_incr_mode")?;
        }
        Ok(())
    }

    fn validate_shrinking(&self) -> Result<(), Violation> {
        let upper = self.upper_hr_threshold;
        if self.decr_mode == DECR_THRESHOLD {
            self.conflict(upper > 1.0, "upper_hr_threshold", "at most 1 while", "decr_mode")?;
            self.conflict(outside(self.decrement, 0.0, 1.0), "decrement", "0 to 1 while", "decr_mode")?;
        }
        if matches!(self.decr_mode, DECR_AGE_OUT | DECR_AGE_OUT_WITH_THRESHOLD) {
            let bad_epochs = !(1..=10).contains(&self.epochs_before_eviction);
            self.conflict(bad_epochs, "epochs_before_eviction", "1 to 10 while", "decr_mode")?;
            let bad_reserve = self.apply_empty_reserve.get() && outside(self.empty_reserve, 0.0, 1.0);
            self.conflict(bad_reserve, "empty_reserve", "0 to 1 while", "apply_empty_reserve")?;
        }
        if self.decr_mode == DECR_AGE_OUT_WITH_THRESHOLD {
            self.conflict(outside(upper, 0.0, 1.0), "upper_hr_threshold", "0 to 1 while", "decr_mode")?;
        }
        let both =
            self.incr_mode == INCR_THRESHOLD && matches!(self.decr_mode, DECR_THRESHOLD | DECR_AGE_OUT_WITH_THRESHOLD);
        let crossed = both && self.lower_hr_threshold >= upper;
        self.conflict(crossed, "lower_hr_threshold", "only less than upper_hr_threshold, and", "upper_hr_threshold")
    }

    fn refuse(&self, refused: bool, field: &'static str, accepted: &str) -> Result<(), Violation> {
        if !refused {
            return Ok(());
        }
        Err(Violation { field, value: self.describe(field), accepted: accepted.into(), related: None })
    }

    fn conflict(
        &self,
        refused: bool,
        field: &'static str,
        accepted: &str,
        other: &'static str,
    ) -> Result<(), Violation> {
        self.refuse(refused, field, accepted).map_err(|violation| Violation {
            accepted: format!("{accepted} {other} is {}", self.describe(other)),
            related: Some(other),
            ..violation
        })
    }

    fn describe(&self, name: &str) -> String {
        let Some((field, value)) = Setting::named(name).and_then(|field| Some((field, field.read(self)?))) else {
            return String::new();
        };
        if let Some(mode) = field.kind.mode_name(&value) {
            return mode.into();
        }
        match value {
            Value::Flag(set) => set.to_string(),
            Value::Real(real) => format!("{real:?}"),
            Value::Bytes(bytes) => format!("{} bytes long", bytes.len()),
            Value::Integer(number) => match exact_size(number).filter(|_| field.kind == Kind::Size) {
                Some(size) => format!("{size} ({number})"),
                None => number.to_string(),
            },
        }
    }
}

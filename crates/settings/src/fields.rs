//! The struct's fields by name, for code that treats them all alike. Shared with the recorder.

use super::layout::{CacheConfig, Flag};
use std::ffi::{c_char, c_int, c_long};

/// What a field means, which decides how it is read and shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Count,
    Size,
    Real,
    Path,
    /// An enumeration: the prefix of HDF5's constants, and the names of the values from 0 up.
    Mode(&'static str, &'static [&'static str]),
}

#[derive(Clone, Debug)]
pub enum Value {
    Flag(bool),
    Integer(i128),
    Real(f64),
    Bytes(Vec<u8>),
}

/// Reals compare by their bits, so that every configuration equals itself.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Value::Flag(a), Value::Flag(b)) => a == b,
            (Value::Integer(a), Value::Integer(b)) => a == b,
            (Value::Real(a), Value::Real(b)) => a.to_bits() == b.to_bits(),
            (Value::Bytes(a), Value::Bytes(b)) => a == b,
            _ => false,
        }
    }
}

pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub get: fn(&CacheConfig) -> Value,
    /// Gives `None`, and changes nothing, for a value that the field's C type cannot hold.
    pub set: fn(&mut CacheConfig, &Value) -> Option<()>,
}

trait Stored: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Option<Self>;
}

impl Stored for Flag {
    fn to_value(&self) -> Value {
        Value::Flag(self.get())
    }
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Flag(set) = *value { Some(set.into()) } else { None }
    }
}

impl Stored for f64 {
    fn to_value(&self) -> Value {
        Value::Real(*self)
    }
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Real(real) = *value { Some(real) } else { None }
    }
}

impl Stored for [c_char; 1025] {
    fn to_value(&self) -> Value {
        Value::Bytes(self.iter().take_while(|&&c| c != 0).map(|&c| c.to_ne_bytes()[0]).collect())
    }
    fn from_value(value: &Value) -> Option<Self> {
        let Value::Bytes(bytes) = value else { return None };
        let mut name = [0; 1025];
        for (slot, &byte) in name.get_mut(..bytes.len())?.iter_mut().zip(bytes) {
            *slot = c_char::from_ne_bytes([byte]);
        }
        Some(name)
    }
}

macro_rules! stored_integers {
    ($($integer:ty),*) => {$(
        impl Stored for $integer {
            fn to_value(&self) -> Value {
                Value::Integer(*self as i128)
            }
            fn from_value(value: &Value) -> Option<Self> {
                if let Value::Integer(integer) = *value { integer.try_into().ok() } else { None }
            }
        }
    )*};
}
stored_integers!(c_int, c_long, usize);

macro_rules! fields {
    ($($name:ident: $kind:expr,)*) => {
        /// In the struct's order, which stored formats rely on.
        pub static FIELDS: [Field; 30] = [$(Field {
            name: stringify!($name),
            kind: $kind,
            get: |config| config.$name.to_value(),
            set: |config, value| Stored::from_value(value).map(|stored| config.$name = stored),
        }),*];
    };
}
fields! {
    version: Kind::Count,
    rpt_fcn_enabled: Kind::Flag,
    open_trace_file: Kind::Flag,
    close_trace_file: Kind::Flag,
    trace_file_name: Kind::Path,
    evictions_enabled: Kind::Flag,
    set_initial_size: Kind::Flag,
    initial_size: Kind::Size,
    min_clean_fraction: Kind::Real,
    max_size: Kind::Size,
    min_size: Kind::Size,
    epoch_length: Kind::Count,
    incr_mode: Kind::Mode("H5C_incr__", &["off", "threshold"]),
    lower_hr_threshold: Kind::Real,
    increment: Kind::Real,
    apply_max_increment: Kind::Flag,
    max_increment: Kind::Size,
    flash_incr_mode: Kind::Mode("H5C_flash_incr__", &["off", "add_space"]),
    flash_multiple: Kind::Real,
    flash_threshold: Kind::Real,
    decr_mode: Kind::Mode("H5C_decr__", &["off", "threshold", "age_out", "age_out_with_threshold"]),
    upper_hr_threshold: Kind::Real,
    decrement: Kind::Real,
    apply_max_decrement: Kind::Flag,
    max_decrement: Kind::Size,
    epochs_before_eviction: Kind::Count,
    apply_empty_reserve: Kind::Flag,
    empty_reserve: Kind::Real,
    dirty_bytes_threshold: Kind::Size,
    metadata_write_strategy: Kind::Mode("H5AC_METADATA_WRITE_STRATEGY__", &["process_0_only", "distributed"]),
}

impl Field {
    pub fn index_of(name: &str) -> Option<usize> {
        FIELDS.iter().position(|field| field.name == name)
    }
}

impl Kind {
    /// The name of a mode's value, if this is a mode and the value is in range.
    pub fn mode_name(self, value: &Value) -> Option<&'static str> {
        let (Kind::Mode(_, names), Value::Integer(number)) = (self, value) else { return None };
        names.get(usize::try_from(*number).ok()?).copied()
    }
}

impl PartialEq for CacheConfig {
    fn eq(&self, other: &Self) -> bool {
        FIELDS.iter().all(|field| (field.get)(self) == (field.get)(other))
    }
}

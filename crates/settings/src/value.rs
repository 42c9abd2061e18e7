//! The types and values of settings.

use super::layout::Flag;
use std::ffi::{c_char, c_int, c_long};

/// What a setting means, which decides how it is read and shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Count,
    Size,
    Real,
    Path,
    /// A length for each dimension, as text.
    Shape,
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

/// A type of the struct's fields.
pub(crate) trait Stored: Sized {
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

impl Kind {
    /// The name of a mode's value, if this is a mode and the value is in range.
    pub fn mode_name(self, value: &Value) -> Option<&'static str> {
        let (Kind::Mode(_, names), Value::Integer(number)) = (self, value) else { return None };
        names.get(usize::try_from(*number).ok()?).copied()
    }
}

//! What a row of the table says about a setting.

use crate::layout::CacheConfig;
use crate::storage::lengths_in;
use crate::value::{Kind, Value};
use std::cmp::Ordering;
use std::ffi::{CStr, c_uint};

pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    /// It takes numbers from 0 up to this.
    pub most: Option<u64>,
    pub scope: Scope,
    pub call: Call,
    pub risk: Risk,
}

/// The smallest thing that a setting can be given for.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Scope {
    Process,
    File,
    Dataset,
}

/// How a setting reaches HDF5.
pub enum Call {
    /// It is a field of the struct that `H5Pset_mdc_config` takes.
    CacheConfig {
        get: fn(&CacheConfig) -> Value,
        /// Gives `None`, and changes nothing, for a value that the field's C type cannot hold.
        set: fn(&mut CacheConfig, &Value) -> Option<()>,
    },
    /// It is the argument of its name to `H5Pset_cache` and `H5Pset_chunk_cache`.
    ChunkCache,
    /// It has a function that takes a file access list and the value: a `bool`, `unsigned`, `size_t` or `double`.
    Setter {
        function: &'static str,
        /// Where the function stores the value. With this name, `H5Pset` applies any such setting by the same code.
        property: &'static CStr,
        /// The method of h5py's file access list.
        h5py: Option<&'static str>,
    },
    /// It is the accelerator's, which no call of HDF5 can stand in for.
    Accelerator,
    /// No access list holds it, so only the preload applies it.
    Preload,
}

/// What can go wrong in applying a value that is in range.
#[derive(Clone, Copy, PartialEq)]
pub enum Risk {
    None,
    /// Some builds and modes of HDF5 refuse it. Code goes on without it then, and never sets its property directly.
    NotInEveryBuild,
    /// It can overwrite what another process writes to the same file, so the preload leaves it out where file locking
    /// does not keep such processes away.
    OtherWriters,
    /// It changes how the files that the program writes are laid out, so it is recommended only on request.
    ChangesOutput,
}

impl Setting {
    pub fn is_field(&self) -> bool {
        matches!(self.call, Call::CacheConfig { .. })
    }

    /// Its value in `config`, if it is a field.
    pub fn read(&self, config: &CacheConfig) -> Option<Value> {
        if let Call::CacheConfig { get, .. } = self.call { Some(get(config)) } else { None }
    }

    /// Gives `None`, and changes nothing, unless it is a field that can hold the value.
    pub fn write(&self, config: &mut CacheConfig, value: &Value) -> Option<()> {
        if let Call::CacheConfig { set, .. } = self.call { set(config, value) } else { None }
    }

    /// Whether the value is of its type, and in its range.
    pub fn accepts(&self, value: &Value) -> bool {
        let most = self.most.unwrap_or(u64::MAX);
        match (self.kind, value) {
            _ if self.is_field() => self.write(&mut CacheConfig::default(), value).is_some(),
            (Kind::Flag, Value::Flag(_)) => true,
            (Kind::Count | Kind::Size, Value::Integer(number)) => (0..=most.into()).contains(number),
            (Kind::Mode(..), _) => self.kind.mode_name(value).is_some(),
            (Kind::Shape, Value::Bytes(text)) => lengths_in(text).is_some(),
            (Kind::Real, Value::Real(real)) => (0.0..=most as f64).contains(real),
            _ => false,
        }
    }

    /// The name and bytes that `H5Pset` takes for this value, if it may be applied that way.
    pub fn property(&self, value: &Value) -> Option<(&'static CStr, Vec<u8>)> {
        let (Call::Setter { property, .. }, Risk::None | Risk::OtherWriters) = (&self.call, self.risk) else {
            return None;
        };
        let bytes = match *value {
            Value::Flag(set) => vec![set.into()],
            Value::Integer(bytes) if self.kind == Kind::Size => usize::try_from(bytes).ok()?.to_ne_bytes().into(),
            Value::Integer(count) => c_uint::try_from(count).ok()?.to_ne_bytes().into(),
            Value::Real(real) => real.to_ne_bytes().into(),
            Value::Bytes(_) => return None,
        };
        Some((property, bytes))
    }
}

/// Rows are told apart, and ordered, by their place in the table.
impl Ord for Setting {
    fn cmp(&self, other: &Self) -> Ordering {
        std::ptr::from_ref(self).cmp(&std::ptr::from_ref(other))
    }
}

impl PartialOrd for Setting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Setting {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Setting {}

impl std::fmt::Debug for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

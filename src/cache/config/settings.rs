//! A subset of the fields. Shared with the recorder.

use super::fields::{FIELDS, Field, Value};
use super::layout::CacheConfig;
use super::validate::Violation;

/// What the tuner recommends and a configuration file holds: values for some of the fields.
///
/// A field left out keeps the value that the program would have had.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// One bit for each of `FIELDS`.
    pub(crate) given: u32,
    pub(crate) values: CacheConfig,
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.given == other.given && self.entries().all(|(field, value)| value == (field.get)(&other.values))
    }
}

impl Settings {
    /// Settings that give all 30 fields.
    pub fn whole(config: &CacheConfig) -> Self {
        Settings { given: (1 << FIELDS.len()) - 1, values: config.clone() }
    }

    /// The fields in which `config` differs from `base`.
    pub fn difference(config: &CacheConfig, base: &CacheConfig) -> Self {
        let differs = FIELDS.iter().map(|field| (field.get)(config) != (field.get)(base));
        Settings { given: differs.rev().fold(0, |bits, bit| bits << 1 | u32::from(bit)), values: config.clone() }
    }

    /// Whether these settings leave every field alone.
    pub fn is_empty(&self) -> bool {
        self.given == 0
    }

    /// `base` with these settings laid over it, unless HDF5 would refuse the result.
    pub fn applied_to(&self, base: &CacheConfig) -> Result<CacheConfig, Violation> {
        let config = self.laid_over(base);
        config.validate().map(|()| config)
    }

    pub(crate) fn laid_over(&self, base: &CacheConfig) -> CacheConfig {
        let mut config = base.clone();
        for (field, value) in self.entries() {
            (field.set)(&mut config, &value);
        }
        config
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'static Field, Value)> + '_ {
        let given = FIELDS.iter().enumerate().filter(|(index, _)| self.given >> index & 1 == 1);
        given.map(|(_, field)| (field, (field.get)(&self.values)))
    }
}

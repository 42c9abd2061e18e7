//! The keys of a configuration file: the struct's fields, and beside them evict-on-close and the chunk cache's.

use super::fields::{FIELDS, Field, Kind, Value};
use super::{ChunkSettings, Settings};

/// HDF5 allocates the slots at each open of a dataset, which fails if it cannot.
const MOST_SLOTS: u64 = 50_000_000;
const MOST_BYTES: u64 = 1 << 40;

#[derive(Clone, Copy)]
pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
}

const OTHERS: [Key; 4] = [
    Key { name: "evict_on_close", kind: Kind::Flag },
    Key { name: "rdcc_nbytes", kind: Kind::Size },
    Key { name: "rdcc_nslots", kind: Kind::Count },
    Key { name: "rdcc_w0", kind: Kind::Real },
];

impl Key {
    pub fn all() -> impl Iterator<Item = Key> {
        FIELDS.iter().map(Key::from).chain(OTHERS)
    }
}

impl From<&Field> for Key {
    fn from(field: &Field) -> Self {
        Key { name: field.name, kind: field.kind }
    }
}

/// What a key accepts, where that is less than its kind does.
pub fn range_of(name: &str) -> Option<&'static str> {
    match name {
        "rdcc_nbytes" => Some("a size of up to 1 TiB, such as \"16MiB\""),
        "rdcc_nslots" => Some("a whole number from 0 to 50,000,000"),
        "rdcc_w0" => Some("a number from 0 to 1"),
        _ => None,
    }
}

impl Settings {
    /// Those beside the struct's fields.
    pub(crate) fn other_entries(&self) -> impl Iterator<Item = (Key, Value)> {
        let ChunkSettings { nbytes, nslots, w0 } = self.chunks;
        let [nbytes, nslots] = [nbytes, nslots].map(|count| count.map(|count| Value::Integer(count.into())));
        let values = [self.evict_on_close.map(Value::Flag), nbytes, nslots, w0.map(Value::Real)];
        OTHERS.into_iter().zip(values).filter_map(|(key, value)| Some((key, value?)))
    }

    #[doc(hidden)]
    pub fn all_entries(&self) -> impl Iterator<Item = (Key, Value)> {
        self.entries().map(|(field, value)| (field.into(), value)).chain(self.other_entries())
    }

    /// Gives `None`, and changes nothing, for a value that the key cannot hold.
    pub(super) fn set(&mut self, name: &str, value: &Value) -> Option<()> {
        let up_to = |number: i128, most: u64| u64::try_from(number).ok().filter(|&number| number <= most);
        match (name, value) {
            ("evict_on_close", &Value::Flag(set)) => self.evict_on_close = Some(set),
            ("rdcc_nbytes", &Value::Integer(bytes)) => self.chunks.nbytes = Some(up_to(bytes, MOST_BYTES)?),
            ("rdcc_nslots", &Value::Integer(slots)) => self.chunks.nslots = Some(up_to(slots, MOST_SLOTS)?),
            ("rdcc_w0", &Value::Real(w0)) => self.chunks.w0 = Some((0.0..=1.0).contains(&w0).then_some(w0.abs())?),
            _ => {
                let index = Field::index_of(name)?;
                (FIELDS[index].set)(&mut self.values, value)?;
                self.given |= 1 << index;
            }
        }
        Some(())
    }

    /// All 30 fields as `config` has them, with whatever else these give.
    pub fn with_all_fields(&self, config: &super::CacheConfig) -> Settings {
        let Settings { given, values, .. } = Settings::whole(config);
        Settings { given, values, ..self.clone() }
    }
}

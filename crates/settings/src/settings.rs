//! Values for some of the settings.

use crate::chunk_cache::ChunkSettings;
use crate::layout::CacheConfig;
use crate::setting::{Call, Setting};
use crate::validate::Violation;
use crate::value::Value;
use std::collections::BTreeMap;
use std::ffi::CStr;

/// What the tuner recommends and a configuration file holds: values for some of HDF5's settings, and sections of the
/// same for some files and datasets.
///
/// A setting left out keeps the value that the program would have had.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub(crate) values: BTreeMap<&'static Setting, Value>,
    /// For files, each after its pattern. They may have sections for datasets, but none for files.
    #[doc(hidden)]
    pub sections: Vec<(String, Settings)>,
    /// For datasets, each after its pattern. They have no sections.
    #[doc(hidden)]
    pub datasets: Vec<(String, Settings)>,
}

impl Settings {
    /// Settings that give all 30 fields.
    pub fn whole(config: &CacheConfig) -> Self {
        Settings::default().with_all_fields(config)
    }

    /// All 30 fields as `config` has them, with whatever else these give.
    pub fn with_all_fields(&self, config: &CacheConfig) -> Settings {
        let mut settings = self.clone();
        settings.values.extend(Setting::fields().filter_map(|field| Some((field, field.read(config)?))));
        settings
    }

    /// The fields in which `config` differs from `base`.
    pub fn difference(config: &CacheConfig, base: &CacheConfig) -> Self {
        let mut settings = Settings::whole(config);
        settings.values.retain(|field, value| field.read(base).as_ref() != Some(value));
        settings
    }

    /// Whether these leave every setting alone.
    pub fn is_empty(&self) -> bool {
        self.field_count() == 0
    }

    #[doc(hidden)]
    pub fn field_count(&self) -> usize {
        self.parts().map(|part| part.values.len()).sum()
    }

    /// These, and each of their sections at any depth.
    #[doc(hidden)]
    pub fn parts(&self) -> impl Iterator<Item = &Settings> {
        let for_files = [self].into_iter().chain(self.sections.iter().map(|(_, section)| section));
        for_files.flat_map(|part| [part].into_iter().chain(part.datasets.iter().map(|(_, section)| section)))
    }

    /// In the table's order. Sections are not looked at.
    #[doc(hidden)]
    pub fn entries(&self) -> impl Iterator<Item = (&'static Setting, &Value)> {
        self.values.iter().map(|(&setting, value)| (setting, value))
    }

    #[doc(hidden)]
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.entries().find(|(setting, _)| setting.name == name).map(|(_, value)| value)
    }

    /// Gives `None`, and changes nothing, for a value that the setting does not accept.
    #[doc(hidden)]
    pub fn insert(&mut self, setting: &'static Setting, value: Value) -> Option<()> {
        setting.accepts(&value).then(|| _ = self.values.insert(setting, value))
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        if let Some(&Value::Flag(set)) = self.value(name) { Some(set) } else { None }
    }

    pub(crate) fn count(&self, name: &str) -> Option<u64> {
        if let Some(&Value::Integer(count)) = self.value(name) { Some(count as u64) } else { None }
    }

    pub(crate) fn with(mut self, name: &str, value: Option<Value>) -> Self {
        self.values.retain(|setting, _| setting.name != name);
        self.values.extend(Setting::named(name).zip(value));
        self
    }

    /// Whether an object's entries leave the metadata cache when it is closed, if these say. Sections are not looked at.
    pub fn evict_on_close(&self) -> Option<bool> {
        self.flag("evict_on_close")
    }

    #[doc(hidden)]
    pub fn with_evict_on_close(self, evicts: Option<bool>) -> Self {
        self.with("evict_on_close", evicts.map(Value::Flag))
    }

    /// Whether they turn evict-on-close on for any file.
    #[doc(hidden)]
    pub fn evicts_any_file(&self) -> bool {
        self.parts().any(|part| part.evict_on_close() == Some(true))
    }

    /// What these say of the chunk cache. Sections are not looked at.
    pub fn chunk_cache(&self) -> ChunkSettings {
        let w0 = if let Some(&Value::Real(w0)) = self.value("rdcc_w0") { Some(w0.abs()) } else { None };
        ChunkSettings { nbytes: self.count("rdcc_nbytes"), nslots: self.count("rdcc_nslots"), w0 }
    }

    #[doc(hidden)]
    pub fn with_chunk_cache(self, ChunkSettings { nbytes, nslots, w0 }: ChunkSettings) -> Self {
        let [nbytes, nslots] = [nbytes, nslots].map(|count| count.map(|count| Value::Integer(count.into())));
        self.with("rdcc_nbytes", nbytes).with("rdcc_nslots", nslots).with("rdcc_w0", w0.map(Value::Real))
    }

    #[doc(hidden)]
    pub fn sets_chunk_cache(&self) -> bool {
        self.parts().flat_map(Settings::entries).any(|(setting, _)| matches!(setting.call, Call::ChunkCache))
    }

    /// The settings that have a function to themselves, such as `H5Pset_sieve_buf_size`, as the names and bytes that
    /// `H5Pset` takes. Evict-on-close is not among them. Sections are not looked at.
    pub fn properties(&self) -> impl Iterator<Item = (&'static CStr, Vec<u8>)> {
        self.entries().filter_map(|(setting, value)| setting.property(value))
    }

    /// `base` with these settings laid over it, unless HDF5 would refuse the result. Sections are not looked at.
    pub fn applied_to(&self, base: &CacheConfig) -> Result<CacheConfig, Violation> {
        let config = self.laid_over(base);
        config.validate().map(|()| config)
    }

    #[doc(hidden)]
    pub fn laid_over(&self, base: &CacheConfig) -> CacheConfig {
        let mut config = base.clone();
        self.entries().for_each(|(setting, value)| _ = setting.write(&mut config, value));
        config
    }

    /// Checks that HDF5 accepts these, and each section, over its default configuration.
    pub fn validate(&self) -> Result<(), Violation> {
        self.parts().try_for_each(|part| self.under(part).applied_to(&CacheConfig::default()).map(drop))
    }
}

//! A file access list with the settings in it, for the length of one open.
//!
//! SAFETY, throughout: the list is a file access list, and the pointers are to live values of the right size.

use crate::hdf5::{Id, Library};
use crate::{session, trace, trace_guard};
use proftune_settings::setting::Risk;
use proftune_settings::{CacheConfig, ChunkCache, Settings};
use proftune_wire::record::Configuration;
use proftune_wire::session::Counter;
use std::ffi::{CStr, c_char};

pub struct AccessList<'a> {
    library: &'a Library,
    pub id: Id,
    /// Its driver is MPI's. Copying such a list is a collective call, so the program's own is changed and put back.
    pub is_parallel: bool,
    config: CacheConfig,
    pub chunk_cache: ChunkCache,
    /// The program's own values of the other properties that were set.
    replaced: Vec<(&'static CStr, Vec<u8>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tracing {
    /// The file is not recorded.
    Off,
    On,
    /// The file is recorded without its metadata cache.
    Impossible,
}

/// The program's own configuration, and that with the settings over it.
pub fn configuration_with(mut own: CacheConfig, settings: &Settings) -> Configuration {
    // A list from H5Fget_access_plist still asks for the recorder's trace.
    if own.trace_file_name.contains(&0) && unsafe { trace::is_name(own.trace_file_name.as_ptr()) } {
        own.open_trace_file = false.into();
        own.trace_file_name.fill(0);
    }
    let in_force = settings.applied_to(&own).unwrap_or_else(|_| {
        session::get().count(Counter::Clashes);
        own.clone()
    });
    Configuration { in_force, own }
}

impl<'a> AccessList<'a> {
    /// `None` if `given` is no file access list.
    pub fn new(library: &'a Library, given: Id) -> Option<Self> {
        let own = match given {
            0 => library.default_file_list(),
            _ => Some(library.is_list_of_class(given, c"file access").then_some(given)?),
        };
        let is_parallel = own.is_some_and(|own| library.uses_mpi(own));
        let id = match own {
            Some(own) if is_parallel => own,
            Some(own) => library.copy_of(own)?,
            None => library.empty_access_list()?,
        };
        Some(AccessList {
            library,
            id,
            is_parallel,
            config: library.config_of(id),
            chunk_cache: library.chunk_cache_of(id),
            replaced: Vec::new(),
        })
    }

    pub fn apply(&mut self, settings: &Settings, is_writable: bool) -> (Configuration, Tracing) {
        let configuration = configuration_with(self.config.clone(), settings);
        let mut config = configuration.in_force.clone();
        let tracing = self.tracing(&config);
        if tracing == Tracing::On {
            config.open_trace_file = true.into();
            for (slot, &byte) in config.trace_file_name.iter_mut().zip(trace::NAME.to_bytes_with_nul()) {
                *slot = byte as c_char;
            }
        }
        self.set(&config, settings.chunk_cache().laid_over(self.chunk_cache));
        for (setting, value) in settings.entries() {
            if setting.risk == Risk::OtherWriters && is_writable && !self.library.locks_files(self.id) {
                session::get().count(Counter::Unlocked);
            } else if let Some((name, bytes)) = setting.property(value) {
                self.replaced.extend(self.library.replace_property(self.id, name, &bytes).map(|own| (name, own)));
            }
        }
        settings.format_version().filter(|_| is_writable).inspect(|&version| self.raise_format(version as i32));
        (configuration, tracing)
    }

    /// Neither bound is ever lowered, since the program may need what its own allow.
    fn raise_format(&mut self, version: i32) {
        for name in [c"libver_low_bound", c"libver_high_bound"] {
            let own = self.library.property(self.id, name).and_then(|own| own.try_into().ok()).map(i32::from_ne_bytes);
            if own.is_some_and(|own| own < version) {
                self.replaced.extend(
                    self.library.replace_property(self.id, name, &version.to_ne_bytes()).map(|own| (name, own)),
                );
            }
        }
    }

    fn tracing(&self, config: &CacheConfig) -> Tracing {
        let library = self.library;
        if !session::is_recording() {
            return Tracing::Off;
        }
        if config.open_trace_file.get() || library.logs_as_json(self.id) {
            session::get().count(Counter::OwnTraces);
            return Tracing::Off;
        }
        let is_traceable = library.is_traceable.get_or_init(|| {
            self.set(&self.config, self.chunk_cache);
            library.release.has_trace() && trace_guard::install(library)
        });
        if is_traceable { Tracing::On } else { Tracing::Impossible }
    }

    fn set(&self, config: &CacheConfig, chunks: ChunkCache) {
        // An older library may have accepted a value that is refused here; it then keeps the list as it is.
        if config.validate().is_ok() {
            unsafe { (self.library.H5Pset_mdc_config)(self.id, config) };
        }
        unsafe { (self.library.H5Pset_cache)(self.id, 0, chunks.nslots, chunks.nbytes, chunks.w0) };
    }
}

impl Drop for AccessList<'_> {
    fn drop(&mut self) {
        self.library.keeping_errors(|| match self.is_parallel {
            true => {
                self.set(&self.config, self.chunk_cache);
                self.replaced.iter().for_each(|(name, own)| _ = self.library.replace_property(self.id, name, own));
            }
            false => _ = unsafe { (self.library.H5Pclose)(self.id) },
        });
    }
}

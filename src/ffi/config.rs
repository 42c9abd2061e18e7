//! Configurations and settings.

use super::boundary::*;
use super::status::proftune_status;
use crate::cache::config::{CacheConfig, ChunkCache, Language, Settings};
use crate::report;
use std::ffi::{c_char, c_int};

/// Values for some of HDF5's settings, and sections of the same for some files and datasets. A setting left out keeps
/// the value that the program would have had.
pub struct proftune_settings(pub(super) Settings);

/// What to write settings as.
#[repr(C)]
#[allow(dead_code, reason = "calls take it as an int")]
pub enum proftune_language {
    /// A configuration file.
    PROFTUNE_LANGUAGE_TOML = 0,
    /// A function that sets a file access list, as C and C++.
    PROFTUNE_LANGUAGE_C = 1,
    /// A function that opens a file with h5py.
    PROFTUNE_LANGUAGE_PYTHON = 2,
    /// A module that sets a file access list.
    PROFTUNE_LANGUAGE_FORTRAN = 3,
    /// A class that sets a file access list with bytedeco's HDF5.
    PROFTUNE_LANGUAGE_JAVA = 4,
}

/// Fills `config` with the default of a serial build of HDF5.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_cache_config_default(config: *mut CacheConfig) -> proftune_status {
    unsafe { fill(config, "config", CacheConfig::default(), || Ok(CacheConfig::default())) }
}

/// Fills `config` with the default of a build of HDF5 with MPI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_cache_config_default_parallel(config: *mut CacheConfig) -> proftune_status {
    unsafe { fill(config, "config", CacheConfig::default(), || Ok(CacheConfig::parallel_default())) }
}

/// Judges `config` as `H5Pset_mdc_config` does. The error names the field, its value and what is accepted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_cache_config_validate(config: *const CacheConfig) -> proftune_status {
    guard(|| Ok(unsafe { borrow(config, "config") }?.validate()?))
}

/// The 30 fields as a JSON object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_cache_config_json(
    config: *const CacheConfig,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(report::config_json(borrow(config, "config")?))) }
}

/// Settings that give all 30 fields of `config`, which must be valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_from_config(
    config: *const CacheConfig,
    settings: *mut *mut proftune_settings,
) -> proftune_status {
    unsafe {
        give(settings, "settings", || {
            let config = borrow(config, "config")?;
            config.validate()?;
            Ok(proftune_settings(Settings::whole(config)))
        })
    }
}

/// Reads a configuration file, and checks that HDF5 accepts it over its default configuration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_open(
    path: *const c_char,
    settings: *mut *mut proftune_settings,
) -> proftune_status {
    unsafe { give(settings, "settings", || Ok(proftune_settings(Settings::open(bytes(path, "path")?)?))) }
}

/// As `proftune_settings_open`, from the text of a file, such as `max_size = "64MiB"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_parse(
    toml: *const c_char,
    settings: *mut *mut proftune_settings,
) -> proftune_status {
    unsafe { give(settings, "settings", || Ok(proftune_settings(Settings::parse(text(toml, "toml")?)?))) }
}

/// Settings of your own, from ones that may be borrowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_copy(
    settings: *const proftune_settings,
    copy: *mut *mut proftune_settings,
) -> proftune_status {
    unsafe { give(copy, "copy", || Ok(proftune_settings(borrow(settings, "settings")?.0.clone()))) }
}

/// Writes a configuration file, whole or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_write(
    settings: *const proftune_settings,
    path: *const c_char,
) -> proftune_status {
    guard(|| unsafe { Ok(borrow(settings, "settings")?.0.write(bytes(path, "path")?)?) })
}

/// The settings as text, in a `proftune_language`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_emit(
    settings: *const proftune_settings,
    language: c_int,
    text: *mut *mut c_char,
) -> proftune_status {
    let languages = [Language::Toml, Language::C, Language::Python, Language::Fortran, Language::Java];
    let language = choice(language, "language", languages);
    unsafe { give_text(text, || Ok(borrow(settings, "settings")?.0.emit(language?))) }
}

/// Lays the settings over `config`. If HDF5 would refuse the result, `config` is left as it was. Sections are
/// left out: see `proftune_settings_for_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_apply(
    settings: *const proftune_settings,
    config: *mut CacheConfig,
) -> proftune_status {
    guard(|| {
        let applied = unsafe { borrow(settings, "settings")?.0.applied_to(borrow(config, "config")?) }?;
        unsafe { config.write(applied) };
        Ok(())
    })
}

/// Lays the settings over the values that `H5Pget_cache` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_apply_chunk_cache(
    settings: *const proftune_settings,
    nslots: *mut usize,
    nbytes: *mut usize,
    w0: *mut f64,
) -> proftune_status {
    guard(|| unsafe {
        let (slots, bytes, preemption) = (*borrow(nslots, "nslots")?, *borrow(nbytes, "nbytes")?, *borrow(w0, "w0")?);
        let own = ChunkCache { nbytes: bytes as u64, nslots: slots as u64, w0: preemption };
        let applied = borrow(settings, "settings")?.0.chunk_cache().laid_over(own);
        (*nslots, *nbytes, *w0) = (applied.nslots as usize, applied.nbytes as usize, applied.w0);
        Ok(())
    })
}

/// Gives 1 or 0, or -1 if the settings leave evict-on-close alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_evict_on_close(
    settings: *const proftune_settings,
    evicts: *mut c_int,
) -> proftune_status {
    unsafe {
        fill(evicts, "evicts", -1, || Ok(borrow(settings, "settings")?.0.evict_on_close().map_or(-1, c_int::from)))
    }
}

/// The settings for one file: those of the first section that its path matches, over the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_for_file(
    settings: *const proftune_settings,
    path: *const c_char,
    for_file: *mut *mut proftune_settings,
) -> proftune_status {
    let make = || unsafe { Ok(proftune_settings(borrow(settings, "settings")?.0.for_file(bytes(path, "path")?))) };
    unsafe { give(for_file, "for_file", make) }
}

/// The fields that are given, and any sections, as a JSON object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_json(
    settings: *const proftune_settings,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(report::settings_json(&borrow(settings, "settings")?.0))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_free(settings: *mut proftune_settings) {
    unsafe { free(settings) }
}

//! Getting and giving settings by name, and their sections.

use super::boundary::*;
use super::config::proftune_settings;
use super::status::proftune_status;
use std::ffi::c_char;

/// A setting as `H5Pset` takes it for a file access list.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct proftune_property {
    /// It is never freed. NULL past the last property.
    pub name: *const c_char,
    /// The bytes of `value` that count. `H5Pget_size` must give the same.
    pub size: usize,
    /// It holds the value's bytes from its own first byte on, so pass its address.
    pub value: u64,
}

/// Settings that leave everything alone, to be filled by `proftune_settings_set`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_new(settings: *mut *mut proftune_settings) -> proftune_status {
    unsafe { give(settings, "settings", || Ok(proftune_settings(Default::default()))) }
}

/// Gives any setting the value that a file would spell this way, but without quotes: `64MiB`, `true`, `age_out`.
/// A NULL `value` leaves the setting to the program. Fields that depend on each other can be set in any order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_set(
    settings: *mut proftune_settings,
    name: *const c_char,
    value: *const c_char,
) -> proftune_status {
    guard(|| unsafe {
        let (settings, name) = (&mut borrow_mut(settings, "settings")?.0, text(name, "name")?);
        match optional_text(value, "value")? {
            Some(value) => Ok(settings.set(name, &value)?),
            None => Ok(settings.unset(name)?),
        }
    })
}

/// A setting's value: a number without a unit, `true` or `false`, a mode's name, or a path. It is NULL if the
/// settings leave this one alone. Sections are not looked at.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_get(
    settings: *const proftune_settings,
    name: *const c_char,
    value: *mut *mut c_char,
) -> proftune_status {
    unsafe {
        fill(value, "value", std::ptr::null_mut(), || {
            let found = borrow(settings, "settings")?.0.get(text(name, "name")?)?;
            Ok(found.map_or(std::ptr::null_mut(), |text| c_string(text).into_raw()))
        })
    }
}

/// Checks that HDF5 accepts the settings, and each section, over its default configuration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_validate(settings: *const proftune_settings) -> proftune_status {
    guard(|| Ok(unsafe { borrow(settings, "settings") }?.0.validate()?))
}

/// Adds a copy of `section` for the files that match `pattern`. It is tried after the earlier ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_add_file_section(
    settings: *mut proftune_settings,
    pattern: *const c_char,
    section: *const proftune_settings,
) -> proftune_status {
    guard(|| unsafe {
        // The two handles may be one.
        let section = borrow(section, "section")?.0.clone();
        Ok(borrow_mut(settings, "settings")?.0.add_file_section(text(pattern, "pattern")?, &section)?)
    })
}

/// The same for datasets. Such a section holds only the chunk cache's settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_add_dataset_section(
    settings: *mut proftune_settings,
    pattern: *const c_char,
    section: *const proftune_settings,
) -> proftune_status {
    guard(|| unsafe {
        let section = borrow(section, "section")?.0.clone();
        Ok(borrow_mut(settings, "settings")?.0.add_dataset_section(text(pattern, "pattern")?, &section)?)
    })
}

/// The settings for one dataset, by its whole path in its file. Call it on the result of `proftune_settings_for_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_for_dataset(
    settings: *const proftune_settings,
    path: *const c_char,
    for_dataset: *mut *mut proftune_settings,
) -> proftune_status {
    let make = || unsafe {
        Ok(proftune_settings(borrow(settings, "settings")?.0.for_dataset(bytes(path, "path")?.as_encoded_bytes())))
    };
    unsafe { give(for_dataset, "for_dataset", make) }
}

/// One of the settings that have a function to themselves, such as `H5Pset_sieve_buf_size`. With `index` counted up
/// from 0, code applies them all without knowing their names. Evict-on-close is not among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_settings_property(
    settings: *const proftune_settings,
    index: usize,
    property: *mut proftune_property,
) -> proftune_status {
    let none = proftune_property { name: std::ptr::null(), size: 0, value: 0 };
    let make = || {
        let found = unsafe { borrow(settings, "settings") }?.0.properties().nth(index);
        Ok(found.map_or(none, |(name, bytes)| {
            let value = u64::from_ne_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
            proftune_property { name: name.as_ptr(), size: bytes.len(), value }
        }))
    };
    unsafe { fill(property, "property", none, make) }
}

//! Sets of rules.

use super::boundary::*;
use super::status::proftune_status;
use crate::advice::Rules;
use std::ffi::c_char;

/// The built-in rules, and any that were added to them.
pub struct proftune_rules(pub(super) Rules);

/// NULL stands for the built-in rules.
pub(super) unsafe fn rules_of(rules: *const proftune_rules) -> CallResult<Rules> {
    Ok(unsafe { rules.as_ref() }.map_or_else(Rules::builtin, |rules| Ok(rules.0.clone()))?)
}

/// The built-in rules.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_rules_new(rules: *mut *mut proftune_rules) -> proftune_status {
    unsafe { give(rules, "rules", || Ok(proftune_rules(Rules::builtin()?))) }
}

/// Adds the rules of a file. One with the name of an earlier rule takes its place. On an error nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_rules_add_file(rules: *mut proftune_rules, path: *const c_char) -> proftune_status {
    guard(|| unsafe { Ok(borrow_mut(rules, "rules")?.0.add_file(bytes(path, "path")?)?) })
}

/// The same, from the text of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_rules_add_text(rules: *mut proftune_rules, toml: *const c_char) -> proftune_status {
    guard(|| unsafe { Ok(borrow_mut(rules, "rules")?.0.add_text(text(toml, "toml")?, "rules")?) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_rules_free(rules: *mut proftune_rules) {
    unsafe { free(rules) }
}

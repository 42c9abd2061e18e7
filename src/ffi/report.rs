//! What the results of all analyses share: they lend a struct, and print in three forms.

use super::boundary::*;
use super::lend::Lender;
use super::status::proftune_status;
use crate::report::{Form, Render};
use std::ffi::{c_char, c_int};
use std::sync::OnceLock;

/// How a `_render` call prints a result: as the command does, or as it does with --json or --csv.
#[repr(C)]
#[allow(dead_code, reason = "calls take it as an int")]
pub enum proftune_form {
    /// Fitted to `width` columns. With 0, names are never shortened.
    PROFTUNE_FORM_TEXT = 0,
    PROFTUNE_FORM_JSON = 1,
    PROFTUNE_FORM_CSV = 2,
}

/// A result, and its counterpart in C.
pub(super) struct Lent<T, C> {
    pub value: T,
    pub in_c: C,
    _lender: Lender,
}

impl<T, C> Lent<T, C> {
    pub fn new(value: T, lend: impl FnOnce(&mut Lender, &T) -> C) -> Self {
        let mut lender = Lender::default();
        Lent { in_c: lend(&mut lender, &value), value, _lender: lender }
    }
}

/// A value that C can change, whose counterpart is made when asked for, and lasts until the next change.
pub(super) struct LentLater<T, C> {
    value: T,
    lent: OnceLock<Lent<(), C>>,
}

impl<T, C> From<T> for LentLater<T, C> {
    fn from(value: T) -> Self {
        LentLater { value, lent: OnceLock::new() }
    }
}

impl<T, C> LentLater<T, C> {
    pub fn value(&self) -> &T {
        &self.value
    }

    pub fn value_mut(&mut self) -> &mut T {
        self.lent.take();
        &mut self.value
    }

    pub fn lend(&self, lend: impl FnOnce(&mut Lender, &T) -> C) -> *const C {
        &self.lent.get_or_init(|| Lent::new((), |lender, ()| lend(lender, &self.value))).in_c
    }
}

pub(super) unsafe fn get<T, C>(lent: Option<&Lent<T, C>>, result: *mut *const C) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(&raw const lent.ok_or_else(|| null("the object"))?.in_c)) }
}

pub(super) fn form_of(form: c_int, width: usize) -> CallResult<Form> {
    choice(form, "form", [Form::Text(width), Form::Json, Form::Csv])
}

pub(super) unsafe fn render<T: Render, C>(
    lent: Option<&Lent<T, C>>,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    let make = || {
        let form = form_of(form, width)?;
        Ok(lent.ok_or_else(|| null("the object"))?.value.render(form))
    };
    unsafe { give_text(text, make) }
}

/// In a `top` option, 0 means the default.
pub(super) fn top(count: usize) -> Option<usize> {
    (count > 0).then_some(count)
}

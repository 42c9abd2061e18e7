//! The working memory.

use super::boundary::*;
use super::comparison::proftune_comparison;
use super::correlation::proftune_correlations;
use super::explain::proftune_explanation;
use super::flow::proftune_flow;
use super::lend::Lender;
use super::progress::{forward, proftune_progress_callback};
use super::replay::proftune_replay;
use super::report::{Lent, form_of, get};
use super::rules::proftune_rules;
use super::scaling::proftune_scaling;
use super::statistics::proftune_statistics;
use super::status::{Failure, proftune_status};
use super::trial::{proftune_trial, trial_of};
use super::tune::proftune_tuning;
use crate::advice::{Fact, Facts, TrialOptions, Value};
use crate::report::Render;
use std::ffi::{c_char, c_int, c_void};
use std::time::Duration;

/// The facts that rules work on.
pub struct proftune_facts(pub(super) Facts);

/// The facts as they were at one moment.
pub struct proftune_fact_list(Lent<(), proftune_fact_list_result>);

#[repr(C)]
#[allow(dead_code, reason = "it is given as an int")]
pub enum proftune_field_type {
    PROFTUNE_FIELD_NUMBER = 0,
    PROFTUNE_FIELD_TEXT = 1,
    /// Its `number` is 0 or 1.
    PROFTUNE_FIELD_FLAG = 2,
}

/// A field of a fact. This struct will not grow.
#[repr(C)]
pub struct proftune_field {
    pub name: *const c_char,
    /// A `proftune_field_type`.
    pub field_type: c_int,
    pub number: f64,
    pub text: *const c_char,
}

#[repr(C)]
pub struct proftune_fact {
    /// What rules match on, such as "event".
    pub kind: *const c_char,
    /// No other fact has it. Such as "event/MPI_Wait()".
    pub name: *const c_char,
    pub fields: *const proftune_field,
    pub field_count: usize,
}

#[repr(C)]
pub struct proftune_fact_list_result {
    /// In the order asserted.
    pub facts: *const *const proftune_fact,
    pub fact_count: usize,
}

/// No facts yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_new(facts: *mut *mut proftune_facts) -> proftune_status {
    unsafe { give(facts, "facts", || Ok(proftune_facts(Facts::default()))) }
}

/// Adds a fact, in place of any with the same name. A rule file declares its kind. A number that is NaN is left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert(
    facts: *mut proftune_facts,
    kind: *const c_char,
    name: *const c_char,
    fields: *const proftune_field,
    field_count: usize,
) -> proftune_status {
    guard(|| unsafe {
        let mut fact = Fact::new(text(kind, "kind")?, text(name, "name")?);
        for field in slice(fields, field_count, "fields")? {
            let value = match choice(
                field.field_type,
                "field_type",
                [Some(field.number.into()), None, Some((field.number != 0.0).into())],
            )? {
                Some(value) => value,
                None => Value::from(text(field.text, "a field's text")?),
            };
            fact = fact.with(text(field.name, "a field's name")?.to_owned(), value);
        }
        borrow_mut(facts, "facts")?.0.assert(fact);
        Ok(())
    })
}

/// Takes out the fact with this name. It is an error if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_remove(facts: *mut proftune_facts, name: *const c_char) -> proftune_status {
    guard(|| {
        let (facts, name) = unsafe { (borrow_mut(facts, "facts")?, text(name, "name")?) };
        facts.0.remove(name).map(drop).ok_or_else(|| Failure::argument(format!("no fact is called {name:?}")))
    })
}

/// Asserts all that the rules for profiles need, in place of any earlier trial's facts.
///
/// `timer_cost_seconds` is what starting and stopping a timer costs; with 0 it is estimated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_trial(
    facts: *mut proftune_facts,
    trial: *const proftune_trial,
    timer_cost_seconds: f64,
) -> proftune_status {
    guard(|| unsafe {
        let mut options = TrialOptions::default();
        options.timer_cost = timer_cost(timer_cost_seconds)?;
        borrow_mut(facts, "facts")?.0.assert_trial(trial_of(trial)?, &options);
        Ok(())
    })
}

/// 0 leaves it to be estimated.
pub(super) fn timer_cost(seconds: f64) -> CallResult<Option<Duration>> {
    let refuse = |_| Failure::argument(format!("timer_cost_seconds is {seconds}"));
    Ok(Some(Duration::try_from_secs_f64(seconds).map_err(refuse)?).filter(|cost| !cost.is_zero()))
}

/// Asserts a trial's usual statistics and its strongest correlations, as `proftune profile advise` does. They are
/// costly, so with `rules` only a kind that one of them matches is made. `rules` and `on_progress` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_analyses(
    facts: *mut proftune_facts,
    trial: *const proftune_trial,
    rules: *const proftune_rules,
    on_progress: proftune_progress_callback,
    progress_data: *mut c_void,
) -> proftune_status {
    guard(|| unsafe {
        let (rules, mut progress) = (rules.as_ref().map(|rules| &rules.0), forward(on_progress, progress_data));
        Ok(borrow_mut(facts, "facts")?.0.assert_analyses(trial_of(trial)?, rules, &mut progress)?)
    })
}

unsafe fn assert_from<T>(
    facts: *mut proftune_facts,
    source: *const T,
    assert: impl FnOnce(&mut Facts, &T),
) -> proftune_status {
    guard(|| unsafe {
        assert(&mut borrow_mut(facts, "facts")?.0, borrow(source, "the result")?);
        Ok(())
    })
}

/// A "statistic" for each event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_statistics(
    facts: *mut proftune_facts,
    statistics: *const proftune_statistics,
) -> proftune_status {
    unsafe { assert_from(facts, statistics, |facts, statistics| facts.assert_statistics(&statistics.0.value)) }
}

/// A "flow_loop" and a "flow_branch" for each that has 0.1% of the run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_flow(
    facts: *mut proftune_facts,
    flow: *const proftune_flow,
) -> proftune_status {
    unsafe { assert_from(facts, flow, |facts, flow| facts.assert_flow(flow.0.value())) }
}

/// The same, with shares of the time in `samples`, a profile of the optimised build.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_timed_flow(
    facts: *mut proftune_facts,
    flow: *const proftune_flow,
    samples: *const proftune_trial,
) -> proftune_status {
    guard(|| unsafe {
        let (flow, samples) = (borrow(flow, "flow")?.0.value(), trial_of(samples)?);
        Ok(borrow_mut(facts, "facts")?.0.assert_timed_flow(flow, samples)?)
    })
}

/// A "correlation" for each pair.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_correlations(
    facts: *mut proftune_facts,
    correlations: *const proftune_correlations,
) -> proftune_status {
    unsafe { assert_from(facts, correlations, |facts, correlations| facts.assert_correlations(&correlations.0.value)) }
}

/// One "comparison", and a "change" for each event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_comparison(
    facts: *mut proftune_facts,
    comparison: *const proftune_comparison,
) -> proftune_status {
    unsafe { assert_from(facts, comparison, |facts, comparison| facts.assert_comparison(&comparison.0.value.result)) }
}

/// One "scaling", and a "growth" for each event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_scaling(
    facts: *mut proftune_facts,
    scaling: *const proftune_scaling,
) -> proftune_status {
    unsafe { assert_from(facts, scaling, |facts, scaling| facts.assert_scaling(&scaling.0.value.result)) }
}

/// A "cache_replay" for each file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_replay(
    facts: *mut proftune_facts,
    replay: *const proftune_replay,
) -> proftune_status {
    unsafe { assert_from(facts, replay, |facts, replay| facts.assert_replay(&replay.replay)) }
}

/// The facts that the tuning's own advice came from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_tuning(
    facts: *mut proftune_facts,
    tuning: *const proftune_tuning,
) -> proftune_status {
    unsafe { assert_from(facts, tuning, |facts, tuning| facts.assert_tuning(&tuning.tuning)) }
}

/// The facts that the explanation's own advice came from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_assert_explanation(
    facts: *mut proftune_facts,
    explanation: *const proftune_explanation,
) -> proftune_status {
    unsafe { assert_from(facts, explanation, |facts, explanation| facts.assert_explanation(&explanation.0.value)) }
}

fn lend_fact(lender: &mut Lender, fact: &&Fact) -> proftune_fact {
    let field = |(name, value): (&str, &Value)| {
        let (field_type, number, text) = match value {
            Value::Number(number) => (0, *number, None),
            Value::Text(text) => (1, 0.0, Some(text.as_str())),
            Value::Flag(flag) => (2, f64::from(*flag), None),
            other => unreachable!("C has no name for {other:?}"),
        };
        proftune_field { name: lender.text(name), field_type, number, text: lender.optional_text(text) }
    };
    let fields = Vec::from_iter(fact.fields().map(field));
    proftune_fact {
        kind: lender.text(fact.kind()),
        name: lender.text(fact.name()),
        field_count: fields.len(),
        fields: lender.array(fields),
    }
}

/// A copy of the facts of one kind, or with NULL of all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_list(
    facts: *const proftune_facts,
    kind: *const c_char,
    list: *mut *mut proftune_fact_list,
) -> proftune_status {
    let make = || {
        let (facts, kind) = unsafe { (borrow(facts, "facts")?, optional_text(kind, "kind")?) };
        let listed = Vec::from_iter(facts.0.iter().filter(|fact| kind.as_ref().is_none_or(|kind| kind == fact.kind())));
        let lend = |lender: &mut Lender, _: &()| proftune_fact_list_result {
            facts: lender.list(&listed, lend_fact),
            fact_count: listed.len(),
        };
        Ok(proftune_fact_list(Lent::new((), lend)))
    };
    unsafe { give(list, "list", make) }
}

/// The facts, borrowed from the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_fact_list_get(
    list: *const proftune_fact_list,
    result: *mut *const proftune_fact_list_result,
) -> proftune_status {
    unsafe { get(list.as_ref().map(|list| &list.0), result) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_fact_list_free(list: *mut proftune_fact_list) {
    unsafe { free(list) }
}

/// What `proftune profile advise --facts` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_render(
    facts: *const proftune_facts,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(borrow(facts, "facts")?.0.render(form_of(form, width)?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_free(facts: *mut proftune_facts) {
    unsafe { free(facts) }
}

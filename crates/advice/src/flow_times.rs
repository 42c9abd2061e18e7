//! Shares a sampled profile's time among the functions of a flow profile, which was counted in another build.

use proftune_flow::FlowProfile;
use proftune_profile::analysis::{Error, routine_identity};
use proftune_profile::{Trial, ValueType};
use std::collections::HashMap;

/// For each function, the work of its own that would take the whole run.
///
/// A function with no samples was most likely inlined into those of its file that make calls, so it takes time from
/// them in proportion to its work.
pub fn work_of_a_run(profile: &FlowProfile, samples: &Trial) -> Result<Vec<f64>, Error> {
    let (metric, mut times) = (samples.choose_metric(None)?, HashMap::<_, f64>::new());
    for event in samples.events().iter().filter(|event| event.kind().is_flat()) {
        *times.entry(routine_identity(event.name())).or_default() += event.sum(metric, ValueType::Exclusive);
    }
    let (run, functions) = (times.values().sum::<f64>(), profile.functions());
    let names = Vec::from_iter(functions.iter().map(|function| routine_identity(&function.name())));
    let mut namesakes = HashMap::<_, f64>::new();
    names.iter().zip(functions).for_each(|(name, one)| *namesakes.entry(name).or_default() += one.total_work());
    let share_of = |place: usize| {
        let time = times.get(&names[place]).filter(|&&time| time > 0.0 && namesakes[&names[place]] > 0.0)?;
        Some(time / run * functions[place].total_work() / namesakes[&names[place]])
    };
    let calls = |place: usize| functions[place].blocks().iter().any(|block| block.has_call != Some(false));
    // By file: the sampled callers' share and work, and the work of the functions with no samples.
    let mut files = HashMap::<&str, [f64; 3]>::new();
    for (place, function) in
        functions.iter().enumerate().filter(|&(place, _)| calls(place) || share_of(place).is_none())
    {
        let [share, sampled, inlined] = files.entry(&function.file).or_default();
        *share += share_of(place).unwrap_or(0.0);
        *if share_of(place).is_some() { sampled } else { inlined } += function.total_work();
    }
    if (0..functions.len()).all(|place| share_of(place).is_none()) {
        let name = samples.name();
        return Err(Error::Argument(format!("{name} has no time in any traced function; sample the same program")));
    }
    let all_work = profile.total_work();
    let whole = |place: usize| {
        let [share, sampled, inlined] = files.get(&*functions[place].file).copied().unwrap_or_default();
        match share_of(place) {
            Some(own) if !calls(place) => functions[place].total_work() / own,
            Some(own) => functions[place].total_work() / (own * sampled / (sampled + inlined)),
            None if sampled > 0.0 => (sampled + inlined) / share,
            // A header's functions are inlined anywhere, so only their instructions can speak for them.
            None => all_work,
        }
    };
    Ok((0..functions.len()).map(whole).collect())
}

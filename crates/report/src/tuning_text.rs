//! A tuning on one screen: where the time goes, what was wrong, what to set, what it gains and costs, and how to apply it.

use super::explanation;
use super::listing::note;
use super::table::{WIDTH, paragraph, printable, table};
use proftune_base::mention;
use proftune_base::units::{amount, count, counted, seconds, size};
use proftune_experiment::{CONFIDENCE, Speedup, Verdict};
use proftune_hdf5::{Caller, Candidate, Prediction, SelfCheck, Tuning, Verification};
use proftune_rules::Advice;
use proftune_settings::Settings;
use std::path::Path;

const FRONTIER_POINTS: usize = 4;

pub(super) fn replayed(tuning: &Tuning) -> String {
    let check = match tuning.self_check {
        _ if tuning.is_estimate => "the model does not cover all that the program does",
        SelfCheck::Exact => "the model matches the real library exactly",
        SelfCheck::Differs => "the model differs from the real library",
        SelfCheck::Unchecked => "the recording has no real state to check the model against",
    };
    format!("Replayed {} accesses to {}; {check}.", count(tuning.accesses), counted(tuning.caches, "cache"))
}

/// Where the time goes, or else why that is not known.
pub(super) fn lead(tuning: &Tuning) -> String {
    tuning.explanation.as_ref().map(explanation::lead).unwrap_or_else(|| {
        format!("This recording has no call log, so only the caches were examined; a new one from {} also shows where the time goes.", mention::call("record"))
    })
}

/// The first piece of advice, if it is a cause that no cache setting cures and that matters more than any they do.
fn main_cause(tuning: &Tuning) -> Option<&Advice> {
    let own_rules = tuning.explanation.iter().flat_map(|explanation| &explanation.advice).map(|advice| &advice.rule);
    let mut own_rules =
        own_rules.filter(|rule| !rule.starts_with("chunk_cache") || tuning.recommended.settings.is_empty());
    tuning.advice.first().filter(|first| own_rules.any(|rule| *rule == first.rule))
}

pub(super) fn no_change(tuning: &Tuning) -> &'static str {
    if main_cause(tuning).is_some() {
        "No change is recommended to the cache settings, which cannot cure that."
    } else {
        "No change is recommended to the cache settings."
    }
}

/// What `proftune tune` prints. `saved_as` is where the recommended settings were written, if anywhere.
pub fn tuning_text(tuning: &Tuning, saved_as: Option<&Path>) -> String {
    let warnings = tuning.explanation.iter().flat_map(|explanation| &explanation.warnings);
    let mut text: String = [lead(tuning)]
        .into_iter()
        .chain(tuning.explanation.iter().filter(|_| measured(tuning).is_none()).map(explanation::acceleration))
        .filter(|line| !line.is_empty())
        .chain(warnings.map(|warning| format!("Note: {warning}.")))
        .map(|line| note(&line, WIDTH))
        .collect();
    let cause = main_cause(tuning);
    if let Some(cause) = cause {
        text += &format!("\nThe main cause\n{}", finding(cause));
    }
    let findings: String = tuning.advice.iter().skip(cause.iter().count()).map(finding).collect();
    let replayed = paragraph(&replayed(tuning));
    if let Some(candidate) = inconclusive_candidate(tuning) {
        let (settings, remedy) = (indented(&candidate.settings), paragraph(&how_to_settle(candidate)));
        let verdict = paragraph(&verdict(tuning));
        return text
            + &format!(
                "\nThe result is inconclusive.\n{verdict}{findings}{replayed}\nThe candidate\n{settings}\nHow to settle it\n{remedy}"
            );
    }
    if tuning.recommended.settings.is_empty() {
        return text + &format!("\n{}\n{findings}\n{}{replayed}", no_change(tuning), table(&figures(tuning, false)));
    }
    let (heading, settings) = (
        if cause.is_some() { "What else was wrong" } else { "What was wrong" },
        indented(&tuning.recommended.settings),
    );
    let findings = findings + &accelerator_finding(tuning).map(paragraph).unwrap_or_default();
    text += &format!("\n{heading}\n{findings}\nWhat to set\n{settings}\n");
    text += &format!(
        "What it gains and costs\n{}{}{}{replayed}\n",
        paragraph(&verdict(tuning)),
        table(&figures(tuning, true)),
        trade_offs(tuning)
    );
    text + &how_to_apply(tuning, saved_as)
}

pub(super) fn accelerator_finding(tuning: &Tuning) -> Option<&'static str> {
    tuning.recommended.settings.accelerates().then_some(
        "HDF5 runs its filters on one core, and forgets each chunk that leaves its cache. The accelerator has faster \
         codecs, uses all cores, and keeps the chunks that come back.",
    )
}

fn indented(settings: &Settings) -> String {
    settings.toml_lines().iter().map(|line| format!("  {line}\n")).collect()
}

/// The verification, unless it took no rerun.
pub(super) fn measured(tuning: &Tuning) -> Option<&Verification> {
    tuning.verified.as_ref().filter(|verified| verified.runs > 0)
}

/// The candidate of an inconclusive verdict.
pub(super) fn inconclusive_candidate(tuning: &Tuning) -> Option<&Candidate> {
    tuning.verified.as_ref().filter(|verified| verified.verdict == Verdict::Inconclusive)?.candidate.as_ref()
}

pub(super) fn how_to_settle(candidate: &Candidate) -> String {
    format!(
        "Tune again with {} {}, or on a quieter machine, or with more data.",
        mention::option("runs"),
        candidate.runs_to_settle
    )
}

/// Only the first line is wrapped: the rest may be a command to copy.
fn finding(advice: &Advice) -> String {
    let mut lines = advice.message.lines().map(printable);
    let gain = advice.gain.filter(|&gain| gain > 0.0).map(|gain| format!("[{} to gain] ", seconds(gain)));
    let first = gain.unwrap_or_default() + &lines.next().unwrap_or_default();
    paragraph(&first) + &lines.map(|line| format!("    {line}\n")).collect::<String>()
}

fn figures(tuning: &Tuning, changed: bool) -> Vec<Vec<String>> {
    let (old, new) = (&tuning.baseline, &tuning.recommended);
    let mut rows = vec![
        ["", "baseline", "tuned"].map(String::from),
        ["predicted time".into(), seconds(old.seconds), seconds(new.seconds)],
        ["predicted cache memory".into(), size(old.resident_bytes), size(new.resident_bytes)],
        ["predicted reads".into(), count(old.reads), count(new.reads)],
    ];
    if old.chunks.reads > 0 {
        let times_over = |side: &Prediction| amount(side.chunks.reads as f64 / side.chunks.first_reads.max(1) as f64);
        rows.push(["predicted times each chunk is read".into(), times_over(old), times_over(new)]);
    }
    if let Some(verified) = measured(tuning) {
        let (old, new) = (&verified.baseline, &verified.recommended);
        rows.extend([
            ["measured reads".into(), count(old.reads), count(new.reads)],
            ["measured CPU time".into(), seconds(old.cpu_seconds), seconds(new.cpu_seconds)],
            ["measured wall time".into(), seconds(old.wall_seconds), seconds(new.wall_seconds)],
            ["measured peak memory".into(), size(old.peak_rss), size(new.peak_rss)],
        ]);
    }
    rows.iter().map(|row| row[..if changed { 3 } else { 2 }].to_vec()).collect()
}

pub(super) fn verdict(tuning: &Tuning) -> String {
    let (old, new, latency) = (&tuning.baseline, &tuning.recommended, tuning.added_latency);
    let (source, time, memory) = match measured(tuning) {
        Some(verified) => {
            let opening = if verified.verdict.is_gain() { "Measured over" } else { "Not proved by" };
            let tried = verified.candidate.as_ref().map_or(verified.recommended, |candidate| candidate.measured);
            (
                format!("{opening} {} runs each", verified.runs),
                measured_time(verified.verdict, verified.speedup),
                [verified.baseline.peak_rss, tried.peak_rss],
            )
        }
        None => (
            "Predicted, not measured".into(),
            predicted_time(old.seconds, new.seconds),
            [old.resident_bytes, new.resident_bytes],
        ),
    };
    let memory = match memory {
        [old, new] if old.abs_diff(new) < (old / 50).max(1 << 20) => "the same memory".into(),
        [old, new] => format!("{} {} memory", size(old.abs_diff(new)), if new < old { "less" } else { "more" }),
    };
    let storage = if latency > 0.0 { format!(", adding {} a read", seconds(latency)) } else { String::new() };
    format!("{source}{storage}: {time}, with {memory}.")
}

pub(super) fn measured_time(verdict: Verdict, Speedup { estimate, low, high, .. }: Speedup) -> String {
    let ratio = |ratio: f64| match ratio {
        ..10.0 => format!("{ratio:.2}"),
        ..1e4 => format!("{ratio:.0}"),
        _ => "any more".into(),
    };
    let interval = format!("{:.0}% interval {} to {}", 100.0 * CONFIDENCE, ratio(low), ratio(high));
    match verdict {
        Verdict::Leaner if low <= 1.0 && high >= 1.0 => {
            format!("no change in time beyond the noise (speed-up's {interval})")
        }
        Verdict::Inconclusive => format!("perhaps {} times as fast ({interval})", ratio(estimate)),
        _ => format!("{} times as fast ({interval})", ratio(estimate)),
    }
}

fn predicted_time(old: f64, new: f64) -> String {
    if (old - new).abs() <= old * 0.03 {
        "no change in time".into()
    } else if new * 1.5 < old {
        format!("{:.1} times as fast", old / new)
    } else {
        format!("{:.0}% {} time", 100.0 * (old - new).abs() / old, if new < old { "less" } else { "more" })
    }
}

/// A few points of the frontier, evenly picked, leaving out those that fall off a cliff.
fn trade_offs(tuning: &Tuning) -> String {
    let slowest = 3.0 * tuning.baseline.seconds.max(tuning.recommended.seconds);
    let mut points: Vec<_> = tuning.frontier.iter().filter(|point| point.seconds <= slowest).collect();
    points.dedup_by(|next, kept| next.seconds > kept.seconds * 0.98);
    points.reverse();
    points.dedup_by(|leaner, kept| leaner.resident_bytes * 10 > kept.resident_bytes * 9);
    points.reverse();
    if points.len() < 2 {
        return String::new();
    }
    let shown = points.len().min(FRONTIER_POINTS);
    let describe = |point: &Prediction| format!("{} in {}", seconds(point.seconds), size(point.resident_bytes));
    let picked: Vec<_> = (0..shown).map(|step| describe(points[step * (points.len() - 1) / (shown - 1)])).collect();
    paragraph(&format!("Time against cache memory (see {}): {}.", mention::option("memory"), picked.join(", ")))
}

fn how_to_apply(tuning: &Tuning, saved_as: Option<&Path>) -> String {
    let file = saved_as.map_or("cache.toml".into(), |path| {
        let path = printable(&path.to_string_lossy());
        shlex::try_quote(&path).map_or(path.clone(), Into::into)
    });
    let save = if saved_as.is_none() { "  Save the lines above as cache.toml, then:\n" } else { "" };
    let (settings, emit) =
        (&tuning.recommended.settings, |form: &str| format!("proftune config emit {file} --as {form:<8}"));
    let evicts = settings.evicts_any_file();
    let in_code = match tuning.caller {
        _ if settings.changes_output() || settings.read_block_size().is_some() => {
            "Some of these settings can be applied only by `proftune run`.".into()
        }
        _ if settings.accelerates() => {
            "A compiled program can also link proftune::accelerator, for all but the cache settings.".into()
        }
        _ if tuning.own_cache_setting.is_some() => {
            let part = if settings.clone().with_chunk_cache(Default::default()).is_empty() {
                ""
            } else {
                " for the chunk cache"
            };
            format!("or{part}: {}", tuning.own_cache_setting.as_deref().unwrap_or_default())
        }
        _ if tuning.is_behind_binding => {
            "The program's library has no call for these settings, so only `run` can apply them.".into()
        }
        Caller::H5py if evicts => "h5py has no call for evict-on-close, so only `run` can apply all of this.".into(),
        Caller::H5py => format!("{}      # or code to add to it", emit("python")),
        Caller::Fortran => format!("{}      # or code to add to it", emit("fortran")),
        Caller::NetCdf if settings.sets_chunk_cache() => {
            "netCDF can set only the chunk cache: nc_set_chunk_cache, or in Python set_chunk_cache.".into()
        }
        Caller::NetCdf => "netCDF has no call for these settings, so only `run` can apply them.".into(),
        Caller::Java => format!("{}      # or code for bytedeco's HDF5", emit("java")),
        Caller::Tool => "HDF5's tools have no option for these settings, so only `run` can apply them.".into(),
        _ => format!("{}      # or code to add to it", emit("c")),
    };
    format!(
        "How to apply it, at every open: HDF5 does not store these settings in the file\n{save}  \
         proftune run --config {file} -- PROGRAM ARGS   # with no change to the program\n  {in_code}\n"
    )
}

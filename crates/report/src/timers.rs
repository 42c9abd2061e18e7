//! The timers' report: a tree of call paths, summed over threads, with each timer's averages under it.

use super::listing::Heading::*;
use super::listing::{listing, note};
use super::{Form, Render, records};
use indexmap::IndexMap;
use proftune_base::units::{amount, count, counted, duration, percent};
use proftune_timers::snapshot::Path;
use proftune_timers::{Distribution, Snapshot};
use serde_json::{Value, json};

const COLUMNS: [&str; 8] = [
    "path",
    "calls",
    "threads",
    "inclusive_seconds",
    "exclusive_seconds",
    "inclusive_cpu_seconds",
    "exclusive_cpu_seconds",
    "running",
];

#[derive(Default)]
struct Branch {
    sum: Path,
    threads: u64,
    /// By timer, in the order first run: places among the branches.
    children: IndexMap<u32, usize>,
}

/// The root first, and each branch before its children, with the names that lead to it.
fn tree(snapshot: &Snapshot) -> Vec<(Vec<&str>, Branch)> {
    let mut branches = vec![Branch::default()];
    for thread in &snapshot.threads {
        let mut places = Vec::<usize>::new();
        for path in &thread.paths {
            let next = branches.len();
            let place = if places.is_empty() {
                0
            } else {
                *branches[places[path.parent]].children.entry(path.timer).or_insert(next)
            };
            branches.extend(
                (place == next)
                    .then(|| Branch { sum: Path { timer: path.timer, ..Path::default() }, ..Branch::default() }),
            );
            branches[place].sum.add(path, true);
            branches[place].threads += u64::from(path.is_used());
            places.push(place);
        }
    }
    let (mut pending, mut ordered) = (vec![(Vec::new(), 0)], Vec::new());
    while let Some((mut names, place)) = pending.pop() {
        let branch = std::mem::take(&mut branches[place]);
        names.push(snapshot.name(branch.sum.timer));
        pending.extend(branch.children.values().rev().map(|&child| (names.clone(), child)));
        ordered.extend(branch.sum.is_used().then_some((names, branch)));
    }
    ordered
}

impl Render for Snapshot {
    fn render(&self, form: Form) -> String {
        let tree = tree(self);
        let records = tree.iter().map(|(names, branch)| {
            let reading = self.rates.reading(&branch.sum);
            json!({
                "path": names.join(" => "),
                "calls": reading.calls,
                "threads": branch.threads,
                "inclusive_seconds": reading.inclusive_seconds,
                "exclusive_seconds": reading.exclusive_seconds,
                "inclusive_cpu_seconds": reading.inclusive_cpu_seconds,
                "exclusive_cpu_seconds": reading.exclusive_cpu_seconds,
                "running": branch.sum.is_running || branch.sum.was_left_running,
            })
        });
        match form {
            Form::Text(width) => {
                let warnings = self.misorderings().map(|text| note(&format!("Warning: {text}."), width));
                text_of(self, &tree, width) + &String::from_iter(warnings)
            }
            Form::Csv => records::csv(&COLUMNS, records),
            Form::Json => {
                let averages = self
                    .averages
                    .iter()
                    .enumerate()
                    .map(|(index, (timer, name))| average_value(self.name(*timer), name, &self.average(index)));
                records::json(
                    json!({"threads": self.threads.len(), "averages": Value::from_iter(averages), "warnings": Value::from_iter(self.misorderings())}),
                    "timers",
                    records,
                )
            }
        }
    }
}

fn average_value(timer: &str, name: &str, samples: &Distribution) -> Value {
    json!({
        "timer": timer,
        "name": name,
        "count": samples.count,
        "mean": samples.mean,
        "standard_deviation": samples.standard_deviation(),
        "min": samples.min,
        "max": samples.max,
        "quantiles": Value::from_iter([0.25, 0.5, 0.75, 0.9, 0.99].map(|fraction| (fraction.to_string(), samples.quantile(fraction)))),
    })
}

fn average_text(name: &str, samples: &Distribution) -> String {
    if samples.count == 0 {
        return format!("{name}: no samples");
    }
    let figures = [
        samples.mean,
        samples.standard_deviation(),
        samples.min,
        samples.quantile(0.5),
        samples.quantile(0.9),
        samples.max,
    ];
    let [mean, deviation, min, median, ninety, max] = figures.map(amount);
    format!(
        "{name}: {}, mean {mean}, sd {deviation}, min {min}, median {median}, 90% {ninety}, max {max}",
        counted(samples.count, "sample")
    )
}

fn text_of(snapshot: &Snapshot, tree: &[(Vec<&str>, Branch)], width: usize) -> String {
    let (whole, has_cpu) = (snapshot.rates.reading(&tree[0].1.sum).inclusive_seconds, snapshot.rates.0[1].is_finite());
    let rows = tree.iter().map(|(names, branch)| {
        let reading = snapshot.rates.reading(&branch.sum);
        let mark = [(branch.sum.is_running, " (running)"), (branch.sum.was_left_running, " (left running)")]
            .into_iter()
            .find(|mark| mark.0);
        let name = format!(
            "{}{}{}",
            "  ".repeat(names.len() - 1),
            snapshot.name(branch.sum.timer),
            mark.map_or("", |mark| mark.1)
        );
        let mut cells = vec![
            name,
            count(reading.calls),
            duration(reading.inclusive_seconds),
            percent(reading.inclusive_seconds / whole),
        ];
        cells.push(duration(reading.exclusive_seconds));
        cells.extend(has_cpu.then(|| duration(reading.inclusive_cpu_seconds)));
        cells.extend((snapshot.threads.len() > 1).then(|| count(branch.threads)));
        cells
    });
    let mut headings =
        vec![Text("timer"), Figure("calls"), Figure("inclusive"), Optional("share"), Figure("exclusive")];
    headings.extend(
        has_cpu.then_some(Figure("CPU")).into_iter().chain((snapshot.threads.len() > 1).then_some(Optional("threads"))),
    );
    let table = listing(&headings, rows, width);
    let mut lines = table.split_inclusive('\n');
    let overall = duration(snapshot.rates.reading(&snapshot.threads[0].paths[0]).inclusive_seconds);
    let summed = if snapshot.threads.len() > 1 {
        format!(" Times are summed over {} threads.", snapshot.threads.len())
    } else {
        String::new()
    };
    let mut text =
        note(&format!("{}: {overall} overall.{summed}", snapshot.name(0)), width) + lines.next().unwrap_or_default();
    let mut averages = IndexMap::<u32, Vec<_>>::new();
    snapshot.averages.iter().enumerate().for_each(|(index, (timer, name))| {
        averages.entry(*timer).or_default().push(average_text(name, &snapshot.average(index)))
    });
    // An average goes under the first path of its timer, and last if that never ran.
    for ((names, branch), line) in tree.iter().zip(lines) {
        text += line;
        text.extend(
            averages
                .swap_remove(&branch.sum.timer)
                .iter()
                .flatten()
                .map(|average| format!("{}~ {average}\n", "  ".repeat(names.len()))),
        );
    }
    text.extend(averages.iter().flat_map(|(&timer, lines)| {
        lines.iter().map(move |average| format!("  ~ {}: {average}\n", snapshot.name(timer)))
    }));
    text
}

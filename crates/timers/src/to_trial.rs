//! A snapshot as a trial, laid out as TAU would have measured it.

use super::job::rank;
use super::registry::OVERALL;
use super::snapshot::{Path, Snapshot};
use proftune_profile::ValueType::*;
use proftune_profile::{MISORDERED, OVERALL_GROUP, ThreadId, Trial, TrialBuilder};
use std::collections::BTreeMap;

const LEFT_RUNNING: &str = "LEFT_RUNNING";
/// So named that wall time sorts first, and is the one that analyses take.
pub(super) const METRICS: [&str; 2] = ["TIME", "TIME_CPU"];

impl Snapshot {
    /// Each timer and call path on each thread, with averages as user events. The node is the process's MPI rank.
    pub fn trial(&self) -> Trial {
        self.trial_at(rank().unwrap_or(0), self.ordinal)
    }

    pub(super) fn trial_at(&self, node: u32, context: u32) -> Trial {
        let mut builder = TrialBuilder::default();
        builder.set_name(self.name(OVERALL));
        builder.put_metadata(None, "Hostname", &rustix::system::uname().nodename().to_string_lossy());
        rank().into_iter().for_each(|rank| builder.put_metadata(None, "MPI Rank", &rank.to_string()));
        self.labels.metadata.iter().for_each(|(key, value)| builder.put_metadata(None, key, value));
        if !self.labels.misordered.is_empty() {
            builder.put_metadata(None, MISORDERED, &Vec::from_iter(self.misorderings()).join("; "));
        }
        for (thread, number) in self.threads.iter().zip(0..) {
            let id = ThreadId { node, context, thread: number };
            let (mut flat, mut names) = (BTreeMap::<u32, Path>::new(), Vec::<String>::new());
            for path in &thread.paths {
                let name = self.name(path.timer);
                names.push(if path.timer == OVERALL {
                    name.into()
                } else {
                    format!("{} => {name}", names[path.parent])
                });
                if path.is_used() {
                    flat.entry(path.timer).or_default().add(path, !path.is_recursive);
                }
            }
            for (&timer, path) in &flat {
                let group = self.labels.groups.get(&timer).map_or("TAU_USER", String::as_str);
                self.put(
                    &mut builder,
                    id,
                    self.name(timer),
                    if timer == OVERALL { OVERALL_GROUP } else { group },
                    path,
                );
            }
            for (path, name) in thread.paths.iter().zip(&names).skip(1).filter(|(path, _)| path.is_used()) {
                self.put(&mut builder, id, name, "TAU_CALLPATH", path);
            }
            let open = Vec::from_iter(
                flat.iter()
                    .filter(|(_, path)| path.is_running || path.was_left_running)
                    .map(|(&timer, _)| self.name(timer)),
            );
            if !open.is_empty() {
                open.iter().for_each(|name| builder.add_event(name, LEFT_RUNNING));
                builder.put_metadata(Some(id), "Timers left running", &open.join(", "));
            }
            for (&index, samples) in &thread.averages {
                let name = match &self.averages[index] {
                    (OVERALL, name) => name.clone(),
                    (timer, name) => format!("{}: {name}", self.name(*timer)),
                };
                let values = [samples.count as f64, samples.max, samples.min, samples.mean, samples.sum_of_squares()];
                proftune_profile::ValueType::OF_USER_EVENTS
                    .into_iter()
                    .zip(values)
                    .for_each(|(of, value)| builder.put(id, &name, "", of, value));
            }
        }
        builder.finish()
    }

    fn put(&self, builder: &mut TrialBuilder, id: ThreadId, name: &str, group: &str, path: &Path) {
        builder.add_event(name, group);
        builder.put(id, name, "", Calls, path.calls as f64);
        builder.put(id, name, "", Subroutines, path.subroutines as f64);
        for (clock, (metric, rate)) in
            METRICS.into_iter().zip(self.rates.0).enumerate().filter(|(_, (_, rate))| rate.is_finite())
        {
            builder.put(id, name, metric, Exclusive, path.exclusive[clock] as f64 / rate / 1e3);
            builder.put(id, name, metric, Inclusive, path.inclusive[clock] as f64 / rate / 1e3);
        }
    }
}

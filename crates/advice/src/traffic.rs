//! User events, and from them the number and size of messages, writes and reads.

use super::activity::{Activity, plain_name};
use super::breakdown::{TimeBreakdown, Timer};
use proftune_profile::ValueType::*;
use proftune_profile::{Event, Trial};
use proftune_rules::Fact;

pub struct Channel {
    name: &'static str,
    activity: Activity,
    /// A timer belongs to it if its name has one of these.
    routines: &'static [&'static str],
    /// The user events that TAU records for it, in lower case. The first list that the trial has is used, since the
    /// later ones count the same transfers again. A closing `*` stands for any ending.
    sizes: &'static [&'static [&'static str]],
    /// The metric in which Score-P and Caliper count its bytes instead.
    bytes: &'static str,
}

pub const MESSAGES: Channel = Channel {
    name: "messages",
    activity: Activity::Communication,
    routines: &["send", "recv", "wait", "test", "probe"],
    sizes: &[
        &["message size sent to all nodes"],
        &["message size sent*", "message size"],
        &["message size received from all nodes"],
    ],
    bytes: "bytes_sent",
};
const COLLECTIVES: Channel = Channel {
    name: "collectives",
    activity: Activity::Communication,
    routines: &["bcast", "reduce", "gather", "scatter", "alltoall", "scan"],
    sizes: &[&["message size for*"]],
    bytes: "bytes_sent",
};
pub const WRITES: Channel = Channel {
    name: "writes",
    activity: Activity::Io,
    routines: &["write", "put", "print", "flush", "sync"],
    sizes: &[&["bytes written"], &["mpi-io bytes written"], &["bytes written*"]],
    bytes: "io_bytes_written",
};
pub const READS: Channel = Channel {
    name: "reads",
    activity: Activity::Io,
    routines: &["read", "get_var", "scan"],
    sizes: &[&["bytes read"], &["mpi-io bytes read"], &["bytes read*"]],
    bytes: "io_bytes_read",
};

/// `Message size : a => b` repeats part of `Message size`.
fn is_context(event: &Event) -> bool {
    event.name().contains(" : ")
}

/// The count and the sum of the values, on one thread or on all.
fn totals(event: &Event, on: Option<usize>) -> [f64; 2] {
    let counts = event.column(0, UserEventCount).into_iter().flat_map(|column| column.iter());
    let counts = counts.filter(|&(thread, _)| on.is_none_or(|wanted| wanted == thread));
    let rows = counts.map(|(thread, count)| [count, count * event.value(thread, 0, UserEventMean).unwrap_or(f64::NAN)]);
    rows.filter(|[_, sum]| sum.is_finite()).fold([0.0; 2], |[count, sum], row| [count + row[0], sum + row[1]])
}

impl Channel {
    fn has(&self, timer: &Timer) -> bool {
        timer.activity == self.activity && self.routines.iter().any(|part| plain_name(timer.event).contains(part))
    }

    fn sizes<'a>(&self, trial: &'a Trial) -> impl Iterator<Item = &'a Event> {
        let matching = |patterns: &&[&str]| {
            let matches = |event: &&Event| {
                let name = event.name().to_lowercase();
                !is_context(event)
                    && patterns.iter().any(|pattern| {
                        pattern.strip_suffix('*').map_or(name == *pattern, |start| name.starts_with(start))
                    })
            };
            Some(Vec::from_iter(trial.user_events().iter().filter(matches))).filter(|events| !events.is_empty())
        };
        self.sizes.iter().find_map(matching).into_iter().flatten()
    }

    /// The count and the bytes of its transfers, on one thread or on all.
    fn transfers(&self, breakdown: &TimeBreakdown, thread: Option<usize>) -> Option<[f64; 2]> {
        let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        self.sizes(breakdown.trial).map(|event| totals(event, thread)).reduce(add).or_else(|| {
            let metric = breakdown.trial.metric_index(self.bytes)?;
            let of_timer = |timer: &Timer| {
                let [calls, bytes] = [Calls, Exclusive].map(|of| {
                    let column = timer.event.column(metric, of)?;
                    Some(thread.map_or(column.sum(), |thread| column.get(thread).unwrap_or(0.0)))
                });
                Some([calls?, bytes.filter(|&bytes| bytes > 0.0)?])
            };
            breakdown.timers.iter().filter(|timer| self.has(timer)).filter_map(of_timer).reduce(add)
        })
    }

    pub fn is_sized(&self, trial: &Trial) -> bool {
        self.sizes(trial).next().is_some() || trial.metric_index(self.bytes).is_some()
    }

    /// It is used, and its sizes were not recorded.
    pub fn is_unsized(&self, breakdown: &TimeBreakdown) -> bool {
        breakdown.timers.iter().any(|timer| self.has(timer)) && !self.is_sized(breakdown.trial)
    }

    fn fact(&self, breakdown: &TimeBreakdown) -> Option<Fact> {
        let [count, bytes] = self.transfers(breakdown, None)?;
        let costliest = breakdown.timers.iter().find(|timer| self.has(timer)).map(|timer| timer.event.name());
        let (mut each, mut seconds) =
            (count / breakdown.main_threads.len() as f64, breakdown.on_main_threads(|timer| self.has(timer)));
        // One rank often does the I/O for all, and the others wait for it.
        if self.activity == Activity::Io {
            let by_thread = breakdown.by_thread(|timer| self.has(timer));
            let (busiest, most) = by_thread.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
            (each, seconds) = (self.transfers(breakdown, Some(busiest)).map_or(0.0, |[count, _]| count), most);
        }
        let fact =
            Fact::about("traffic", self.name).with("channel", self.name).with("is_io", self.activity == Activity::Io);
        Some(
            fact.with("count", each)
                .with("mean_bytes", bytes / count)
                .with("seconds", seconds)
                .with_known("costliest_event", costliest),
        )
    }
}

pub fn facts(breakdown: &TimeBreakdown) -> impl Iterator<Item = Fact> {
    let user_events = breakdown.trial.user_events().iter().filter(|event| !is_context(event)).map(|event| {
        let [count, sum] = totals(event, None);
        let extreme = |of, pick: fn(f64, f64) -> f64| event.called(0, of).map(|(_, value)| value).reduce(pick);
        Fact::about("user_event", event.name())
            .with("event", event.name())
            .with("count", count / breakdown.threads() as f64)
            .with("mean", sum / count)
            .with_known("min", extreme(UserEventMin, f64::min))
            .with_known("max", extreme(UserEventMax, f64::max))
    });
    user_events.chain([MESSAGES, COLLECTIVES, WRITES, READS].into_iter().filter_map(|channel| channel.fact(breakdown)))
}

//! What perf's events are called as metrics.

use super::container::Event;
use crate::read::fault::Fault;
use crate::read::tree::{CallTree, TIME};
use linux_perf_event_reader::{HardwareEventId, PerfEventType, SoftwareCounterType};

/// Without its modifiers, terms and kind of core: `cycles` for `cycles:ppp`, `cycles/period=9/` or `cpu_atom/cycles/u`.
pub fn plain_name(event: &str) -> &str {
    let is_modifiers = |text: &str| text.chars().all(|c| "ukhIGHpPSDWebR".contains(c));
    let event = event.rsplit_once(':').filter(|(_, end)| is_modifiers(end)).map_or(event, |(start, _)| start);
    match Vec::from_iter(event.split('/'))[..] {
        [source, terms, _] if source == "cpu" || source.starts_with("cpu_") || source.starts_with("armv") => {
            terms.split(',').next().filter(|first| !first.contains('=')).unwrap_or(event)
        }
        [name, terms, _] if terms.is_empty() || terms.contains('=') => name,
        _ => event,
    }
}

/// A file that was cut short has no names, but its commonest events can be told from their numbers.
pub(super) fn name_of(event: &Event, place: usize) -> String {
    let known = match event.attributes.type_ {
        PerfEventType::Software(SoftwareCounterType::CpuClock) => "cpu-clock",
        PerfEventType::Software(SoftwareCounterType::TaskClock) => "task-clock",
        PerfEventType::Software(SoftwareCounterType::PageFaults) => "page-faults",
        PerfEventType::Software(SoftwareCounterType::Dummy) => "dummy",
        PerfEventType::Hardware(HardwareEventId::CpuCycles, _) => "cycles",
        PerfEventType::Hardware(HardwareEventId::Instructions, _) => "instructions",
        _ => {
            return event
                .name
                .as_deref()
                .map_or_else(|| format!("event {}", place + 1), |name| plain_name(name).into());
        }
    };
    known.into()
}

pub fn is_clock(name: &str) -> bool {
    matches!(name, "cpu-clock" | "task-clock")
}

/// Gives metrics to events. The first of perf's two clocks that is seen is the profile's own.
#[derive(Default)]
pub struct Metrics {
    clock: Option<String>,
}

impl Metrics {
    /// With the factor for a sample's period.
    pub fn of(&mut self, name: &str, tree: &mut CallTree) -> Result<(u16, f64), Fault> {
        match is_clock(name) {
            true if self.clock.get_or_insert_with(|| name.into()) == name => tree.metric_in(TIME, "ns"),
            true => tree.metric_in(name, "ns"),
            false => Ok((tree.metric(name)?, 1.0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_lose_their_modifiers_and_terms() {
        let spelt =
            ["cycles:ppp", "cpu_atom/cycles/u", "page-faults/period=9/", "sched:sched_switch", "cpu/event=0x3c/"];
        assert_eq!(spelt.map(plain_name), ["cycles", "cycles", "page-faults", "sched:sched_switch", "cpu/event=0x3c/"]);
    }
}

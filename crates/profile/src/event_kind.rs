//! What an event is, as its name and groups say.

use proftune_base::routine_name::*;

/// What an event measures. Only timers and phases hold time that no other event holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A routine or region.
    Timer = 0,
    /// A timer in group `TAU_PHASE`.
    Phase = 1,
    /// `a => b`: the part of `b` that ran under `a`.
    CallPath = 2,
    /// `[SAMPLE] f`: part of the enclosing timer's exclusive time.
    Sample = 3,
    /// `[CONTEXT] t`: the parent of the samples taken in timer `t`.
    SampleContext = 4,
    /// `[UNWIND] f`: a stack frame between a context and a sample.
    Unwind = 5,
    /// `f [ <size> = <100> ]`: the part of `f` that ran with that parameter.
    Parameter = 6,
    /// A `[SUMMARY]` or shortened path that TAU's reader made from other events.
    Derived = 7,
    /// A series of values, such as the sizes of messages.
    UserEvent = 8,
}
use EventKind::*;

impl EventKind {
    pub(crate) fn of(name: &str, groups: &[String]) -> Self {
        let is_in = |wanted: &str| groups.iter().any(|group| group == wanted);
        let is_summary = || name.contains('[') && name.contains("[SUMMARY]");
        match name {
            _ if is_in("TAU_CALLPATH_DERIVED") || is_in("TAU_DERIVED") || is_summary() => Derived,
            _ if is_path(name) => CallPath,
            _ if name.starts_with("[SAMPLE]") => Sample,
            _ if name.starts_with("[CONTEXT]") => SampleContext,
            _ if name.starts_with("[UNWIND]") => Unwind,
            _ if is_in("TAU_PARAM") || name.ends_with("> ]") && name.contains("> = <") => Parameter,
            _ if is_in("TAU_PHASE") => Phase,
            _ => Timer,
        }
    }

    /// Whether exclusive values of this kind add up to the run's, with nothing counted twice.
    pub fn is_flat(self) -> bool {
        matches!(self, Timer | Phase)
    }

    /// Its word in JSON and CSV, such as `call_path`.
    pub fn name(self) -> &'static str {
        ["timer", "phase", "call_path", "sample", "sample_context", "unwind", "parameter", "derived", "user_event"]
            [self as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_arrows_make_a_path() {
        assert_eq!(EventKind::of("auto operator<=>(A, A)", &[]), Timer);
        assert_eq!(EventKind::of("f [{a.c} {1}] [ <n> = <1> ]", &[]), Parameter);
    }
}

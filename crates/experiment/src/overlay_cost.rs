//! Takes the cost of the sandbox's overlays out of a pair of runs, since it would flatter a variant with fewer calls.
//!
//! The cost varies with the kernel, and with how many processes share a file. So it is found from the program itself:
//! it is the system time that the baseline takes beyond what the first run took on the real files.

use super::Measurement;

/// Costs of 0.15 to 0.9 µs have been measured. System time beyond this has another cause.
const MOST_SECONDS_PER_CALL: f64 = 2e-6;

#[derive(Clone, Copy)]
pub struct OverlayCost {
    seconds_per_call: f64,
}

impl OverlayCost {
    pub fn new(baseline: Measurement, real_system_seconds: f64) -> Self {
        let per_call = (baseline.system_seconds - real_system_seconds) / baseline.io_calls.max(1) as f64;
        OverlayCost { seconds_per_call: per_call.clamp(0.0, MOST_SECONDS_PER_CALL) }
    }

    pub fn taken_from(self, run: Measurement) -> Measurement {
        let added = (self.seconds_per_call * run.io_calls as f64).min(run.system_seconds);
        // Processes that run side by side pay for it at the same time.
        let busy_cores = (run.cpu_seconds / run.wall_seconds).max(1.0);
        Measurement {
            cpu_seconds: run.cpu_seconds - added,
            system_seconds: run.system_seconds - added,
            wall_seconds: run.wall_seconds - added / busy_cores,
            ..run
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two busy ranks, with a second of user time.
    fn run(io_calls: u64, system_seconds: f64) -> Measurement {
        let cpu_seconds = 1.0 + system_seconds;
        Measurement { io_calls, system_seconds, cpu_seconds, wall_seconds: cpu_seconds / 2.0, ..Default::default() }
    }

    #[track_caller]
    fn assert_wall(found: Measurement, expected: f64) {
        assert!((found.wall_seconds - expected).abs() < 1e-9, "{found:?}");
    }

    #[test]
    fn each_side_is_relieved_of_its_own_calls() {
        let baseline = run(1_000_000, 2.0);
        let cost = OverlayCost::new(baseline, 1.0);
        assert_wall(cost.taken_from(baseline), 1.0);
        assert_wall(cost.taken_from(run(100_000, 0.3)), 0.6);
    }

    #[test]
    fn system_time_that_calls_cannot_explain_stays() {
        let [few_calls, faster_than_at_first] = [run(1000, 2.0), run(1_000_000, 0.5)];
        assert_wall(OverlayCost::new(few_calls, 1.0).taken_from(few_calls), 1.499);
        assert_wall(OverlayCost::new(faster_than_at_first, 1.0).taken_from(faster_than_at_first), 0.75);
    }
}

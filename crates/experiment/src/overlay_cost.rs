//! The sandbox's overlays add to each read and write, which would flatter a variant that makes fewer.
//!
//! What they add varies with the kernel, and with how many processes share a file. So it is found from the program
//! itself, as the system time that the baseline takes beyond what the first run took. Only the baseline's time is
//! lowered, so that an error here can never make a gain.

use super::evidence::Pair;

/// Overlays were measured to add 0.15 to 0.9 µs to a call, and to make up 30 to 45% of its time.
const MOST_SECONDS_PER_CALL: f64 = 1e-6;
const MOST_SHARE: f64 = 0.5;

/// Takes off the baseline as much of `excess_seconds` as the calls that the variant saves can have caused.
pub fn discounted(Pair { mut baseline, variant }: Pair, excess_seconds: f64) -> Pair {
    let saved_calls = baseline.io_calls.saturating_sub(variant.io_calls) as f64;
    let saved_seconds = baseline.system_seconds - variant.system_seconds;
    let added = excess_seconds.min(MOST_SECONDS_PER_CALL * saved_calls).min(MOST_SHARE * saved_seconds).max(0.0);
    // Processes that run side by side pay for it at the same time.
    baseline.wall_seconds -= added / (baseline.cpu_seconds / baseline.wall_seconds).max(1.0);
    baseline.cpu_seconds -= added;
    baseline.system_seconds -= added;
    Pair { baseline, variant }
}

#[cfg(test)]
mod tests {
    use crate::{Executor, Measurement, Output, Plan, Run};

    /// The calls and the system time of the baseline and of a variant. Two busy ranks add a second of user time.
    struct Job([(u64, f64); 2]);

    impl Executor for Job {
        type Error = ();

        fn run(&mut self, variant: usize, _: f64) -> Result<Run, ()> {
            let (io_calls, system_seconds) = self.0[variant];
            let (cpu_seconds, wall_seconds) = (1.0 + system_seconds, (1.0 + system_seconds) / 2.0);
            let measurement = Measurement { io_calls, system_seconds, cpu_seconds, wall_seconds, ..Default::default() };
            Ok(Run::Finished(measurement, Output::default()))
        }

        fn elapsed_seconds(&self) -> f64 {
            0.0
        }
    }

    #[track_caller]
    fn assert_speedup(first_system_seconds: Option<f64>, sides: [(u64, f64); 2], expected: f64) {
        let plan = Plan { variants: 1, first_system_seconds, ..Plan::default() };
        let found = crate::run(&plan, &mut Job(sides)).unwrap().speedup.estimate;
        assert!((found - expected).abs() < 1e-9, "{found} against {expected}");
    }

    #[test]
    fn the_overlays_part_of_a_gain_is_taken_off() {
        let sides = [(1_000_000, 2.0), (0, 0.0)];
        assert_speedup(Some(1.2), sides, 2.2);
        assert_speedup(Some(2.5), sides, 3.0);
        assert_speedup(None, sides, 3.0);
    }

    #[test]
    fn a_variant_with_more_calls_is_not_excused() {
        assert_speedup(Some(0.1), [(100_000, 1.0), (1_000_000, 3.0)], 0.5);
    }

    #[test]
    fn system_time_that_the_saved_calls_cannot_explain_stays() {
        assert_speedup(Some(0.0), [(1_001_000, 2.0), (1_000_000, 0.0)], 2.999);
        assert_speedup(Some(0.0), [(1_000_000, 1.2), (0, 1.0)], 1.05);
    }
}

//! The search of all pairs, against `numpy.corrcoef`. Both start from values in memory.

use crate::common::{scipy_python, succeed};
use crate::measure::{Verdict, heading, paired};
use proftune::analysis::{CorrelationOptions, correlate};
use proftune::profile::{ThreadId, Trial, TrialBuilder, ValueType};
use std::process::Command;

const SERIES: usize = 2000;
const THREADS: u32 = 4096;

fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// Every series is `common` times one shared series, plus noise.
fn trial(common: f64) -> Trial {
    let (mut random, mut builder) = (fastrand::Rng::with_seed(2), TrialBuilder::default());
    let shared: Vec<_> = (0..THREADS).map(|_| random.f64()).collect();
    for event in (0..SERIES).map(|event| format!("routine {event}")) {
        for (rank, shared) in (0..).zip(&shared) {
            builder.put(ThreadId::rank(rank), &event, "TIME", ValueType::Exclusive, common * shared + random.f64());
        }
    }
    builder.finish()
}

/// On one thread, where it takes the least CPU time, and after a first call.
fn numpy_seconds() -> f64 {
    let script = format!(
        "import numpy, time\nvalues = numpy.random.default_rng(2).random(({SERIES}, {THREADS}))\n\
         numpy.corrcoef(values)\nstart = time.process_time()\nnumpy.corrcoef(values)\nprint(time.process_time() - start)"
    );
    succeed(Command::new(scipy_python()).args(["-c", &script]).env("OPENBLAS_NUM_THREADS", "1")).trim().parse().unwrap()
}

pub fn all_pairs(verdict: &mut Verdict) {
    heading(&["series", "pairs listed", "CPU s", "`corrcoef`, CPU s", "ratio"]);
    let cases = [
        ("unrelated", 0.0, 20),
        ("all near 0.9", 3.0, 20),
        ("all above 0.9999", 300.0, 20),
        ("unrelated", 0.0, 1_999_000),
    ];
    for (place, (name, common, top)) in cases.into_iter().enumerate() {
        let (trial, mut options) = (trial(common), CorrelationOptions::default());
        options.top = Some(top);
        let own = || {
            let start = cpu_seconds();
            let found = correlate(&trial, &options, &mut proftune::progress::ignore).unwrap();
            assert_eq!((found.pairs_tested, found.pairs.len()), (1_999_000, top));
            cpu_seconds() - start
        };
        let [own, peer, ratio] = paired(5, own, numpy_seconds);
        println!("| {name} | {top} | {own:.2} | {peer:.2} | {ratio:.2} |");
        // The other rows are the worst cases: single precision cannot tell the pairs apart, or all get a p-value.
        verdict.require(place >= 2 || ratio <= 1.0, name, "no more CPU time than corrcoef");
    }
}

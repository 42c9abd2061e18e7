//! A simulated MPI program. Each rank works, and then all wait for the slowest in `MPI_Allreduce`.

use proftune::profile::{ThreadId, Trial, TrialBuilder, ValueType::*};

/// A healthy routine's counts in a second.
const RATES: [(&str, f64); 8] = [
    ("PAPI_TOT_CYC", 2.5e9),
    ("PAPI_TOT_INS", 4e9),
    ("PAPI_FP_OPS", 1e9),
    ("PAPI_L1_DCA", 1.5e9),
    ("PAPI_L1_DCM", 4e7),
    ("PAPI_L2_DCM", 8e6),
    ("PAPI_L3_TCM", 2e6),
    ("PAPI_TLB_DM", 1e5),
];

#[derive(Clone)]
pub struct Routine {
    pub name: String,
    pub calls: f64,
    /// By rank, before noise.
    pub seconds: Vec<f64>,
    /// A counter, and how many times the healthy rate it has.
    pub counter: Option<(&'static str, f64)>,
}

#[derive(Clone)]
pub struct Program {
    pub ranks: usize,
    pub routines: Vec<Routine>,
    /// Name, count and mean.
    pub user_events: Vec<(&'static str, f64, f64)>,
    pub cells: Vec<f64>,
    pub noise: f64,
    pub has_counters: bool,
}

pub fn normal(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

impl Program {
    pub fn healthy(ranks: usize, noise: f64) -> Self {
        let user_events = vec![("Message size sent to all nodes", 2000.0, 65536.0), ("Bytes Written", 10.0, 1e7)];
        let cells = (0..ranks).map(|rank| 1000.0 + (rank * 7 % 5) as f64).collect();
        let mut program = Program { ranks, routines: Vec::new(), user_events, cells, noise, has_counters: true };
        let usual = [
            (".TAU application", 0.1),
            ("solve", 50.0),
            ("assemble", 25.0),
            ("update", 15.0),
            ("MPI_Send()", 4.0),
            ("write()", 2.0),
            ("MPI_Init()", 0.5),
        ];
        usual.into_iter().for_each(|(name, seconds)| program.set(name, 1000.0, |_| seconds));
        program
    }

    pub fn routine(&mut self, name: &str) -> &mut Routine {
        if self.routines.iter().all(|routine| routine.name != name) {
            self.routines.push(Routine {
                name: name.into(),
                calls: 1.0,
                seconds: vec![0.0; self.ranks],
                counter: None,
            });
        }
        self.routines.iter_mut().find(|routine| routine.name == name).unwrap()
    }

    pub fn set(&mut self, name: &str, calls: f64, seconds: impl Fn(usize) -> f64) {
        let (seconds, routine) = ((0..self.ranks).map(seconds).collect(), self.routine(name));
        (routine.calls, routine.seconds) = (calls, seconds);
    }

    pub fn slow_down(&mut self, ranks: std::ops::Range<usize>, factor: f64) {
        for name in ["solve", "assemble", "update"] {
            self.routine(name).seconds[ranks.clone()].iter_mut().for_each(|seconds| *seconds *= factor);
        }
    }

    /// The profile, and the run's time. One seed gives the same noise to the same routine on the same rank.
    pub fn run(&self, seed: u64) -> (Trial, f64) {
        let (mut random, mut builder) = (fastrand::Rng::with_seed(seed), TrialBuilder::default());
        builder.put_metadata(None, "Profiler", "TAU");
        let mut busy = vec![0.0; self.ranks];
        let mut put = |rank: usize, routine: &Routine, seconds: f64, random: &mut fastrand::Rng| {
            let mut measure = |name: &str, metric, value| {
                [Exclusive, Inclusive]
                    .into_iter()
                    .for_each(|of| builder.put(ThreadId::rank(rank as u32), name, metric, of, value));
            };
            measure(&routine.name, "TIME", seconds * 1e6);
            measure(&format!("main => {}", routine.name), "TIME", seconds * 1e6);
            for (counter, rate) in RATES.into_iter().filter(|_| self.has_counters) {
                let factor =
                    routine.counter.filter(|&(planted, _)| planted == counter).map_or(1.0, |(_, factor)| factor);
                measure(&routine.name, counter, seconds * rate * factor * (1.0 + self.noise * normal(random)));
            }
            builder.put(ThreadId::rank(rank as u32), &routine.name, "", Calls, routine.calls);
        };
        for routine in &self.routines {
            for (rank, busy) in busy.iter_mut().enumerate() {
                let seconds = routine.seconds[rank] * (1.0 + self.noise * normal(&mut random));
                put(rank, routine, seconds, &mut random);
                *busy += seconds;
            }
        }
        let total = busy.iter().copied().fold(0.0, f64::max) + 1.0;
        let wait = Routine { name: "MPI_Allreduce()".into(), calls: 1000.0, seconds: Vec::new(), counter: None };
        busy.iter().enumerate().for_each(|(rank, busy)| put(rank, &wait, total - busy, &mut random));
        for (rank, thread) in (0..self.ranks).map(|rank| (rank, ThreadId::rank(rank as u32))) {
            builder.put_metadata(Some(thread), "Hostname", &format!("node{}", rank / 4));
            builder.put(thread, "cells", "", Metadata, self.cells[rank]);
            for &(name, count, mean) in &self.user_events {
                builder.put(thread, name, "", UserEventCount, count);
                builder.put(thread, name, "", UserEventMean, mean);
            }
        }
        (builder.finish(), total)
    }
}

//! The built-in rules, on simulated runs with one problem or none.

use super::simulation::Program;
use crate::common::assert_has;
use crate::common::sweep;
use proftune::advice::{Facts, Findings, Need, Rules, TrialOptions};
use proftune::profile::{ThreadId, Trial, TrialBuilder, ValueType};
use std::time::Duration;

fn advise_with(trial: &Trial, options: &TrialOptions) -> Findings {
    let mut facts = Facts::default();
    facts.assert_trial(trial, options);
    Rules::builtin().unwrap().advise(&facts).unwrap()
}

fn advise(trial: &Trial) -> Findings {
    advise_with(trial, &TrialOptions::default())
}

#[test]
fn healthy_runs_get_no_advice() {
    for (ranks, seed) in
        [2, 4, 16, 64, 256].into_iter().flat_map(|ranks| sweep(20, 0..100).map(move |seed| (ranks, seed)))
    {
        let findings = advise(&Program::healthy(ranks, 0.05).run(seed).0);
        assert_eq!((findings.advice, findings.data_needed.missing), (vec![], vec![]), "{ranks} ranks, seed {seed}");
    }
}

type Plant = fn(&mut Program);

fn imbalance(program: &mut Program) {
    let last = program.ranks as f64 - 1.0;
    program.set("solve", 1000.0, |rank| 10.0 + 80.0 * (rank * 5 % (last as usize + 1)) as f64 / last);
}

fn one_heavy_rank(program: &mut Program) {
    let ranks = program.ranks as f64;
    program.set("solve", 1000.0, |rank| if rank == 2 { 120.0 } else { 50.0 - 70.0 / (ranks - 1.0) });
}

fn overhead(program: &mut Program) {
    program.set("double f(int) C [{f.c} {1,1}]", 5e7, |_| 5e7 * 0.62e-6);
}

/// Each with the rule that must come first, and words of its message.
const PROBLEMS: &[(Plant, &str, &[&str])] = &[
    (imbalance, "load_imbalance", &["solve is imbalanced", "wait for it in MPI_Allreduce"]),
    (one_heavy_rank, "load_imbalance", &["solve", "on rank 2"]),
    (|program| program.slow_down(5..6, 2.0), "outlier_rank", &["rank 5 on node1"]),
    (|program| program.slow_down(4..8, 1.8), "slow_node", &["node1", "rank 4, rank 5, rank 6, rank 7"]),
    (overhead, "instrumentation_overhead", &["BEGIN_EXCLUDE_LIST double f(int) C END_EXCLUDE_LIST"]),
    (|program| program.set("MPI_Alltoall()", 100.0, |_| 80.0), "communication", &["MPI_Alltoall"]),
    (|program| program.set("MPI_File_write_all()", 10.0, |_| 60.0), "io", &["MPI_File_write_all"]),
    (|program| program.set("H5Oopen()", 1e5, |_| 50.0), "hdf5_metadata", &["H5Oopen", "`proftune_tune`"]),
    (|program| program.set(".TAU application", 1.0, |_| 300.0), "unmeasured_time", &["no measured routine"]),
    (
        |program| program.set("H5Gopen2()", 1e5, |rank| if rank == 0 { 60.0 } else { 0.0 }),
        "hdf5_metadata",
        &["H5Gopen2"],
    ),
    (|program| program.set("pthread_mutex_lock", 1e5, |_| 90.0), "waiting", &["pthread_mutex_lock"]),
    (
        |program| program.set("compute_barrier_height", 1.0, |rank| rank as f64 % 2.0 * 60.0),
        "load_imbalance",
        &["height"],
    ),
    (
        |program| {
            program.user_events.push(("Message size for broadcast", 5e6, 8.0));
            program.set("MPI_Bcast()", 5e6, |_| 30.0);
        },
        "small_messages",
        &["small collectives"],
    ),
    (
        |program| {
            program.slow_down(4..8, 1.5);
            program.cells = (0..program.ranks).map(|rank| if rank / 4 == 1 { 1800.0 } else { 2600.0 }).collect();
        },
        "slow_node",
        &["node1"],
    ),
    (|program| program.set("MPI_Init()", 1.0, |_| 100.0), "startup", &["Starting MPI"]),
    (|program| program.routine("solve").counter = Some(("PAPI_L1_DCM", 12.0)), "l1_misses", &["solve", "L1"]),
    (|program| program.routine("solve").counter = Some(("PAPI_L2_DCM", 4.0)), "l2_misses", &["solve", "L2"]),
    (|program| program.routine("solve").counter = Some(("PAPI_L3_TCM", 3.5)), "l3_misses", &["solve", "L3"]),
    (|program| program.routine("solve").counter = Some(("PAPI_TLB_DM", 200.0)), "tlb_misses", &["solve", "TLB"]),
    (|program| program.routine("solve").counter = Some(("PAPI_TOT_INS", 0.2)), "low_ipc", &["solve", "per cycle"]),
    (|program| program.routine("solve").counter = Some(("PAPI_FP_OPS", 0.02)), "low_flop_rate", &["solve", "MFLOP/s"]),
    (
        |program| {
            program.user_events[0] = ("Message size sent to all nodes", 5e6, 16.0);
            program.set("MPI_Send()", 5e6, |_| 60.0);
        },
        "small_messages",
        &["5,000,000 of 16 B"],
    ),
    (
        |program| {
            program.user_events[1] = ("Bytes Written", 1e6, 80.0);
            program.set("write()", 1e6, |_| 50.0);
        },
        "small_io",
        &["small writes", "80 B"],
    ),
    (
        |program| {
            imbalance(program);
            program.cells = program.routine("solve").seconds.iter().map(|seconds| seconds * 20.0).collect();
        },
        "follows_metadata",
        &["field cells", "solve"],
    ),
    (
        |program| {
            let ranks = program.ranks;
            (0..60).for_each(|part| program.set(&format!("part {part}"), 1.0, |rank| 2.0 * rank as f64 / ranks as f64));
        },
        "uneven_ranks",
        &["imbalanced as a whole"],
    ),
];

#[test]
fn each_planted_problem_comes_first_and_waiting_is_not_called_communication() {
    for (&(plant, rule, words), (ranks, noise, seed)) in
        PROBLEMS.iter().flat_map(|problem| [(8, 0.02, 1), (16, 0.05, 2), (64, 0.05, 3)].map(|case| (problem, case)))
    {
        let mut program = Program::healthy(ranks, noise);
        plant(&mut program);
        let advice = advise(&program.run(seed).0).advice;
        assert_eq!(advice.first().map(|first| first.rule.as_str()), Some(rule), "{ranks} ranks: {advice:#?}");
        assert_has(&advice[0].message, words);
        assert!(!advice[0].evidence.is_empty() && advice.iter().all(|piece| !piece.message.contains("unknown")));
        assert_eq!(advice.iter().any(|piece| piece.rule == "communication"), rule == "communication", "{advice:#?}");
        assert_eq!(advice.iter().any(|piece| piece.rule == "communication_site"), rule == "communication");
    }
}

#[test]
fn gains_are_those_of_the_same_run_without_the_problem() {
    let bare_routine: Plant = |program| program.set("double f(int) C [{f.c} {1,1}]", 5e7, |_| 5e7 * 0.02e-6);
    for (place, &(plant, rule, _)) in PROBLEMS[..5].iter().enumerate() {
        for (ranks, seed) in [8, 32, 128].into_iter().flat_map(|ranks| (0..10).map(move |seed| (ranks, seed))) {
            let (mut with, mut without) = (Program::healthy(ranks, 0.02), Program::healthy(ranks, 0.02));
            plant(&mut with);
            if place == 4 {
                bare_routine(&mut without);
            }
            let ((trial, slow), (_, fast)) = (with.run(seed), without.run(seed));
            let gain = advise(&trial).advice[0].gain.unwrap();
            assert!(
                (gain / (slow - fast) - 1.0).abs() < 0.1,
                "{rule}, {ranks} ranks, seed {seed}: {gain} against {}",
                slow - fast
            );
        }
    }
}

#[test]
fn a_known_timer_cost_covers_the_overhead_that_falls_to_the_caller() {
    let (mut program, mut options) = (Program::healthy(8, 0.0), TrialOptions::default());
    program.set("tiny", 4e7, |_| 4e7 * 0.5e-6);
    program.set("solve", 1000.0, |_| 50.0 + 4e7 * 0.4e-6);
    options.timer_cost = Some(Duration::from_nanos(800));
    assert!((advise_with(&program.run(0).0, &options).advice[0].gain.unwrap() - 32.0).abs() < 1e-6);
}

#[test]
fn a_steady_run_shows_a_mild_imbalance() {
    let mut program = Program::healthy(16, 0.005);
    program.routine("solve").seconds[3] *= 1.2;
    assert_has(&advise(&program.run(0).0).advice[0].message, &["solve is imbalanced", "rank 3"]);
}

#[test]
fn ranks_with_different_jobs_are_not_imbalanced() {
    let mut program = Program::healthy(16, 0.02);
    program.set("solve", 1000.0, |rank| if rank < 12 { 50.0 } else { 0.0 });
    program.set("transform", 1000.0, |rank| if rank < 12 { 0.0 } else { 50.0 });
    program.set("MPI_Send()", 1000.0, |_| 20.0);
    assert_eq!(advise(&program.run(0).0).advice, []);
}

#[test]
fn threads_and_coarse_profiles_have_their_own_rules() {
    let first_rule = |timers: &[(u32, &str, f64, f64)]| {
        let mut builder = TrialBuilder::default();
        for &(thread, event, exclusive, inclusive) in timers {
            let values =
                [(ValueType::Exclusive, exclusive), (ValueType::Inclusive, inclusive), (ValueType::Subroutines, 1.0)];
            values.into_iter().for_each(|(of, value)| {
                builder.put(ThreadId { node: 0, context: 0, thread }, event, "TIME", of, value)
            });
        }
        advise(&builder.finish()).advice.remove(0).rule
    };
    assert_eq!(first_rule(&[(0, "main", 95.0, 100.0), (0, "MPI_Send()", 5.0, 5.0)]), "only_main_measured");
    let threaded = [
        (0, "serial", 60.0, 60.0),
        (0, "loop", 40.0, 40.0),
        (1, ".TAU application", 60.0, 100.0),
        (1, "loop", 40.0, 40.0),
    ];
    assert_eq!(first_rule(&threaded), "idle_threads");
}

#[test]
fn what_is_missing_is_named_with_the_settings_that_measure_it() {
    let mut program = Program::healthy(4, 0.0);
    (program.has_counters, program.user_events) = (false, Vec::new());
    let needed = advise(&program.run(0).0).data_needed;
    assert!(needed.not_possible.contains(&("l2_misses".into(), vec![Need::L2Accesses, Need::L2Misses])));
    assert!(needed.missing.contains(&Need::MessageSizes) && !needed.missing.contains(&Need::CallPaths));
    assert_eq!(needed.environment[0], ("TAU_METRICS".into(), "TIME:PAPI_TOT_INS:PAPI_TOT_CYC".into()));
    assert_eq!(needed.further_runs[0], "TAU_METRICS=TIME:PAPI_L1_DCA:PAPI_L1_DCM:PAPI_L2_DCM");
    assert!(needed.further_runs.len() == 3 && needed.further_runs.iter().all(|run| run.matches("PAPI_").count() <= 3));

    let mut builder = TrialBuilder::default();
    builder.add_event("f", "TAU_USER");
    builder.put(ThreadId::rank(0), "f", "PAPI_L1_DCM", ValueType::Exclusive, 5.0);
    builder.put(ThreadId::rank(0), "f", "PAPI_L1_DCA", ValueType::Exclusive, 0.0);
    let findings = advise(&builder.finish());
    assert!(
        findings.advice.is_empty()
            && [Need::Time, Need::L1Accesses].iter().all(|need| findings.data_needed.missing.contains(need))
    );
    assert!(findings.data_needed.environment.contains(&("TAU_CALLPATH".into(), "1".into())));
    assert_eq!(advise(&TrialBuilder::default().finish()).advice, []);
}

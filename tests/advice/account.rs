//! The account of a run, and the findings that are drawn from it, on runs whose parts are known.

use super::simulation::Program;
use crate::common::{Folder, ROOT, assert_has, succeed};
use proftune::advice::{Facts, Findings, Rules};
use proftune::profile::{Format, ThreadId, Trial, TrialBuilder, ValueType::*};

fn advise(trial: &Trial) -> Findings {
    let mut facts = Facts::default();
    facts.assert_trial(trial, &Default::default());
    let findings = Rules::builtin().unwrap().advise(&facts).unwrap();
    let overview = findings.overview.as_ref().unwrap();
    assert_near(overview.compute + overview.communication + overview.io + overview.idle, 1.0);
    let gains: f64 = findings.advice.iter().filter_map(|advice| advice.gain).sum();
    assert!(gains <= overview.seconds.unwrap() * (1.0 + 1e-9), "{findings:#?}");
    findings
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{found} against {expected}");
}

fn rules(findings: &Findings) -> Vec<&str> {
    findings.advice.iter().map(|advice| advice.rule.as_str()).collect()
}

/// Each row is a rank, a thread, an event and its exclusive seconds.
fn builder<'a>(rows: impl IntoIterator<Item = (u32, u32, &'a str, f64)>) -> TrialBuilder {
    let mut builder = TrialBuilder::default();
    for (node, thread, event, seconds) in rows {
        for value_type in [Exclusive, Inclusive] {
            builder.put(ThreadId { node, context: 0, thread }, event, "TIME", value_type, seconds * 1e6);
        }
    }
    builder
}

#[test]
fn the_parts_and_the_efficiencies_are_as_pop_defines_them() {
    let work = [60.0, 40.0, 40.0, 20.0];
    let rows = (0..4).zip(work).flat_map(|(rank, work)| {
        [("solve", work), ("MPI_File_write_all()", 10.0), ("MPI_Allreduce()", 90.0 - work)]
            .map(|(event, seconds)| (rank, 0, event, seconds))
    });
    let overview = advise(&builder(rows).finish()).overview.unwrap();
    let found = [overview.compute, overview.communication, overview.io, overview.idle];
    found.into_iter().zip([0.4, 0.5, 0.1, 0.0]).for_each(|(found, expected)| assert_near(found, expected));
    assert_near(overview.load_balance.unwrap(), 40.0 / 60.0);
    assert_near(overview.communication_efficiency.unwrap(), 0.6);
    assert_near(overview.parallel_efficiency.unwrap(), 0.4);
    assert_eq!(overview.hot_spots[0].event, "MPI_Allreduce()");
}

#[test]
fn a_dominant_routine_is_named_with_its_samples_and_counters() {
    let sample = "[SAMPLE] push [{push.f90} {743}]";
    let path = format!("main => loop => [CONTEXT] loop => {sample}");
    let mut builder = builder([(0, 0, "main", 5.0), (0, 0, "loop", 95.0), (0, 0, sample, 70.0), (0, 0, &path, 70.0)]);
    for (counter, count) in [("PAPI_TOT_INS", 3e11), ("PAPI_TOT_CYC", 2e11)] {
        builder.put(ThreadId::rank(0), "loop", counter, Exclusive, count);
    }
    let folder = Folder::new();
    builder.finish().write(folder.path("run.json"), &Format::Json).unwrap();
    assert_has(
        &succeed(&mut folder.proftune("profile advise run.json", &[])),
        &["100.0% computation. Hot spots: 95.0% loop 1.50 instructions a cycle 70.0% [SAMPLE] push push.f90:743"],
    );
    let result = folder.json("profile advise run.json", &[]);
    assert_eq!(
        (&result["overview"]["hot_spots"][0]["share"], &result["advice"]),
        (&0.95.into(), &serde_json::json!([]))
    );
}

#[test]
fn waiting_is_credited_to_a_cause_only_up_to_its_size() {
    // The many small routines are uneven too, but no finding reports them.
    let mut program = Program::healthy(16, 0.0);
    program.set("solve", 1000.0, |rank| if rank == 0 { 70.0 } else { 50.0 });
    (0..8).for_each(|part| program.set(&format!("part {part}"), 1.0, |rank| if rank == part + 1 { 3.0 } else { 0.0 }));
    program.set("MPI_Sendrecv()", 1000.0, |_| 400.0);
    let findings = advise(&program.run(0).0);
    assert_eq!(rules(&findings), ["communication", "load_imbalance", "communication_site"]);
    let waited = 4.0 + 400.0 + 1.0 + 20.0 * 15.0 / 16.0 - 8.0 * 3.0 / 16.0;
    assert_near(findings.advice[0].gain.unwrap() + findings.advice[1].gain.unwrap(), waited);
}

#[test]
fn a_billion_waits_are_too_many_calls() {
    let mut program = Program::healthy(4, 0.0);
    program.set("MPI_Wait()", 2.5e8, |_| 15.0);
    let findings = advise(&program.run(0).0);
    assert_eq!(rules(&findings), ["too_many_calls"]);
    assert_has(&findings.advice[0].message, &["MPI_Wait 250,000,000 times", "MPI_Waitall"]);
}

#[test]
fn several_middling_losses_of_openmp_are_reported_together() {
    let parts = [("loop body", 35.0), ("barrier enter/exit [OpenMP]", 21.0), ("parallel fork/join [OpenMP]", 21.0)];
    let rows = (0..16).flat_map(|thread| {
        let rest = if thread == 0 { "setup" } else { ".TAU application" };
        parts.into_iter().chain([(rest, 23.0)]).map(move |(event, seconds)| (0, thread, event, seconds))
    });
    let findings = advise(&builder(rows).finish());
    assert_eq!(rules(&findings), ["low_parallel_efficiency", "idle_threads", "waiting", "fork_join_overhead"]);
    assert_has(&findings.advice[0].message, &["36.4%", "21.6% is idle", "21.0% is at barriers", "21.0% is in fork"]);
    assert_has(&findings.advice[1].message, &["works alone in setup"]);
}

#[test]
fn workers_that_spin_through_a_serial_part_or_the_first_threads_mpi_are_not_synchronising() {
    for (alone, rule) in [("setup", "idle_threads"), ("MPI_Allreduce()", "communication")] {
        let rows = (0..4).flat_map(|thread| {
            [(0, thread, "loop", 40.0), (0, thread, if thread == 0 { alone } else { "gomp_barrier_wait" }, 60.0)]
        });
        assert_eq!(rules(&advise(&builder(rows).finish())), [rule]);
    }
}

#[test]
fn one_rank_that_does_the_io_is_serial_io() {
    for routine in ["nc_put_vara_float()", "EXT_NCD_REALFIELDIO", "write_output"] {
        let rows = (0..8).flat_map(|rank| {
            [(rank, 0, "solve", 80.0), (rank, 0, if rank == 0 { routine } else { "MPI_Bcast()" }, 20.0)]
        });
        let findings = advise(&builder(rows).finish());
        assert_eq!(rules(&findings), ["serial_io"], "{routine}");
        assert_near(findings.advice[0].gain.unwrap(), 20.0 * 7.0 / 8.0);
    }
}

#[test]
fn threads_are_balanced_only_against_those_with_the_same_role_and_life() {
    let run = |lives: [f64; 7]| {
        let workers = (1..).zip(lives).map(|(thread, life)| (0, thread, "work", life));
        advise(&builder(workers.chain([(0, 0, "pthread_join", 1000.0)])).finish())
    };
    let findings = run([1000.0, 990.0, 995.0, 985.0, 40.0, 40.0, 40.0]);
    assert_eq!(findings.advice, []);
    assert_near(findings.overview.unwrap().parallel_efficiency.unwrap(), 0.9925);
    let findings = run([1000.0, 600.0, 600.0, 600.0, 40.0, 40.0, 40.0]);
    assert_eq!(rules(&findings), ["load_imbalance"]);
    assert_near(findings.advice[0].gain.unwrap(), 300.0);
}

#[test]
fn a_clock_that_wrapped_is_named_and_not_believed() {
    let mut builder = builder([(0, 0, "solve", 0.09), (1, 0, "solve", 0.09)]);
    for (rank, error) in [(0, 0.0), (1, 2f64.powi(32))] {
        builder.put(ThreadId::rank(rank), "solve", "P_WALL_CLOCK_TIME", Exclusive, 9e4 + error);
    }
    let (folder, trial) = (Folder::new(), builder.finish());
    let findings = advise(&trial);
    assert_eq!((rules(&findings), findings.advice[0].gain), (vec!["clocks_disagree"], None));
    assert_has(&findings.advice[0].message, &["90.0 ms by TIME", "4,295 s by P_WALL_CLOCK_TIME"]);
    trial.write(folder.path("run.json"), &Format::Json).unwrap();
    let other = folder.json("profile advise run.json --metric p_wall_clock_time", &[]);
    assert_near(other["overview"]["seconds"].as_f64().unwrap(), 0.09 + 2f64.powi(32) / 1e6);
    assert_has(&folder.refusal("profile advise run.json --metric other", &[]), &["no metric \"other\""]);
}

#[test]
fn several_kinds_of_miss_share_their_routines_time() {
    let mut builder = builder([(0, 0, "solve", 10.0)]);
    for counter in ["PAPI_L1_DCA", "PAPI_L1_DCM", "PAPI_L2_DCM", "PAPI_L3_TCM", "PAPI_TLB_DM"] {
        builder.put(ThreadId::rank(0), "solve", counter, Exclusive, 1e10);
    }
    let gains = Vec::from_iter(advise(&builder.finish()).advice.iter().map(|advice| advice.gain));
    assert_eq!(gains, [Some(5.0), Some(5.0), None, None]);
}

#[test]
fn an_exclusion_list_spares_a_routine_whose_name_holds_an_entry() {
    let mut program = Program::healthy(4, 0.0);
    ["dot", "axpy"].into_iter().for_each(|short| program.set(short, 5e7, |_| 30.0));
    program.set("dot_solver", 100.0, |_| 20.0);
    let message = advise(&program.run(0).0).advice.remove(0).message;
    assert_has(&message, &["BEGIN_EXCLUDE_LIST axpy END_EXCLUDE_LIST", "dot would also match dot_solver"]);
}

#[test]
fn long_names_are_short_for_people_and_whole_in_json() {
    let folder = Folder::new();
    let name = format!("void solver<{}>::step(grid<double>&)", "std::pair<int; double>; ".repeat(30));
    folder.write("run.csv", format!("rank,region,time\n0,{name},9\n1,{name},1\n0,wait,0\n1,wait,8\n"));
    for command in ["advise", "summary", "stats", "compare run.csv"] {
        let text = succeed(&mut folder.proftune(&format!("profile {command} run.csv"), &[]));
        assert!(text.lines().all(|line| line.chars().count() <= 160), "{text}");
    }
    assert_eq!(folder.json("profile advise run.csv", &[])["overview"]["hot_spots"][0]["event"], name);
}

#[test]
fn a_profile_with_no_time_still_has_its_hot_spots() {
    let folder = Folder::new();
    folder.write("run.folded", "main;solve 75\nmain;MPI_Wait 25\n");
    let overview = &folder.json("profile advise run.folded", &[])["overview"];
    let figures = [&overview["hot_spots"][0]["event"], &overview["communication"], &overview["seconds"]];
    assert_eq!(serde_json::json!(figures), serde_json::json!(["solve", 0.25, null]));
}

#[test]
fn statistics_state_their_unit() {
    let folder = Folder::new();
    let unit = |options: &str| {
        folder.json(&format!("profile stats {ROOT}/examples/heat.profile {options}"), &[])["unit"].clone()
    };
    assert_eq!([unit(""), unit("--type calls")], ["microseconds".into(), serde_json::Value::Null]);
}

#[test]
fn waiting_that_is_not_timed_is_found_in_the_routine_around_it() {
    let of_ranks = [(0, 0, 90.0), (1, 0, 30.0), (2, 0, 30.0), (3, 0, 30.0)];
    for (solves, efficiency, gain) in [(&of_ranks[..], 0.5, 45.0), (&[(0, 0, 30.0), (0, 1, 90.0)], 60.0 / 90.0, 30.0)] {
        let mut builder = builder(solves.iter().map(|&(rank, thread, seconds)| (rank, thread, "solve", seconds)));
        for &(rank, _, seconds) in solves.iter().filter(|&&(_, thread, _)| thread == 0) {
            for (value_type, value) in [(Exclusive, (90.0 - seconds) * 1e6), (Inclusive, 90e6), (Subroutines, 1.0)] {
                builder.put(ThreadId::rank(rank), "step", "TIME", value_type, value);
            }
        }
        let findings = advise(&builder.finish());
        assert_eq!((rules(&findings), &*findings.advice[0].subject), (vec!["load_imbalance"], "solve"));
        assert_near(findings.advice[0].gain.unwrap(), gain);
        assert_near(findings.overview.unwrap().parallel_efficiency.unwrap(), efficiency);
    }
}

#[test]
fn uneven_metadata_calls_are_not_claimed_twice() {
    let rows = [(0, 0, "H5Dopen2", 30.0), (1, 0, "H5Dopen2", 10.0), (1, 0, "MPI_Barrier", 20.0)];
    let findings = advise(&builder(rows.into_iter().chain([0, 1].map(|rank| (rank, 0, "solve", 50.0)))).finish());
    assert_eq!(Vec::from_iter(findings.advice.iter().map(|advice| advice.gain)), [Some(20.0), Some(10.0)]);
}

#[test]
fn a_rank_that_is_set_aside_for_io_and_a_few_samples_are_no_findings() {
    let server = [(0, 0, "H5Dwrite", 40.0), (0, 0, "MPI_Recv", 60.0)];
    let others = (1..16).flat_map(|rank| [(rank, 0, "solve", 95.0), (rank, 0, "MPI_Send", 5.0)]);
    assert!(!rules(&advise(&builder(others.chain(server)).finish())).contains(&"serial_io"));
    let rows = (0..4).flat_map(|rank| {
        let [cbrt, waiting] = if rank == 0 { [0.008, 0.002] } else { [0.002, 0.008] };
        [(rank, 0, "solve", 0.1), (rank, 0, "cbrt", cbrt), (rank, 0, "MPI_Wait", waiting)]
    });
    let mut sampled = builder(rows);
    sampled.put_metadata(None, "Profiler", "perf");
    assert_eq!(advise(&sampled.finish()).advice, []);
}

#[test]
fn an_imbalance_is_not_blamed_on_what_the_profiler_measured_of_it() {
    let measured = ["Wall Seconds", "Peak Memory Bytes", "TAU_EBS_SAMPLES_TAKEN_0"];
    for (field, rule) in
        measured.map(|field| (field, "load_imbalance")).into_iter().chain([("cells", "follows_metadata")])
    {
        let work = |rank| 20.0 + 10.0 * f64::from(rank);
        let rows =
            (0..8).flat_map(|rank| [(rank, 0, "solve", work(rank)), (rank, 0, "MPI_Barrier()", 90.0 - work(rank))]);
        let mut run = builder(rows);
        (0..8).for_each(|rank| run.put(ThreadId::rank(rank), field, "", Metadata, work(rank)));
        assert_eq!(rules(&advise(&run.finish())), [rule], "{field}");
    }
}

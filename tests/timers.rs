//! Timers and averages, on a clock that the test moves.

use crate::common::{Folder, assert_has, succeed};
use proftune::profile::{Trial, ValueType::*};
use proftune::report::{Form, Render};
use proftune::timers::{Timers, TimersOptions};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

struct Counting;
thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

// SAFETY: it passes each call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// With a function that moves the clock on by some microseconds.
fn on_own_clock() -> (Timers, impl Fn(u64) + Sync) {
    let (now, mut options) = (Arc::new(AtomicU64::new(u64::MAX / 3)), TimersOptions::default());
    let clock = now.clone();
    options.clock = Some(Arc::new(move || clock.load(Relaxed)));
    (Timers::new("all", &options).unwrap(), move |microseconds| _ = now.fetch_add(microseconds * 1000, Relaxed))
}

fn flat_sum(trial: &Trial) -> f64 {
    let flat = trial.events().iter().filter(|event| event.kind().is_flat());
    flat.map(|event| trial.value(0, event.name(), "TIME", Exclusive).unwrap()).sum()
}

#[test]
fn random_nestings_add_up_exactly_and_load_back() {
    const NAMES: [&str; 4] = ["a", "b", "c \"quoted\"", "é"];
    for seed in 0..100 {
        let ((timers, pass), mut random) = (on_own_clock(), fastrand::Rng::with_seed(seed));
        let handles = NAMES.map(|name| timers.timer(name).unwrap());
        let (mut stack, mut expected, mut total) = (Vec::<usize>::new(), BTreeMap::<(String, _), u64>::new(), 0);
        for _ in 0..200 {
            let chosen = random.usize(..4);
            match stack.last() {
                Some(&top) if random.bool() => handles[top].stop().map(|()| stack.truncate(stack.len() - 1)).unwrap(),
                top if random.u8(..5) == 0 && top != Some(&chosen) => assert!(handles[chosen].stop().is_err()),
                _ => {
                    handles[chosen].start().unwrap();
                    stack.push(chosen);
                    *expected.entry((NAMES[chosen].into(), Calls)).or_default() += 1;
                }
            }
            let (step, path) = (
                random.u64(1..1000),
                Vec::from_iter(["all"].into_iter().chain(stack.iter().map(|&timer| NAMES[timer]))),
            );
            pass(step);
            total += step;
            let inclusive = path
                .iter()
                .map(|name| (name.to_string(), Inclusive))
                .chain((1..=path.len()).map(|depth| (path[..depth].join(" => "), Inclusive)));
            let keys = std::collections::BTreeSet::from_iter(
                inclusive.chain([(path[path.len() - 1].into(), Exclusive), (path.join(" => "), Exclusive)]),
            );
            keys.into_iter().for_each(|key| *expected.entry(key).or_default() += step);
        }
        let mut trials = vec![timers.snapshot().trial()];
        if seed < 5 {
            let folder = Folder::new();
            timers.write(folder.path("")).unwrap();
            trials.push(Trial::open(folder.path(""), &Default::default(), &mut proftune::progress::ignore).unwrap());
        }
        for trial in trials {
            assert_eq!(flat_sum(&trial), total as f64);
            for ((event, of), &value) in &expected {
                assert_eq!(trial.value(0, event, "TIME", *of), Some(value as f64), "seed {seed}: {event} {of:?}");
            }
        }
    }
}

#[test]
fn errors_name_both_timers_and_the_overall_timer_pauses() {
    let (timers, pass) = on_own_clock();
    let ([a, b], overall) = (["a", "b"].map(|name| timers.timer(name).unwrap()), timers.overall());
    let running = a.scope();
    assert_has(&b.stop().unwrap_err().to_string(), &["\"b\", which is not running", "\"a\""]);
    assert_has(&overall.stop().unwrap_err().to_string(), &["\"all\" while \"a\""]);
    pass(1_000_000);
    drop(running);
    overall.stop().unwrap();
    pass(5_000_000);
    b.start().map(|()| pass(4_000_000)).and_then(|()| b.stop()).unwrap();
    assert!(overall.stop().is_err() && overall.start().is_ok() && overall.start().is_err());
    pass(2_000_000);
    assert_eq!((overall.read().inclusive_seconds, overall.read().exclusive_seconds, a.read().calls), (7.0, 2.0, 1));
    assert!(["", "a => b", "two\nlines"].iter().all(|name| timers.timer(name).is_err()));
}

#[test]
fn a_reset_forgets_a_timer_even_while_it_runs() {
    let (timers, pass) = on_own_clock();
    let [a, b] = ["a", "b"].map(|name| timers.timer(name).unwrap());
    let (sizes, alone) = (timers.average("size", Some(&b)).unwrap(), timers.average("size", None).unwrap());
    let _running = (a.scope(), b.scope());
    [&sizes, &alone].iter().for_each(|average| average.add(100.0).unwrap());
    pass(4_000_000);
    b.reset();
    pass(1_000_000);
    sizes.add(2.0).unwrap();
    assert_eq!(
        (b.read().inclusive_seconds, a.read().exclusive_seconds, sizes.read().max, alone.read().count),
        (1.0, 4.0, 2.0, 1)
    );
    assert_eq!(b.read().calls, 1);
    std::thread::scope(|scope| scope.spawn(|| drop(a.scope())).join().unwrap());
    timers.overall().reset();
    assert_eq!(timers.snapshot().trial().threads().len(), 1);
    pass(3);
    assert_eq!((flat_sum(&timers.snapshot().trial()), alone.read().count), (3.0, 0));
}

#[test]
fn past_the_limits_time_goes_to_the_overflow_entry() {
    let (timers, pass) = on_own_clock();
    let (deep, other) = (timers.timer("deep").unwrap(), timers.timer("other").unwrap());
    for depth in 0..1000 {
        deep.start().unwrap();
        assert!(depth >= 128 + 256 || other.stop().is_err());
        pass(1);
    }
    (0..1000).for_each(|_| deep.stop().unwrap());
    assert!(deep.stop().is_err());
    for number in 0..9000 {
        let timer = timers.timer(&format!("t{number}")).unwrap();
        let _running = timer.scope();
        pass(1);
    }
    let trial = timers.snapshot().trial();
    assert_eq!(flat_sum(&trial), 10_000.0);
    assert_eq!(trial.value(0, "[overflow]", "TIME", Exclusive), Some(10_000.0 - 128.0 - (8192.0 - 129.0)));
}

#[test]
fn threads_that_end_keep_their_data_and_are_closed() {
    let (timers, pass) = on_own_clock();
    let (work, sizes) = (timers.timer("work").unwrap(), timers.average("size", None).unwrap());
    for number in 1..=3 {
        let run = || {
            work.start().and_then(|()| sizes.add(number as f64)).unwrap();
            pass(number * 10);
            (number < 3).then(|| work.stop());
        };
        std::thread::scope(|scope| scope.spawn(run).join().unwrap());
    }
    pass(1000);
    let (snapshot, trial) = (timers.snapshot(), timers.snapshot().trial());
    assert_eq!(trial.column("work", "TIME", Inclusive).unwrap().values(), [10.0, 20.0, 30.0]);
    assert_eq!(trial.column("all", "TIME", Inclusive).unwrap().values(), [1060.0, 10.0, 20.0, 30.0]);
    assert_eq!([2, 3].map(|thread| trial.metadata_value(Some(thread), "Timers left running")), [None, Some("work")]);
    assert_has(
        &snapshot.render(Form::Text(0)),
        &["work (left running) 3 60.0 us", "~ size: 3 samples, mean 2, sd 1, min 1, median 2"],
    );
}

#[test]
fn a_run_sets_aside_what_an_earlier_release_left() {
    let (folder, mut options) = (Folder::new(), TimersOptions::default());
    options.cpu_time = true;
    let timers = Timers::new("all", &options).unwrap();
    let own = timers.snapshot().trial().threads()[0];
    std::fs::create_dir(folder.path("MULTI__TIME")).unwrap();
    [format!("profile.{own}"), format!("MULTI__TIME/profile.{}.{}.1", own.node, own.context)]
        .iter()
        .for_each(|stale| folder.write(stale, "old"));
    timers.write(folder.path("")).unwrap();
    let trial = Trial::open(folder.path(""), &Default::default(), &mut proftune::progress::ignore).unwrap();
    assert_eq!((trial.threads(), trial.metrics()), (&[own][..], &["TIME".to_owned(), "TIME_CPU".into()][..]));
    assert_eq!(folder.read(&format!("timers-0/profile.{own}")), "old");
}

#[test]
fn averages_agree_with_the_samples_kept_whole() {
    let mut random = fastrand::Rng::with_seed(3);
    let shapes: [fn(f64) -> f64; 4] =
        [|x| (40.0 * x - 15.0).exp(), |x| (x * 60.0).floor(), |x| 1e15 + (x * 8.0).floor(), |x| -1.0 - 1e6 * x];
    for (place, shape) in shapes.into_iter().enumerate() {
        let average = on_own_clock().0.average("x", None).unwrap();
        let mut samples = Vec::from_iter((0..5001).map(|_| shape(random.f64())));
        std::thread::scope(|scope| {
            samples
                .chunks(2000)
                .for_each(|part| _ = scope.spawn(|| part.iter().for_each(|&sample| average.add(sample).unwrap())))
        });
        samples.sort_by(f64::total_cmp);
        let offset = samples.iter().map(|sample| sample - samples[0]).sum::<f64>() / 5001.0;
        let deviation =
            (samples.iter().map(|sample| (sample - samples[0] - offset).powi(2)).sum::<f64>() / 5000.0).sqrt();
        let read = average.read();
        assert_eq!((read.count, read.min, read.max), (5001, samples[0], samples[5000]));
        assert!(
            (read.mean / (samples[0] + offset) - 1.0).abs() < 1e-9
                && (read.standard_deviation() / deviation - 1.0).abs() < 1e-9,
            "shape {place}"
        );
        for step in 0..=100 {
            let error = (read.quantile(step as f64 / 100.0) - samples[step * 50]).abs();
            assert!(
                error <= samples[step * 50].abs() * if place == 1 { 1e-9 } else { 0.016 },
                "shape {place}, {step}%"
            );
        }
    }
}

#[test]
fn the_real_clocks_agree_with_the_systems_and_the_hot_path_allocates_nothing() {
    for cpu_time in [false, true] {
        let mut options = TimersOptions::default();
        options.cpu_time = cpu_time;
        let timers = Timers::new("all", &options).unwrap();
        let (timer, sizes, start) =
            (timers.timer("sleep").unwrap(), timers.average("size", None).unwrap(), Instant::now());
        let round = |size: f64, pause| {
            let _running = timer.scope();
            sizes.add(size).unwrap();
            std::thread::sleep(Duration::from_millis(pause));
        };
        round(1.0, 50);
        let before = ALLOCATIONS.get();
        (-50..50).for_each(|power| round(3f64.powi(power), 0));
        assert_eq!(ALLOCATIONS.get(), before);
        let (outside, read) = (start.elapsed().as_secs_f64(), timer.read());
        assert!((0.0499..outside * 1.001).contains(&read.inclusive_seconds), "{read:?}");
        assert!(if cpu_time {
            (1e-9..outside - 0.04).contains(&read.inclusive_cpu_seconds)
        } else {
            read.inclusive_cpu_seconds.is_nan()
        });
    }
}

/// The program of the tests below. It calls `solve` so many times, and ends when its stdin does.
#[test]
#[ignore = "other tests run it"]
fn timed_program() {
    let (mut options, calls) = (TimersOptions::default(), std::env::var("CALLS").unwrap().parse().unwrap());
    options.cpu_time = std::env::var_os("WITH_CPU").is_some();
    let timers = Timers::new("all", &options).unwrap();
    (0..calls).for_each(|_| drop(timers.timer("solve").unwrap().scope()));
    if std::env::var_os("WITH_CHILDREN").is_some() {
        for more in [1, 0, 2] {
            // SAFETY: the child runs only the timers, and then ends.
            match unsafe { libc::fork() } {
                0 => {
                    (0..more).for_each(|_| drop(timers.timer("solve").unwrap().scope()));
                    drop(timers);
                    unsafe { libc::_exit(0) }
                }
                child => assert_eq!(unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) }, child),
            }
        }
    }
    println!("ready");
    std::io::stdin().lines().for_each(drop);
}

fn timed(folder: &Folder, launcher: &str, calls: u32) -> Command {
    let program = std::env::current_exe().unwrap().display().to_string();
    let arguments = [&program, "timers::timed_program", "--exact", "--ignored", "--nocapture"];
    let mut command = folder.command(&Vec::from_iter(launcher.split_whitespace().chain(arguments)));
    command.env("PROFTUNE_OUT", "run").env("CALLS", calls.to_string());
    command
}

/// Gives it once it has made its timers. It ends when it is waited for.
fn started(command: &mut Command) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().ends_with("ready")));
    child
}

/// Each thread's calls, and the warnings.
fn calls_in(folder: &Folder, run: &str) -> (Vec<f64>, String) {
    let trial = Trial::open(folder.path(run), &Default::default(), &mut proftune::progress::ignore).unwrap();
    (trial.column("solve", "", Calls).unwrap().values().into(), trial.warnings().concat())
}

#[test]
#[ignore = "needs Open MPI"]
fn a_smaller_job_is_not_mixed_with_the_one_before_and_both_are_kept() {
    let folder = Folder::new();
    for (ranks, calls) in [(4, 6), (2, 1), (2, 3)] {
        succeed(&mut timed(&folder, &format!("mpirun --allow-run-as-root --oversubscribe -n {ranks}"), calls));
    }
    let (calls, warnings) = calls_in(&folder, "run");
    assert_eq!(calls, [3.0; 2]);
    assert_has(&warnings, &["2 earlier runs", "run/timers-2"]);
    assert_eq!(calls_in(&folder, "run/timers-1"), (vec![6.0; 4], String::new()));
    assert_eq!(calls_in(&folder, "run/timers-2").0, [1.0; 2]);
    assert!(folder.path("run/profile.1.0.0").exists() && !folder.path("run/profile.2.0.0").exists());
}

#[test]
fn jobs_that_overlap_are_kept_apart_in_any_order_of_ending() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..5 {
        let folder = Folder::new();
        let rank = |(job, rank): (u32, u32)| {
            let launcher = format!("env SLURM_JOB_ID=7 SLURM_STEP_ID={job} SLURM_PROCID={rank}");
            started(&mut timed(&folder, &launcher, job))
        };
        let mut ranks = Vec::from_iter((0..9).map(|number| (1 + number % 3, number / 3)).map(rank));
        random.shuffle(&mut ranks);
        ranks[4..].iter_mut().for_each(|rank| drop(rank.stdin.take()));
        ranks.iter_mut().for_each(|rank| assert!(rank.wait().unwrap().success()));
        let runs = ["run/timers-1", "run/timers-2", "run"].map(|run| calls_in(&folder, run).0);
        assert_eq!(runs, [[1.0; 3], [2.0; 3], [3.0; 3]]);
    }
}

#[test]
fn processes_of_one_script_are_one_run_while_they_overlap() {
    let folder = Folder::new();
    let mut first = started(&mut timed(&folder, "", 5));
    succeed(&mut timed(&folder, "env WITH_CPU=1", 2));
    assert!(first.wait().unwrap().success());
    assert_eq!(calls_in(&folder, "run").0, [5.0, 2.0]);
    // One that is killed writes nothing, and so displaces nothing.
    let mut killed = started(&mut timed(&folder, "", 8));
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_eq!(calls_in(&folder, "run").0, [5.0, 2.0]);
    assert_has(&calls_in(&folder, "run").1, &["a later run has written nothing"]);
    succeed(&mut timed(&folder, "", 9));
    assert_eq!([calls_in(&folder, "run").0, calls_in(&folder, "run/timers-1").0], [vec![9.0], vec![5.0, 2.0]]);

    folder.run(&["cp", "-r", "run/timers-1", "run/fork-77"]);
    assert_has(&calls_in(&folder, "run").1, &["1 forked child's profile", "run/fork-77"]);
}

#[test]
fn forked_children_are_in_the_run_with_only_their_own_calls() {
    for launcher in ["env WITH_CHILDREN=1", "env WITH_CHILDREN=1 WITH_CPU=1 PMIX_RANK=3"] {
        let folder = Folder::new();
        succeed(&mut timed(&folder, launcher, 50));
        let (mut calls, warnings) = calls_in(&folder, "run");
        calls.sort_by(f64::total_cmp);
        assert_eq!((calls, warnings), (vec![1.0, 2.0, 50.0], String::new()));
        assert_eq!(folder.json("profile summary run", &[])["threads"], 3);
    }
}

#[test]
fn a_rank_that_was_killed_is_named() {
    let folder = Folder::new();
    let mut killed = started(&mut timed(&folder, "env PMIX_RANK=1", 8));
    succeed(&mut timed(&folder, "env PMIX_RANK=0", 2));
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_has(&calls_in(&folder, "run").1, &["no profile from 1 rank", "rank 1:"]);
    succeed(&mut timed(&folder, "", 2));
    assert_has(&calls_in(&folder, "run/timers-1").1, &["no profile from 1 rank"]);
}

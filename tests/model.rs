//! The model against the real libraries: every workload, both file formats, at an eighth of their size.

mod common;
use common::*;

const RANDOM_CONFIGURATIONS: usize = 2;

fn replayed(folder: &Folder, options: &str) -> (Judged, Vec<String>) {
    let replay = folder.json(&format!("replay {options}"), &[]);
    let counts =
        Judged { accesses: sum(&replay, "accesses"), misses: sum(&replay, "misses"), writes: sum(&replay, "writes") };
    (counts, self_checks(&replay).into_iter().map(Into::into).collect())
}

fn record_exactly(folder: &Folder, recording: &str, settings: &str, program: &[&str], case: &str) -> Judged {
    folder.write("settings.toml", settings);
    let real = folder.judged(&format!("record --out {recording} --config settings.toml"), program);
    let (model, checks) = replayed(folder, recording);
    assert!(!checks.is_empty() && checks.iter().all(|check| check == "exact"), "{case}: {checks:?} under\n{settings}");
    assert_eq!((model.accesses, model.misses), (real.accesses, real.misses), "{case} under\n{settings}");
    assert!(
        model.writes.abs_diff(real.writes) * 200 <= real.writes + 400,
        "{case}: {model:?}, {real:?} under\n{settings}"
    );
    real
}

fn check_prediction(folder: &Folder, real: &Judged, smallest_size: u64, case: &str) {
    let (model, checks) = replayed(folder, "default --config settings.toml");
    let percent = if smallest_size < 1 << 20 { 5 } else { 1 };
    assert!(
        model.misses.abs_diff(real.misses) * 100 <= real.misses * percent,
        "{case}: {model:?}, {real:?} under\n{}",
        folder.read("settings.toml")
    );
    assert!(checks.iter().all(|check| check == "unchecked"));
}

fn check(workload: &str) {
    let mut random = fastrand::Rng::with_seed(workload.bytes().map(u64::from).sum());
    for library in libraries() {
        let program = library.workload(workload, 1);
        for format in FORMATS {
            let (folder, case) = (Folder::new(), format!("{workload} {format:?} on {}", library.name));
            let program = folder.prepare(&program, format);
            record_exactly(&folder, "default", "", &program, &case);
            for round in 0..RANDOM_CONFIGURATIONS {
                let real =
                    record_exactly(&folder, &format!("random{round}"), &random_settings(&mut random), &program, &case);
                let min_size = folder.json("config show settings.toml", &[])["min_size"].as_u64().unwrap();
                check_prediction(&folder, &real, min_size, &case);
            }
            for size in [256 << 10, 1 << 20, 8 << 20] {
                folder.write("settings.toml", fixed_size(size));
                check_prediction(&folder, &folder.judged("run --config settings.toml", &program), size, &case);
            }
        }
    }
}

macro_rules! workloads {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}
workloads!(
    annotations,
    attr_walk,
    big_group,
    churn,
    compressed_rows,
    logger,
    long_names,
    many_chunks,
    many_files,
    vlen_strings
);

/// The default cache evicts nothing at the smaller sizes, so this one runs whole.
#[test]
fn a_recording_that_evicts_predicts_larger_and_smaller_caches() {
    let program = libraries().pop().unwrap().workload("annotations", 8);
    for format in FORMATS {
        let folder = Folder::new();
        let program = folder.prepare(&program, format);
        record_exactly(&folder, "default", "", &program, "annotations");
        for size in [512 << 10, 1 << 20, 3 << 20, 32 << 20] {
            folder.write("settings.toml", fixed_size(size));
            check_prediction(&folder, &folder.judged("run --config settings.toml", &program), size, "annotations");
        }
    }
}

#[test]
fn a_cache_that_never_evicts_is_modelled_too() {
    let (folder, program) = (Folder::new(), system_library().workload("churn", 1));
    let settings =
        "evictions_enabled = false\nincr_mode = 0\nflash_incr_mode = 0\ndecr_mode = 0\n".to_owned() + &fixed_size(4096);
    record_exactly(&folder, "kept", &settings, &folder.prepare(&program, None), "churn");
    assert_eq!(sum(&folder.json("replay kept", &[]), "reloads"), 0);
}

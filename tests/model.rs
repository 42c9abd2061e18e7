//! The model against the real libraries: every workload, both file formats, at an eighth of their size.

use crate::common::*;

const RANDOM_CONFIGURATIONS: usize = 2;

fn replayed(folder: &Folder, options: &str) -> (Judged, Vec<String>) {
    let replay = folder.json(&format!("replay {options}"), &[]);
    let counts = Judged {
        accesses: sum(&replay, "accesses"),
        misses: sum(&replay, "misses"),
        writes: sum(&replay, "writes"),
        ..Judged::default()
    };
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

/// Whether the recording made under the default predicts the misses under `settings.toml`: within 1%, or 5% for a
/// cache that may be under 1 MiB.
fn prediction_holds(folder: &Folder, real: &Judged) -> bool {
    let (model, checks) = replayed(folder, "default --config settings.toml");
    assert!(checks.iter().all(|check| check == "unchecked"));
    let min_size = folder.json("config show settings.toml", &[])["min_size"].as_u64().unwrap();
    println!("{model:?} against the real {real:?} under\n{}", folder.read("settings.toml"));
    model.misses.abs_diff(real.misses) * 100 <= real.misses * if min_size < 1 << 20 { 5 } else { 1 }
}

fn predicts(folder: &Folder, settings: String, program: &[&str]) -> bool {
    folder.write("settings.toml", settings);
    prediction_holds(folder, &folder.judged("run --config settings.toml", program))
}

fn check(workload: &str) {
    let mut random = fastrand::Rng::with_seed(workload.bytes().map(u64::from).sum());
    for library in libraries() {
        // These share their cache with 1.10.8, so one other configuration is enough.
        let is_sampled = ["hdf5-1.10.6", "hdf5-1.12"].contains(&library.name.as_str());
        let program = library.workload(workload, 1);
        for format in FORMATS {
            let (folder, case) = (Folder::new(), format!("{workload} {format:?} on {}", library.name));
            let program = folder.prepare(&program, format);
            record_exactly(&folder, "default", "", &program, &case);
            if is_sampled {
                let real = record_exactly(&folder, "small", &fixed_size(256 << 10), &program, &case);
                assert!(prediction_holds(&folder, &real), "{case}");
                continue;
            }
            for round in sweep(1, 0..RANDOM_CONFIGURATIONS) {
                let real =
                    record_exactly(&folder, &format!("random{round}"), &random_settings(&mut random), &program, &case);
                // `annotations` falls short of this under a few configurations; its own test below counts them.
                assert!(prediction_holds(&folder, &real) || workload == "annotations", "{case}");
            }
            for size in sweep(1, [1 << 20, 256 << 10, 8 << 20]) {
                assert!(predicts(&folder, fixed_size(size), &program));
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
    for format in sweep(1, FORMATS) {
        let folder = Folder::new();
        let program = folder.prepare(&program, format);
        record_exactly(&folder, "default", "", &program, "annotations");
        for size in sweep(2, [1 << 20, 32 << 20, 512 << 10, 3 << 20]) {
            assert!(predicts(&folder, fixed_size(size), &program));
        }
    }
}

/// This writer's own accesses shift a little with the cache. Where an epoch's hit rate lies right at a threshold, that
/// can send the real limit one way and the model's the other.
#[test]
fn a_writer_whose_layout_follows_the_cache_is_predicted_under_most_adaptive_configurations() {
    let program = system_library().workload("annotations", 1);
    let mut random = fastrand::Rng::with_seed(6);
    for format in sweep(1, FORMATS) {
        let folder = Folder::new();
        let program = folder.prepare(&program, format);
        record_exactly(&folder, "default", "", &program, "annotations");
        let held = (0..20).filter(|_| predicts(&folder, random_settings(&mut random), &program)).count();
        assert!(held >= 18, "{held} of 20");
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

/// With no clean share to keep, the cache writes all its entries at once, among them heap blocks of one size.
#[test]
fn heap_blocks_that_get_their_addresses_together_are_told_apart() {
    for library in sweep(1, libraries()) {
        let (folder, program) = (Folder::new(), library.workload("churn", 8));
        let settings = fixed_size(1_100_000) + "min_clean_fraction = 0\n";
        record_exactly(&folder, "made", &settings, &[&program, "make", "data.h5", "latest"], &library.name);
    }
}

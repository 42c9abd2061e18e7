//! The struct, its rules and its files, against the real libraries.

use crate::common::*;
use proftune::cache::config::{CacheConfig, Language, Settings};
use std::fs::File;

const SIZE: usize = size_of::<CacheConfig>();

/// Most fields keep their default, so that each rule gets to be the only one broken.
fn near_the_boundaries(random: &mut fastrand::Rng) -> CacheConfig {
    let mut config = CacheConfig::default();
    let sizes = [
        0,
        511,
        512,
        1023,
        1024,
        1025,
        1 << 20,
        (1 << 20) + 1,
        2 << 20,
        32 << 20,
        (32 << 20) + 1,
        128 << 20,
        (128 << 20) + 1,
        usize::MAX,
    ];
    let edges = [0.0, 0.1, 0.9, 0.999, 1.0, 10.0];
    let reals: Vec<_> = edges
        .iter()
        .flat_map(|edge: &f64| [edge.next_down(), *edge, edge.next_up()])
        .chain([-1.0, 0.5, 0.1f32.into(), f64::NAN, f64::INFINITY])
        .collect();
    macro_rules! vary {
        ($($($field:ident)|+ in $values:expr;)*) => {$($(
            if random.u8(..8) == 0 {
                config.$field = (*random.choice(&$values).unwrap()).into();
            }
        )+)*};
    }
    vary! {
        version in [1, 1, 1, 1, 0, 2];
        rpt_fcn_enabled | open_trace_file | close_trace_file | evictions_enabled | set_initial_size in [false, true];
        apply_max_increment | apply_max_decrement | apply_empty_reserve in [false, true];
        initial_size | max_size | min_size | max_increment | max_decrement | dirty_bytes_threshold in sizes;
        min_clean_fraction | lower_hr_threshold | increment | flash_multiple | flash_threshold in reals;
        upper_hr_threshold | decrement | empty_reserve in reals;
        epoch_length in [-1, 99, 100, 101, 1_000_000, 1_000_001];
        epochs_before_eviction in [-1, 0, 1, 10, 11];
        incr_mode | flash_incr_mode | metadata_write_strategy in [-1, 0, 0, 1, 2];
        decr_mode in [-1, 0, 1, 1, 2, 3, 4];
    }
    if random.u8(..10) == 0 {
        (config.incr_mode, config.flash_incr_mode, config.decr_mode) = (0, 0, 0);
    }
    config.trace_file_name[..*random.choice(&[0, 1, 1024, 1025]).unwrap()].fill(b'x' as _);
    config
}

/// 1.10 compares these two with 0.1 as a `float`, which is a little more; proftune follows the newer libraries.
fn old_library_differs(config: &CacheConfig) -> bool {
    [config.flash_multiple, config.flash_threshold].iter().any(|value| (0.1..0.1f32.into()).contains(value))
}

#[test]
fn validation_agrees_with_each_library() {
    let mut random = fastrand::Rng::with_seed(2);
    let configs: Vec<_> = (0..10_000).map(|_| near_the_boundaries(&mut random)).collect();
    let folder = Folder::new();
    // SAFETY: the struct is `repr(C)`, and the system call only copies its padding.
    folder.write("configs", unsafe { std::slice::from_raw_parts(configs.as_ptr().cast::<u8>(), configs.len() * SIZE) });
    for library in libraries() {
        let output = folder
            .command(&[library.program("verdicts")])
            .stdin(File::open(folder.path("configs")).unwrap())
            .output()
            .unwrap();
        let (default, verdicts) = output.stdout.split_at(SIZE);
        assert_eq!(verdicts.len(), configs.len());
        let accepted = verdicts.iter().filter(|&&verdict| verdict == 1).count();
        assert!((1500..8500).contains(&accepted), "{accepted}");
        // SAFETY: any bytes are a valid configuration.
        let default = unsafe { default.as_ptr().cast::<CacheConfig>().read_unaligned() };
        let uses_floats = default.lower_hr_threshold != 0.9;
        for (config, &verdict) in
            configs.iter().zip(verdicts).filter(|(config, _)| !(uses_floats && old_library_differs(config)))
        {
            assert_eq!(
                config.validate().is_ok(),
                verdict == 1,
                "{}: {}",
                library.name,
                Settings::whole(config).emit(Language::Toml)
            );
        }
        let mut ours = CacheConfig::default();
        for fraction in [
            &mut ours.min_clean_fraction,
            &mut ours.lower_hr_threshold,
            &mut ours.flash_multiple,
            &mut ours.upper_hr_threshold,
            &mut ours.decrement,
            &mut ours.empty_reserve,
        ] {
            *fraction = if uses_floats { (*fraction as f32).into() } else { *fraction };
        }
        assert_eq!(ours, default, "{}", library.name);
    }
}

#[test]
fn every_valid_configuration_survives_a_file() {
    let mut random = fastrand::Rng::with_seed(3);
    let configs = (0..2000).map(|_| near_the_boundaries(&mut random));
    for config in configs.filter(|config| config.validate().is_ok() && config.trace_file_name.contains(&0)) {
        let text = Settings::whole(&config).emit(Language::Toml);
        assert_eq!(
            Settings::parse(&text).unwrap().applied_to(&CacheConfig::parallel_default()).unwrap(),
            config,
            "{text}"
        );
    }
}

#[test]
fn files_as_people_type_them_read_the_same() {
    let expected = CacheConfig {
        max_size: 8 << 20,
        decr_mode: 2,
        increment: 3.0,
        apply_max_increment: false.into(),
        ..CacheConfig::default()
    };
    for text in [
        "format = 1\nmax_size = 8388608\ndecr_mode = 2\nincrement = 3.0\napply_max_increment = false\n",
        "\u{feff}max_size = '8MiB'\r\n\r\ndecr_mode = 'age_out'\r\nincrement = 3\r\napply_max_increment = 0",
        "MAX_SIZE = \"8 m\"\nDecr_Mode = \"H5C_decr__age_out\"\nincrement = '3'\napply_max_increment = 'False'",
        "  max_size\t= 0x80_0000 # eight\ndecr_mode = 'Age-Out'\nincrement = 3e0\napply_max_increment = false",
    ] {
        assert_eq!(Settings::parse(text).unwrap().applied_to(&CacheConfig::default()).unwrap(), expected, "{text}");
    }
}

#[test]
fn refusals_name_the_line_the_field_and_what_is_accepted() {
    let folder = Folder::new();
    for (text, words) in [
        ("\nmax_size = '256MiB'", &["bad.toml:2:", "max_size is 256 MiB", "128 MiB"][..]),
        ("epochs_before_eviction = 1000", &["epochs_before_eviction is 1000", "1 to 10"]),
        ("max_size = '512K'", &["max_size is 512 KiB", "min_size is 1 MiB"]),
        ("\n\nmin_size = '4M'", &["bad.toml:3:", "initial_size is 2 MiB", "min_size is 4 MiB"]),
        ("evictions_enabled = false", &["incr_mode is threshold"]),
        ("decr_mode = 7", &["decr_mode is 7", "age_out (2)"]),
        ("decr_mode = 'sometimes'", &["\"age_out_with_threshold\""]),
        ("max_sise = 1", &["did you mean `max_size`"]),
        ("epoch_len = 1", &["did you mean `epoch_length`"]),
        ("colour = 1", &["H5AC_cache_config_t", "rdcc_nbytes"]),
        ("max_size = -1", &["max_size is -1", "8MiB"]),
        ("max_size = 1.5", &["max_size is 1.5"]),
        ("max_size = 8MiB", &["bad.toml:1:", "\"8MiB\""]),
        ("max_size = '8M'\nMax_Size = '9M'", &["bad.toml:2:", "line 1"]),
        ("new_key = 1\nformat = 2", &["format is 2"]),
        ("[cache]\nmax_size = 1", &["no section [cache]"]),
    ] {
        folder.write("bad.toml", text);
        assert_has(&folder.refusal("config check bad.toml", &[]), words);
    }
    assert_has(&folder.refusal("config check /dev/zero", &[]), &["over the limit"]);
}

#[test]
fn show_gives_all_thirty_fields() {
    let folder = Folder::new();
    folder.write("some.toml", "max_size = '64M'");
    let shown = folder.json("config show some.toml --parallel", &[]);
    assert_eq!(shown.as_object().unwrap().len(), 30);
    assert_eq!((&shown["max_size"], &shown["min_clean_fraction"]), (&(64 << 20).into(), &0.3.into()));
}

const AWKWARD: &str =
    "max_size = '48M'\ndecr_mode = 'threshold'\ndecrement = 0.75\nincrement = inf\napply_max_increment = false
metadata_write_strategy = 0\ntrace_file_name = \"a\\\"); exit(1); /*\\n??/é1\"";

#[test]
fn emitted_c_compiles_and_sets_what_the_file_says() {
    let folder = Folder::new();
    folder.write("some.toml", AWKWARD);
    let check = r#"
        int main(void) {
            H5AC_cache_config_t got;
            hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
            got.version = 1;
            if (set_tuned_cache(fapl) < 0 || H5Pget_mdc_config(fapl, &got) < 0) return 1;
            printf("%zu %zu %d %g %g %d %s", got.max_size, got.min_size, got.decr_mode, got.decrement, got.increment,
                   got.metadata_write_strategy, got.trace_file_name);
        }"#;
    for library in libraries() {
        for (form, compiler, standard) in [("emit", "cc", "-std=c11"), ("show", "c++", "-std=c++17")] {
            let code = succeed(&mut folder.proftune(&format!("config {form} some.toml --as c"), &[]));
            folder.write("emitted.c", format!("{code}#include <stdio.h>\n{check}"));
            succeed(
                folder.command(&[compiler, standard, "-Wall", "-Wextra", "-Werror", "emitted.c"]).args(&library.flags),
            );
            assert_eq!(folder.run(&["./a.out"]), "50331648 1048576 1 0.75 inf 0 a\"); exit(1); /*\n??/é1");
        }
    }
}

#[test]
fn emitted_python_runs_and_sets_what_the_file_says() {
    let folder = Folder::new();
    folder.write("some.toml", format!("initial_size = 3000000\n{AWKWARD}"));
    let check = "file = open_tuned('new.h5', 'w')\ngot = file.id.get_mdc_config()
print(file.id.get_mdc_size()[0], got.max_size, got.min_size, got.decr_mode, got.increment)";
    for form in ["emit", "show"] {
        let code = succeed(&mut folder.proftune(&format!("config {form} some.toml --as python"), &[]));
        assert_eq!(folder.run(&[&python(), "-c", &(code + check)]), "3000000 50331648 1048576 1 inf\n");
    }
}

#[test]
fn the_committed_header_is_the_generated_one() {
    let generated = concat!(env!("OUT_DIR"), "/proftune.h");
    let fresh = std::fs::read(generated).unwrap() == include_bytes!("../include/proftune.h");
    assert!(fresh, "run: cp {generated} include/proftune.h");
}

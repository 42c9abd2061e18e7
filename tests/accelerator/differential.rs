//! Random programs give the same buffers, statuses and files with the accelerator as without.

use super::*;

const SETTINGS: [&str; 4] = [
    "codec_threads = 3",
    "codec_threads = 2\ndecoded_cache_size = '100K'",
    "codec_threads = 2\nread_ahead = false",
    "fast_codecs = false",
];

/// `start` goes before the program.
fn compare(start: &[&str], folder: &Folder, program: &str, seeds: impl Iterator<Item = usize>) -> Vec<Value> {
    let compare_one = |seed: usize| {
        let argument = seed.to_string();
        let (command, dump) = ([start, &[program, &argument]].concat(), [start, &[program, "dump"]].concat());
        let expected = folder.run(&command) + &folder.run(&dump);
        folder.write("settings.toml", SETTINGS[seed / 2 % 6 % SETTINGS.len()]);
        let found = succeed(&mut folder.proftune("run --config settings.toml", &command)) + &folder.run(&dump);
        let difference =
            found.lines().zip(expected.lines()).enumerate().find(|(_, (found, expected))| found != expected);
        assert_eq!((difference, found.len()), (None, expected.len()), "{program} {seed}");
        // HDF5's errors are counted in what it prints, so the call log is kept out of the comparison.
        (seed < 2).then(|| folder.json("explain --config settings.toml", &command))
    };
    seeds.filter_map(compare_one).collect()
}

#[test]
fn random_programs_agree_with_plain_hdf5_on_every_release() {
    for (index, library) in every_library().into_iter().enumerate() {
        // Twelve seeds go through all the settings, and every other release gets other programs.
        let seeds = (0..12).map(|seed| if seed < 2 { seed } else { seed + index % 2 * 12 });
        let explained = compare(&[], &Folder::new(), &library.program("differential"), sweep(3, seeds));
        for outcome in ["cache", "threads", "codec", "other_filter"] {
            let bytes: u64 = explained.iter().map(|one| bytes_by(one, outcome)).sum();
            assert!(bytes > 200_000, "{}: {bytes} bytes of {outcome}", library.name);
        }
    }
}

#[test]
fn they_agree_in_a_build_that_binds_its_own_calls() {
    for library in every_library() {
        let (folder, program, search) = library.with_direct_binding("tests/programs/differential.c");
        let explained = compare(&["env", &search], &folder, &program, sweep(2, 0..6));
        for outcome in ["cache", "zlib_only"] {
            assert!(explained.iter().any(|one| bytes_by(one, outcome) > 200_000), "{}: {outcome}", library.name);
        }
    }
}

#[test]
fn a_written_file_has_the_same_bytes_on_any_number_of_threads() {
    for (library, form) in every_library().iter().flat_map(|library| [(library, "write"), (library, "halves")]) {
        let ((folder, _), program) = (packed(), library.program("accelerated"));
        let written = |options: &str| {
            let explained = folder.json(options, &[&program, "read", form]);
            (std::fs::read(folder.path("out.h5")).unwrap(), bytes_by(&explained, "threads"))
        };
        let [(alone, none), (shared, some), (plain, _)] =
            ["explain --threads 1", "explain --threads 4", "explain"].map(written);
        assert!(alone == shared && alone != plain && alone.len() * 100 <= plain.len() * 105, "{}", library.name);
        assert!(none == 0 && some >= 2 * DATA * 9 / 10, "{} {form}: {some}", library.name);
    }
}

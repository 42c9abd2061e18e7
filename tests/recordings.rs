//! Reading recordings: HDF5's own trace, and damaged files.

use crate::common::*;
use proftune::cache::{Recording, TuneOptions};
use proftune::progress::ignore;
use serde_json::Value;
use std::fs;

#[test]
fn hdf5s_own_trace_gives_the_real_state_however_it_was_saved() {
    for library in libraries() {
        let (folder, program) = Folder::with_scenarios(&library);
        let real: Value = serde_json::from_str(&folder.run(&[&program, "own_trace"])).unwrap();
        let trace = folder.read("cache.trace");
        let windows = format!("\u{feff}{}", trace.replace('\n', "\r\n\r\n"));
        let cut = &trace[..trace.len() - 6];
        for text in [&trace, &windows, &trace.replace(' ', " \t").replacen(" \t", " ", 8), cut] {
            folder.write("saved.trace", text);
            let replay = folder.json("replay saved.trace", &[]);
            assert_eq!(replay["files"][0]["final"], real, "{}", library.name);
            assert_eq!(self_checks(&replay), ["unchecked"]);
            assert_eq!(sum(&replay, "accesses"), trace.matches("H5AC_protect").count() as u64);
        }
        assert_eq!(folder.json("tune cache.trace", &[])["baseline"]["config"]["open_trace_file"], false);

        let mut lines: Vec<_> = trace.lines().collect();
        lines[40] = "H5AC_protect 0x60 five";
        folder.write("bad.trace", lines.join("\n"));
        assert_has(&folder.refusal("replay bad.trace", &[]), &["bad.trace:41:"]);
    }
}

fn packed_file(folder: &std::path::Path) -> Vec<u8> {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    fs::read(paths.find(|path| path.extension().is_some_and(|extension| extension == "cache")).unwrap()).unwrap()
}

#[test]
fn a_damaged_or_newer_file_is_refused_by_name() {
    let folder = Folder::new();
    let whole = packed_file(format!("{ROOT}/examples/long_names.recording").as_ref());
    let changed = |at: usize| [&whole[..at], &[whole[at] ^ 3], &whole[at + 1..]].concat();
    for (bytes, words) in [
        (whole[..whole.len() - 1].to_vec(), "damaged"),
        (whole[..20].to_vec(), "damaged"),
        (changed(whole.len() / 2), "damaged"),
        ([&whole[..15], &[9], &whole[16..]].concat(), "newer proftune"),
        (b"\x89HDF\r\n".to_vec(), "not a recording"),
        (Vec::new(), "not a recording"),
    ] {
        folder.write("bad.cache", bytes);
        assert_has(&folder.refusal("replay bad.cache", &[]), &["bad.cache", words]);
    }
}

/// A later release may add kinds of control, and fields at the end of one.
#[test]
fn controls_and_fields_that_are_not_known_are_skipped() {
    let (folder, stored) = (Folder::new(), |name: &str| std::path::Path::new(ROOT).join("tests/stored").join(name));
    let replay = |bytes: &[u8]| {
        folder.write("one", bytes);
        folder.json("replay one", &[])
    };
    // Both forms start with a switch to cache 1: its tag, its length and the number.
    let (switch, unknown) = ([64, 1, 1], [&[250, 0x82, 1][..], &[0; 130]].concat());
    let grown = |bytes: &[u8]| {
        let at = bytes.windows(3).position(|three| three == switch).filter(|&at| at < 8).unwrap();
        [&bytes[..at], &unknown, &[64, 3, 1, 0, 99], &unknown, &bytes[at + 3..]].concat()
    };
    let spool = fs::read(fs::read_dir(stored("spool-2")).unwrap().next().unwrap().unwrap().path()).unwrap();
    assert_eq!(replay(&[&spool[..16], &grown(&spool[16..])].concat()), replay(&spool));

    let packed = packed_file(&stored("recording-2"));
    let blocks = zstd::decode_all(&packed[16..]).unwrap();
    let (length, rest) = blocks.split_first_chunk().unwrap();
    let longer = u32::from_le_bytes(*length) + (grown(rest).len() - rest.len()) as u32;
    let blocks = zstd::encode_all(&[&longer.to_le_bytes()[..], &grown(rest)].concat()[..], 1).unwrap();
    let replayed = replay(&[&packed[..16], &blocks].concat());
    assert_eq!((self_checks(&replayed), &replayed), (vec!["exact"], &replay(&packed)));
}

fn read_or_refuse(path: &std::path::Path) -> bool {
    let Ok(recording) = Recording::open(path) else { return false };
    recording.replay(None, &mut ignore).is_ok() && recording.tune(&TuneOptions::default(), &mut ignore).is_ok()
}

/// Valid checksums around senseless operations, which only a fault elsewhere would make: no panic, and no hang.
#[test]
fn senseless_operations_are_survived() {
    let (folder, workload) = (Folder::new(), system_library().workload("annotations", 1));
    folder.write("small.toml", fixed_size(20_000));
    folder.json("record --out whole --config small.toml", &[&workload, "make", "data.h5", "latest"]);
    let whole = packed_file(&folder.path("whole"));
    let blocks = zstd::decode_all(&whole[16..]).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let rounds = sweep(100, 0..300).count();
    let survivors = (0..rounds).filter(|_| {
        let mut blocks = blocks.clone();
        let at = random.usize(4..blocks.len());
        blocks[at] = if random.bool() { random.u8(..24) } else { blocks[at] ^ 1 << random.u8(..8) };
        folder.write("mutant.cache", [&whole[..16], &zstd::encode_all(&blocks[..], 1).unwrap()].concat());
        read_or_refuse(&folder.path("mutant.cache"))
    });
    assert!((rounds / 10..rounds).contains(&survivors.count()));
}

/// Well-formed lines in any order, on a few addresses so that they collide.
#[test]
fn senseless_traces_are_survived() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    folder.run(&[&program, "own_trace", "1"]);
    let start: String = folder.read("cache.trace").lines().take(3).map(|line| line.to_owned() + "\n").collect();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let mut trace = start.clone();
        let kinds =
            *random.choice(&[&[5, 6][..], &[10, 11, 12, 13, 14], &[7, 8, 9, 11], &[2, 3, 17, 18, 20, 27]]).unwrap();
        for _ in 0..500 {
            let [a, b] = [(); 2].map(|()| random.u64(1..7) + (random.u64(..3) / 2 * (1 << 62)));
            let (kind, size, flags) = (
                kinds[(a as usize + random.usize(..10) / 9) % kinds.len()],
                random.u32(..40_000),
                random.choice([0, 0, 0, 0x80, 1, 2, 4, 8]).unwrap(),
            );
            let line = match random.u8(..16) {
                0..4 => format!("protect {a:#x} {kind} {flags:#x} {size}"),
                4..7 => format!("unprotect {a:#x} {kind} {flags:#x}"),
                7 | 8 => format!("insert_entry {a:#x} {kind} {flags:#x} {size}"),
                9 => format!("move_entry {a:#x} {b:#x} {kind}"),
                10 => format!("{}_flush_dependency {a:#x} {b:#x}", random.choice(["create", "destroy"]).unwrap()),
                11 => format!("resize_entry {a:#x} {size}"),
                12 => format!("expunge_entry {a:#x} {kind}"),
                13 => "flush".into(),
                _ => format!(
                    "{} {a:#x}",
                    random.choice(["pin_protected_entry", "unpin_entry", "mark_entry_dirty", "remove_entry"]).unwrap()
                ),
            };
            trace += &format!("H5AC_{line} 0\n");
        }
        folder.write("random.trace", &trace);
        assert!(read_or_refuse(&folder.path("random.trace")));
    }
}

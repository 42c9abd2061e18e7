//! What recording, replaying and searching cost.

use crate::common::*;
use crate::measure::{MIB, fastest, heading, run};
use crate::{Case, Verdict};
use proftune::cache::Recording;
use std::collections::HashMap;
use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::time::Instant;

/// The peer: a byte-limited LRU cache, and nothing else, on `std`'s map and a list linked by index.
fn bare_lru(accesses: &[(u64, u32)], limit: u64) -> u64 {
    #[derive(Clone, Copy, Default)]
    struct Node {
        address: u64,
        size: u32,
        newer: u32,
        older: u32,
    }
    fn unlink(nodes: &mut [Node], at: u32) {
        let Node { newer, older, .. } = nodes[at as usize];
        (nodes[newer as usize].older, nodes[older as usize].newer) = (older, newer);
    }
    let (mut places, mut nodes, mut unused) = (HashMap::new(), vec![Node::default()], Vec::new());
    let (mut held, mut misses) = (0, 0);
    for &(address, size) in accesses {
        let at = places.get(&address).copied().inspect(|&at| unlink(&mut nodes, at)).unwrap_or_else(|| {
            (held, misses) = (held + u64::from(size), misses + 1);
            while held > limit && nodes[0].newer != 0 {
                let oldest = nodes[0].newer;
                unlink(&mut nodes, oldest);
                places.remove(&nodes[oldest as usize].address);
                held -= u64::from(nodes[oldest as usize].size);
                unused.push(oldest);
            }
            let at = unused.pop().unwrap_or(nodes.len() as u32);
            nodes.resize(nodes.len().max(at as usize + 1), Node::default());
            places.insert(address, at);
            at
        });
        let head = std::mem::replace(&mut nodes[0].older, at);
        nodes[head as usize].newer = at;
        nodes[at as usize] = Node { address, size, newer: 0, older: head };
    }
    misses
}

/// The accesses in HDF5's own trace of the program's last file.
fn traced_accesses(folder: &Folder, program: &[&str]) -> Vec<(u64, u32)> {
    folder.write("trace.toml", "open_trace_file = true\ntrace_file_name = 'cache.trace'");
    succeed(&mut folder.proftune("run --config trace.toml", program));
    let lines = BufReader::new(std::fs::File::open(folder.path("cache.trace")).unwrap()).lines().map(Result::unwrap);
    let access = |line: String| {
        let words: Vec<_> = line.strip_prefix("H5AC_protect 0x")?.split(' ').collect();
        Some((u64::from_str_radix(words[0], 16).ok()?, words[3].parse().ok()?))
    };
    lines.filter_map(access).collect()
}

fn least_seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..9).map(time).fold(f64::MAX, f64::min)
}

fn folder_bytes(folder: &Folder, name: &str) -> f64 {
    std::fs::read_dir(folder.path(name)).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len() as f64).sum()
}

pub fn by_workload(library: &Hdf5, cases: &[Case], verdict: &mut Verdict) {
    heading(&[
        "workload",
        "million events",
        "run",
        "record",
        "bytes an event",
        "search",
        "replay, million events/s",
        "model against bare LRU",
        "with unpacking",
    ]);
    // The other two make a few hundred accesses. The files of `many_files` would all trace to one name.
    for &case in cases.iter().filter(|case| !["long_names", "compressed_rows", "open_images"].contains(&case.workload))
    {
        let (folder, name, workload) = (Folder::new(), case.name(), library.workload(case.workload, 8));
        let program = folder.prepare(&workload, case.format);
        folder.json("record --out recording", &program);
        let applying = [&[PROFTUNE, "run", "--config", "/dev/null", "--"], &program[..]].concat();
        let recording = [&[PROFTUNE, "record", "--out", "scratch", "--"], &program[..]].concat();
        let runs = fastest(&folder, [&program, &applying, &recording, &[PROFTUNE, "tune", "recording"]], 3);
        let [_, applying, recording, search] = runs.map(|run| run.cpu_seconds / runs[0].cpu_seconds);

        let opened = Recording::open(folder.path("recording")).unwrap();
        let replay = || opened.replay(None, &mut proftune::progress::ignore).unwrap();
        let (events, replay_seconds) = (replay().events as f64, least_seconds(replay));
        let model_seconds = (0..9).map(|_| opened.model_time().unwrap()).min().unwrap().as_secs_f64();
        let all_accesses = replay().files.iter().map(|file| file.accesses as f64).sum::<f64>();
        let against_peer = (case.workload != "many_files").then(|| {
            let accesses = traced_accesses(&folder, &program);
            least_seconds(|| bare_lru(&accesses, 2 << 20)) / accesses.len() as f64 / (model_seconds / all_accesses)
        });
        let stored = folder_bytes(&folder, "recording") / events;
        println!(
            "| {name} | {:.2} | {applying:.2} | {recording:.2} | {stored:.2} | {search:.2} | {:.0} | {} |",
            events / 1e6,
            events / replay_seconds / 1e6,
            against_peer
                .map(|ratio| format!("{ratio:.2} | {:.2}", ratio * model_seconds / replay_seconds))
                .unwrap_or("|".into())
        );
        verdict.require(recording <= 2.8, &name, "recording within 2.8 times");
        verdict.require(stored <= 2.0, &name, "2 bytes an event");
        verdict.require(search <= 5.0, &name, "the search within 5 times");
        verdict.require(against_peer.is_none_or(|ratio| ratio >= 1.0), &name, "the model as fast as a bare LRU");
    }
}

/// The same 3,000 groups, looked up for ten million events and for a hundred million.
pub fn at_scale(library: &Hdf5, _: &[Case], verdict: &mut Verdict) {
    heading(&["million events", "peak MiB: record", "replay", "tune", "MiB stored"]);
    let (folder, program) = Folder::with_scenarios(library);
    let [small, large] = ["530000", "5300000"].map(|lookups| {
        let commands = [
            &["record", "--out", lookups, "--", &program, "plain", lookups][..],
            &["replay", lookups],
            &["tune", lookups],
        ];
        let peaks = commands.map(|words| run(&folder, &[&[PROFTUNE], words].concat()).peak_bytes / MIB);
        let events = folder.json(&format!("replay {lookups}"), &[])["events"].as_f64().unwrap() / 1e6;
        println!(
            "| {events:.0} | {:.0} | {:.0} | {:.0} | {:.1} |",
            peaks[0],
            peaks[1],
            peaks[2],
            folder_bytes(&folder, lookups) / MIB
        );
        peaks
    });
    verdict.require(
        small.iter().zip(large).all(|(small, large)| large <= small * 1.2),
        "scale",
        "memory that does not follow the events",
    );
}

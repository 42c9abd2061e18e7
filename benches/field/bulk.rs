//! Single large reads and writes through plain h5py, beside hidefix and the bare decoder.

use crate::common::{Folder, PROFTUNE};
use crate::measure::{Verdict, geometric_mean, heading, median};
use crate::workspace::{python, source_path};
use proftune_accelerator::{Buffer, Codec, Recipe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

pub const RUN: &[&str] = &[PROFTUNE, "run", "--"];
const ROUNDS: usize = 11;
const READS: [(&str, &str); 3] = [
    ("maps", "read float32 maps, shuffle and deflate, 1 MB chunks"),
    ("automatic", "read the same in h5py's automatic chunks, no shuffle"),
    ("counts", "read sparse uint16 counts, shuffle and deflate"),
];

/// The seconds that libdeflate alone takes on all cores, from memory and into one small buffer for each.
fn bare_decoder(folder: &Folder, name: &str) -> f64 {
    let dump = std::fs::read(folder.path(&format!("{name}.chunks"))).unwrap();
    let number = |bytes: &[u8]| usize::from_le_bytes(bytes[..8].try_into().unwrap());
    let (length, mut rest, mut chunks) = (number(&dump), &dump[8..], Vec::new());
    while !rest.is_empty() {
        let (chunk, after) = rest[8..].split_at(number(rest));
        chunks.push(chunk);
        rest = after;
    }
    let (next, start) = (AtomicUsize::new(0), Instant::now());
    let work = || {
        let mut codec = Codec::default();
        while let Some(chunk) = chunks.get(next.fetch_add(1, Relaxed)) {
            codec.decode(Recipe::deflate(4), chunk, length, Buffer::with_room(length).unwrap()).unwrap();
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work))
    });
    start.elapsed().as_secs_f64()
}

pub fn operations(verdict: &mut Verdict) {
    let (folder, python, script) = (Folder::new(), python(), source_path("bulk.py"));
    folder.run(&[&python, &script, "make"]);
    let measure = |prefix: &[&str], form: &str, name: &str| {
        // NumPy's BLAS would keep a core busy for a moment after it is loaded.
        let printed =
            folder.run(&[&["env", "OPENBLAS_NUM_THREADS=1"], prefix, &[&python, &script, form, name]].concat());
        let (seconds, digest) = printed.split_once(' ').unwrap();
        (seconds.parse::<f64>().unwrap(), digest.to_owned())
    };
    // Each round has the seconds of h5py alone, and then of each rival.
    let rounds = |rivals: &[(&[&str], &str)], name: &str| {
        let round = |_| {
            let (plain, digest) = measure(&[], rivals[0].1, name);
            let rivals = rivals.iter().map(|&(prefix, form)| measure(prefix, form, name));
            Vec::from_iter(
                [plain].into_iter().chain(rivals.inspect(|rival| assert_eq!(rival.1, digest)).map(|rival| rival.0)),
            )
        };
        Vec::from_iter((0..ROUNDS).map(round))
    };
    let ratio = |rounds: &[Vec<f64>], slow: usize| median(rounds.iter().map(|round| round[slow] / round[1]));
    let start_of_row = |title: &str, rounds: &[Vec<f64>]| {
        let [plain, fast] = [0, 1].map(|column| median(rounds.iter().map(|round| round[column])));
        print!("| {title} | {plain:.3} | {fast:.3} | {:.1} |", ratio(rounds, 0));
    };

    heading(&["operation", "h5py, s", "under `run`, s", "times as fast", "times hidefix", "share of the limit"]);
    let leads = READS.map(|(name, title)| {
        let rounds = rounds(&[(RUN, "read"), (&[], "hidefix")], name);
        let share = median(rounds.iter().map(|round| bare_decoder(&folder, name) / round[1]));
        start_of_row(title, &rounds);
        println!(" {:.2} | {:.0}% |", ratio(&rounds, 2), 100.0 * share);
        verdict.require(ratio(&rounds, 0) >= 3.5, name, "3.5 times as fast");
        verdict.require(ratio(&rounds, 2) >= 1.0, name, "no slower than hidefix");
        ratio(&rounds, 2)
    });
    for (form, name, title, least) in [
        ("each_chunk", "counts", "read the counts one chunk a call", 3.5),
        ("write", "out", "write 50 MB of the maps", 3.0),
    ] {
        let rounds = rounds(&[(RUN, form)], name);
        start_of_row(title, &rounds);
        println!(" | |");
        verdict.require(ratio(&rounds, 0) >= least, form, &format!("{least} times as fast"));
    }
    let size = |prefix| (measure(prefix, "write", "out"), folder.path("out.h5").metadata().unwrap().len() as f64).1;
    let (lead, growth) = (geometric_mean(leads), size(RUN) / size(&[]));
    println!(
        "\nIn geometric mean the reads are {lead:.2} times as fast as hidefix's. The written file is {growth:.3} times as large."
    );
    verdict.require(lead >= 1.2, "the reads", "1.2 times hidefix");
    verdict.require(growth <= 1.05, "the written file", "at most 5% larger");
}

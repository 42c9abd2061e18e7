//! A large MPI job, most of whose ranks do the same.

use crate::common::*;
use crate::measure::{heading, paired, run};
use crate::{Case, Verdict};
use std::fs;

const RANKS: usize = 1024;
const DIFFERENT: usize = 8;

pub fn alike(library: &Hdf5, _: &[Case], verdict: &mut Verdict) {
    let (folder, program) = Folder::with_scenarios(library);
    for rank in 0..RANKS {
        let lookups = (20_000 + 1000 * (rank % DIFFERENT)).to_string();
        for (job, size) in [("all", RANKS), ("few", DIFFERENT)].into_iter().filter(|&(_, size)| rank < size) {
            let mut record = folder.proftune(&format!("record --out {job}"), &[&program, "plain", &lookups]);
            succeed(record.env("PMI_RANK", rank.to_string()).env("PMI_SIZE", size.to_string()));
        }
    }
    assert_eq!(fs::read_dir(folder.path("all")).unwrap().count(), RANKS);
    let seconds = |job| run(&folder, &[PROFTUNE, "tune", job]).cpu_seconds;
    let [all, few, ratio] = paired(7, || seconds("all"), || seconds("few"));
    heading(&["`tune`", "the 8 that differ", "all 1,024", "ratio"]);
    println!("| CPU s | {few:.2} | {all:.2} | {ratio:.2} |");
    verdict.require(ratio <= 2.0, "ranks", "1,024 recordings in twice the time of the 8 that differ");
}

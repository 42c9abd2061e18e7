//! The table of formats. Each is recognised by its first bytes, since names get changed.

use super::csv_layout::Layout;
use super::fault::{CUT_SHORT, Fault};
use super::input::Input;
use super::json::has_key;
use super::tree::CallTree;
use super::{caliper, callgrind, chrome, cprofile, csv, cube, folded, hpctoolkit, json, perf, ppk, pprof, text, xml};
use crate::profiler::Profiler::{self, *};
use crate::{PPK_MAGIC, TrialBuilder};
use memchr::memmem;
use std::path::Path;

pub enum Reader {
    /// One thread's part of a TAU profile.
    TauText,
    /// A whole run in another of TAU's formats.
    TauFile(fn(Input, &Path, &mut TrialBuilder) -> Result<(), Fault>),
    Table(fn(Input, &Path, &mut TrialBuilder) -> Result<(), Fault>),
    Calls(Profiler, fn(Input, &Path, &mut CallTree) -> Result<(), Fault>),
    /// It is known but not read. The text says what to do.
    Refused(&'static str),
}
use Reader::*;

pub struct Format {
    /// As in "it is …".
    pub name: &'static str,
    recognises: fn(&[u8]) -> bool,
    pub reader: Reader,
}

const fn format(name: &'static str, recognises: fn(&[u8]) -> bool, reader: Reader) -> Format {
    Format { name, recognises, reader }
}

fn opens_with(head: &[u8], bytes: &[u8]) -> bool {
    head.trim_ascii_start().first().is_some_and(|first| bytes.contains(first))
}

fn is_json(head: &[u8]) -> bool {
    // A folded stack may begin with a frame such as `[unknown]`.
    opens_with(head, b"[{") && !head.trim_ascii_start().get(1).is_some_and(u8::is_ascii_alphabetic)
}

fn has(head: &[u8], text: &str) -> bool {
    memmem::find(&head[..head.len().min(4096)], text.as_bytes()).is_some()
}

fn is_perfetto(head: &[u8]) -> bool {
    let is_of_packets = |fields: Vec<_>| fields.len() > 1 && fields.iter().all(|field| matches!(field, (1, Some(_))));
    head.iter().take(4096).any(|&byte| byte < b'\t') && pprof::fields(head).is_some_and(is_of_packets)
}

fn is_darshan(head: &[u8]) -> bool {
    const MAGIC: u64 = 6_567_223;
    head.get(8..16).is_some_and(|magic| magic == MAGIC.to_le_bytes() || magic == MAGIC.to_be_bytes())
}

fn is_tau_text(head: &[u8]) -> bool {
    text::opening(head.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default()).is_some()
}

const SAMPLE_AGAIN: &str = "Sample the program with `proftune profile record` instead";

/// The first that recognises a file reads it.
static FORMATS: [Format; 36] = [
    format("a packed profile", |head| head.starts_with(PPK_MAGIC), TauFile(|input, _, to| ppk::read(input, to))),
    format("perf.data", perf::recognises, Calls(Perf, perf::read)),
    format("a Cube archive", cube::recognises, Calls(ScoreP, cube::read)),
    format("an HPCToolkit database", |head| head.starts_with(hpctoolkit::META), Calls(HpcToolkit, hpctoolkit::read)),
    format("a cProfile profile", cprofile::recognises, Calls(CProfile, cprofile::read)),
    format("a pprof profile", pprof::recognises, Calls(Pprof, pprof::read)),
    format("a part of an HPCToolkit database", |head| head.starts_with(b"HPCTOOLKIT"), Refused("Name its folder")),
    format("a raw HPCToolkit measurement", |head| head.starts_with(b"HPCRUN-"), Refused("Run hpcprof on its folder")),
    format("a big-endian perf.data", |head| head.starts_with(b"2ELIFREP"), Refused("Convert it with `perf script`")),
    format("a tar archive", cube::is_tar, Refused("Unpack it, and name the profile in it")),
    format("a zip archive", |head| head.starts_with(b"PK\x03\x04"), Refused("Unpack it, and name the profile in it")),
    format(
        "compressed with xz, bzip2 or zstd",
        |head| [&b"\xfd7zXZ"[..], b"BZh9", b"\x28\xb5\x2f\xfd"].iter().any(|magic| head.starts_with(magic)),
        Refused("Unpack it; only gzip is unpacked for you"),
    ),
    format(
        "a Darshan log",
        is_darshan,
        Refused("It has files and no routines: use PyDarshan on it, or `proftune explain` on the program"),
    ),
    format("a Perfetto trace", is_perfetto, Refused("Convert it with `traceconv json TRACE OUT.json`")),
    format(
        "an OTF2 trace",
        |head| head.get(2..6) == Some(b"OTF2"),
        Refused("Give the .cubex that SCOREP_ENABLE_PROFILING=true, or Scalasca's scout, writes"),
    ),
    format("gprof's gmon.out", |head| head.starts_with(b"gmon"), Refused(SAMPLE_AGAIN)),
    format(
        "a gperftools profile",
        |head| head.starts_with(b"\0\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0"),
        Refused("Convert it with `pprof -proto PROGRAM FILE > OUT.pb.gz`"),
    ),
    format(
        "a Java Flight Recording",
        |head| head.starts_with(b"FLR\0"),
        Refused("Convert it with `jfrconv -o collapsed`"),
    ),
    format(
        "an Nsight report",
        |head| head.starts_with(b"NVIDIA Tegra Profiler Report") || head.starts_with(b"NVR\0"),
        Refused("Export its summary with `nsys stats --format csv`, and keep the columns for name and time"),
    ),
    format(
        "a flow profile",
        |head| head.starts_with(br#"{"format":"proftune-flow""#),
        Refused("Read it with `proftune flow show`"),
    ),
    format(
        "an HDF5 file",
        |head| head.starts_with(b"\x89HDF"),
        Refused("To see how a program reads it, use `proftune explain`"),
    ),
    format(
        "a database of HPCToolkit's before version 4",
        |head| opens_with(head, b"<") && has(head, "HPCToolkitExperiment"),
        Refused("Run a newer hpcprof on the measurements"),
    ),
    format(
        "a file of Cube 3, or the anchor.xml of a .cubex",
        |head| opens_with(head, b"<") && has(head, "<cube version"),
        Refused("Name the .cubex, which cube3to4 makes from an older file"),
    ),
    format(
        "folded stacks",
        |head| opens_with(head, b"<") && !has(head, "</") && folded::recognises(head),
        Calls(Folded, folded::read),
    ),
    format("TAU's XML", |head| opens_with(head, b"<"), TauFile(xml::read)),
    format("a table", |head| is_json(head) && head.trim_ascii_start().starts_with(b"{\"format\":"), Table(json::read)),
    format("a Chrome trace", |head| is_json(head) && chrome::recognises(head), Calls(ChromeTrace, chrome::read)),
    format(
        "Caliper's JSON",
        |head| is_json(head) && caliper::json::recognises(head),
        Calls(Caliper, caliper::json::read),
    ),
    format(
        "a profile for speedscope, V8 or the Firefox Profiler",
        |head| {
            is_json(head)
                && (has(head, "speedscope.app")
                    || ["callFrame", "preprocessedProfileVersion"].iter().any(|key| has_key(head, key)))
        },
        Refused("Have the tool write folded stacks or pprof"),
    ),
    format("a table", is_json, Table(json::read)),
    format("a TAU profile", is_tau_text, TauText),
    format("a Caliper stream", caliper::stream::recognises, Calls(Caliper, caliper::stream::read)),
    format("a callgrind profile", callgrind::recognises, Calls(Callgrind, callgrind::read)),
    format("the text of perf script", perf::script::recognises, Calls(Perf, perf::script::read)),
    format("a table", |head| Layout::find(head).is_ok(), Table(csv::read)),
    format("folded stacks", folded::recognises, Calls(Folded, folded::read)),
];

impl Format {
    pub fn of(head: &[u8]) -> Result<&'static Self, Fault> {
        if head.trim_ascii().is_empty() {
            return Err(Fault::whole("the file is empty"));
        } else if [PPK_MAGIC, b"PERFILE2"].iter().any(|magic| magic.len() > head.len() && magic.starts_with(head)) {
            return Err(Fault::whole(CUT_SHORT));
        }
        // What is wrong with it as a table is the likeliest to help.
        let unknown = || Layout::find(head).err().unwrap_or_else(|| Fault::whole("it is no known profile"));
        FORMATS.iter().find(|format| (format.recognises)(head)).ok_or_else(unknown)
    }

    /// Why it is not read, if it is not.
    pub fn refusal(&self) -> Option<String> {
        let Refused(remedy) = self.reader else { return None };
        Some(format!("is {}, which is not read. {remedy}", self.name))
    }
}

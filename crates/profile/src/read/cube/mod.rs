//! The `.cubex` archives of Score-P and Scalasca: an `anchor.xml` that defines everything, and two files a metric.

mod anchor;

use super::bytes::Bytes;
use super::fault::{CUT_SHORT, Fault, quoted};
use super::input::Input;
use super::tree::{CallTree, TIME};
use anchor::{Anchor, Metric};
use flate2::read::ZlibDecoder;
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

const BLOCK: u64 = 512;
const INDEX: &[u8] = b"CUBEX.INDEX";
const PLAIN: &[u8] = b"CUBEX.DATA";
const ZIPPED: &[u8] = b"ZCUBEX.DATA";

pub fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

pub fn recognises(head: &[u8]) -> bool {
    let first = Bytes(&head[..head.len().min(100)]).text();
    let is_of_metric = first.split_once('.').is_some_and(|(id, kind)| {
        id.trim_start_matches("ghost_").parse::<u32>().is_ok() && ["data", "index"].contains(&kind)
    });
    is_tar(head) && (is_of_metric || ["anchor.xml", "remapping.spec", "scorep.cfg"].contains(&&*first))
}

/// CubeW 4.8 wrote wrong checksums, which the `tar` crate refuses, so the headers are read here.
fn members(mut archive: Bytes) -> Result<FxHashMap<Cow<str>, Bytes>, Fault> {
    let mut members = FxHashMap::default();
    while archive.0.first().is_some_and(|&byte| byte != 0) {
        let header = archive.take(BLOCK).map_err(|_| Fault::whole(CUT_SHORT))?;
        let size = u64::from_str_radix(header.part(124, 12)?.text().trim(), 8);
        let size = size.map_err(|_| Fault::whole("the archive is damaged: a member has no size"))?;
        let contents = archive.take(size.next_multiple_of(BLOCK)).map_err(|_| Fault::whole(CUT_SHORT))?;
        memory::reserve(&mut members, 1);
        members.insert(header.part(0, 100)?.text(), contents.part(0, size)?);
    }
    Ok(members)
}

/// How a metric's files hold numbers.
#[derive(Clone, Copy)]
struct Encoding {
    is_big_endian: bool,
}

impl Encoding {
    #[inline]
    fn unsigned(self, bytes: Bytes) -> Result<u64, Fault> {
        let (number, unused) = (bytes.number(0, bytes.0.len())?, 64 - 8 * bytes.0.len());
        Ok(if self.is_big_endian { number.swap_bytes() >> unused } else { number })
    }
}

#[derive(Clone, Copy)]
enum Number {
    Real,
    Signed,
    Unsigned,
}

impl Number {
    /// With its width. Minima, maxima and histograms cannot be added up, and have none.
    fn of(data_type: &str) -> Option<(Self, u64)> {
        let sign = if data_type.starts_with('U') || data_type == "CHAR" { Number::Unsigned } else { Number::Signed };
        let plain = ["UNSIGNED ", "SIGNED ", "U"].iter().find_map(|sign| data_type.strip_prefix(sign));
        Some(match plain.unwrap_or(data_type) {
            "DOUBLE" | "FLOAT" => (Number::Real, 8),
            "INT64" | "INTEGER" => (sign, 8),
            "INT32" | "INT" => (sign, 4),
            "INT16" | "SHORT INT" => (sign, 2),
            "INT8" | "CHAR" => (sign, 1),
            _ => return None,
        })
    }

    #[inline]
    fn value(self, bits: u64, width: u64) -> f64 {
        match self {
            Number::Real => f64::from_bits(bits),
            Number::Signed => ((bits << (64 - 8 * width)) as i64 >> (64 - 8 * width)) as f64,
            // It is a counter that ran backwards, which Cube shows as 0.
            Number::Unsigned if bits >= !0x3ff => 0.0,
            Number::Unsigned => bits as f64,
        }
    }
}

/// For each row of the metric's data, its place in the order that the metric lists the call tree in.
fn rows(mut index: Bytes, count: usize) -> Result<(Encoding, Vec<u64>), Fault> {
    index.take(INDEX.len() as u64)?;
    let encoding = Encoding { is_big_endian: index.take(4)?.number(0, 4)? != 1 };
    if index.take(3)?.number(2, 1)? == 0 {
        return Ok((encoding, memory::collect(0..count as u64)));
    }
    let listed = encoding.unsigned(index.take(4)?)?;
    memory::claim(2 * index.0.len());
    Ok((encoding, index.array(0, listed, 4)?.map(|row| encoding.unsigned(row)).collect::<Result<_, _>>()?))
}

fn read_metric(metric: &Metric, files: [Bytes; 2], anchor: &Anchor, tree: &mut CallTree) -> Result<(), Fault> {
    let (Some((number, width)), [index, mut data]) = (Number::of(&metric.data_type), files) else { return Ok(()) };
    let (target, scale) = match &*metric.name {
        "visits" => (tree.calls(), 1.0),
        name => tree.metric_in(if name == "time" { TIME } else { name }, &metric.unit)?,
    };
    let order = if metric.is_inclusive { &anchor.callees_together } else { &anchor.depth_first };
    let ((encoding, rows), row_size) = (rows(index, order.len())?, width * anchor.threads.len() as u64);
    let is_zipped = data.0.starts_with(ZIPPED);
    data.take(if is_zipped { ZIPPED } else { PLAIN }.len() as u64)?;
    // Each zipped row has two offsets and its size.
    let count = if is_zipped { encoding.unsigned(data.take(8)?)? } else { 0 };
    let sizes = data.take(count.saturating_mul(24))?.array(0, count, 24)?;
    let mut sizes = sizes.filter_map(|entry| encoding.unsigned(entry.from(16).ok()?).ok()).filter(|&size| size > 0);
    let mut unzipped = vec![0; if is_zipped { row_size as usize } else { 0 }];
    for row in rows {
        let node = *order.get(row as usize).ok_or_else(|| Fault::whole("it has a row for no call path"))?;
        let values = if is_zipped {
            let size = sizes.next().ok_or_else(|| Fault::whole("a row is missing"))?;
            ZlibDecoder::new(data.take(size)?.0).read_exact(&mut unzipped)?;
            Bytes(&unzipped)
        } else {
            data.take(row_size)?
        };
        for (bytes, owner) in values.array(0, anchor.threads.len() as u64, width)?.zip(&anchor.threads) {
            match (number.value(encoding.unsigned(bytes)?, width) * scale, *owner) {
                (0.0, _) | (_, None) => {}
                (value, Some(owner)) if metric.is_inclusive => tree.add_inclusive(owner, node, target, value),
                (value, Some(owner)) => tree.add(owner, node, target, value),
            }
        }
    }
    Ok(())
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let (watch, archive) = (input.watch(), input.whole()?);
    let members = members(Bytes(&archive))?;
    let text = members.get("anchor.xml").ok_or_else(|| Fault::whole(format!("it has no anchor.xml; {CUT_SHORT}")))?;
    let anchor = match text.0 {
        [0x1f, 0x8b, ..] => Anchor::read(&Input::new(text.0, watch)?.whole()?, tree),
        plain => Anchor::read(plain, tree),
    }?;
    for metric in &anchor.metrics {
        watch.check().map_err(|_| Fault::whole("cancelled"))?;
        let result = match ["index", "data"].map(|kind| members.get(&*format!("{}.{kind}", metric.id)).copied()) {
            // A metric that is 0 everywhere has no files.
            [None, None] => Ok(()),
            [Some(index), Some(data)] => read_metric(metric, [index, data], &anchor, tree),
            _ => Err(Fault::whole("one of its two files is missing")),
        };
        result.map_err(|fault| Fault::whole(format!("the metric {} cannot be read: {fault}", quoted(&metric.name))))?;
    }
    Ok(())
}

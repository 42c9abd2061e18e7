//! The lines of a text profile that hold a timer or a user event. Reading spends most of its time here.

use super::fault::{number, text};
use crate::{TrialBuilder, name};
use indexmap::IndexMap;
use memchr::memrchr;
use proftune_base::memory;
use rustc_hash::FxBuildHasher;

pub struct Timer<'a> {
    identity: Identity<'a>,
    /// Calls, subroutines, exclusive, inclusive.
    pub values: [f64; 4],
}

enum Identity<'a> {
    /// Its number in the builder.
    Known(usize),
    /// `tail` is all that follows the four values, with the line break.
    Spelt { name: &'a [u8], groups: &'a [u8], tail: &'a [u8] },
}

/// The timers' lines seen so far, less their values: by name, the tail and the builder's number.
///
/// Every thread's file has much the same lines in the same order, so most need only a comparison.
#[derive(Default)]
pub struct LineCache(IndexMap<Box<[u8]>, Known, FxBuildHasher>);

struct Known {
    tail: Box<[u8]>,
    number: usize,
}

impl LineCache {
    /// The line at the start of `bytes` and what follows it, if it is the one at `place` with plain values.
    #[inline]
    pub fn expect<'a>(&self, place: usize, bytes: &'a [u8]) -> Option<(Timer<'a>, &'a [u8])> {
        let (name, known) = self.0.get_index(place)?;
        let mut rest = bytes.strip_prefix(b"\"")?.strip_prefix(&**name)?.strip_prefix(b"\"")?;
        let mut values = [0.0; 4];
        for value in &mut values {
            (*value, rest) = unsigned(rest.strip_prefix(b" ")?)?;
        }
        Some((Timer { identity: Identity::Known(known.number), values }, rest.strip_prefix(&*known.tail)?))
    }

    /// The place of the line to expect next.
    pub fn after(&self, timer: &Timer) -> Option<usize> {
        let Identity::Spelt { name, .. } = timer.identity else { return None };
        Some(self.0.get_index_of(name)? + 1)
    }

    /// The timer's number in the builder, where it is added if it is new.
    #[inline]
    pub fn identify(&mut self, timer: &Timer, builder: &mut TrialBuilder) -> usize {
        let (name, groups, tail) = match timer.identity {
            Identity::Known(number) => return number,
            Identity::Spelt { name, groups, tail } => (name, groups, tail),
        };
        if let Some(known) = self.0.get(name).filter(|known| *known.tail == *tail) {
            return known.number;
        }
        let number = builder.events.intern(&name::collapsed(&text(name)));
        builder.events.at(number).join(&text(groups));
        memory::claim(64 + name.len() + tail.len());
        memory::reserve(&mut self.0, 1);
        self.0.insert(name.into(), Known { tail: tail.into(), number });
        number
    }
}

/// A number that starts with a digit, and what follows it.
#[inline(always)]
fn unsigned(bytes: &[u8]) -> Option<(f64, &[u8])> {
    bytes.first().filter(|byte| byte.is_ascii_digit())?;
    // Most are whole and short. Eight bytes at once have no branch on the length, which a processor cannot foresee.
    if let Some(&word) = bytes.first_chunk() {
        let digits = u64::from_le_bytes(word) ^ 0x3030_3030_3030_3030;
        let others = (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080;
        let length = others.trailing_zeros() as usize / 8;
        if bytes.get(length) == Some(&b' ') {
            let ones = digits << (64 - 8 * length);
            let twos = ones.wrapping_mul(10).wrapping_add(ones >> 8) & 0x00ff_00ff_00ff_00ff;
            let fours = twos.wrapping_mul(100).wrapping_add(twos >> 16) & 0x0000_ffff_0000_ffff;
            return Some((f64::from(fours.wrapping_mul(10_000).wrapping_add(fours >> 32) as u32), &bytes[length..]));
        }
    }
    fast_float2::parse_partial(bytes).ok().map(|(value, length)| (value, &bytes[length..]))
}

/// The first `N` numbers of `bytes`, and what follows them.
fn numbers<const N: usize>(mut bytes: &[u8]) -> Option<([f64; N], &[u8])> {
    let mut values = [0.0; N];
    for value in &mut values {
        let start = bytes.trim_ascii_start();
        let (word, rest) = start.split_at(start.iter().position(u8::is_ascii_whitespace).unwrap_or(start.len()));
        (*value, bytes) = (number(word)?, rest);
    }
    Some((values, bytes))
}

/// Quotes within a name are not escaped, so a line is taken apart from its end.
fn split_name(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_prefix(b"\"")?;
    let end = memrchr(b'"', line)?;
    Some((&line[..end], &line[end + 1..]))
}

/// `line` is `untrimmed` without the white space around it.
pub fn timer<'a>(line: &'a [u8], untrimmed: &'a [u8]) -> Option<Timer<'a>> {
    let grouped = line.strip_suffix(b"\"").and_then(|line| {
        let (before, groups) = line.split_at(memrchr(b'"', line)?);
        let (before, key) = before.split_last_chunk::<6>()?;
        key.eq_ignore_ascii_case(b"GROUP=").then(|| (before, &groups[1..]))
    });
    let (front, groups) = grouped.unwrap_or((line, &[]));
    let (name, rest) = split_name(front)?;
    let (values, rest) = numbers(rest)?;
    let tail = &untrimmed.trim_ascii_start()[front.len() - rest.len()..];
    let mut unused = rest.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    unused
        .all(|word| number(word).is_some())
        .then_some(Timer { identity: Identity::Spelt { name, groups, tail }, values })
}

pub fn user_event(line: &[u8]) -> Option<(&[u8], [f64; 5])> {
    let (name, rest) = split_name(line)?;
    numbers(rest).filter(|(_, rest)| rest.is_empty()).map(|(values, _)| (name, values))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_short_cut_reads_what_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let digits: String = (0..random.usize(1..20)).map(|_| random.digit(10)).collect();
            let word = digits + ["", "", ".25", "E+05"][random.usize(..4)];
            let line = format!("{word} 0 GROUP");
            assert_eq!(super::unsigned(line.as_bytes()), Some((word.parse().unwrap(), &b" 0 GROUP"[..])));
        }
    }
}

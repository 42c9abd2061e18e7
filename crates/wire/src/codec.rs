//! Numbers, bytes and configurations in their stored form.

use proftune_settings::fields::{FIELDS, Kind, Value};
use proftune_settings::{CacheConfig, ChunkSettings, Settings};

/// Seven bits a byte, low bits first.
#[inline]
pub fn put(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Stores `number` by its distance from `last`, which it then replaces.
#[inline]
pub fn put_near(out: &mut Vec<u8>, last: &mut u64, number: u64) {
    let step = number.wrapping_sub(*last) as i64;
    put(out, (step << 1 ^ step >> 63) as u64);
    *last = number;
}

pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

pub fn put_config(out: &mut Vec<u8>, config: &CacheConfig) {
    for field in &FIELDS {
        match (field.get)(config) {
            Value::Flag(set) => put(out, set.into()),
            Value::Integer(number) => put(out, number as u64),
            Value::Real(real) => put(out, real.to_bits()),
            Value::Bytes(bytes) => put_bytes(out, &bytes),
        }
    }
}

/// The bytes still to be read. Every method gives `None` where they run out or make no sense.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        // One byte or two, as most are, without a branch that depends on which.
        if let [low, high, ..] = *self.0
            && low & high < 0x80
        {
            let long = low >> 7;
            self.0 = self.0.get(1 + usize::from(long)..)?;
            return Some(u64::from(low & 0x7f) | u64::from(high * long) << 7);
        }
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline]
    pub fn narrow<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.number()?.try_into().ok()
    }

    #[inline]
    pub fn near(&mut self, last: &mut u64) -> Option<u64> {
        let step = self.number()?;
        *last = last.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        Some(*last)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.narrow()?;
        let (bytes, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(bytes)
    }

    pub fn config(&mut self) -> Option<CacheConfig> {
        let mut config = CacheConfig::default();
        for field in &FIELDS {
            let value = match field.kind {
                Kind::Flag => Value::Flag(self.number()? != 0),
                Kind::Size => Value::Integer(self.number()?.into()),
                Kind::Count | Kind::Mode(..) => Value::Integer((self.number()? as i64).into()),
                Kind::Real => Value::Real(f64::from_bits(self.number()?)),
                Kind::Path => Value::Bytes(self.bytes()?.into()),
            };
            (field.set)(&mut config, &value)?;
        }
        Some(config)
    }

    pub fn settings(&mut self) -> Option<Settings> {
        let (given, values) = (self.narrow()?, self.config()?);
        let mut optional = || Some(self.number()?.checked_sub(1));
        let evict_on_close = optional()?.map(|set| set == 1);
        let chunks = ChunkSettings { nbytes: optional()?, nslots: optional()?, w0: optional()?.map(f64::from_bits) };
        let sections =
            (0..self.number()?).map(|_| Some((str::from_utf8(self.bytes()?).ok()?.into(), self.settings()?)));
        Some(Settings { given, values, evict_on_close, chunks, sections: sections.collect::<Option<_>>()? })
    }
}

pub fn put_settings(out: &mut Vec<u8>, settings: &Settings) {
    put(out, settings.given.into());
    put_config(out, &settings.values);
    let ChunkSettings { nbytes, nslots, w0 } = settings.chunks;
    for value in [settings.evict_on_close.map(u64::from), nbytes, nslots, w0.map(f64::to_bits)] {
        put(out, value.map_or(0, |value| value.saturating_add(1)));
    }
    put(out, settings.sections.len() as u64);
    for (pattern, section) in &settings.sections {
        put_bytes(out, pattern.as_bytes());
        put_settings(out, section);
    }
}

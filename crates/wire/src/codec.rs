//! Numbers, bytes and configurations in their stored form.

use proftune_settings::setting::Setting;
use proftune_settings::table::SETTINGS;
use proftune_settings::value::{Kind, Value};
use proftune_settings::{CacheConfig, Settings};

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

/// Stores what `write` adds behind its length, as [`put_bytes`] would.
pub fn put_with_length(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    write(out);
    let end = out.len();
    put(out, (end - start) as u64);
    let prefix = out.len() - end;
    out[start..].rotate_right(prefix);
}

fn put_value(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Flag(set) => put(out, (*set).into()),
        Value::Integer(number) => put(out, *number as u64),
        Value::Real(real) => put(out, real.to_bits()),
        Value::Bytes(bytes) => put_bytes(out, bytes),
    }
}

pub fn put_config(out: &mut Vec<u8>, config: &CacheConfig) {
    Setting::fields().filter_map(|field| field.read(config)).for_each(|value| put_value(out, &value));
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

    fn value(&mut self, kind: Kind) -> Option<Value> {
        Some(match kind {
            Kind::Flag => Value::Flag(self.number()? != 0),
            Kind::Size => Value::Integer(self.number()?.into()),
            Kind::Count | Kind::Mode(..) => Value::Integer((self.number()? as i64).into()),
            Kind::Real => Value::Real(f64::from_bits(self.number()?)),
            Kind::Path | Kind::Shape => Value::Bytes(self.bytes()?.into()),
        })
    }

    pub fn config(&mut self) -> Option<CacheConfig> {
        let mut config = CacheConfig::default();
        Setting::fields().try_for_each(|field| field.write(&mut config, &self.value(field.kind)?)).map(|()| config)
    }

    pub fn settings(&mut self) -> Option<Settings> {
        self.settings_within(2)
    }

    /// Sections nest to `depth` at most.
    fn settings_within(&mut self, depth: u8) -> Option<Settings> {
        let mut settings = Settings::default();
        for _ in 0..self.number()? {
            let setting = SETTINGS.get(self.narrow::<usize>()?)?;
            settings.insert(setting, self.value(setting.kind)?)?;
        }
        for sections in [&mut settings.sections, &mut settings.datasets] {
            for _ in 0..self.number()? {
                sections
                    .push((str::from_utf8(self.bytes()?).ok()?.into(), self.settings_within(depth.checked_sub(1)?)?));
            }
        }
        Some(settings)
    }
}

/// A setting goes by its row's number. That is never stored, and the preload is of the library's own build.
pub fn put_settings(out: &mut Vec<u8>, settings: &Settings) {
    put(out, settings.entries().count() as u64);
    for (setting, value) in settings.entries() {
        put(out, SETTINGS.partition_point(|row| row < setting) as u64);
        put_value(out, value);
    }
    for sections in [&settings.sections, &settings.datasets] {
        put(out, sections.len() as u64);
        for (pattern, section) in sections {
            put_bytes(out, pattern.as_bytes());
            put_settings(out, section);
        }
    }
}

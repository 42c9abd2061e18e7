//! Sizes, times and counts as people type and read them.

use std::time::Duration;

/// Text that is not a size, a time or a fraction.
#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub struct Error(&'static str);

/// Reads `8MiB`, `8M`, `0.5 G` or a number of bytes. Every prefix is a power of 1024.
pub fn parse_size(text: &str) -> Result<u64, Error> {
    // With more digits than 64 bits hold, the parser's rounding can wrap around to 0.
    let fits = text.bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').count() <= 20;
    let size = fits.then(|| parse_size::Config::new().with_binary().parse_size(text.trim()).ok()).flatten();
    size.ok_or(Error("a size such as 8MiB, 8M or 4096"))
}

/// Reads `1ms`, `250us` or `0.5s`.
pub fn parse_time(text: &str) -> Result<Duration, Error> {
    humantime::parse_duration(text.trim()).map_err(|_| Error("a time with its unit, such as 1ms or 250us"))
}

/// Reads `5%` or `0.05`.
pub fn parse_fraction(text: &str) -> Result<f64, Error> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let fraction = number.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
    fraction
        .map(|number| number / whole)
        .filter(|&fraction| whole > 1.0 || fraction <= 1.0)
        .ok_or(Error("a percentage such as 5%, or a fraction such as 0.05"))
}

/// Three digits that matter, and all of those before the point.
fn three_digits(number: f64) -> String {
    let decimals = [9.995, 99.95].iter().filter(|&&bound| number.abs() < bound).count();
    format!("{number:.decimals$}")
}

/// A measured time: `1,204 s`, `38.2 ms`, `417 ns`.
#[doc(hidden)]
pub fn duration(seconds: f64) -> String {
    match seconds.abs() {
        0.0 => "0".into(),
        _ if !seconds.is_finite() => "-".into(),
        1e3.. => format!("{} s", amount(seconds.round())),
        0.9995.. => format!("{} s", three_digits(seconds)),
        0.9995e-3.. => format!("{} ms", three_digits(seconds * 1e3)),
        0.9995e-6.. => format!("{} us", three_digits(seconds * 1e6)),
        _ => format!("{} ns", three_digits(seconds * 1e9)),
    }
}

/// A number without a unit: `1,204`, `38.2 G`, `0.0417`.
#[doc(hidden)]
pub fn amount(number: f64) -> String {
    match number.abs() {
        _ if !number.is_finite() => "-".into(),
        _ if number < 0.0 => format!("-{}", amount(-number)),
        size @ 1e7..1e18 => {
            let power = (size * 1.0005).log10() as usize / 3;
            format!("{} {}", three_digits(size / 1e3f64.powi(power as i32)), ["M", "G", "T", "P", "E"][power - 2])
        }
        size @ ..1e7 if size >= 100.0 || size.fract() == 0.0 => count(size.round() as u64),
        size @ 1.0..100.0 => three_digits(size),
        size @ 1e-3..1.0 => format!("{size:.*}", 2 + (-size.log10()).ceil() as usize),
        size => format!("{size:.2e}"),
    }
}

/// `12.5%`.
#[doc(hidden)]
pub fn percent(fraction: f64) -> String {
    if fraction.is_finite() { format!("{:.1}%", fraction * 100.0) } else { "-".into() }
}

/// `1.5 MiB`, `61 MiB`, `544 B`.
#[doc(hidden)]
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let scaled = bytes as f64 / 1024f64.powi(power as i32);
    let number = if scaled < 10.0 { format!("{scaled:.1}") } else { format!("{scaled:.0}") };
    format!("{} {}", number.trim_end_matches(".0"), ["B", "KiB", "MiB", "GiB", "TiB"][power as usize])
}

/// `1.25 s`, `38 ms`.
#[doc(hidden)]
pub fn seconds(seconds: f64) -> String {
    match seconds {
        100.0.. => format!("{seconds:.0} s"),
        0.1.. => format!("{seconds:.2} s"),
        0.01.. => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

/// `1,234,567`.
#[doc(hidden)]
pub fn count(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// `3-5 9 3`.
#[doc(hidden)]
pub fn ranges(numbers: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u32::to_string).collect(),
    };
    Vec::from_iter(numbers.chunk_by(|&a, &b| a.checked_add(1) == Some(b)).map(range)).join(" ")
}

/// `1 file`, `2 files`.
#[doc(hidden)]
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { plural })
}

/// A whole number in full, and any other as an [`amount`].
#[doc(hidden)]
pub fn in_full(value: f64) -> String {
    if value.fract() == 0.0 && (0.0..1e15).contains(&value) { count(value as u64) } else { amount(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_binary_however_they_are_spelt() {
        for text in ["8MiB", "8M", "8m", " 8 mib ", "8MB", "8388608", "8192K"] {
            assert_eq!(parse_size(text).unwrap(), 8 << 20, "{text}");
        }
        for text in ["", "M", "-1", "8 bananas", "1,5M"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_need_a_unit() {
        assert_eq!(parse_time("0.5ms").unwrap(), Duration::from_micros(500));
        assert_eq!(parse_time("250us").unwrap(), Duration::from_micros(250));
        assert!(parse_time("5").is_err());
    }

    #[test]
    fn numbers_are_shown_short() {
        assert_eq!([size(0), size(544), size(3 << 19), size(100 << 20)], ["0 B", "544 B", "1.5 MiB", "100 MiB"]);
        assert_eq!([1204.4, 0.99999, 0.0382, 4.17e-7].map(duration), ["1,204 s", "1.00 s", "38.2 ms", "417 ns"]);
        assert_eq!([7.0, 3.82e10, 999.9e6, -0.0417, 2e-9].map(amount), ["7", "38.2 G", "1.00 G", "-0.0417", "2.00e-9"]);
        assert_eq!([count(7), count(1_002_030)], ["7", "1,002,030"]);
    }
}

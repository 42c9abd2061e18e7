//! Sizes, times and counts as people type and read them.

use std::time::Duration;

/// Text that is not a size or a time.
#[derive(Debug, thiserror::Error)]
#[error("expected {0}")]
pub struct Error(&'static str);

/// Reads `8MiB`, `8M`, `0.5 G` or a number of bytes. Every prefix is a power of 1024.
pub fn parse_size(text: &str) -> Result<u64, Error> {
    parse_size::Config::new()
        .with_binary()
        .parse_size(text.trim())
        .map_err(|_| Error("a size such as 8MiB, 8M or 4096"))
}

/// Reads `1ms`, `250us` or `0.5s`.
pub fn parse_time(text: &str) -> Result<Duration, Error> {
    humantime::parse_duration(text.trim()).map_err(|_| Error("a time with its unit, such as 1ms or 250us"))
}

/// `1.5 MiB`, `61 MiB`, `544 B`.
pub(crate) fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let scaled = bytes as f64 / 1024f64.powi(power as i32);
    let number = if scaled < 10.0 { format!("{scaled:.1}") } else { format!("{scaled:.0}") };
    format!("{} {}", number.trim_end_matches(".0"), ["B", "KiB", "MiB", "GiB", "TiB"][power as usize])
}

/// `1.25 s`, `38 ms`.
pub(crate) fn seconds(seconds: f64) -> String {
    match seconds {
        100.0.. => format!("{seconds:.0} s"),
        0.1.. => format!("{seconds:.2} s"),
        0.01.. => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

/// `1,234,567`.
pub(crate) fn count(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", count(number / 1000), number % 1000) }
}

/// `1 file`, `2 files`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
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
        assert_eq!([count(7), count(1_002_030)], ["7", "1,002,030"]);
    }
}

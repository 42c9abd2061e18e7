//! The functions of a program, of the kernel or of a just-in-time compiler, by address.

use proftune_base::memory;
use std::cmp::Reverse;
use std::ops::Range;

/// A symbol, before its aliases are dropped.
pub(crate) struct Entry<'a> {
    pub start: u64,
    /// With 0, it reaches to the next one.
    pub size: u64,
    pub name: &'a str,
    pub is_weak: bool,
    pub is_global: bool,
}

/// Functions by address.
#[derive(Default)]
pub struct SymbolTable {
    /// Each one's addresses, and its part of `names`.
    functions: Vec<(Range<u64>, Range<usize>)>,
    names: String,
}

impl SymbolTable {
    /// Of several names for one address it keeps the one that `perf report` shows.
    pub(crate) fn new(mut entries: Vec<Entry>) -> Self {
        entries.sort_by_key(|entry| {
            let underscores = entry.name.bytes().take_while(|&byte| byte == b'_').count();
            (entry.start, entry.size == 0, entry.is_weak, !entry.is_global, underscores, Reverse(entry.name.len()))
        });
        // A label within a function is none of its own.
        entries.dedup_by(|later, kept| later.start - kept.start < if later.size == 0 { kept.size.max(1) } else { 1 });
        let mut table = SymbolTable::default();
        for (place, entry) in entries.iter().enumerate() {
            let next = entries.get(place + 1).map_or(entry.start.saturating_add(4096), |next| next.start);
            let end = if entry.size == 0 { next } else { entry.start.saturating_add(entry.size) };
            let name = table.names.len()..table.names.len() + entry.name.len();
            memory::push_str(&mut table.names, entry.name);
            memory::push(&mut table.functions, (entry.start..end, name));
        }
        table
    }

    /// From the text of `/proc/kallsyms`, which gives 0 for each address to those who may not know it.
    pub fn of_kernel(text: &str) -> Self {
        fn entry(line: &str) -> Option<Entry<'_>> {
            let mut words = line.split_ascii_whitespace();
            let (start, kind) = (u64::from_str_radix(words.next()?, 16).ok()?, words.next()?);
            let entry = Entry { start, size: 0, name: words.next()?, is_weak: kind == "W", is_global: kind == "T" };
            (start != 0 && matches!(kind, "t" | "T" | "w" | "W")).then_some(entry)
        }
        Self::new(memory::collect(text.lines().filter_map(entry)))
    }

    /// From the text of a `/tmp/perf-PID.map`. A later line for an address replaces an earlier one.
    pub fn of_compiled_code(text: &str) -> Self {
        fn entry(line: &str) -> Option<Entry<'_>> {
            let mut words = line.splitn(3, ' ');
            let mut number = || u64::from_str_radix(words.next()?.trim_start_matches("0x"), 16).ok();
            Some(Entry { start: number()?, size: number()?, name: words.next()?, is_weak: false, is_global: true })
        }
        let mut entries = memory::collect(text.lines().rev().filter_map(entry));
        entries.sort_by_key(|entry| entry.start);
        entries.dedup_by_key(|entry| entry.start);
        Self::new(entries)
    }

    /// The start and the symbol of the function that holds the address.
    pub fn find(&self, address: u64) -> Option<(u64, &str)> {
        let before = &self.functions[..self.functions.partition_point(|(range, _)| range.start <= address)];
        // One function can lie within another.
        let (range, name) = before.iter().rev().take(4).find(|(range, _)| range.contains(&address))?;
        Some((range.start, &self.names[name.clone()]))
    }
}

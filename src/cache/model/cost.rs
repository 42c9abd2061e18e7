use crate::cache::EntryKind;
pub const OPEN_FILE_FOOTPRINT: u64 = 560 << 10;
#[inline]
pub fn takes_second_read(kind: EntryKind, size: u32) -> bool {
    match kind {
        EntryKind::HEADER | EntryKind::LOCAL_HEAP_PREFIX => size > 512,
        EntryKind::GLOBAL_HEAP => size > 4096,
        _ => false,
    }
}
#[inline]
pub fn footprint(_kind: EntryKind, size: u32) -> u64 { size as u64 * 2 }

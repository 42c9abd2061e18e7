//! The Fletcher checksum as HDF5 stores it: over big-endian pairs of bytes, and little-endian after them.

pub const LENGTH: usize = 4;
/// The weighted sum of this many pairs fits 32 bits.
const PAIRS: usize = 128;

/// As in ones' complement, a multiple of 65,535 stays 65,535.
fn reduce(sum: u64) -> u64 {
    if sum == 0 { 0 } else { (sum - 1) % 0xffff + 1 }
}

pub fn of(bytes: &[u8]) -> [u8; LENGTH] {
    let (pairs, odd) = bytes.as_chunks();
    let last = odd.first().map(|&byte| [byte, 0]);
    let (mut low, mut high) = (0, 0);
    for block in pairs.chunks(PAIRS).chain(last.as_slice().chunks(1)) {
        let words = block.iter().map(|&pair| u32::from(u16::from_be_bytes(pair)));
        let weighted: u32 = words.clone().zip((1..=block.len() as u32).rev()).map(|(word, weight)| word * weight).sum();
        high = reduce(high + low * block.len() as u64 + u64::from(weighted));
        low = reduce(low + u64::from(words.sum::<u32>()));
    }
    ((high << 16 | low) as u32).to_le_bytes()
}

/// What comes before the checksum, if that is right.
pub fn verified(bytes: &[u8]) -> Option<&[u8]> {
    let (data, stored) = bytes.split_last_chunk()?;
    (!data.is_empty() && of(data) == *stored).then_some(data)
}

//! Where a call goes on if it throws, from the tables that the C++ runtime reads.

use addr2line::gimli::{self, BaseAddresses, CieOrFde, EhFrame, EndianSlice, LittleEndian, Reader, UnwindSection};
use object::{Object, ObjectSection};
use std::ops::Range;

const OMITTED: u8 = gimli::DW_EH_PE_omit.0;

/// Ranges of code in order of address, each with its landing pad.
#[derive(Default)]
pub struct LandingPads(Vec<(Range<u64>, u64)>);

impl LandingPads {
    /// Without them a handler is still counted, as part of a path.
    pub fn read(file: &object::File) -> Option<Self> {
        let (frames, tables) = (file.section_by_name(".eh_frame")?, file.section_by_name(".gcc_except_table")?);
        let bases = BaseAddresses::default().set_eh_frame(frames.address());
        let (frames, mut pads) = (EhFrame::new(frames.data().ok()?, LittleEndian), LandingPads::default());
        let mut entries = frames.entries(&bases);
        while let Some(entry) = entries.next().ok()? {
            let CieOrFde::Fde(partial) = entry else { continue };
            let function = partial.parse(EhFrame::cie_from_offset).ok()?;
            let offset = function.lsda().and_then(|table| table.pointer().checked_sub(tables.address()));
            if let Some(table) = offset.and_then(|offset| tables.data().ok()?.get(offset as usize..)) {
                pads.read_call_sites(EndianSlice::new(table, LittleEndian), function.initial_address());
            }
        }
        pads.0.sort_unstable_by_key(|(calls, _)| calls.start);
        Some(pads)
    }

    fn read_call_sites(&mut self, mut table: EndianSlice<LittleEndian>, function: u64) -> Option<()> {
        // Pads are relative to the function, unless a first field says otherwise.
        table.read_u8().ok().filter(|&encoding| encoding == OMITTED)?;
        if table.read_u8().ok()? != OMITTED {
            table.read_uleb128().ok()?;
        }
        let (encoding, length) = (table.read_u8().ok()?, table.read_uleb128().ok()?);
        table.truncate(length as usize).ok()?;
        while !table.is_empty() {
            let mut field = || match gimli::DwEhPe(encoding) {
                gimli::DW_EH_PE_uleb128 => table.read_uleb128().ok(),
                gimli::DW_EH_PE_udata4 => table.read_u32().ok().map(u64::from),
                _ => None,
            };
            let (start, length, pad) = (function.checked_add(field()?)?, field()?, field()?);
            let _action = table.read_uleb128().ok()?;
            self.0.extend((pad > 0).then_some((start..start.checked_add(length)?, function.checked_add(pad)?)));
        }
        Some(())
    }

    pub fn of(&self, call: u64) -> Option<u64> {
        let (calls, pad) = self.0[..self.0.partition_point(|(calls, _)| calls.start <= call)].last()?;
        calls.contains(&call).then_some(*pad)
    }
}

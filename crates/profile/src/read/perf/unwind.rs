//! Finds the callers in a copy of a thread's stack, which optimised code gives no frame pointers for.

use super::address_space::AddressSpace;
use super::binaries::Binaries;
use framehop::{Error, ExplicitModuleSectionInfo, FrameAddress, MayAllocateDuringUnwind, Module, Unwinder};
use linux_perf_event_reader::Regs;
use proftune_base::memory;
use rustc_hash::FxHashSet;

const DEEPEST: usize = 2048;

#[cfg(target_arch = "aarch64")]
mod processor {
    pub use framehop::aarch64::{CacheAarch64 as Cache, UnwindRegsAarch64 as Registers, UnwinderAarch64 as Tables};

    /// The address of the instruction, and the registers, by perf's numbers for them.
    pub fn registers(sampled: &super::Regs) -> Option<(u64, Registers)> {
        Some((sampled.get(32)?, Registers::new(sampled.get(30)?, sampled.get(31)?, sampled.get(29)?)))
    }

    /// Compiled code keeps a frame pointer here.
    pub fn leave_trampoline(_: &mut Registers, _: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        None
    }
}

#[cfg(not(target_arch = "aarch64"))]
mod processor {
    pub use framehop::x86_64::{CacheX86_64 as Cache, UnwindRegsX86_64 as Registers, UnwinderX86_64 as Tables};

    /// The address of the instruction, and the registers, by perf's numbers for them.
    pub fn registers(sampled: &super::Regs) -> Option<(u64, Registers)> {
        Some((sampled.get(8)?, Registers::new(sampled.get(8)?, sampled.get(7)?, sampled.get(6)?)))
    }

    /// Python's trampolines, which stand for its functions, take 16 bytes of stack and may keep no frame pointer.
    pub fn leave_trampoline(registers: &mut Registers, code_at: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        let caller = code_at(registers.sp().wrapping_add(8)).filter(|_| registers.bp() != registers.sp())?;
        *registers = Registers::new(caller, registers.sp().wrapping_add(16), registers.bp());
        Some(caller)
    }
}

/// It gives each binary a place of its own, so that its tables and their cache serve every process.
#[derive(Default)]
pub struct StackWalker {
    tables: processor::Tables<Vec<u8>, MayAllocateDuringUnwind>,
    cache: processor::Cache<MayAllocateDuringUnwind>,
    loaded: FxHashSet<u32>,
    /// How many stacks went on past their copies, and how many there were.
    pub cut_of_all: [u64; 2],
}

impl StackWalker {
    /// Where the code at this address is in the tables. Without one, the frame pointer is followed.
    fn place(&mut self, binary: u32, offset: u64, binaries: &Binaries) -> Option<u64> {
        let (image, base) = (binaries.image(binary)?, (u64::from(binary) + 1) << 32);
        if self.loaded.insert(binary) {
            let [index, frames] = [".eh_frame_hdr", ".eh_frame"]
                .map(|name| image.section(name).inspect(|(_, bytes)| memory::claim(2 * bytes.len())).unzip());
            let sections = ExplicitModuleSectionInfo {
                text_svma: image.section(".text").map(|(range, _)| range),
                got_svma: image.section(".got").map(|(range, _)| range),
                eh_frame_hdr_svma: index.0,
                eh_frame_hdr: index.1.map(Vec::from),
                eh_frame_svma: frames.0,
                eh_frame: frames.1.map(Vec::from),
                ..Default::default()
            };
            self.tables.add_module(Module::new(String::new(), base..base + (1 << 32), base, sections));
        }
        Some(base + u64::from(u32::try_from(image.address_of(offset)?).ok()?))
    }

    /// Adds the sampled address, and then an address within each call that led there.
    pub fn walk(&mut self, sampled: &Regs, stack: &[u8], space: &AddressSpace, binaries: &Binaries, to: &mut Vec<u64>) {
        let Some((mut address, mut registers)) = processor::registers(sampled) else { return };
        let bottom = registers.sp();
        let word_at = |address: u64| {
            let bytes = stack.get(usize::try_from(address.checked_sub(bottom)?).ok()?..)?;
            Some(u64::from_le_bytes(*bytes.first_chunk()?))
        };
        to.push(address);
        self.cut_of_all[1] += 1;
        for depth in 0..DEEPEST {
            let Some((binary, offset)) = space.find(address) else { break };
            let is_code = |address: &u64| space.find(*address).is_some();
            let past_trampoline = (binary == Binaries::ANONYMOUS)
                .then(|| processor::leave_trampoline(&mut registers, |at| word_at(at).filter(is_code)));
            let caller = past_trampoline.flatten().or_else(|| {
                let place = self.place(binary, offset, binaries).unwrap_or(1);
                let frame = match depth {
                    0 => FrameAddress::from_instruction_pointer(place),
                    _ => FrameAddress::from_return_address(place + 1)?,
                };
                let mut read = |at| word_at(at).ok_or(());
                let caller = self.tables.unwind_frame(frame, &mut registers, &mut self.cache, &mut read);
                self.cut_of_all[0] += u64::from(place > 1 && matches!(caller, Err(Error::CouldNotReadStack(_))));
                caller.ok()?
            });
            let Some(call) = caller.and_then(|caller| caller.checked_sub(1)).filter(is_code) else { break };
            address = call;
            to.push(call);
        }
    }
}

//! One function's graph, from its machine code. A block is what can run between one hook and the next.

use super::landing_pads::LandingPads;
use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, Register};
use std::collections::BTreeSet;

/// What a call calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Callee {
    Hook,
    NeverReturns,
    Other,
}

impl Callee {
    /// Any other function that never returns leaves an edge that never runs.
    pub fn named(name: &str) -> Self {
        const NEVER_RETURN: &str = "exit _exit _Exit quick_exit abort longjmp _longjmp siglongjmp __longjmp_chk \
            pthread_exit thrd_exit err errx __assert_fail __stack_chk_fail __cxa_throw __cxa_rethrow \
            __cxa_call_unexpected __cxa_call_terminate __cxa_bad_cast __cxa_throw_bad_array_new_length \
            _Unwind_Resume __clang_call_terminate _ZSt9terminatev";
        const FAMILIES: [&str; 4] =
            ["_gfortran_stop_", "_gfortran_error_stop_", "_gfortran_runtime_error", "_gfortran_os_error"];
        let throws = name.starts_with("_ZSt") && name.contains("__throw_");
        if name == "__sanitizer_cov_trace_pc" {
            Callee::Hook
        } else if throws
            || NEVER_RETURN.split(' ').any(|known| known == name)
            || FAMILIES.iter().any(|family| name.starts_with(family))
        {
            Callee::NeverReturns
        } else {
            Callee::Other
        }
    }
}

#[derive(Default)]
pub struct Region {
    /// 0 for the entry and the exit.
    pub hook: u64,
    /// Of its instructions, in order, as far as the last branch that chooses among its successors.
    pub addresses: Vec<u64>,
    pub instructions: u32,
    pub has_call: bool,
    pub may_throw: bool,
    pub successors: BTreeSet<usize>,
    jumps_anywhere: bool,
}

pub struct Disassembly {
    /// The entry, a block for each hook in order of address, and the exit.
    pub regions: Vec<Region>,
    pub has_frame_pointer: bool,
}

struct Walk<'a> {
    code: &'a [(Instruction, Option<Callee>)],
    /// The places in `code` of the calls of the hook.
    hooks: Vec<usize>,
    pads: &'a LandingPads,
    /// The places that a computed goto can lead to.
    labels: Vec<usize>,
    /// For each instruction, the last block that reached it.
    reached_by: Vec<Option<usize>>,
}

/// Nothing, for a function that is not traced. `pointed_to` gives the addresses in it that the file's data holds.
pub fn disassemble(
    bytes: &[u8],
    address: u64,
    mut callee_of: impl FnMut(&Instruction) -> Callee,
    pads: &LandingPads,
    pointed_to: impl FnOnce() -> Vec<u64>,
) -> Option<Disassembly> {
    let code = Vec::from_iter(Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter().map(|one| {
        let is_call = matches!(one.flow_control(), FlowControl::Call | FlowControl::IndirectCall);
        (one, is_call.then(|| callee_of(&one)))
    }));
    let hooks = Vec::from_iter((0..code.len()).filter(|&place| code[place].1 == Some(Callee::Hook)));
    let has_frame_pointer = code[..*hooks.first()?].iter().any(|(one, _)| {
        matches!(one.code(), Code::Mov_rm64_r64 | Code::Mov_r64_rm64)
            && (one.op0_register(), one.op1_register()) == (Register::RBP, Register::RSP)
    });
    let mut walk = Walk { code: &code, hooks, pads, labels: Vec::new(), reached_by: vec![None; code.len()] };
    if code.iter().any(|(one, _)| one.flow_control() == FlowControl::IndirectBranch) {
        let named = code.iter().filter_map(|(one, _)| match one.mnemonic() {
            Mnemonic::Lea => one.is_ip_rel_memory_operand().then(|| one.ip_rel_memory_address()),
            Mnemonic::Mov => one.try_immediate(1).ok(),
            _ => None,
        });
        let places = pointed_to().into_iter().chain(named).map(|label| walk.place_of(label));
        walk.labels = places.filter(|place| (1..code.len()).contains(place)).collect();
    }
    let mut regions = Vec::from_iter((0..=walk.hooks.len()).map(|block| walk.region(block)));
    if regions.iter().any(|region| region.jumps_anywhere) {
        // A table of offsets names no address, but it leads to the blocks that nothing else does.
        let mut labels = BTreeSet::from_iter(1..regions.len());
        regions.iter().flat_map(|region| &region.successors).for_each(|block| _ = labels.remove(block));
        regions.iter_mut().filter(|region| region.jumps_anywhere).for_each(|region| region.successors.extend(&labels));
    }
    regions.push(Region::default());
    Some(Disassembly { regions, has_frame_pointer })
}

impl Walk<'_> {
    fn place_of(&self, address: u64) -> usize {
        self.code.binary_search_by_key(&address, |(one, _)| one.ip()).unwrap_or(self.code.len())
    }

    fn region(&mut self, block: usize) -> Region {
        let (exit, own_hook) = (self.hooks.len() + 1, block.checked_sub(1).map(|hook| self.hooks[hook]));
        let mut region = Region::default();
        if let Some((call, _)) = own_hook.map(|place| self.code[place]) {
            (region.hook, region.addresses) = (call.next_ip(), vec![call.ip()]);
        }
        let (mut pending, mut last_branch) = (vec![own_hook.map_or(0, |place| place + 1)], None);
        while let Some(place) = pending.pop() {
            let Some(&(one, callee)) = self.code.get(place) else {
                region.successors.insert(exit);
                continue;
            };
            if callee == Some(Callee::Hook) {
                region.successors.insert(1 + self.hooks.partition_point(|&hook| hook < place));
                continue;
            }
            match self.reached_by[place].replace(block) {
                Some(earlier) if earlier == block => continue,
                // Code that several blocks share belongs to the first.
                Some(_) => {}
                None => {
                    region.addresses.push(one.ip());
                    region.instructions += 1;
                }
            }
            let (target, outside) = (self.place_of(one.near_branch_target()), self.code.len());
            match one.flow_control() {
                FlowControl::ConditionalBranch => {
                    pending.extend([target, place + 1]);
                    last_branch = last_branch.max(Some(one.ip()));
                }
                FlowControl::UnconditionalBranch => pending.push(target),
                FlowControl::IndirectBranch => {
                    pending.extend(&self.labels);
                    region.jumps_anywhere = true;
                }
                FlowControl::Return | FlowControl::Exception => pending.push(outside),
                _ => pending.push(if callee == Some(Callee::NeverReturns) { outside } else { place + 1 }),
            }
            if callee.is_some() {
                let pad = self.pads.of(one.ip());
                (region.has_call, region.may_throw) = (true, region.may_throw || pad.is_some());
                pending.extend(pad.map(|pad| self.place_of(pad)));
            }
        }
        region.addresses.sort_unstable();
        let chooses = region.successors.len() > 1;
        region.addresses.retain(|&address| last_branch.is_none_or(|branch| !chooses || address <= branch));
        region
    }
}

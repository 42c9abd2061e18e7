//! Follows perf's records: processes and their mappings, and each sample's stack.

use super::address_space::AddressSpace;
use super::binaries::{Binaries, Frame};
use super::container::{Header, Record};
use super::summarise::Detail;
use super::unwind::StackWalker;
use crate::read::fault::{Fault, text};
use crate::read::tree::{Cell, Cells, Paths, ROOT};
use indexmap::{IndexMap, IndexSet};
use linux_perf_event_reader::constants::{PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER};
use linux_perf_event_reader::{ContextSwitchRecord, CpuMode, EventRecord, Mmap2FileId, RecordType};
use linux_perf_event_reader::{SampleFormat, SampleRecord, SamplingPolicy};
use proftune_base::memory;
use rustc_hash::{FxBuildHasher, FxHashMap};

const EXECUTABLE: u32 = 4;
/// In a cell's metric, it marks the count of an event's samples, which is otherwise the sum of their periods.
pub const COUNT: u16 = 1 << 15;

/// A thread. Its times are in nanoseconds.
#[derive(Default)]
pub struct Task {
    pub name: String,
    pub cells: Cells,
    pub start: u64,
    pub end: u64,
    /// Its time on a processor, if switches were recorded.
    pub running: u64,
    since: Option<u64>,
}

pub struct Samples {
    pub detail: Detail,
    pub binaries: Binaries,
    pub frames: IndexSet<Frame, FxBuildHasher>,
    /// Their routines are indexes into `frames`.
    pub paths: Paths,
    /// By process and thread.
    pub tasks: IndexMap<(i32, i32), Task, FxBuildHasher>,
    pub parents: FxHashMap<i32, i32>,
    /// A symbol of the kernel, and the address that it had.
    pub kernel_anchor: Option<(String, u64)>,
    pub lost: u64,
    pub was_throttled: bool,
    spaces: FxHashMap<i32, AddressSpace>,
    /// By binary and offset.
    known_frames: FxHashMap<(u32, u64), u32>,
    pub walker: StackWalker,
    /// The current sample's, from the innermost.
    kernel_stack: Vec<u64>,
    user_stack: Vec<u64>,
}

impl Samples {
    pub fn new(detail: Detail) -> Self {
        let (binaries, frames, paths, tasks, parents, spaces, known_frames, walker) = Default::default();
        Samples {
            detail,
            binaries,
            frames,
            paths,
            tasks,
            parents,
            kernel_anchor: None,
            lost: 0,
            was_throttled: false,
            spaces,
            known_frames,
            walker,
            kernel_stack: Vec::new(),
            user_stack: Vec::new(),
        }
    }

    fn task(&mut self, process: i32, thread: i32, time: u64) -> &mut Task {
        memory::reserve(&mut self.tasks, 1);
        let task = self.tasks.entry((process, thread)).or_default();
        (task.start, task.end) = (if task.start == 0 { time } else { task.start }, task.end.max(time));
        task
    }

    fn space(&mut self, process: i32) -> &mut AddressSpace {
        memory::reserve(&mut self.spaces, 1);
        self.spaces.entry(process).or_default()
    }

    fn frame(&mut self, frame: Frame) -> u32 {
        memory::reserve(&mut self.frames, 1);
        self.frames.insert_full(frame).0 as u32
    }

    fn user_frame(&mut self, process: i32, space: &AddressSpace, address: u64) -> u32 {
        let (binary, offset) = match space.find(address) {
            None => return self.frame(Frame::Unknown),
            Some((Binaries::ANONYMOUS, _)) => return self.frame(Frame::Compiled(process, address)),
            Some(place) => place,
        };
        self.known_frames.get(&(binary, offset)).copied().unwrap_or_else(|| {
            let function =
                self.binaries.image(binary).and_then(|image| image.functions.find(image.address_of(offset)?));
            let frame = self.frame(Frame::InBinary(binary, function.map(|(start, _)| start)));
            memory::reserve(&mut self.known_frames, 1);
            *self.known_frames.entry((binary, offset)).or_insert(frame)
        })
    }

    fn find_stacks(&mut self, sample: &SampleRecord, space: &AddressSpace) {
        self.kernel_stack.clear();
        self.user_stack.clear();
        let is_in_kernel = !matches!(sample.cpu_mode, CpuMode::User | CpuMode::GuestUser);
        let mut context = if is_in_kernel { PERF_CONTEXT_KERNEL } else { PERF_CONTEXT_USER };
        for address in sample.callchain.iter().flat_map(|chain| (0..chain.len()).filter_map(|at| chain.get(at))) {
            let stack = if context == PERF_CONTEXT_USER { &mut self.user_stack } else { &mut self.kernel_stack };
            match address {
                PERF_CONTEXT_MAX.. => context = address,
                // A return address can be the first of the next function.
                _ => stack.push(address.saturating_sub(u64::from(!stack.is_empty()))),
            }
        }
        if let (Some(registers), Some((stack, used))) = (&sample.user_regs, &sample.user_stack) {
            let stack = stack.as_slice();
            self.user_stack.clear();
            let stack = &stack[..stack.len().min(*used as usize)];
            self.walker.walk(registers, stack, space, &self.binaries, &mut self.user_stack);
        }
        // Code that keeps no frame pointer leaves numbers in the chain that are no addresses.
        let callers = self.user_stack.iter().skip(1).take_while(|&&address| space.find(address).is_some()).count();
        self.user_stack.truncate(1 + callers);
        let own = if is_in_kernel { &mut self.kernel_stack } else { &mut self.user_stack };
        if own.is_empty() {
            own.push(sample.ip.unwrap_or(0));
        }
        if self.detail == Detail::OwnCode && is_in_kernel {
            self.kernel_stack = vec![0];
        }
    }

    fn sample(&mut self, header: &Header, event: usize, sample: &SampleRecord) {
        let (process, thread) = (sample.pid.unwrap_or(0), sample.tid.unwrap_or(0));
        let (space, mut node) = (self.space(process).clone(), ROOT);
        self.find_stacks(sample, &space);
        while let Some(address) = self.user_stack.pop() {
            let frame = self.user_frame(process, &space, address);
            node = self.paths.call(node, frame);
        }
        while let Some(address) = self.kernel_stack.pop() {
            let frame = self.frame(Frame::InKernel(address));
            node = self.paths.call(node, frame);
        }
        let (period, is_by_frequency) = match header.events[event].attributes.sampling_policy {
            SamplingPolicy::Period(period) => (period.get(), false),
            _ => (1, true),
        };
        let cells = &mut self.task(process, thread, sample.timestamp.unwrap_or(0)).cells;
        let cell =
            Cell { node, metric: event as u16, is_inclusive: false, value: sample.period.unwrap_or(period) as f64 };
        cells.add(cell);
        if is_by_frequency {
            cells.add(Cell { metric: COUNT | cell.metric, value: 1.0, ..cell });
        }
    }

    fn map(
        &mut self,
        header: &Header,
        process: i32,
        [start, length, offset]: [u64; 3],
        path: &[u8],
        id: Option<&[u8]>,
    ) {
        let path = text(path);
        if let Some(symbol) = path.strip_prefix(super::KERNEL_MODULE) {
            self.kernel_anchor = Some((symbol.into(), offset));
        }
        let binary = self.binaries.add(&path, id.or(header.build_ids.get(&*path).map(Vec::as_slice)));
        self.space(process).map(start, length, offset, binary);
    }

    fn switch(&mut self, process: i32, thread: i32, time: u64, is_in: bool) {
        let task = self.task(process, thread, time);
        let since = std::mem::replace(&mut task.since, is_in.then_some(time));
        task.running =
            task.running.saturating_add(since.filter(|_| !is_in).map_or(0, |since| time.saturating_sub(since)));
    }

    pub fn add(&mut self, header: &Header, record: Record) -> Result<(), Fault> {
        let damaged = |_| Fault::whole("it is damaged: a record is shorter than its contents");
        let (raw, time) = (&record.raw, record.raw.timestamp().unwrap_or(0));
        if raw.record_type == RecordType::SAMPLE && has_endless_list(&record) {
            return Err(Fault::whole("it is damaged: a sample's stack is longer than the sample"));
        }
        match raw.parse().map_err(damaged)? {
            EventRecord::Sample(sample) => self.sample(header, record.event, &sample),
            EventRecord::Mmap(map) if map.is_executable => {
                self.map(header, map.pid, [map.address, map.length, map.page_offset], &map.path.as_slice(), None);
            }
            EventRecord::Mmap2(map) if map.protection & EXECUTABLE != 0 || map.cpu_mode == CpuMode::Kernel => {
                let id = if let Mmap2FileId::BuildId(id) = &map.file_id { Some(&id[..]) } else { None };
                self.map(header, map.pid, [map.address, map.length, map.page_offset], &map.path.as_slice(), id);
            }
            EventRecord::Comm(name) => {
                if name.is_execve {
                    *self.space(name.pid) = AddressSpace::default();
                }
                let task = self.task(name.pid, name.tid, time);
                task.name = text(&name.name.as_slice()).into();
                task.since = task.since.or(name.is_execve.then_some(time));
            }
            EventRecord::Fork(fork) => {
                if fork.pid != fork.ppid {
                    *self.space(fork.pid) = self.space(fork.ppid).clone();
                    self.parents.insert(fork.pid, fork.ppid);
                }
                let name = self.tasks.get(&(fork.ppid, fork.ptid)).map(|parent| parent.name.clone());
                self.task(fork.pid, fork.tid, time).name = name.unwrap_or_default();
            }
            EventRecord::Exit(exit) => self.switch(exit.pid, exit.tid, time, false),
            EventRecord::ContextSwitch(switch) if raw.record_type == RecordType::SWITCH => {
                let (ids, is_in) =
                    (raw.common_data().map_err(damaged)?, matches!(switch, ContextSwitchRecord::In { .. }));
                self.switch(ids.pid.unwrap_or(0), ids.tid.unwrap_or(0), time, is_in);
            }
            EventRecord::Lost(lost) => self.lost = self.lost.saturating_add(lost.count),
            EventRecord::Throttle(_) => self.was_throttled = true,
            _ => {}
        }
        Ok(())
    }
}

/// The parser multiplies the length of a call chain without checking it.
fn has_endless_list(record: &Record) -> bool {
    use SampleFormat as Has;
    let format = record.raw.parse_info.sample_format;
    let before = Has::IDENTIFIER
        | Has::IP
        | Has::TID
        | Has::TIME
        | Has::ADDR
        | Has::ID
        | Has::STREAM_ID
        | Has::CPU
        | Has::PERIOD;
    let at = 8 * u64::from((format & before).bits().count_ones());
    let length = crate::read::bytes::Bytes(&record.raw.data.as_slice()).number(at, 8);
    format.contains(Has::CALLCHAIN) && length.is_ok_and(|length| length > u16::MAX.into())
}

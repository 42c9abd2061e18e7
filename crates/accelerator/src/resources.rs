//! This process's share of the cores and the memory.

use proftune_settings::Acceleration;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MIB: usize = 1 << 20;
const MOST_FOR_A_PROCESS: usize = 256 * MIB;
const MOST_FOR_A_HOST: usize = 512 * MIB;
/// The caches of all processes take one part in this many of the memory that the job is allowed.
const MEMORY_PARTS: usize = 16;
const LEAST_WORKING_BYTES: usize = 8 * MIB;
/// The C library reserves up to this much address space for a thread's heap.
const THREAD_ADDRESSES: usize = 128 * MIB;
const LEAST_ADDRESSES: usize = 64 * MIB;
/// In milliseconds: how often the census is read, and how long a process counts as using cores, and memory.
const PERIOD: u64 = 20;
const BUSY: u64 = 250;
const PRESENT: u64 = 10_000;

/// Memory that the processes of a job on one host share. Each stamps a word with its set of cores, above the time.
pub type Census = [AtomicU64];
const TIME_BITS: u32 = 48;

/// The other processes that may be accelerated on this host.
#[derive(Clone, Copy)]
pub struct Neighbours {
    /// This one included, as their launcher says.
    pub ranks: usize,
    #[allow(missing_docs)]
    pub census: Option<&'static Census>,
}

#[derive(Clone, Copy, Default)]
pub struct Share {
    pub threads: usize,
    pub cache_bytes: usize,
    /// For the chunks that are read ahead, and again for those that are encoded ahead.
    pub working_bytes: usize,
    pub is_cramped: bool,
}

/// What the process could have if it were alone.
#[derive(Clone, Copy)]
struct Limits {
    cores: usize,
    /// Those that the ranks are spread over.
    host_cores: usize,
    /// Processes that may run on the same cores have the same mark.
    mark: u64,
    memory: usize,
    addresses: usize,
}

pub struct Resources {
    options: Acceleration,
    neighbours: Neighbours,
    limits: Option<Limits>,
    share: Share,
    due: u64,
}

impl Share {
    /// The number of chunks to work ahead by: two or half a MiB for each thread, as far as they fit.
    pub fn window(self, chunk_bytes: usize) -> usize {
        (self.threads * (MIB / 2 / chunk_bytes.max(1)).clamp(2, 32)).min(self.working_bytes / chunk_bytes.max(1) / 2)
    }

    /// The same within one large read. Its caller stops for milliseconds at a time, to touch its array's new pages.
    pub fn window_within(self, chunks: usize, chunk_bytes: usize) -> usize {
        (chunks / 16).min((self.threads * 2 * MIB).min(self.working_bytes / 2) / chunk_bytes.max(1))
    }
}

/// The lowest bound on the way from this process's control group to the root, in either version of their interface.
fn group_memory() -> Option<usize> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let bound = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| std::fs::read_to_string(Path::new(root).join(group).join(file)).ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(|group| read(group)?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(bound).min()
}

/// The bytes that the machine, the control group and `ulimit` leave this process.
pub fn allowed_memory() -> u64 {
    let Limits { memory, addresses, .. } = Limits::of_this_process();
    memory.min(addresses) as u64
}

impl Limits {
    fn of_this_process() -> Limits {
        // SAFETY: the pointers are to live values of the sizes given.
        let ask = |name| unsafe { libc::sysconf(name) }.max(1) as usize;
        let mut affinity = [0u64; 64];
        unsafe { libc::sched_getaffinity(0, size_of_val(&affinity), affinity.as_mut_ptr().cast()) };
        let [addresses, data] = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
            unsafe { libc::getrlimit(resource, &mut limit) };
            limit.rlim_cur as usize
        });
        // This heeds both the affinity and the control group's quota.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let has_quota = cores < affinity.iter().map(|word| word.count_ones() as usize).sum();
        Limits {
            cores,
            host_cores: if has_quota { cores } else { ask(libc::_SC_NPROCESSORS_ONLN) },
            mark: FxBuildHasher.hash_one(affinity) >> TIME_BITS,
            memory: (ask(libc::_SC_PHYS_PAGES) * ask(libc::_SC_PAGESIZE))
                .min(group_memory().unwrap_or(usize::MAX))
                .min(data),
            addresses,
        }
    }

    /// With only the address space that is left.
    fn now(self) -> Limits {
        let used = || {
            let mut text = [0; 32];
            std::fs::File::open("/proc/self/statm").and_then(|mut file| file.read(&mut text)).ok()?;
            let pages: usize = str::from_utf8(text.split(|&byte| byte == b' ').next()?).ok()?.parse().ok()?;
            // SAFETY: it takes only a number.
            Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize)
        };
        let used = (self.addresses < usize::MAX).then(used).flatten().unwrap_or(0);
        Limits { addresses: self.addresses.saturating_sub(used), ..self }
    }

    /// `busy` processes are using the same cores, and `present` ones the memory.
    fn share(self, options: Acceleration, ranks: usize, [busy, present]: [usize; 2]) -> Share {
        let cores = (self.cores / busy.max(1)).min(self.host_cores / ranks.max(1));
        let for_host = (self.memory / MEMORY_PARTS).min(MOST_FOR_A_HOST);
        let bytes = (for_host / present.max(ranks).max(1)).min(self.addresses / MEMORY_PARTS).min(MOST_FOR_A_PROCESS);
        let cache_bytes = options.cache_bytes.unwrap_or(bytes);
        Share {
            threads: options.threads.unwrap_or(cores.min(1 + self.addresses / MEMORY_PARTS / THREAD_ADDRESSES)).max(1),
            cache_bytes,
            working_bytes: (cache_bytes / 2).max(LEAST_WORKING_BYTES.min(bytes)),
            is_cramped: self.addresses < LEAST_ADDRESSES,
        }
    }
}

/// The clock is the same for all processes, and quick to read.
pub fn coarse_milliseconds() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut now) };
    now.tv_sec as u64 * 1000 + now.tv_nsec as u64 / 1_000_000
}

/// Stamps this process's word, and counts those that are busy on its cores, and those that are present.
fn attend(census: &Census, mark: u64, now: u64) -> [usize; 2] {
    census
        .get(std::process::id() as usize % census.len().max(1))
        .inspect(|own| own.store(mark << TIME_BITS | now, Relaxed));
    let stamps = || census.iter().map(|word| word.load(Relaxed)).filter(|&stamp| stamp != 0);
    let age = |stamp: u64| now.saturating_sub(stamp & ((1 << TIME_BITS) - 1));
    [
        stamps().filter(|&stamp| stamp >> TIME_BITS == mark && age(stamp) < BUSY).count(),
        stamps().filter(|&stamp| age(stamp) < PRESENT).count(),
    ]
}

impl Resources {
    pub fn new(options: Acceleration, neighbours: Neighbours) -> Self {
        Resources { options, neighbours, limits: None, share: Share::default(), due: 0 }
    }

    /// The child of a fork may well be given other cores.
    pub fn look_again(&mut self) {
        (self.limits, self.due) = (None, 0);
    }

    pub fn share(&mut self) -> Share {
        let now = coarse_milliseconds();
        if now >= self.due {
            let limits = *self.limits.get_or_insert_with(Limits::of_this_process);
            let counts = self.neighbours.census.map_or([1; 2], |census| attend(census, limits.mark, now));
            (self.share, self.due) = (limits.now().share(self.options, self.neighbours.ranks, counts), now + PERIOD);
        }
        self.share
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Acceleration = Acceleration { fast_codecs: true, threads: None, read_ahead: true, cache_bytes: None };
    const NODE: Limits = Limits { cores: 32, host_cores: 32, mark: 1, memory: 64 << 30, addresses: usize::MAX };

    #[test]
    fn cores_and_memory_are_shared_among_ranks_and_workers() {
        let share = |limits: Limits, ranks, counts| {
            let share = limits.share(USUAL, ranks, counts);
            (share.threads, share.cache_bytes / MIB)
        };
        assert_eq!(share(NODE, 1, [1, 1]), (32, 256));
        assert_eq!(share(NODE, 8, [1, 1]), (4, 64));
        assert_eq!(share(NODE, 64, [1, 1]), (1, 8));
        assert_eq!(share(NODE, 1, [4, 16]), (8, 32));
        assert_eq!(share(Limits { cores: 2, ..NODE }, 8, [1, 8]), (2, 64));
        assert_eq!(share(Limits { memory: 512 * MIB, ..NODE }, 1, [1, 1]), (32, 32));
        assert_eq!(share(Limits { addresses: 512 * MIB, ..NODE }, 1, [1, 1]), (1, 32));
    }

    #[test]
    fn the_census_counts_recent_processes_on_the_same_cores() {
        let stamps = [(1, 99_900), (2, 99_900), (1, 95_000), (1, 1000)].map(|(mark, time)| mark << TIME_BITS | time);
        let own = std::process::id() as usize % 8;
        let census: [_; 8] =
            std::array::from_fn(|place| AtomicU64::new(*stamps.get((place + 7 - own) % 8).unwrap_or(&0)));
        assert_eq!(attend(&census, 1, 100_000), [2, 4]);
    }
}

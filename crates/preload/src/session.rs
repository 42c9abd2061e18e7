//! The launcher's instructions, and the reports that go back to it.

use crate::calls::meter;
use crate::watcher::{Operand, Watcher};
use crate::{linked, nesting, sys};
use proftune_settings::{Acceleration, Settings};
use proftune_wire::rank::{Rank, Task};
use proftune_wire::session::*;
use proftune_wire::watch::Action;
use std::ffi::{CStr, CString, OsStr};
use std::fs::File;
use std::io::{IoSlice, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

/// Keeps a job of very many processes or opens from filling the temporary folder.
const LARGEST_NOTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Session {
    pub spool_folder: Option<PathBuf>,
    pub calls_folder: Option<PathBuf>,
    /// No cache is traced or set up, and no run is measured.
    pub leaves_caches_alone: bool,
    pub acceleration: Option<Acceleration>,
    /// The program links the accelerator.
    pub is_linked: bool,
    pub disk_floor: u64,
    watcher: Option<Watcher>,
    pub measuring: bool,
    /// Those that are HDF5's own.
    pub settings: Settings,
    /// A file, and the one to open in its place.
    pub substitute: Option<[CString; 2]>,
    pub rank: Option<Rank>,
    /// Some ranks of the job are on other hosts, and nothing says that they got the settings.
    pub peers_may_lack_settings: bool,
    notes: Option<PathBuf>,
    tally: Option<&'static Tally>,
}

static SESSION: OnceLock<Session> = OnceLock::new();

#[inline]
pub fn get() -> &'static Session {
    SESSION.get_or_init(|| nesting::own_io(from_environment))
}

/// For hooks that may run before the recorder is set up, or while it is.
pub fn get_if_ready() -> Option<&'static Session> {
    SESSION.get()
}

#[inline]
pub fn is_recording() -> bool {
    get().spool_folder.is_some()
}

pub fn is_watching() -> bool {
    get_if_ready().is_some_and(|session| session.watcher.is_some())
}

fn from_environment() -> Session {
    let file = |extension| {
        Some(PathBuf::from(std::env::var_os(SESSION_VARIABLE)?).join(format!("{}.{extension}", sys::host_name())))
    };
    let rank = Rank::own();
    let [spool_folder, calls_folder] =
        [RECORD_VARIABLE, CALLS_VARIABLE].map(|name| std::env::var_os(name).map(PathBuf::from));
    let settings = std::env::var(SETTINGS_VARIABLE).ok().and_then(|text| settings_from_text(&text)).unwrap_or_default();
    let (is_linked, measuring) = (linked::is_linked(), std::env::var_os(MEASURE_VARIABLE).is_some());
    let (acceleration, settings) = (settings.acceleration(is_linked), settings.without_acceleration());
    let [original, substitute] = SUBSTITUTE_VARIABLES.map(|name| CString::new(std::env::var_os(name)?.into_vec()).ok());
    Session {
        substitute: original.zip(substitute).map(Into::into),
        leaves_caches_alone: spool_folder.is_none() && settings.is_empty() && !measuring,
        acceleration,
        is_linked,
        spool_folder,
        calls_folder,
        disk_floor: std::env::var(FLOOR_VARIABLE).ok().and_then(|bytes| bytes.parse().ok()).unwrap_or(0),
        watcher: Watcher::from_environment(),
        measuring,
        settings,
        rank,
        peers_may_lack_settings: rank.and(Task::own()).is_some_and(peers_may_lack_settings),
        notes: file(NOTES_EXTENSION),
        tally: file(TALLY_EXTENSION).and_then(|path| map_tally(&path)),
    }
}

/// Whether ranks on other hosts may lack the recorder or its settings.
fn peers_may_lack_settings(task: Task) -> bool {
    let is_set = |name| std::env::var_os(name).is_some();
    match is_set(ONE_HOST_VARIABLE) {
        true => task.spans_hosts() != Some(false),
        false => task.spans_hosts() == Some(true) && task.has_selective_launcher() && !is_set(EVERY_RANK_VARIABLE),
    }
}

fn map_tally(path: &Path) -> Option<&'static Tally> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
    if file.metadata().ok()?.len() < size_of::<Tally>() as u64
        && !sys::allocate(file.as_raw_fd(), 0, size_of::<Tally>())
    {
        return None;
    }
    // SAFETY: the mapping is aligned, long enough and never removed, and any bytes are valid counters.
    sys::map_shared(file.as_raw_fd(), 0, size_of::<Tally>()).map(|address| unsafe { &*address.cast::<Tally>() })
}

impl Session {
    fn counter(&self, counter: Counter) -> Option<&AtomicU64> {
        self.tally?.get(counter as usize)
    }

    /// Without a launcher, a process shares one with those that it forks.
    pub fn census(&self) -> Option<&'static [AtomicU64]> {
        self.tally.map_or_else(|| sys::words_shared_with_children(CENSUS_LENGTH), |tally| tally.get(CENSUS_PLACE..))
    }

    pub fn count(&self, counter: Counter) {
        if let Some(counter) = self.counter(counter) {
            counter.fetch_add(1, Relaxed);
        }
    }

    pub fn time(&self, kind: Timed, nanos: u64) {
        let place = kind.place(nanos.max(1).ilog2() as usize);
        if let Some([calls, total]) = self.tally.and_then(|tally| tally.get(place..place + 2)) {
            calls.fetch_add(1, Relaxed);
            total.fetch_add(nanos, Relaxed);
        }
    }

    /// Parallel HDF5 can hang unless every rank has the same configuration.
    pub fn settings_for(&self, path: &[u8], is_parallel: bool) -> Settings {
        let settings = self.settings.for_name(path);
        if is_parallel && self.peers_may_lack_settings && !settings.is_empty() {
            self.count(Counter::Unforwarded);
            return Settings::default();
        }
        settings
    }

    /// Appends a note in one write. It allocates nothing, since the children of `vfork` get here.
    fn append<const N: usize>(&self, parts: [&[u8]; N]) -> Option<()> {
        nesting::own_io(|| {
            let mut file = File::options().append(true).create(true).open(self.notes.as_ref()?).ok()?;
            let length = parts.iter().map(|part| part.len()).sum::<usize>();
            // Half the limit, because other processes may be appending too.
            let fits = file.metadata().ok()?.len() + (length as u64) < LARGEST_NOTES.min(sys::file_size_limit() / 2);
            (fits && file.write_vectored(&parts.map(IoSlice::new)).ok()? == length).then_some(())
        })
    }

    fn note(&self, kind: fn(Vec<u8>) -> Note, path: &Path) -> Option<()> {
        self.append([&kind(nesting::own_io(|| std::path::absolute(path)).ok()?.into_os_string().into_vec()).encode()])
    }

    /// Leaves it to the library to check that the program will load the preload too.
    fn note_executed(&self, Operand(from, name): Operand, Operand(_, search_path): Operand) -> Option<()> {
        let mut buffer = [0u8; 1024];
        // SAFETY: the length is the buffer's.
        let found = nesting::own_io(|| unsafe { libc::getcwd(buffer.as_mut_ptr().cast(), buffer.len()) });
        let folder = CStr::from_bytes_until_nul(&buffer).ok().filter(|_| !found.is_null() && from == libc::AT_FDCWD)?;
        let length = Some(folder.count_bytes() + name.len() + search_path.len() + 2).filter(|&all| all < 1 << 14)?;
        let head = [Note::EXECUTED_TAG, length as u8 | 0x80, (length >> 7) as u8];
        self.append([&head, folder.to_bytes_with_nul(), name, &[0], search_path])
    }

    /// Tells the launcher which files to compare between runs.
    pub fn note_written(&self, path: &[u8]) {
        self.watcher.as_ref().and_then(|_| self.note(Note::Written, OsStr::from_bytes(path).as_ref()));
    }

    /// Tells the launcher which library to compare them with.
    pub fn note_library(&self, path: &[u8]) {
        self.watcher.as_ref().and_then(|_| self.note(Note::Library, OsStr::from_bytes(path).as_ref()));
    }
}

/// Returns once the watcher is ready for the action. Without an answer, it counts what may outlast the process.
pub fn report(action: Action, first: Operand, second: Operand) {
    let Some((session, watcher)) = get_if_ready().and_then(|all| Some((all, all.watcher.as_ref()?))) else { return };
    if let Some(counter) = nesting::own_io(|| meter::as_overhead(|| watcher.report(action, first, second)))
        && (action != Action::Execute || session.note_executed(first, second).is_none())
    {
        session.count(counter);
    }
}

pub fn unix_nanos() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

pub fn announce_process() {
    get().count(Counter::Processes);
    report(Action::Start, Operand::NONE, Operand::NONE);
    std::env::current_exe().ok().and_then(|program| get().note(Note::Program, &program));
    if let Some(task) = get().watcher.as_ref().filter(|watcher| !watcher.is_in_mpi_daemon).and_then(|_| Task::own()) {
        get().append([&Note::Task(format!("{} {}", task.rank.label(), task.job()).into()).encode()]);
    }
}

pub fn tally_peak_resident() {
    let session = get();
    if session.measuring
        && let Some(peak) = session.counter(Counter::PeakResident)
    {
        peak.fetch_max(nesting::own_io(own_peak_resident).unwrap_or(0), Relaxed);
    }
}

/// For processes that end without running their exit handlers. At most one look in 20 ms keeps closes cheap.
pub fn tally_peak_resident_now_and_then() {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let tick = unix_nanos() / 20_000_000;
    if LAST.swap(tick, Relaxed) != tick {
        tally_peak_resident();
    }
}

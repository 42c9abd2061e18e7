//! The launcher's instructions, and the reports that go back to it.

use crate::hdf5::Library;
use crate::sys;
use crate::watcher::Watcher;
use proftune_settings::Settings;
use proftune_wire::rank::{Rank, number_in};
use proftune_wire::session::*;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

/// Keeps a job of very many processes or opens from filling the temporary folder.
const LARGEST_NOTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Session {
    pub spool_folder: Option<PathBuf>,
    pub disk_floor: u64,
    pub watcher: Option<Watcher>,
    pub measuring: bool,
    pub settings: Settings,
    pub rank: Option<Rank>,
    /// Some ranks of the job are on other hosts, and nothing says that they got the settings.
    pub may_be_alone: bool,
    notes: Option<PathBuf>,
    tally: Option<&'static Tally>,
}

static SESSION: OnceLock<Session> = OnceLock::new();

pub fn get() -> &'static Session {
    SESSION.get_or_init(|| sys::keeping_errno(from_environment))
}

/// For hooks that may run before the recorder is set up, or while it is.
pub fn get_if_ready() -> Option<&'static Session> {
    SESSION.get()
}

fn from_environment() -> Session {
    let file = |extension| {
        Some(PathBuf::from(std::env::var_os(SESSION_VARIABLE)?).join(format!("{}.{extension}", sys::host_name())))
    };
    let rank = Rank::own();
    Session {
        spool_folder: std::env::var_os(RECORD_VARIABLE).map(PathBuf::from),
        disk_floor: std::env::var(FLOOR_VARIABLE).ok().and_then(|bytes| bytes.parse().ok()).unwrap_or(0),
        watcher: Watcher::from_environment(),
        measuring: std::env::var_os(MEASURE_VARIABLE).is_some(),
        settings: std::env::var(SETTINGS_VARIABLE).ok().and_then(|text| settings_from_text(&text)).unwrap_or_default(),
        rank,
        may_be_alone: rank.is_some_and(may_be_alone),
        notes: file(NOTES_EXTENSION),
        tally: file(TALLY_EXTENSION).and_then(|path| map_tally(&path)),
    }
}

/// Whether ranks on other hosts may lack the recorder or its settings.
fn may_be_alone(rank: Rank) -> bool {
    let (is_set, ranks_here) = (|name| std::env::var_os(name).is_some(), number_in("OMPI_COMM_WORLD_LOCAL_SIZE"));
    if is_set(ONE_HOST_VARIABLE) {
        let by_count = ranks_here.or_else(|| number_in("MPI_LOCALNRANKS")).map(|here| here < rank.of);
        by_count.unwrap_or_else(|| number_in("SLURM_STEP_NUM_NODES") != Some(1))
    } else {
        ranks_here.is_some_and(|here| here < rank.of) && !is_set(EVERY_RANK_VARIABLE)
    }
}

fn map_tally(path: &Path) -> Option<&'static Tally> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
    let (size, is_ready) = (size_of::<Tally>() as u64, file.metadata().ok()?.len() >= size_of::<Tally>() as u64);
    if !is_ready && (size > sys::file_size_limit() || sys::posix_fallocate(file.as_raw_fd(), 0, size as i64) != 0) {
        return None;
    }
    // SAFETY: the mapping is aligned, long enough and never removed, and any bytes are valid counters.
    sys::map_shared(file.as_raw_fd(), 0, size_of::<Tally>()).map(|address| unsafe { &*address.cast::<Tally>() })
}

impl Session {
    fn counter(&self, counter: Counter) -> Option<&AtomicU64> {
        self.tally?.get(counter as usize)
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
        if is_parallel && self.may_be_alone && !settings.is_empty() {
            self.count(Counter::Unforwarded);
            return Settings::default();
        }
        settings
    }

    fn note(&self, note: &Note) -> Option<()> {
        let bytes = note.encode();
        let mut file = File::options().append(true).create(true).open(self.notes.as_ref()?).ok()?;
        // Half the limit, because other processes may be appending too.
        let fits = file.metadata().ok()?.len() + (bytes.len() as u64) < LARGEST_NOTES.min(sys::file_size_limit() / 2);
        fits.then(|| file.write_all(&bytes).ok())?
    }

    /// Tells the launcher which files to compare between runs, and with which library.
    pub fn note_opened(&self, path: &Path, is_writable: bool, library: &Library) {
        if self.watcher.is_some() {
            library.is_noted.call_once(|| _ = library.path().map(|path| self.note(&Note::Library(path))));
            if let Some(path) = is_writable.then(|| std::path::absolute(path).ok()).flatten() {
                self.note(&Note::Written(path.into_os_string().into_vec()));
            }
        }
    }
}

pub fn unix_nanos() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

pub extern "C" fn announce_process() {
    sys::keeping_errno(|| {
        let session = get();
        session.count(Counter::Processes);
        crate::watcher::announce_process();
        if let Ok(program) = std::env::current_exe() {
            session.note(&Note::Program(program.into_os_string().into_vec()));
        }
    });
}

pub extern "C" fn tally_peak_resident() {
    let session = get();
    if session.measuring
        && let Some(peak) = session.counter(Counter::PeakResident)
    {
        peak.fetch_max(sys::keeping_errno(own_peak_resident).unwrap_or(0), Relaxed);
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

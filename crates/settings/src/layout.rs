//! The struct that HDF5 and proftune share.

use std::ffi::{c_char, c_int, c_long};

/// `incr_mode`: the limit never grows at the end of an epoch.
pub const INCR_OFF: c_int = 0;
/// `incr_mode`: the limit grows after an epoch with a low hit rate.
pub const INCR_THRESHOLD: c_int = 1;
/// `flash_incr_mode`: a large entry never raises the limit.
pub const FLASH_INCR_OFF: c_int = 0;
/// `flash_incr_mode`: a large entry raises the limit at once.
pub const FLASH_INCR_ADD_SPACE: c_int = 1;
/// `decr_mode`: the limit never shrinks.
pub const DECR_OFF: c_int = 0;
/// `decr_mode`: the limit shrinks by a factor after an epoch with a high hit rate.
pub const DECR_THRESHOLD: c_int = 1;
/// `decr_mode`: every epoch evicts the entries that went unused, and the limit follows.
pub const DECR_AGE_OUT: c_int = 2;
/// `decr_mode`: ages entries out, but only after an epoch with a high hit rate.
pub const DECR_AGE_OUT_WITH_THRESHOLD: c_int = 3;
/// `metadata_write_strategy`: rank 0 writes all metadata.
pub const WRITE_PROCESS_0_ONLY: c_int = 0;
/// `metadata_write_strategy`: the ranks share the writing.
pub const WRITE_DISTRIBUTED: c_int = 1;

/// A C `bool` that is safe to read whatever byte a caller left in it.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Flag(u8);

impl Flag {
    /// Whether the flag is set.
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Flag {
    fn from(set: bool) -> Self {
        Flag(set.into())
    }
}

/// The configuration of one file's metadata cache: HDF5's `H5AC_cache_config_t`, byte for byte.
///
/// The cache has a current size limit, which moves between `min_size` and `max_size`. Sizes count entries as they are
/// in the file; in memory they take 2 to 21 times as much. An epoch is a run of `epoch_length` accesses.
#[repr(C)]
#[derive(Clone, Debug)]
pub struct CacheConfig {
    /// The version of this struct. Always 1.
    pub version: c_int,
    /// Prints a line on stdout for every epoch, saying whether the limit moved and why.
    pub rpt_fcn_enabled: Flag,
    /// Starts a text trace of every cache operation, in `trace_file_name`.
    pub open_trace_file: Flag,
    /// Ends the trace of an open file. Opening a file with this set fails.
    pub close_trace_file: Flag,
    /// The trace's path: 1 to 1024 bytes when `open_trace_file` is set. Under MPI, `.RANK` is appended.
    pub trace_file_name: [c_char; 1025],
    /// When false, the cache keeps everything and ignores its limit. All three modes must then be off.
    pub evictions_enabled: Flag,
    /// Sets the limit to `initial_size`. Otherwise it stays, within `min_size` and `max_size`; a new cache has 4 MiB.
    pub set_initial_size: Flag,
    /// The limit to start from, in bytes: `min_size` to `max_size`.
    pub initial_size: usize,
    /// The share of the limit, 0 to 1, to keep free or clean by writing dirty entries early.
    pub min_clean_fraction: f64,
    /// The most that the limit may grow to, in bytes: `min_size` to 128 MiB. Equal to `min_size`, it stops all resizing.
    pub max_size: usize,
    /// The least that the limit may shrink to, in bytes: 1 KiB to `max_size`.
    pub min_size: usize,
    /// The accesses between two decisions to resize: 100 to 1,000,000. Short epochs react sooner, on less evidence.
    pub epoch_length: c_long,
    /// How the limit grows at the end of an epoch: off (0) or threshold (1).
    pub incr_mode: c_int,
    /// A full cache grows after an epoch whose hit rate is under this: 0 to 1, and under `upper_hr_threshold`.
    pub lower_hr_threshold: f64,
    /// The factor by which the limit grows: at least 1.
    pub increment: f64,
    /// Caps each epoch's growth at `max_increment`.
    pub apply_max_increment: Flag,
    /// The most that one epoch adds to the limit, in bytes. Any value; 0 stops growth.
    pub max_increment: usize,
    /// Whether a large entry that does not fit raises the limit at once: off (0) or add_space (1).
    pub flash_incr_mode: c_int,
    /// Such an entry raises the limit by the missing bytes times this: 0.1 to 10.
    pub flash_multiple: f64,
    /// An entry counts as large above this share of the limit: 0.1 to 1.
    pub flash_threshold: f64,
    /// How the limit shrinks: off (0), threshold (1), age_out (2) or age_out_with_threshold (3).
    pub decr_mode: c_int,
    /// Modes 1 and 3 shrink only after an epoch whose hit rate is over this: at most 1, and in mode 3 at least 0.
    pub upper_hr_threshold: f64,
    /// The factor by which mode 1 shrinks the limit: 0 to 1.
    pub decrement: f64,
    /// Caps each epoch's shrinking at `max_decrement`.
    pub apply_max_decrement: Flag,
    /// The most that one epoch takes from the limit, in bytes. Any value; 0 stops shrinking.
    pub max_decrement: usize,
    /// Modes 2 and 3 evict an entry that went unused for this many epochs: 1 to 10.
    pub epochs_before_eviction: c_int,
    /// Leaves `empty_reserve` free when modes 2 and 3 shrink the limit.
    pub apply_empty_reserve: Flag,
    /// The share of the new limit to leave free: 0 to 1.
    pub empty_reserve: f64,
    /// Under MPI, the ranks write and synchronise after dirtying this many bytes: 512 to 32 MiB.
    pub dirty_bytes_threshold: usize,
    /// Under MPI, who writes: process_0_only (0) or distributed (1).
    pub metadata_write_strategy: c_int,
}

/// The default of a serial build of HDF5.
impl Default for CacheConfig {
    fn default() -> Self {
        CacheConfig {
            version: 1,
            rpt_fcn_enabled: false.into(),
            open_trace_file: false.into(),
            close_trace_file: false.into(),
            trace_file_name: [0; 1025],
            evictions_enabled: true.into(),
            set_initial_size: true.into(),
            initial_size: 2 << 20,
            min_clean_fraction: 0.01,
            max_size: 32 << 20,
            min_size: 1 << 20,
            epoch_length: 50_000,
            incr_mode: INCR_THRESHOLD,
            lower_hr_threshold: 0.9,
            increment: 2.0,
            apply_max_increment: true.into(),
            max_increment: 4 << 20,
            flash_incr_mode: FLASH_INCR_ADD_SPACE,
            flash_multiple: 1.4,
            flash_threshold: 0.25,
            decr_mode: DECR_AGE_OUT_WITH_THRESHOLD,
            upper_hr_threshold: 0.999,
            decrement: 0.9,
            apply_max_decrement: true.into(),
            max_decrement: 1 << 20,
            epochs_before_eviction: 3,
            apply_empty_reserve: true.into(),
            empty_reserve: 0.1,
            dirty_bytes_threshold: 256 << 10,
            metadata_write_strategy: WRITE_DISTRIBUTED,
        }
    }
}

impl CacheConfig {
    /// The default of a build of HDF5 with MPI, for serial and parallel files alike.
    pub fn parallel_default() -> Self {
        CacheConfig { min_clean_fraction: 0.3, flash_multiple: 1.0, ..Self::default() }
    }
}

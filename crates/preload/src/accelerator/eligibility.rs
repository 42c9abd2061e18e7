//! The files that are left to HDF5: those under MPI, single-writer access, an unknown driver or a connector.

use crate::hdf5::{Id, Library, Status};
use crate::interpose::{Word, function};
use crate::queries::{ALLOWS_FILE_IMAGE, HAS_DESCRIPTOR, HAS_MPI, SINGLE_WRITER};
use crate::{session, zlib_hooks};
use proftune_wire::calls::Outcome;
use std::ffi::c_uint;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// In the order in which they are given as the reason.
const REASONS: [Outcome; 4] = [Outcome::Connector, Outcome::Mpi, Outcome::SingleWriter, Outcome::Driver];

/// The reasons that this process has met, a bit for each. They stay, since a filter is not always told whose chunk it has.
struct Met(AtomicU8);

static FOR_WRITING: Met = Met(AtomicU8::new(0));
static FOR_READING: Met = Met(AtomicU8::new(0));

impl Met {
    fn add(&self, reason: Outcome) {
        REASONS.iter().position(|&known| known == reason).map(|place| self.0.fetch_or(1 << place, Relaxed));
    }

    fn first(&self) -> Result<(), Outcome> {
        REASONS.get(self.0.load(Relaxed).trailing_zeros() as usize).map_or(Ok(()), |&reason| Err(reason))
    }
}

fn judge(flags: c_uint, has: impl Fn(c_uint) -> bool) -> Result<(), Outcome> {
    match () {
        () if has(HAS_MPI) => Err(Outcome::Mpi),
        () if flags & SINGLE_WRITER != 0 => Err(Outcome::SingleWriter),
        () if has(HAS_DESCRIPTOR) || has(ALLOWS_FILE_IMAGE) => Ok(()),
        () => Err(Outcome::Driver),
    }
}

pub fn look_at_environment() {
    if std::env::var_os("HDF5_VOL_CONNECTOR").is_some_and(|name| !name.is_empty() && name != "native") {
        connector_chosen(0);
    }
}

pub fn connector_chosen(status: Status) -> Status {
    if status >= 0 {
        [&FOR_READING, &FOR_WRITING].iter().for_each(|met| met.add(Outcome::Connector));
    }
    status
}

pub fn single_writer_started() {
    [&FOR_READING, &FOR_WRITING].iter().for_each(|met| met.add(Outcome::SingleWriter));
}

/// `access` has just served to open the file.
pub fn file_opened(library: &Library, flags: c_uint, is_writable: bool, access: Id) {
    if !super::is_on() || !(zlib_hooks::install_if_hidden(library) || is_writable) {
        return;
    }
    // SAFETY: that is the type of `compress2`.
    unsafe { function(library.zlib[1]) }.map(|zlib| super::with_engine(|engine| engine.use_zlib(zlib)));
    let list = if access == 0 { library.default_file_list() } else { Some(access) };
    let features = list.map_or(0, |list| library.driver_features(list));
    if let Err(reason) = judge(flags, |feature| features & feature != 0) {
        FOR_READING.add(reason);
        is_writable.then(|| FOR_WRITING.add(reason));
    }
}

/// Whether the chunks of one dataset may be accelerated. It gives the dataset's file.
///
/// # Safety
/// `dataset` must be HDF5's own pointer to an open dataset.
pub unsafe fn of_dataset(library: &Library, dataset: Word) -> Result<Word, Outcome> {
    let file = unsafe { library.file_of(dataset) }.ok_or(Outcome::OtherPath)?;
    FOR_READING.first().or_else(|reason| if reason == Outcome::Connector { Err(reason) } else { Ok(()) })?;
    let (has, intent) = library.H5F_has_feature.zip(library.H5F_get_intent).ok_or(Outcome::OtherPath)?;
    unsafe { judge(intent(file), |feature| has(file, feature)) }.map(|()| file)
}

/// Whether a chunk of an unknown file may be decoded.
pub fn of_any_read() -> Result<(), Outcome> {
    FOR_READING.first()
}

/// Whether it matters which file a chunk is encoded for.
pub fn has_written_other_files() -> bool {
    FOR_WRITING.first().is_err()
}

/// Whether a chunk may be encoded, given the verdict on its file if that is known.
///
/// Ranks that share a file must get the same bytes even if only some are accelerated, so under MPI no verdict counts.
pub fn of_write(file: Option<Result<(), Outcome>>) -> Result<(), Outcome> {
    match FOR_WRITING.first() {
        Err(reason @ (Outcome::Driver | Outcome::SingleWriter)) => file.unwrap_or(Err(reason)),
        other => other,
    }?;
    has_fast_codecs().then_some(()).ok_or(Outcome::SwitchedOff)
}

pub fn has_fast_codecs() -> bool {
    session::get().acceleration.is_some_and(|options| options.fast_codecs)
}

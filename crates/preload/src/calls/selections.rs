//! What a transfer selected: its size always, and the selection itself as far as the log has room and time.

use super::log::Locked;
use super::objects::Place;
use crate::hdf5::{Id, Library};
use crate::interpose::Word;
use proftune_wire::calls::{Form, Kind, Selection};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// All of a dataset's first selections are kept. After them, a run of `RUN` is kept four times in each doubling.
const FIRST_SELECTIONS: u64 = 4096;
const RUN: u64 = 256;
/// In a longer log the rest of the room is left to the counters.
const MOST_BYTES_WITH_SELECTIONS: u64 = 8 << 20;
/// A transfer that takes this long pays for the questions about its selection.
const NANOS_WORTH_ASKING: u64 = 40_000;

/// It moves on whenever a selection or an extent may have changed.
static EPOCH: AtomicU64 = AtomicU64::new(0);

/// One dataset's part in a call.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub id: Id,
    pub kind: Id,
    pub memory: Id,
    pub space: Id,
    pub is_write: bool,
}

/// The bytes that a handle's last transfer selected, which hold until the epoch moves on.
#[derive(Clone, Copy)]
pub struct KnownSize {
    /// The dataspace that decided them, or 0 for the whole dataset.
    space: Id,
    epoch: u64,
    bytes: u64,
}

impl Transfer {
    /// The words are in the order of `H5Dread`'s arguments.
    #[inline]
    pub fn of(words: [Word; 4], is_write: bool) -> Self {
        let [id, kind, memory, space] = words.map(|word| word as Id);
        Transfer { id, kind, memory, space, is_write }
    }
}

impl KnownSize {
    pub fn whole(bytes: u64) -> Self {
        KnownSize { space: 0, epoch: EPOCH.load(Relaxed), bytes }
    }
}

#[inline]
pub fn note_change() {
    EPOCH.store(EPOCH.load(Relaxed) + 1, Relaxed);
}

/// `H5S_ALL` and the other small numbers stand for selections that are held elsewhere.
fn is_space(id: Id) -> bool {
    id >> 56 > 0
}

fn is_kept(sequence: u64) -> bool {
    sequence < FIRST_SELECTIONS || sequence % (1 << (sequence.ilog2() - 2)) < RUN
}

impl Locked {
    /// Gives the dataset's place, and the bytes selected.
    ///
    /// # Safety
    /// For this and the next: the transfer must have just succeeded.
    #[inline]
    pub unsafe fn size_of(&mut self, library: &Library, transfer: Transfer) -> Option<(Place, u64)> {
        let Transfer { id, memory, space, .. } = transfer;
        let (space, epoch) =
            ([space, memory].into_iter().find(|&space| is_space(space)).unwrap_or(0), EPOCH.load(Relaxed));
        let handle = self.handle_of(library, id)?;
        let (place, own_size) = (handle.place, handle.element_size);
        if let Some(known) = handle.last_size.filter(|known| known.space == space && known.epoch == epoch) {
            return Some((place, known.bytes));
        }
        let dataset = self.objects.datasets.get(place.dataset? as usize)?;
        let file = self.objects.files.get(place.file as usize)?;
        let is_same = dataset.counters.is_series == 0 && !file.has_changed;
        let mut element_size = own_size.or(dataset.usage.element_size.filter(|_| is_same));
        let (is_native, may_be_virtual) =
            (file.is_native, file.counters.is_parallel == 0 && !(is_same && dataset.usage.is_stored));
        let bytes = self.unlocked(|| unsafe {
            (space == 0 && is_native).then(|| library.contiguous_bytes(id)).flatten().unwrap_or_else(|| {
                let elements = match space {
                    0 => library.shape_of(id, may_be_virtual).map_or(0, |shape| shape.iter().product()),
                    _ => library.selected_in(space),
                };
                elements.saturating_mul(*element_size.get_or_insert_with(|| library.element_size_of(id)))
            })
        })?;
        let handle = self.objects.handle(library, id)?;
        (handle.element_size, handle.last_size) = (element_size, Some(KnownSize { space, epoch, bytes }));
        self.objects.datasets.get_mut(place.dataset? as usize)?.usage.element_size = element_size;
        Some((place, bytes))
    }

    /// `sequence` counts the dataset's earlier transfers, and `nanos` is this one's time.
    #[inline]
    pub unsafe fn offer_selection(
        &mut self,
        library: &Library,
        place: Place,
        transfer: Transfer,
        sequence: u64,
        nanos: u64,
    ) -> Option<()> {
        let has_room = is_kept(sequence) && self.file.length() < MOST_BYTES_WITH_SELECTIONS;
        if has_room && (nanos >= NANOS_WORTH_ASKING || self.can_afford_question()) {
            unsafe { self.keep_selection(library, place, transfer, sequence) }?;
        }
        Some(())
    }

    #[cold]
    unsafe fn keep_selection(
        &mut self,
        library: &Library,
        place: Place,
        transfer: Transfer,
        sequence: u64,
    ) -> Option<()> {
        let (dataset, file_opening) = (place.dataset?, self.objects.files.get(place.file as usize)?.counters.opens);
        let usage = &self.objects.datasets.get(dataset as usize)?.usage;
        let dataset_opening = usage.openings;
        let selected = match usage.shape.as_deref().filter(|shape| !shape.is_empty()) {
            None => return Some(()),
            Some(_) if is_space(transfer.space) => self.ask(|| unsafe { library.selection_in(transfer.space) })?,
            Some(shape) => {
                Selection { form: Form::All, rank: shape.len(), numbers: shape.into(), ..Selection::default() }
            }
        };
        let selection = Selection {
            dataset: dataset.into(),
            sequence,
            dataset_opening,
            file_opening,
            is_write: transfer.is_write,
            ..selected
        };
        self.file.add_words(Kind::Selection, &[], |out| selection.encode(out)).map(drop)
    }
}

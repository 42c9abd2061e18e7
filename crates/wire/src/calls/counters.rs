//! The counters of each kind of record. Times are in nanoseconds. A new counter goes at the end of its struct.

/// A struct that can be taken as a row of words.
///
/// # Safety
/// It must be `repr(C)`, and hold nothing but `u64`s.
pub unsafe trait Counters: Copy + Default {
    const WORDS: usize = size_of::<Self>() / 8;

    fn words(&self) -> &[u64] {
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), Self::WORDS) }
    }

    fn words_mut(&mut self) -> &mut [u64] {
        unsafe { std::slice::from_raw_parts_mut(std::ptr::from_mut(self).cast(), Self::WORDS) }
    }

    fn from_words(words: impl Iterator<Item = u64>) -> Self {
        let mut counters = Self::default();
        counters.words_mut().iter_mut().zip(words).for_each(|(counter, word)| *counter = word);
        counters
    }

    /// The sum of two places of sites means nothing.
    #[inline]
    fn add(&mut self, other: &Self) {
        self.words_mut().iter_mut().zip(other.words()).for_each(|(sum, &more)| *sum = sum.saturating_add(more));
    }
}

macro_rules! counters {
    ($($(#[$about:meta])* struct $name:ident { $($(#[$field_about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(C)]
        pub struct $name { $($(#[$field_about])* pub $field: $type,)* }

        // SAFETY: each field is a word, or more counters.
        unsafe impl Counters for $name {}
    )*};
}

/// The stretches of equal length into which a timeline is cut. Their length doubles whenever the run outgrows them.
pub const SLICES: usize = 128;

/// Stored logs have room for this many.
pub const OUTCOMES: usize = 16;

/// What the accelerator did with a chunk that HDF5 wanted filtered, or why it left that to HDF5.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Cache,
    Threads,
    Codec,
    /// The fast codecs stood in for zlib, in a build that allows no more.
    ZlibOnly,
    OtherFilter,
    Mpi,
    SingleWriter,
    Driver,
    Connector,
    Small,
    Damaged,
    /// It was no plain read or write of a dataset, or the library's structures were not as expected.
    OtherPath,
    /// Another thread was using the accelerator.
    Busy,
    /// The fast codecs were switched off.
    SwitchedOff,
    /// The process had nearly reached its limit of address space.
    NoMemory,
}

counters! {
    /// What HDF5 did inside some calls. Other structs hold it, so it cannot grow.
    struct Costs {
        storage_nanos: u64,
        /// Reads and writes of raw data, and their bytes.
        raw_calls: u64,
        raw_bytes: u64,
        metadata_calls: u64,
        decode_nanos: u64,
        decodes: u64,
        decoded_bytes: u64,
        encode_nanos: u64,
        encodes: u64,
        encoded_bytes: u64,
        /// The compressed size of the chunks that were decoded or encoded.
        packed_bytes: u64,
        /// The part of `encoded_bytes` that had been decoded unchanged, and came to the same size again.
        recompressed_bytes: u64,
    }

    struct ProcessCounters {
        id: u64,
        started_unix_nanos: u64,
        /// From its start to the last that is known of it.
        elapsed_nanos: u64,
        cpu_nanos: u64,
        /// The part of `cpu_nanos` in the kernel.
        system_nanos: u64,
        /// The time that the preload itself took, which no other counter but the three above includes.
        overhead_nanos: u64,
        /// The time between calls, from the first open to the last transfer.
        gaps_until_last_transfer: u64,
        /// 1 during a call.
        is_in_call: u64,
        /// 1 once a library was used in which filters other than deflate cannot be timed.
        hides_filters: u64,
        /// The peak of its memory at the first open, and since.
        starting_resident: u64,
        peak_resident: u64,
        /// How far the peak rose in calls that move no raw data.
        growth_in_other_calls: u64,
        /// The peak of all chunk caches together.
        chunk_cache_bytes: u64,
        /// The size of the chunks that went through filters, by their [`Outcome`].
        outcomes: [u64; OUTCOMES],
    }

    struct FileCounters {
        /// 1 if it stands for all the files that match its path.
        is_series: u64,
        is_parallel: u64,
        opens: u64,
        /// In all calls on it and its objects.
        nanos: u64,
        /// The preparation of the first transfer after the first open, and after later ones. Preparation is all HDF5
        /// calls since the last transfer, and the short gaps between them.
        opening: Preparation,
        reopening: Preparation,
        open_site: u64,
        groups_opened: u64,
        flushes: u64,
        flush_nanos: u64,
        flush_site: u64,
        /// The place of the library that opened it last.
        library: u64,
    }

    /// The work that leads up to a transfer: opening, asking, selecting and closing. It cannot grow.
    struct Preparation {
        call_nanos: u64,
        /// Between those calls. Under a binding such as h5py, that is mostly the binding's own work.
        gap_nanos: u64,
    }

    struct DatasetCounters {
        /// 1 if it stands for all the datasets that match its name.
        is_series: u64,
        /// A creation counts too.
        opens: u64,
        creates: u64,
        reads: u64,
        writes: u64,
        collective_transfers: u64,
        /// What the program selected.
        bytes_read: u64,
        bytes_written: u64,
        /// In all calls on it, and then in its transfers alone.
        nanos: u64,
        transfer_nanos: u64,
        preparation: Preparation,
        costs: Costs,
        /// The peak of its chunk cache.
        cache_bytes: u64,
        /// How far the process's peak rose in its transfers, beyond the program's own buffers.
        growth: u64,
        /// Where it was first opened or made, and where its transfers take most time.
        open_site: u64,
        transfer_site: u64,
        /// The transfers that moved a chunk as it is stored.
        direct_transfers: u64,
    }

    struct SiteCounters {
        calls: u64,
        nanos: u64,
        bytes_wanted: u64,
        costs: Costs,
        /// An estimate of those that it made and that were open at the last look.
        open_identifiers: u64,
    }

    struct AttributeCounters {
        opens: u64,
        creates: u64,
        work: Preparation,
        site: u64,
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Timeline {
    pub slice_nanos: u64,
    /// For each slice: the codec's time, the storage's, and the rest of the library's.
    pub slices: [[u64; 3]; SLICES],
}

impl Default for Timeline {
    fn default() -> Self {
        Timeline { slice_nanos: 1 << 20, slices: [[0; 3]; SLICES] }
    }
}

// SAFETY: it holds only words.
unsafe impl Counters for Timeline {}

impl Costs {
    pub fn codec_nanos(&self) -> u64 {
        self.decode_nanos.saturating_add(self.encode_nanos)
    }

    /// The raw data that HDF5 fetched or sent, before compression.
    pub fn bytes_moved(&self) -> u64 {
        // A share of a flush can hold some bytes and no whole chunk, so the counts of chunks do not tell.
        match self.decoded_bytes.saturating_add(self.encoded_bytes) {
            0 => self.raw_bytes,
            filtered => filtered,
        }
    }
}

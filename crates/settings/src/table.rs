//! Every setting, one row each. Files, the wire format, generated code, the preload and calls by name all read it.

use crate::layout::CacheConfig;
use crate::setting::{Call, Risk, Scope, Setting};
use crate::storage::LARGEST_READ_BLOCK;
use crate::value::Kind::{self, *};
use crate::value::Stored;

macro_rules! field {
    ($name:ident, $kind:expr) => {
        Setting {
            name: stringify!($name),
            kind: $kind,
            most: None,
            scope: Scope::File,
            call: Call::CacheConfig {
                get: |config: &CacheConfig| config.$name.to_value(),
                set: |config, value| Stored::from_value(value).map(|stored| config.$name = stored),
            },
            risk: Risk::None,
        }
    };
}

const fn accelerator(name: &'static str, kind: Kind, most: Option<u64>) -> Setting {
    Setting { name, kind, most, scope: Scope::Process, call: Call::Accelerator, risk: Risk::None }
}

const fn of_output(name: &'static str, kind: Kind, most: Option<u64>, scope: Scope) -> Setting {
    Setting { name, kind, most, scope, call: Call::Preload, risk: Risk::ChangesOutput }
}

/// The struct's fields come first and in its order, which stored formats rely on. `validate.rs` has their ranges,
/// since those depend on each other.
pub static SETTINGS: &[Setting] = &[
    field!(version, Count),
    field!(rpt_fcn_enabled, Flag),
    field!(open_trace_file, Flag),
    field!(close_trace_file, Flag),
    field!(trace_file_name, Path),
    field!(evictions_enabled, Flag),
    field!(set_initial_size, Flag),
    field!(initial_size, Size),
    field!(min_clean_fraction, Real),
    field!(max_size, Size),
    field!(min_size, Size),
    field!(epoch_length, Count),
    field!(incr_mode, Mode("H5C_incr__", &["off", "threshold"])),
    field!(lower_hr_threshold, Real),
    field!(increment, Real),
    field!(apply_max_increment, Flag),
    field!(max_increment, Size),
    field!(flash_incr_mode, Mode("H5C_flash_incr__", &["off", "add_space"])),
    field!(flash_multiple, Real),
    field!(flash_threshold, Real),
    field!(decr_mode, Mode("H5C_decr__", &["off", "threshold", "age_out", "age_out_with_threshold"])),
    field!(upper_hr_threshold, Real),
    field!(decrement, Real),
    field!(apply_max_decrement, Flag),
    field!(max_decrement, Size),
    field!(epochs_before_eviction, Count),
    field!(apply_empty_reserve, Flag),
    field!(empty_reserve, Real),
    field!(dirty_bytes_threshold, Size),
    field!(metadata_write_strategy, Mode("H5AC_METADATA_WRITE_STRATEGY__", &["process_0_only", "distributed"])),
    Setting {
        name: "evict_on_close",
        kind: Flag,
        most: None,
        scope: Scope::File,
        call: Call::Setter { function: "H5Pset_evict_on_close", property: c"evict_on_close_flag", h5py: None },
        risk: Risk::NotInEveryBuild,
    },
    Setting {
        name: "rdcc_nbytes",
        kind: Size,
        most: Some(1 << 40),
        scope: Scope::Dataset,
        call: Call::ChunkCache,
        risk: Risk::None,
    },
    Setting {
        name: "rdcc_nslots",
        kind: Count,
        // HDF5 allocates the slots at each open of a dataset, which fails if it cannot.
        most: Some(50_000_000),
        scope: Scope::Dataset,
        call: Call::ChunkCache,
        risk: Risk::None,
    },
    Setting {
        name: "rdcc_w0",
        kind: Real,
        most: Some(1),
        scope: Scope::Dataset,
        call: Call::ChunkCache,
        risk: Risk::None,
    },
    Setting {
        name: "sieve_buf_size",
        kind: Size,
        most: Some(1 << 30),
        scope: Scope::File,
        call: Call::Setter {
            function: "H5Pset_sieve_buf_size",
            property: c"sieve_buf_size",
            h5py: Some("set_sieve_buf_size"),
        },
        risk: Risk::OtherWriters,
    },
    accelerator("accelerate", Flag, None),
    accelerator("fast_codecs", Flag, None),
    accelerator("codec_threads", Count, Some(1024)),
    accelerator("read_ahead", Flag, None),
    accelerator("decoded_cache_size", Size, Some(1 << 40)),
    Setting {
        name: "read_block_size",
        kind: Size,
        most: Some(LARGEST_READ_BLOCK),
        scope: Scope::File,
        call: Call::Preload,
        risk: Risk::None,
    },
    of_output("format_version", Mode("H5F_LIBVER_", &["earliest", "v18", "v110"]), None, Scope::File),
    of_output("chunk_shape", Shape, None, Scope::Dataset),
    of_output("max_deflate_level", Count, Some(9), Scope::Dataset),
];

impl Setting {
    pub fn named(name: &str) -> Option<&'static Setting> {
        SETTINGS.iter().find(|setting| setting.name == name)
    }

    /// The fields of [`CacheConfig`], in its order.
    pub fn fields() -> impl Iterator<Item = &'static Setting> {
        SETTINGS.iter().filter(|setting| setting.is_field())
    }
}

impl PartialEq for CacheConfig {
    fn eq(&self, other: &Self) -> bool {
        Setting::fields().all(|field| field.read(self) == field.read(other))
    }
}

//! The jobs, and what is wrong with each. The causes are model-labelled.
//!
//! A job is one file in `jobs/`, whose only argument is a form: `make` writes its inputs into the current folder, `run`
//! is the job itself, `shifted` reads other places in the same way, and any other form has a cure applied. A cured
//! form prints the same as `run`, and writes the same values to each file whose name starts with `out`.

#[derive(Clone, Copy)]
pub struct Job {
    pub source: &'static str,
    /// perf's share of the samples in the codec, as measured when the job was written. No target rests on it.
    pub codec_percent: u32,
    /// Advice must name one of these.
    pub causes: &'static [Cause],
    /// It is 0 for a program without MPI.
    pub ranks: u32,
    /// The form `cured` has nothing wrong with it.
    pub has_healthy_twin: bool,
    pub slow_rank: Option<u64>,
}

pub struct Cause {
    pub rule: &'static str,
    /// The form that follows the rule's cure.
    pub cure: Option<&'static str>,
    /// The gains that the advice must state.
    pub stakes: &'static [Stake],
}

#[derive(Clone, Copy)]
pub enum Stake {
    Time,
    Memory,
}

const TIME: &[Stake] = &[Stake::Time];
const MEMORY: &[Stake] = &[Stake::Memory];
const BOTH: &[Stake] = &[Stake::Time, Stake::Memory];

/// This rule states only how much HDF5 could give, so a cure outside HDF5 has no stated gain.
const OUTSIDE: Cause = cause("outside_hdf5", "cured", &[]);

#[rustfmt::skip]
pub const JOBS: &[Job] = &[
    // Real software, used as its manual or its forum advises.
    job("pandas_select.py",         67, &[cause("chunk_cache_too_small", "cured", TIME)]),
    job("pandas_append.py",         12, &[OUTSIDE]),
    job("xarray_points.py",         59, &[cause("chunk_cache_too_small", "cured", TIME),
                                          cause("chunk_shape", "rechunked", TIME)]),
    job("xarray_mfdataset.py",       2, &[OUTSIDE]),
    job("loader.py",                87, &[cause("chunk_shape", "cured", TIME)]),
    job("pynwb_trials.py",          33, &[uncured("outside_hdf5"), cause("chunk_shape", "cured", TIME)]),
    job("cooler_pileup.py",         18, &[cause("file_reopened", "cured", TIME)]),
    job("detector.py",              88, &[cause("chunk_shape", "cured", TIME)]),
    job("ncrcat.sh",                88, &[cause("recompression", "cured", TIME)]),
    job("nccopy.sh",                91, &[cause("compression_dominates", "cured", TIME)]),
    job("h5diff.sh",                 0, &[uncured("cache_too_large")]),
    job("fortran.f90",               0, &[cause("file_reopened", "cured", TIME)]),
    job("mpi.c",                     0, &[cause("small_parallel_writes", "cured", TIME)]).on_ranks(2),
    // Cases rebuilt from public bug reports.
    job("depth_profiles.py",        83, &[cause("chunk_cache_too_small", "cured", TIME)]),
    job("cache_per_variable.py",    72, &[cause("chunk_cache_too_large", "cured", MEMORY)]),
    job("reopen_per_band.py",       82, &[cause("file_reopened", "cured", TIME)]),
    job("gzip_nine.py",             90, &[cause("compression_dominates", "cured", TIME)]),
    job("tiny_record_chunks.py",     0, &[cause("tiny_chunks", "cured", BOTH)]),
    job("pixel_traces.py",           0, &[cause("strided_access", "cured", TIME)]),
    job("one_value_a_call.py",       0, &[cause("many_small_calls", "cured", TIME)]),
    job("leaked_spaces.c",           0, &[cause("leaked_identifiers", "cured", MEMORY)]),
    // Cases written for a rule or a language that the others leave out.
    job("index_list.py",             0, &[cause("costly_selection", "cured", TIME)]).with_twin(),
    job("big_endian.c",              0, &[cause("type_conversion", "cured", TIME)]).with_twin(),
    job("dataset_per_sample.py",     0, &[cause("many_small_objects", "cured", TIME)]).with_twin(),
    job("attribute_per_setting.py",  0, &[cause("many_attributes", "cured", TIME)]).with_twin(),
    job("lookup_per_frame.py",      71, &[cause("dataset_reopened", "cured", TIME)]).with_twin(),
    job("flush_per_block.c",         0, &[cause("frequent_flushes", "cured", TIME)]).with_twin(),
    job("node_per_call.f90",         0, &[cause("many_small_calls", "cured", TIME)]).with_twin(),
    job("slow_writer.c",             0, &[cause("slow_io_rank", "cured", TIME)]).with_twin().on_ranks(4).slow_on(2),
];

const fn job(source: &'static str, codec_percent: u32, causes: &'static [Cause]) -> Job {
    Job { source, codec_percent, causes, ranks: 0, has_healthy_twin: false, slow_rank: None }
}

const fn cause(rule: &'static str, cure: &'static str, stakes: &'static [Stake]) -> Cause {
    Cause { rule, cure: Some(cure), stakes }
}

const fn uncured(rule: &'static str) -> Cause {
    Cause { rule, cure: None, stakes: &[] }
}

impl Job {
    /// One that has nothing to diagnose.
    pub const fn plain(source: &'static str) -> Job {
        job(source, 0, &[])
    }

    pub const fn on_ranks(self, ranks: u32) -> Job {
        Job { ranks, ..self }
    }

    const fn with_twin(self) -> Job {
        Job { has_healthy_twin: true, ..self }
    }

    const fn slow_on(self, rank: u64) -> Job {
        Job { slow_rank: Some(rank), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.source.split_once('.').unwrap().0
    }
}

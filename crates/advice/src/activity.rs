//! What a thread is doing in an event, judged by its name and groups.

use proftune_profile::{Event, group, name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Computation,
    /// With the waiting for other ranks.
    Communication,
    /// Threads at a barrier or lock, and ranks in `MPI_Finalize`.
    Waiting,
    Io,
    Startup,
    /// In OpenMP's runtime, as it forks, joins and shares out work.
    Overhead,
    /// In the outermost timer, TAU's or ours, and so in no routine.
    Unmeasured,
}
use Activity::*;

/// The routine's name in lower case.
pub fn plain_name(event: &Event) -> String {
    name::routine(name::leaf(event.name())).trim_start_matches("[SAMPLE] ").to_lowercase()
}

pub fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// `compute_barrier_height` is none, but OpenMP's regions have the word anywhere.
fn is_wait(whole: &str, routine: &str) -> bool {
    let is_waiting = |word: &str| ["barrier", "wait", "taskwait", "idle"].contains(&word);
    let is_openmp = words(whole).any(|word| ["openmp", "omp", "enter"].contains(&word));
    is_openmp && words(whole).any(is_waiting)
        || words(routine).next_back().is_some_and(is_waiting)
        || words(routine).take(2).eq(["wait", "for"])
}

/// Where MPI's calls have no timers, their time is in the routines that make them.
pub fn is_named_for_communication(event: &Event) -> bool {
    let marks = ["exchange", "halo", "sync", "comm", "communicate", "communication", "allreduce", "send", "recv"];
    let name = plain_name(event);
    // Exchange and correlation are a kernel of quantum chemistry.
    words(&name).any(|word| marks.contains(&word)) && !name.contains("correlation")
}

/// The same holds for I/O.
pub fn is_named_for_io(event: &Event) -> bool {
    let marks = ["io", "ncd", "netcdf", "pnetcdf", "hdf5", "read", "write", "output", "checkpoint", "dump"];
    words(&plain_name(event)).any(|word| marks.contains(&word))
}

fn is_openmp_runtime(whole: &str, routine: &str) -> bool {
    let is_fork = words(whole).any(|word| word == "fork") && words(whole).any(|word| word == "join");
    is_fork || starts_with_any(routine, &["gomp_", "__kmp"])
}

impl Activity {
    pub fn of(event: &Event) -> Self {
        let name = plain_name(event);
        let has_word = |text: &str, words: &[&str]| {
            text.split(|c: char| !c.is_alphanumeric() && c != '/')
                .any(|word| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
        };
        let is_in = |words: &[&str]| event.groups().iter().any(|group| has_word(group, words));
        let has_group = |wanted: &str| event.groups().iter().any(|group| group == wanted);
        let leaf = name::leaf(event.name());
        let whole = name::split_location(leaf).map_or(leaf, |(text, ..)| text).to_lowercase();
        match group::without_profiling_prefix(&name) {
            ".tau application" => Unmeasured,
            _ if has_group(proftune_profile::OVERALL_GROUP) => Unmeasured,
            _ if group::is_startup(&name) || has_group(group::STARTUP) => Startup,
            "mpi_finalize" => Waiting,
            _ if is_in(&["io", "i/o", "posix", "hdf5"]) => Io,
            // The kernel's names, such as `finish_wait`, say nothing of what the program is doing.
            _ if has_group(group::KERNEL) && !has_group(group::MPI) && !has_group(group::WAITING) => Computation,
            // MPI itself may read and write to pass a message.
            _ if group::is_io(&name) && (name.contains("mpi_file") || !has_group(group::MPI)) => Io,
            _ if group::is_communication(&name) || is_in(&["mpi"]) => Communication,
            _ if has_group(group::WAITING) => Waiting,
            _ if is_wait(&whole, &name) => Waiting,
            "pthread_join" | "pthread_mutex_lock" | "omp_set_lock" => Waiting,
            _ if name.starts_with("openmp_sync_region") => Waiting,
            _ if is_openmp_runtime(&whole, &name) => Overhead,
            _ => Computation,
        }
    }

    pub fn name(self) -> &'static str {
        ["computation", "communication", "waiting", "io", "startup", "overhead", "unmeasured"][self as usize]
    }

    pub fn is_work(self) -> bool {
        matches!(self, Computation | Io | Unmeasured)
    }

    pub fn can_wait(self) -> bool {
        matches!(self, Communication | Waiting)
    }
}

/// Opening, making, listing and closing objects: the calls that HDF5's metadata cache serves.
pub fn is_hdf5_metadata(name: &str) -> bool {
    let on_objects = ["h5a", "h5g", "h5l", "h5o", "h5fopen", "h5fcreate", "h5fclose", "h5fflush"];
    starts_with_any(name, &on_objects)
        || starts_with_any(name, &["h5dopen", "h5dcreate", "h5dclose", "h5dget", "h5dset_extent"])
}

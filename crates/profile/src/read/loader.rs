//! One core's share of the reading: it hands each file to its format's reader.

use super::fault::Fault;
use super::folder::{self, Job};
use super::formats::{Format, Reader};
use super::input::Input;
use super::tree::{CallTree, Overlap, Run};
use super::{hpctoolkit, text_threads};
use crate::{Error, Profiler, ThreadId, Trial, TrialBuilder};
use proftune_base::parallel::WorkerProgress;
use std::path::Path;

#[derive(Default)]
pub struct Loader {
    pub builder: TrialBuilder,
    pub text: text_threads::Reader,
    /// The files of one thread. The memory serves each thread in turn.
    files: Vec<Vec<u8>>,
    calls: Run,
    /// A thread that two tables hold.
    overlap: Option<ThreadId>,
}

impl Loader {
    pub fn load(&mut self, job: &Job, watch: &WorkerProgress) -> Result<(), Error> {
        match job {
            Job::File(path) => {
                let input = Input::open(path, watch).map_err(|fault| fault.of(path))?;
                self.load_file(input, path)
            }
            Job::Thread(thread, paths) => {
                self.builder.origin.is_in_taus_format = true;
                self.files.resize_with(paths.len(), Vec::new);
                for (path, bytes) in paths.iter().zip(&mut self.files) {
                    Input::open(path, watch).and_then(|input| input.read_all(bytes)).map_err(|fault| fault.of(path))?;
                }
                self.text.read(*thread, paths.iter().map(|path| path.as_path()).zip(&self.files), &mut self.builder)
            }
        }
    }

    fn load_file(&mut self, input: Input, path: &Path) -> Result<(), Error> {
        let input = input.with_head().map_err(|fault| fault.of(path))?;
        let format = Format::of(input.head()).map_err(|fault| fault.of(path))?;
        self.builder.origin.is_in_taus_format |= matches!(format.reader, Reader::TauText | Reader::TauFile(_));
        let result = match format.reader {
            Reader::TauText => {
                let mut bytes = Vec::new();
                input.read_all(&mut bytes).map_err(|fault| fault.of(path))?;
                let thread = folder::thread_in_name(path).unwrap_or(ThreadId::rank(0));
                return self.text.read(thread, [(path, &bytes)].into_iter(), &mut self.builder);
            }
            Reader::TauFile(read) => read(input, path, &mut self.builder),
            Reader::Table(read) if self.builder.threads.is_empty() => read(input, path, &mut self.builder),
            Reader::Table(read) => {
                let mut table = TrialBuilder::default();
                let result = read(input, path, &mut table);
                self.add_table(table);
                result
            }
            Reader::Calls(profiler, read) => {
                let (mut tree, name) = (CallTree::default(), path.file_name().unwrap_or_default().to_string_lossy());
                let result = read(input, path, &mut tree);
                result.and(self.calls.append(Run::of(profiler, &name, tree)))
            }
            Reader::Refused(_) => Err(Fault::whole(format!("it {}", format.refusal().unwrap_or_default()))),
        };
        result.map_err(|fault| fault.of(path))
    }

    fn add_table(&mut self, table: TrialBuilder) {
        self.overlap = self.overlap.or(table.threads.iter().find(|&id| self.builder.threads.contains(id)).copied());
        self.builder.append(table);
    }

    pub fn is_empty(&self) -> bool {
        self.builder.threads.is_empty() && self.calls.is_empty()
    }

    pub fn append(&mut self, other: Loader) -> Result<(), Fault> {
        self.overlap = self.overlap.or(other.overlap);
        if other.builder.origin.is_in_taus_format {
            self.builder.append(other.builder)
        } else {
            self.add_table(other.builder)
        }
        self.calls.append(other.calls)
    }

    pub fn finish(mut self) -> Result<TrialBuilder, Overlap> {
        self.calls.finish(&mut self.builder)?;
        self.overlap.map_or(Ok(self.builder), |thread| Err(Overlap(thread)))
    }
}

/// The fuzz targets' way in, with no file. Whatever loaded before a fault is kept, as in salvaging.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) -> Trial {
    let (mut loader, watch) = (Loader::default(), WorkerProgress::default());
    // HPCToolkit's two files come one after the other.
    if let Some(at) = memchr::memmem::find(bytes, hpctoolkit::VALUES) {
        let mut tree = CallTree::default();
        hpctoolkit::parse(&bytes[..at], &bytes[at..], &mut tree).ok();
        loader.calls = Run::of(Profiler::HpcToolkit, "", tree);
    } else if let Ok(input) = Input::new(bytes, &watch) {
        loader.load_file(input, Path::new("fuzz")).ok();
    }
    loader.text.flush(&mut loader.builder);
    loader.finish().unwrap_or_default().finish()
}

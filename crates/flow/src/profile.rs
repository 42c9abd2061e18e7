//! The functions of a program, and the merging of runs.

use super::Stale;
use super::error::require;
use super::{Error, FunctionProfile};
use proftune_base::memory;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const NO_COUNTS: &str = "every count is 0: there is no .gcda file or recorded run; run the program first";

/// Where a profile's counts come from. Each source divides a function into blocks in its own way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// A compiler or JIT, through [`FlowProfile::add`].
    #[default]
    Compiler,
    /// A `--coverage` build, which has no paths, histograms or sizes.
    Coverage,
    /// A traced build.
    Traced,
}

impl Source {
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        ["compiler", "coverage", "traced"][self as usize]
    }
}

impl Stale {
    fn new(function: &FunctionProfile, expected_hash: u64) -> Self {
        Stale { name: function.name(), file: function.file.clone(), hash: function.graph.hash(), expected_hash }
    }
}

/// The profiles of a program's functions.
#[derive(Clone, Debug, Default)]
pub struct FlowProfile {
    pub(super) source: Source,
    functions: Vec<FunctionProfile>,
    /// By file and symbol. A header can give several functions both, with different graphs.
    places: FxHashMap<(String, String), Vec<usize>>,
    stale: Vec<Stale>,
    pub(super) warnings: Vec<String>,
    /// The files that it was read from, each with whether merging left out some of its functions.
    pub(super) inputs: Vec<(PathBuf, bool)>,
}

impl FlowProfile {
    pub(super) fn of(source: Source) -> Self {
        FlowProfile { source, ..Default::default() }
    }

    /// What measured it.
    pub fn source(&self) -> Source {
        self.source
    }

    /// In the order added, those that never ran included.
    pub fn functions(&self) -> &[FunctionProfile] {
        &self.functions
    }

    /// The functions that merging left out. They are not stored.
    pub fn stale(&self) -> &[Stale] {
        &self.stale
    }

    /// Why some counts are missing or may be wrong.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The profile to apply to a function whose graph has this hash, if there is one. `file` may be left out.
    ///
    /// It is [`Error::Stale`] if the function was profiled with another graph.
    pub fn find(&self, symbol: &str, file: Option<&str>, hash: u64) -> Result<Option<&FunctionProfile>, Error> {
        let with_symbol = match file {
            Some(file) => self.with_symbol(file, symbol).iter().map(|&place| &self.functions[place]).collect(),
            None => Vec::from_iter(self.functions.iter().filter(|function| function.symbol == symbol)),
        };
        match (with_symbol.iter().find(|function| function.graph.hash() == hash), with_symbol.first()) {
            (None, Some(other)) => Err(Error::Stale(Stale::new(other, hash))),
            (found, _) => Ok(found.copied()),
        }
    }

    /// Adds a run of a function. It is [`Error::Stale`] if that function is here with another hash.
    pub fn add(&mut self, function: FunctionProfile) -> Result<(), Error> {
        self.staleness(&function).map_or(Ok(()), |stale| Err(Error::Stale(stale))).map(|()| self.include(function))
    }

    /// Adds another run. Its functions that are here with another hash are left out, and listed by [`stale`](Self::stale).
    ///
    /// A profile with no counts stands for the code at hand, so what its files no longer have is stale too.
    pub fn merge(&mut self, other: &FlowProfile) -> Result<(), Error> {
        memory::catch(|| self.add_run(other))
    }

    fn add_run(&mut self, other: &FlowProfile) -> Result<(), Error> {
        // All is claimed first, so that a refusal leaves this profile as it was.
        memory::reserve(&mut self.places, other.functions.len());
        memory::reserve(&mut self.functions, other.functions.len());
        memory::claim(other.functions.iter().map(FunctionProfile::bytes).sum());
        if self.functions.is_empty() {
            self.source = other.source;
        }
        require(self.source == other.source || other.functions.is_empty(), || {
            let [own, other] = [self.source, other.source].map(Source::name);
            format!("a {other} profile cannot be merged into a {own} one, because their blocks differ")
        })?;
        let (is_reference, files) = (self.has_no_counts(), self.files());
        let moved = self.moved_files(other, is_reference);
        let judge = |function: &FunctionProfile| {
            let file = moved.get(&*function.file).map_or(function.file.clone(), |&file| file.into());
            let function = FunctionProfile { file, ..function.clone() };
            let is_gone = is_reference
                && files.contains(&*function.file)
                && self.with_symbol(&function.file, &function.symbol).is_empty();
            self.staleness(&function).or(is_gone.then(|| Stale::new(&function, 0))).map_or(Ok(function), Err)
        };
        let stale_before = self.stale.len();
        for verdict in Vec::from_iter(other.functions.iter().map(judge)) {
            match verdict {
                Ok(function) => self.include(function),
                Err(stale) => self.stale.push(stale),
            }
        }
        let has_lost = self.stale.len() > stale_before;
        self.inputs.extend(other.inputs.iter().map(|(path, had_lost)| (path.clone(), *had_lost || has_lost)));
        self.stale.extend_from_slice(&other.stale);
        other.warnings.iter().for_each(|warning| self.warn(warning.clone()));
        self.warn_if_no_counts();
        Ok(())
    }

    pub(super) fn has_no_counts(&self) -> bool {
        self.functions.iter().all(FunctionProfile::has_not_run)
    }

    pub(super) fn warn_if_no_counts(&mut self) {
        self.warnings.retain(|warning| warning != NO_COUNTS);
        self.warnings.extend((self.source != Source::Compiler && self.has_no_counts()).then(|| NO_COUNTS.into()));
    }

    fn files(&self) -> FxHashSet<&str> {
        self.functions.iter().map(|function| &*function.file).collect()
    }

    /// For a build in another folder, each of its files with the one here whose path ends most like it.
    fn moved_files<'a>(&'a self, other: &'a Self, is_reference: bool) -> FxHashMap<&'a str, &'a str> {
        let (own, theirs) = (self.files(), other.files());
        // Two programs that share sources may each have a file of their own by one name.
        if !is_reference && own.intersection(&theirs).any(|file| !file.starts_with("/usr/")) {
            return FxHashMap::default();
        }
        let mut by_name = FxHashMap::<_, Vec<&str>>::default();
        own.difference(&theirs).for_each(|file| by_name.entry(file.rsplit('/').next()).or_default().push(file));
        let twin_of = |&file: &&'a str| {
            let likeness = |twin: &&str| twin.rsplit('/').zip(file.rsplit('/')).take_while(|(a, b)| a == b).count();
            Some((file, by_name.get(&file.rsplit('/').next())?.iter().copied().max_by_key(likeness)?))
        };
        theirs.difference(&own).filter_map(twin_of).collect()
    }

    fn with_symbol(&self, file: &str, symbol: &str) -> &[usize] {
        self.places.get(&(file.into(), symbol.into())).map_or(&[], Vec::as_slice)
    }

    fn staleness(&self, function: &FunctionProfile) -> Option<Stale> {
        let with_symbol = self.with_symbol(&function.file, &function.symbol);
        let hashes = Vec::from_iter(with_symbol.iter().map(|&place| self.functions[place].graph.hash()));
        hashes.first().filter(|_| !hashes.contains(&function.graph.hash())).map(|&hash| Stale::new(function, hash))
    }

    /// Adds a function of the same build, in which nothing is stale. An inline function comes once for each object.
    pub(super) fn include(&mut self, function: FunctionProfile) {
        memory::claim(128 + function.file.len() + function.symbol.len());
        memory::reserve(&mut self.places, 1);
        memory::reserve(&mut self.functions, 1);
        let with_symbol = self.places.entry((function.file.clone(), function.symbol.clone())).or_default();
        let is_same = |known: &FunctionProfile| {
            known.graph.hash() == function.graph.hash()
                && (known.blocks.len(), known.graph.edges()) == (function.blocks.len(), function.graph.edges())
        };
        match with_symbol.iter().find(|&&place| is_same(&self.functions[place])) {
            Some(&place) => self.functions[place].merge(&function),
            None => {
                with_symbol.push(self.functions.len());
                self.functions.push(function);
            }
        }
    }

    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    #[doc(hidden)]
    pub fn total_work(&self) -> f64 {
        self.functions.iter().map(FunctionProfile::total_work).sum()
    }
}

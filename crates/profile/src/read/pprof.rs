//! pprof's profiles, as Go, gperftools' `pprof -proto`, many other samplers and proftune itself write them.

use super::fault::{Fault, text};
use super::input::Input;
use super::table_units::Unit;
use super::tree::{CallTree, Owner, ROOT, Routine, TIME};
use crate::ThreadId;
use crate::pprof::{Label, MARK, Profile, SEPARATOR, THREAD, VERSION};
use proftune_base::memory;
use prost::Message;
use prost::encoding::decode_varint;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::path::Path;

/// A small file can name one location with many inlined lines again and again.
const MOST_FRAMES_A_BYTE: usize = 64;

/// Its number, and its bytes if it has a length.
type Field<'a> = (u64, Option<&'a [u8]>);

/// The top-level fields of a protocol buffer, as far as the head goes. It gives nothing if the head is of none.
pub fn fields(mut head: &[u8]) -> Option<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    while let (Ok(key), Ok(value), true) = (decode_varint(&mut head), decode_varint(&mut head), fields.len() < 64) {
        let Some((body, rest)) = head.split_at_checked(if key & 7 == 2 { value as usize } else { 0 }) else { break };
        fields.push((key >> 3, (key & 7 == 2).then_some(body)));
        head = Some(rest).filter(|_| matches!(key & 7, 0 | 2))?;
    }
    Some(fields)
}

pub fn recognises(head: &[u8]) -> bool {
    let is_sample_type =
        |body: &[u8]| fields(body).is_some_and(|inner| inner.iter().all(|field| matches!(field, (1 | 2, None))));
    let is_known = |&(number, body): &Field| match body {
        Some(body) if number == 1 || number == 11 => body.len() <= 22 && is_sample_type(body),
        Some(_) => matches!(number, 2..=6 | 13),
        None => matches!(number, 7..=10 | 12..=15),
    };
    let is_binary = head.iter().take(4096).any(|&byte| byte < b'\t');
    is_binary && fields(head).is_some_and(|fields| fields.len() >= 3 && fields.iter().all(is_known))
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::whole(format!("the pprof profile is cut short or damaged: {cause}"))
}

struct Strings<'a>(&'a [Vec<u8>]);

impl<'a> Strings<'a> {
    fn get(&self, index: u64) -> Result<Cow<'a, str>, Fault> {
        self.0.get(index as usize).map(|bytes| text(bytes)).ok_or_else(|| damaged("a string is missing"))
    }

    fn owner(&self, labels: &[Label]) -> Result<(Owner, Option<Cow<'a, str>>), Fault> {
        let (mut rank, mut process, mut thread, mut program) = (None, 0, 0, None);
        for label in labels {
            let value = self.get(label.text)?;
            let number = if label.text == 0 { Some(label.number) } else { value.parse().ok() };
            match (&*self.get(label.key)?, number, ThreadId::parse(&value)) {
                (THREAD, _, Some(id)) => return Ok((Owner::Numbered(id), None)),
                ("rank" | "mpi.rank", Some(number), _) => rank = u32::try_from(number).ok(),
                ("pid" | "process_id" | "process id", Some(number), _) => process = number,
                ("tid" | "thread" | "thread_id" | "thread id", Some(number), _) => thread = number,
                ("comm", ..) => program = Some(value),
                _ => {}
            }
        }
        let numbered = |node| Owner::Numbered(ThreadId { node, context: 0, thread: thread as u32 });
        Ok((rank.map_or(Owner::Task { process, thread }, numbered), program))
    }
}

/// Gives whether proftune wrote the profile.
fn read_comments(profile: &Profile, strings: &Strings, tree: &mut CallTree) -> Result<bool, Fault> {
    let first = profile.comments.first().map(|&comment| strings.get(comment)).transpose()?.unwrap_or_default();
    let version = first.strip_prefix(MARK).and_then(|version| version.parse::<u32>().ok());
    if let Some(version) = version.filter(|&version| version > VERSION) {
        return Err(Fault::whole(format!("format {version} needs a newer proftune")));
    }
    for (place, &comment) in profile.comments.iter().enumerate() {
        let comment = strings.get(comment)?;
        let Some((key, value)) = version.and(comment.split_once(SEPARATOR)) else {
            version.is_none().then(|| tree.set(&format!("Comment {}", place + 1), comment));
            continue;
        };
        let thread = key.strip_prefix(THREAD).and_then(|id| ThreadId::parse(id.trim()));
        let (own_key, own_value) = value.split_once(SEPARATOR).unwrap_or_default();
        match thread {
            Some(thread) => tree.thread(Owner::Numbered(thread)).set(own_key, own_value),
            None => tree.set(key, value),
        }
    }
    Ok(version.is_some())
}

/// Each location's routines, from the outermost.
fn locations(profile: &Profile, strings: &Strings, tree: &mut CallTree) -> Result<FxHashMap<u64, Vec<u32>>, Fault> {
    let modules = FxHashMap::from_iter(profile.mappings.iter().map(|mapping| (mapping.id, mapping.file)));
    let functions = FxHashMap::from_iter(profile.functions.iter().map(|function| (function.id, function)));
    let (mut locations, mut known) = (FxHashMap::default(), FxHashMap::default());
    for location in &profile.locations {
        let (module, mut routines) = (modules.get(&location.mapping).copied().unwrap_or(0), Vec::new());
        for line in location.lines.iter().rev() {
            let function = functions.get(&line.function).ok_or_else(|| damaged("a function is missing"))?;
            if let std::collections::hash_map::Entry::Vacant(entry) = known.entry((function.id, module)) {
                let routine = Routine::named(&strings.get(function.name)?).in_module(&strings.get(module)?);
                entry.insert(tree.routine(routine.at(&strings.get(function.file)?, function.start_line as u32)));
            }
            routines.push(known[&(function.id, module)]);
        }
        if routines.is_empty() {
            routines.push(tree.routine(Routine::unnamed_in(&strings.get(module)?)));
        }
        locations.insert(location.id, routines);
    }
    Ok(locations)
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let bytes = input.whole()?;
    memory::claim(24 * bytes.len());
    let profile = Profile::decode(&bytes[..]).map_err(damaged)?;
    let strings = Strings(&profile.strings);
    let (is_own, mut metrics) = (read_comments(&profile, &strings, tree)?, Vec::new());
    let mut has_clock = is_own;
    for sample_type in &profile.sample_types {
        let (name, unit) = (strings.get(sample_type.name)?, strings.get(sample_type.unit)?);
        let is_time = matches!(Unit::parse(&unit), Unit::Time(_));
        let is_clock = is_time && !std::mem::replace(&mut has_clock, true);
        metrics.push(match is_own {
            true => (tree.metric(&name)?, Unit::parse(&unit).scale()),
            false => tree.metric_in(if is_clock { TIME } else { &name }, &unit)?,
        });
    }
    if profile.duration_nanoseconds > 0 {
        tree.set(super::perf::WALL_SECONDS, profile.duration_nanoseconds as f64 / 1e9);
    }
    let (locations, mut frames_left) = (locations(&profile, &strings, tree)?, MOST_FRAMES_A_BYTE * bytes.len());
    for sample in &profile.samples {
        if sample.values.len() != metrics.len() {
            return Err(damaged("a sample has the wrong number of values"));
        }
        let ((owner, program), mut node) = (strings.owner(&sample.labels)?, ROOT);
        program.into_iter().for_each(|program| tree.thread(owner).program = program.into());
        for id in sample.locations.iter().rev() {
            let routines = locations.get(id).ok_or_else(|| damaged("a location is missing"))?;
            frames_left = frames_left.checked_sub(routines.len()).ok_or_else(|| damaged("its stacks have no end"))?;
            node = routines.iter().fold(node, |caller, &routine| tree.call(caller, routine));
        }
        for (&(metric, scale), &value) in metrics.iter().zip(&sample.values).filter(|&(_, &value)| value != 0) {
            tree.add(owner, node, metric, value as f64 * scale);
        }
    }
    Ok(())
}

//! Keeps what is written nearly as small as zlib would make it.
//!
//! At the same level libdeflate's output is usually a little smaller, but on some data it is up to twice as large. So
//! a sample is given to both whenever a chunk compresses unlike those before it, and again now and then. All this is
//! decided on the calling thread and in HDF5's order, so the number of threads makes no difference to a file.

use crate::codec::{Codec, Encoder, Zlib};
use crate::shuffle::shuffle;
use crate::{Buffer, Recipe};
use rustc_hash::FxHashMap;

/// A larger chunk is judged by strips that add up to this size.
const LARGEST_WHOLE: usize = 256 << 10;
const STRIPS: usize = 8;
/// How much larger than zlib's the output may be: over all audits, and in any one.
const MOST_GROWTH: f64 = 1.048;
const MOST_GROWTH_ONCE: f64 = 1.06;
/// What one kind of data saves must not excuse much in another, which may be in another file.
const LEAST_COUNTED: f64 = 1.04;
/// Strips can hide this much growth.
const ERROR_OF_STRIPS: f64 = 1.012;
/// Chunks count as alike while their ratio of compression is within this factor.
const RATIO_STEP: f64 = 1.15;
/// The bytes between two audits, in the bytes that one looks at. They grow fourfold from the first to the second.
const INTERVALS: [usize; 2] = [32, 512];
/// Each change of encoder wastes what was encoded ahead. So a faster one comes back only after this many chunks in a
/// row that it would have served with no more than this growth.
const PATIENCE: u32 = 8;
const SAFE_GROWTH: f64 = 1.02;

/// A recipe, and the logarithm of a chunk's length.
type Class = (Recipe, u32);

#[derive(Default)]
struct Choice {
    encoder: Encoder,
    needless: u32,
    /// For each fast encoder: the sum of the growths that were accepted, and their number.
    accepted: [[f64; 2]; 2],
}

#[derive(Default)]
struct Verdict {
    /// The fastest that is good enough, and its growth.
    encoder: Encoder,
    growth: f64,
    bytes_left: usize,
    interval: usize,
}

#[derive(Default)]
pub struct Auditor {
    choices: FxHashMap<Class, Choice>,
    /// By the encoder that was used, and the ratio that it reached.
    verdicts: FxHashMap<(Class, u8, i32), Verdict>,
}

fn class_of(recipe: Recipe, length: usize) -> Class {
    (recipe, length.max(1).ilog2())
}

impl Choice {
    /// The fastest encoder that is good enough for these parts together.
    fn judge<'a>(
        &mut self,
        recipe: Recipe,
        parts: impl Iterator<Item = &'a [u8]> + Clone,
        error: f64,
        zlib: Zlib,
        codec: &mut Codec,
    ) -> Option<(Encoder, f64)> {
        let mut size = |encoder| {
            let size_of = |part: &[u8]| {
                Some(codec.encode(recipe, encoder, part, Buffer::with_room(recipe.room_to_encode(part.len()))?)?.len()
                    as f64)
            };
            parts.clone().map(size_of).sum::<Option<f64>>()
        };
        let usual = size(Encoder::Zlib(zlib))?;
        [Encoder::SameLevel, Encoder::NextLevel].into_iter().zip(&mut self.accepted).find_map(|(fast, [sum, count])| {
            let growth = error * size(fast)? / usual;
            (growth <= MOST_GROWTH_ONCE && *sum + growth <= MOST_GROWTH * (*count + 1.0)).then(|| {
                (*sum, *count) = (*sum + growth.max(LEAST_COUNTED), *count + 1.0);
                (fast, growth)
            })
        })
    }

    /// Strips are taken after the shuffle, and encoded apart. Joined, they would change more often than the chunk does.
    fn audit(&mut self, recipe: Recipe, chunk: &[u8], zlib: Zlib, codec: &mut Codec) -> Option<(Encoder, f64)> {
        if chunk.len() <= LARGEST_WHOLE {
            return self.judge(recipe, [chunk].into_iter(), 1.0, zlib, codec);
        }
        let mut shuffled = Buffer::with_room(chunk.len())?;
        shuffle(chunk, recipe.element_size, &mut shuffled)?;
        let strips =
            shuffled.chunks(chunk.len().div_ceil(STRIPS)).filter_map(|part| part.get(..LARGEST_WHOLE / STRIPS));
        self.judge(Recipe::deflate(recipe.deflate_level?), strips, ERROR_OF_STRIPS, zlib, codec)
    }
}

impl Auditor {
    pub fn encoder_for(&self, recipe: Recipe, length: usize) -> Encoder {
        self.choices.get(&class_of(recipe, length)).map(|choice| choice.encoder).unwrap_or_default()
    }

    /// Takes what the chosen encoder made of a chunk. It gives another encoder if the chunk has to be done again.
    pub fn review(
        &mut self,
        recipe: Recipe,
        chunk: &[u8],
        encoded: usize,
        zlib: Zlib,
        codec: &mut Codec,
    ) -> Option<Encoder> {
        let class = class_of(recipe, chunk.len());
        let choice = self.choices.entry(class).or_default();
        let ratio = (chunk.len() as f64 / encoded.max(1) as f64).log(RATIO_STEP) as i32;
        let verdict = self.verdicts.entry((class, choice.encoder.rank(), ratio)).or_default();
        if verdict.bytes_left == 0 {
            (verdict.encoder, verdict.growth) =
                choice.audit(recipe, chunk, zlib, codec).unwrap_or((Encoder::Zlib(zlib), 1.0));
            verdict.interval = (4 * verdict.interval).clamp(INTERVALS[0], INTERVALS[1]);
            verdict.bytes_left = verdict.interval * chunk.len().min(LARGEST_WHOLE);
        }
        verdict.bytes_left = verdict.bytes_left.saturating_sub(chunk.len());
        let is_too_large = verdict.encoder.rank() > choice.encoder.rank();
        let is_needless = verdict.encoder.rank() < choice.encoder.rank() && verdict.growth <= SAFE_GROWTH;
        choice.needless = if is_needless { choice.needless + 1 } else { 0 };
        if is_too_large || choice.needless >= PATIENCE {
            (choice.encoder, choice.needless) = (verdict.encoder, 0);
        }
        is_too_large.then_some(verdict.encoder)
    }
}

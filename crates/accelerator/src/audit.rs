//! Keeps what is written nearly as small as zlib would make it.
//!
//! At the same level libdeflate's output is usually a little smaller, but on some data it is up to twice as large. So
//! zlib gets a chunk too, or strips of it, whenever one compresses unlike those before it, and again now and then. This
//! is decided on the calling thread and in HDF5's order, so the number of threads makes no difference to a file.

use crate::codec::{Codec, Encoder, Zlib};
use crate::shuffle::shuffle;
use crate::{Buffer, Recipe};
use rustc_hash::FxHashMap;

const STRIPS: usize = 8;
/// A larger chunk is judged by strips that add up to this size, unless they are unlike it as a whole.
const SAMPLE: usize = 256 << 10;
/// Past this ratio of compression the encoders differ mostly in distant matches, which only a far larger sample shows.
const SPARSE_RATIO: usize = 6;
const LARGE_SAMPLE: usize = 4 << 20;
/// How much larger than zlib's the output may be: over all audits, and in any one.
const MOST_GROWTH: f64 = 1.048;
const MOST_GROWTH_ONCE: f64 = 1.06;
/// What one kind of data saves must not excuse much in another, which may be in another file.
const LEAST_COUNTED: f64 = 1.04;
/// Strips can hide this much growth.
const ERROR_OF_STRIPS: f64 = 1.012;
/// Data counts as alike while its ratio of compression is within this factor.
const RATIO_STEP: f64 = 1.15;
/// The bytes between two audits of like chunks, in the bytes that one looks at. They grow from the first to the second.
const INTERVALS: [usize; 2] = [32, 512];
/// Each change of encoder wastes what was encoded ahead. So zlib, once chosen, gives way only after this many chunks,
/// and to an encoder with no more than this growth.
const PATIENCE: u32 = 32;
const SAFE_GROWTH: f64 = 1.02;
/// An audited chunk takes longer than with zlib alone. Past this debt, a new class starts with zlib.
const MOST_DEBT: isize = 512 << 10;

/// A recipe, and the logarithm of a chunk's length.
type Class = (Recipe, u32);

#[derive(Default)]
struct Choice {
    encoder: Encoder,
    /// The chunks since zlib was last questioned.
    unquestioned: u32,
    /// The sum of the growths that the encoder was allowed, and their number.
    allowed: [f64; 2],
    /// By the ratio that the encoder reaches: the bytes until the next audit, and the interval that they began as.
    trusted: FxHashMap<i32, [usize; 2]>,
}

#[derive(Default)]
pub struct Auditor {
    choices: FxHashMap<Class, Choice>,
    /// The bytes that were audited, less a third of those that a fast encoder served without an audit.
    debt: isize,
}

/// A chunk, and the size that some encoder has given it.
struct Trial<'a> {
    recipe: Recipe,
    chunk: &'a [u8],
    known: (Encoder, usize),
    codec: &'a mut Codec,
    /// The shuffled chunk and the length of each strip, unless it is judged whole.
    strips: Option<(Buffer, usize)>,
    /// The last encoding of the whole chunk.
    output: Option<Buffer>,
}

fn class_of(recipe: Recipe, length: usize) -> Class {
    (recipe, length.max(1).ilog2())
}

impl<'a> Trial<'a> {
    fn new(recipe: Recipe, chunk: &'a [u8], known: (Encoder, usize), codec: &'a mut Codec) -> Option<Self> {
        let mut trial = Trial { recipe, chunk, known, codec, strips: None, output: None };
        let is_sparse = chunk.len() / SPARSE_RATIO > known.1;
        for sample in [SAMPLE, LARGE_SAMPLE].into_iter().skip(is_sparse.into()) {
            if chunk.len() <= sample {
                trial.strips = None;
                break;
            }
            let mut shuffled = Buffer::with_room(chunk.len())?;
            shuffle(chunk, recipe.element_size, &mut shuffled)?;
            trial.strips = Some((shuffled, sample / STRIPS));
            if (1.0 / RATIO_STEP..RATIO_STEP).contains(&(trial.size(known.0)? / known.1 as f64)) {
                break;
            }
        }
        Some(trial)
    }

    /// For the whole chunk. Strips are encoded apart, as joined they would change more often than the chunk does.
    fn size(&mut self, encoder: Encoder) -> Option<f64> {
        let Some((shuffled, length)) = &self.strips else {
            if encoder.rank() == self.known.0.rank() {
                return Some(self.known.1 as f64);
            }
            return Some(self.output.insert(self.codec.encode(self.recipe, encoder, self.chunk)?).len() as f64);
        };
        let (plain, step) = (Recipe::deflate(self.recipe.deflate_level?), shuffled.len() / STRIPS);
        // Each lies further into its eighth, so that they do not all meet the edges of images.
        let strips =
            (0..STRIPS).map(|place| shuffled.get(place * step + place * (step - length) / STRIPS..)?.get(..*length));
        let sum = strips.map(|strip| Some(self.codec.encode(plain, encoder, strip?)?.len())).sum::<Option<usize>>()?;
        Some(sum as f64 * step as f64 / *length as f64)
    }

    fn growth(&mut self, encoder: Encoder, by_zlib: f64) -> Option<f64> {
        Some(self.size(encoder)? / by_zlib * if self.strips.is_some() { ERROR_OF_STRIPS } else { 1.0 })
    }

    /// Of those after the first `skipped`.
    fn safe_encoder(&mut self, skipped: usize, most_growth: f64, by_zlib: f64) -> Option<Encoder> {
        let count = if self.recipe.deflate_level == Some(9) { 1 } else { 2 };
        let mut fast = [Encoder::SameLevel, Encoder::NextLevel].into_iter().take(count).skip(skipped);
        fast.find(|&fast| self.growth(fast, by_zlib).is_some_and(|growth| growth <= most_growth))
    }
}

impl Choice {
    fn allows(&mut self, growth: f64) -> bool {
        let [sum, count] = self.allowed;
        let is_allowed = growth <= MOST_GROWTH_ONCE && sum + growth <= MOST_GROWTH * (count + 1.0);
        is_allowed.then(|| self.allowed = [sum + growth.max(LEAST_COUNTED), count + 1.0]).is_some()
    }

    fn review_zlib(&mut self, recipe: Recipe, chunk: &[u8], encoded: usize, codec: &mut Codec) -> Option<()> {
        self.unquestioned = (self.unquestioned + 1) % PATIENCE;
        let mut trial =
            (self.unquestioned == 0).then(|| Trial::new(recipe, chunk, (self.encoder, encoded), codec))??;
        let by_zlib = trial.size(self.encoder)?;
        *self = Choice { encoder: trial.safe_encoder(0, SAFE_GROWTH, by_zlib)?, ..Choice::default() };
        Some(())
    }

    fn audit(&mut self, mut trial: Trial, ratio: i32, zlib: Encoder, encoded: Buffer) -> Option<Buffer> {
        let (by_zlib, usual) = (trial.size(zlib)?, trial.output.take());
        if self.allows(trial.growth(self.encoder, by_zlib)?) {
            let [left, interval] = self.trusted.entry(ratio).or_default();
            *interval = (4 * *interval).clamp(INTERVALS[0], INTERVALS[1]);
            *left = *interval * trial.strips.map_or(trial.chunk.len(), |(_, length)| STRIPS * length);
            return Some(encoded);
        }
        let encoder = trial.safe_encoder(usize::from(self.encoder.rank()) + 1, MOST_GROWTH, by_zlib).unwrap_or(zlib);
        *self = Choice { encoder, ..Choice::default() };
        usual.or_else(|| trial.codec.encode(trial.recipe, encoder, trial.chunk))
    }
}

impl Auditor {
    pub fn encoder_for(&self, recipe: Recipe, length: usize, zlib: Zlib) -> Encoder {
        let encoder = if self.debt > MOST_DEBT { Encoder::Zlib(zlib) } else { Encoder::SameLevel };
        self.choices.get(&class_of(recipe, length)).map_or(encoder, |choice| choice.encoder)
    }

    /// Takes what the chosen encoder made of a chunk, and gives that or something smaller.
    pub fn review(
        &mut self,
        recipe: Recipe,
        chunk: &[u8],
        encoded: Buffer,
        zlib: Zlib,
        codec: &mut Codec,
    ) -> Option<Buffer> {
        let encoder = self.encoder_for(recipe, chunk.len(), zlib);
        let choice = self
            .choices
            .entry(class_of(recipe, chunk.len()))
            .or_insert_with(|| Choice { encoder, ..Choice::default() });
        if let Encoder::Zlib(_) = encoder {
            choice.review_zlib(recipe, chunk, encoded.len(), codec);
            return Some(encoded);
        }
        let ratio = (chunk.len() as f64 / encoded.len().max(1) as f64).log(RATIO_STEP) as i32;
        if let Some([left @ 1..=usize::MAX, _]) = choice.trusted.get_mut(&ratio) {
            *left = left.saturating_sub(chunk.len());
            self.debt -= chunk.len() as isize / 3;
            return Some(encoded);
        }
        self.debt += chunk.len().min(SAMPLE) as isize;
        choice.audit(Trial::new(recipe, chunk, (encoder, encoded.len()), codec)?, ratio, Encoder::Zlib(zlib), encoded)
    }
}

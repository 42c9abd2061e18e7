//! The codecs against the system's zlib and plain loops, and the whole engine against a file in memory.

#![allow(clippy::indexing_slicing)]

use super::*;
use std::cell::Cell;

fn zlib_function<F: Copy>(name: &std::ffi::CStr) -> F {
    // SAFETY: the callers give the function's type.
    unsafe {
        let address = libc::dlsym(libc::dlopen(c"libz.so.1".as_ptr(), libc::RTLD_NOW), name.as_ptr());
        assert!(!address.is_null());
        std::mem::transmute_copy(&address)
    }
}

fn compressed(bytes: &[u8], level: u32) -> Vec<u8> {
    let (mut out, mut length) = (vec![0; 2 * bytes.len() + 64], 2 * bytes.len() + 64);
    let compress: Zlib = zlib_function(c"compress2");
    assert_eq!(unsafe { compress(out.as_mut_ptr(), &mut length, bytes.as_ptr(), bytes.len(), level as i32) }, 0);
    out[..length].into()
}

fn uncompressed(bytes: &[u8], mut length: usize) -> Option<Vec<u8>> {
    let uncompress: unsafe extern "C" fn(*mut u8, &mut usize, *const u8, usize) -> i32 = zlib_function(c"uncompress");
    let mut out = vec![0; length];
    (unsafe { uncompress(out.as_mut_ptr(), &mut length, bytes.as_ptr(), bytes.len()) } == 0)
        .then(|| out[..length].into())
}

fn shuffled(bytes: &[u8], size: usize) -> Vec<u8> {
    let count = bytes.len() / size;
    let planes = (0..size).flat_map(|byte| (0..count).map(move |element| bytes[element * size + byte]));
    planes.chain(bytes[count * size..].iter().copied()).collect()
}

fn engine(threads: usize, cache_bytes: usize) -> Accelerator {
    let options =
        Acceleration { fast_codecs: true, threads: Some(threads), read_ahead: true, cache_bytes: Some(cache_bytes) };
    let mut engine = Accelerator::new(options, Neighbours { ranks: 1, census: None });
    engine.use_zlib(zlib_function(c"compress2"));
    engine
}

#[test]
fn shuffle_equals_a_plain_loop_for_every_size_and_remainder() {
    let mut random = fastrand::Rng::with_seed(1);
    for (size, _) in (2..40).flat_map(|size| (0..6).map(move |round| (size, round))) {
        let bytes = Vec::from_iter((0..random.usize(0..9000)).map(|_| random.u8(..)));
        let (recipe, mut codec) =
            (Recipe { element_size: size, deflate_level: None, ..Recipe::INFLATE }, Codec::default());
        let room = || Buffer::with_room(bytes.len()).unwrap();
        assert_eq!(*codec.encode(recipe, Encoder::default(), &bytes).unwrap(), shuffled(&bytes, size));
        assert_eq!(*codec.decode(recipe, &shuffled(&bytes, size), bytes.len(), room()).unwrap(), bytes);
    }
}

#[test]
fn the_checksum_equals_fletchers_own_sums() {
    for (length, byte) in [(1, 7), (2, 255), (255, 255), (257, 1), (131_070, 255), (100_001, 200), (64, 0)] {
        let bytes = Vec::from_iter((0..length).map(|place| if place % 5 == 4 { byte / 2 } else { byte }));
        let (mut low, mut high) = (0u32, 0u32);
        let fold = |sum: u32| (sum & 0xffff) + (sum >> 16);
        for pair in bytes.chunks(2) {
            low = fold(low + (u32::from(pair[0]) << 8) + pair.get(1).map_or(0, |&second| u32::from(second)));
            high = fold(high + low);
        }
        assert_eq!(checksum::of(&bytes), (high << 16 | low).to_le_bytes(), "{length}");
    }
}

#[test]
fn a_damaged_stream_is_decoded_only_as_zlib_would_decode_it() {
    let (mut random, mut codec) = (fastrand::Rng::with_seed(2), Codec::default());
    let chunk = Vec::from_iter((0..3000).map(|place| (place / 50) as u8 ^ random.u8(..4)));
    let sound = compressed(&chunk, 6);
    for _ in 0..3000 {
        let mut bytes = sound[..sound.len() - usize::from(random.u8(..8) == 0) * random.usize(..9)].to_vec();
        let end = if random.bool() { 60 } else { bytes.len() };
        let place = random.usize(..end);
        bytes[place] ^= 1 << random.u8(..8);
        let decoded = codec.decode(Recipe::INFLATE, &bytes, chunk.len(), Buffer::with_room(chunk.len()).unwrap());
        assert!(decoded.is_none_or(|decoded| Some(decoded.to_vec()) == uncompressed(&bytes, chunk.len())), "{place}");
    }
}

/// On each of the first five, libdeflate alone is from 7 to 120% larger than zlib at some level.
#[test]
fn output_is_at_most_five_percent_larger_than_zlibs() {
    let mut random = fastrand::Rng::with_seed(3);
    type Value = fn(u32, u32) -> [u8; 4];
    let kinds: [(&str, Value); 8] = [
        ("count", |place, _| place.to_le_bytes()),
        ("steps", |place, _| (7 * place).to_le_bytes()),
        ("real count", |place, _| (place as f32).to_le_bytes()),
        ("rare", |_, noise| u32::from(noise % 100 == 0).to_le_bytes()),
        ("small", |_, noise| (noise % 1000).to_le_bytes()),
        ("labels in a border", |place, _| {
            (place / 256 / 23 * 7 + place % 256 / 19).wrapping_mul(u32::from(place % (1 << 14) > 9000)).to_le_bytes()
        }),
        ("rounded", |_, noise| (280.0 + (noise % 400) as f32 / 100.0).to_le_bytes()),
        ("zeros", |_, _| [0; 4]),
    ];
    for (name, value) in kinds {
        let bytes = Vec::from_iter((0..1 << 17).flat_map(|place| value(place, random.u32(..))));
        for (level, length, size) in [
            (1, 1 << 19, 1),
            (1, 1 << 16, 4),
            (1, 4096, 1),
            (4, 1 << 16, 1),
            (4, 1 << 19, 4),
            (6, 1 << 19, 1),
            (9, 1 << 15, 4),
        ] {
            let (recipe, mut engine) = (Recipe { element_size: size, ..Recipe::deflate(level) }, engine(1, 0));
            // The smallest HDF5 file has more than this besides its chunks.
            let (mut own, mut usual) = (1000, 1000);
            for chunk in bytes.chunks(length).take(4) {
                let (encoded, _) = engine.encode(recipe, chunk).unwrap();
                assert_eq!(uncompressed(&encoded, length).unwrap(), shuffled(chunk, size));
                (own, usual) = (own + encoded.len(), usual + compressed(&shuffled(chunk, size), level).len());
            }
            assert!(
                own as f64 <= 1.05 * usual as f64,
                "{name}, level {level}, {length} bytes by {size}: {own} for {usual}"
            );
        }
    }
}

const CHUNK: usize = 16 << 10;

/// One dimension of chunks, read one a call.
struct File {
    grid: Grid,
    stored: Vec<Vec<u8>>,
    chunk: Cell<u64>,
    call: Cell<u64>,
}

fn values(chunk: u64, version: u8) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(chunk);
    (0..CHUNK).map(|_| random.u8(..16) + version).collect()
}

impl File {
    fn new(chunks: u64) -> File {
        let stored = (0..chunks).map(|chunk| compressed(&values(chunk, 0), 1)).collect();
        File { grid: Grid { axes: vec![[1, chunks]], chunk_bytes: CHUNK }, stored, chunk: 0.into(), call: 0.into() }
    }

    fn fetch(&self, engine: &mut Accelerator, chunk: u64) -> (Vec<u8>, Source) {
        self.chunk.set(chunk);
        self.call.set(self.call.get() + 1);
        let (place, bytes) = (self.locate(chunk).unwrap(), &self.stored[chunk as usize]);
        let stored = Stored { filters: 1, recipe: Some(Recipe::INFLATE), place, bytes, decoded_length: CHUNK };
        engine.decode(stored, Some(self)).ok().map(|(decoded, source)| (decoded.to_vec(), source)).unwrap()
    }

    fn count(&self, engine: &mut Accelerator, chunks: impl Iterator<Item = u64>, wanted: Source) -> usize {
        chunks.filter(|&chunk| self.fetch(engine, chunk).1 == wanted).count()
    }
}

impl Reading for File {
    fn dataset_and_call(&self) -> [u64; 2] {
        [1, self.call.get()]
    }

    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn chunk(&self) -> u64 {
        self.chunk.get()
    }

    fn selection(&self) -> Option<&Selection> {
        None
    }

    fn locate(&self, chunk: u64) -> Option<Place> {
        Some(Place { address: chunk, length: self.stored.get(chunk as usize)?.len(), mask: 0 })
    }

    fn read(&self, place: Place) -> Option<Buffer> {
        Buffer::copy_of(&self.stored[place.address as usize])
    }
}

#[test]
fn a_regular_walk_is_read_ahead_and_a_random_one_is_not() {
    let (file, mut random) = (File::new(120), fastrand::Rng::with_seed(4));
    let column_by_column = (0..10).flat_map(|column| (0..12).map(move |row| 10 * row + column));
    assert!(file.count(&mut engine(2, 0), 0..120, Source::Threads) >= 115);
    assert!(file.count(&mut engine(2, 0), (0..120).rev().step_by(3), Source::Threads) >= 35);
    assert!(file.count(&mut engine(2, 0), column_by_column, Source::Threads) >= 90);
    assert!(file.count(&mut engine(2, 0), (0..120).map(|_| random.u64(..120)), Source::Threads) <= 2);
    assert_eq!(file.count(&mut engine(1, 0), 0..120, Source::Threads), 0);
}

#[test]
fn a_loop_over_more_than_the_cache_holds_keeps_a_part() {
    let (file, mut engine) = (File::new(60), engine(1, 41 * CHUNK));
    let hits = [(); 4].map(|()| file.count(&mut engine, 0..60, Source::Cache));
    assert_eq!((hits[0], hits[1], hits[3]), (0, 0, 40));
}

#[test]
fn neither_the_cache_nor_reading_ahead_serves_bytes_that_have_changed() {
    let (mut file, mut engine) = (File::new(40), engine(3, 100 * CHUNK));
    (0..3).for_each(|_| _ = file.count(&mut engine, 0..20, Source::Cache));
    // Stored without compression, every version has one length, and so one place.
    for version in 1..5 {
        file.stored = (0..40).map(|chunk| compressed(&values(chunk, version), 0)).collect();
        for chunk in (0..3).flat_map(|_| 0..u64::from(version) * 9) {
            assert_eq!(file.fetch(&mut engine, chunk).0, values(chunk, version));
        }
    }
}

//! The filters that a dataset could have in place of its own. A checksum always stays.

use proftune_wire::calls::{DEFLATE, FLETCHER32, Filter, SHUFFLE};

/// Plugins that decode fast and lose nothing: the number, the name, the parameters, and whether to shuffle first.
#[rustfmt::skip]
pub const FAST_PLUGINS: [(u64, &str, &[u64], bool); 5] = [
    (32000, "lzf",        &[],                    true),
    (32001, "blosc",      &[0, 0, 0, 0, 5, 1, 1], false),
    (32004, "lz4",        &[0],                   true),
    (32008, "bitshuffle", &[0, 2],                false),
    (32015, "zstd",       &[3],                   true),
];
/// These can lose more each time that they encode: scale-offset, ZFP, B3D, SZ, JPEG, BitGroom, Granular BitRound, SZ3
/// and SPERR. Samples may not show it. The values that they decode to are kept exactly, without them.
const LOSSY: [u64; 9] = [6, 32013, 32016, 32017, 32019, 32022, 32023, 32024, 32028];
/// Deflate's fastest level, and the one past which it gains little.
const LEVELS: [u64; 2] = [1, 6];

fn filter(number: u64, name: &str, parameters: &[u64]) -> Filter {
    Filter { number, name: name.into(), parameters: parameters.into() }
}

/// Its own lossless ones come first. `allowed` has the numbers of the compressors that may be brought in.
pub fn pipelines(own: &[Filter], element_size: u64, allowed: &[u64]) -> Vec<Vec<Filter>> {
    let own_filter = |number| own.iter().find(|filter| filter.number == number).cloned();
    let shuffle = (element_size > 1).then(|| own_filter(SHUFFLE).unwrap_or(filter(SHUFFLE, "shuffle", &[])));
    let levels =
        LEVELS.map(|level| filter(DEFLATE, "deflate", &[level])).into_iter().filter(|_| allowed.contains(&DEFLATE));
    let deflating =
        own_filter(DEFLATE).into_iter().chain(levels).flat_map(|deflate| [(false, deflate.clone()), (true, deflate)]);
    let plugins =
        FAST_PLUGINS.into_iter().filter(|(number, ..)| allowed.contains(number) && own_filter(*number).is_none());
    let plugins = plugins.map(|(number, name, parameters, shuffles)| (shuffles, filter(number, name, parameters)));
    let compressing = deflating
        .chain(plugins)
        .map(|(shuffles, last)| Vec::from_iter(shuffle.clone().filter(|_| shuffles).into_iter().chain([last])));
    let mut all = vec![Vec::from_iter(own.iter().filter(|filter| !LOSSY.contains(&filter.number)).cloned())];
    for mut pipeline in [Vec::new()].into_iter().chain(compressing) {
        let is_first = own.first().is_some_and(|first| first.number == FLETCHER32);
        pipeline.splice(if is_first { 0..0 } else { pipeline.len()..pipeline.len() }, own_filter(FLETCHER32));
        if !all.contains(&pipeline) {
            all.push(pipeline);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_keeps_its_place_and_no_other_compressor_comes_unasked() {
        let own = [filter(32000, "lzf", &[4, 261, 64]), filter(FLETCHER32, "fletcher32", &[])];
        let numbers = |allowed: &[u64]| {
            let numbers_in = |pipeline: Vec<Filter>| Vec::from_iter(pipeline.iter().map(|filter| filter.number));
            Vec::from_iter(pipelines(&own, 4, allowed).into_iter().map(numbers_in))
        };
        assert_eq!(numbers(&[]), [vec![32000, 3], vec![3]]);
        assert_eq!(numbers(&[32015]), [vec![32000, 3], vec![3], vec![2, 32015, 3]]);
    }
}

//! Packed profiles, put together here byte by byte.

use super::*;
use crate::common::assert_has;
use proftune::profile::ValueType::*;

fn integers(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn reals(numbers: &[f64]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn one_string(bytes: &[u8]) -> Vec<u8> {
    [&integers(&[1])[..], &(bytes.len() as u16).to_be_bytes(), bytes].concat()
}

/// Version 1, with `threads` declared and two present.
fn packed(threads: i32) -> Vec<u8> {
    let thread = |node| {
        [
            integers(&[node, 0, 0, 1, 0]),
            reals(&[2.0, 0.0, 3.0, 4.0]),
            integers(&[1, 0, 2]),
            reals(&[4.0, 8.0, 6.0, 80.0]),
        ]
        .concat()
    };
    // A NUL and U+1F600, in Java's modified UTF-8.
    let name = b"f\xc0\x80\xed\xa0\xbd\xed\xb8\x80";
    let names = [one_string(b"TIME"), one_string(b"MPI"), one_string(name), integers(&[1, 0]), one_string(b"size")];
    [b"\0P\0P\0K".into(), integers(&[1, 1, 4, 77]), names.concat(), integers(&[threads]), thread(3), thread(1)].concat()
}

#[test]
fn it_loads_zipped_or_not() {
    let trial = load(gzip(packed(2))).unwrap();
    assert_eq!((trial.events()[0].name(), &trial.events()[0].groups()[0][..]), ("f\0\u{1f600}", "MPI"));
    assert_eq!(
        [Calls, Exclusive, Inclusive].map(|of| trial.value(1, "f\0\u{1f600}", "TIME", of)),
        [2.0, 3.0, 4.0].map(Some)
    );
    assert_eq!([UserEventMin, UserEventMax].map(|of| trial.value(0, "size", "", of)), [4.0, 8.0].map(Some));
    assert_same(&load(packed(2)).unwrap(), &trial, "gunzipped");
}

#[test]
fn damage_is_refused_and_whole_threads_are_salvaged() {
    for bytes in [packed(2), gzip(packed(2))] {
        (2..bytes.len()).for_each(|length| assert_has(&refusal(&bytes[..length]), &["input: ", "cut short"]));
    }
    let folder = folder_with(&[("run.ppk", gzip(packed(i32::MAX)))]);
    assert_has(
        &try_open(folder.path(""), false).unwrap_err().to_string(),
        &["run.ppk: ", "cut short", "the option `salvage`"],
    );
    assert_eq!(try_open(folder.path(""), true).unwrap().threads().len(), 2);
    assert_has(&refusal(packed(-1)), &["damaged: a count is -1"]);
    assert_has(&refusal([b"\0P\0P\0K".into(), integers(&[3, 3])].concat()), &["version 3"]);
    let mut wrong_checksum = gzip(packed(2));
    *wrong_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    assert_has(&refusal(wrong_checksum), &["checksum"]);
}

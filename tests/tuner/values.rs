//! HDF5 files are compared by their values.

use crate::common::*;
use proftune::cache::worker::{Installation, Worker};
use proftune::progress::{Reporter, ignore};
use proftune_wire::worker::Request;
use std::collections::BTreeMap;

#[test]
fn the_layout_does_not_count_and_a_change_of_any_type_does() {
    let folder = Folder::new();
    let changed = folder.run(&[&python(), &format!("{ROOT}/tests/programs/hdf5_values.py")]);
    for library in libraries() {
        let installation = Installation { library: library.path(), ..Installation::default() };
        let mut worker = Worker::start(&installation, false, &mut Reporter::new(&mut ignore)).ok().unwrap();
        let mut digests = |name: &str| {
            let request = Request::Digest { file: folder.path(&format!("{name}.h5")).into() };
            let parts: Vec<(String, u64)> = worker.ask(&request, &mut Reporter::new(&mut ignore)).ok().unwrap();
            BTreeMap::from_iter(parts)
        };
        let plain = digests("plain");
        assert_eq!(digests("chunked"), plain);
        for name in changed.split_whitespace() {
            let differing = Vec::from_iter(
                digests(name).into_iter().filter(|(part, digest)| plain[part] != *digest).map(|(part, _)| part),
            );
            let expected = if name == "units" { "the attribute units of /numbers".into() } else { format!("/{name}") };
            assert_eq!(differing, [expected], "{}", library.name);
        }
    }
}

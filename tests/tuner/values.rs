//! HDF5 files are compared by their values.

use crate::common::*;
use std::collections::BTreeMap;

#[test]
fn the_layout_does_not_count_and_a_change_of_any_type_does() {
    let folder = Folder::new();
    let changed = folder.run(&[&python(), &format!("{ROOT}/tests/programs/hdf5_values.py")]);
    let digester = proftune_embedded::install(&proftune_embedded::DIGESTER).unwrap();
    for library in libraries() {
        let linked = folder.run(&["ldd", &library.program("scenarios")]);
        let path = linked.split_whitespace().find(|word| word.contains("/libhdf5")).unwrap();
        let digests = |name: &str| {
            let printed = folder.run(&[digester.to_str().unwrap(), path, &format!("{name}.h5")]);
            let lines = printed.strip_suffix("0 end\n").unwrap_or_else(|| panic!("{name} {path}")).lines();
            BTreeMap::from_iter(
                lines
                    .map(|line| line[2..].split_once(' ').unwrap())
                    .map(|(digest, part)| (part.to_owned(), digest.to_owned())),
            )
        };
        let plain = digests("plain");
        assert_eq!(digests("chunked"), plain);
        for name in changed.split_whitespace() {
            let differing = Vec::from_iter(
                digests(name).into_iter().filter(|(part, digest)| plain[part] != *digest).map(|(part, _)| part),
            );
            let expected = if name == "units" { "the attribute units of /numbers".into() } else { format!("/{name}") };
            assert_eq!(differing, [expected], "{path}");
        }
    }
}

//! Whatever the new layouts, the copy has all that the original has, and the comparison finds any difference.

use super::*;
use proftune::cache::worker::{Failure, Installation, Worker};
use proftune::progress::{Reporter, ignore};
use proftune_wire::calls::Filter;
use proftune_wire::worker::{Dataset, Request, Rewrite, Storage, Survey};

/// The worker of one library, in a folder.
struct Bench(Folder, Worker);

impl Bench {
    fn new(library: &Hdf5) -> Bench {
        let installation = Installation { library: library.path(), ..Installation::default() };
        Bench(Folder::new(), Worker::start(&installation, false, &mut Reporter::new(&mut ignore)).ok().unwrap())
    }

    fn ask(&mut self, request: Request) -> Result<Value, String> {
        self.1.ask(&request, &mut Reporter::new(&mut ignore)).map_err(|failure| match failure {
            Failure::Failed(why) => why,
            Failure::Cancelled => unreachable!(),
        })
    }

    fn script(&self, words: &[&str]) -> String {
        self.0.run(&[&[&*python(), &format!("{ROOT}/tests/programs/random_files.py")], words].concat())
    }

    fn datasets(&mut self, file: &str, names: &str) -> Vec<Dataset> {
        let (file, names) = (self.0.path(file).into(), names.lines().map(Into::into).collect());
        let survey = self.ask(Request::Survey { file, names, other_filters: Vec::new() }).unwrap();
        serde_json::from_value::<Survey>(survey).unwrap().datasets.into_iter().flatten().collect()
    }

    fn rewrite(&mut self, changes: Vec<(u64, Storage)>, newer_format: bool, memory: u64) -> Result<Value, String> {
        let [file, copy] = ["old.h5", "new.h5"].map(|name| self.0.path(name).into());
        self.ask(Request::Rewrite(Rewrite { file, copy, changes, newer_format, memory }))
    }

    fn compare(&mut self) -> Result<Value, String> {
        let [file, copy] = ["old.h5", "new.h5"].map(|name| self.0.path(name).into());
        self.ask(Request::Compare { file, copy })
    }
}

fn random_storage(dataset: &Dataset, random: &mut fastrand::Rng) -> Storage {
    if !dataset.needs_chunks && random.u8(..4) == 0 {
        return Storage::default();
    }
    let filters = [(2, vec![]), (1, vec![4]), (3, vec![])].into_iter().filter(|_| random.bool());
    let filters = filters.map(|(number, parameters)| Filter { number, parameters, name: Vec::new() }).collect();
    Storage { chunk: dataset.extent.iter().map(|&all| random.u64(1..=all)).collect(), filters }
}

#[test]
fn random_files_with_every_kind_of_object_survive_random_layouts() {
    for (place, library) in (0..).zip(every_library()) {
        for seed in sweep(3, 6 * place..6 * place + 6) {
            let (mut bench, mut random) = (Bench::new(&library), fastrand::Rng::with_seed(seed));
            let (names, context) =
                (bench.script(&["make", &seed.to_string(), "old.h5"]), format!("{} {seed}", library.name));
            let datasets = bench.datasets("old.h5", &names);
            let wanted =
                Vec::from_iter(datasets.iter().map(|one| random.bool().then(|| random_storage(one, &mut random))));
            let changes =
                datasets.iter().zip(&wanted).filter_map(|(one, storage)| Some((one.address, storage.clone()?)));
            // So little memory makes many blocks, and sends some datasets through a second file.
            let (newer_format, memory) = (seed % 6 == 3, if seed % 2 == 0 { 2048 } else { 1 << 30 });
            bench.rewrite(changes.collect(), newer_format, memory).expect(&context);
            bench.compare().expect(&context);

            let written = bench.datasets("new.h5", &Vec::from_iter(datasets.iter().map(|one| &*one.name)).join("\n"));
            assert!(datasets.len() > 15 && written.len() > 15, "{context}");
            let outline = |storage: &Storage| {
                (storage.chunk.clone(), Vec::from_iter(storage.filters.iter().map(|one| one.number)))
            };
            for new in written {
                let (old, wanted) = datasets.iter().zip(&wanted).find(|(old, _)| old.name == new.name).unwrap();
                assert_eq!(
                    outline(&new.storage),
                    outline(wanted.as_ref().unwrap_or(&old.storage)),
                    "{context} {}",
                    new.name
                );
            }
            // h5diff would read all that was never written of the sparse dataset.
            bench.0.run(&["h5diff", "--exclude-path", "/sparse", "old.h5", "new.h5"]);
            if !newer_format {
                bench.script(&["compare", "old.h5", "new.h5"]);
            }
        }
    }
}

#[test]
fn the_comparison_finds_and_names_one_change_of_any_kind() {
    let mut bench = Bench::new(&system_library());
    bench.script(&["make", "1", "old.h5"]);
    let measured = bench.datasets("old.h5", "/measured")[0].address;
    bench.rewrite(vec![(measured, Storage { chunk: vec![3, 1], filters: Vec::new() })], false, 1 << 30).unwrap();
    std::fs::rename(bench.0.path("new.h5"), bench.0.path("whole.h5")).unwrap();
    let damages = [
        ("value", "at /measured, the values differ"),
        ("chunk", "at /sparse, the "),
        ("string", "at /some strings, the values differ"),
        ("reference", "at /pointers, the values differ"),
        ("region", "at /regions, the values differ"),
        ("attribute", "at /scale, its attribute NAME: the values differ"),
        ("link", "at /, the links differ"),
        ("shape", "at /empty, the shapes differ"),
    ];
    for (part, words) in damages {
        bench.0.run(&["cp", "whole.h5", "new.h5"]);
        bench.script(&["damage", part, "new.h5"]);
        assert_has(&bench.compare().unwrap_err(), &[words]);
    }
}

#[test]
fn the_references_of_hdf5_1_12_lead_where_they_did() {
    for library in every_library() {
        let (mut bench, program) = (Bench::new(&library), library.program("new_references"));
        if bench.0.run(&[&program, "make", "old.h5"]) == "too old\n" {
            continue;
        }
        let target = bench.datasets("old.h5", "/target")[0].address;
        bench
            .rewrite(vec![(target, Storage { chunk: vec![9], filters: Vec::new() })], false, 1 << 30)
            .expect(&library.name);
        bench.compare().expect(&library.name);
        std::fs::remove_file(bench.0.path("old.h5")).unwrap();
        assert_eq!(bench.0.run(&[&program, "read", "new.h5"]), "/target /target /target / units 7");
        bench.0.run(&[&program, "make-far", "old.h5"]);
        assert_has(&bench.rewrite(Vec::new(), false, 1 << 30).unwrap_err(), &["/all cannot be copied", "other.h5"]);
    }
}

#[test]
fn a_reference_to_an_object_with_no_link_is_refused_by_name() {
    let mut bench = Bench::new(&system_library());
    let making = "import ctypes, h5py
with h5py.File('old.h5', 'w') as file:
    hidden = file.create_group('hidden')
    ctypes.CDLL(h5py.defs.__file__).H5Oincr_refcount(ctypes.c_int64(hidden.id.id))
    file.create_group('owner').attrs['pointer'] = hidden.ref
    del file['hidden']";
    bench.0.run(&[&python(), "-c", making]);
    let refusal = bench.rewrite(Vec::new(), false, 1 << 30).unwrap_err();
    assert_has(
        &refusal,
        &["/owner cannot be copied: its attribute pointer: it refers to an object that no link leads to"],
    );
}

#[test]
fn a_large_attribute_behind_an_old_superblock_is_copied() {
    let mut bench = Bench::new(&system_library());
    let making = "import h5py
h5py.File('old.h5', 'w').close()
h5py.File('old.h5', 'a', libver='latest').create_group('group').attrs['weights'] = range(20000)";
    bench.0.run(&[&python(), "-c", making]);
    bench.rewrite(Vec::new(), false, 1 << 30).unwrap();
    bench.compare().unwrap();
    bench.0.run(&["h5diff", "old.h5", "new.h5"]);
}

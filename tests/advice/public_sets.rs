//! The advice on real profiles. `PROFTUNE_TEST_TAU` names the folder of some, and the others lie beside it.

use crate::common::{Folder, assert_has, succeed};
use serde_json::Value;
use std::path::{Path, PathBuf};

fn shared() -> PathBuf {
    Path::new(&std::env::var("PROFTUNE_TEST_TAU").expect("PROFTUNE_TEST_TAU names no folder")).join("..")
}

fn within(folder: &str) -> impl Iterator<Item = PathBuf> {
    shared().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path())
}

fn advise(path: &Path) -> Value {
    Folder::new().json(&format!("profile advise {}", path.display()), &[])
}

#[test]
#[ignore = "needs the public profiles"]
fn each_account_adds_up_and_holds_all_gains() {
    let is_one_run = |path: &PathBuf| path.is_dir() && !path.to_string_lossy().ends_with("-scaling");
    let folders = ["tau/ppk-scaling", "tau/text-scaling", "profiles/tau", "profiles/cube", "profiles/caliper"];
    let sets = within("tau").filter(is_one_run).chain(folders.into_iter().flat_map(within));
    for set in sets.chain([shared().join("profiles/hpctoolkit")]) {
        let result = advise(&set);
        let figure = |key: &str| result["overview"][key].as_f64().unwrap();
        let [compute, communication, io, idle] = ["compute", "communication", "io", "idle"].map(figure);
        assert!((compute + communication + io + idle - 1.0).abs() < 1e-6, "{set:?}");
        let gains = result["advice"].as_array().unwrap().iter().filter_map(|advice| advice["gain_seconds"].as_f64());
        assert!(gains.sum::<f64>() <= figure("seconds"), "{set:?}");
    }
}

#[test]
#[ignore = "needs the public profiles"]
fn the_main_cause_comes_first() {
    let [xgc, gromacs, wrf] =
        ["xgc", "256", "wrf"].map(|set| advise(&shared().join(format!("profiles/tau/{set}.ppk"))));
    let spot = &xgc["overview"]["hot_spots"][0];
    assert_has(&spot.to_string(), &["pushe2.F95", "[SAMPLE] derivs_sp_", "flops_per_second"]);
    assert!(spot["share"].as_f64().unwrap() > 0.9);
    assert_eq!([&gromacs["advice"][0]["rule"], &wrf["advice"][0]["rule"]], ["communication", "serial_io"]);

    let runs = ["tau/ppk-scaling", "profiles/tau/128.ppk", "profiles/tau/256.ppk"].map(|run| shared().join(run));
    let command = format!("profile scaling {}", runs.map(|run| run.display().to_string()).join(" "));
    let text = succeed(&mut Folder::new().proftune(&command, &[]));
    assert_has(&text, &["fastest run is 45.3 s at 128 ranks. Larger runs are slower: 49.5 s at 256", "cannot support"]);
}

#[test]
#[ignore = "needs the public profiles"]
fn the_heat_map_names_the_slowest_rank() {
    let folder = Folder::new();
    succeed(
        &mut folder
            .proftune(&format!("profile report {} --out page.html", shared().join("tau/ppk-papi").display()), &[]),
    );
    let page = folder.read("page.html");
    let first_row = page.split(r#"class="max">"#).nth(1).unwrap().split('<').next().unwrap();
    assert!(first_row.ends_with(" on 114"), "{first_row}");
}

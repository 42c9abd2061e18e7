//! What the settings that only real runs can judge gain, with no file rewritten.

use crate::common::{Folder, PROFTUNE, compile};
use crate::measure::{Verdict, heading, paired};
use crate::suite::Job;
use crate::workspace::Workspace;

pub fn gains(verdict: &mut Verdict) {
    let flags = ["-shared", "-fPIC", "-DMICROSECONDS=1000"].map(String::from);
    let slow_disk = format!("LD_PRELOAD={}", compile("tests/programs/slow_disk.c", &flags));
    let on_request: &[&str] = &["--change-output"];
    heading(&["job", "options", "recommended", "times as fast"]);
    for (job, environment, options, target) in [
        (Job::plain("pixel_traces.py"), &[][..], &[][..], 3.0),
        (Job::plain("mpi.c").on_ranks(2), &[], on_request, 2.5),
        (Job::plain("gzip_nine.py"), &[], on_request, 3.5),
        (Job::plain("attribute_per_setting.py"), &[], on_request, 2.0),
        (Job::plain("small_datasets.py"), &["env", &*slow_disk], &[], 10.0),
    ] {
        let (workspace, elsewhere) = (Workspace::new(&job), Folder::new());
        let settings = elsewhere.path("tuned.toml").display().to_string();
        workspace.run(&[environment, &[PROFTUNE, "tune", "--out", &settings], options, &["--"]].concat(), "run");
        let tuned = [environment, &[PROFTUNE, "run", "--config", &settings, "--"]].concat();
        verdict.require(
            workspace.results(&tuned, "run") == workspace.results(&[], "run"),
            job.name(),
            "the same results",
        );
        let seconds = |prefix| workspace.measure(prefix, "run").wall_seconds;
        let [.., speedup] = paired(7, || seconds(environment), || seconds(&tuned));
        let text = elsewhere.read("tuned.toml");
        let lines = text.lines().filter_map(|line| line.split('#').next()).map(str::trim);
        let set = Vec::from_iter(lines.filter(|line| line.contains(" = ") && !line.starts_with("format =")));
        println!("| {} | {} | `{}` | {speedup:.1} |", job.name(), options.concat(), set.join("`, `"));
        verdict.require(speedup >= target, job.name(), &format!("{target} times as fast"));
    }
}

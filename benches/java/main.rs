//! The Java binding beside C, and its memory over many trials. It fails if a target is missed.

#[path = "../../tests/common/mod.rs"]
mod common;
#[path = "../common/measure.rs"]
mod measure;

use common::{Folder, ROOT, succeed};
use measure::{MIB, Verdict, heading, paired};
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    measure::run_sections("java", &[("costs", &costs)])
}

fn costs(verdict: &mut Verdict) {
    let folder = Folder::new();
    succeed(Command::new("mvn").args(["-B", "-q", "-DskipTests", "package", "-f"]).arg(format!("{ROOT}/java")));
    let jar = format!("{ROOT}/java/target/proftune-{}-jar-with-dependencies.jar", env!("CARGO_PKG_VERSION"));
    let source = format!("{ROOT}/benches/java/Costs.java");
    folder.run(&["javac", "-Xlint:all", "-Werror", "-cp", &jar, "-d", ".", &source]);
    // A heap that is resident from the start leaves only native memory to change.
    let java = ["java", "-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-cp", &format!(".:{jar}"), "Costs"];

    let built = std::env::current_exe().unwrap().with_file_name("libproftune.a").display().to_string();
    let c = common::compile("benches/java/column_sum.c", &[format!("-I{ROOT}/include"), built, "-lm".into()]);
    let milliseconds = |words: &[&str]| folder.run(words).trim().parse::<f64>().unwrap() / 1e6;
    let [in_java, in_c, ratio] = paired(5, || milliseconds(&java), || milliseconds(&[&c]));
    heading(&["", "Java, ms", "C, ms", "ratio"]);
    println!("| summing a million values | {in_java:.2} | {in_c:.2} | {ratio:.2} |\n");
    verdict.require(ratio <= 1.2, "summing a column", "at most 1.2 times C");

    heading(&["resident MiB after opening and closing", "20,000", "40,000", "60,000", "80,000", "100,000"]);
    let profile = format!("{ROOT}/examples/heat.profile/profile.0.0.0");
    for (name, more) in [("trials", &[][..]), ("trials that lent a column", &["column"])] {
        let resident: [f64; 5] = serde_json::from_str(&folder.run(&[&java[..], &[&profile], more].concat())).unwrap();
        println!("| {name} | {} |", resident.map(|bytes| format!("{:.0}", bytes / MIB)).join(" | "));
        verdict.require(resident[4] <= 1.1 * resident[0], name, "resident memory within 10% of the first reading");
    }
}

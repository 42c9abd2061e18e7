//! What following the advice gains, beside plain -O2 and the compiler's own use of a profile.

use crate::common::{Folder, ROOT};
use crate::measure::{Verdict, heading, median};

const KERNELS: [&str; 7] =
    ["indexed_sum", "sparse_dot", "serial_hash", "scale_add", "plain_sum", "rare_branch", "five_sums"];
const SOURCE: &str = include_str!("kernels.c");
/// What moving a loop in memory can change its time by, with no change to its code.
const NOISE: f64 = 1.1;
/// Each build is made at these offsets from its alignment, so that no one placement decides its time.
const PADDINGS: [u32; 4] = [0, 16, 32, 48];

/// The source with each piece of advice followed, and a word for each.
fn followed(folder: &Folder, arguments: &[&str]) -> (String, Vec<String>) {
    folder.json("flow record --out app.flow", &[&["./traced"], arguments, &["1"]].concat());
    let (mut lines, mut words) = (Vec::from_iter(SOURCE.lines().map(String::from)), Vec::new());
    for advice in folder.json("flow advise app.flow", &[])["advice"].as_array().unwrap() {
        let number: usize = advice["subject"].as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap();
        let line = &mut lines[number - 1];
        if let Some(pragma) = advice["message"]
            .as_str()
            .unwrap()
            .lines()
            .nth(1)
            .filter(|_| line.contains("starts[row]") || line.contains("part < 5"))
        {
            *line = format!("{pragma}\n{line}");
            words.push(pragma.replace("#pragma ", "").replace("GCC ", ""));
        } else if advice["rule"] == "biased_branch" {
            *line = line.replace("if (", "if (__builtin_expect(").replace(')', ", 0))");
            words.push("expect".into());
        }
    }
    (lines.join("\n"), words)
}

fn build(folder: &Folder, compiler: &str, source: &str, name: &str, training: Option<&[&str]>) {
    folder.write("k.c", source);
    for padding in PADDINGS {
        let flags = format!("-O2 -fpatchable-function-entry={padding},{padding} -o {name}{padding}");
        let mut using = "";
        if let Some(arguments) = training {
            folder.build(compiler, &format!("{flags} -fprofile-generate"), &["k.c"]);
            folder.run(&[&[&*format!("./{name}{padding}")], arguments, &["3"]].concat());
            if compiler == "clang" {
                folder.run(&["sh", "-c", "llvm-profdata merge -o default.profdata *.profraw"]);
            }
            using = "-fprofile-use";
        }
        folder.build(compiler, &format!("{flags} {using}"), &["k.c"]);
        folder.run(&["sh", "-c", "rm -f *.gcda *.profraw"]);
    }
}

/// For each build, its time against the first's. All must print the same result.
fn ratios(folder: &Folder, names: [&str; 3], arguments: &[&str]) -> [f64; 3] {
    let mut checksums = std::collections::BTreeSet::new();
    let mut time = |name: &str, padding| {
        let output = folder.run(&[&[&*format!("./{name}{padding}")], arguments, &["20"]].concat());
        let (checksum, nanoseconds) = output.trim().split_once(' ').unwrap();
        checksums.insert(checksum.to_owned());
        nanoseconds.parse::<f64>().unwrap()
    };
    let mut round =
        || PADDINGS.iter().fold([0.0; 3], |sums, padding| [0, 1, 2].map(|n| sums[n] + time(names[n], padding)));
    let rounds = Vec::from_iter((0..15).map(|_| round()));
    assert_eq!(checksums.len(), 1);
    [0, 1, 2].map(|build| median(rounds.iter().map(|times| times[build] / times[0])))
}

pub fn effect(verdict: &mut Verdict) {
    for compiler in ["gcc", "clang"] {
        heading(&[compiler, "2 iterations", "8 iterations", "500 iterations"]);
        let folder = Folder::new();
        folder.build(
            compiler,
            &format!("{} -o traced", folder.trace_flags()),
            &[format!("{ROOT}/benches/flow/kernels.c")],
        );
        build(&folder, compiler, SOURCE, "plain", None);
        for kernel in KERNELS {
            let cells = ["2", "8", "500"].map(|iterations| {
                let arguments = [kernel, iterations];
                let (source, words) = followed(&folder, &arguments);
                build(&folder, compiler, &source, "advised", None);
                build(&folder, compiler, SOURCE, "guided", Some(&arguments));
                let [_, advised, guided] = ratios(&folder, ["plain", "advised", "guided"], &arguments);
                let subject = format!("{compiler}, {kernel}, {iterations} iterations");
                verdict.require(advised <= NOISE, &subject, "no advice slows its kernel");
                let must_gain = (compiler, kernel) == ("gcc", "five_sums");
                verdict.require(!must_gain || advised <= 0.9, &subject, "a constant trip count gains 10%");
                let words = if words.is_empty() { "none".into() } else { words.join(", ") };
                format!("{words}: {advised:.2} ({guided:.2})")
            });
            println!("| {kernel} | {} |", cells.join(" | "));
        }
        println!();
    }
}

//! Corrects the lines that gfortran gives to calls.
//!
//! It files a call that needs no temporary values under the last statement of its block, or the first line of its
//! procedure. The source text shows where the call really is.

use proftune_base::files;
use rustc_hash::FxHashMap;

const LARGEST_SOURCE: u64 = 16 << 20;
const ENDINGS: [&str; 6] = ["f", "for", "f90", "f95", "f03", "f08"];
/// A call of one of these libraries can lead to any function of HDF5.
const WRAPPERS: [&str; 6] = ["h5lt", "h5tb", "h5im", "h5ds", "nf90_", "nf_"];

/// Each source file's statements in lower case, by its path.
#[derive(Default)]
pub struct FortranLines(FxHashMap<String, Vec<String>>);

fn statements(path: &str) -> Vec<String> {
    let is_fortran = path.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&&*ending.to_lowercase()));
    let text = is_fortran.then(|| files::read_text(path.as_ref(), LARGEST_SOURCE).ok()).flatten().unwrap_or_default();
    text.lines().map(|line| line.split('!').next().unwrap_or_default().trim().to_lowercase()).collect()
}

fn bounds_procedure(statement: &str) -> bool {
    statement.split([' ', '(']).any(|word| ["subroutine", "function", "program", "contains"].contains(&word))
}

/// The nearest call of `function` in the same procedure. One before the line comes first.
fn nearest_call(statements: &[String], line: usize, function: &str) -> Option<usize> {
    let name = function.to_lowercase().trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned() + "_f";
    let given = statements.get(line.checked_sub(1)?).filter(|own| !WRAPPERS.iter().any(|name| own.contains(name)))?;
    let is_inside = |&place: &usize| !bounds_procedure(&statements[place]);
    let is_end = given.starts_with("end");
    let before = (0..line - usize::from(is_end)).rev().take_while(is_inside);
    let after = (line..statements.len()).take_while(|place| is_inside(place) && !(is_end && bounds_procedure(given)));
    before.chain(after).find(|&place| statements[place].contains(&name)).map(|place| place + 1)
}

impl FortranLines {
    /// The line of a call that led to this HDF5 function, where debug information gives `line`.
    pub fn corrected(&mut self, path: &str, line: u32, function: &[u8]) -> u32 {
        let statements = self.0.entry(path.into()).or_insert_with(|| statements(path));
        nearest_call(statements, line as usize, &String::from_utf8_lossy(function)).map_or(line, |line| line as u32)
    }
}

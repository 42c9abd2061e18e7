//! Settings as source code for a program to include.

mod c;
mod fortran;
mod java;
mod python;
mod syntax;

use crate::Settings;
use crate::setting::{Call, Setting};
use std::collections::BTreeSet;
use syntax::Syntax;

/// A form that settings can be written in. With sections, the functions for C, Fortran and Java also take the file's path.
///
/// Sections for datasets add a second function, which sets a dataset access list or, in Python, opens a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A configuration file.
    Toml,
    /// A function `set_tuned_cache(fapl)` that compiles as C and as C++.
    C,
    /// A function `open_tuned(path, mode)` for h5py.
    Python,
    /// A module with a subroutine `set_tuned_cache(fapl, hdferr)`.
    Fortran,
    /// A class `TunedCache` with a method `set(fapl)`, for bytedeco's HDF5.
    Java,
}

impl Settings {
    /// These settings as text in `language`.
    pub fn emit(&self, language: Language) -> String {
        let syntax = match language {
            Language::Toml => return self.to_toml(),
            Language::C => c::SYNTAX,
            Language::Python => python::SYNTAX,
            Language::Fortran => fortran::SYNTAX,
            Language::Java => java::SYNTAX,
        };
        let setters = BTreeSet::from_iter(self.parts().flat_map(Settings::entries).map(|(setting, _)| setting));
        let interfaces = setters.iter().filter_map(|setting| (syntax.declaration)(setting));
        let blocks = [
            ("@SETTINGS@", self.code_for_files(&syntax)),
            ("@DATASETS@", self.code_for_datasets(&syntax)),
            ("@DECLARATIONS@", interfaces.collect()),
        ];
        // A template's line that starts with one of these marks is kept only if its condition holds.
        let marks = [
            ('+', !self.sections.is_empty()),
            ('-', self.sections.is_empty()),
            ('%', self.has_dataset_sections()),
            ('|', !self.sections.is_empty() || self.has_dataset_sections()),
            ('&', setters.iter().any(|setting| matches!(setting.call, Call::Setter { h5py: Some(_), .. }))),
        ];
        let mut text = String::new();
        for line in syntax.template.lines() {
            let (line, is_kept) =
                marks.iter().find_map(|&(mark, holds)| Some((line.strip_prefix(mark)?, holds))).unwrap_or((line, true));
            match blocks.iter().find_map(|(name, block)| Some((line.strip_suffix(name)?, block))) {
                _ if !is_kept => {}
                Some((indent, block)) => {
                    text.extend(block.iter().flat_map(|code| code.lines()).map(|code| format!("{indent}{code}\n")));
                }
                None => text += &format!("{line}\n"),
            }
        }
        text
    }

    fn statements(&self, syntax: &Syntax) -> Vec<String> {
        let [start, end] = syntax.comment;
        let statement = |(setting, value): (&Setting, _)| match setting.call {
            Call::Accelerator => {
                Some(format!("{start}{} is the accelerator's: use proftune run, or link that.{end}", setting.name))
            }
            Call::Preload => Some(format!("{start}{} is in no access list: use proftune run.{end}", setting.name)),
            _ => (syntax.statement)(setting, value),
        };
        self.entries().filter_map(statement).collect()
    }

    fn code_for_files(&self, syntax: &Syntax) -> Vec<String> {
        let branches = self.sections.iter().map(|(pattern, section)| (&**pattern, section.statements(syntax)));
        [self.statements(syntax), syntax.choice(FILE, branches)].concat()
    }

    fn code_for_datasets(&self, syntax: &Syntax) -> Vec<String> {
        let for_file = |file: &Settings| {
            syntax.choice(
                DATASET,
                file.datasets.iter().map(|(pattern, section)| (&**pattern, section.statements(syntax))),
            )
        };
        if self.sections.iter().all(|(_, section)| section.datasets.is_empty()) {
            return for_file(self);
        }
        let files = self.sections.iter().map(|(pattern, section)| (&**pattern, for_file(&self.under(section))));
        syntax.choice(FILE, files.chain([("*", for_file(self))]))
    }
}

/// Every template has these variables: a whole path, and its last part.
const FILE: [&str; 2] = ["whole_path", "file_name"];
const DATASET: [&str; 2] = ["whole_dataset", "dataset_name"];

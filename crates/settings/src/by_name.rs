//! Getting and giving settings by name, and building sections.

use crate::setting::Scope;
use crate::value::Kind;
use crate::{Error, Settings, spelling};
use toml::Spanned;
use toml::de::DeValue;

/// The settings reach the program in one environment variable.
const MOST_SECTIONS: usize = 50;
const LONGEST_PATTERN: usize = 255;

impl Settings {
    /// A setting's value, if these give it: a number without a unit, `true` or `false`, a mode's name, or a path.
    /// Sections are not looked at.
    pub fn get(&self, name: &str) -> Result<Option<String>, Error> {
        let setting = spelling::setting(name).map_err(Error::Argument)?;
        Ok(self.values.get(setting).map(|value| spelling::plain_text(setting, value)))
    }

    /// Gives a setting the value that a file would spell this way, but without quotes: `64MiB`, `true`, `age_out`.
    ///
    /// Fields that depend on each other can be set in any order. [`Settings::validate`] judges them together.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let setting = spelling::setting(name).map_err(Error::Argument)?;
        let number = DeValue::parse(value.trim()).ok().map(Spanned::into_inner);
        let number = number.filter(|parsed| setting.kind != Kind::Path && (parsed.is_integer() || parsed.is_float()));
        let value = spelling::value(setting, &number.unwrap_or(DeValue::String(value.into())), &format!("{value:?}"));
        self.values.insert(setting, value.map_err(Error::Argument)?);
        Ok(())
    }

    /// Leaves a setting to the program.
    pub fn unset(&mut self, name: &str) -> Result<(), Error> {
        self.values.remove(spelling::setting(name).map_err(Error::Argument)?);
        Ok(())
    }

    /// Adds a section for the files that match a pattern. It is tried after the earlier ones.
    pub fn add_file_section(&mut self, pattern: &str, section: &Settings) -> Result<(), Error> {
        if !section.sections.is_empty() {
            return Err(Error::Argument("a section cannot hold sections for files".into()));
        }
        section.check_scope(Scope::File)?;
        self.check_room(&self.sections, pattern, section)?;
        self.sections.push((pattern.into(), section.clone()));
        Ok(())
    }

    /// Adds a section for the datasets that match a pattern. It is tried after the earlier ones.
    pub fn add_dataset_section(&mut self, pattern: &str, section: &Settings) -> Result<(), Error> {
        if section.parts().count() > 1 {
            return Err(Error::Argument("a section for datasets cannot hold sections".into()));
        }
        section.check_scope(Scope::Dataset)?;
        // A dataset's path always starts at the root, which h5py's users leave out.
        let is_relative = pattern.contains('/') && !pattern.starts_with(['/', '*']);
        let pattern = &if is_relative { format!("/{pattern}") } else { pattern.into() };
        self.check_room(&self.datasets, pattern, section)?;
        self.datasets.push((pattern.into(), section.clone()));
        Ok(())
    }

    /// Refuses a setting that is for more than what a section selects.
    fn check_scope(&self, section: Scope) -> Result<(), Error> {
        let Some((setting, _)) = self.entries().find(|(setting, _)| setting.scope < section) else { return Ok(()) };
        Err(Error::Argument(match setting.scope {
            Scope::Process => format!("{} is set for the whole program, so it goes above all sections", setting.name),
            _ => format!("{} is set for a whole file, not for datasets", setting.name),
        }))
    }

    fn check_room(&self, siblings: &[(String, Settings)], pattern: &str, section: &Settings) -> Result<(), Error> {
        let count = self.parts().skip(1).chain(section.parts()).count();
        if count > MOST_SECTIONS || pattern.len() > LONGEST_PATTERN || pattern.contains(char::is_control) {
            return Err(Error::Argument(format!(
                "a file may have {MOST_SECTIONS} sections, with patterns of {LONGEST_PATTERN} printable bytes"
            )));
        }
        if pattern.ends_with('/') || pattern.is_empty() {
            return Err(Error::Argument(format!(
                "nothing can match {pattern:?}; write \"{pattern}*\" for all that is there"
            )));
        }
        match siblings.iter().any(|(earlier, _)| earlier == pattern) {
            true => Err(Error::Argument(format!("there is already a section for {pattern:?}"))),
            false => Ok(()),
        }
    }
}

//! The settings of how files are read and what is created in them, which only the preload can apply.

use crate::setting::Risk;
use crate::settings::Settings;
use crate::value::Value;

/// The blocks that a process keeps take no more than this together.
#[doc(hidden)]
pub const LARGEST_READ_BLOCK: u64 = 64 << 20;
const MOST_DIMENSIONS: usize = 32;

/// The lengths in a text such as `96x96x48`, which may also have commas between them, and brackets around them.
pub(crate) fn lengths_in(text: &[u8]) -> Option<Vec<u64>> {
    let text = str::from_utf8(text).ok()?.trim_matches([' ', '(', ')', '[', ']', ',']);
    let length = |word: &str| word.trim().parse::<u32>().ok().filter(|&length| length > 0).map(u64::from);
    text.split(['x', 'X', '×', ',']).map(length).collect::<Option<Vec<_>>>().filter(|all| all.len() <= MOST_DIMENSIONS)
}

impl Settings {
    /// Whether they change how the files that a program writes are laid out.
    pub fn changes_output(&self) -> bool {
        self.parts().flat_map(Settings::entries).any(|(setting, _)| setting.risk == Risk::ChangesOutput)
    }

    #[doc(hidden)]
    pub fn read_block_size(&self) -> Option<u64> {
        self.count("read_block_size")
    }

    /// As an `H5F_libver_t`.
    #[doc(hidden)]
    pub fn format_version(&self) -> Option<u64> {
        self.count("format_version")
    }

    #[doc(hidden)]
    pub fn max_deflate_level(&self) -> Option<u64> {
        self.count("max_deflate_level")
    }

    #[doc(hidden)]
    pub fn chunk_shape(&self) -> Option<Vec<u64>> {
        if let Some(Value::Bytes(text)) = self.value("chunk_shape") { lengths_in(text) } else { None }
    }

    /// These, with the values and the sections for datasets of `other`.
    #[doc(hidden)]
    pub fn with_all_of(self, other: &Settings) -> Settings {
        Settings { sections: self.sections.clone(), ..self.under(other) }
    }
}

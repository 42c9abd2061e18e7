//! What `.gcno` and `.gcda` files share: a header, then tagged records, in a layout that depends on the version.

pub const FUNCTION: u32 = 0x0100_0000;
const CUT_SHORT: &str = "the file is cut short";
const NEWEST_GCC: u32 = 16;

pub type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
pub struct Version {
    /// gcc's major version. clang writes the layout of gcc 4.8, and from its release 20 that of gcc 11.
    pub major: u32,
    word: u32,
}

impl Version {
    /// The word reads `B22*` for gcc 12.2: a letter for the tens, then the units and the minor version.
    fn new(word: u32) -> Parsed<Self> {
        let major = match word.to_be_bytes() {
            [b'4', b'0', b'8', _] => Some(4),
            [tens @ b'A'..=b'Z', units @ b'0'..=b'9', ..] => {
                Some(u32::from(tens - b'A') * 10 + u32::from(units - b'0'))
            }
            _ => None,
        };
        match major {
            Some(major @ (4 | 8..=NEWEST_GCC)) => Ok(Version { major, word }),
            _ => Err(format!(
                "the version `{}` is unknown; build with gcc 8 to {NEWEST_GCC} or with clang, or use a newer proftune",
                word.to_be_bytes().escape_ascii()
            )),
        }
    }

    /// The bytes in each unit of a length.
    fn unit(self) -> usize {
        if self.major >= 12 { 1 } else { 4 }
    }
}

pub struct Input<'a> {
    bytes: &'a [u8],
    pub version: Version,
}

pub struct Record<'a> {
    pub tag: u32,
    pub body: Input<'a>,
    /// The bytes of counters that are all zero, and so were not written.
    pub zeros: usize,
}

impl<'a> Input<'a> {
    /// Reads the header, and gives the stamp that the two files of one compilation share.
    pub fn open(bytes: &'a [u8], magic: &[u8; 4]) -> Parsed<(Self, u32)> {
        let mut input = Input { bytes, version: Version { major: 0, word: 0 } };
        match input.word()?.to_be_bytes() {
            found if found == *magic => {}
            found if found.iter().rev().eq(magic) => return Err("the file is from a big-endian machine".into()),
            _ => return Err(format!("this is not a .{} file", magic.escape_ascii())),
        }
        input.version = Version::new(input.word()?)?;
        let stamp = input.word()?;
        if input.version.major >= 12 {
            input.word()?;
        }
        Ok((input, stamp))
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn words_left(&self) -> usize {
        self.bytes.len() / 4
    }

    fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        self.bytes.split_off(..length).ok_or_else(|| CUT_SHORT.into())
    }

    pub fn word(&mut self) -> Parsed<u32> {
        let (word, rest) = self.bytes.split_first_chunk().ok_or(CUT_SHORT)?;
        self.bytes = rest;
        Ok(u32::from_le_bytes(*word))
    }

    pub fn counter(&mut self) -> Parsed<u64> {
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    pub fn string(&mut self) -> Parsed<&'a [u8]> {
        let length = self.word()? as usize * self.version.unit();
        Ok(self.take(length)?.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    /// The next one, until the mark that ends the file. Only gcc's `.gcno` has no such mark.
    pub fn record(&mut self, needs_mark: bool) -> Parsed<Option<Record<'a>>> {
        let tag = if self.is_empty() && !needs_mark { 0 } else { self.word()? };
        if tag == 0 {
            return Ok(None);
        }
        let length = self.word()? as i32;
        let size = length.unsigned_abs() as usize * self.version.unit();
        let (written, zeros) = if length < 0 { (0, size) } else { (size, 0) };
        Ok(Some(Record { tag, body: Input { bytes: self.take(written)?, version: self.version }, zeros }))
    }
}

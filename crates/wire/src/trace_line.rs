//! The lines of HDF5's text trace.

/// One operation on the cache, as HDF5 reports it. Flags are in the reporting library's dialect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Protect(Admission),
    Insert(Admission),
    Unprotect {
        address: u64,
        flags: u32,
    },
    Resize {
        address: u64,
        size: u32,
    },
    Move {
        from: u64,
        to: u64,
    },
    Link {
        parent: u64,
        child: u64,
    },
    Unlink {
        parent: u64,
        child: u64,
    },
    Expunge {
        address: u64,
        kind: u8,
    },
    Remove(u64),
    MarkDirty(u64),
    MarkClean(u64),
    Pin(u64),
    Unpin(u64),
    Flush,
    /// The rest have no line in the trace. The entries that follow belong to the object whose header is here.
    Owner(u64),
    FlushObject(u64),
    /// A refresh evicted the entries of the object whose header is here.
    EvictObject(u64),
    /// Every entry that could go was evicted, as at the start of single-writer access.
    EvictAll,
    /// An object was closed for good. The flags say whether the program asks for eviction then, and whether it happened.
    Closed {
        address: u64,
        own: bool,
        in_force: bool,
    },
}

impl Event {
    pub fn is_line(&self) -> bool {
        !matches!(
            self,
            Event::Owner(_) | Event::FlushObject(_) | Event::EvictObject(_) | Event::EvictAll | Event::Closed { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Admission {
    pub address: u64,
    pub kind: u8,
    pub flags: u32,
    pub size: u32,
}

#[derive(Debug, PartialEq)]
pub enum Line {
    Event(Event),
    /// An operation that failed, or one with no bearing on what the cache holds.
    Ignored,
}

struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let (word, rest) = text.split_at_checked(text.iter().position(|&byte| byte <= b' ').unwrap_or(text.len()))?;
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }

    #[inline]
    fn digits<T: TryFrom<u64>>(word: &[u8], radix: u32) -> Option<T> {
        let step = |number: u64, &byte: &u8| {
            number.checked_mul(radix.into())?.checked_add(char::from(byte).to_digit(radix)?.into())
        };
        word.iter().try_fold(0, step)?.try_into().ok()
    }

    #[inline]
    fn hex<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let [b'0', b'x' | b'X', digits @ ..] = self.next()? else { return None };
        Self::digits(digits, 16)
    }

    #[inline]
    fn decimal<T: TryFrom<u64>>(&mut self) -> Option<T> {
        Self::digits(self.next()?, 10)
    }

    #[inline]
    fn admission(&mut self) -> Option<Admission> {
        Some(Admission { address: self.hex()?, kind: self.decimal()?, flags: self.hex()?, size: self.decimal()? })
    }

    /// Passes over an entry's type, which is known from the line that brought the entry in.
    #[inline]
    fn skip_kind<T>(&mut self, before: T) -> Option<T> {
        self.decimal::<u8>().map(|_| before)
    }
}

/// Gives `None` for anything but a whole line about an operation.
pub fn parse(line: &[u8]) -> Option<Line> {
    let mut words = Words(line);
    let event = match words.next()?.strip_prefix(b"H5AC_")? {
        b"protect" => Event::Protect(words.admission()?),
        b"unprotect" => {
            let address = words.hex()?;
            Event::Unprotect { address: words.skip_kind(address)?, flags: words.hex()? }
        }
        b"mark_entry_dirty" => Event::MarkDirty(words.hex()?),
        b"pin_protected_entry" => Event::Pin(words.hex()?),
        b"unpin_entry" => Event::Unpin(words.hex()?),
        b"insert_entry" => Event::Insert(words.admission()?),
        b"create_flush_dependency" => Event::Link { parent: words.hex()?, child: words.hex()? },
        b"destroy_flush_dependency" => Event::Unlink { parent: words.hex()?, child: words.hex()? },
        b"resize_entry" => Event::Resize { address: words.hex()?, size: words.decimal()? },
        b"move_entry" => {
            let event = Event::Move { from: words.hex()?, to: words.hex()? };
            words.skip_kind(event)?
        }
        b"expunge_entry" => Event::Expunge { address: words.hex()?, kind: words.decimal()? },
        b"remove_entry" => Event::Remove(words.hex()?),
        b"mark_entry_clean" => Event::MarkClean(words.hex()?),
        b"flush" => Event::Flush,
        b"mark_entry_serialized" | b"mark_entry_unserialized" => return Some(Line::Ignored),
        _ => return None,
    };
    match (words.next()?, words.next()) {
        (b"0", None) => Some(Line::Event(event)),
        (b"-1", None) => Some(Line::Ignored),
        _ => None,
    }
}

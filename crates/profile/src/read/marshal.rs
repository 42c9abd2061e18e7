//! The part of Python's `marshal` format that profiles use: numbers, strings, tuples and dictionaries.

use super::bytes::Bytes;
use super::fault::{Fault, number, text};
use proftune_base::memory;
use std::rc::Rc;

/// A profile nests three deep.
const DEEPEST: u32 = 8;
/// On a type's code, it says that later values may refer to this one.
const REFERABLE: u8 = 0x80;

#[derive(Clone)]
pub enum Value {
    /// It ends a dictionary.
    End,
    Number(f64),
    Text(Rc<str>),
    Tuple(Rc<[Value]>),
    Dictionary(Rc<[(Value, Value)]>),
}

struct Reader<'a> {
    rest: Bytes<'a>,
    referable: Vec<Option<Value>>,
    /// Python 2 refers to its strings by a list of their own.
    interned: Vec<Option<Value>>,
}

pub fn damaged() -> Fault {
    Fault::whole("it is damaged, or is not a profile that cProfile or pstats wrote")
}

impl Reader<'_> {
    fn number(&mut self, width: usize) -> Result<u64, Fault> {
        self.rest.take(width as u64)?.number(0, width)
    }

    fn text(&mut self, width: usize) -> Result<Rc<str>, Fault> {
        let length = self.number(width)?;
        let bytes = self.rest.take(length)?.0;
        memory::claim(32 + 2 * bytes.len());
        Ok(text(bytes).into())
    }

    /// Its digits have 15 bits each.
    fn long(&mut self) -> Result<f64, Fault> {
        let count = self.number(4)? as i32;
        let digits = self.rest.take(2 * u64::from(count.unsigned_abs()))?.0.rchunks_exact(2);
        let size = digits.fold(0.0, |sum, digit| sum * 32768.0 + f64::from(u16::from_le_bytes([digit[0], digit[1]])));
        Ok(size.copysign(count.into()))
    }

    fn value(&mut self, depth: u32) -> Result<Value, Fault> {
        let (code, place) = (self.number(1)? as u8, self.referable.len());
        if code & REFERABLE != 0 {
            memory::push(&mut self.referable, None);
        }
        let value = match code & !REFERABLE {
            _ if depth > DEEPEST => return Err(damaged()),
            b'0' => Value::End,
            b'i' => Value::Number((self.number(4)? as i32).into()),
            b'I' => Value::Number(self.number(8)? as i64 as f64),
            b'l' => Value::Number(self.long()?),
            b'g' => Value::Number(f64::from_bits(self.number(8)?)),
            b'f' => Value::Number(number(self.text(1)?.as_bytes()).ok_or_else(damaged)?),
            b'z' | b'Z' => Value::Text(self.text(1)?),
            b's' | b'u' | b'a' | b'A' => Value::Text(self.text(4)?),
            b't' => {
                let value = Value::Text(self.text(4)?);
                memory::push(&mut self.interned, Some(value.clone()));
                value
            }
            kind @ (b'r' | b'R') => {
                let index = self.number(4)? as usize;
                let known = if kind == b'r' { &self.referable } else { &self.interned };
                known.get(index).cloned().flatten().ok_or_else(damaged)?
            }
            kind @ (b'(' | b')') => {
                let count = Some(self.number(if kind == b'(' { 4 } else { 1 })?).filter(|&count| count <= 8);
                memory::claim(256);
                Value::Tuple((0..count.ok_or_else(damaged)?).map(|_| self.value(depth + 1)).collect::<Result<_, _>>()?)
            }
            b'{' => {
                let mut entries = Vec::new();
                while let Some(key) = Some(self.value(depth + 1)?).filter(|key| !matches!(key, Value::End)) {
                    memory::push(&mut entries, (key, self.value(depth + 1)?));
                }
                memory::claim(size_of_val(&entries[..]));
                // No profile refers to one again, and a file that did could make the work quadratic.
                return Ok(Value::Dictionary(entries.into()));
            }
            _ => return Err(damaged()),
        };
        if code & REFERABLE != 0 {
            self.referable[place] = Some(value.clone());
        }
        Ok(value)
    }
}

pub fn parse(bytes: &[u8]) -> Result<Value, Fault> {
    Reader { rest: Bytes(bytes), referable: Vec::new(), interned: Vec::new() }.value(0)
}

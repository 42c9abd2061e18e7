//! The `.gcno` file, which the compiler writes: each function's blocks, arcs and lines.

use super::records::{FUNCTION, Input, Parsed, Version};
use crate::graph::MOST_BLOCKS;
use crate::{Block, Compiler, Edge};
use proftune_base::memory;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;
const ON_TREE: u32 = 1;
const FAKE: u32 = 2;

pub struct Arc {
    pub edge: Edge,
    pub has_counter: bool,
    /// It stands for a call that may not return, and is no branch of the program's.
    pub is_fake: bool,
}

#[derive(Default)]
pub struct Function {
    /// Its number in the object, and two checksums. The `.gcda` repeats them.
    pub identity: [u32; 3],
    pub symbol: String,
    pub file: String,
    pub line: u32,
    pub blocks: Vec<Block>,
    pub arcs: Vec<Arc>,
}

pub struct Notes {
    pub version: Version,
    pub compiler: Compiler,
    pub stamp: u32,
    pub functions: Vec<Function>,
}

pub fn parse(bytes: &[u8]) -> Parsed<Notes> {
    let (mut input, stamp) = Input::open(bytes, b"gcno")?;
    let version = input.version;
    let folder = if version.major >= 9 { input.string()? } else { b"" };
    // gcc says here that it marks blocks that did not run, and clang that it does not.
    let compiler = if version.major >= 8 && input.word()? != 0 { Compiler::Gcc } else { Compiler::Clang };
    let (mut functions, mut own_file) = (Vec::<Function>::new(), &b""[..]);
    while let Some(record) = input.record(compiler == Compiler::Clang)? {
        let mut body = record.body;
        memory::claim(64 + 32 * body.words_left());
        match (record.tag, functions.last_mut()) {
            (FUNCTION, _) => {
                let (identity, symbol) = ([body.word()?, body.word()?, body.word()?], body.string()?);
                if version.major >= 8 {
                    body.word()?;
                }
                own_file = body.string()?;
                let [folder, name] = [folder, own_file].map(|bytes| Path::new(OsStr::from_bytes(bytes)));
                let (symbol, file) =
                    (String::from_utf8_lossy(symbol).into(), proftune_base::files::tidy_name(&folder.join(name)));
                let function = Function { identity, symbol, file, line: body.word()?, ..Function::default() };
                memory::push(&mut functions, function);
            }
            (BLOCKS, Some(function)) if function.blocks.is_empty() => {
                let count = if version.major >= 8 { body.word()? as usize } else { body.words_left() };
                // Each block but the exit has arcs, whose records are still to come.
                if count > 2 + input.words_left() {
                    return Err("the file is cut short".into());
                } else if count > MOST_BLOCKS {
                    return Err(format!("{} has over {MOST_BLOCKS} blocks, which is the limit", function.symbol));
                }
                memory::claim(count * size_of::<Block>());
                function.blocks = vec![Block::default(); count];
            }
            (ARCS, Some(function)) => function.read_arcs(body)?,
            (LINES, Some(function)) => function.read_lines(body, own_file)?,
            _ => {}
        }
    }
    Ok(Notes { version, compiler, stamp, functions })
}

impl Function {
    fn block(&self, body: &mut Input) -> Parsed<usize> {
        let block = Some(body.word()? as usize).filter(|&block| block < self.blocks.len());
        block.ok_or_else(|| format!("the file is damaged in {}", self.symbol))
    }

    fn read_arcs(&mut self, mut body: Input) -> Parsed<()> {
        let from = self.block(&mut body)?;
        while !body.is_empty() {
            let (edge, flags) = (Edge { from, to: self.block(&mut body)? }, body.word()?);
            memory::push(&mut self.arcs, Arc { edge, has_counter: flags & ON_TREE == 0, is_fake: flags & FAKE != 0 });
        }
        Ok(())
    }

    /// Lines of other files, as from an inlined function, are left out.
    fn read_lines(&mut self, mut body: Input, own_file: &[u8]) -> Parsed<()> {
        let (block, mut file) = (self.block(&mut body)?, own_file);
        while !file.is_empty() {
            match body.word()? {
                0 => file = body.string()?,
                line if file == own_file => self.blocks[block].lines.push(line),
                _ => {}
            }
        }
        Ok(())
    }
}

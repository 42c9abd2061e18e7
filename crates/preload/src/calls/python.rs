//! The line of a Python program that is waiting for the current call.
//!
//! The bindings release Python's lock around HDF5, so its functions for frames cannot be called. But a thread's own
//! frames stand still while it is here, so they are read directly, in the versions of CPython whose layout is known.
//!
//! SAFETY, throughout: the offsets are those of that version's headers, and each object's type is checked first.

use crate::interpose::{Text, Word, function, symbol};
use crate::lock::Lock;
use proftune_wire::calls::Script;
use std::ffi::{CStr, c_int};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const DEEPEST: usize = 200;
const LONGEST_PATH: usize = 1024;
const MOST_PACKAGE_BYTES: usize = 200;

/// Where a frame keeps its place in its code.
#[derive(Clone, Copy)]
enum Position {
    /// An `int` at this offset, which counts in units of this many bytes.
    Index(usize, c_int),
    /// A pointer into the instructions, which start at this offset in the code object.
    Pointer(usize),
}

#[derive(Clone, Copy)]
struct Offsets {
    /// The pointers to follow from a thread's state to its current frame.
    frame: &'static [usize],
    previous: usize,
    code: usize,
    position: Position,
    file_name: usize,
    /// The characters of a string, if they are ASCII and otherwise.
    characters: [usize; 2],
}

fn offsets_for(minor: u32) -> Option<Offsets> {
    use Position::*;
    let (frame, previous, code, position, file_name): (&[usize], _, _, _, _) = match minor {
        8 | 9 => (&[24], 24, 32, Index(104, 1), 104),
        10 => (&[24], 24, 32, Index(96, 2), 104),
        11 => (&[56, 8], 48, 32, Pointer(184), 112),
        12 => (&[56, 0], 8, 0, Pointer(192), 112),
        13 => (&[72], 8, 0, Pointer(200), 112),
        14 | 15 => (&[72], 8, 0, Pointer(208), 112),
        _ => return None,
    };
    Some(Offsets {
        frame,
        previous,
        code,
        position,
        file_name,
        characters: if minor < 12 { [48, 72] } else { [40, 56] },
    })
}

struct Interpreter {
    offsets: Offsets,
    code_type: Word,
    text_type: Word,
    is_initialized: unsafe extern "C" fn() -> c_int,
    own_state: unsafe extern "C" fn() -> Word,
    line_at: unsafe extern "C" fn(Word, c_int) -> c_int,
    add_pending_call: unsafe extern "C" fn(extern "C" fn(Word) -> c_int, Word) -> c_int,
}

static INTERPRETER: OnceLock<Interpreter> = OnceLock::new();
/// The main thread's line, for the threads of a pool that run none of the program's own code.
static MAIN_LINE: Lock<Option<Script>> = Lock::new(None);
static IS_ASKING_MAIN: AtomicBool = AtomicBool::new(false);

pub fn find_interpreter() -> Option<()> {
    let find = |name| symbol(libc::RTLD_DEFAULT, name);
    let version = unsafe { CStr::from_ptr(function::<unsafe extern "C" fn() -> Text>(find(c"Py_GetVersion"))?()) };
    let version = version.to_str().ok()?;
    let minor = version.strip_prefix("3.")?.split('.').next()?.parse().ok()?;
    // Objects have a longer head in builds without the lock, and until 3.13 in those that trace references.
    if version.contains("free-threading") || minor < 13 && find(c"_Py_ForgetReference") != 0 {
        return None;
    }
    let interpreter = Interpreter {
        offsets: offsets_for(minor)?,
        code_type: find(c"PyCode_Type"),
        text_type: find(c"PyUnicode_Type"),
        is_initialized: unsafe { function(find(c"Py_IsInitialized")) }?,
        own_state: unsafe { function(find(c"PyGILState_GetThisThreadState")) }?,
        line_at: unsafe { function(find(c"PyCode_Addr2Line")) }?,
        add_pending_call: unsafe { function(find(c"Py_AddPendingCall")) }?,
    };
    INTERPRETER.set(interpreter).ok()
}

pub fn is_here() -> bool {
    INTERPRETER.get().is_some()
}

unsafe fn read<T>(address: Word) -> T {
    unsafe { (address as *const T).read() }
}

unsafe fn pointer(address: Word) -> Option<Word> {
    // From 3.14, a frame keeps flags in the lowest bits of its code's address.
    Some(unsafe { read::<Word>(address) } & !3).filter(|&target| target != 0)
}

/// The package of a file that was installed, which is empty for the standard library. The program's own have none.
fn package_of(path: &str) -> Option<&str> {
    if let Some((_, rest)) = path.rsplit_once("site-packages/").or_else(|| path.rsplit_once("dist-packages/")) {
        return rest.split(['/', '.']).next();
    }
    let is_typed_in =
        ["<string>", "<stdin", "<python-input", "<ipython-input"].iter().any(|start| path.starts_with(start));
    let is_internal = path.starts_with('<') && !is_typed_in || path == "__init__";
    (is_internal || path.contains("/lib/python3.") || path.contains("/lib64/python3.")).then_some("")
}

impl Interpreter {
    unsafe fn object(&self, address: Word, of_type: Word) -> Option<Word> {
        unsafe { pointer(address).filter(|&object| read::<Word>(object + 8) == of_type) }
    }

    unsafe fn file_name(&self, code: Word, path: &mut String) -> Option<()> {
        const COMPACT: u8 = 1 << 5;
        const ASCII: u8 = 1 << 6;
        unsafe {
            let text = self.object(code + self.offsets.file_name, self.text_type)?;
            let (length, state) = (read::<usize>(text + 16).min(LONGEST_PATH), read::<u8>(text + 32));
            let [ascii, wide] = self.offsets.characters.map(|offset| text + offset);
            let character = |place: usize| match state >> 2 & 7 {
                1 => read::<u8>(wide + place).into(),
                2 => read::<u16>(wide + 2 * place).into(),
                _ => read::<u32>(wide + 4 * place),
            };
            path.clear();
            match (state & COMPACT != 0).then_some(state & ASCII != 0)? {
                true => path.push_str(str::from_utf8(std::slice::from_raw_parts(ascii as *const u8, length)).ok()?),
                false => path.extend((0..length).map(|place| char::from_u32(character(place)).unwrap_or('?'))),
            }
        }
        Some(())
    }

    unsafe fn line(&self, frame: Word, code: Word) -> u64 {
        unsafe {
            let offset = match self.offsets.position {
                Position::Index(field, unit) => read::<c_int>(frame + field) * unit,
                Position::Pointer(start) => read::<Word>(frame + 56).wrapping_sub(code + start) as c_int,
            };
            (self.line_at)(code, offset).max(0) as u64
        }
    }

    /// The nearest line of the program's own, or else the nearest of all. It also says which that is.
    unsafe fn walk(&self) -> Option<(Script, bool)> {
        let state =
            unsafe { ((self.is_initialized)() != 0).then(|| (self.own_state)()) }.filter(|&state| state != 0)?;
        let first = self.offsets.frame.iter().try_fold(state, |from, offset| unsafe { pointer(from + offset) });
        let frames = std::iter::successors(first, |frame| unsafe { pointer(frame + self.offsets.previous) });
        let (mut path, mut packages, mut nearest) = (String::new(), String::new(), None);
        for frame in frames.take(DEEPEST) {
            let code = unsafe { self.object(frame + self.offsets.code, self.code_type) };
            let Some(code) = code.filter(|&code| unsafe { self.file_name(code, &mut path) }.is_some()) else {
                continue;
            };
            let script = |packages: &str| Script {
                path: path.as_bytes().into(),
                line: unsafe { self.line(frame, code) },
                packages: packages.into(),
            };
            let Some(package) = package_of(&path) else { return Some((script(&packages), true)) };
            nearest = nearest.or(Some((frame, code)));
            let is_new = !package.is_empty() && !packages.split(' ').any(|known| known == package);
            if is_new && packages.len() < MOST_PACKAGE_BYTES {
                packages.extend([package, " "]);
            }
        }
        let (frame, code) = nearest?;
        unsafe { self.file_name(code, &mut path) }?;
        Some((Script { path: path.into(), line: unsafe { self.line(frame, code) }, packages: packages.into() }, false))
    }
}

/// Python calls this on its main thread.
extern "C" fn note_main_line(_: Word) -> c_int {
    if let Some((script, true)) = INTERPRETER.get().and_then(|interpreter| unsafe { interpreter.walk() }) {
        MAIN_LINE.with(|line| *line = Some(script));
    }
    IS_ASKING_MAIN.store(false, Relaxed);
    0
}

pub fn script() -> Option<Script> {
    let interpreter = INTERPRETER.get()?;
    let (script, is_own) = unsafe { interpreter.walk() }?;
    if is_own {
        return Some(script);
    }
    if !IS_ASKING_MAIN.swap(true, Relaxed) {
        IS_ASKING_MAIN.store(unsafe { (interpreter.add_pending_call)(note_main_line, 0) } == 0, Relaxed);
    }
    let main = MAIN_LINE.with(|line| line.clone()).flatten();
    Some(main.map_or(script.clone(), |main| Script { packages: script.packages, ..main }))
}

/// # Safety
/// The process must have no other thread.
pub unsafe fn after_fork_in_child() {
    unsafe { MAIN_LINE.recover_after_fork(None) };
}

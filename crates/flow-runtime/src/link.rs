//! Requests to `flow record`. They are bare system calls, which set no `errno` and are no points of cancellation.

use proftune_wire::flow::message::{Reply, Request, SOCKET_VARIABLE};
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const OPEN: usize = 2;
const CLOSE: usize = 3;
const MMAP: usize = 9;
const MUNMAP: usize = 11;
const SIGPROCMASK: usize = 14;
const GETPID: usize = 39;
const SOCKET: usize = 41;
const CONNECT: usize = 42;
const SENDTO: usize = 44;
const RECVFROM: usize = 45;
const GETTID: usize = 186;

const AF_UNIX: u16 = 1;
const SOCK_STREAM: usize = 1;
const O_RDWR: usize = 2;
const CLOEXEC: usize = 0x80000;
const MSG_WAITALL: usize = 0x100;
const MSG_NOSIGNAL: usize = 0x4000;
const PROT_READ_WRITE: usize = 3;
const MAP_SHARED: usize = 1;
const SIG_SETMASK: usize = 2;

#[repr(C)]
struct Address {
    family: u16,
    path: [u8; 108],
}

static ADDRESS: OnceLock<Address> = OnceLock::new();
static IS_OPEN: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
}

unsafe fn call<const N: usize>(number: usize, given: [usize; N]) -> Option<usize> {
    let [a, b, c, d, e, f] = std::array::from_fn(|place| given.get(place).copied().unwrap_or(0));
    let result: isize;
    unsafe {
        std::arch::asm!(
            "syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
            in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack)
        );
    }
    usize::try_from(result).ok()
}

/// Says whether this process is being recorded. It runs before the program can change its environment.
pub fn open() -> bool {
    // SAFETY: `getenv` gives null or a C string.
    let Some(path) = (unsafe { getenv(SOCKET_VARIABLE.as_ptr()).as_ref().map(|path| CStr::from_ptr(path)) }) else {
        return false;
    };
    let mut address = Address { family: AF_UNIX, path: [0; 108] };
    address.path.iter_mut().zip(path.to_bytes()).for_each(|(place, &byte)| *place = byte);
    IS_OPEN.store(ADDRESS.set(address).is_ok(), Relaxed);
    true
}

#[inline(always)]
pub fn is_open() -> bool {
    IS_OPEN.load(Relaxed)
}

/// Gives the reply, and the file that came with it, mapped. After one failure this process asks nothing more.
#[cold]
pub fn ask(kind: u64, subject: u64) -> Option<(Reply, *mut u8)> {
    let address = ADDRESS.get().filter(|_| is_open())?;
    let (all, mut before) = (u64::MAX, 0u64);
    // SAFETY: each pointer is to a local of the size given with it.
    unsafe {
        // A handler that asked too, or jumped away, would leave the library waiting.
        call(SIGPROCMASK, [SIG_SETMASK, &raw const all as usize, &raw mut before as usize, 8])?;
        let answer = call(SOCKET, [AF_UNIX.into(), SOCK_STREAM | CLOEXEC]).and_then(|socket| {
            let answer = send_request(socket, address, kind, subject);
            call(CLOSE, [socket]);
            answer
        });
        IS_OPEN.fetch_and(answer.is_some(), Relaxed);
        call(SIGPROCMASK, [SIG_SETMASK, &raw const before as usize, 0, 8]);
        answer
    }
}

unsafe fn send_request(socket: usize, address: &Address, kind: u64, subject: u64) -> Option<(Reply, *mut u8)> {
    unsafe {
        let request = Request { kind, subject, process: call(GETPID, [])? as u64, thread: call(GETTID, [])? as u64 };
        let mut reply = Reply::default();
        call(CONNECT, [socket, &raw const *address as usize, size_of::<Address>()])?;
        call(SENDTO, [socket, &raw const request as usize, size_of::<Request>(), MSG_NOSIGNAL])?;
        call(RECVFROM, [socket, &raw mut reply as usize, size_of::<Reply>(), MSG_WAITALL])
            .filter(|&received| received == size_of::<Reply>())?;
        let mut memory = 0;
        if reply.size > 0 {
            let file = call(OPEN, [reply.path.as_ptr() as usize, O_RDWR | CLOEXEC])?;
            let mapped = call(MMAP, [0, reply.size as usize, PROT_READ_WRITE, MAP_SHARED, file]);
            call(CLOSE, [file]);
            memory = mapped?;
        }
        call(SENDTO, [socket, &raw const request as usize, 1, MSG_NOSIGNAL]);
        Some((reply, memory as *mut u8))
    }
}

pub unsafe fn unmap(memory: *mut u8, size: usize) {
    unsafe { call(MUNMAP, [memory as usize, size]) };
}

//! Signals: passed on to the program under `run` and `record`, and otherwise a request to stop.

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq)]
pub enum Response {
    /// As with no handler, for work that leaves nothing to clear up.
    Die,
    Cancel,
    PassOn,
}

const ENDING: [c_int; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
/// Batch systems warn a job with these.
const WARNING: [c_int; 2] = [SIGUSR1, SIGUSR2];

/// One bit a signal. Those from the terminal have reached the program already.
static FROM_PROCESS: AtomicU64 = AtomicU64::new(0);
static FROM_TERMINAL: AtomicU64 = AtomicU64::new(0);
static CANCELLED_BY: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int, info: &libc::siginfo_t, _context: *mut libc::c_void) {
    let source = if info.si_code == libc::SI_KERNEL && signal != SIGHUP { &FROM_TERMINAL } else { &FROM_PROCESS };
    source.fetch_or(1 << signal, Relaxed);
}

extern "C" fn overlook(_signal: c_int, _info: &libc::siginfo_t, _context: *mut libc::c_void) {}

/// A signal that was ignored, as under `nohup`, stays so, and the program inherits that.
fn handle(signal: c_int, handler: extern "C" fn(c_int, &libc::siginfo_t, *mut libc::c_void)) {
    // SAFETY: zeros are a valid `sigaction`, and the handlers only touch atomics.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        if action.sa_sigaction != libc::SIG_IGN {
            (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_SIGINFO | libc::SA_RESTART);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

pub fn catch(response: Response) {
    let warnings = WARNING.into_iter().filter(|_| response == Response::PassOn);
    ENDING.into_iter().filter(|_| response != Response::Die).chain(warnings).for_each(|signal| handle(signal, note));
    // A file that reaches `ulimit -f` is then an error like a full disk, and not the end of this process.
    handle(libc::SIGXFSZ, overlook);
}

/// `program` is the process that is running, which the library keeps from being reaped during the call.
pub fn respond(response: Response, program: Option<u32>) -> ControlFlow<()> {
    static LAST_PROGRAM: AtomicU64 = AtomicU64::new(0);
    let (sent, typed) = (FROM_PROCESS.swap(0, Relaxed), FROM_TERMINAL.swap(0, Relaxed));
    // A signal that came as the program ended was meant for it, and must not cost the recording its packing.
    let just_ended = LAST_PROGRAM.swap(program.unwrap_or(0).into(), Relaxed) != 0;
    match (response, program) {
        (Response::PassOn, Some(program)) => {
            for signal in ENDING.into_iter().chain(WARNING).filter(|signal| sent >> signal & 1 == 1) {
                // SAFETY: `kill` touches no memory.
                unsafe { libc::kill(program as libc::pid_t, signal) };
            }
        }
        (Response::PassOn, None) if just_ended => {}
        _ => {
            if let Some(signal) = ENDING.into_iter().find(|signal| (sent | typed) >> signal & 1 == 1) {
                CANCELLED_BY.store(signal, Relaxed);
                return ControlFlow::Break(());
            }
        }
    }
    ControlFlow::Continue(())
}

/// Ends as the signal would have ended this process, so that a shell's loop stops too.
pub fn die_if_cancelled() {
    let signal = CANCELLED_BY.load(Relaxed);
    if signal != 0 {
        // SAFETY: this restores the default action, and takes it.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

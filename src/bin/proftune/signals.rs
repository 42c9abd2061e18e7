//! Signals: each reaches a running program once, and at other times may be a request to stop.

use crate::witness::Witness;
use libc::*;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum Response {
    /// The work leaves nothing to clear up, so no handler is needed.
    Die,
    Cancel,
    PassOn,
    /// The program ends in its own way, and the work that would follow is cancelled.
    PassOnThenCancel,
}

const ENDING: [c_int; 6] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGALRM];
/// With the ending and the real-time ones, these are all that one process sends another and that can be caught.
const OTHERS: [c_int; 10] = [SIGUSR1, SIGUSR2, SIGABRT, SIGTSTP, SIGCONT, SIGURG, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR];
/// A batch system signals a job's processes one after the other.
const TIME_TO_REACH_ALL: Duration = Duration::from_millis(20);

static RECEIVED: AtomicU64 = AtomicU64::new(0);
static CANCELLED_BY: AtomicI32 = AtomicI32::new(0);

fn bit(signal: c_int) -> u64 {
    1 << (signal - 1)
}

extern "C" fn note(signal: c_int) {
    RECEIVED.fetch_or(bit(signal), Relaxed);
}

extern "C" fn overlook(_signal: c_int) {}

/// A signal that was ignored, as under `nohup`, stays so, and the program inherits that.
fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: zeros are a valid `sigaction`, and the handlers only touch atomics.
    unsafe {
        let mut action: sigaction = std::mem::zeroed();
        sigaction(signal, std::ptr::null(), &mut action);
        if action.sa_sigaction != SIG_IGN {
            (action.sa_sigaction, action.sa_flags) = (handler as usize, SA_RESTART);
            sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

fn take_default_action(number: c_int) {
    // SAFETY: neither call touches memory.
    unsafe {
        signal(number, SIG_DFL);
        raise(number);
    }
}

pub struct Signals {
    response: Response,
    witness: Option<Witness>,
    was_running: bool,
    /// These were passed on, and cancel the work once the program has ended.
    deferred: u64,
}

impl Signals {
    pub fn catch(response: Response) -> Self {
        let passes_on = matches!(response, Response::PassOn | Response::PassOnThenCancel);
        let others = OTHERS.into_iter().chain(SIGRTMIN()..=SIGRTMAX()).filter(|_| passes_on);
        ENDING.into_iter().filter(|_| response != Response::Die).chain(others).for_each(|signal| handle(signal, note));
        // A file that reaches `ulimit -f` is then an error like a full disk, and not the end of this process.
        handle(SIGXFSZ, overlook);
        Signals { response, witness: passes_on.then(Witness::start).flatten(), was_running: false, deferred: 0 }
    }

    /// `program` is the process that is running, which the library keeps from being reaped during the call.
    pub fn respond(&mut self, program: Option<u32>) -> ControlFlow<()> {
        let (received, witnessed) = self.collect();
        let just_ended = std::mem::replace(&mut self.was_running, program.is_some());
        let ending = match (self.response, program) {
            (Response::PassOn | Response::PassOnThenCancel, Some(program)) => {
                pass_on(program as pid_t, received, witnessed);
                self.deferred |= if self.response == Response::PassOn { 0 } else { received };
                0
            }
            // A signal that came as the program ended was meant for it, and must not cost the recording its packing.
            (Response::PassOn, None) if just_ended => 0,
            _ => received | self.deferred,
        };
        if received & bit(SIGTSTP) != 0 {
            take_default_action(SIGTSTP);
            handle(SIGTSTP, note);
        }
        let Some(signal) = ENDING.into_iter().find(|&signal| ending & bit(signal) != 0) else {
            return ControlFlow::Continue(());
        };
        CANCELLED_BY.store(signal, Relaxed);
        ControlFlow::Break(())
    }

    /// Gives the signals since the last call, and those of them that the witness got too.
    fn collect(&mut self) -> (u64, u64) {
        if RECEIVED.load(Relaxed) == 0 || self.witness.is_none() {
            return (RECEIVED.swap(0, Relaxed), 0);
        }
        std::thread::sleep(TIME_TO_REACH_ALL);
        // A pending signal cannot be cleared from outside, so the witness is replaced.
        let witness = std::mem::replace(&mut self.witness, Witness::start());
        (RECEIVED.swap(0, Relaxed), witness.and_then(|witness| witness.signals()).unwrap_or(0))
    }
}

fn pass_on(program: pid_t, received: u64, witnessed: u64) {
    // SAFETY: these calls touch no memory.
    unsafe {
        let missed = if getpgid(program) == getpgrp() { received & !witnessed } else { received };
        (1..=SIGRTMAX()).filter(|&signal| missed & bit(signal) != 0).for_each(|signal| _ = kill(program, signal));
    }
}

/// Ends as the signal would have ended this process, so that a shell's loop stops too.
pub fn die_if_cancelled() {
    if let signal @ 1.. = CANCELLED_BY.load(Relaxed) {
        take_default_action(signal);
    }
}

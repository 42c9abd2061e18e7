//! A thread's own side of the timers: which call path it is on. This is the hot path.

use super::Error;
use super::accumulator::Accumulator;
use super::clock::{Clocks, nanoseconds};
use super::registry::{Core, Node, OVERALL, OVERFLOW, Record, locked};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

const MOST_DEPTH: u32 = 128;
/// On one thread.
const MOST_PATHS: usize = 8192;
/// Within the overflow entry, the order of stops is checked this much deeper.
const CHECKED_OVERFLOW: usize = 256;

const SHORTCUTS: usize = 256;

pub struct Local {
    /// Never null. The nodes belong to the registry, and are followed only while a handle keeps them there.
    current: Cell<*const Node>,
    /// The node last entered, by a hash of its parent and timer. It spares most starts the map below.
    shortcuts: [Cell<*const Node>; SHORTCUTS],
    /// By the parent's place and the timer.
    children: RefCell<FxHashMap<u64, *const Node>>,
    /// By the average's number.
    pub accumulators: RefCell<Vec<Option<Arc<Accumulator>>>>,
    /// The timers running within the overflow entry: how many, and the outermost of them.
    overflow: RefCell<(usize, Vec<u32>)>,
    core: Weak<Core>,
    owner: u64,
    /// Among the object's threads.
    pub place: usize,
}

type Locals = RefCell<Vec<Rc<Local>>>;

thread_local! {
    /// The object that this thread used last. With no destructor, reaching it needs no check.
    static LAST: Cell<(u64, *const Local)> = const { Cell::new((0, std::ptr::null())) };
}

/// A key's destructor, unlike Rust's, does not run on `exit`, so the program's exit handlers can still use timers.
fn key() -> libc::pthread_key_t {
    unsafe extern "C" fn thread_ends(locals: *mut c_void) {
        LAST.set((0, std::ptr::null()));
        // SAFETY: `attach` made it from a box, and the key no longer holds it.
        let locals = unsafe { Box::from_raw(locals.cast::<Locals>()) };
        for local in locals.borrow().iter() {
            locked(|state| {
                state
                    .objects
                    .get_mut(&local.owner)
                    .into_iter()
                    .for_each(|object| object.end_thread(local.place, object.cpu_now(own_cpu_clock())))
            });
        }
    }
    static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();
    *KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` outlives the call.
        assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(thread_ends)) }, 0, "no thread key is left");
        key
    })
}

pub fn own_cpu_clock() -> libc::clockid_t {
    let mut clock = libc::CLOCK_THREAD_CPUTIME_ID;
    // SAFETY: `clock` outlives the call.
    unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
    clock
}

/// This thread's side of the object, if that is the one it used last.
#[inline(always)]
pub fn recent(owner: &u64) -> Option<&Local> {
    let (last, local) = LAST.get();
    // SAFETY: `owner` is borrowed from a handle. A `Local` is freed only when its thread ends, which clears `LAST`, or
    // after its object's last handle.
    (last == *owner).then(|| unsafe { &*local })
}

pub fn with<T>(core: &Arc<Core>, work: impl FnOnce(&Local) -> T) -> T {
    let local = attach(core);
    LAST.set((core.id, Rc::as_ptr(&local)));
    work(&local)
}

fn attach(core: &Arc<Core>) -> Rc<Local> {
    // SAFETY: the key holds null, or a box that only this thread uses and that lasts until it ends.
    let locals = unsafe {
        if libc::pthread_getspecific(key()).is_null() {
            libc::pthread_setspecific(key(), Box::into_raw(Box::<Locals>::default()).cast());
        }
        &*libc::pthread_getspecific(key()).cast::<Locals>()
    };
    if let Some(local) = locals.borrow().iter().find(|local| local.owner == core.id) {
        return local.clone();
    }
    let root = Arc::new(Node::default());
    let current = Cell::new(Arc::as_ptr(&root));
    let place = core.with(|object| {
        let record = Record {
            nodes: vec![(root, [0; 3])],
            samples: Default::default(),
            overtime: [0; 2],
            before_pause: (!object.is_running).then_some([0; 2]),
            has_ended: false,
            is_forgotten: false,
            cpu_at_fork: 0,
            cpu_clock: own_cpu_clock(),
            // SAFETY: it has no conditions.
            thread: unsafe { libc::pthread_self() },
        };
        record.switch_root(object.is_running, object.clocks.ticks(), object.cpu_now(record.cpu_clock));
        object.threads.push(record);
        object.threads.len() - 1
    });
    let (children, accumulators, overflow) = Default::default();
    let local = Rc::new(Local {
        shortcuts: std::array::from_fn(|_| current.clone()),
        current,
        children,
        accumulators,
        overflow,
        core: Arc::downgrade(core),
        owner: core.id,
        place,
    });
    locals.borrow_mut().retain(|other| other.core.strong_count() > 0);
    locals.borrow_mut().push(local.clone());
    local
}

fn path_key(parent: &Node, timer: u32) -> u64 {
    u64::from(parent.place) << 32 | u64::from(timer)
}

impl Local {
    #[inline(always)]
    fn node(&self) -> &Node {
        // SAFETY: see `current`.
        unsafe { &*self.current.get() }
    }

    #[inline(never)]
    fn child(&self, timer: u32) -> Option<*const Node> {
        self.children.try_borrow().ok()?.get(&path_key(self.node(), timer)).copied()
    }

    #[inline(always)]
    pub fn accumulator(&self, index: usize) -> Option<&Accumulator> {
        // SAFETY: the list only gains accumulators, each behind an `Arc`, so one outlasts any change to it.
        unsafe { self.accumulators.try_borrow_unguarded() }.ok()?.get(index)?.as_deref()
    }

    /// Takes the path to `timer` if this thread has been on it, and gives its node to be started.
    #[inline(always)]
    pub fn enter_known(&self, timer: u32) -> Option<&Node> {
        let shortcut = &self.shortcuts[(self.node().place as usize * 37 + timer as usize) % SHORTCUTS];
        // SAFETY: see `current`.
        let guess = unsafe { &*shortcut.get() };
        if guess.timer != timer || guess.parent.load(Relaxed).cast_const() != self.current.get() {
            shortcut.set(self.child(timer)?);
        }
        self.current.set(shortcut.get());
        let node = self.node();
        node.calls.store(node.calls.load(Relaxed) + 1, Relaxed);
        Some(node)
    }

    /// Leaves `timer` if it is the innermost, and gives its node to be stopped.
    #[inline(always)]
    pub fn leave_innermost(&self, timer: u32) -> Option<&Node> {
        let node = Some(self.node()).filter(|node| node.timer == timer && timer != OVERALL)?;
        self.current.set(node.parent.load(Relaxed));
        Some(node)
    }

    pub fn start(&self, core: &Core, timer: u32) {
        let is_within_overflow = self.node().timer == OVERFLOW;
        let node = match is_within_overflow {
            true => None,
            false => self.enter_known(timer).or_else(|| self.enter_new(core, timer)),
        };
        if self.node().timer == OVERFLOW {
            let (depth, timers) = &mut *self.overflow.borrow_mut();
            *depth += 1;
            timers.reserve_exact(CHECKED_OVERFLOW - timers.len());
            timers.extend((timers.len() < CHECKED_OVERFLOW).then_some(timer));
        }
        node.inspect(|node| switch(node, &core.clocks, true));
    }

    fn enter_new(&self, core: &Core, timer: u32) -> Option<&Node> {
        let parent = self.node();
        let timer =
            if parent.depth < MOST_DEPTH && self.children.borrow().len() < MOST_PATHS { timer } else { OVERFLOW };
        self.children.borrow_mut().entry(path_key(parent, timer)).or_insert_with(|| {
            core.with(|object| {
                let nodes = &mut object.threads[self.place].nodes;
                let (place, parent_place, depth) = (nodes.len() as u32, parent.place, parent.depth + 1);
                let parent = AtomicPtr::new(self.current.get().cast_mut());
                nodes.push((Arc::new(Node { timer, place, parent_place, depth, parent, ..Node::default() }), [0; 3]));
                Arc::as_ptr(&nodes[place as usize].0)
            })
        });
        self.enter_known(timer)
    }

    pub fn stop(&self, core: &Core, timer: u32) -> Result<(), Error> {
        let mut leaving = timer;
        if self.node().timer == OVERFLOW {
            let (depth, timers) = &mut *self.overflow.borrow_mut();
            if *depth > timers.len() || timers.last() == Some(&timer) {
                *depth -= 1;
                timers.truncate(*depth);
                if *depth > 0 {
                    return Ok(());
                }
                leaving = OVERFLOW;
            }
        }
        self.leave_innermost(leaving)
            .map(|node| switch(node, &core.clocks, false))
            .ok_or_else(|| self.order_error(core, timer))
    }

    pub fn is_in_any_timer(&self) -> bool {
        self.node().timer != OVERALL
    }

    /// From the innermost.
    fn running(&self) -> Vec<u32> {
        // SAFETY: see `current`. The root's parent is null.
        let path = std::iter::successors(Some(self.node()), |node| unsafe { node.parent.load(Relaxed).as_ref() });
        let overflow = self.overflow.borrow();
        overflow.1.iter().rev().copied().chain(path.map(|node| node.timer)).collect()
    }

    /// Stops a running timer with all that still run inside it, and notes those.
    pub fn unwind(&self, core: &Core, timer: u32) {
        let running = Vec::from_iter(self.running().into_iter().filter(|&other| other != OVERFLOW));
        let Some(depth) = running.iter().position(|&other| other == timer).filter(|_| timer != OVERALL) else { return };
        running[..=depth].iter().for_each(|&inner| _ = self.stop(core, inner));
        core.with(|object| object.labels.misordered.extend(running[..depth].iter().map(|&inner| (inner, timer))));
    }

    pub fn order_error(&self, core: &Core, timer: u32) -> Error {
        let running = self.running();
        Error::Order(core.with(|object| {
            let (stopped, innermost) = (object.timer_name(timer), object.timer_name(running[0]));
            match running.contains(&timer) {
                true => format!("cannot stop {stopped:?} while {innermost:?} is running inside it"),
                false => format!(
                    "cannot stop {stopped:?}, which is not running on this thread; the innermost timer is {innermost:?}"
                ),
            }
        }))
    }
}

/// The slow CPU clock is read outside the wall time.
fn switch(node: &Node, clocks: &Clocks, on: bool) {
    let cpu = || clocks.cpu_time.then(|| nanoseconds(libc::CLOCK_THREAD_CPUTIME_ID)).into_iter();
    if on {
        cpu().for_each(|now| node.cpu.start(now));
        node.wall.start(clocks.ticks());
    } else {
        node.wall.stop(clocks.ticks());
        cpu().for_each(|now| node.cpu.stop(now));
    }
}

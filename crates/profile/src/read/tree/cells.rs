//! Call paths as numbered nodes, and one thread's values on them.

use indexmap::IndexSet;
use proftune_base::memory;
use rustc_hash::FxBuildHasher;

/// The caller of the outermost routines.
pub const ROOT: u32 = u32::MAX;

/// Each node is a caller's node and a routine. A caller's number is always the lower.
#[derive(Default)]
pub struct Paths(IndexSet<(u32, u32), FxBuildHasher>);

impl Paths {
    #[inline]
    pub fn call(&mut self, caller: u32, routine: u32) -> u32 {
        memory::reserve(&mut self.0, 1);
        self.0.insert_full((caller, routine)).0 as u32
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The caller and the routine.
    pub fn get(&self, node: u32) -> (u32, u32) {
        self.0[node as usize]
    }

    /// Gives each node a value, from its caller's value and its own routine.
    pub fn map<T: Copy>(&self, of_root: T, mut derive: impl FnMut(T, u32) -> T) -> Vec<T> {
        let mut values = Vec::new();
        memory::reserve_exact(&mut values, self.len());
        for &(caller, routine) in &self.0 {
            values.push(derive(values.get(caller as usize).copied().unwrap_or(of_root), routine));
        }
        values
    }

    /// For each node, whether no caller above it is the same routine. `routine_of` may give several one number.
    pub fn outermost(&self, routine_of: &[u32]) -> Vec<bool> {
        memory::claim(16 * self.len() + 4 * routine_of.len());
        let (mut first_callee, mut sibling, mut first) = (vec![ROOT; self.len()], vec![ROOT; self.len()], ROOT);
        for (node, &(caller, _)) in self.0.iter().enumerate() {
            let latest = first_callee.get_mut(caller as usize).unwrap_or(&mut first);
            sibling[node] = std::mem::replace(latest, node as u32);
        }
        let (mut outermost, mut active) = (vec![false; self.len()], vec![0u32; routine_of.len()]);
        let routine = |node: u32| routine_of[self.get(node).1 as usize] as usize;
        let mut node = first;
        while node != ROOT {
            outermost[node as usize] = active[routine(node)] == 0;
            active[routine(node)] += 1;
            let mut next = first_callee[node as usize];
            while next == ROOT && node != ROOT {
                active[routine(node)] -= 1;
                (next, node) = (sibling[node as usize], self.get(node).0);
            }
            node = next;
        }
        outermost
    }
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub node: u32,
    pub metric: u16,
    pub is_inclusive: bool,
    pub value: f64,
}

impl Cell {
    fn key(&self) -> (u16, u32, bool) {
        (self.metric, self.node, self.is_inclusive)
    }
}

/// Values for the same node are added up now and then, so a long run takes no more memory than its distinct paths.
#[derive(Default)]
pub struct Cells {
    cells: Vec<Cell>,
    distinct: usize,
}

impl Cells {
    #[inline]
    pub fn add(&mut self, cell: Cell) {
        if self.cells.len() > 2 * self.distinct + 1024 {
            self.add_up();
        }
        memory::push(&mut self.cells, cell);
    }

    fn add_up(&mut self) {
        memory::claim(size_of_val(&self.cells[..]));
        self.cells.sort_by_key(Cell::key);
        self.cells.dedup_by(|later, kept| {
            let is_same = later.key() == kept.key();
            kept.value += if is_same { later.value } else { 0.0 };
            is_same
        });
        self.distinct = self.cells.len();
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn sum(&self, metric: u16) -> f64 {
        self.cells.iter().filter(|cell| cell.metric == metric).map(|cell| cell.value).sum()
    }

    /// In the order of metric, then node.
    pub fn finish(mut self) -> Vec<Cell> {
        self.add_up();
        self.cells
    }
}

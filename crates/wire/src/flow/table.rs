//! The graphs of one program or library, laid out for counting. A *hook* is the address that a call of the runtime
//! returns to, as the file has it; each block but the entry and the exit starts with one.

use super::message::{Plain, bytes_of};

/// The step ends a path.
pub const CUT: u32 = 1;
/// The step enters, repeats or leaves a loop.
pub const LOOPS: u32 = 2;
/// The step leaves a loop at its test.
pub const AT_TEST: u32 = 4;
/// The step repeats the innermost loop. It is the usual kind of `LOOPS`.
pub const REPEATS: u32 = 8;
/// The nodes and loops of a table must be numbered below this.
pub const MOST_NODES: u32 = 1 << 24;

/// A block.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Node {
    /// Copies of its first two steps, or zeros. Few blocks have more.
    pub usual: [Step; 2],
    /// 0 if no edge goes to the exit, or else one more than that edge's increment.
    pub exit: u64,
    pub steps: [u32; 2],
    /// The node at which its function is entered.
    pub entry: u32,
    /// The innermost loop around it. Loop 0 stands for none.
    pub ring: u32,
}

impl Node {
    #[inline(always)]
    pub fn usual_step(&self, hook: u64) -> Option<&Step> {
        self.usual.iter().find(|step| step.hook == hook)
    }
}

/// An edge.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub hook: u64,
    pub increment: u64,
    pub to: u32,
    pub flags: u32,
}

/// A loop.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Ring {
    pub header: u32,
    pub parent: u32,
    pub depth: u64,
}

/// A place in a hash table whose size is a power of two. A free one has the hook 0.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub hook: u64,
    pub node: u64,
}

unsafe impl Plain for Node {}
unsafe impl Plain for Step {}
unsafe impl Plain for Ring {}
unsafe impl Plain for Site {}

#[derive(Clone, Copy, Default)]
pub struct Table<'a> {
    pub nodes: &'a [Node],
    pub steps: &'a [Step],
    pub rings: &'a [Ring],
    pub sites: &'a [Site],
}

/// Where the search for a key starts, before it is masked to a table's size.
pub fn scatter(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 36) as usize
}

impl<'a> Table<'a> {
    pub fn to_bytes(self) -> Vec<u8> {
        let lengths = [self.nodes.len(), self.steps.len(), self.rings.len(), self.sites.len()].map(|len| len as u64);
        [bytes_of(&lengths), bytes_of(self.nodes), bytes_of(self.steps), bytes_of(self.rings), bytes_of(self.sites)]
            .concat()
    }

    /// The bytes must be aligned to 8.
    pub fn from_bytes(mut bytes: &'a [u8]) -> Option<Self> {
        fn take<'a, T: Plain>(bytes: &mut &'a [u8], count: u64) -> Option<&'a [T]> {
            // SAFETY: any bytes make a valid plain type.
            let (before, items, _) = unsafe { bytes.split_off(..count as usize * size_of::<T>())?.align_to() };
            before.is_empty().then_some(items)
        }
        let input = &mut bytes;
        let &[nodes, steps, rings, sites] = take(input, 4)? else { return None };
        Some(Table {
            nodes: take(input, nodes)?,
            steps: take(input, steps)?,
            rings: take(input, rings)?,
            sites: take(input, sites)?,
        })
    }

    #[inline(always)]
    pub fn node(&self, node: u32) -> Option<&'a Node> {
        self.nodes.get(node as usize)
    }

    #[inline(always)]
    pub fn step(&self, from: u32, hook: u64) -> Option<&'a Step> {
        let node = self.node(from)?;
        let [first, end] = node.steps;
        node.usual_step(hook)
            .or_else(|| self.steps.get(first as usize..end as usize)?.iter().find(|step| step.hook == hook))
    }

    pub fn node_at(&self, hook: u64) -> Option<u32> {
        let places = (scatter(hook)..).map(|place| place & self.sites.len().wrapping_sub(1));
        let mut sites = places.map_while(|place| self.sites.get(place).filter(|site| site.hook != 0));
        sites.find(|site| site.hook == hook).map(|site| site.node as u32)
    }
}

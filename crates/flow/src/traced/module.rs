//! One traced program or library during a run: the table that the runtime counts by, and the counts so far.

use super::binary::Binary;
use crate::function::add_to;
use crate::{Edge, FunctionProfile};
use proftune_base::memory;
use proftune_wire::flow::counter::{Counted, SLOTS};
use proftune_wire::flow::table::{AT_TEST, CUT, LOOPS, MOST_NODES, Node, REPEATS, Ring, Site, Step, Table, scatter};

#[derive(Default)]
pub struct Layout {
    nodes: Vec<Node>,
    steps: Vec<Step>,
    rings: Vec<Ring>,
    sites: Vec<Site>,
}

/// The default is for code that cannot be counted.
#[derive(Default)]
pub struct Module {
    pub layout: Layout,
    pub tally: Tally,
    segments: Vec<[u64; 3]>,
}

#[derive(Default)]
pub struct Tally {
    pub functions: Vec<FunctionProfile>,
    /// Each function's first node, and first ring.
    firsts: Vec<(u32, u32)>,
}

impl Module {
    pub fn new(binary: Binary) -> Result<Self, String> {
        let blocks: usize = binary.functions.iter().map(|function| function.hooks.len()).sum();
        if blocks >= MOST_NODES as usize {
            return Err(format!("it has over {MOST_NODES} traced blocks; trace fewer of its files"));
        }
        memory::claim(512 * blocks + 2 * size_of_val(&binary.functions[..]));
        let sites = vec![Site::default(); (2 * blocks).next_power_of_two()];
        let (mut layout, mut tally) =
            (Layout { rings: vec![Ring::default()], sites, ..Layout::default() }, Tally::default());
        for function in binary.functions {
            tally.firsts.push((layout.nodes.len() as u32, layout.rings.len() as u32));
            layout.add(&function.profile, &function.hooks);
            tally.functions.push(function.profile);
        }
        Ok(Module { layout, tally, segments: binary.segments })
    }

    /// The address that the file gives to the byte at an offset in it.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let holds = |[start, size, _]: &&[u64; 3]| offset.wrapping_sub(*start) < *size;
        self.segments.iter().find(holds).map(|[start, _, address]| address.wrapping_add(offset - start))
    }
}

impl Layout {
    pub fn table(&self) -> Table<'_> {
        Table { nodes: &self.nodes, steps: &self.steps, rings: &self.rings, sites: &self.sites }
    }

    fn add(&mut self, function: &FunctionProfile, hooks: &[u64]) {
        let (graph, entry, first_ring) = (function.graph(), self.nodes.len() as u32, self.rings.len() as u32);
        let (numbering, exit) = (graph.numbering(), hooks.len() - 1);
        let ring_of = |number: Option<usize>| number.map_or(0, |number| first_ring + number as u32);
        let mut flags = Vec::from_iter(numbering.cuts.iter().map(|&cut| if cut { CUT } else { 0 }));
        for (counted, shape) in function.loops().iter().zip(graph.loops()) {
            counted.tests().into_iter().for_each(|edge| flags[edge] |= AT_TEST);
            graph.shape().incoming.at(shape.header).iter().chain(&shape.exits).for_each(|&edge| flags[edge] |= LOOPS);
            let is_own = |&&edge: &&usize| graph.loop_of(graph.edges()[edge].from) == graph.loop_of(shape.header);
            shape.back_edges.iter().filter(is_own).for_each(|&edge| flags[edge] |= REPEATS);
            let (header, depth) = (entry + shape.header as u32, shape.depth as u64);
            self.rings.push(Ring { header, parent: ring_of(shape.parent), depth });
        }
        for block in 0..hooks.len() {
            let mut node = Node { entry, ring: ring_of(graph.loop_of(block)), ..Node::default() };
            let first_step = self.steps.len() as u32;
            for &edge in graph.outgoing(block) {
                let (Edge { to, .. }, increment) = (graph.edges()[edge], numbering.increments[edge]);
                match to == exit {
                    true => node.exit = increment + 1,
                    false => {
                        self.steps.push(Step { hook: hooks[to], increment, to: entry + to as u32, flags: flags[edge] })
                    }
                }
            }
            node.usual.iter_mut().zip(&self.steps[first_step as usize..]).for_each(|(copy, step)| *copy = *step);
            self.nodes.push(Node { steps: [first_step, self.steps.len() as u32], ..node });
        }
        // A block that the entry does not lead to has no numbered paths.
        for &block in graph.shape().postorder.iter().filter(|&&block| hooks[block] != 0) {
            let mut places = (scatter(hooks[block])..).map(|place| place % self.sites.len());
            let free = places.find(|&place| self.sites[place].hook == 0).unwrap_or_default();
            self.sites[free] = Site { hook: hooks[block], node: u64::from(entry) + block as u64 };
        }
    }
}

impl Tally {
    /// The program could write anything into its area, so whatever is out of range is dropped.
    pub fn add(&mut self, outcome: Counted, times: u64) -> Option<()> {
        match outcome {
            Counted::Way { start, sum, last } => {
                let place = self.firsts.partition_point(|first| first.0 <= start).checked_sub(1)?;
                let (function, entry) = (&mut self.functions[place], self.firsts[place].0);
                let start = Some((start - entry) as usize).filter(|&start| start < function.blocks.len())?;
                let way = function.graph.follow(start, sum, last.map(|last| last.wrapping_sub(entry) as usize));
                function.count_along(&way, times);
                let first = function.graph.numbering().first_from(start).filter(|_| last.is_none());
                let number = first.and_then(|first| first.checked_add(sum));
                match number.filter(|&number| number < function.graph.path_count()) {
                    Some(number) => function.list_path(number, times),
                    None => add_to(&mut function.partial_paths, times),
                }
            }
            Counted::Entry { ring, trips, iterations } if usize::from(trips.max(iterations)) < SLOTS => {
                let place = self.firsts.partition_point(|first| first.1 <= ring).checked_sub(1)?;
                let data = self.functions[place].loops.get_mut((ring - self.firsts[place].1) as usize)?;
                let histograms = data.histograms.as_mut()?;
                histograms.trips.add_to_slot(trips, times);
                histograms.iterations.add_to_slot(iterations, times);
            }
            Counted::Entry { .. } => {}
        }
        Some(())
    }
}

//! Properties of random graphs, against brute force and simulated walks.

use fastrand::Rng;
use proftune::flow::{FunctionProfile, Graph};
use std::collections::{BTreeMap, BTreeSet};

/// The last block is an exit, and every other leads forwards, so that walks end.
fn random_graph(random: &mut Rng) -> Graph {
    let blocks = random.usize(2..12);
    let mut edges = Vec::new();
    for from in (0..blocks - 1).filter(|&from| from == 0 || random.u8(..12) > 0).collect::<Vec<_>>() {
        edges.push((from, random.usize(from + 1..blocks.min(from + 3))));
        (0..random.usize(..3)).for_each(|_| edges.push((from, random.usize(1..blocks))));
    }
    random.shuffle(&mut edges);
    Graph::new(blocks, edges).unwrap()
}

fn for_random_graphs(mut check: impl FnMut(&Graph, &mut Rng)) {
    let mut random = Rng::with_seed(6);
    (0..2000).for_each(|_| check(&random_graph(&mut random), &mut random));
}

fn leaving(graph: &Graph, block: usize) -> Vec<usize> {
    (0..graph.edges().len()).filter(|&edge| graph.edges()[edge].from == block).collect()
}

fn reached(graph: &Graph, start: usize, may_take: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
    while let Some(block) = pending.pop() {
        let targets =
            leaving(graph, block).into_iter().filter(|&edge| may_take(edge)).map(|edge| graph.edges()[edge].to);
        pending.extend(targets.filter(|&to| seen.insert(to)).collect::<Vec<_>>());
    }
    seen
}

fn all_paths(graph: &Graph, block: usize, so_far: &[usize], found: &mut Vec<Vec<usize>>) {
    if leaving(graph, block).is_empty() {
        found.push(so_far.into());
    }
    for edge in leaving(graph, block) {
        let longer = [so_far, &[edge]].concat();
        match graph.cut_edges().contains(&edge) {
            true => found.push(longer),
            false => all_paths(graph, graph.edges()[edge].to, &longer, found),
        }
    }
}

/// The edges of one call.
fn walk(graph: &Graph, random: &mut Rng) -> Vec<usize> {
    let mut step = |block| random.choice(leaving(graph, block));
    std::iter::successors(step(0), |&edge| step(graph.edges()[edge].to)).collect()
}

#[test]
fn each_path_has_one_number_and_the_numbers_are_dense() {
    for_random_graphs(|graph, _| {
        let (after_cuts, mut paths) = (graph.cut_edges().into_iter().map(|edge| graph.edges()[edge].to), Vec::new());
        BTreeSet::from_iter(after_cuts.chain([0]))
            .into_iter()
            .for_each(|start| all_paths(graph, start, &[], &mut paths));
        let mut numbers = Vec::from_iter(paths.iter().map(|edges| graph.path_number(edges).unwrap()));
        paths.iter().zip(&numbers).for_each(|(edges, &number)| assert_eq!(&graph.path(number).unwrap().edges, edges));
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(0..graph.path_count()));
        assert!(graph.path(graph.path_count()).is_err());
        assert!(graph.path_number(&paths[0][1..]).is_err() || paths.contains(&paths[0][1..].to_vec()));
    });
}

#[test]
fn solved_counts_and_path_counts_are_those_of_a_walk() {
    for_random_graphs(|graph, random| {
        let (mut edges, mut blocks) = (vec![0; graph.edges().len()], vec![0; graph.block_count()]);
        let (mut from_paths, cuts) = (FunctionProfile::new("f", graph.clone()), graph.cut_edges());
        for call in (0..20).map(|_| walk(graph, random)) {
            blocks[0] += 1;
            for &edge in &call {
                edges[edge] += 1;
                blocks[graph.edges()[edge].to] += 1;
            }
            for path in call.split_inclusive(|edge| cuts.contains(edge)) {
                from_paths.add_path_with_edges(graph.path_number(path).unwrap(), 1).unwrap();
            }
        }
        let counted = graph.edges_to_count();
        let mut known = Vec::from_iter((0..edges.len()).map(|edge| counted.contains(&edge).then_some(edges[edge])));
        let mut from_edges = FunctionProfile::new("f", graph.clone());
        from_edges.add_edge_counts(&graph.solve(&known).unwrap()).unwrap();
        for function in [from_edges, from_paths] {
            assert_eq!((function.edge_counts(), function.block_counts()), (&edges[..], &blocks[..]));
            assert_eq!(function.unbalanced_blocks(), [0; 0]);
        }
        known[counted[0]] = None;
        assert!(graph.solve(&known).is_err(), "the set was not a smallest one");
    });
}

#[test]
fn dominators_loops_and_regions_meet_their_definitions() {
    let (mut nested, mut irreducible) = (0, 0);
    for_random_graphs(|graph, _| {
        let (edges, live) = (graph.edges(), reached(graph, 0, |_| true));
        let dominates = |a: usize, b: usize| a == 0 || !reached(graph, 0, |edge| edges[edge].to != a).contains(&b);
        for &block in &live {
            let above = std::iter::successors(Some(block), |&block| graph.dominators()[block]);
            assert_eq!(BTreeSet::from_iter(above), live.iter().copied().filter(|&a| dominates(a, block)).collect());
        }
        let is_back = |edge: usize| live.contains(&edges[edge].from) && dominates(edges[edge].to, edges[edge].from);
        let mut expected = BTreeMap::<usize, BTreeSet<usize>>::new();
        for back in (0..edges.len()).filter(|&edge| is_back(edge)).map(|edge| edges[edge]) {
            let inside = |&&block: &&usize| {
                block == back.to || reached(graph, block, |edge| edges[edge].to != back.to).contains(&back.from)
            };
            expected.entry(back.to).or_default().extend(live.iter().filter(inside));
        }
        let loops = graph.loops();
        assert_eq!(expected, loops.iter().map(|one| (one.header, one.blocks.iter().copied().collect())).collect());
        for one in loops {
            let leaves =
                |&edge: &usize| one.blocks.contains(&edges[edge].from) && !one.blocks.contains(&edges[edge].to);
            assert_eq!(one.exits, Vec::from_iter((0..edges.len()).filter(leaves)));
            assert_eq!(one.depth, loops.iter().filter(|outer| outer.blocks.contains(&one.header)).count());
            assert_eq!(one.depth, one.parent.map_or(1, |parent| loops[parent].depth + 1));
            nested += usize::from(one.depth > 1);
        }
        let onward = |block| reached(graph, block, |edge| !is_back(edge));
        let cycles = live.iter().map(|&a| Vec::from_iter(onward(a).into_iter().filter(|&b| onward(b).contains(&a))));
        let regions = Vec::from_iter(BTreeSet::from_iter(cycles.filter(|cycle| cycle.len() > 1)));
        assert_eq!(graph.irreducible_regions(), regions);
        irreducible += regions.len();
    });
    assert!(nested > 100 && irreducible > 100, "{nested} {irreducible}");
}

#[test]
fn numbers_that_would_overflow_are_kept_apart_by_cuts() {
    let graph = Graph::new(301, (0..300).flat_map(|block| [(block, block + 1); 2])).unwrap();
    let (cuts, mut random) = (graph.cut_edges(), Rng::with_seed(1));
    assert!(graph.path_count() <= 1 << 53 && !cuts.is_empty());
    for call in (0..50).map(|_| walk(&graph, &mut random)) {
        let pieces = call.split_inclusive(|edge| cuts.contains(edge)).map(|path| graph.path_number(path).unwrap());
        assert_eq!(call, Vec::from_iter(pieces.flat_map(|number| graph.path(number).unwrap().edges)));
    }
}

#[test]
fn counts_that_break_conservation_and_graphs_past_the_limits_are_refused() {
    let graph = Graph::new(4, [(0, 1), (1, 2), (1, 3), (2, 3)]).unwrap();
    let refusal = |known: &[Option<u64>]| graph.solve(known).unwrap_err().to_string();
    assert_eq!(refusal(&[Some(5), Some(2), Some(2), None]), "flow is not conserved at block 1");
    assert_eq!(refusal(&[Some(5), Some(7), None, None]), "flow is not conserved: edge 2 would run -2 times");
    assert_eq!(graph.solve(&[Some(u64::MAX), Some(1), None, None]).unwrap(), [u64::MAX, 1, u64::MAX - 1, 1]);
    assert!(Graph::new(usize::MAX, [(0, 1)]).is_err() && Graph::new(2, [(0, 2)]).is_err());
    let deep = (0..600).map(|block| (block, block + 1)).chain((1..300).map(|header| (600 - header, header)));
    assert_eq!(Graph::new(601, deep).unwrap_err().to_string(), "loops may be nested 200 deep");
}

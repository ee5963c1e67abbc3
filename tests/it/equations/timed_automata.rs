//! `reach` on random timed automata, against exhaustive search and against simulation.

use std::collections::HashSet;
use std::fmt::{self, Write};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fixture::*;
use crate::support::TestDirectory;

const HORIZON: i32 = 6;

/// A closed comparison of one of the two clocks with an integer.
#[derive(Clone, Copy)]
struct ClockBound {
    clock_index: usize,
    is_lower_bound: bool,
    value: i32,
}

struct TimedEdge {
    from: usize,
    to: usize,
    guard: ClockBound,
    resets_clock: bool,
    is_synchronised: bool,
}

/// Two automata of three locations, each with its own clock. With closed bounds, runs that jump only at integer
/// times reach all that any run does, by the same jumps (Henzinger, Manna and Pnueli, ICALP 1992).
struct TimedNetwork {
    /// The invariant of each location of each automaton: an upper bound on its clock.
    max_clocks: [[i32; 3]; 2],
    edges: [Vec<TimedEdge>; 2],
    /// The bad set: the first automaton is in this location, and both bounds hold.
    bad_location: usize,
    bad_bounds: [ClockBound; 2],
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct NetworkState {
    locations: [usize; 2],
    clocks: [i32; 2],
    time: i32,
}

impl ClockBound {
    fn sample(rng: &mut ChaCha8Rng) -> Self {
        Self {
            clock_index: rng.random_range(0..2),
            is_lower_bound: rng.random(),
            value: rng.random_range(0..5),
        }
    }

    fn holds(self, clocks: [i32; 2]) -> bool {
        let clock = clocks[self.clock_index];
        if self.is_lower_bound { clock >= self.value } else { clock <= self.value }
    }
}

impl fmt::Display for ClockBound {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let operator = if self.is_lower_bound { ">=" } else { "<=" };
        write!(formatter, "x[{}] {operator} {}", self.clock_index + 1, self.value)
    }
}

impl TimedEdge {
    /// The first two edges of an automaton lead through its three locations.
    fn sample(edge_index: usize, rng: &mut ChaCha8Rng) -> Self {
        let is_chain = edge_index < 2;
        Self {
            from: if is_chain { edge_index } else { rng.random_range(0..3) },
            to: if is_chain { edge_index + 1 } else { rng.random_range(0..3) },
            guard: ClockBound::sample(rng),
            resets_clock: rng.random(),
            is_synchronised: rng.random_bool(0.2),
        }
    }
}

impl TimedNetwork {
    fn sample(rng: &mut ChaCha8Rng) -> Self {
        Self {
            max_clocks: [(); 2].map(|()| [(); 3].map(|()| rng.random_range(1..8))),
            edges: [(); 2].map(|()| (0..4).map(|index| TimedEdge::sample(index, rng)).collect()),
            bad_location: rng.random_range(1..3),
            bad_bounds: [ClockBound::sample(rng), ClockBound::sample(rng)],
        }
    }

    /// Writes the network as a model whose clocks have this `rate`.
    fn write_files(&self, rate: &str) -> TestDirectory {
        let mut model = String::from("may_halt = true\nvariables.'x[i = 1:2]' = 0\n");
        for (number, (max_clocks, edges)) in (1..).zip(self.max_clocks.iter().zip(&self.edges)) {
            writeln!(model, "[automata.a{number}]\nflow.'x[{number}]' = {rate}").unwrap();
            for (location, max_clock) in max_clocks.iter().enumerate() {
                writeln!(model, "locations.l{location}.invariant = 'x[{number}] <= {max_clock}'").unwrap();
            }
            for TimedEdge { from, to, guard, resets_clock, is_synchronised } in edges {
                writeln!(
                    model,
                    "[[automata.a{number}.edges]]\nfrom = 'l{from}'\nto = 'l{to}'\nguard = '{guard}'"
                )
                .unwrap();
                if *resets_clock {
                    writeln!(model, "reset.'x[{number}]' = 0").unwrap();
                }
                if *is_synchronised {
                    model += "label = 'both'\n";
                }
            }
        }
        let [first_bound, second_bound] = self.bad_bounds;
        let bad_set = format!("a1.l{} == 1 and {first_bound} and {second_bound}", self.bad_location);
        write_model(
            &model,
            &format!("horizon = {HORIZON}\nstep = 1\n[requirements]\nr = 'always not ({bad_set})'"),
        )
    }

    /// The least number of jumps into the bad set, by breadth-first search over integer times.
    fn find_violation_depth(&self, max_depth: usize) -> Option<usize> {
        let mut entry_states = HashSet::from([NetworkState::default()]);
        for depth in 0..=max_depth {
            let states: HashSet<_> = entry_states.iter().flat_map(|&state| self.iter_delays(state)).collect();
            if states.iter().any(|state| self.is_bad(state)) {
                return Some(depth);
            }
            entry_states = states.into_iter().flat_map(|state| self.list_jump_targets(state)).collect();
        }
        None
    }

    fn is_bad(&self, state: &NetworkState) -> bool {
        state.locations[0] == self.bad_location
            && self.bad_bounds.iter().all(|bound| bound.holds(state.clocks))
    }

    fn satisfies_invariants(&self, state: &NetworkState) -> bool {
        (0..2).all(|index| state.clocks[index] <= self.max_clocks[index][state.locations[index]])
    }

    fn iter_delays(&self, state: NetworkState) -> impl Iterator<Item = NetworkState> {
        let add_delay = move |delay| NetworkState {
            clocks: state.clocks.map(|clock| clock + delay),
            time: state.time + delay,
            ..state
        };
        (0..=HORIZON - state.time).map(add_delay).filter(|state| self.satisfies_invariants(state))
    }

    fn list_jump_targets(&self, state: NetworkState) -> Vec<NetworkState> {
        let iter_options = |index: usize| {
            let edges = self.edges[index].iter();
            let enabled = edges
                .filter(move |edge| edge.from == state.locations[index] && edge.guard.holds(state.clocks));
            enabled.map(Some).chain([None])
        };
        let pairs = iter_options(0).flat_map(|first| iter_options(1).map(move |second| [first, second]));
        let take_edges = |edges: [Option<&TimedEdge>; 2]| NetworkState {
            locations: [0, 1].map(|index| edges[index].map_or(state.locations[index], |edge| edge.to)),
            clocks: [0, 1].map(|index| {
                if edges[index].is_some_and(|edge| edge.resets_clock) { 0 } else { state.clocks[index] }
            }),
            time: state.time,
        };
        pairs
            .filter(|&edges| self.is_jump(edges))
            .map(take_edges)
            .filter(|state| self.satisfies_invariants(state))
            .collect()
    }

    /// Whether the label allows these `edges`, one or none of each automaton, to be taken together.
    fn is_jump(&self, edges: [Option<&TimedEdge>; 2]) -> bool {
        let uses_label = |index: usize| self.edges[index].iter().any(|edge| edge.is_synchronised);
        match edges {
            [Some(first), Some(second)] => first.is_synchronised && second.is_synchronised,
            [Some(first), None] => !(first.is_synchronised && uses_label(1)),
            [None, Some(second)] => !(second.is_synchronised && uses_label(0)),
            [None, None] => false,
        }
    }
}

#[test]
fn reach_agrees_with_exhaustive_search() {
    let mut distinct_depths = HashSet::new();
    for seed in 0..200 {
        let network = TimedNetwork::sample(&mut ChaCha8Rng::seed_from_u64(seed));
        let directory = network.write_files("1");
        let expected_depth = network.find_violation_depth(4);
        assert_eq!(find_violation_depth(&load_problem(&directory), 4), expected_depth, "seed {seed}");
        distinct_depths.insert(expected_depth);
    }
    assert!(distinct_depths.len() >= 5, "{distinct_depths:?}");
}

#[test]
fn reach_with_free_rates_is_no_deeper_than_any_simulated_violation() {
    let mut violation_count = 0;
    for seed in 0..60 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let directory = TimedNetwork::sample(&mut rng).write_files("[0.5, 2]");
        let problem = load_problem(&directory);
        let depth = find_violation_depth(&problem, 3);
        let mut system = create_system(&problem);
        for _ in 0..50 {
            let trace = simulate_on(system.as_mut(), &problem, &sample_decisions(&problem, &mut rng), 0);
            // A jump that changes nothing leaves no sample, and no shortest path needs one.
            let jump_count = list_jump_times(&trace).len();
            if is_violated(&problem, &trace) && jump_count <= 3 {
                violation_count += 1;
                assert!(depth.is_some_and(|depth| depth <= jump_count), "seed {seed}");
            }
        }
    }
    assert!(violation_count > 50, "{violation_count}");
}

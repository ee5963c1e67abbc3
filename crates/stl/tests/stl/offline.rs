//! The offline monitor against the reference implementation.

use falsum_stl::expr::{F32x16, LANE_COUNT};
use falsum_stl::stl::{Buffers, Evaluator, Lattice, Plan, TimeDirection, Verdict};
use rand::RngExt;

use crate::random::{Grammar, RandomTrace, Tree, create_rng};
use crate::reference::{Grid, Semantics, Value};
use crate::support::{assert_robustness_signal, parse_formula};

/// A trace on which every formula is evaluated in discrete time.
fn generate_aligned_trace(case: u64) -> RandomTrace {
    let rng = &mut create_rng(1, case);
    RandomTrace::from_ticks((0..rng.random_range(1..25)).collect(), rng)
}

#[test]
fn evaluation_matches_reference_at_every_sample() {
    for case in 0..5000 {
        let rng = &mut create_rng(2, case);
        let tree = Grammar::FULL.generate_tree(4, rng);
        let samples = RandomTrace::new(20, rng);
        let formula = tree.to_formula();
        let trace = samples.to_trace();
        let expected = Grid::new(&tree, &samples, 2).compute_evaluations(&tree);
        assert_eq!(formula.evaluate_signal(&trace).unwrap(), expected, "{case}: {tree} on {samples:?}");
        assert_eq!(formula.judge(&trace).unwrap(), expected[0], "{case}: {tree}");
        assert_robustness_signal(&expected, &formula, &trace);
    }
}

#[test]
fn reused_evaluator_matches_a_new_one() {
    for case in 0..300 {
        let rng = &mut create_rng(7, case);
        let formula = Grammar::FULL.generate_tree(4, rng).to_formula();
        let mut evaluator = Evaluator::new(&formula);
        let mut samples = RandomTrace::new(20, rng);
        for _ in 0..8 {
            samples = if rng.random() {
                RandomTrace::new(20, rng)
            } else {
                RandomTrace::from_ticks(samples.ticks, rng)
            };
            let trace = samples.to_trace().with_truncation(rng.random_bool(0.3));
            assert_eq!(evaluator.evaluate(&trace), formula.judge(&trace), "{case}");
        }
    }
}

#[test]
fn truncated_trace_bounds_contain_the_complete_result() {
    let mut decided_count = 0;
    for case in 0..4000 {
        let rng = &mut create_rng(15, case);
        let tree = Grammar::FULL.generate_tree(3, rng);
        let formula = tree.to_formula();
        let complete = RandomTrace::new(30, rng);
        let prefix = complete.to_prefix(rng.random_range(1..=complete.ticks.len()));
        let traces = [prefix.to_trace().with_truncation(true), complete.to_trace()];
        let mut results = vec![traces.each_ref().map(|trace| formula.judge(trace).unwrap())];
        // Time robustness in discrete time does not bound that in continuous time.
        if tree.is_aligned_with(&prefix.ticks) == tree.is_aligned_with(&complete.ticks) {
            let direction = [TimeDirection::Both, TimeDirection::Right][case as usize % 2];
            results.push(
                traces
                    .each_ref()
                    .map(|trace| formula.evaluate_time_robustness(trace, direction, 0..1).unwrap()[0]),
            );
        }
        for [early, last] in results {
            assert!(
                early.lower <= last.lower + 1e-6 && last.upper <= early.upper + 1e-6,
                "{case}: {tree}: {early:?}, {last:?}"
            );
            assert!([Verdict::Inconclusive, last.verdict].contains(&early.verdict), "{case}: {tree}");
            decided_count += usize::from(early.verdict != Verdict::Inconclusive);
        }
        formula.explain(&traces[0]).unwrap();
    }
    assert!(decided_count > 4000, "{decided_count}");
}

#[test]
fn qb_robustness_matches_reference() {
    let mut finite_count = 0;
    for case in 0..3000 {
        let rng = &mut create_rng(6, case);
        let tree =
            Grammar { comparisons: &["<", "<=", ">", ">=", "=="], ..Grammar::FULL }.generate_tree(4, rng);
        let samples = generate_aligned_trace(case);
        let mut path = Vec::new();
        let mut subtree = &tree;
        while let Tree::Operation { operands, .. } = subtree {
            path.push(rng.random_range(0..operands.len()));
            subtree = &operands[path[path.len() - 1]];
        }
        let actual = tree.to_formula().focus_on_path(&path).evaluate(&samples.to_trace()).unwrap();
        let expected = Grid::new(&tree, &samples, 2).evaluate_samples(&tree, Semantics::Focused(&path))[0];
        assert_eq!(Value { lower: actual.lower, upper: actual.upper }, expected, "{tree} along {path:?}");
        finite_count += usize::from(actual.upper.is_finite());
    }
    assert!(finite_count > 500, "{finite_count}");
}

#[test]
fn long_signal_matches_each_sample_evaluated_alone() {
    for case in 0..60 {
        let rng = &mut create_rng(4, case);
        let tree = Grammar::FULL.generate_tree(3, rng);
        // Half of the traces have a rare gap or repeated timestamp.
        let irregularity = [0.0, 0.001][case as usize % 2];
        let mut ticks = vec![0];
        for index in 0..10_000 {
            ticks.push(ticks[index] + if rng.random_bool(irregularity) { rng.random_range(0..4) } else { 1 });
        }
        let trace = RandomTrace::from_ticks(ticks, rng).to_trace();
        let formula = tree.to_formula();
        assert_robustness_signal(&formula.evaluate_signal(&trace).unwrap(), &formula, &trace);
        // The window at a single sample is found by binary search, without the sweep's batches.
        let find_spans =
            |samples| Plan::for_trace(&formula, formula.root(), &trace, samples).steps.pop().unwrap().spans;
        for (sample_index, span) in find_spans(0..trace.time().len()).into_iter().enumerate().step_by(97) {
            assert_eq!(find_spans(sample_index..sample_index + 1), [span], "{tree}");
        }
    }
}

#[test]
fn unbounded_robustness_in_blocks_matches_evaluation() {
    for case in 0..200 {
        let rng = &mut create_rng(17, case);
        let text = format!(
            "{} ({})",
            ["always", "eventually"][case as usize % 2],
            Grammar::FULL.generate_tree(2, rng)
        );
        let samples = if case < 20 {
            RandomTrace::from_ticks((0..12_000).collect(), rng)
        } else {
            RandomTrace::new(40, rng)
        };
        let trace = samples.to_trace();
        let formula = parse_formula(&text, &trace);
        assert_robustness_signal(&formula.evaluate_signal(&trace).unwrap(), &formula, &trace);
    }
}

#[test]
fn each_simd_lane_matches_reference() {
    let mut buffers = Buffers::default();
    for case in 0..300 {
        let rng = &mut create_rng(3, case);
        let tree = Grammar { comparisons: &["<", ">="], ..Grammar::FULL }.generate_tree(4, rng);
        let ticks = generate_aligned_trace(case).ticks;
        let samples: Vec<RandomTrace> =
            (0..LANE_COUNT).map(|_| RandomTrace::from_ticks(ticks.clone(), rng)).collect();
        let traces: Vec<_> = samples.iter().map(RandomTrace::to_trace).collect();
        let formula = tree.to_formula();
        let pack_signal = |name: &str| -> Vec<F32x16> {
            let pack_sample = |index: usize| {
                F32x16(std::array::from_fn(|lane| traces[lane].signal(name).unwrap()[index] as f32))
            };
            (0..ticks.len()).map(pack_sample).collect()
        };
        let signals: Vec<_> =
            formula.readings().iter().map(|reference| pack_signal(&reference.signal)).collect();
        let plan = Plan::new(&formula, traces[0].time());
        let result = plan.evaluate(&mut buffers, F32x16::TOP, |literal, indices, output| {
            let margin = &formula.predicates()[literal.predicate].margin;
            let margins = margin.evaluate_columns(indices.len(), |index| {
                plan.read_signal(index, &signals[index], indices.clone())
            });
            output.extend(margins.into_iter().map(|margin| margin * literal.sign() as f32));
        })[0];
        for (lane_samples, actual) in samples.iter().zip(result.0) {
            let expected = Grid::new(&tree, lane_samples, 2).evaluate_samples(&tree, Semantics::Space)[0];
            assert_eq!(f64::from(actual), expected.upper, "{tree}");
        }
    }
}

#[test]
fn explanation_states_only_what_the_trace_shows() {
    for case in 0..3000 {
        let rng = &mut create_rng(5, case);
        let tree = Grammar { has_shifts: case % 2 == 0, ..Grammar::FULL }.generate_tree(4, rng);
        let trace = RandomTrace::new(25, rng).to_trace();
        let formula = tree.to_formula();
        let explanation = formula.explain(&trace).unwrap();
        let robustness = explanation.evaluation.robustness();
        let deciding_count = explanation.facts.iter().filter(|fact| fact.is_deciding).count();
        assert_eq!(deciding_count, usize::from(robustness.is_finite()), "{case}: {tree}");
        for fact in &explanation.facts {
            let predicate = &formula.predicates()[fact.predicate];
            let [left, right] = fact.side_values;
            let comparison =
                parse_formula(&format!("x * 0 + {left} {} {right}", predicate.get_operator(false)), &trace);
            let evaluation = comparison.judge(&trace).unwrap();
            assert_eq!(evaluation.verdict == Verdict::Satisfied, fact.holds, "{case}: {tree}");
            assert!(!fact.is_deciding || evaluation.robustness().abs() == robustness.abs(), "{case}: {tree}");
            assert_eq!(
                fact.holds != fact.is_expected_to_hold,
                explanation.evaluation.verdict == Verdict::Violated,
                "{case}: {tree}"
            );
            assert!(fact.sample_range.contains(&fact.sample_index), "{case}: {tree}");
            assert!((fact.time_range[0]..=fact.time_range[1]).contains(&fact.time), "{case}: {tree}");
            if case % 2 == 1 {
                let evaluations =
                    parse_formula(&predicate.format_label(), &trace).evaluate_signal(&trace).unwrap();
                let mut verdicts =
                    evaluations[fact.sample_range.clone()].iter().map(|evaluation| evaluation.verdict);
                assert!(verdicts.all(|verdict| verdict == evaluation.verdict), "{case}: {tree}");
            }
        }
    }
}

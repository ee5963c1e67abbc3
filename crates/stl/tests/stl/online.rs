//! The online monitor against the offline monitor.

use falsum_stl::stl::{Formula, Online, OnlineError, Scope};
use rand::RngExt;

use crate::random::{Grammar, RandomTrace, create_rng};
use crate::support::{create_trace, parse_formula, push_samples};

const BOUNDED_GRAMMAR: Grammar =
    Grammar { has_unbounded_future: false, widths: &[0, 1, 2, 3, 7, 30, 200], ..Grammar::FULL };

fn parse_on_x(text: &str) -> Formula {
    Formula::parse(text, &Scope::of_signals(["x"])).unwrap()
}

#[test]
fn every_sample_matches_the_offline_monitor() {
    for case in 0..2000 {
        let rng = &mut create_rng(11, case);
        let tree = BOUNDED_GRAMMAR.generate_tree(4, rng);
        let samples = RandomTrace::new([12, 12, 40, 600][case as usize % 4], rng);
        let formula = tree.to_formula();
        let trace = samples.to_trace().with_truncation(rng.random_bool(0.3));
        let mut stream = push_samples(&formula, &trace);
        let summary =
            if trace.is_truncated() { stream.monitor.finish_truncated() } else { stream.monitor.finish() }
                .unwrap();
        stream.evaluations.extend(summary.pending_evaluations);
        let expected = formula.evaluate_signal(&trace).unwrap();
        assert_eq!(stream.evaluations.len(), expected.len(), "{case}: {tree}");

        // While the stream is aligned, the evaluations are those of an aligned trace.
        let aligned_count = (1..=samples.ticks.len())
            .take_while(|&count| tree.is_aligned_with(&samples.ticks[..count]))
            .count();
        let may_differ =
            !tree.is_right_continuous() && (aligned_count < samples.ticks.len() || trace.is_truncated());
        let first_index = if may_differ { stream.evaluation_counts[aligned_count - 1] } else { 0 };
        for (index, &expected) in expected.iter().enumerate().skip(first_index) {
            assert_eq!(
                stream.evaluations[index],
                (trace.time()[index], expected),
                "{case}: {tree} at {index}"
            );
        }
        assert_eq!(summary.judgement, Ok(expected[0]), "{case}: {tree}");
        for trigger_index in summary.idle_triggers.into_iter().filter(|_| !trace.is_truncated()) {
            assert_eq!(formula.has_trigger_held(trigger_index, &trace), Ok(false), "{case}: {tree}");
        }
    }
}

#[test]
fn unbounded_and_undefined_formulas_end_with_the_offline_verdict() {
    let mut refused_count = 0;
    let mut undefined_count = 0;
    for case in 0..2000 {
        let rng = &mut create_rng(12, case);
        let grammar = Grammar { has_unbounded_future: case % 4 == 0, ..BOUNDED_GRAMMAR };
        let mut left = format!("({})", grammar.generate_tree(2, rng));
        let right = format!("({})", grammar.generate_tree(2, rng));
        if rng.random() {
            left = left.replacen("x[", "0 * sqrt(x + 1) + x[", 1);
        }
        let text = match case % 5 {
            0 => format!("always {left}"),
            1 => format!("(eventually[1.5,inf] {left}) and {right}"),
            2 => format!("{left} until[{},inf] {right}", rng.random_range(0..3)),
            3 => format!("(always_(0.3,inf) {left}) <-> (eventually {right})"),
            _ => format!("{left} or not ({left} unless {right})"),
        };
        let trace = RandomTrace::new([12, 12, 12, 12, 12, 40, 400][case as usize % 7], rng)
            .to_trace()
            .with_truncation(rng.random_bool(0.3));
        let formula = parse_formula(&text, &trace);
        if Online::new(&formula).is_err() {
            assert!(grammar.has_unbounded_future, "{text}");
            refused_count += 1;
            continue;
        }
        let monitor = push_samples(&formula, &trace).monitor;
        let summary =
            if trace.is_truncated() { monitor.finish_truncated() } else { monitor.finish() }.unwrap();
        let expected = formula.judge(&trace);
        undefined_count += usize::from(expected.is_err());
        assert_eq!(summary.judgement.ok(), expected.ok(), "{case}: {text} on {trace:?}");
    }
    assert!(refused_count > 50 && undefined_count > 20, "{refused_count} {undefined_count}");
}

#[test]
fn outermost_unbounded_operator_gives_its_value_so_far() {
    for case in 0..200 {
        let rng = &mut create_rng(13, case);
        let operand = BOUNDED_GRAMMAR.generate_tree(2, rng);
        let trace = RandomTrace::new(300, rng).to_trace();
        for (future, past) in [("always", "historically"), ("eventually", "once")] {
            let [actual, expected] = [future, past].map(|operator| {
                let mut stream =
                    push_samples(&parse_formula(&format!("{operator} ({operand})"), &trace), &trace);
                stream.evaluations.extend(stream.monitor.finish().unwrap().pending_evaluations);
                stream.evaluations
            });
            assert_eq!(actual, expected, "{case}: {future} {operand}");
        }
    }
}

#[test]
fn sample_is_evaluated_once_a_timestamp_is_past_its_windows() {
    let trace = create_trace(&[("x", &[0.0; 10])]);
    for (text, expected_count) in [
        ("once (x > 1)", 10),
        ("always (x < 1)", 10),
        ("next (x < 1)", 9),
        ("always[0,2] (x < 1)", 7),
        ("always[0,2] eventually[0,3] (x < 1)", 4),
    ] {
        assert_eq!(push_samples(&parse_on_x(text), &trace).evaluations.len(), expected_count, "{text}");
    }
}

#[test]
fn memory_is_bounded_by_the_windows() {
    for text in [
        "always ((x > 0) -> eventually[0,5] (x < 0))",
        "(historically (x < 2)) and ((x > 0) since[3,inf] (prev (x[t-2] < 0)))",
        "((x < 2) until[1,inf] (x[t+1] > 3)) or always[0,5] (next (x > 0))",
    ] {
        for jitter in [0.0, 0.003] {
            let formula = parse_on_x(text);
            let mut monitor = Online::new(&formula).unwrap();
            let mut max_buffered_count = 0;
            let mut evaluation_count = 0;
            for sample_index in (0..30_000).map(f64::from) {
                let time = sample_index / 100.0 + jitter * sample_index.sin();
                evaluation_count +=
                    monitor.push(time, &vec![time.sin(); formula.readings().len()]).unwrap().count();
                max_buffered_count = max_buffered_count.max(monitor.count_buffered_values());
            }
            assert!(max_buffered_count < 2500, "{text}: {max_buffered_count}");
            assert!(evaluation_count > 29_000, "{text}: {evaluation_count}");
        }
    }
}

#[test]
fn invalid_sample_is_refused_and_changes_nothing() {
    assert_eq!(Online::new(&parse_on_x("eventually always (x > 0)")).err(), Some(OnlineError::Unbounded));
    let mut monitor = Online::new(&parse_on_x("always (x > 0)")).unwrap();
    assert!(monitor.clone().finish().is_err());
    assert_eq!(monitor.push(1.0, &[2.0]).unwrap().count(), 1);
    for (time, value, message) in
        [(0.5, -1.0, "from 1 to 0.5"), (2.0, f64::NAN, "`x` is NaN"), (f64::NAN, -1.0, "finite")]
    {
        assert!(monitor.push(time, &[value]).err().unwrap().to_string().contains(message));
    }
    assert_eq!(monitor.finish().unwrap().judgement.unwrap().robustness(), 2.0);
}

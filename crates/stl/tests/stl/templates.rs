//! Templates against the same text with a constant, and their monotonicity against a sweep of the unknown.

use falsum_stl::signal::{Range, Trace};
use falsum_stl::stl::{Formula, FormulaTemplate, IntervalError, Scope, Verdict};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng as Rng;

use crate::random::create_rng;

/// The range of the unknown `p` and of the signal `u`. The signal `x` has none.
const RANGE: Range = Range { low: 0.5, high: 3.0 };

const SAMPLE_COUNT: usize = 14;
const SWEEP_STEPS: u32 = 20;

/// What increasing `p` may do to a template.
#[derive(Debug, PartialEq)]
struct Effects {
    loosens: bool,
    tightens: bool,
}

fn parse_template(text: &str) -> FormulaTemplate {
    FormulaTemplate::parse(text, &Scope { unknowns: vec!["p".into()], ..Scope::of_signals(["x", "u"]) })
        .unwrap()
}

fn analyze_effects(text: &str) -> Effects {
    let monotonicity = parse_template(text).analyze_monotonicity("p", |name| (name != "x").then_some(RANGE));
    Effects {
        loosens: monotonicity.loosened_subformula.is_some(),
        tightens: monotonicity.tightened_subformula.is_some(),
    }
}

#[test]
fn monotonicity_follows_the_operators() {
    let loosening = [
        "x < p",
        "not (x > p)",
        "(x > p) -> (u < 1)",
        "x < 2 * p - p",
        "x < p * u",
        "x / u < p^2",
        "abs(x) / p < 1",
        "x < min(p, 2) + sqrt(p) + log(p) + 2^p",
        "x > cos(p)",
        "x < p * abs(x)",
        "eventually[0,p] x > 0",
        "always[p,5] x > 0",
        "always[0,5 - p] x > 0",
        "not always[0,p] x > 0",
        "(x > 0) until[0,p] (u > 1)",
        "fast = x > p; always (not fast)",
        "once[0,1000 * p ms] x > 0",
        "unused = x > p; x < p",
    ];
    let mixed = [
        "x == p",
        "(x < p) <-> (u > 1)",
        "x < p * x",
        "abs(x - p) < 1",
        "always[p,p + 1] x > 0",
        "x < sin(p)",
        "x < p and x > p - 1",
        "x < 1 / (p - 1)",
        "rise(x > p)",
        "x < (p - 1)^2",
    ];
    for text in loosening {
        assert_eq!(analyze_effects(text), Effects { loosens: true, tightens: false }, "{text}");
        let (definitions, result) = text.split_at(text.rfind(';').map_or(0, |index| index + 1));
        let negation = format!("{definitions} not ({result})");
        assert_eq!(analyze_effects(&negation), Effects { loosens: false, tightens: true }, "{text}");
    }
    for text in mixed {
        assert_eq!(analyze_effects(text), Effects { loosens: true, tightens: true }, "{text}");
    }
    assert_eq!(analyze_effects("always[0,2] x < 1"), Effects { loosens: false, tightens: false });
}

fn generate_expression(depth: usize, rng: &mut Rng) -> String {
    if depth == 0 {
        return (*["x", "u", "p", "2", "0.7"].choose(rng).unwrap()).into();
    }
    let patterns = [
        "(A + B)",
        "(A - B)",
        "(A * B)",
        "(A / (1 + abs(B)))",
        "min(A, B)",
        "abs(A)",
        "(A^2)",
        "(A^3)",
        "exp(A)",
        "sin(A)",
        "(-A)",
    ];
    let [left, right] = [0, 1].map(|_| generate_expression(rng.random_range(0..depth), rng));
    patterns.choose(rng).unwrap().replace('A', &left).replace('B', &right)
}

fn generate_condition(depth: usize, rng: &mut Rng) -> String {
    if depth == 0 {
        return format!(
            "({} {} {})",
            generate_expression(2, rng),
            ["<", ">="].choose(rng).unwrap(),
            generate_expression(0, rng)
        );
    }
    let patterns = [
        "not A",
        "A and B",
        "A or B",
        "A -> B",
        "alwaysW A",
        "eventuallyW A",
        "A untilW B",
        "A releaseW B",
        "next (A sinceW B)",
        "eventually[4,4] onceW A",
        "always[4,4] historicallyW A",
    ];
    let window =
        ["[0,2]", "[1,3]", "[0,p]", "[p,4]", "[3 - p,3]", "[0.5,2 / p]", "[p / 2,inf]"].choose(rng).unwrap();
    let [left, right] = [0, 1].map(|_| generate_condition(rng.random_range(0..depth), rng));
    format!(
        "({})",
        patterns.choose(rng).unwrap().replace('W', window).replace('A', &left).replace('B', &right)
    )
}

fn generate_trace(rng: &mut Rng) -> Trace {
    const MEAN_STEP: f64 = 0.6;
    let time =
        (0..SAMPLE_COUNT).map(|index| index as f64 * MEAN_STEP + rng.random_range(0.0..MEAN_STEP)).collect();
    let mut generate_values =
        |low, high| (0..SAMPLE_COUNT).map(|_| rng.random_range(low..high)).collect::<Vec<f64>>();
    Trace::new(time, [("x", generate_values(-2.0, 3.0)), ("u", generate_values(RANGE.low, RANGE.high))])
        .unwrap()
}

/// For increasing values of `p`, whether `text` is not violated. Asserts that its template agrees at each.
fn sweep_unknown(text: &str, trace: &Trace) -> Vec<bool> {
    let template = parse_template(text);
    let evaluate_step = |step| {
        let value = RANGE.low + f64::from(step) * ((RANGE.high - RANGE.low) / f64::from(SWEEP_STEPS));
        let scope = Scope { constants: [("p".into(), value)].into(), ..Scope::of_signals(["x", "u"]) };
        let evaluation = template.instantiate(&[value]).unwrap().judge(trace).unwrap();
        assert_eq!(evaluation, Formula::parse(text, &scope).unwrap().judge(trace).unwrap(), "{text}");
        evaluation.verdict != Verdict::Violated
    };
    (0..=SWEEP_STEPS).map(evaluate_step).collect()
}

#[test]
fn reported_monotonicity_holds_on_random_traces() {
    let mut monotonic_change_count = 0;
    for case in 0..2000 {
        let mut rng = create_rng(20, case);
        let text = generate_condition(3, &mut rng);
        let passes = sweep_unknown(&text, &generate_trace(&mut rng));
        let effects = analyze_effects(&text);
        for &[_, passes_after] in passes.array_windows().filter(|[before, after]| before != after) {
            assert!(if passes_after { effects.loosens } else { effects.tightens }, "{text}: {passes:?}");
            monotonic_change_count += usize::from(effects.loosens != effects.tightens);
        }
    }
    assert!(monotonic_change_count > 80, "{monotonic_change_count}");
}

#[test]
fn invalid_interval_error_has_the_bounds() {
    let scope = Scope { unknowns: vec!["p".into()], ..Scope::of_signals(["x"]) };
    let template = FormulaTemplate::parse("always[p,2] (x > 0)", &scope).unwrap();
    assert_eq!(template.instantiate(&[3.0]).unwrap_err(), IntervalError::Empty { lower: 3.0, upper: 2.0 });
    assert_eq!(template.instantiate(&[-1.0]).unwrap_err(), IntervalError::InvalidLowerBound { lower: -1.0 });
}

//! Formulas as English sentences.

use falsum_stl::signal::Trace;
use falsum_stl::stl::{Formula, Scope};

fn parse_formula(text: &str) -> Formula {
    let mut scope = Scope::of_signals(["x", "y"]);
    scope.constants.insert("top".into(), 5.0);
    Formula::parse(text, &scope).unwrap()
}

#[test]
fn formula_is_rendered_as_an_english_sentence() {
    for (text, expected) in [
        ("always[0,20] (x < 120)", "At all times from 0 to 20 s, x is below 120."),
        ("top >= x", "At the start, x is at most top (5)."),
        ("eventually (not (x < 1))", "At some time, x is at least 1."),
        (
            "always ((x != 2) -> eventually[0,3] always[1,2] (y > 0))",
            "At all times, if x differs from 2, then at some time in the next 3 s, at all times 1 to 2 s later, y is above 0.",
        ),
        (
            "(x > 0) until[1,4] (y == 1)",
            "At some time from 1 to 4 s, y equals 1, and until then x is above 0.",
        ),
        (
            "always[2,inf] (x > 0 or once[0,1] y > 0)",
            "At all times from 2 s on, x is above 0 or (at some time in the last 1 s, y is above 0).",
        ),
    ] {
        assert_eq!(parse_formula(text).to_english(), expected);
    }
}

#[test]
fn explanation_of_an_exponentially_large_formula_is_bounded() {
    let definitions: String =
        (1..60).map(|index| format!("p{index} = p{0} or always[0,1] p{0}; ", index - 1)).collect();
    let formula = parse_formula(&format!("p0 = x < 0; {definitions} p59"));
    let trace = Trace::new((0..80).map(f64::from).collect(), [("x", vec![1.0; 80])]).unwrap();
    let explanation = formula.explain(&trace).unwrap();
    assert!(explanation.facts.iter().any(|fact| fact.is_deciding));
    assert!(explanation.subformulas.len() < 1_000);
    assert!(formula.to_english().len() < 3_000);
}

//! Requirement files of Breach and RTAMT.

use falsum_stl::stl::{Dialect, Formula, Node, NodeId, ParseError, RequirementFile, Scope};
use rand::seq::IndexedRandom;

use crate::random::create_rng;
use crate::support::{create_trace, evaluate_text};

fn create_scope() -> Scope {
    Scope::of_signals(["a", "b", "c", "x", "gear"])
}

/// Parses the formula `name` of the file `text`, or without a name its first default requirement.
fn parse_file(text: &str, dialect: Option<Dialect>, name: Option<&str>) -> Result<Formula, ParseError> {
    let file = RequirementFile::new(text, dialect)?;
    file.parse_formula(name.unwrap_or(file.list_default_requirements()[0]), &create_scope()).unwrap()
}

/// The subformula at `node` as a tree, which does not depend on the order in which it was parsed.
fn format_tree(formula: &Formula, node: NodeId) -> String {
    let node = &formula.nodes()[node];
    if let Node::Predicate(index) = node {
        let predicate = &formula.predicates()[*index];
        let references: Vec<_> =
            predicate.margin.iter_variables().map(|variable| &formula.readings()[variable]).collect();
        let margin_at_one = predicate.margin.evaluate_columns(1, |_| vec![1.0].into());
        return format!("{references:?} {margin_at_one:?} {:?}", predicate.relation);
    }
    // The debug text, up to the end of the interval if there is one, names the operator but not its operands.
    let debug_text = format!("{node:?}");
    let (operator, _) = debug_text.split_once('}').or(debug_text.split_once('(')).unwrap();
    let operands: Vec<_> = node.operands().iter().map(|&operand| format_tree(formula, operand)).collect();
    format!("{operator}({})", operands.join(", "))
}

/// Asserts that the result of [`parse_file`] has the same tree as falsum's own formula `expected_text`.
#[track_caller]
fn assert_parses_as(text: &str, dialect: Option<Dialect>, name: Option<&str>, expected_text: &str) {
    let actual = parse_file(text, dialect, name).unwrap();
    let expected = Formula::parse(expected_text, &create_scope()).unwrap();
    assert_eq!(format_tree(&actual, actual.root()), format_tree(&expected, expected.root()), "{text}");
}

#[test]
fn each_dialect_has_its_own_precedence_and_associativity() {
    let rows = [
        ["A or B and C", "A or (B and C)", "A or (B and C)"],
        ["A or B => C", "(A or B) => C", "A or (B => C)"],
        ["A => B or C", "A => (B or C)", "(A => B) or C"],
        ["A => B and C", "A => (B and C)", "A => (B and C)"],
        ["A => B => C", "(A => B) => C", "A => (B => C)"],
        ["A until B until C", "(A until B) until C", "A until (B until C)"],
        ["A until[0,1] B until C", "(A until[0,1] B) until C", "(A until[0,1] B) until C"],
        ["not A until B and C", "((not A) until B) and C", "((not A) until B) and C"],
        ["always A or B or C", "(always A) or B or C", "(always A) or B or C"],
    ];
    let expand = |text: &str| text.replace('A', "a > 0").replace('B', "b > 0").replace('C', "c > 0");
    for [text, expected_in_rtamt, expected_in_breach] in rows {
        assert_parses_as(&expand(text), Some(Dialect::Rtamt), None, &expand(expected_in_rtamt));
        assert_parses_as(&expand(text), Some(Dialect::Breach), None, &expand(expected_in_breach));
    }
    let expected = expand("A xor (B iff (C -> (A since (B unless C))))");
    assert_parses_as(&expand("A xor B iff C -> A since B unless C"), None, None, &expected);
}

const BREACH_FILE: &str = "\u{feff}# Gearbox\r
input signal a, b\r
param low=-2, d = .5,  T=max(1, 2)*d\r
gear := gear[t]==3   # hides the signal\r
rise := x[t+d]-x[t] > low\r
unused := x[t] > 0\r
hold := alw_[0 T] (gear =>\r
   rise)\r
param other=1\r
elsewhere := torque[t] < limit\r
late := ev_[0,T] (rise and a[t].*b[t])\r
param low=7\r
test first {\r
";

#[test]
fn breach_requirements_are_the_unused_temporal_formulas() {
    assert_eq!(
        RequirementFile::new(BREACH_FILE, None).unwrap().list_default_requirements(),
        ["hold", "late"]
    );
    assert_parses_as(BREACH_FILE, None, Some("hold"), "always[0,1] (gear == 3 -> x[t+0.5] - x > -2)");
    assert_parses_as(BREACH_FILE, None, Some("late"), "eventually[0,1] (x[t+0.5] - x > 7 and a * b != 0)");
    assert_parses_as(BREACH_FILE, None, Some("unused"), "x > 0");
    assert_parses_as("p := x[t] > 1\np := alw p", None, None, "always x > 1");
}

#[test]
fn rtamt_requirement_is_the_last_formula() {
    let text = "specification Limit\nfrom geometry import Point\ninput float x\nPoint p\nfloat y = 0\n\
                const float top = -5\n@topic(x, car/x)\n// twice\ny = x * 2;\nok = y <= top;\nalways[0:500ms] ok;";
    assert_eq!(RequirementFile::new(text, None).unwrap().list_default_requirements(), ["Limit"]);
    assert_parses_as(text, None, None, "always[0,0.5] (x * 2 <= -5)");
    let without_semicolons = "output float out\nhigh = x > 1\nout = G(high -> F[0,1] a)";
    assert_parses_as(without_semicolons, None, None, "always (x > 1 -> eventually[0,1] a > 0)");
}

#[test]
fn breach_power_is_left_associative() {
    let trace = create_trace(&[("x", &[2.0])]);
    for (expression, expected) in [
        ("x[t]^3^2", 64.0),
        ("x[t].^3.^2", 64.0),
        ("-x[t]^2^3", -64.0),
        ("x[t]^(3^2)", 512.0),
        ("x[t]^-1*8", 4.0),
        ("x[t]^p", 64.0),
    ] {
        let formula = parse_file(&format!("param p=6^2^0.5\nphi := {expression} > 0"), None, None).unwrap();
        assert_eq!(formula.judge(&trace).unwrap().robustness(), expected, "{expression}");
    }
    assert_eq!(evaluate_text("x^3^2 > 0", &trace).robustness(), 512.0);
}

#[test]
fn error_has_the_position_and_cause() {
    for (text, name, expected_message, expected_offset) in [
        ("param top=1\np := alw (x[t] < tpo)", None, "unknown parameter `tpo`; did you mean `top`?", 29),
        (BREACH_FILE, Some("elsewhere"), "unknown name `torque`", BREACH_FILE.find("torque").unwrap()),
        ("p := alw (x[t] < 1\nq := ev p", None, "expected `)`", 18),
        ("param 1\np := x[t] > 0", None, "expected `signal`", 0),
        ("p :=\n", None, "the formula ends here", 4),
        ("float x // nothing more", None, "no formula", 0),
        ("p := x[t]^-3^2 > 0", None, "ambiguous", 12),
        ("param p=q, q=1\nphi := x[t] > p", None, "`q` is used before its definition", 8),
    ] {
        let error = parse_file(text, None, name).unwrap_err();
        assert!(error.message.contains(expected_message), "{error}");
        assert_eq!(error.span.start, expected_offset, "{error}");
    }
}

#[test]
fn random_tokens_give_a_formula_or_an_error_with_a_valid_span() {
    let alphabet: Vec<_> =
        "p q x [t] := = ; , ( ) @ \n \n param signal const float input specification alw until or 1 -"
            .split(' ')
            .collect();
    for case in 0..20_000 {
        let mut rng = create_rng(7, case);
        let tokens: Vec<_> = (0..case % 9).map(|_| *alphabet.choose(&mut rng).unwrap()).collect();
        let text = tokens.join(" ");
        for dialect in [Dialect::Breach, Dialect::Rtamt] {
            if let Err(error) = parse_file(&text, Some(dialect), None) {
                assert!(text.get(error.span).is_some(), "{text}");
            }
        }
    }
}

//! The parser of falsum's own formulas.

use falsum_stl::stl::{Formula, MAX_NESTING, ParseError, Scope};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::random::create_rng;
use crate::support::{create_trace, evaluate_text};

fn create_scope() -> Scope {
    let mut scope = Scope::of_signals(["x", "v", "F", "speed (mph)"]);
    scope.constants.insert("T".into(), 2.0);
    for (name, text) in
        [("a", "x > 1"), ("b", "x > 2"), ("c", "x > 3"), ("invalid", "x > zz"), ("circular", "not circular")]
    {
        scope.definitions.insert(name.into(), text.into());
    }
    scope
}

fn get_parse_error(text: &str) -> ParseError {
    Formula::parse(text, &create_scope()).expect_err(text)
}

#[test]
fn alternative_spellings_give_the_same_nodes() {
    let groups: &[&[&str]] = &[
        &[
            "always[0,2] a",
            "G[0:2] a",
            "alw_[0,T] a",
            "[]_[0,2] a",
            "globally(0,2) a",
            "always{0,2} a",
            "G[0,2000ms] a",
            "G[0s,T*1](a)",
            "G(0,2] a",
        ],
        &["eventually a", "F a", "ev (a)", "<> a", "finally[0,inf) a", "/* c */ F a // d", "F a # e"],
        &["not a", "!a", "~a", "¬a"],
        &["a and b", "a & b", "a && b", "a /\\ b"],
        &["a or b", "a | b", "a || b", "a \\/ b"],
        &["a implies b", "a -> b", "a => b"],
        &["a iff b", "a <-> b"],
        &["not (a iff b)", "a xor b"],
        &["a until[1,2] b", "a U[1,2] b", "a until_[1,2] b", "a U_[1,2] b"],
        &["a release b", "a R b"],
        &["a unless b", "a W b"],
        &["a since b", "a S b"],
        &["next a", "X a", "W a", "s_next a", "sX a"],
        &["historically a", "H a", "hist a"],
        &["once[0,1] a", "O[0,1] a"],
        &["x != 1", "x !== 1", "not x == 1"],
        &["(always a) and b", "always a and b", "always x > 1 and b"],
        &["(a and b) or c", "a and b or c"],
        &["(a and b) -> c", "a and b -> c"],
        &["a and (b until c)", "a and b until c"],
        &["eventually (F > 1)", "F F > 1", "F(F[t] > 1)", "F `F` > 1"],
        &["always (`speed (mph)` < 1)", "G \"speed (mph)\" < 1"],
    ];
    for group in groups {
        let parse = |text: &str| {
            Formula::parse(text, &create_scope()).unwrap_or_else(|error| panic!("{text}: {error}"))
        };
        for text in *group {
            assert_eq!(parse(text).nodes(), parse(group[0]).nodes(), "{text}");
        }
    }
}

#[test]
fn groupings_on_which_tools_differ_need_parentheses() {
    for text in [
        "a or b and c",
        "a or b -> c",
        "a -> b or c",
        "a -> b and c",
        "a -> b -> c",
        "a U b U c",
        "a <-> b -> c",
    ] {
        assert!(get_parse_error(text).message.contains("tools differ"), "{text}");
    }
}

#[test]
fn error_has_the_span_and_cause() {
    for (text, expected_span_text, expected_message) in [
        ("always (vv > 0)", "vv", "did you mean `v`"),
        ("allways[0,1] a", "allways", "did you mean `always`"),
        ("always (x > 0", "", "expected `)`"),
        ("always[2,1] a", "[2,1]", "empty"),
        ("always[-1,1] a", "[-1,1]", "negative"),
        ("always[0,x] a", "x", "constant"),
        ("always (x = 1)", "=", "`==`"),
        ("x = 1", "x", "`==`"),
        ("always x", "x", "a condition is needed"),
        ("a + 1 > 0", "a", "a number is needed"),
        ("0 < x < 1", "<", "do not chain"),
        ("x < 1,5", ",", "point"),
        ("x < 1.2.3", "1.2.3", "not a number"),
        ("x ? 1", "?", "unexpected character"),
        ("abs(x, v) > 1", "abs(x, v)", "one argument"),
        ("x > 0/0", "0/0", "undefined"),
        ("a b", "b", "expected an operator"),
        ("", "", "ends here"),
    ] {
        let error = get_parse_error(text);
        assert!(
            &text[error.span.clone()] == expected_span_text && error.message.contains(expected_message),
            "{text}: {error:?}"
        );
    }
}

#[test]
fn error_in_a_definition_names_the_definition() {
    let invalid_definition = get_parse_error("not invalid");
    assert_eq!(invalid_definition.definition.as_deref(), Some("invalid"));
    assert_eq!(invalid_definition.span, 4..6);
    assert!(get_parse_error("circular").message.contains("in terms of itself"));
}

#[test]
fn nesting_and_size_are_limited() {
    for prefix in ["(", "not ", "-", "abs(", "2^", "G[0,1] ", "a iff ", "x[t+"] {
        assert!(
            get_parse_error(&format!("{}a", prefix.repeat(50_000))).message.contains("nested"),
            "{prefix}"
        );
    }
    let doubling_definitions: String =
        (0..60).map(|level| format!("d{} = d{level} + d{level};", level + 1)).collect();
    assert!(get_parse_error(&format!("d0 = x; {doubling_definitions} d60 > 0")).message.contains("parts"));
}

#[test]
fn long_formulas_within_the_limits_are_evaluated() {
    let shared_definitions: String =
        (0..60).map(|level| format!("d{} = d{level} iff d{level};", level + 1)).collect();
    let trace = create_trace(&[("x", &[2.0])]);
    for text in [
        format!("d0 = x > 1; {shared_definitions} d60"),
        format!("{}x > 1{}", "(".repeat(MAX_NESTING - 2), ")".repeat(MAX_NESTING - 2)),
        "x > 1 and ".repeat(20_000) + "x > 0",
        "0*x + ".repeat(20_000) + "x > 1",
    ] {
        assert_eq!(evaluate_text(&text, &trace).robustness(), 1.0);
    }
}

#[test]
fn random_tokens_give_a_formula_or_an_error_with_a_valid_span() {
    let alphabet: Vec<&str> =
        "x a F T t ( ) ( ) [ ] , 1 2.5 - ^ < == = ; and -> U not G_ _ inf ms abs min ` é /*"
            .split(' ')
            .collect();
    let scope = create_scope();
    let mut rng = create_rng(1, 0);
    let mut accepted_count = 0;
    for _ in 0..50_000 {
        let tokens: Vec<&str> =
            (0..rng.random_range(1..9)).map(|_| *alphabet.choose(&mut rng).unwrap()).collect();
        let text = tokens.join(if rng.random() { " " } else { "" });
        match Formula::parse(&text, &scope) {
            Ok(_) => accepted_count += 1,
            Err(error) => assert!(text.get(error.span).is_some(), "{text}"),
        }
    }
    assert!(accepted_count > 100, "{accepted_count}");
}

#[test]
fn unquoted_signal_name_error_asks_for_backquotes() {
    let scope = Scope::of_signals(["x[1]", "der(y)", "der", "engine speed", "bus/v", "T°", "y"]);
    for name in ["x[1]", "der(y)", "engine speed", "bus/v", "T°"] {
        for template in ["NAME < 1", "always (NAME < 1)", "always (y < abs(NAME))"] {
            let text = template.replace("NAME", name);
            let error = Formula::parse(&text, &scope).expect_err(&text);
            assert!(error.message.contains(&format!("backquotes: `{name}`")), "{text}: {error}");
            assert_eq!(&text[error.span], name);
            Formula::parse(&template.replace("NAME", &format!("`{name}`")), &scope).unwrap();
        }
    }
    let error = Formula::parse("x[2] < 1", &scope).unwrap_err();
    assert_eq!(error.message, "unknown name `x[2]`; did you mean `x[1]`?");
}

#[test]
fn misused_function_error_names_the_cause() {
    for (text, expected) in [
        ("max[0,1](x) < 1", "`max` over a time window is only available in a fitness"),
        ("mean(x) < 1", "`mean` over a time window is only available in a fitness"),
        ("abs[0,1](x) < 1", "`abs` is a function"),
        ("sqrt x < 1", "`sqrt` is a function"),
        ("sum(x) < 1", "`sum` ranges over an index"),
    ] {
        assert!(get_parse_error(text).message.starts_with(expected), "{text}: {}", get_parse_error(text));
    }
}

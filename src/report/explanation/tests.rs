use super::explain_verdict;
use crate::signal::Trace;
use crate::stl::{Formula, Scope};

/// In the expected text, `|` separates sentences.
#[test]
fn explanation_states_the_deciding_values_and_times() {
    let x = vec![1.0, 4.0, 6.0, 7.0, 5.0, 2.0];
    let y = vec![0.0, 1.0, 1.0, 2.0, 3.0, 2.000_000_1];
    let trace = Trace::new((0..6).map(f64::from).collect(), [("x", x), ("y", y)]).unwrap();
    let mut scope = Scope::of_signals(["x", "y"]);
    scope.constants.insert("top".into(), 5.0);
    for (text, expected) in [
        ("always (x < 5.5)", "x reached 7 at t = 3 s, limit 5.5; past it from t = 2 to 3 s"),
        ("always[0,2] (top > x)", "x reached 6 at t = 2 s, limit 5"),
        ("always[3,5] (x >= 3)", "x fell to 2 at t = 5 s, lower limit 3"),
        ("always (x < 7)", "x reached 7 at t = 3 s, and must be below 7"),
        ("always[5,5] (y < 2)", "y fell to 2.0000001 at t = 5 s, limit 2"),
        ("always (x > y)", "x fell to 2 at t = 5 s, lower limit 2.0000001 (y)"),
        ("always (x < 8)", "nearest miss: x reached 7 at t = 3 s, limit 8"),
        ("eventually[0,4] (x > 9)", "`x > 9` never held from t = 0 to 4 s; x came closest with 7 at t = 3 s"),
        ("always (y != 3)", "`y == 3` held at t = 4 s"),
        // Both have a margin of 0, and only the second is false.
        ("always ((x <= 7) and (y < 3))", "y reached 3 at t = 4 s, and must be below 3"),
        ("always ((y == 1) -> (x < 5))", "`y == 1` held at t = 2 s|x reached 6 at t = 2 s, limit 5"),
        (
            "(always (y < 3.1)) -> (always[0,3] (x < 6.5))",
            "`y < 3.1` held from t = 0 to 5 s; y was 3 at t = 4 s|x reached 7 at t = 3 s, limit 6.5",
        ),
        (
            "eventually[0,2] always[0,2] (x < 3)",
            "at best, x reached 6 at t = 2 s, limit 3; past it from t = 1 to 2 s",
        ),
        ("eventually[0,1] always[0,3] (y == 1)", "at best, `y == 1` did not hold at t = 0 s: y was 0"),
        ("(x < 5) until (y > 2.5)", "x reached 6 at t = 2 s, limit 5; past it from t = 2 to 4 s"),
        (
            "(x < 5) until (y > 1.1)",
            "x reached 6 at t = 2 s, limit 5; past it from t = 2 to 4 s|\
             `y > 1.1` never held from t = 0 to 2 s; y came closest with 1 at t = 1 s",
        ),
        ("always (x[t+1] - x < 2.5)", "x[t+1] - x was 3 at t = 0 s, limit 2.5"),
        ("eventually[0,10] (x > 9)", ""),
    ] {
        let formula = Formula::parse(text, &scope).unwrap();
        assert_eq!(explain_verdict(&formula, &trace).join("|"), expected, "{text}");
    }
}

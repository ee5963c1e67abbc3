//! The table `[fitness]` of a problem file, which the strategy `athena` reads.

use std::path::Path;

use falsum::problem::Problem;

const FIRST_FOUR_LINES: &str = "\
system = { horizon = 10, step = 0.1, outputs = ['y'] }
inputs.u = { range = [0, 1], segments = 10 }
requirements.r = 'always (y < 2)'
[fitness]
";

#[test]
fn invalid_fitness_is_reported_with_its_location() {
    for (entry, location, expected) in [
        ("q = 'mean(u)'", ":5:1", "unknown requirement `q`; did you mean `r`?"),
        ("r = 'mean(uu)'", ":5:11", "did you mean `u`?"),
        ("r = 'maen[0,2](u)'", ":5:6", "did you mean `mean`?"),
        ("r = '1 + max[11,12](u)'", ":5:10", "starts after the horizon of 10 s"),
        ("r = 'min[3,2](u)'", ":5:9", "the interval is empty"),
        ("r = 'mean(u) < 1'", ":5:6", "a condition where a number is needed"),
        ("r = 'mean[0,2] u'", ":5:16", "expected `(`"),
        ("r = 3", ":5:5", "expected text in quotes"),
    ] {
        let text = format!("{FIRST_FOUR_LINES}{entry}");
        let message = Problem::parse("test", &text, Path::new(".")).unwrap_err().to_string();
        assert!(message.contains(location) && message.contains(expected), "{entry}: {message}");
    }
}

#[test]
fn unknown_name_with_inferred_outputs_has_both_hints() {
    let text = FIRST_FOUR_LINES.replace("outputs = ['y']", "function = 'f'") + "r = 'mean(uu)'";
    let message = Problem::parse("test", &text, Path::new(".")).unwrap_err().to_string();
    assert!(message.contains("did you mean `u`? (an output that no requirement reads"), "{message}");
}

//! What a strategy outputs besides counterexamples, in the terminal, the result, the report and the run directory.

use super::fixture::{create_test_directory, extract_text};
use crate::support::assert_contains_all;

const PROBLEM: &str = r#"
    [inputs."<b>\\\"&lt;"]
    range = [0, 10]
    segments = 2
    [requirements]
    r = "always (y < 8)"
"#;

#[test]
fn volume_is_reported_and_is_the_same_after_resume() {
    let directory = create_test_directory(&["y"], "", PROBLEM);
    let command = "run p.toml --strategy partx --keep-going";
    let complete =
        directory.run_falsum(&format!("{command} --budget 130 --out complete --json")).parse_json();
    let volume = &complete["requirements"][0]["volume"];
    assert!(volume["low"].as_f64() < Some(0.36) && volume["high"].as_f64() > Some(0.36), "{volume}");
    assert_eq!(complete["stop_reason"], "budget-spent");
    assert_eq!(complete["requirements"][0]["counterexamples"].as_array().unwrap().len(), 1);

    directory
        .run_falsum(&format!("{command} --budget 70 --out r"))
        .assert_exit(1, "violating inputs: about ");
    assert_eq!(directory.run_falsum("resume r --budget 130 --json").parse_json(), complete);

    let html = directory.read("r/report.html");
    assert_eq!(html.matches("<rect class=").count(), volume["parts"].as_array().unwrap().len());
    assert_contains_all(
        &extract_text(&html),
        &["How much violates", "95% confidence", "--keep-going", "<b>\\\"&lt;[1] from 0 to 5"],
    );
    assert!(!html.contains("<b>\\"));
    std::fs::remove_file(directory.path("r/report.html")).unwrap();
    directory.run_falsum("report r").assert_exit(0, "report.html");
    assert_eq!(directory.read("r/report.html"), html);
}

#[test]
fn learned_machine_is_written_with_escaped_names() {
    let directory = create_test_directory(&["y"], "", PROBLEM);
    let command = "run p.toml --strategy falcaun --keep-going --jobs 2";
    directory
        .run_falsum(&format!("{command} --budget 8 --out complete"))
        .assert_exit(1, "learnt: complete/machine.dot");
    let dot = directory.read("complete/machine.dot");
    assert_contains_all(&dot, &[r#"0 -> 0 [label = "<b>\\\"&amp;lt; = 10\l/ y < 8: false\l"];"#]);

    directory.run_falsum(&format!("{command} --budget 4 --out r"));
    assert_eq!(directory.run_falsum("resume r --budget 8 --json").parse_json()["files"][0], "machine.dot");
    assert_eq!(directory.read("r/machine.dot"), dot);
}

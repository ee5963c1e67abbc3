//! The content of a run's report, its JUnit file and its terminal output.

use std::fs;

use serde_json::Value;

use super::fixture::{create_run_with_special_names, create_test_directory, extract_text, unescape_html};
use crate::support::{CommandOutput, TestDirectory, assert_contains_all};

const PROBLEM_SUFFIX: &str =
    "[inputs.u]\nrange = [0, 10]\nsegments = 2\n[requirements]\nlow = 'always (y < 9.5)'";

fn parse_plots(html: &str) -> Vec<Value> {
    let attributes = html.split("<figure data-plot=\"").skip(1).map(|rest| rest.split_once('"').unwrap().0);
    attributes.map(|json| serde_json::from_str(&unescape_html(json)).unwrap()).collect()
}

#[test]
fn report_has_every_section_and_escapes_names() {
    let directory = create_run_with_special_names();
    let html = directory.read("r/report.html");
    assert_contains_all(
        &extract_text(&html),
        &[
            "p.toml: 2 of 3 requirements violated",
            "</script><script>alert(1)</script> Violated",
            "At all times from 0 to 3 s, =1+1 is below 7.",
            "Where it fails",
            "<script> from 0 to 4 s is above ",
            "What matters most",
            "=1+1 Undecided",
            "does not show that there is none",
            "the trigger",
            "never held",
            "What was covered",
            "4 failed simulations",
            "Simulations 25, 50, 75, 100.",
            "falsum replay r",
        ],
    );
    assert_eq!(html.matches("<script").count(), 1);
    assert_eq!(html.matches("<img").count(), 0);
}

#[test]
fn junit_file_is_well_formed_with_special_names() {
    let directory = create_run_with_special_names();
    let xml = directory.read("ci/r.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let cases = xml.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases: Vec<_> = cases
        .map(|case| (case.attribute("name").unwrap(), case.first_child().unwrap().tag_name().name()))
        .collect();
    assert_eq!(
        cases,
        [("</script><script>alert(1)</script>", "failure"), ("../x", "failure"), ("=1+1", "error")]
    );
}

#[test]
fn shrunk_file_has_a_safe_name_and_an_escaped_header() {
    let directory = create_run_with_special_names();
    let shrunk = directory.run_falsum("shrink r --budget 20 --json").assert_exit(0, "").parse_json();
    for requirement in shrunk["requirements"].as_array().unwrap() {
        let file = requirement["counterexample"].as_str().unwrap();
        let file_name = file.strip_prefix("shrunk/").unwrap();
        assert!(!file_name.contains(['/', '<']) && !file_name.contains(".."), "{file}");
        assert!(directory.read(&format!("r/{file}")).starts_with("time,<script>,../x,'=1+1,"));
    }
}

#[test]
fn report_of_a_run_in_progress_has_the_same_findings() {
    let directory = create_run_with_special_names();
    let final_html = directory.read("r/report.html");
    directory.run_falsum("report r").assert_exit(0, "report.html");
    assert_eq!(directory.read("r/report.html"), final_html);

    // The state of the run directory while a record is being written.
    fs::remove_file(directory.path("r/result.json")).unwrap();
    directory.write("r/journal.jsonl", directory.read("r/journal.jsonl") + "{\"event\":\"prop");
    let lock = fs::File::open(directory.path("r/journal.jsonl")).unwrap();
    lock.lock().unwrap();
    directory.run_falsum("report r").assert_exit(0, "report.html");
    assert_eq!(
        directory.read("r/report.html"),
        final_html.replace("the budget is spent", "the run has not ended")
    );
}

#[test]
fn trigger_that_held_once_is_not_reported_as_untested() {
    let requirement = "r = 'always (((y > 50) -> (u < 11)) and ((y > 70) -> (u < 11)))'";
    let problem = format!("[inputs.u]\nrange = [0, 10]\nsegments = 1\n[requirements]\n{requirement}");
    let directory =
        create_test_directory(&["y"], "if request['id'] == 2: reply['outputs']['y'][5] = 60", &problem);
    directory
        .run_falsum("run p.toml --strategy random --budget 4 --out r")
        .assert_exit(0, "`y > 70` never held");
    directory.run_falsum("resume r --budget 6").assert_exit(0, "`y > 70` never held");
    assert_eq!(directory.read("r/journal.jsonl").matches("\"held\"").count(), 1);
    fs::remove_file(directory.path("r/result.json")).unwrap();
    directory.run_falsum("report r").assert_exit(0, "report.html");
    let text = extract_text(&directory.read("r/report.html"));
    assert!(text.contains("y > 70 never held") && !text.contains("y > 50 never held"), "{text}");
}

#[test]
fn plots_show_the_limit_the_interval_the_extreme_and_the_prediction() {
    let directory = TestDirectory::new();
    let result = directory
        .run_falsum("run at-2 --requirement AT1 --strategy arx --budget 12 --out r --json")
        .parse_json();
    let robustness = result["requirements"][0]["robustness"].as_f64().unwrap();
    let plots = parse_plots(&directory.read("r/report.html"));
    let speed = &plots[0];
    assert_eq!(speed["title"], "speed");
    assert_eq!(speed["limits"][0]["value"], 120.0);
    assert!((speed["markers"][0]["y"].as_f64().unwrap() - (120.0 - robustness)).abs() < 1e-9);
    assert!(speed["series"][0]["y"].as_array().unwrap().len() < 1_500);
    assert_eq!(speed["shadedInterval"].is_array(), robustness < 0.0);
    assert!(plots.iter().any(|plot| plot["series"][1]["name"] == "predicted"));
    assert!(plots.iter().any(|plot| plot["series"][0]["name"] == "lowest so far"));
    assert_contains_all(
        result["requirements"][0]["explanation"][0].as_str().unwrap(),
        &["speed reached", "limit 120"],
    );
}

#[cfg(unix)]
#[test]
fn commands_in_the_report_run_unchanged_in_a_shell() {
    let directory = create_run_with_special_names();
    let options =
        ["--requirement", "../x", "--requirement", "</script><script>alert(1)</script>", "--out", "it's"];
    let original = CommandOutput::capture(
        directory.create_falsum_command("run p.toml --strategy random --seed 3 --json").args(options),
    );
    let text = extract_text(&directory.read("it's/report.html"));
    let run_in_shell = |prefix: &str, extra_arguments: &str| {
        let line = text.lines().find(|line| line.starts_with(prefix)).unwrap();
        let script = format!("falsum() {{ \"$0\" \"$@\"; }}; {line}{extra_arguments}");
        let mut shell = std::process::Command::new("sh");
        CommandOutput::capture(
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_falsum")]).current_dir(directory.path("")),
        )
    };
    assert_eq!(run_in_shell("falsum run", " --json").stdout, original.stdout);
    run_in_shell("falsum replay", "").assert_exit(1, "violated");
    assert_eq!(run_in_shell("falsum simulate", "").stdout, directory.read("it's/counterexamples/___x~1.csv"));
}

#[test]
fn result_is_kept_if_the_report_cannot_be_written() {
    let directory = create_test_directory(
        &["y"],
        "import os; os.makedirs('r/report.html/taken', exist_ok=True)",
        PROBLEM_SUFFIX,
    );
    let output = directory
        .run_falsum("run p.toml --strategy random --out r")
        .assert_exit(1, "the report was not written");
    assert_contains_all(&output.stdout, &["low: violated", "limit 9.5"]);
    assert_contains_all(&directory.read("r/result.json"), &["\"violated\"", "limit 9.5"]);
    directory.run_falsum("report r").assert_exit(2, "report.html");
}

#[test]
fn color_is_only_for_terminals_and_obeys_no_color() {
    let directory = TestDirectory::new();
    directory.write("t.csv", "time,x\n0,1\n1,9\n");
    let run_monitor = |variables: &[&str]| {
        let mut command = directory
            .create_falsum_command("monitor t.csv --formula always(x<5) --formula x<5 --junit t.xml");
        command
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .envs(variables.iter().map(|name| (name, "1")));
        CommandOutput::capture(&mut command).assert_exit(1, "x reached 9 at t = 1 s, limit 5").stdout
    };
    assert!(run_monitor(&["CLICOLOR_FORCE"]).contains("\x1b[31mviolated"));
    assert!(
        !run_monitor(&[]).contains('\x1b') && !run_monitor(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\x1b')
    );
    assert_contains_all(&directory.read("t.xml"), &["tests=\"2\" failures=\"1\" errors=\"0\" skipped=\"0\""]);
}

#[test]
fn report_counts_the_plots_and_failures_that_it_omits() {
    let output_names: Vec<String> = (0..15).map(|index| format!("y{index}")).collect();
    let output_names: Vec<&str> = output_names.iter().map(String::as_str).collect();
    // 45 odd and 10 even ids fail. The 26 of them up to 44 have the same message.
    let behaviour = "n = request['id']; \
                     reply = {'id': n, 'error': f'code {n * (n > 44)}'} if n % 2 or n % 8 == 0 and n > 8 else reply";
    let problem_suffix = "[inputs.u]\nrange = [0, 1]\nsegments = 1\n[requirements]\nr = 'always (y0 < 2)'";
    let directory = create_test_directory(&output_names, behaviour, problem_suffix);
    directory.run_falsum("run p.toml --strategy random --budget 90 --out r").assert_exit_code(3);
    assert_contains_all(
        &extract_text(&directory.read("r/report.html")),
        &["Not shown: 2 more outputs.", "55 failed simulations", ", and 6 more. The first one's input"],
    );
}

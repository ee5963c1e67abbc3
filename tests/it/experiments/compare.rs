//! Experiments that compare strategies.

use std::fs;
use std::process::Stdio;

use serde_json::Value;

use super::fixture::{PROBLEM, get_number};
use crate::support::{TestDirectory, wait_until};

const JOURNAL_PATH: &str = "e-results/journal/1-of-1.jsonl";

const EXPERIMENT: &str = r#"
problems = ["p.toml"]
seeds = 5
budget = 30
strategies = ["random", { name = "random", options = { sampling = "latin" }, grid = { strata = [2, 10] } }]
"#;

fn create_test_directory(experiment: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("p.toml", PROBLEM).write("e.toml", experiment);
    directory
}

#[track_caller]
fn assert_within_sampling_error(result: &Value, pointer: &str, expected: f64) {
    let actual = get_number(result, pointer);
    assert!((actual / expected - 1.0).abs() < 0.12, "{pointer} is {actual}, expected {expected}");
}

/// Applies `edit` to each record of the journal of an unsharded experiment.
fn edit_journal(directory: &TestDirectory, edit: fn(&mut Value)) {
    let mut journal = String::new();
    for line in directory.read(JOURNAL_PATH).lines().filter(|line| !line.is_empty()) {
        let mut record: Value = serde_json::from_str(line).unwrap();
        edit(&mut record);
        journal += &format!("{record}\n");
    }
    directory.write(JOURNAL_PATH, journal);
}

/// Writes both files, and asserts the number of trials that `compare` then runs.
#[track_caller]
fn assert_new_trial_count(directory: &TestDirectory, experiment: &str, problem: &str, expected: usize) {
    let output = directory.write("e.toml", experiment).write("p.toml", problem).run_falsum("compare e.toml");
    assert!(output.stderr.starts_with(&format!("{expected} trials to run")), "{expected}: {}", output.stderr);
}

#[test]
fn statistics_match_closed_form() {
    let directory = create_test_directory(
        r#"problems = ["p.toml", { problem = "p.toml", requirements = ["never"], seeds = 2, scored = false }]
           seeds = 600
           budget = 12
           strategies = ["random", { name = "random", label = "ends", options = { sampling = "latin", strata = 10 } }]
           published = { file = "published.csv", score = "T" }"#,
    );
    directory.write(
        "published.csv",
        "tool,problem,requirement,trials,mean\nT,p,tenth,10,40\nT,p,half,10,2\nT,p,never,10,7\n",
    );
    let result = directory.run_falsum("compare e.toml --json").parse_json();

    // For any budget, a violation probability p costs 1 / p. One of ten strata violates, at a uniform index.
    assert_within_sampling_error(&result, "/rows/0/cells/0/cost/value", 10.0);
    assert_within_sampling_error(&result, "/rows/0/cells/0/solved", 600.0 * (1.0 - 0.9f64.powi(12)));
    assert_within_sampling_error(&result, "/rows/0/cells/1/cost/value", 5.5);
    assert_within_sampling_error(&result, "/rows/1/cells/0/cost/value", 2.0);
    assert!(get_number(&result, "/rows/0/cells/1/against_first/p") < 1e-6);
    assert!(get_number(&result, "/rows/0/cells/1/against_first/a12") > 0.55);
    assert_eq!(get_number(&result, "/rows/2/cells/0/cost/value"), 2.0 * 12.0 / 0.5);
    assert!(get_number(&result, "/rows/2/cells/0/lowest_robustness") >= 1.0);

    let cost = (get_number(&result, "/rows/0/cells/0/cost/value")
        * get_number(&result, "/rows/1/cells/0/cost/value"))
    .sqrt();
    assert!((get_number(&result, "/variants/0/cost/value") - cost).abs() < 1e-9);
    assert!((get_number(&result, "/variants/0/score/value") - 80f64.sqrt() / cost).abs() < 1e-9);
    assert!(get_number(&result, "/variants/1/ratio_to_first/high") < 1.0);
    assert!(get_number(&result, "/variants/1/rows_better") >= 1.0);
    assert!(directory.read("e-results/tables.md").contains("## Never violated"));
}

#[test]
fn results_are_independent_of_jobs_and_shards() {
    let directory = create_test_directory(EXPERIMENT);
    directory.run_falsum("compare e.toml --jobs 1 --out one").assert_exit(0, "45 trials to run");
    directory
        .run_falsum("compare e.toml --jobs 5 --out five")
        .assert_exit(0, "random sampling=latin strata=10");
    for shard in 1..=3 {
        directory
            .run_falsum(&format!("compare e.toml --shard {shard}/3 --out parts"))
            .assert_exit(0, "15 trials to run");
    }
    assert!(directory.run_falsum("compare e.toml --out parts").stderr.starts_with("0 trials to run"));
    for other in ["five", "parts"] {
        assert_eq!(directory.read_trials("one"), directory.read_trials(other));
        assert_eq!(directory.read("one/solved.svg"), directory.read(&format!("{other}/solved.svg")));
    }
}

#[test]
fn experiment_resumes_after_kill_and_truncated_record() {
    let directory = create_test_directory(&EXPERIMENT.replace("seeds = 5", "seeds = 400"));
    let journal = directory.path(JOURNAL_PATH);
    let mut child = directory
        .create_falsum_command("compare e.toml --jobs 1")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| {
        fs::metadata(&journal).is_ok_and(|file| file.len() >= 5000) || child.try_wait().unwrap().is_some()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    let bytes = fs::read(&journal).unwrap();
    let truncated = &bytes[..bytes.len() - 20];
    fs::write(&journal, truncated).unwrap();
    // The journal starts with an empty line.
    let stored_count = truncated.iter().filter(|&&byte| byte == b'\n').count() - 1;
    let missing_count = 3600 - stored_count;

    directory
        .run_falsum("compare e.toml --report-only")
        .assert_exit(0, &format!("incomplete: {missing_count} trials"));
    directory.run_falsum("compare e.toml").assert_exit(0, &format!("{missing_count} trials to run"));
    assert_eq!(directory.run_falsum("compare e.toml --report-only --json").parse_json()["missing_trials"], 0);
    directory.run_falsum("compare e.toml --out uninterrupted").assert_exit(0, "");
    assert_eq!(directory.read_trials("e-results"), directory.read_trials("uninterrupted"));
}

#[test]
fn only_trials_with_changed_settings_run_again() {
    let directory = create_test_directory(EXPERIMENT);
    assert_new_trial_count(&directory, EXPERIMENT, PROBLEM, 45);
    for (from, to, expected) in [
        ("seeds = 5", "seeds = 6", 9),
        ("[2, 10]", "[3, 10]", 15),
        ("options", "label = 'renamed', options", 0),
        ("budget = 30", "budget = 31", 45),
    ] {
        assert_new_trial_count(&directory, &EXPERIMENT.replace(from, to), PROBLEM, expected);
    }
    for (from, to, expected) in [
        ("[system]", "# A comment\n[system]", 0),
        ("< 86", "< 87", 15),
        ("never =", "new = 'lrl > 51'\nnever =", 15),
        ("[50, 90]", "[50, 89]", 45),
    ] {
        assert_new_trial_count(&directory, EXPERIMENT, &PROBLEM.replace(from, to), expected);
    }
    // `never` refers to `half`, so it changes with it.
    let problem_with_reference = PROBLEM.replace("lrl < 91", "half or lrl < 91");
    assert_new_trial_count(&directory, EXPERIMENT, &problem_with_reference, 15);
    assert_new_trial_count(&directory, EXPERIMENT, &problem_with_reference.replace("< 70", "< 71"), 30);
    assert_new_trial_count(&directory, EXPERIMENT, PROBLEM, 0);
    assert_eq!(directory.read_trials("e-results").len(), 45);
    directory.run_falsum("compare e.toml --fresh random").assert_exit(0, "45 trials to run");
}

#[test]
fn trials_of_another_build_require_trust_builds() {
    let directory = create_test_directory(EXPERIMENT);
    directory.run_falsum("compare e.toml").assert_exit(0, "45 trials to run");
    edit_journal(&directory, |record| record["build"] = 1.into());
    directory.run_falsum("compare e.toml").assert_exit(2, "45 trials are from a build");
    directory.run_falsum("compare e.toml --trust-builds").assert_exit(0, "\n0 trials to run");
    directory.run_falsum("compare e.toml --fresh").assert_exit(0, "45 trials to run");
}

#[test]
fn joint_search_shares_simulations_among_requirements() {
    let directory = create_test_directory(
        r#"problems = ["p.toml", { problem = "p.toml", requirements = ["tenth", "half"], together = true }]
           strategies = ["random"]"#,
    );
    let rows = &directory.run_falsum("compare e.toml --json").parse_json()["rows"];
    assert_eq!(rows[3]["requirement"], "tenth + half");
    // Every input that violates `tenth` violates `half`.
    assert_eq!(rows[3]["cells"][0]["cost"], rows[0]["cells"][0]["cost"]);
}

#[test]
fn names_are_escaped_in_result_files() {
    let directory = create_test_directory(
        r#"title = "</title><script>"
           problems = [{ problem = "p.toml", name = "=1+1" }]
           seeds = 1
           strategies = [{ name = "random", label = '<script>|\input{x}_%' }]"#,
    );
    directory.run_falsum("compare e.toml").assert_exit(0, "");
    for file in ["report.html", "solved.svg", "tables.md", "tables.tex"] {
        let text = directory.read(&format!("e-results/{file}"));
        assert!(
            text.contains("script") && !text.contains("<script") && !text.contains("</title><"),
            "{file}"
        );
    }
    assert!(!directory.read("e-results/tables.tex").contains("\\input"));
    assert!(directory.read_trials("e-results")[0].starts_with("'=1+1,"));
}

#[test]
fn invalid_experiment_is_reported_before_any_trial() {
    for (from, to, message) in [
        ("seeds", "sedes", "did you mean `seeds`"),
        ("seeds = 5", "seeds = [1, 1]", "listed twice"),
        ("seeds = 5", "seeds = 900000", "the limit is 1000000"),
        ("budget = 30", "budget = 0", "e.toml:4:10"),
        ("[\"random\"", "[\"radnom\"", "did you mean `random`"),
        ("strata", "strta", "did you mean `strata`"),
        ("[2, 10]", "[2, 0]", "must be from 1"),
        ("[2, 10]", "[2, 2]", "two strategies have the label"),
        ("\"p.toml\"", "{ problem = 'p.toml', requirements = ['tneth'] }", "did you mean `tenth`"),
        ("\"p.toml\"", "'sb1-2'", "no such weights file"),
        ("seeds = 5", "published = { score = 'Freak' }", "did you mean `FReaK`"),
    ] {
        let directory = create_test_directory(&EXPERIMENT.replace(from, to));
        directory.run_falsum("compare e.toml").assert_exit(2, message);
        assert!(!directory.path("e-results").exists());
    }
    let directory = create_test_directory(
        &EXPERIMENT.replace("\"p.toml\"", "'p.toml', { problem = 'sb1-2', optional = true }"),
    );
    directory.run_falsum("compare e.toml").assert_exit(0, "`sb1-2` is left out");
}

#[test]
fn published_figures_match_benchmark_names() {
    let directory = create_test_directory(
        r#"problems = ["at-1", "at-2", "cc-1", "cc-2", "nn-1", "nn-2", "nnx-1", "nnx-2", "sc-1", "sc-2", "afc-2",
                       "afc33-2", "pm-1", "pm-2", { problem = "f16-1", scored = false }]
           seeds = 1
           budget = 1
           strategies = ["random"]
           published = { score = "FReaK" }"#,
    );
    let baseline_tool = &directory.run_falsum("compare e.toml --json").parse_json()["tools"][0];
    assert_eq!(baseline_tool["rows"], 39);
    assert!((baseline_tool["mean"].as_f64().unwrap() - 13.2).abs() < 0.05);
}

#[test]
fn variant_is_compared_with_its_original_tool() {
    let experiment = r#"problems = ["p.toml"]
        budget = 100
        strategies = ["dtfal", { name = "random", label = "ours" }]
        published = { file = "published.csv", originals = { ours = "T", dtfal = "U" } }"#;
    let directory = create_test_directory(experiment);
    let header = "tool,problem,requirement,trials,solved,mean";
    let lines = "T,p,tenth,10,5,44\nT,p,half,10,,4\nT,p,never,10,1,7\nU,p,half,10,0,\nV,p,half,10,10,2";
    directory.write("published.csv", format!("{header}\n{lines}\n"));
    let result = directory.run_falsum("compare e.toml --json").parse_json();
    // The tool's costs are 144 and at least 4.
    let variant_cost = (get_number(&result, "/rows/0/cells/1/cost/value")
        * get_number(&result, "/rows/1/cells/1/cost/value"))
    .sqrt();
    assert!((get_number(&result, "/originals/0/ratio/value") - variant_cost / 24.0).abs() < 1e-9);
    let get_counts = |pair| {
        ["rows", "only_ours", "only_theirs"]
            .map(|key| get_number(&result, &format!("/originals/{pair}/{key}")))
    };
    assert_eq!([get_counts(0), get_counts(1)], [[2.0, 0.0, 1.0], [0.0, 1.0, 0.0]]);
    let tables = directory.read("e-results/tables.md");
    assert!(tables.contains("## Against the originals") && !tables.contains("V (published)"));

    directory.write("e.toml", experiment.replace("ours = ", "our = "));
    directory.run_falsum("compare e.toml").assert_exit(2, "did you mean `ours`");
}

#[test]
fn joint_row_counts_falsified_requirements() {
    let directory = create_test_directory(
        r#"problems = ["p.toml", { problem = "p.toml", requirements = ["tenth", "half"] }]
           together = true
           budget = 150
           strategies = ["random"]"#,
    );
    let result = directory.run_falsum("compare e.toml --json").parse_json();
    let full_cell = &result["rows"][0]["cells"][0];
    let falsifiable_cell = &result["rows"][1]["cells"][0];
    assert_eq!(full_cell["violated"], 2.0);
    assert_eq!(full_cell["solved"], 0);
    assert_eq!(falsifiable_cell["solved"], 10);
    assert_eq!(full_cell["last_violation"], falsifiable_cell["mean"]);
    assert_eq!(falsifiable_cell["last_violation"], falsifiable_cell["mean"]);
    assert!(
        directory.read("e-results/tables.md").contains("## Simulations against the number of requirements")
    );
}

#[test]
fn early_terminations_are_counted_and_default_to_zero() {
    let problem_suffix = "[inputs.u]\nrange = [0, 1]\nsegments = 1\n[requirements]\nr = 'always (y < 2)'";
    let directory = TestDirectory::with_simulator(problem_suffix, "if n % 2 == 0: del y[3:]");
    directory.write("e.toml", "problems = ['p.toml']\nseeds = 2\nbudget = 4\nstrategies = ['random']");
    let result = directory.run_falsum("compare e.toml --jobs 1 --json").parse_json();
    assert_eq!(get_number(&result, "/rows/0/cells/0/simulations"), 8.0);
    assert_eq!(get_number(&result, "/rows/0/cells/0/early_terminations"), 4.0);

    edit_journal(&directory, |record| {
        record["trial"].as_object_mut().unwrap().remove("early_terminations").unwrap();
    });
    let result = directory.run_falsum("compare e.toml --report-only --json").parse_json();
    assert_eq!(result["missing_trials"], 0);
    assert_eq!(get_number(&result, "/rows/0/cells/0/early_terminations"), 0.0);
}

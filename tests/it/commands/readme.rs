//! The examples in the README and in the page on requirements.

use super::fixture::INPUT_TABLE;
use crate::support::TestDirectory;

const README: &str = include_str!("../../../README.md");

/// Returns the content of the first code block of `language` in `page`.
fn find_code_block<'a>(page: &'a str, language: &str) -> &'a str {
    page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

#[test]
fn readme_command_prints_documented_output() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.path("models")).unwrap();
    directory.write("models/at-2.toml", include_str!("../../../models/at-2.toml"));
    let arguments = find_code_block(README, "sh").trim().strip_prefix("cargo run --release -- ").unwrap();
    let output = directory.run_falsum(arguments).assert_exit_code(0);
    assert!(output.stdout.starts_with(find_code_block(README, "text")), "{}", output.stdout);
}

#[test]
fn readme_problem_is_falsified() {
    let directory = TestDirectory::new();
    directory.write("p.toml", find_code_block(README, "toml"));
    directory.write("cruise.py", include_str!("../../../models/examples/cruise.py"));
    directory.run_falsum("run p.toml").assert_exit_code(1);
}

#[test]
fn documented_requirements_example_loads() {
    let directory = TestDirectory::new();
    let system =
        "[system]\ncommand = ['car']\nhorizon = 30\nstep = 1\noutputs = ['speed', 'front', 'rear']\n";
    let requirements = find_code_block(include_str!("../../../docs/requirements.md"), "toml");
    directory.write("p.toml", [system, INPUT_TABLE, requirements].concat());
    let problem = falsum::problem::Problem::load(directory.path("p.toml")).unwrap();
    assert_eq!(problem.requirements["distance"].formula.compute_horizon(), 30.0);
}

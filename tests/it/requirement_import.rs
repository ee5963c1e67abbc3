//! Requirement files of Breach and RTAMT in a problem.

use std::fs;

use falsum::problem::Problem;
use falsum::signal::Trace;

use crate::support::TestDirectory;

#[test]
fn problem_embeds_its_imported_file_and_overrides_its_parameters() {
    let directory = TestDirectory::new();
    directory.write("spec.stl", "param top=1 # it's \"\"\" \\ high\r\np := alw (x[t] < top + spare)");
    let text = "import = { file = 'spec.stl' }\nconstants = { top = 3, spare = 1 }\nparameters.a.range = [0, 1]\n\
                system = { horizon = 1, step = 1, outputs = ['x'] }";
    let problem = Problem::parse("problem.toml", text, &directory.path("")).unwrap();
    let formula = &problem.requirements["p"].formula;
    let trace = Trace::new(vec![0.0, 1.0], [("x", vec![0.0, 1.5])]).unwrap();
    assert_eq!(formula.judge(&trace).unwrap().robustness(), 4.0 - 1.5);

    fs::remove_file(directory.path("spec.stl")).unwrap();
    let copy = Problem::parse("problem.toml", &problem.text, &directory.path("")).unwrap();
    assert_eq!(&copy.requirements["p"].formula, formula);
}

#[test]
fn import_error_names_the_file_and_position() {
    let directory = TestDirectory::new();
    directory.write("spec.stl", "param top=1\nhold := alw (x[t] < tpo)");
    for (selection, expected_fragments) in [
        ("hold", ["unknown parameter `tpo`; did you mean `top`?", "spec.stl:2:21"]),
        ("hodl", ["unknown formula `hodl`; did you mean `hold`?", "spec.stl"]),
    ] {
        let problem = format!(
            "import = {{ file = 'spec.stl', requirements = ['{selection}'] }}\nparameters.a.range = [0, 1]\n\
             system = {{ horizon = 1, step = 1, outputs = ['x'] }}"
        );
        directory.write("p.toml", problem);
        directory.run_falsum("check p.toml").assert_exit_code(2).assert_output_contains(&expected_fragments);
    }
}

//! The export and validation of ARCH-COMP result files.

use std::collections::HashSet;

use crate::support::TestDirectory;

const HEADER: &str = "system,property,instance,falsified,robustness,simulations,parameters,input";

#[test]
fn exported_trials_validate_with_equal_robustness() {
    let directory = TestDirectory::new();
    directory.write(
        "e.toml",
        r#"problems = [{ problem = "at-1", requirements = ["AT2", "AT52"], together = true },
                       { problem = "at-2", requirements = ["AT2", "AT53"] },
                       { problem = "cc-2", requirements = ["CC3"] }, { problem = "nn-1", requirements = ["NN"] },
                       { problem = "afc-2", requirements = ["AFC29"] }, { problem = "pm-2", budget = 2 }]
           seeds = 2
           budget = 100
           strategies = ["random"]"#,
    );
    directory.run_falsum("compare e.toml --export export.csv").assert_exit(0, "");
    let result = directory.run_falsum("validate export.csv --json").assert_exit(0, "").parse_json();
    let mut confirmed_systems = HashSet::new();
    let mut submitted = csv::Reader::from_path(directory.path("export.csv")).unwrap();
    for (record, line) in submitted.records().map(Result::unwrap).zip(result["lines"].as_array().unwrap()) {
        assert_eq!(line["ruling"], if &record[3] == "yes" { "confirmed" } else { "no-claim" });
        if &record[3] == "yes" {
            assert_eq!(line["robustness"], record[4].parse::<f64>().unwrap());
            confirmed_systems.insert(record[0].to_string());
        }
    }
    assert_eq!(confirmed_systems.len(), 4, "{confirmed_systems:?}");
}

#[test]
fn validate_checks_each_competition_rule() {
    for (line, exit_code, expected_output) in [
        ("AT,AT2,2,yes,,3,,[0 100 0]", 0, "1/1"),
        ("AT,AT2,2,yes,-999,3,,[0 100 0;]", 0, "confirmed: it gives a robustness of -999"),
        ("AT,AT2,2,yes,-1,3,,[0 10 0]", 1, "rejected: the replay does not violate it"),
        ("AT,AT2,2,yes,-1,1501,,[0 100 0]", 1, "over the budget"),
        ("AT,AT2,1,yes,-1,3,,[0 100 0; 20 0 340]", 1, "`brake` is 340, outside [0, 325]"),
        ("AT,AT2,1,yes,,3,,[0 100 0; 20 50 0; 21 40 0]", 0, "1/1"),
        ("AT,AT2,2,yes,,3,,[0 100 0; 17 50 0; 22 40 0]", 0, "1/1"),
        ("AT,AT2,2,yes,,3,,[0 100 0; 20 50 0; 21 40 0]", 1, "less than 5 s apart"),
        ("CC,CC1,2,yes,,3,,[0 1 0; 7 0 1]", 1, "`throttle` jumps at 7 s"),
        ("NN,NNa,1,yes,,3,,[0 1; 4 3; 6 1]", 1, "less than 3 s apart"),
        ("NN,(NN 0.005 0.03),2,yes,-0.01,3,,[0 2; 13.33 2.01; 26.67 2]", 0, "within tolerance"),
        ("AFC_normal,(AFC29 0.007),2,yes,,3,,[0 61.2 1000]", 1, "`throttle` is 61.2"),
        ("AFC_normal,(AFC29 0.007),2,yes,,3,,[0 9 1000; 5 9 901]", 1, "`engine_speed` jumps"),
        ("F16,F16a,1,yes,,3,[2338 540 0.89 -1.2566370614359172 -1],", 0, "1/1"),
        ("F16,F16a,1,yes,,3,[4040 540 0.89 -1.2566370614359172 -1],", 1, "does not violate"),
        ("F16,F16a,1,yes,,3,[100 540 0.89 -1.2 -1],", 1, "from 2338 or 4040"),
        ("AT,AT2,2,yes,,3,,", 1, "no `input`"),
        ("AT,AT2,2,yes,,3,,[0 100]", 1, "has 2 numbers, not 3"),
        ("AT,AT2,2,yes,,3,,[1 100 0]", 1, "start at 0"),
        ("AT,AT2,2,yes,,3,,[0 NaN 0]", 1, "outside"),
        ("AT,AT2,2,no,7,1500,,", 0, "0/1"),
        ("AT,at2,2,yes,,3,,[0 100 0]", 3, "did you mean `AT2`"),
        ("SB1,SB1,2,yes,,3,,[0 1 1]", 3, "no such weights file"),
        ("AT,AT2,2,yes,,3,,[0 1OO 0]", 2, "line 2: `input`: `1OO` is not a number"),
        ("AT,AT2,2,yes,,3,,[0, 100, 0]", 2, "in double quotes"),
    ] {
        TestDirectory::new()
            .write("s.csv", format!("{HEADER}\n{line}\n"))
            .run_falsum("validate s.csv")
            .assert_exit(exit_code, expected_output);
    }
}

#[test]
fn spreadsheet_export_parses_like_plain_csv() {
    let directory = TestDirectory::new();
    directory.write("clean.csv", format!("\n\n{HEADER}\n\nAT,AT2,2,yes,-0.5,3,,[0 99.5 0; 20 0 0]\n"));
    directory.write(
        "saved.csv",
        "\u{feff}Results 2025\r\n;;\r\nSystem;Property;instance;falsified;robustness;simulations;times;input\r\n\r\n\
         AT;AT2;2;TRUE;-0,5;3;[0 20];\"[99,5 0; 0 0]\"\r\n;;;;;;;\r\n",
    );
    let clean = directory.run_falsum("validate clean.csv --json").assert_exit(0, "confirmed").parse_json();
    assert_eq!(clean["lines"][0]["line"], 5);
    assert_eq!(clean, directory.run_falsum("validate saved.csv --json").parse_json());
}

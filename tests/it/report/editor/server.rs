//! The editor's server, over a socket.

use falsum::signal::{Trace, find_held_sample, generate_timestamps};
use falsum::stl::{Formula, Scope, Verdict};
use serde_json::{Value, json};

use super::client::{EditorProcess, create_condition, create_connective, create_template};
use crate::support::{TestDirectory, assert_contains_all};

/// The verdict of `formula` on the plotted signals of `example`.
fn evaluate_example(formula: &str, example: &Value) -> Verdict {
    let plots = example["plots"].as_array().unwrap_or_else(|| panic!("no example of {formula}"));
    let timestamps = generate_timestamps(plots[0]["xMax"].as_f64().unwrap(), 0.01);
    let columns = plots.iter().map(|plot| {
        let x: Vec<f64> = serde_json::from_value(plot["series"][0]["x"].clone()).unwrap();
        let y: Vec<f64> = serde_json::from_value(plot["series"][0]["y"].clone()).unwrap();
        let values = timestamps.iter().map(|&time| y[find_held_sample(&x, time)]).collect();
        (plot["title"].as_str().unwrap().to_string(), values)
    });
    let trace = Trace::new(timestamps.clone(), columns).unwrap();
    let formula = Formula::parse(formula, &Scope::of_signals(trace.columns().keys())).unwrap();
    formula.judge(&trace).unwrap().verdict
}

#[test]
fn preview_of_each_template_has_its_formula_and_correct_examples() {
    let editor = EditorProcess::start(&TestDirectory::new(), "edit at-2");
    let low_speed = create_condition("speed", "<", "50");
    let high_rpm = create_condition("rpm", ">=", "3e3");
    let window = ["1", "10", "2"];
    let speed_band = create_connective("and", &[&low_speed, &create_condition("speed", ">", " 45.5")]);
    let gear_change =
        create_template("at-least-once", ["", "2", ""], &[&create_condition("gear", "==", "3")]);
    let always_low_speed = create_template("always", window, &[&low_speed]);
    for (form, formula) in [
        (always_low_speed.clone(), "always[1,10] (speed < 50)"),
        (create_template("at-least-once", ["", "", ""], &[&high_rpm]), "eventually (rpm >= 3000)"),
        (
            create_template("eventually-always", window, &[&speed_band]),
            "eventually[1,10] (always[0,2] ((speed < 50) and (speed > 45.5)))",
        ),
        (
            create_template("repeatedly", window, &[&create_condition("until", "!=", "-0")]),
            "always[1,10] (eventually[0,2] (`until` != 0))",
        ),
        (
            create_template("until", window, &[&low_speed, &create_condition("a `b`", ">", "0")]),
            "(speed < 50) until[1,10] (\"a `b`\" > 0)",
        ),
        (
            create_template("always", ["2", "", ""], &[&create_connective("if", &[&high_rpm, &gear_change])]),
            "always[2,inf] ((rpm >= 3000) -> (eventually[0,2] (gear == 3)))",
        ),
        (
            create_connective("if", &[&create_template("always", window, &[&high_rpm]), &always_low_speed]),
            "(always[1,10] (rpm >= 3000)) -> (always[1,10] (speed < 50))",
        ),
    ] {
        let preview = &editor.request_preview(&form)["Ok"];
        assert_eq!(preview["formula"], formula);
        assert_eq!(evaluate_example(formula, &preview["passing"]), Verdict::Satisfied, "{formula}");
        assert_eq!(evaluate_example(formula, &preview["failing"]), Verdict::Violated, "{formula}");
        assert!(!preview["passing"]["sentences"].to_string().contains("never held,"), "{formula}");
    }
}

#[test]
fn preview_has_warnings_and_omits_impossible_examples() {
    let editor = EditorProcess::start(&TestDirectory::new(), "edit at-2");
    let contradiction =
        create_connective("and", &[&create_condition("x", "<", "1"), &create_condition("x", ">", "2")]);
    let preview =
        &editor.request_preview(&create_template("always", ["1", "10", ""], &[&contradiction]))["Ok"];
    assert_eq!(preview["passing"], Value::Null);
    assert_eq!(preview["warnings"], json!(["at-2 has no signal “x”."]));

    // The range of `throttle` is from 0 to 100.
    let preview = &editor.request_preview(&create_condition("throttle", "<=", "100"))["Ok"];
    assert_eq!(preview["failing"], Value::Null);
    assert_contains_all(&preview["warnings"].to_string(), &["only at the start"]);
}

#[test]
fn validation_error_names_its_node_and_field() {
    let editor = EditorProcess::start(&TestDirectory::new(), "edit");
    let valid = create_condition("x", "<", "1");
    let decimal_comma = create_template("always", ["0", "1", ""], &[&create_condition("x", "<", "1,5")]);
    for (form, path, field, fragment) in [
        (create_connective("and", &[&valid, &decimal_comma]), json!([1, 0]), "value", "with a point"),
        (create_condition("x", "<", "1) or (true"), json!([]), "value", "not a number"),
        (create_condition("x", "< 1 or x >", "1"), json!([]), "relation", "comparison"),
        (create_condition(" ", "<", "1"), json!([]), "signal", "Name a signal"),
        (create_template("always", ["3", "2", ""], &[&valid]), json!([]), "to", "ends before"),
        (create_template("always", ["0", "1e300", ""], &[&valid]), json!([]), "to", "1e9 s"),
        (create_connective("if", &[&valid]), json!([]), "", "number of parts"),
        (create_connective("and", &[&valid; 60]), json!([]), "", "at most 60"),
    ] {
        let error = &editor.request_preview(&form)["Err"];
        assert_eq!(error["path"], path);
        assert_eq!(error["field"], field);
        assert_contains_all(error["message"].as_str().unwrap(), &[fragment]);
    }
}

#[test]
fn server_responds_only_to_its_own_page() {
    let directory = TestDirectory::new();
    directory.write("secret.csv", "time,x\n0,1\n");
    let editor = EditorProcess::start(&directory, "edit");
    let other_editor = EditorProcess::start(&directory, "edit");
    assert!(editor.host.starts_with("127.0.0.1:"));
    assert_eq!(editor.token.len(), 32);

    let get_page = format!("GET /{}/", editor.token);
    let host_header = format!("Host: {}\r\n", editor.host);
    let response = editor.send_request(&get_page, &host_header, "");
    assert_eq!(response.status_code, 200);
    assert_contains_all(&response.headers, &["frame-ancestors 'none'"]);
    assert_contains_all(&response.body, &["default-src 'none'"]);
    for (request, headers, expected_status) in [
        ("GET /".into(), host_header.clone(), 403),
        (format!("GET /{}/", other_editor.token), host_header.clone(), 403),
        (get_page.clone(), "Host: rebound.example\r\n".into(), 403),
        (get_page.clone(), "Host: localhost.example\r\n".into(), 403),
        (get_page.clone(), String::new(), 403),
        (
            format!("POST /{}/context", editor.token),
            format!("{host_header}Origin: http://other.example\r\n"),
            403,
        ),
        (format!("{get_page}secret.csv"), host_header.clone(), 404),
        (format!("{get_page}../secret.csv"), host_header.clone(), 404),
    ] {
        assert_eq!(
            editor.send_request(&request, &headers, "").status_code,
            expected_status,
            "{request} {headers}"
        );
    }
}

#[test]
fn server_rejects_oversized_and_invalid_bodies() {
    let editor = EditorProcess::start(&TestDirectory::new(), "edit");
    assert_eq!(editor.post_body("preview", &" ".repeat(70_000)).status_code, 413);
    assert_eq!(editor.post_body("preview", &"{\"parts\":[".repeat(5_000)).status_code, 400);
    let response = editor.post_body("trace", "log.csv\0time,x\n1,1\n0,1\n");
    assert_eq!(response.status_code, 400);
    assert_contains_all(&response.body, &["log.csv"]);
}

#[test]
fn port_in_use_is_an_error() {
    let directory = TestDirectory::new();
    let editor = EditorProcess::start(&directory, "edit");
    let (_, port) = editor.host.split_once(':').unwrap();
    directory.run_falsum(&format!("edit --port {port}")).assert_exit(2, "cannot listen on port");
}

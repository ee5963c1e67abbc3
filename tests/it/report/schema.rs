//! The JSON Schema against the problem loader. A test beside the schema checks that both have the same keys.

use std::path::Path;

use falsum::problem::{Problem, SCHEMA};
use serde_json::{Value, json};

/// JSON pointers to a table of the problem, and to the schema of that table.
const TABLE_POINTERS: [(&str, &str); 4] = [
    ("", ""),
    ("/system", "/properties/system"),
    ("/inputs/u", "/properties/inputs/additionalProperties"),
    ("/parameters/k", "/properties/parameters/additionalProperties"),
];

fn parse_schema() -> Value {
    serde_json::from_str(SCHEMA).unwrap()
}

#[test]
fn schema_accepts_every_benchmark() {
    let validator = jsonschema::validator_for(&parse_schema()).unwrap();
    for (name, text) in falsum::problem::benchmarks::PROBLEMS {
        let problem: Value = toml::from_str(text).unwrap();
        validator.validate(&problem).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

/// Sets each key to values of every type. The schema must accept whatever the loader accepts, and reject whatever
/// the loader rejects for its type.
#[test]
fn schema_agrees_with_the_loader_on_every_key() {
    let base_problem = json!({
        "system": {"command": ["sim"], "horizon": 4, "step": 0.5, "outputs": ["y"]},
        "inputs": {"u": {"range": [0, 4], "segments": 2}},
        "parameters": {"k": {"range": [0, 4]}},
        "requirements": {"r": "always (y < 1)"},
    });
    let values = json!([
        -1, 0, 0.5, 2, 5001, true, "linear", "pchip", "constant", "integer", "real", "k < 3", [], [1], [1, 2],
        [1, 2, 3], ["a"], [["a"], ["b"]], {}, {"c": 1}, {"c": "k < 3"}
    ]);
    let schema = parse_schema();
    let validator = jsonschema::validator_for(&schema).unwrap();
    for (table_pointer, schema_pointer) in TABLE_POINTERS {
        for key in schema.pointer(schema_pointer).unwrap()["properties"].as_object().unwrap().keys() {
            for value in values.as_array().unwrap() {
                let mut problem = base_problem.clone();
                problem.pointer_mut(table_pointer).unwrap()[key] = value.clone();
                let is_valid = validator.is_valid(&problem);
                match Problem::parse("p", &toml::to_string(&problem).unwrap(), Path::new(".")) {
                    Ok(_) => assert!(is_valid, "{table_pointer}/{key} = {value}"),
                    Err(error) => {
                        let is_type_error = error.to_string().lines().next().unwrap().contains("`, found ");
                        assert!(!(is_type_error && is_valid), "{table_pointer}/{key} = {value}: {error}");
                    }
                }
            }
        }
    }
}

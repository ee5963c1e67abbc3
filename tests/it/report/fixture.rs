//! Problems and runs for the tests of reports, and a reader of their HTML.

use crate::support::TestDirectory;

/// Copies the first input, or 0 if there is none, to each output, and logs its requests. `BEHAVIOUR` is replaced by
/// a statement that may change `reply`.
const SIMULATOR: &str = r#"
import json, sys
for line in sys.stdin:
    open("requests", "a").write(line)
    request = json.loads(line)
    inputs, parameters = request["inputs"], request["parameters"]
    u = next(iter(inputs.values()), [0] * len(request["time"]))
    reply = {"id": request["id"], "outputs": {name: list(u) for name in sys.argv[1:]}}
    BEHAVIOUR
    print(json.dumps(reply), flush=True)
"#;

/// A directory with `p.toml`: a `[system]` table with these `outputs` and a horizon of 8 s, then `problem_suffix`.
pub fn create_test_directory(outputs: &[&str], behaviour: &str, problem_suffix: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    let command = [&["python3", "-S", "sim.py"], outputs].concat();
    let system = format!("command = {command:?}\noutputs = {outputs:?}\nhorizon = 8\nstep = 0.25");
    directory.write("p.toml", format!("[system]\n{system}\n{problem_suffix}"));
    directory.write("sim.py", SIMULATOR.replace("BEHAVIOUR", behaviour));
    directory
}

/// A run in `r` whose names contain markup, a path and a spreadsheet formula. Two requirements are violated, the
/// third has a trigger that never holds, and every 25th simulation fails.
pub fn create_run_with_special_names() -> TestDirectory {
    let problem = r#"
        [inputs."<script>"]
        range = [0, 10]
        segments = 2
        [parameters."../x"]
        range = [0, 1]
        [requirements]
        "</script><script>alert(1)</script>" = "always[0,3] (`=1+1` < 7)"
        "../x" = "always (abs(`=1+1`) <= 9 + `../x`)"
        "=1+1" = "always ((`<script>` > 11) -> (`\"><img src=x>` < 0))"
    "#;
    let behaviour = r#"if request["id"] % 25 == 0: reply = {"id": request["id"], "error": "<img src=x>\n]]>&\x1b\uffff"}"#;
    let directory = create_test_directory(&["=1+1", "\"><img src=x>"], behaviour, problem);
    directory
        .run_falsum("run p.toml --strategy random --budget 100 --out r --junit ci/r.xml")
        .assert_exit(1, "report: r");
    directory
}

/// The text of a page's `<main>` element, without tags.
pub fn extract_text(html: &str) -> String {
    let main_element = &html[html.find("<main>").unwrap()..html.find("</main>").unwrap()];
    let text: String = main_element.split('<').filter_map(|piece| Some(piece.split_once('>')?.1)).collect();
    unescape_html(&text)
}

pub fn unescape_html(text: &str) -> String {
    text.replace("&#60;", "<").replace("&#62;", ">").replace("&#34;", "\"").replace("&#38;", "&")
}

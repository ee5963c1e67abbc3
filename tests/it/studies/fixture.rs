//! Scripted simulators for `mine` and `conform`, and a check of the manual's examples.

use crate::support::TestDirectory;

/// Replies with `y = OUTPUT` at each timestamp `t` and input `u`, and logs its requests under its own name.
const SIMULATOR: &str = r#"
import json, os, signal, sys, time
for line in sys.stdin:
    open(sys.argv[0] + ".log", "a").write(line)
    n = len(open(sys.argv[0] + ".log").readlines())
    request = json.loads(line)
    reply = {"id": request["id"], "outputs": {"y": [OUTPUT for t, u in zip(request["time"], request["inputs"]["u"])]}}
    BEHAVIOUR
    print(json.dumps(reply), flush=True)
"#;

pub const INPUT: &str = "[inputs.u]\nrange = [0, 1]\nsegments = 2\n";

/// Interrupts falsum during the third request.
pub const INTERRUPT: &str = "if n == 3: os.kill(os.getppid(), signal.SIGINT); time.sleep(60)";

/// Writes `NAME.toml`, whose `[system]` table is followed by `problem_suffix`, and its simulator.
pub fn write_system(
    directory: &TestDirectory,
    name: &str,
    output: &str,
    behaviour: &str,
    problem_suffix: &str,
) {
    let command = format!("command = ['python3', '-S', '{name}.py']");
    directory.write(
        &format!("{name}.toml"),
        format!("[system]\n{command}\noutputs = ['y']\nhorizon = 4\nstep = 0.5\n{problem_suffix}"),
    );
    directory
        .write(&format!("{name}.py"), SIMULATOR.replace("OUTPUT", output).replace("BEHAVIOUR", behaviour));
}

pub fn count_requests(directory: &TestDirectory, name: &str) -> usize {
    directory.read(&format!("{name}.py.log")).lines().count()
}

/// Runs each command of the page's `console` blocks, and compares the first line of its output.
pub fn assert_console_examples(directory: &TestDirectory, page: &str) {
    for block in page.split("```console\n").skip(1) {
        let (command, expected) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        let output = directory.run_falsum(command.strip_prefix("$ falsum ").unwrap());
        // Digits are ignored, as they may differ between machines.
        let get_heading = |text: &str| text.lines().next().unwrap().replace(|c: char| c.is_ascii_digit(), "");
        assert_eq!(get_heading(&output.stdout), get_heading(expected), "{}", output.stderr);
    }
}

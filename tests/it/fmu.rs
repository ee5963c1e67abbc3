//! FMUs, tested with one that `cc` builds from `tests/data/tank.c`.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

use falsum::signal::{CsvTable, Trace};
use indexmap::IndexMap;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{CommandOutput, TestDirectory, assert_contains_all};

const PROBLEM: &str = r#"
[system]
fmu = "tank.fmu"
horizon = 0.6
step = 0.1
timeout = 30
[inputs.flow]
range = [0, 1]
segments = 1
[inputs.valve]
type = "boolean"
segments = 2
[inputs.pumps]
type = "integer"
range = [0, 9]
segments = 2
[parameters.gain]
range = [1, 10]
[parameters.fault]
range = [0, 0]
[requirements]
low = "always (level < 4)"
never = "always (level < 99)"
"#;

const FMI_VERSIONS: [usize; 2] = [2, 3];

/// The name tests the escaping in FMI 2's resource URI.
const TEMPORARY_DIRECTORY: &str = "temporary é";

/// Name, type in FMI 2, type in FMI 3 and causality, in the order of their value references.
const VARIABLES: [[&str; 4]; 12] = [
    ["flow", "Real", "Float64", "input"],
    ["valve", "Boolean", "Boolean", "input"],
    ["pumps", "Integer", "UInt8", "input"],
    ["gain", "Real", "Float32", "parameter"],
    ["fault", "Integer", "Int32", "parameter"],
    ["level", "Real", "Float64", "output"],
    ["pump.total", "Integer", "Int32", "output"],
    ["high", "Boolean", "Boolean", "output"],
    ["marker", "Real", "Float64", "output"],
    ["instance_count", "Integer", "Int32", "local"],
    ["outflow", "Real", "Float64", "local"],
    ["status", "String", "String", "output"],
];

/// The values of the parameter `fault` in `tank.c`.
#[derive(Clone, Copy, Debug)]
enum TankFault {
    Crash = 1,
    Hang,
    Error,
    FatalError,
    Termination,
    NotANumber,
    TerminationWithinStep,
}

fn format_description(version: usize) -> String {
    let mut variables = String::new();
    for (reference, [name, fmi2_type, fmi3_type, causality]) in VARIABLES.into_iter().enumerate() {
        let attributes = format!(r#"name="{name}" valueReference="{reference}" causality="{causality}""#);
        let start = if matches!(causality, "input" | "parameter") { r#"start="1""# } else { "" };
        variables += &match version {
            2 => format!(
                "<ScalarVariable {attributes}><{fmi2_type} {start}/><Annotations/></ScalarVariable>\n"
            ),
            _ => format!("<{fmi3_type} {attributes} {start}/>\n"),
        };
    }
    let token_attribute = if version == 2 { "guid" } else { "instantiationToken" };
    format!(
        r#"<fmiModelDescription fmiVersion="{version}.0" {token_attribute}="tank-token">
           <CoSimulation modelIdentifier="tank"/>
           <ModelVariables>{variables}</ModelVariables></fmiModelDescription>"#
    )
}

/// With `nodelete` the library cannot be unloaded, like C++ code with a `static` in an inline function.
fn compile_tank(version: usize) -> Vec<u8> {
    let directory = TestDirectory::new();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-Wl,-z,nodelete", &format!("-DFMI={version}")]);
    compiler
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/tank.c"), "-o"])
        .arg(directory.path("tank"));
    CommandOutput::capture(&mut compiler).assert_exit_code(0);
    fs::read(directory.path("tank")).unwrap()
}

static FMI2_BINARY: LazyLock<Vec<u8>> = LazyLock::new(|| compile_tank(2));
static FMI3_BINARY: LazyLock<Vec<u8>> = LazyLock::new(|| compile_tank(3));

const DESCRIPTION_PATH: &str = "modelDescription.xml";
const FMI2_BINARY_PATH: &str = "binaries/linux64/tank.so";

/// The entries of the tank's archive, by path.
struct TankFmu(IndexMap<String, Vec<u8>>);

impl TankFmu {
    fn new(version: usize) -> Self {
        let fmu = Self(IndexMap::new())
            .with_entry(DESCRIPTION_PATH, format_description(version))
            .with_entry("resources/marker.txt", "42");
        match version {
            2 => fmu.with_entry(FMI2_BINARY_PATH, FMI2_BINARY.clone()),
            _ => fmu.with_entry(
                &format!("binaries/{}-linux/tank.so", std::env::consts::ARCH),
                FMI3_BINARY.clone(),
            ),
        }
    }

    fn with_entry(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.0.insert(path.into(), content.into());
        self
    }

    fn without_entry(mut self, path: &str) -> Self {
        self.0.shift_remove(path).unwrap();
        self
    }

    /// Replaces the first `pattern` in the description.
    fn replace_in_description(self, pattern: &str, replacement: &str) -> Self {
        let description =
            str::from_utf8(&self.0[DESCRIPTION_PATH]).unwrap().replacen(pattern, replacement, 1);
        self.with_entry(DESCRIPTION_PATH, description)
    }

    /// A directory with `tank.fmu`, and `problem` as `p.toml`.
    fn create_directory(self, problem: &str) -> TestDirectory {
        let directory = TestDirectory::new();
        let mut zip = ZipWriter::new(File::create(directory.path("tank.fmu")).unwrap());
        for (path, content) in self.0 {
            zip.start_file(path, SimpleFileOptions::default()).unwrap();
            zip.write_all(&content).unwrap();
        }
        zip.finish().unwrap();
        fs::create_dir(directory.path(TEMPORARY_DIRECTORY)).unwrap();
        directory.write("p.toml", problem);
        directory
    }
}

/// Runs `falsum`, and asserts that it leaves no unpacked files.
fn run_and_check_cleanup(directory: &TestDirectory, arguments: &str) -> CommandOutput {
    let temporary_directory = directory.path(TEMPORARY_DIRECTORY);
    let output = CommandOutput::capture(
        directory.create_falsum_command(arguments).env("TMPDIR", &temporary_directory),
    );
    assert_eq!(fs::read_dir(temporary_directory).unwrap().count(), 0, "{}", output.stderr);
    output
}

fn format_problem_with_fault(fault: TankFault) -> String {
    PROBLEM.replace("[0, 0]", &format!("[{0}, {0}]", fault as u8))
}

/// The trace that `simulate` has printed, without the row of NaN that marks a failure.
fn parse_trace(output: &CommandOutput) -> Trace {
    let table = CsvTable::parse("trace", &output.stdout).unwrap();
    table.to_output_trace(table.iter_names()).unwrap()
}

#[track_caller]
fn assert_signal_close(trace: &Trace, name: &str, expected: &[f64]) {
    let actual = trace.signal(name).unwrap();
    let is_close = |(actual, expected): (&f64, &f64)| (actual - expected).abs() < 1e-12;
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(is_close),
        "{name}: {actual:?}"
    );
}

#[test]
fn outputs_match_the_closed_form() {
    for version in FMI_VERSIONS {
        let directory = TankFmu::new(version).create_directory(PROBLEM);
        directory.write("in.csv", "time,flow,valve,pumps,gain,fault\n0,0.5,1,2,8,0\n0.3,0.5,0,7,8,0\n");
        let output = run_and_check_cleanup(&directory, "simulate p.toml --input in.csv").assert_exit_code(0);
        let trace = parse_trace(&output);
        assert_signal_close(&trace, "level", &[0.0, 0.4, 0.8, 1.2, 1.2, 1.2, 1.2]);
        assert_signal_close(&trace, "pump.total", &[0.0, 2.0, 4.0, 6.0, 13.0, 20.0, 27.0]);
        assert_signal_close(&trace, "high", &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
        assert_signal_close(&trace, "marker", &[42.0; 7]);

        run_and_check_cleanup(
            &directory,
            "run p.toml --requirement low --strategy random --jobs 2 --out run",
        )
        .assert_exit(1, "violated");
        run_and_check_cleanup(&directory, "replay run").assert_exit(1, "violated");
    }
}

/// The tank with the output `outflow`, which lists its input if `has_dependencies`. `level` lists none.
fn create_feedthrough_fmu(version: usize, is_variable_step: bool, has_dependencies: bool) -> TankFmu {
    let structure = match (version, has_dependencies) {
        (2, true) => {
            r#"<Outputs><Unknown index="6" dependencies=""/><Unknown index="11" dependencies="1"/></Outputs>"#
        }
        (2, false) => r#"<Outputs><Unknown index="6" dependencies=""/><Unknown index="11"/></Outputs>"#,
        (_, true) => {
            r#"<Output valueReference="5" dependencies=""/><Output valueReference="10" dependencies="0"/>"#
        }
        (_, false) => r#"<Output valueReference="5" dependencies=""/><Output valueReference="10"/>"#,
    };
    let element = format!(r#"<CoSimulation canHandleVariableCommunicationStepSize="{is_variable_step}""#);
    TankFmu::new(version)
        .replace_in_description(r#""10" causality="local""#, r#""10" causality="output""#)
        .replace_in_description("<CoSimulation", &element)
        .replace_in_description(
            "</ModelVariables>",
            &format!("</ModelVariables><ModelStructure>{structure}</ModelStructure>"),
        )
}

#[test]
fn output_with_feedthrough_does_not_lag_its_input() {
    let problem =
        PROBLEM.replacen("segments = 1", "segments = 3", 1) + "equal = 'always (abs(outflow - flow) < 0.1)'";
    for version in FMI_VERSIONS {
        for (is_variable_step, has_dependencies) in [(true, true), (true, false), (false, true)] {
            let directory = create_feedthrough_fmu(version, is_variable_step, has_dependencies)
                .create_directory(&problem);
            directory.write(
                "in.csv",
                "time,flow,valve,pumps,gain,fault\n0,0.5,1,2,8,0\n0.2,0,1,2,8,0\n0.3,1,1,2,8,0\n0.6,0.25,1,2,8,0\n",
            );
            let output =
                run_and_check_cleanup(&directory, "simulate p.toml --input in.csv").assert_exit_code(0);
            let trace = parse_trace(&output);
            assert_signal_close(&trace, "outflow", &[0.5, 0.5, 0.0, 1.0, 1.0, 1.0, 0.25]);
            assert_signal_close(&trace, "level", &[0.0, 0.4, 0.8, 0.8, 1.6, 2.4, 3.2]);
            run_and_check_cleanup(&directory, "run p.toml --requirement equal --strategy random --budget 5")
                .assert_exit_code(0);
        }
    }
}

#[test]
fn failed_probe_step_leaves_no_stale_sample() {
    let directory =
        create_feedthrough_fmu(3, true, true).create_directory(&format_problem_with_fault(TankFault::Error));
    directory.write("in.csv", "time,flow,valve,pumps,gain,fault\n0,0.5,1,2,8,3\n0.2,1,1,2,8,3\n");
    let output =
        run_and_check_cleanup(&directory, "simulate p.toml --input in.csv").assert_exit(3, "overflows");
    assert_eq!(parse_trace(&output).time(), [0.0, 0.1]);
}

#[test]
fn single_instance_fmu_gets_a_new_process_for_each_simulation() {
    let problem = PROBLEM.replace("timeout", "outputs = ['level', 'instance_count']\ntimeout")
        + "first = 'instance_count == 1'";
    for version in FMI_VERSIONS {
        // An FMU without the flag keeps its process, which shows that the requirement detects a reuse.
        for (flag, exit_code) in [("true", 0), ("false", 1)] {
            let element = format!(r#"<CoSimulation canBeInstantiatedOnlyOncePerProcess="{flag}""#);
            let directory = TankFmu::new(version)
                .replace_in_description("<CoSimulation", &element)
                .create_directory(&problem);
            run_and_check_cleanup(
                &directory,
                "run p.toml --requirement first --strategy random --budget 4 --jobs 1",
            )
            .assert_exit_code(exit_code);
        }
    }
}

#[test]
fn failure_costs_one_simulation() {
    for version in FMI_VERSIONS {
        for (fault, expected_message) in [
            (TankFault::Crash, "SIGABRT"),
            (TankFault::Error, "DoStep failed: tank 7 overflows at 0.1 s"),
            (TankFault::FatalError, "unrecoverable state"),
            (TankFault::NotANumber, "`level` is NaN at t = 0.1"),
        ] {
            let directory = TankFmu::new(version).create_directory(&format_problem_with_fault(fault));
            // One of the ten strata has a flow over 0.9.
            let search = "--strategy random --set sampling=latin --set strata=10 --budget 10";
            let result =
                run_and_check_cleanup(&directory, &format!("run p.toml --requirement never {search} --json"))
                    .assert_exit(3, expected_message)
                    .parse_json();
            assert_eq!(result["simulations"], 10, "{fault:?}");
            assert_eq!(result["failed_simulations"], 1, "{fault:?}");
        }
    }
}

#[test]
fn hang_ends_at_the_timeout() {
    let problem = format_problem_with_fault(TankFault::Hang).replace("timeout = 30", "timeout = 0.5");
    for version in FMI_VERSIONS {
        let directory = TankFmu::new(version).create_directory(&problem);
        directory.write(
            "in.csv",
            format!("time,flow,valve,pumps,gain,fault\n0,1,1,2,8,{}\n", TankFault::Hang as u8),
        );
        run_and_check_cleanup(&directory, "simulate p.toml --input in.csv").assert_exit(3, "timeout");
    }
}

#[test]
fn termination_or_failure_gives_the_prefix() {
    for version in FMI_VERSIONS {
        for (fault, expected_level, expected_message) in [
            (TankFault::Error, &[0.0, 0.4, 0.8][..], "overflows at 0.3 s"),
            (TankFault::FatalError, &[0.0, 0.4, 0.8], "unrecoverable state"),
            (TankFault::NotANumber, &[0.0, 0.4, 0.8], "`level` is NaN"),
            (TankFault::Termination, &[0.0, 0.4, 0.8, 0.8], "ended the simulation at t = 0.2"),
            (TankFault::TerminationWithinStep, &[0.0, 0.4, 0.8, 1.2], "ended the simulation at t = 0.25"),
        ] {
            let problem = format_problem_with_fault(fault) + "slow = 'always (flow <= 0.9)'";
            let directory = TankFmu::new(version).create_directory(&problem);
            let input =
                format!("time,flow,valve,pumps,gain,fault\n0,0.5,1,2,8,{0}\n0.2,1,1,2,8,{0}\n", fault as u8);
            directory.write("in.csv", input);
            let output = run_and_check_cleanup(&directory, "simulate p.toml --input in.csv");
            assert_contains_all(&output.stderr, &[expected_message]);
            assert_signal_close(&parse_trace(&output), "level", expected_level);

            // Every input that violates this requirement also causes the fault.
            run_and_check_cleanup(&directory, "run p.toml --requirement slow --strategy random")
                .assert_exit(1, "violated");
        }
    }
}

#[test]
fn problem_that_does_not_match_the_fmu_is_rejected() {
    for (pattern, replacement, expected_message) in [
        ("inputs.flow", "inputs.flwo", "did you mean `flow`"),
        ("inputs.flow", "inputs.level", "does not let `level` be set"),
        ("[parameters.gain]", "[inputs.gain]\nsegments = 2", "make it a parameter"),
        ("type = \"integer\"", "", "`pumps` is an integer"),
        ("[0, 9]", "[0, 256]", "from 0 to 255"),
        ("type = \"boolean\"", "range = [0, 1]", "`valve` is Boolean"),
        ("timeout = 30", "outputs = ['status']", "not a single real"),
        ("horizon = 0.6", "horizon = 0.65", "equal steps"),
        ("tank.fmu", "p.toml", "not an FMU"),
    ] {
        let directory = TankFmu::new(3).create_directory(&PROBLEM.replace(pattern, replacement));
        run_and_check_cleanup(&directory, "run p.toml").assert_exit(2, expected_message);
    }
}

#[test]
fn invalid_archive_is_rejected() {
    let windows_fmu =
        TankFmu::new(2).without_entry(FMI2_BINARY_PATH).with_entry("binaries/win64/tank.dll", "");
    for (fmu, expected_message) in [
        (TankFmu::new(2).with_entry("../escaped", "1"), "outside the FMU's directory"),
        (windows_fmu, "its platforms: win64"),
        (TankFmu::new(2).with_entry(FMI2_BINARY_PATH, "no library"), "cannot load its binary"),
        (TankFmu::new(2).without_entry(DESCRIPTION_PATH), DESCRIPTION_PATH),
        (TankFmu::new(2).replace_in_description("CoSimulation", "ModelExchange"), "for co-simulation"),
        (TankFmu::new(2).replace_in_description("2.0", "1.0"), "this is FMI 1.0"),
        (TankFmu::new(2).replace_in_description("\"tank\"", "\"../tank\""), "not a file name"),
        (TankFmu::new(2).replace_in_description("tank-token", "other"), "could not be instantiated"),
    ] {
        run_and_check_cleanup(&fmu.create_directory(PROBLEM), "run p.toml").assert_exit(2, expected_message);
    }
}

#[test]
fn unpacked_size_is_limited_even_if_it_is_declared_wrongly() {
    /// The offset of the unpacked size within an entry of the central directory.
    const SIZE_OFFSET: usize = 24;
    for (declared_size, expected_message) in [(u32::MAX - 1, "the limit is 4096 MiB"), (10, "cannot unpack")]
    {
        let directory =
            TankFmu::new(2).with_entry("resources/large", vec![0; 1 << 20]).create_directory(PROBLEM);
        let mut bytes = fs::read(directory.path("tank.fmu")).unwrap();
        let last_entry_start = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
        bytes[last_entry_start + SIZE_OFFSET..][..4].copy_from_slice(&declared_size.to_le_bytes());
        directory.write("tank.fmu", bytes);
        run_and_check_cleanup(&directory, "run p.toml").assert_exit(2, expected_message);
    }
}

#[test]
fn init_writes_a_problem_that_runs() {
    let experiment = r#"<DefaultExperiment stopTime="2" stepSize="0.5"/><ModelVariables>"#;
    for version in FMI_VERSIONS {
        let directory = TankFmu::new(version)
            .replace_in_description(r#"start="1""#, r#"start="1" min="0.5" max="3""#)
            .replace_in_description("<ModelVariables>", experiment)
            .create_directory("");
        directory.run_falsum("init --fmu tank.fmu").assert_exit(0, "wrote problem.toml");
        run_and_check_cleanup(&directory, "check problem.toml --simulate")
            .assert_exit(0, "bounded: satisfied")
            .assert_output_contains(&[
                "2 s in 5 samples",
                "flow: 0.5 to 3",
                "valve: whole numbers from 0 to 1",
                "pumps: whole",
            ]);
        assert!(
            directory.read("problem.toml").contains("# [parameters.gain]\n# range = [0.9, 1.1]  # a guess")
        );
    }
}

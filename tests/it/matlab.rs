//! `falsum_serve.m` under GNU Octave, if that is installed. Simulink is mocked, so only our own code is exercised.

use std::process::Command;

use falsum::signal::CsvTable;

use crate::support::TestDirectory;

/// The path and the definition of each mock. The model integrates its input from the variable `start`, and compiles
/// only if that is defined.
const SIMULINK_MOCKS: [(&str, &str); 19] = [
    ("+Simulink/SimulationInput", "input = SimulationInput(model)\ninput = struct('Interpolate', 'on');"),
    ("+Simulink/+SimulationData/Dataset", "dataset = Dataset()\ndataset = {};"),
    ("+Simulink/+data/existsInGlobal", "exists = existsInGlobal(model, name)\nexists = false;"),
    (
        "+Simulink/findVars",
        "usages = findVars(varargin)\ndisp('compiled');\nevalin('base', 'start;');\nusages = struct('Name', 'start');",
    ),
    ("load_system", "load_system(model)"),
    ("setModelParameter", "input = setModelParameter(input, varargin)"),
    ("setBlockParameter", "input = setBlockParameter(input, block, name, value)\ninput.(name) = value;"),
    ("setExternalInput", "input = setExternalInput(input, dataset)\ninput.dataset = dataset;"),
    ("setVariable", "input = setVariable(input, name, value)\ninput.(name) = value;"),
    ("hasVariable", "exists = hasVariable(varargin)\nexists = false;"),
    ("find_system", "ports = find_system(varargin)\nports = {'flow'};"),
    ("get_param", "value = get_param(block, key)\nvalue = '1'; if strcmp(key, 'Name'), value = block; end"),
    ("addElement", "dataset = addElement(dataset, series, name)\ndataset{end + 1} = series;"),
    ("numElements", "count = numElements(dataset)\ncount = numel(dataset);"),
    ("getElement", "element = getElement(dataset, index)\nelement = dataset{index};"),
    ("getBlock", "block = getBlock(block, index)"),
    ("who", "names = who(result)\nnames = {'logsout'; 'tout'; 'yout'};"),
    ("get", "value = get(result, name)\nvalue = result.(name);"),
    (
        "sim",
        "result = sim(input)
        flow = input.dataset{1};
        mean_flow = flow.Data(1:end - 1) + strcmp(input.Interpolate, 'on') * diff(flow.Data) / 2;
        level = input.start + [0; cumsum(mean_flow .* diff(flow.Time))];
        result.ErrorMessage = '';
        result.yout = {struct('BlockPath', 'level', 'Values', timeseries(level, flow.Time))};
        bus.pair = timeseries([1 5; 2 6; 3 7], [0; 2; 2]);
        result.logsout = {struct('Name', 'bus', 'Values', bus)};",
    ),
];

const TIMESERIES_MOCK: &str = "classdef timeseries
  properties
    Data
    Time
    IsTimeFirst = true
  end
  methods
    function self = timeseries(data, time)
      self.Data = data;
      self.Time = time;
    end
  end
end
";

/// A directory with the adapter, and a problem that passes it `argument`; `None` without Octave.
fn create_directory(argument: &str, outputs: &str) -> Option<TestDirectory> {
    Command::new("octave-cli").arg("--version").output().ok()?;
    let directory = TestDirectory::new();
    directory.write("falsum_serve.m", directory.run_falsum("matlab").stdout);
    let problem = format!(
        r#"[system]
        command = ["octave-cli", "--eval", "falsum_serve({argument})"]
        horizon = 4
        step = 1
        outputs = {outputs}
        [inputs.flow]
        range = [0, 1]
        segments = 2
        [parameters.start]
        range = [0, 1]
        [requirements]
        low = "always (level < 10)""#
    );
    directory.write("p.toml", problem);
    Some(directory)
}

fn create_simulink_directory() -> Option<TestDirectory> {
    let directory = create_directory("'plant'", "['level', 'bus_pair_2']")?;
    for (path, definition) in SIMULINK_MOCKS {
        directory.write(&format!("{path}.m"), format!("function {definition}\nend\n"));
    }
    directory.write("timeseries.m", TIMESERIES_MOCK);
    Some(directory)
}

#[test]
fn short_or_non_finite_trace_is_evaluated_on_its_prefix() {
    for (statement, exit_code) in [
        ("outputs.level = [0 11]", 1),
        ("outputs.level = 0", 3),
        ("outputs = struct('time', [0 1.5], 'level', [0 11])", 1),
        ("outputs.level = [0 11 NaN NaN NaN]", 1),
        ("outputs.level = [0 1 -Inf 11 11]", 3),
    ] {
        let Some(directory) = create_directory("@plant", "['level']") else { return };
        directory.write("plant.m", format!("function outputs = plant(varargin)\n{statement};\nend\n"));
        let result = directory.run_random_search("--budget 1").assert_exit_code(exit_code).parse_json();
        assert_eq!(result["early_terminations"], 1, "{statement}");
    }
}

#[test]
fn simulink_holds_its_inputs_and_merges_sample_rates() {
    let Some(directory) = create_simulink_directory() else { return };
    directory.write("in.csv", "time,flow,start\n0,0,0.5\n2,1,0.5\n");
    let output = directory.run_falsum("simulate p.toml --input in.csv").assert_exit_code(0);
    let table = CsvTable::parse("trace", &output.stdout).unwrap();
    assert_eq!(table.time(), [0.0, 1.0, 2.0, 2.0, 3.0, 4.0]);
    assert_eq!(table.get_column("level").unwrap(), [0.5, 0.5, 0.5, 0.5, 1.5, 2.5]);
    assert_eq!(table.get_column("bus_pair_2").unwrap(), [5.0, 5.0, 6.0, 7.0, 7.0, 7.0]);
}

#[test]
fn simulink_parameters_are_validated_once() {
    let Some(directory) = create_simulink_directory() else { return };
    directory.run_random_search("--budget 3 --jobs 1").assert_exit_code(0);
    assert_eq!(directory.read("r/log.txt").matches("compiled").count(), 1);

    directory.write("p.toml", directory.read("p.toml") + "\n[parameters.gian]\nrange = [0, 1]");
    let output = directory.run_falsum("run p.toml --budget 1");
    assert_ne!(output.status, 0);
    output.assert_output_contains(&["no block of the model plant uses the parameter gian"]);
}

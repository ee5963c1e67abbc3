function falsum_serve(model)
%FALSUM_SERVE Serves a function or a Simulink model over falsum's simulator protocol.
%   FALSUM_SERVE(@simulate) answers each request with simulate(time, inputs, parameters). TIME is a
%   column, INPUTS a struct of columns and PARAMETERS a struct of scalars. The function returns a
%   struct with a vector for each output, and with the field time if it has its own timestamps.
%
%   FALSUM_SERVE('name') simulates the Simulink model of that name. Inputs go to the root Inport
%   blocks of their names and parameters to the variables of their names. The outputs are the root
%   Outport blocks and the logged signals.
%
%   It returns when standard input ends. In the problem file:
%       command = ["matlab", "-batch", "falsum_serve(@simulate)"]

if isa(model, 'function_handle')
    simulate = model;
else
    load_system(char(model));
    [~, name] = fileparts(char(model));
    simulate = @(time, inputs, parameters) simulate_simulink(name, time, inputs, parameters);
end
is_octave = exist('OCTAVE_VERSION', 'builtin') > 0;
read_line = create_line_reader(is_octave);
line = read_line();
while ~isempty(line)
    request = jsondecode(line);
    try
        rng(request.seed);
        body = encode_outputs(simulate(request.time, request.inputs, request.parameters));
    catch exception
        body = ['"error":' jsonencode(format_exception(exception))];
    end
    % The first newline terminates any line that the model has printed.
    fprintf(1, '\n{"id":%d,%s}\n', request.id, body);
    if is_octave
        fflush(stdout);
    end
    line = read_line();
end
end

function read_line = create_line_reader(is_octave)
% Returns a function that reads the next line of standard input, which is empty at its end. fgetl is
% unsuitable: it reads past the newline, and so blocks until the next request.
if is_octave
    read_line = @() read_until_newline(stdin);
elseif usejava('jvm')
    reader = java.io.BufferedReader(java.io.InputStreamReader(java.lang.System.in, 'UTF-8'));
    read_line = @() char(reader.readLine());
else
    file_id = fopen('/dev/stdin', 'r');
    read_line = @() read_until_newline(file_id);
end
end

function line = read_until_newline(file_id)
line = fscanf(file_id, ['%[^' char(10) ']'], 1);
fread(file_id, 1);
end

function body = encode_outputs(outputs)
if ~isstruct(outputs) || ~isscalar(outputs)
    error('falsum:outputs', 'the function must return one struct with a field for each output');
end
body = '';
output_entries = {};
for field = fieldnames(outputs)'
    values = outputs.(field{1});
    if (isnumeric(values) || islogical(values)) && isvector(values) && isreal(values)
        % jsonencode would round to 15 digits, and write infinities as null.
        numbers = strrep(sprintf('%.17g,', double(values)), 'Inf', 'Infinity');
        entry = sprintf('"%s":[%s]', field{1}, numbers(1:end - 1));
        if strcmp(field{1}, 'time')
            body = [entry ','];
        else
            output_entries{end + 1} = entry; %#ok<AGROW>
        end
    elseif strcmp(field{1}, 'time')
        error('falsum:outputs', 'the field time must be a vector of seconds');
    end
end
body = [body '"outputs":{' strjoin(output_entries, ',') '}'];
end

function text = format_exception(exception)
text = exception.message;
for frame = exception.stack(:)'
    text = sprintf('%s\n  in %s, line %d', text, frame.name, frame.line);
end
end

function outputs = simulate_simulink(model, time, inputs, parameters)
simulation_input = Simulink.SimulationInput(model);
simulation_input = setModelParameter(simulation_input, ...
    'StartTime', '0', 'StopTime', sprintf('%.17g', time(end)), ...
    'SaveOutput', 'on', 'OutputSaveName', 'yout', 'SaveFormat', 'Dataset', 'LimitDataPoints', 'off', ...
    'Decimation', '1', 'SignalLogging', 'on', 'SignalLoggingName', 'logsout');
if ~isempty(fieldnames(inputs))
    ports = find_system(model, 'SearchDepth', 1, 'BlockType', 'Inport');
    simulation_input = setExternalInput(simulation_input, build_input_dataset(ports, time, inputs));
    % The recorded input holds between its samples, so the simulated one must too.
    for index = 1:numel(ports)
        simulation_input = setBlockParameter(simulation_input, ports{index}, 'Interpolate', 'off');
    end
end
model_workspace = get_param(model, 'ModelWorkspace');
validate_parameters(model, model_workspace, parameters);
for field = fieldnames(parameters)'
    if hasVariable(model_workspace, field{1})
        simulation_input = setVariable(simulation_input, field{1}, parameters.(field{1}), 'Workspace', model);
    else
        simulation_input = setVariable(simulation_input, field{1}, parameters.(field{1}));
    end
end
result = sim(simulation_input);
if ~isempty(result.ErrorMessage)
    error('falsum:simulink', '%s', result.ErrorMessage);
end

signals = struct();
for name = intersect({'logsout', 'yout'}, reshape(who(result), 1, []))
    dataset = get(result, name{1});
    for index = 1:numElements(dataset)
        element = getElement(dataset, index);
        if strcmp(name{1}, 'yout')
            signals = add_signal(signals, get_param(getBlock(element.BlockPath, 1), 'Name'), element.Values);
        elseif ~isempty(element.Name)
            signals = add_signal(signals, element.Name, element.Values);
        end
    end
end
outputs = merge_timestamps(signals, time(end));
end

function validate_parameters(model, model_workspace, parameters)
% Raises an error if no block uses one of the parameters. findVars compiles the model, so a check
% that has passed is not repeated.
persistent validated_model
names = fieldnames(parameters)';
if isempty(names) || strcmp(validated_model, model)
    return
end
for name = names
    % The model only compiles if each variable that it uses is defined.
    if ~hasVariable(model_workspace, name{1}) && ~Simulink.data.existsInGlobal(model, name{1})
        assignin('base', name{1}, parameters.(name{1}));
    end
end
usages = Simulink.findVars(model, 'SearchReferencedModels', 'on');
unused_names = setdiff(names, arrayfun(@(usage) usage.Name, usages, 'UniformOutput', false));
if ~isempty(unused_names)
    error('falsum:parameters', 'no block of the model %s uses the parameter %s', model, unused_names{1});
end
validated_model = model;
end

function dataset = build_input_dataset(ports, time, inputs)
% Simulink matches the elements to the ports by position.
[~, port_order] = sort(cellfun(@(port) str2double(get_param(port, 'Port')), ports));
ports = ports(port_order);
names = cellfun(@(port) matlab.lang.makeValidName(get_param(port, 'Name')), ports, 'UniformOutput', false);
unmatched_names = setxor(names, fieldnames(inputs));
if ~isempty(unmatched_names)
    error('falsum:ports', '%s must be both an input of the problem and a root Inport block', unmatched_names{1});
end
dataset = Simulink.SimulationData.Dataset();
for index = 1:numel(ports)
    values = inputs.(names{index});
    data_type = strrep(get_param(ports{index}, 'OutDataTypeStr'), 'boolean', 'logical');
    if ~isempty(regexp(data_type, '^(single|logical|u?int\d+)$', 'once'))
        values = cast(values, data_type);
    end
    dataset = addElement(dataset, timeseries(values, time), names{index});
end
end

function signals = add_signal(signals, name, series)
% A bus gives name_element, and a vector name_1, name_2 and so on.
name = matlab.lang.makeValidName(name);
if isscalar(series) && isa(series, 'timeseries')
    sample_count = numel(series.Time);
    if series.IsTimeFirst
        data = reshape(double(series.Data), sample_count, []);
    else
        data = reshape(double(series.Data), [], sample_count)';
    end
    for column = 1:size(data, 2)
        suffix = repmat(sprintf('_%d', column), 1, size(data, 2) > 1);
        signals.([name suffix]) = struct('time', series.Time(:), 'values', data(:, column));
    end
elseif isscalar(series) && isstruct(series)
    for field = fieldnames(series)'
        signals = add_signal(signals, [name '_' field{1}], series.(field{1}));
    end
end
end

function outputs = merge_timestamps(signals, horizon)
% Each signal is held between its own samples. Timestamps that a solver repeats at an event are kept.
time_keys = zeros(0, 2);
for field = fieldnames(signals)'
    time_keys = [time_keys; number_repeats(signals.(field{1}).time)]; %#ok<AGROW>
end
time_keys = unique(time_keys, 'rows');
outputs = struct('time', time_keys(:, 1));
for field = fieldnames(signals)'
    signal = signals.(field{1});
    sample_indices = max(cumsum(ismember(time_keys, number_repeats(signal.time), 'rows')), 1);
    outputs.(field{1}) = signal.values(sample_indices);
end
% The last samples of a discrete model may come up to one period before the horizon.
if size(time_keys, 1) > 1 && horizon > time_keys(end, 1) ...
        && horizon - time_keys(end, 1) < max(diff(time_keys(:, 1)))
    outputs = structfun(@(values) values([1:end end]), outputs, 'UniformOutput', false);
    outputs.time(end) = horizon;
end
end

function time_keys = number_repeats(time)
% Returns a row for each timestamp: its value, and the number of its earlier occurrences.
index = (1:numel(time))';
time_keys = [time, index - cummax(index .* [true; diff(time) > 0])];
end

//! Encodes the lines that a simulator reads.

use falsum_core::signal::Stimulus;
use serde::Serialize;

use super::command::Command;

/// Caches the JSON text of the timestamps, which rarely change between requests.
#[derive(Default)]
pub(super) struct RequestEncoder {
    time: Vec<f64>,
    time_json: Vec<u8>,
}

impl RequestEncoder {
    pub fn encode_request(
        &mut self,
        id: usize,
        seed: u64,
        stimulus: &Stimulus,
        command: &Command,
    ) -> Vec<u8> {
        if self.time != stimulus.time {
            self.time.clone_from(&stimulus.time);
            self.time_json.clear();
            write_json(&mut self.time_json, &self.time);
        }
        let mut line = format!(r#"{{"id":{id},"seed":{seed},"time":"#).into_bytes();
        line.extend(&self.time_json);

        line.extend(br#","inputs":{"#);
        for (index, (name, values)) in stimulus.inputs.iter().enumerate() {
            write_key(&mut line, index, name);
            write_array(&mut line, values, command.integer_signals.contains(name));
        }
        line.extend(br#"},"parameters":{"#);
        let parameters =
            stimulus.parameters.iter().filter(|(name, _)| !command.omitted_parameters.contains(name));
        for (index, (name, &value)) in parameters.enumerate() {
            write_key(&mut line, index, name);
            write_number(&mut line, value, command.integer_signals.contains(name));
        }
        line.push(b'}');
        if command.parts {
            line.extend(br#","parts":true"#);
        }
        line.extend(b"}\n");
        line
    }
}

/// The line that a simulator reads after a part that has `more`.
pub(super) fn encode_acknowledgement(id: usize, should_stop: bool) -> Vec<u8> {
    format!("{{\"id\":{id},\"stop\":{should_stop}}}\n").into_bytes()
}

fn write_json(line: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    serde_json::to_writer(line, value).expect("names and numbers are valid JSON");
}

/// Writes the key of the object entry at `index`.
fn write_key(line: &mut Vec<u8>, index: usize, name: &str) {
    if index > 0 {
        line.push(b',');
    }
    write_json(line, name);
    line.push(b':');
}

fn write_number(line: &mut Vec<u8>, value: f64, is_integer: bool) {
    if is_integer && value.fract() == 0.0 {
        write_json(line, &(value as i64))
    } else {
        write_json(line, &value)
    }
}

/// Formats each run of equal values once.
fn write_array(line: &mut Vec<u8>, values: &[f64], is_integer: bool) {
    line.push(b'[');
    for (run_index, run) in values.chunk_by(|left, right| left == right).enumerate() {
        if run_index > 0 {
            line.push(b',');
        }
        let start = line.len();
        write_number(line, run[0], is_integer);
        let digits = start..line.len();
        for _ in 1..run.len() {
            line.push(b',');
            line.extend_from_within(digits.clone());
        }
    }
    line.push(b']');
}

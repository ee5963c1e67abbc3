//! A simulator's lines: each as a whole reply, and all as the parts of one.
#![no_main]

use falsum::signal::Stimulus;
use falsum::system::{Parts, Reply};
use falsum_fuzz::format_error;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let stimulus = Stimulus {
        time: vec![0.0, 0.5, 1.0],
        inputs: [("throttle".to_string(), vec![20.0, 80.0, 80.0])].into(),
        parameters: [("mass".to_string(), 1200.0)].into(),
    };
    let outputs = ["speed".to_string()];
    let replies = || bytes.split(|&byte| byte == b'\n').filter_map(|line| Reply::parse(line, 1).ok());
    let mut traces: Vec<_> =
        replies().filter_map(|reply| reply.into_trace(&stimulus.time, &outputs).ok()).collect();

    let mut parts = Parts::new(&stimulus, &|trace| trace.signal("speed").unwrap().contains(&1.0));
    for reply in replies() {
        if reply.append_to(&mut parts, &outputs).is_err() || parts.should_stop() {
            break;
        }
    }
    traces.extend(format_error(parts.finish()));
    for trace in traces {
        format_error(stimulus.clone().build_trace(trace, &outputs, Default::default()));
    }
});

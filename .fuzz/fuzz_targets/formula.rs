//! A formula, or a fitness.
#![no_main]

use falsum::stl::{Fitness, Formula};
use falsum_fuzz::{TRACE, create_scope, evaluate_formula, format_error};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(formula) = format_error(Formula::parse(text, &create_scope())) {
        evaluate_formula(&formula);
    }
    if let Some(fitness) = format_error(Fitness::parse(text, &create_scope(), 10.0)) {
        fitness.evaluate(&TRACE);
    }
});

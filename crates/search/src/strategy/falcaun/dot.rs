//! Formats a learnt Mealy machine in Graphviz's DOT language.

use indexmap::IndexMap;

use super::alphabet::{InputAlphabet, Slot};
use super::outputs::{FAILURE_SYMBOL, OutputAlphabet};
use crate::surrogate::{Letter, MealyMachine, Symbol, Transition};
use falsum_core::signal::Space;

pub fn format_machine(
    machine: &MealyMachine,
    alphabet: &InputAlphabet,
    outputs: &OutputAlphabet,
    space: &Space,
) -> String {
    let signal_names: Vec<&str> = space.iter_ranges().map(|(name, _)| name.as_str()).collect();
    let slot_lines = alphabet.slots.iter().enumerate().map(|(slot_index, slot)| {
        let names: Vec<&str> = list_signal_indices(slot).map(|index| signal_names[index]).collect();
        format!("letter {} sets {} from {} s", slot_index + 1, names.join(", "), slot.start_time)
    });
    let mut dot = format!("digraph machine {{\n  label = {};\n", format_label(slot_lines));
    dot += "  node [shape = circle];\n  start [shape = point];\n  start -> 0;\n";
    for (state, transitions) in machine.transitions.iter().enumerate() {
        let mut letters_by_transition = IndexMap::<Transition, Vec<String>>::new();
        for (letter_index, &transition) in transitions.iter().enumerate() {
            let description = describe_letter(letter_index as Letter, alphabet, &signal_names, space);
            letters_by_transition.entry(transition).or_default().push(description);
        }
        for (Transition { next_state, output }, letter_lines) in letters_by_transition {
            let output_lines = describe_symbol(output, outputs).into_iter().map(|line| format!("/ {line}"));
            let label = format_label(letter_lines.into_iter().chain(output_lines));
            dot += &format!("  {state} -> {next_state} [label = {label}];\n");
        }
    }
    dot + "}\n"
}

fn list_signal_indices(slot: &Slot) -> impl Iterator<Item = usize> {
    slot.decisions.iter().map(|decision| decision.signal_index)
}

/// Gives signal names and physical values if all slots set the same signals, and otherwise percentages.
fn describe_letter(letter: Letter, alphabet: &InputAlphabet, signal_names: &[&str], space: &Space) -> String {
    let first_slot = &alphabet.slots[0];
    let has_same_signals =
        alphabet.slots.iter().all(|slot| list_signal_indices(slot).eq(list_signal_indices(first_slot)));
    let values = alphabet.decode_letter(letter);
    let descriptions: Vec<String> = if has_same_signals {
        list_signal_indices(first_slot)
            .zip(values)
            .map(|(index, value)| {
                format!("{} = {}", signal_names[index], space.get_domain(index).decode_decision(value))
            })
            .collect()
    } else {
        values.map(|value| format!("{:.0}%", 100.0 * value)).collect()
    };
    descriptions.join(", ")
}

/// Returns one line for each predicate.
fn describe_symbol(symbol: Symbol, outputs: &OutputAlphabet) -> Vec<String> {
    if symbol == FAILURE_SYMBOL {
        return vec!["the simulation fails".into()];
    }
    let segments = outputs.get_segments(symbol).unwrap_or_default();
    let lines = outputs.list_predicates().zip(segments).map(|(text, segment)| {
        let value = segment.initial_value;
        if segment.has_change {
            format!("{text}: {value}, then {}", !value)
        } else {
            format!("{text}: {value}")
        }
    });
    lines.collect()
}

/// Returns a quoted string of left-justified `lines`.
fn format_label(lines: impl Iterator<Item = String>) -> String {
    let text: String = lines.map(|line| escape_text(&line) + "\\l").collect();
    format!("\"{text}\"")
}

/// Graphviz interprets backslashes and HTML entities in a label.
fn escape_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
}

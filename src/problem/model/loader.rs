//! Loads a model file: declares its names, then reads its equations.

use std::ops::Range as IndexRange;
use std::ops::RangeInclusive;
use std::path::Path;

use indexmap::IndexMap;

use super::automata::{AUTOMATON_KEYS, AutomatonDeclaration, NetworkBuilder};
use super::decisions::DecisionBuilder;
use super::names::{Indices, MemberName};
use super::reader::ModelReader;
use crate::error::{Result, describe_unknown_name};
use crate::expr::Expr;
use crate::problem::definition::{
    ModelConstant, ParameterDefinition, Section, SystemDefinition, SystemKind, validate_range,
};
use crate::problem::document::{Document, Item};
use crate::problem::location::Located;
use crate::problem::space::validate_size;
use crate::signal::{Range, Space};
use crate::system::equations::{Assignment, Model};

const MODEL_KEYS: &[&str] =
    &["constants", "variables", "noise", "definitions", "automata", "period", "tolerance", "may_halt"];

/// The ODE solver's relative tolerance, unless the model gives one.
const DEFAULT_TOLERANCE: f64 = 1e-8;
const TOLERANCE_RANGE: RangeInclusive<f64> = 1e-13..=1e-3;

/// The relative difference up to which a period is a multiple of the step.
const PERIOD_TOLERANCE: f64 = 1e-9;

/// A variable or a noise signal.
struct SignalDeclaration<'a> {
    item: Item<'a>,
    name: MemberName,
    slot: usize,
}

/// The model of `system`, if it is one. Its free choices join `space` as parameters, unless `parameters` has them.
pub fn load_model(
    system: &Located<SystemDefinition>,
    parameters: &Section<ParameterDefinition>,
    space: &mut Space,
    directory: &Path,
) -> Result<Option<Model>> {
    let SystemKind::Model(reference) = &system.value.kind else { return Ok(None) };
    let path = directory.join(&reference.path.value);
    let text = Document::read_text(&path)?;
    let document = Document::parse(&path.display().to_string(), &text)?;
    let model = read_model(&document.root(), DecisionBuilder { reference, parameters, space })?;
    validate_size(space, &system.location)?;
    Ok(Some(model))
}

fn read_model(root: &Item, mut decisions: DecisionBuilder) -> Result<Model> {
    root.validate_keys(&[MODEL_KEYS, AUTOMATON_KEYS].concat())?;
    let mut reader = ModelReader::new();
    reader.add_signal("time".into());
    let inputs =
        decisions.space.inputs.keys().map(|name| (name.clone(), reader.add_signal(name.clone()))).collect();
    for name in decisions.space.parameters.keys() {
        reader.add_signal(name.clone());
    }
    read_constants(&mut reader, root, decisions.reference.constants.as_ref().unwrap_or(&Section::new()))?;
    let mut model = Model {
        inputs,
        constants: reader.scope.constants.clone(),
        may_halt: root.read_optional("may_halt", Item::read_boolean)?.unwrap_or(false),
        tolerance: root.read_optional("tolerance", read_tolerance)?.unwrap_or(DEFAULT_TOLERANCE),
        ..Model::default()
    };

    // Any expression may use any name, so all are declared first.
    let first_slot = reader.slots.len();
    let variables = declare_signals(&mut reader, root.get_required("variables")?.read_entries()?)?;
    let variable_slots = first_slot..reader.slots.len();
    let noise_signals = declare_signals(&mut reader, root.read_section("noise")?)?;
    let noise_end = reader.slots.len();
    let automata = declare_automata(&mut reader, root)?;
    let signal_end = reader.slots.len();
    model.outputs =
        (first_slot..signal_end).map(|slot| (reader.slots[slot].clone(), Expr::variable(slot))).collect();
    model.outputs.extend(read_definitions(&mut reader, root)?);

    read_automata(&mut reader, &automata, variable_slots, &mut model)?;
    for variable in &variables {
        let assignment = if variable.item.is_list() {
            read_free_initial_value(&mut reader, &mut decisions, variable, &mut model)?
        } else {
            reader.read_assignment(variable.slot, &variable.item, &variable.name.indices)?
        };
        validate_order(&assignment, signal_end, &variable.item, &reader)?;
        model.initial.push(assignment);
    }
    for signal in &noise_signals {
        let assignment = reader.read_assignment(signal.slot, &signal.item, &signal.name.indices)?;
        validate_order(&assignment, noise_end, &signal.item, &reader)?;
        model.noise.push(assignment);
    }
    reject_misplaced_settings(&model, &variables)?;
    decisions.add_choices(&mut reader, &mut model, &|slot| variables[slot - first_slot].name.clone())?;

    model.tick_stride = read_tick_stride(&mut reader, root, &model, decisions.space)?;
    model.parameters = decisions
        .space
        .parameters
        .keys()
        .map(|name| (name.clone(), reader.slots.get_index_of(name).expect("each parameter has a slot")))
        .collect();
    model.is_random = reader.is_random;
    model.slot_names = reader.slots.into_iter().collect();
    Ok(model)
}

fn read_tolerance(item: &Item) -> Result<f64> {
    let tolerance = item.read_number()?;
    if !TOLERANCE_RANGE.contains(&tolerance) {
        let (min, max) = TOLERANCE_RANGE.into_inner();
        return Err(item.create_error(format!("the tolerance must be from {min:e} to {max:e}")));
    }
    Ok(tolerance)
}

/// Adds the model's constants to the scope. Those in the problem's `overrides` replace the model's own.
fn read_constants(reader: &mut ModelReader, root: &Item, overrides: &Section<ModelConstant>) -> Result<()> {
    let defaults = ModelConstant::read_section(root)?;
    if let Some((key, constant)) = overrides.iter().find(|(key, _)| !defaults.contains_key(*key)) {
        return Err(constant.create_key_error(describe_unknown_name("constant", key, defaults.keys())));
    }
    for (key, default) in &defaults {
        let constant = overrides.get(key).unwrap_or(default);
        for name in
            reader.expand_name(key, &Indices::new()).map_err(|error| default.create_key_error(error))?
        {
            let full_name = name.to_full_name();
            let elements = match &constant.value {
                ModelConstant::Scalar(value) => vec![(full_name, value)],
                ModelConstant::List(values) => {
                    reader.count_expression(0, &constant.location)?;
                    (1..)
                        .zip(values)
                        .map(|(number, value)| (format!("{full_name}_{number}"), value))
                        .collect()
                }
            };
            for (element_name, value) in elements {
                reader.validate_new_name(&element_name, &default.location)?;
                let number = reader.evaluate_constant(value, &name.indices)?;
                reader.scope.constants.insert(element_name, number);
            }
        }
    }
    Ok(())
}

/// Gives the next slot to each name that the keys of `items` stand for.
fn declare_signals<'a>(reader: &mut ModelReader, items: Vec<Item<'a>>) -> Result<Vec<SignalDeclaration<'a>>> {
    let mut declarations = Vec::new();
    for item in items {
        for name in reader.expand_key(&item, &Indices::new())? {
            reader.validate_new_name(&name.to_full_name(), &item.location)?;
            let slot = reader.add_signal(name.to_full_name());
            declarations.push(SignalDeclaration { item: item.clone(), name, slot });
        }
    }
    Ok(declarations)
}

/// Declares the automaton at the top level, and then those under `[automata]`.
fn declare_automata<'a>(reader: &mut ModelReader, root: &Item<'a>) -> Result<Vec<AutomatonDeclaration<'a>>> {
    let mut declarations = vec![AutomatonDeclaration::read(reader, root.clone(), MemberName::default())?];
    for table in root.read_section("automata")? {
        table.validate_keys(AUTOMATON_KEYS)?;
        for name in reader.expand_key(&table, &Indices::new())? {
            reader.count_expression(0, &table.location)?;
            declarations.push(AutomatonDeclaration::read(reader, table.clone(), name)?);
        }
    }
    Ok(declarations)
}

/// Adds the definitions to the scope, and returns those that are numbers.
fn read_definitions(reader: &mut ModelReader, root: &Item) -> Result<IndexMap<String, Expr>> {
    let items = root.read_section("definitions")?;
    let mut members = Vec::new();
    for item in &items {
        for name in reader.expand_key(item, &Indices::new())? {
            reader.add_definition(item, &name)?;
            members.push((item, name));
        }
    }
    let mut numbers = IndexMap::new();
    for (item, name) in members {
        if let Some(number) = reader.read_definition(item, &name.indices)? {
            numbers.insert(name.to_full_name(), number);
        }
    }
    Ok(numbers)
}

/// Adds the automata to `model`, each in its first location.
fn read_automata(
    reader: &mut ModelReader,
    declarations: &[AutomatonDeclaration],
    variable_slots: IndexRange<usize>,
    model: &mut Model,
) -> Result<()> {
    let mut network = NetworkBuilder::new(reader, variable_slots);
    for declaration in declarations {
        network.add_automaton(declaration)?;
        if let Some(flag_slot) = declaration.get_initial_flag_slot() {
            model.initial.push(Assignment::new(flag_slot, Expr::constant(1.0)));
        }
    }
    model.automata = network.automata;
    model.free_rates = network.free_rates;
    Ok(())
}

/// Reads an initial value `[low, high]`, which the search chooses.
fn read_free_initial_value(
    reader: &mut ModelReader,
    decisions: &mut DecisionBuilder,
    variable: &SignalDeclaration,
    model: &mut Model,
) -> Result<Assignment> {
    let SignalDeclaration { item, name, slot } = variable;
    let [low, high] = &item.read_list()?[..] else {
        return Err(item.create_error("a range is two numbers, [low, high]"));
    };
    let range = Range {
        low: reader.read_constant(low, &name.indices)?,
        high: reader.read_constant(high, &name.indices)?,
    };
    validate_range(item, range)?;
    let parameter_name = name.format_attribute("initial");
    let decision_slot = decisions.add_decision(reader, parameter_name.clone(), range)?;
    let flow_slots: Vec<usize> =
        model.iter_locations().flat_map(|location| &location.flows).map(|flow| flow.slot).collect();
    if !flow_slots.is_empty() && !flow_slots.contains(slot) {
        model.offset_decisions.push((decision_slot, decisions.space.parameters[&parameter_name]));
    }
    Ok(Assignment::new(*slot, Expr::variable(decision_slot)))
}

/// Fails if `assignment` reads a slot from its own up to `end_slot`, because those are assigned later.
fn validate_order(assignment: &Assignment, end_slot: usize, item: &Item, reader: &ModelReader) -> Result<()> {
    match assignment.iter_read_slots().find(|slot| (assignment.slot..end_slot).contains(slot)) {
        Some(slot) => {
            Err(item.create_error(format!("`{}` has no value yet at this point", reader.slots[slot])))
        }
        None => Ok(()),
    }
}

/// Fails on an unused variable with a setting's name: TOML makes a setting below `[variables]` one of its entries.
fn reject_misplaced_settings(model: &Model, variables: &[SignalDeclaration]) -> Result<()> {
    match variables
        .iter()
        .find(|variable| MODEL_KEYS.contains(&variable.item.key) && !uses_slot(model, variable.slot))
    {
        Some(variable) => Err(variable.item.create_key_error(
            "here this is a variable that nothing uses; as a setting, it must come before the first table",
        )),
        None => Ok(()),
    }
}

fn uses_slot(model: &Model, slot: usize) -> bool {
    model.automata.iter().any(|automaton| automaton.collect_slots().contains(&slot))
        || model
            .iter_start_assignments()
            .flat_map(Assignment::iter_read_slots)
            .any(|read_slot| read_slot == slot)
}

/// The number of steps from one tick to the next, if anything happens at ticks.
fn read_tick_stride(
    reader: &mut ModelReader,
    root: &Item,
    model: &Model,
    space: &Space,
) -> Result<Option<usize>> {
    let mut stride = 1.0;
    if let Some(item) = root.get("period") {
        let step = space.time[1];
        let step_count = reader.read_constant(&item, &Indices::new())? / step;
        stride = step_count.round();
        if stride < 1.0 || (step_count - stride).abs() > PERIOD_TOLERANCE * stride {
            return Err(item.create_error(format!(
                "the period must be a whole number of the problem's steps of {step} s"
            )));
        }
    }
    let has_ticks =
        !model.noise.is_empty() || model.iter_locations().any(|location| !location.updates.is_empty());
    Ok(has_ticks.then_some(stride as usize))
}

//! Reads the automata of a model file. The file's top level is one too.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::names::{Indices, MemberName};
use super::reader::ModelReader;
use crate::error::{Result, describe_unknown_name};
use crate::expr::{BinaryOperator, Expr};
use crate::problem::document::Item;
use crate::system::equations::{
    Assignment, Atom, Automaton, Edge, Flow, FreeRate, Location, RateInterval, TIME,
};

pub const AUTOMATON_KEYS: &[&str] = &["flow", "update", "invariant", "locations", "edges"];
const LOCATION_KEYS: &[&str] = &["flow", "update", "invariant"];
const EDGE_KEYS: &[&str] = &["for", "from", "to", "label", "guard", "reset", "urgent", "after"];

/// An automaton whose locations are declared, and whose expressions are not read yet.
pub struct AutomatonDeclaration<'a> {
    table: Item<'a>,
    name: MemberName,
    locations: IndexMap<String, LocationDeclaration<'a>>,
}

struct LocationDeclaration<'a> {
    table: Item<'a>,
    indices: Indices,
    /// The slot of the signal that is 1 while the automaton is in this location.
    flag_slot: usize,
}

impl<'a> AutomatonDeclaration<'a> {
    pub fn read(reader: &mut ModelReader, table: Item<'a>, name: MemberName) -> Result<Self> {
        let mut locations = IndexMap::new();
        for location_table in table.read_section("locations")? {
            location_table.validate_keys(LOCATION_KEYS)?;
            for member in reader.expand_key(&location_table, &name.indices)? {
                let location_name = member.to_full_name();
                let flag_name = name.format_attribute(&location_name);
                reader.validate_new_name(&flag_name, &location_table.location)?;
                let location = LocationDeclaration {
                    table: location_table.clone(),
                    indices: member.indices,
                    flag_slot: reader.add_signal(flag_name),
                };
                locations.insert(location_name, location);
            }
        }
        Ok(Self { table, name, locations })
    }

    /// The flag of the first location, if any is declared.
    pub fn get_initial_flag_slot(&self) -> Option<usize> {
        self.locations.values().next().map(|location| location.flag_slot)
    }
}

/// An entry of a `flow`, an `update` or a `reset`.
struct EquationEntry<'a> {
    variable_slot: usize,
    right_side: Item<'a>,
    indices: Indices,
}

/// Reads automata one at a time, and checks that they do not conflict.
pub struct NetworkBuilder<'a> {
    pub automata: Vec<Automaton>,
    pub free_rates: Vec<FreeRate>,
    reader: &'a mut ModelReader,
    variable_slots: Range<usize>,
    labels: IndexSet<String>,
    /// The index of the automaton that has an exclusive equation, by the equation's kind and its variable's slot.
    equation_owners: HashMap<(String, usize), usize>,
}

impl<'a> NetworkBuilder<'a> {
    pub fn new(reader: &'a mut ModelReader, variable_slots: Range<usize>) -> Self {
        Self {
            automata: Vec::new(),
            free_rates: Vec::new(),
            reader,
            variable_slots,
            labels: IndexSet::new(),
            equation_owners: HashMap::new(),
        }
    }

    pub fn add_automaton(&mut self, declaration: &AutomatonDeclaration) -> Result<()> {
        let mut locations = self.read_locations(declaration)?;
        let mut edges = Vec::new();
        for table in declaration.table.read_optional("edges", Item::read_list)?.unwrap_or_default() {
            table.validate_keys(EDGE_KEYS)?;
            for indices in self.expand_edge_indices(&table, &declaration.name.indices)? {
                edges.push(self.read_edge(&table, &indices, declaration, &mut locations)?);
            }
        }
        self.automata.push(Automaton { locations, edges });
        Ok(())
    }

    /// The declared locations, each with the automaton's common equations; one location, if none is declared.
    fn read_locations(&mut self, automaton: &AutomatonDeclaration) -> Result<Vec<Location>> {
        let mut common = Location { name: automaton.name.to_full_name(), ..Location::default() };
        self.extend_location(&mut common, &automaton.table, &automaton.name.indices)?;
        let mut locations = Vec::new();
        for (name, declaration) in &automaton.locations {
            let name =
                if automaton.name.is_top_level() { name.clone() } else { format!("{}.{name}", common.name) };
            let mut location = Location { name, ..common.clone() };
            self.extend_location(&mut location, &declaration.table, &declaration.indices)?;
            locations.push(location);
        }
        if locations.is_empty() {
            locations.push(common);
        }
        for location in &mut locations {
            location.flows.retain(|flow| flow.rate.as_constant() != Some(0.0));
        }
        Ok(locations)
    }

    /// Adds the equations and the invariant of `table` to `location`. An equation replaces one for the same variable.
    fn extend_location(&mut self, location: &mut Location, table: &Item, indices: &Indices) -> Result<()> {
        for equation in self.list_equations(table, "flow", indices, Some("a flow"))? {
            location.flows.retain(|flow| flow.slot != equation.variable_slot);
            location.flows.push(self.read_flow(&equation)?.into());
        }
        for equation in self.list_equations(table, "update", indices, Some("an update"))? {
            location.updates.retain(|update| update.slot != equation.variable_slot);
            location.updates.push(self.read_assignment(&equation)?);
        }
        if let Some(item) = table.get("invariant") {
            let Ok([conjunction]) = <[_; 1]>::try_from(self.reader.read_condition(&item, indices)?) else {
                return Err(item.create_error("an invariant joins comparisons with `and` only"));
            };
            location.invariant.extend(conjunction);
        }
        Ok(())
    }

    /// The equations under `key` of `table`. Only one automaton may give a variable an equation of `exclusive_kind`.
    fn list_equations<'b>(
        &mut self,
        table: &Item<'b>,
        key: &str,
        indices: &Indices,
        exclusive_kind: Option<&str>,
    ) -> Result<Vec<EquationEntry<'b>>> {
        let automaton_index = self.automata.len();
        let mut equations = IndexMap::new();
        for item in table.read_section(key)? {
            for name in self.reader.expand_key(&item, indices)? {
                let variable_slot = self.reader.find_variable(&item, &name, &self.variable_slots)?;
                if equations.contains_key(&variable_slot) {
                    return Err(item.create_key_error(format!("`{}` is given twice", name.to_full_name())));
                }
                if let Some(kind) = exclusive_kind
                    && *self.equation_owners.entry((kind.into(), variable_slot)).or_insert(automaton_index)
                        != automaton_index
                {
                    return Err(item.create_key_error(format!(
                        "another automaton gives `{}` {kind} too",
                        name.to_full_name()
                    )));
                }
                let equation =
                    EquationEntry { variable_slot, right_side: item.clone(), indices: name.indices };
                equations.insert(variable_slot, equation);
            }
        }
        Ok(equations.into_values().collect())
    }

    fn read_assignment(&mut self, equation: &EquationEntry) -> Result<Arc<Assignment>> {
        self.reader
            .read_assignment(equation.variable_slot, &equation.right_side, &equation.indices)
            .map(Arc::new)
    }

    /// Reads a rate, or an interval of rates from which the search chooses.
    fn read_flow(&mut self, equation: &EquationEntry) -> Result<Flow> {
        let &EquationEntry { variable_slot: slot, right_side: ref item, ref indices } = equation;
        if !item.is_list() {
            return Ok(Flow { slot, rate: self.reader.read_number(item, indices)?, interval: None });
        }
        let [low, high] = &item.read_list()?[..] else {
            return Err(item.create_error("an interval of rates is [low, high]"));
        };
        let low = self.reader.read_number(low, indices)?;
        let high = self.reader.read_number(high, indices)?;
        if low.as_constant().zip(high.as_constant()).is_some_and(|(low, high)| low > high) {
            return Err(
                item.create_error("an interval of rates is [low, high], but here the first is the larger")
            );
        }
        if low == high {
            return Ok(Flow { slot, rate: low, interval: None });
        }
        let free_rate_index = self.get_or_add_free_rate(slot);
        // `(1 - fraction) * low + fraction * high` is exact at both bounds.
        let fraction = Expr::variable(self.free_rates[free_rate_index].fraction_slot);
        let complement = Expr::constant(1.0).apply_binary(BinaryOperator::Subtract, fraction.clone());
        let rate = complement
            .apply_binary(BinaryOperator::Multiply, low.clone())
            .apply_binary(BinaryOperator::Add, fraction.apply_binary(BinaryOperator::Multiply, high.clone()));
        Ok(Flow { slot, rate, interval: Some(RateInterval { bounds: [low, high], free_rate_index }) })
    }

    /// The index of the free rate of the variable in `slot`.
    fn get_or_add_free_rate(&mut self, slot: usize) -> usize {
        self.free_rates.iter().position(|rate| rate.slot == slot).unwrap_or_else(|| {
            self.free_rates.push(FreeRate {
                slot,
                fraction_slot: self.reader.add_temporary("rate"),
                decisions: Vec::new(),
                owner: Some(self.automata.len()),
            });
            self.free_rates.len() - 1
        })
    }

    /// The indices of each edge that `table` stands for: the product of the ranges under its key `for`.
    fn expand_edge_indices(&mut self, table: &Item, indices: &Indices) -> Result<Vec<Indices>> {
        self.reader.count_expression(0, &table.location)?;
        let ranges = match table.get("for") {
            Some(list) if list.is_list() => list.read_list()?,
            range => Vec::from_iter(range),
        };
        let mut product = vec![indices.clone()];
        for range in ranges {
            for outer in std::mem::take(&mut product) {
                for inner in self
                    .reader
                    .expand_range(range.read_string()?, &outer)
                    .map_err(|error| range.create_error(error))?
                {
                    self.reader.count_expression(0, &range.location)?;
                    product.push(inner);
                }
            }
        }
        Ok(product)
    }

    fn read_edge(
        &mut self,
        table: &Item,
        indices: &Indices,
        automaton: &AutomatonDeclaration,
        locations: &mut [Location],
    ) -> Result<Edge> {
        let from = self.read_location_index(table, "from", indices, automaton)?;
        let to = self.read_location_index(table, "to", indices, automaton)?;
        let label = table.read_optional("label", |item| self.reader.read_name(item, indices))?;
        let mut guard = table
            .read_optional("guard", |item| self.reader.read_condition(item, indices))?
            .unwrap_or(vec![vec![]]);

        let exclusive_kind = label.as_ref().map(|label| format!("a reset under the label `{label}`"));
        let mut resets = Vec::new();
        for equation in self.list_equations(table, "reset", indices, exclusive_kind.as_deref())? {
            resets.push(self.read_assignment(&equation)?);
        }
        if from != to {
            resets.push(Assignment::new(automaton.locations[from].flag_slot, Expr::constant(0.0)).into());
            resets.push(Assignment::new(automaton.locations[to].flag_slot, Expr::constant(1.0)).into());
        }

        let is_urgent = match table.get_one_of(&["urgent", "after"])? {
            Some(delay) if delay.key == "after" => {
                let has_expired = self.add_timer(&delay, indices, &mut locations[from])?;
                for conjunction in &mut guard {
                    conjunction.push(has_expired.clone());
                }
                true
            }
            Some(item) => item.read_boolean()?,
            None => false,
        };
        let label = label.map(|label| self.labels.insert_full(label).0);
        Ok(Edge { from, to, label, guard, resets, urgent: is_urgent })
    }

    /// The index of the location under `key` of the edge `table`. With a single location, the key is optional.
    fn read_location_index(
        &self,
        table: &Item,
        key: &str,
        indices: &Indices,
        automaton: &AutomatonDeclaration,
    ) -> Result<usize> {
        let locations = &automaton.locations;
        match table.get(key) {
            None if locations.len() < 2 => Ok(0),
            None => Err(table.create_error(format!("this edge needs the key `{key}`"))),
            Some(item) => {
                let name = self.reader.read_name(&item, indices)?;
                locations.get_index_of(&name).ok_or_else(|| {
                    item.create_error(describe_unknown_name("location", &name, locations.keys()))
                })
            }
        }
    }

    /// Starts a timer of `delay` on each entry to `location`, and returns the condition that it has expired.
    fn add_timer(&mut self, delay: &Item, indices: &Indices, location: &mut Location) -> Result<Arc<Atom>> {
        let deadline_slot = self.reader.add_temporary("delay");
        let mut timer = self.reader.read_assignment(deadline_slot, delay, indices)?;
        timer.value = timer.value.apply_binary(BinaryOperator::Add, Expr::variable(TIME));
        location.timers.push(timer.into());
        Ok(Atom::new(Expr::variable(TIME), Expr::variable(deadline_slot), false, "after"))
    }
}

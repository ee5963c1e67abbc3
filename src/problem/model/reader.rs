//! The symbol table of a model file, and its expressions in terms of slots.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexSet;

use super::names::{Indices, MAX_NAMES, MemberName, ModelNameError, is_identifier, validate_length};
use crate::error::{Error, Result, describe_unknown_name};
use crate::expr::Expr;
use crate::problem::definition::ModelValue;
use crate::problem::document::Item;
use crate::problem::location::{Located, SourceLocation};
use crate::stl::{ParseError, ParsedExpression, Scope, convert_to_index, substitute_indices};
use crate::system::equations::{
    Assignment, Condition, Conjunction, DistributionFamily, MAX_ALTERNATIVES, RandomDraw,
};

/// The maximum number of expressions and edges, with families expanded.
const MAX_EXPRESSIONS: usize = 20_000;
/// The maximum number of operators and operands, with families expanded.
const MAX_TERMS: usize = 2_000_000;

/// The source of a definition, for errors in the expressions that use it.
struct DefinitionSource {
    text: Located<String>,
    /// Whether its key has an index. The text that is parsed then has numbers in place of the indices, so its spans
    /// do not match the source.
    is_indexed: bool,
}

/// Declares the names of a model, and parses its expressions.
#[derive(Default)]
pub struct ModelReader {
    pub scope: Scope,
    /// Each slot's name. Expressions can use those that are in `scope`.
    pub slots: IndexSet<String>,
    /// Whether any expression so far draws a random number.
    pub is_random: bool,
    definitions: HashMap<String, DefinitionSource>,
    expression_count: usize,
    term_count: usize,
}

impl ModelReader {
    pub fn new() -> Self {
        Self { scope: Scope::default().with_total_size_limit(), ..Self::default() }
    }

    fn is_declared(&self, name: &str) -> bool {
        self.slots.contains(name)
            || self.scope.constants.contains_key(name)
            || self.definitions.contains_key(name)
    }

    /// Checks that `name`, which the key at `location` introduces, can be declared.
    pub fn validate_new_name(&self, name: &str, location: &SourceLocation) -> Result<()> {
        if self.is_declared(name) {
            let message = format!("`{name}` already has a meaning in the model or its problem");
            return Err(location.create_key_error(message));
        }
        if self.scope.signals.len() + self.scope.constants.len() + self.definitions.len() >= MAX_NAMES {
            return Err(location.create_key_error(format!("the model has more than {MAX_NAMES} names")));
        }
        Ok(())
    }

    /// Adds a slot that expressions can use by `name`, and returns it.
    pub fn add_signal(&mut self, name: String) -> usize {
        self.scope.signals.push(name.clone());
        self.slots.insert_full(name).0
    }

    /// Adds a slot that expressions cannot use by name, and returns it.
    pub fn add_temporary(&mut self, purpose: &str) -> usize {
        self.slots.insert_full(format!("{purpose} #{}", self.slots.len())).0
    }

    /// Declares the member `name` of the definition `item`, without parsing it.
    pub fn add_definition(&mut self, item: &Item, name: &MemberName) -> Result<()> {
        self.validate_new_name(&name.to_full_name(), &item.location)?;
        let text = item.read_located_string()?;
        self.scope.count_text(&text.value).map_err(|error| item.create_error(error))?;
        self.scope.definitions.insert(name.to_full_name(), substitute_indices(&text.value, &name.indices));
        self.definitions
            .insert(name.to_full_name(), DefinitionSource { text, is_indexed: item.key.contains('[') });
        Ok(())
    }

    /// Counts one expression or edge of `term_count` operators and operands against the size limits.
    pub fn count_expression(&mut self, term_count: usize, location: &SourceLocation) -> Result<()> {
        self.expression_count += 1;
        self.term_count += term_count;
        if self.expression_count > MAX_EXPRESSIONS || self.term_count > MAX_TERMS {
            return Err(location.create_error(format!(
                "written out, the model has more than {MAX_EXPRESSIONS} expressions and edges, \
                 or {MAX_TERMS} operators and operands"
            )));
        }
        Ok(())
    }

    /// The names that the key of `item` stands for.
    pub fn expand_key(&self, item: &Item, indices: &Indices) -> Result<Vec<MemberName>> {
        self.expand_name(item.key, indices).map_err(|error| item.create_key_error(error))
    }

    /// The single name that the string `item` stands for.
    pub fn read_name(&self, item: &Item, indices: &Indices) -> Result<String> {
        match &self.expand_name(item.read_string()?, indices).map_err(|error| item.create_error(error))?[..] {
            [name] => Ok(name.to_full_name()),
            _ => {
                Err(item
                    .create_error("expected one name here; to repeat an edge, give it `for = \"i = 1:n\"`"))
            }
        }
    }

    /// The names that `text` stands for: `x`, `x[i + 1]` or `x[i = 1:n]`.
    pub fn expand_name(&self, text: &str, indices: &Indices) -> Result<Vec<MemberName>, ModelNameError> {
        validate_length(text)?;
        let (base, subscript) = match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
            Some((base, subscript)) => (base, Some(subscript)),
            None => (text, None),
        };
        if !is_identifier(base) {
            return Err(ModelNameError::InvalidName { text: text.into() });
        }
        Ok(match subscript {
            Some(range) if range.contains([':', '=']) => self
                .expand_range(range, indices)?
                .into_iter()
                .map(|indices| MemberName::new(base, indices.last().map(|&(_, value)| value as i64), indices))
                .collect(),
            Some(index) => {
                vec![MemberName::new(base, Some(self.evaluate_index(index, indices)?), indices.clone())]
            }
            None => vec![MemberName::new(base, None, indices.clone())],
        })
    }

    /// `indices` with one more index, for each value of the range `text`, such as `i = 1:n`.
    pub fn expand_range(&self, text: &str, indices: &Indices) -> Result<Vec<Indices>, ModelNameError> {
        validate_length(text)?;
        let (name, (first, last)) = text
            .split_once('=')
            .and_then(|(name, bounds)| Some((name.trim(), bounds.split_once(':')?)))
            .filter(|(name, _)| is_identifier(name))
            .ok_or_else(|| ModelNameError::InvalidRange { text: text.into() })?;
        if name == "t" || self.is_declared(name) || indices.iter().any(|(outer_name, _)| outer_name == name) {
            return Err(ModelNameError::DuplicateIndex { name: name.into() });
        }
        let first = self.evaluate_index(first, indices)?;
        let last = self.evaluate_index(last, indices)?;
        if last - first >= MAX_NAMES as i64 {
            return Err(ModelNameError::RangeTooLarge { first, last });
        }
        Ok((first..=last).map(|value| [&indices[..], &[(name.into(), value as f64)]].concat()).collect())
    }

    fn evaluate_index(&self, text: &str, indices: &Indices) -> Result<i64, ModelNameError> {
        let expression = self
            .scope
            .parse_expression(text, indices, &[])
            .map_err(|error| ModelNameError::InvalidIndex { message: error.message })?;
        let Some(value) = expression.number.and_then(|number| number.as_constant()) else {
            return Err(ModelNameError::VariableIndex { text: text.trim().into() });
        };
        convert_to_index(value).map_err(|error| ModelNameError::InvalidIndex { message: error.to_string() })
    }

    fn parse_expression(&mut self, text: &Located<String>, indices: &Indices) -> Result<ParsedExpression> {
        let expression = self
            .scope
            .parse_expression(&text.value, indices, DistributionFamily::FUNCTIONS)
            .map_err(|error| self.locate_error(error, text))?;
        if expression.formula.readings().iter().any(|reference| reference.shift != 0.0) {
            return Err(
                text.create_error("a model reads only present values; keep an earlier one in a variable")
            );
        }
        let margins = expression.formula.predicates().iter().map(|predicate| &predicate.margin);
        let term_count = margins.chain(&expression.number).map(|number| number.terms().len()).sum();
        self.count_expression(term_count, &text.location)?;
        Ok(expression)
    }

    /// Points `error`, from parsing `text`, at the definition in which it occurred, or else at `text`.
    fn locate_error(&self, error: ParseError, text: &Located<String>) -> Error {
        match error.definition.and_then(|name| self.definitions.get(&name)) {
            Some(source) if source.is_indexed => source.text.create_error(error.message),
            Some(source) => source.text.create_span_error(error.span, error.message),
            None => text.create_span_error(error.span, error.message),
        }
    }

    fn parse_deterministic_expression(
        &mut self,
        text: &Located<String>,
        indices: &Indices,
    ) -> Result<ParsedExpression> {
        let expression = self.parse_expression(text, indices)?;
        if let Some(call) = expression.calls.first() {
            let message = "this cannot be random; draw the value under [variables] or [noise], or in a reset";
            return Err(text.create_span_error(call.span.clone(), message));
        }
        Ok(expression)
    }

    /// The slot of each signal reference of `expression`. A random draw gets a new one.
    fn resolve_slots(&mut self, expression: &ParsedExpression) -> Vec<usize> {
        let mut slots = Vec::new();
        for (reference_index, reference) in expression.formula.readings().iter().enumerate() {
            let is_draw = expression.calls.iter().any(|call| call.reference_index == reference_index);
            slots.push(match self.slots.get_index_of(&reference.signal) {
                Some(slot) if !is_draw => slot,
                _ => self.add_temporary("draw"),
            });
        }
        slots
    }

    /// Parses the definition `item`. Returns its value if it is a number, and `None` if it is a condition.
    pub fn read_definition(&mut self, item: &Item, indices: &Indices) -> Result<Option<Expr>> {
        let expression = self.parse_deterministic_expression(&item.read_located_string()?, indices)?;
        let slots = self.resolve_slots(&expression);
        Ok(expression.number.map(|number| substitute_slots(&number, &slots)))
    }

    /// Reads the assignment of `item`, which may be random, to `slot`.
    pub fn read_assignment(&mut self, slot: usize, item: &Item, indices: &Indices) -> Result<Assignment> {
        let text = match ModelValue::read(item)? {
            ModelValue::Expression(text) => text,
            literal => return Ok(Assignment::new(slot, self.parse_number(&literal, indices)?)),
        };
        let expression = self.parse_expression(&text, indices)?;
        let slots = self.resolve_slots(&expression);
        let value = substitute_slots(require_number(&expression, &text)?, &slots);
        let mut draws = Vec::new();
        for call in &expression.calls {
            let arguments =
                call.arguments.iter().map(|argument| substitute_slots(argument, &slots)).collect();
            let draw = RandomDraw {
                slot: slots[call.reference_index],
                family: DistributionFamily::ALL[call.function_index],
                arguments,
            };
            if draw.arguments.iter().all(|argument| argument.as_constant().is_some()) {
                draw.family
                    .transform_variate(draw.evaluate_arguments(&[]), 0.0)
                    .map_err(|error| text.create_span_error(call.span.clone(), error))?;
            }
            draws.push(draw);
        }
        self.is_random |= !draws.is_empty();
        Ok(Assignment { slot, draws, value })
    }

    /// Reads a number that is not random.
    pub fn read_number(&mut self, item: &Item, indices: &Indices) -> Result<Expr> {
        self.parse_number(&ModelValue::read(item)?, indices)
    }

    fn parse_number(&mut self, value: &ModelValue, indices: &Indices) -> Result<Expr> {
        match value {
            ModelValue::Literal(number) => {
                self.count_expression(1, &number.location)?;
                Ok(Expr::constant(number.value.to_f64()))
            }
            ModelValue::Expression(text) => {
                let expression = self.parse_deterministic_expression(text, indices)?;
                let slots = self.resolve_slots(&expression);
                Ok(substitute_slots(require_number(&expression, text)?, &slots))
            }
        }
    }

    /// Reads a finite number that depends only on constants.
    pub fn read_constant(&mut self, item: &Item, indices: &Indices) -> Result<f64> {
        self.evaluate_constant(&ModelValue::read(item)?, indices)
    }

    pub fn evaluate_constant(&mut self, value: &ModelValue, indices: &Indices) -> Result<f64> {
        let constant = self.parse_number(value, indices)?.as_constant().filter(|number| number.is_finite());
        constant.ok_or_else(|| {
            value.location().create_error("this must be a finite number, or arithmetic on constants")
        })
    }

    /// Reads a condition in disjunctive normal form.
    pub fn read_condition(&mut self, item: &Item, indices: &Indices) -> Result<Vec<Conjunction>> {
        let expression = self.parse_deterministic_expression(&item.read_located_string()?, indices)?;
        if expression.number.is_some() {
            return Err(
                item.create_error("this is a number where a condition is needed; compare it, as in `x > 0`")
            );
        }
        let slots = self.resolve_slots(&expression);
        let formula = &expression.formula;
        let condition = Condition::from_formula(formula, formula.root(), false, &|side| {
            Some(substitute_slots(side, &slots))
        })
        .map_err(|error| item.create_error(format!("this cannot be the {}: {error}", item.key)))?;
        let Some(alternatives) = condition.to_alternatives() else {
            return Err(
                item.create_error(format!("written out, this has more than {MAX_ALTERNATIVES} alternatives"))
            );
        };
        self.count_expression(alternatives.iter().map(Vec::len).sum(), &item.location)?;
        Ok(alternatives)
    }

    /// The slot of the variable `name`, which the key of the flow, update or reset `item` names.
    pub fn find_variable(
        &self,
        item: &Item,
        name: &MemberName,
        variable_slots: &Range<usize>,
    ) -> Result<usize> {
        let name = name.to_full_name();
        match self.slots.get_index_of(&name) {
            Some(slot) if variable_slots.contains(&slot) => Ok(slot),
            _ if self.is_declared(&name) => {
                Err(item.create_key_error(format!("`{name}` is not one of the [variables]")))
            }
            _ => Err(item.create_key_error(describe_unknown_name(
                "variable",
                &name,
                &self.slots[variable_slots.clone()],
            ))),
        }
    }
}

fn require_number<'a>(expression: &'a ParsedExpression, text: &Located<String>) -> Result<&'a Expr> {
    expression
        .number
        .as_ref()
        .ok_or_else(|| text.create_error("this is a condition where a number is needed"))
}

/// Replaces the index of each signal reference in `expression` with its entry in `slots`.
fn substitute_slots(expression: &Expr, slots: &[usize]) -> Expr {
    expression.substitute_variables(|reference_index| Expr::variable(slots[reference_index]))
}

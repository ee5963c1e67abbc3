//! Why a trace has its verdict: the facts of an [`Explanation`] as sentences.

use crate::report::text::{count_distinguishing_digits, format_count, format_significant, format_time};
use crate::signal::Trace;
use crate::stl::{Explanation, Fact, Formula, Predicate, Relation, Verdict};

const MAX_FACTS: usize = 3;

/// The significant digits of a value that differs from its limit, of one that equals it, and of a constant limit.
const MIN_VALUE_DIGITS: usize = 4;
const EQUAL_VALUE_DIGITS: usize = 6;
const MIN_CONSTANT_DIGITS: usize = 10;

/// The sentences that explain the verdict of `formula` on `trace`; none if it cannot be evaluated.
pub fn explain_verdict(formula: &Formula, trace: &Trace) -> Vec<String> {
    formula
        .explain(trace)
        .map(|explanation| format_explanation(formula, trace, &explanation))
        .unwrap_or_default()
}

/// Describes the violation, or else the nearest miss, by at most `MAX_FACTS` facts that include the deciding one.
pub fn format_explanation(formula: &Formula, trace: &Trace, explanation: &Explanation) -> Vec<String> {
    let is_violated = explanation.evaluation.verdict == Verdict::Violated;
    let mut facts: Vec<(usize, &Fact)> = explanation.facts.iter().enumerate().collect();
    facts.sort_by_key(|(_, fact)| (!fact.is_deciding, fact.is_premise));
    facts.truncate(MAX_FACTS);
    facts.sort_by_key(|(index, _)| *index);
    let fact_sentences = facts.into_iter().map(|(_, fact)| {
        let prefix = match (is_violated, fact.is_closest_alternative) {
            (false, _) => "nearest miss: ",
            (true, true) => "at best, ",
            (true, false) => "",
        };
        format!("{prefix}{}", FactFormatter::new(formula, trace, fact).format_sentence())
    });
    fact_sentences.chain(trace.termination().map(ToString::to_string)).collect()
}

/// A sentence for each of the `triggers_never_held`, and one if `inconclusive_trace_count` is positive.
pub fn describe_untested_parts(
    triggers_never_held: &[String],
    inconclusive_trace_count: usize,
) -> Vec<String> {
    let mut lines: Vec<String> = triggers_never_held
        .iter()
        .map(|trigger| format!("the trigger `{trigger}` never held, so what it implies is untested"))
        .collect();
    if inconclusive_trace_count > 0 {
        let traces = format_count(inconclusive_trace_count, "trace");
        lines.push(format!("on {traces} its windows reach past the horizon, and that part is untested"));
    }
    lines
}

/// A fact, with the values of its comparison at its time.
struct FactFormatter<'a> {
    formula: &'a Formula,
    trace: &'a Trace,
    fact: &'a Fact,
    predicate: &'a Predicate,
    /// The value of the side that is the subject of the sentence.
    value: f64,
    /// The value of the other side.
    limit: f64,
}

impl<'a> FactFormatter<'a> {
    fn new(formula: &'a Formula, trace: &'a Trace, fact: &'a Fact) -> Self {
        let predicate = &formula.predicates()[fact.predicate];
        let value = fact.side_values[predicate.get_measured_side_index()];
        let limit = fact.side_values[1 - predicate.get_measured_side_index()];
        Self { formula, trace, fact, predicate, value, limit }
    }

    fn format_sentence(&self) -> String {
        let fact = self.fact;
        if fact.is_expected_to_hold && !fact.is_premise && !fact.covers_window && !self.is_equality() {
            self.describe_limit()
        } else {
            self.describe_condition()
        }
    }

    /// For a required inequality: `x reached 7 at t = 3 s, limit 5`.
    fn describe_limit(&self) -> String {
        let event = format!(
            "{} {} {} {}",
            self.get_subject(),
            self.select_verb(),
            self.format_value(),
            self.format_instant()
        );
        let limit = self.format_limit();
        let is_upper_limit = self.predicate.is_upper_limit();
        if !self.fact.holds && self.value == self.limit {
            let direction = if is_upper_limit { "below" } else { "above" };
            return format!("{event}, and must be {direction} {limit}");
        }
        let limit_kind = if is_upper_limit { "limit" } else { "lower limit" };
        match self.format_interval().filter(|_| !self.fact.holds) {
            Some(interval) => format!("{event}, {limit_kind} {limit}; past it {interval}"),
            None => format!("{event}, {limit_kind} {limit}"),
        }
    }

    /// For any other comparison: whether it held, and when.
    fn describe_condition(&self) -> String {
        let label = self.predicate.format_label().replace('`', "");
        let subject = self.get_subject();
        let value = self.format_value();
        let instant = self.format_instant();
        let against = if self.is_limit_constant() {
            String::new()
        } else {
            format!(", against {}", self.format_limit())
        };
        match (self.fact.holds, self.format_interval()) {
            (true, interval) if self.is_equality() => {
                let time = interval
                    .filter(|_| !self.fact.is_expected_to_hold || self.fact.covers_window)
                    .unwrap_or(instant);
                format!("`{label}` held {time}")
            }
            (true, Some(interval)) => {
                format!("`{label}` held {interval}; {subject} was {value} {instant}{against}")
            }
            (true, None) => format!("`{label}` held {instant}: {subject} was {value}{against}"),
            (false, Some(interval)) if self.fact.covers_window => {
                format!(
                    "`{label}` never held {interval}; {subject} came closest with {value} {instant}{against}"
                )
            }
            (false, _) => format!("`{label}` did not hold {instant}: {subject} was {value}{against}"),
        }
    }

    /// Compares the value with that before the violation, or with the initial value if the comparison holds.
    fn select_verb(&self) -> &'static str {
        let earlier_index = if self.fact.holds { 0 } else { self.fact.sample_range.start.saturating_sub(1) };
        let earlier_sides =
            self.formula.evaluate_sides(self.fact.predicate, self.trace, earlier_index..earlier_index + 1);
        let earlier_value = earlier_sides[self.predicate.get_measured_side_index()][0];
        if self.value > earlier_value {
            "reached"
        } else if self.value < earlier_value {
            "fell to"
        } else {
            "was"
        }
    }

    fn is_equality(&self) -> bool {
        self.predicate.relation == Relation::Zero
    }

    fn is_limit_constant(&self) -> bool {
        self.predicate.sides[1 - self.predicate.get_measured_side_index()].value.as_constant().is_some()
    }

    fn get_subject(&self) -> &str {
        self.predicate.sides[self.predicate.get_measured_side_index()].name()
    }

    fn count_digits(&self) -> usize {
        if self.value == self.limit {
            EQUAL_VALUE_DIGITS
        } else {
            count_distinguishing_digits(self.value, self.limit, MIN_VALUE_DIGITS)
        }
    }

    fn format_value(&self) -> String {
        format_significant(self.value, self.count_digits())
    }

    fn format_limit(&self) -> String {
        let side = &self.predicate.sides[1 - self.predicate.get_measured_side_index()];
        match side.value.as_constant() {
            Some(constant) => format_significant(constant, self.count_digits().max(MIN_CONSTANT_DIGITS)),
            None => format!("{} ({})", format_significant(self.limit, self.count_digits()), side.name()),
        }
    }

    fn format_instant(&self) -> String {
        format!("at t = {} s", format_time(self.fact.time))
    }

    /// `None` if the fact's interval is a single instant.
    fn format_interval(&self) -> Option<String> {
        let [start_time, end_time] = self.fact.time_range;
        (start_time < end_time)
            .then(|| format!("from t = {} to {} s", format_time(start_time), format_time(end_time)))
    }
}

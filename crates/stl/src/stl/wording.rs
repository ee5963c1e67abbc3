//! A formula as text: a label for each node, and the whole in plain English.

use super::formula::{Formula, Interval, Node, NodeId, Predicate, Relation, Side};

/// The English text is cut off after this many bytes, as named subformulas can make it exponentially long.
const MAX_ENGLISH_BYTES: usize = 2_000;

impl Predicate {
    /// The comparison that holds when the predicate does. Unlike `text`, it is never the negation.
    pub fn format_label(&self) -> String {
        format!("{} {} {}", self.sides[0].text, self.get_operator(false), self.sides[1].text)
    }

    /// The comparison's operator; if `is_mirrored`, for swapped sides.
    pub fn get_operator(&self, is_mirrored: bool) -> &'static str {
        match (self.relation, self.swapped != is_mirrored) {
            (Relation::Zero, _) => "==",
            (Relation::Positive, true) => "<",
            (Relation::Positive, false) => ">",
            (Relation::NonNegative, true) => "<=",
            (Relation::NonNegative, false) => ">=",
        }
    }

    /// The index of the measured side: the left, unless only the right one varies. The other side is its limit.
    pub fn get_measured_side_index(&self) -> usize {
        let [left, right] = &self.sides;
        usize::from(left.value.as_constant().is_some() && right.value.as_constant().is_none())
    }

    /// Whether the measured side must be below its limit, rather than above it.
    pub fn is_upper_limit(&self) -> bool {
        self.swapped == (self.get_measured_side_index() == 0)
    }

    fn to_english(&self, negated: bool) -> String {
        let verb = match (self.relation, self.is_upper_limit(), negated) {
            (Relation::Zero, _, false) => "equals",
            (Relation::Zero, _, true) => "differs from",
            (Relation::Positive, true, false) | (Relation::NonNegative, false, true) => "is below",
            (Relation::Positive, false, false) | (Relation::NonNegative, true, true) => "is above",
            (Relation::NonNegative, true, false) | (Relation::Positive, false, true) => "is at most",
            (Relation::NonNegative, false, false) | (Relation::Positive, true, true) => "is at least",
        };
        format!(
            "{} {verb} {}",
            self.sides[self.get_measured_side_index()].name(),
            self.sides[1 - self.get_measured_side_index()].to_english()
        )
    }
}

impl Side {
    /// The source text, without the backquotes if it is one quoted name.
    pub fn name(&self) -> &str {
        let unquoted = self.text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
        unquoted.filter(|unquoted| !unquoted.contains('`')).unwrap_or(&self.text)
    }

    /// The source text, followed by the value if it is a constant but no numeral.
    fn to_english(&self) -> String {
        match self.value.as_constant() {
            Some(value) if self.text.parse::<f64>().is_err() => format!("{} ({value})", self.text),
            _ => self.name().into(),
        }
    }
}

/// What a window's bounds are relative to.
#[derive(Clone, Copy)]
enum Origin {
    /// A future window of an outermost operator, whose bounds are times of the trace.
    TraceStart,
    Future,
    Past,
}

impl Interval {
    fn format_label(self) -> String {
        if self == Self::UNBOUNDED {
            return String::new();
        }
        let opening = if self.lower_open { '(' } else { '[' };
        let closing = if self.upper_open { ')' } else { ']' };
        format!("{opening}{}, {}{closing}", self.lower, self.upper)
    }

    fn to_english(self, origin: Origin) -> String {
        let lower =
            if self.lower_open { format!("just over {}", self.lower) } else { self.lower.to_string() };
        let upper =
            if self.upper_open { format!("just under {}", self.upper) } else { self.upper.to_string() };
        let starts_now = self.lower == 0.0 && !self.lower_open;
        match (origin, starts_now, self.upper.is_finite()) {
            (Origin::TraceStart, true, false) => String::new(),
            (Origin::TraceStart, false, false) => format!(" from {lower} s on"),
            (Origin::TraceStart, _, true) => format!(" from {lower} to {upper} s"),
            (Origin::Future, true, false) => " from then on".into(),
            (Origin::Future, true, true) => format!(" in the next {upper} s"),
            (Origin::Future, false, false) => format!(" {lower} s or more later"),
            (Origin::Future, false, true) => format!(" {lower} to {upper} s later"),
            (Origin::Past, true, false) => " up to then".into(),
            (Origin::Past, true, true) => format!(" in the last {upper} s"),
            (Origin::Past, false, false) => format!(" {lower} s or more earlier"),
            (Origin::Past, false, true) => format!(" {lower} to {upper} s earlier"),
        }
    }
}

impl Formula {
    /// The operator or comparison of `node`, without its operands.
    pub fn format_label(&self, node: NodeId) -> String {
        match self.nodes[node] {
            Node::Constant(value) => value.to_string(),
            Node::Predicate(index) => self.predicates[index].format_label(),
            Node::Not(_) => "not".into(),
            Node::And(_) => "and".into(),
            Node::Or(_) => "or".into(),
            Node::Implies(..) => "implies".into(),
            Node::Iff(..) => "if and only if".into(),
            Node::Next(_) => "next".into(),
            Node::Previous(_) => "previous".into(),
            Node::Always(interval, _) => format!("always{}", interval.format_label()),
            Node::Eventually(interval, _) => format!("eventually{}", interval.format_label()),
            Node::Historically(interval, _) => format!("historically{}", interval.format_label()),
            Node::Once(interval, _) => format!("once{}", interval.format_label()),
            Node::Until(interval, ..) => format!("until{}", interval.format_label()),
            Node::Release(interval, ..) => format!("release{}", interval.format_label()),
            Node::Since(interval, ..) => format!("since{}", interval.format_label()),
        }
    }

    /// The requirement as one English sentence.
    pub fn to_english(&self) -> String {
        let mut writer = EnglishWriter { formula: self, text: String::new() };
        if !self.nodes.iter().any(Node::is_temporal) {
            writer.write_text("at the start, ");
        }
        writer.write_clause(self.root, Origin::TraceStart);
        let mut text = writer.text;
        // A signal's name keeps its case.
        if ["at ", "if ", "it "].iter().any(|word| text.starts_with(word)) {
            text[..1].make_ascii_uppercase();
        }
        let terminator = if text.len() > MAX_ENGLISH_BYTES { " …" } else { "." };
        text + terminator
    }
}

struct EnglishWriter<'a> {
    formula: &'a Formula,
    text: String,
}

impl EnglishWriter<'_> {
    fn write_text(&mut self, text: &str) -> &mut Self {
        if self.text.len() <= MAX_ENGLISH_BYTES {
            self.text += text;
        }
        self
    }

    /// The English for `node`, if it is a comparison or the negation of one.
    fn format_comparison(&self, node: NodeId) -> Option<String> {
        let Formula { nodes, predicates, .. } = self.formula;
        let inner = if let Node::Not(operand) = nodes[node] { operand } else { node };
        let Node::Predicate(index) = nodes[inner] else { return None };
        Some(predicates[index].to_english(inner != node))
    }

    /// Writes `node` as one of several clauses: in parentheses, unless it is a comparison.
    fn write_operand(&mut self, node: NodeId, origin: Origin) -> &mut Self {
        match self.format_comparison(node) {
            Some(comparison) => self.write_text(&comparison),
            None => self.write_text("(").write_clause(node, origin).write_text(")"),
        }
    }

    /// Writes `node`. `origin` is that of its future windows.
    fn write_clause(&mut self, node: NodeId, origin: Origin) -> &mut Self {
        use Origin::{Future, Past};
        if self.text.len() > MAX_ENGLISH_BYTES {
            return self;
        }
        if let Some(comparison) = self.format_comparison(node) {
            return self.write_text(&comparison);
        }
        let formula = self.formula;
        let all_times = |interval: Interval, origin| format!("at all times{}, ", interval.to_english(origin));
        let some_time = |interval: Interval, origin| format!("at some time{}, ", interval.to_english(origin));
        match formula.nodes[node] {
            Node::Constant(_) | Node::Predicate(_) => self.write_text(&formula.format_label(node)),
            Node::Not(operand) => self.write_text("it is not so that ").write_operand(operand, origin),
            Node::And(ref operands) | Node::Or(ref operands) => {
                let separator = format!(" {} ", formula.format_label(node));
                for (index, &operand) in operands.iter().enumerate() {
                    self.write_text(if index > 0 { &separator } else { "" }).write_operand(operand, origin);
                }
                self
            }
            Node::Implies(premise, conclusion) => self
                .write_text("if ")
                .write_operand(premise, origin)
                .write_text(", then ")
                .write_clause(conclusion, origin),
            Node::Iff(left, right) => {
                self.write_operand(left, origin).write_text(" exactly when ").write_operand(right, origin)
            }
            Node::Next(operand) => self.write_prefixed("at the next sample, ", operand),
            Node::Previous(operand) => {
                self.write_prefixed("at the sample before, if there is one, ", operand)
            }
            Node::Always(interval, operand) => self.write_prefixed(&all_times(interval, origin), operand),
            Node::Eventually(interval, operand) => self.write_prefixed(&some_time(interval, origin), operand),
            Node::Historically(interval, operand) => self.write_prefixed(&all_times(interval, Past), operand),
            Node::Once(interval, operand) => self.write_prefixed(&some_time(interval, Past), operand),
            Node::Until(interval, left, right) => {
                self.write_text(&some_time(interval, origin)).write_operand(right, Future);
                self.write_text(", and until then ").write_operand(left, Future)
            }
            Node::Since(interval, left, right) => {
                self.write_text(&some_time(interval, Past)).write_operand(right, Future);
                self.write_text(", and ever since ").write_operand(left, Future)
            }
            Node::Release(interval, left, right) => {
                self.write_text(&all_times(interval, origin)).write_operand(right, Future);
                self.write_text(", unless before that ").write_operand(left, Future)
            }
        }
    }

    /// Writes a unary temporal operator as `prefix`, followed by `operand`.
    fn write_prefixed(&mut self, prefix: &str, operand: NodeId) -> &mut Self {
        self.write_text(prefix).write_clause(operand, Origin::Future)
    }
}

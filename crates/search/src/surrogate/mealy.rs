//! Active learning of a Mealy machine with a discrimination tree: Kearns and Vazirani, "An Introduction to
//! Computational Learning Theory", 1994, chapter 8. Counterexamples are processed by the binary search of Rivest
//! and Schapire, "Inference of finite automata using homing sequences", Information and Computation 103, 1993.
//!
//! The learner never blocks. If the teacher cannot answer a query, the learner returns that query as an error, and
//! the caller repeats the call once the answer is available.

use std::collections::{HashMap, VecDeque};

/// The index of an input.
pub type Letter = u8;
/// A sequence of inputs.
pub type Word = Vec<Letter>;
/// The index of an output.
pub type Symbol = u32;

/// The effect of one letter in one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    pub next_state: usize,
    pub output: Symbol,
}

/// A deterministic Mealy machine whose initial state is 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MealyMachine {
    /// Indexed by state, then by letter.
    pub transitions: Vec<Vec<Transition>>,
}

impl MealyMachine {
    /// Returns the transition that each letter of `word` takes, starting from the initial state.
    pub fn run_word<'a>(&'a self, word: &'a [Letter]) -> impl Iterator<Item = Transition> + 'a {
        word.iter().scan(0, |state, &letter| {
            let transition = self.transitions[*state][usize::from(letter)];
            *state = transition.next_state;
            Some(transition)
        })
    }
}

/// Answers the membership queries of a [`Learner`], which may ask for the same word many times. An answer may be
/// missing at first, but must never change once it is given.
pub trait Teacher {
    /// Returns the output of the last letter of `word`, or `None` if it is not available yet.
    fn get_last_output(&self, word: &[Letter]) -> Option<Symbol>;
}

/// A word that the [`Teacher`] must be able to answer before the [`Learner`] can continue.
#[derive(Debug)]
pub struct MembershipQuery(pub Word);

/// Returns the last output of the concatenation of `prefix` and `suffix`.
fn query_output(
    teacher: &dyn Teacher,
    prefix: &[Letter],
    suffix: &[Letter],
) -> Result<Symbol, MembershipQuery> {
    let word = [prefix, suffix].concat();
    teacher.get_last_output(&word).ok_or(MembershipQuery(word))
}

enum DiscriminationNode {
    Leaf {
        state: usize,
    },
    /// Distinguishes states by their last output on `suffix`. `children` maps that output to a node index.
    Inner {
        suffix: Word,
        children: HashMap<Symbol, usize>,
    },
}

struct LearnerState {
    /// A word that leads from the initial state to this one.
    access_word: Word,
    leaf_index: usize,
}

/// A transition whose target is being sifted down the discrimination tree.
#[derive(Clone, Copy, Default)]
struct SiftedTransition {
    node_index: usize,
    output: Symbol,
}

/// The shortest prefix of a word on whose last letter the hypothesis gives the wrong output.
struct OutputMismatch {
    /// The state of the hypothesis before each letter of the prefix.
    states: Vec<usize>,
    /// The teacher's output.
    expected_output: Symbol,
}

/// Learns a [`MealyMachine`]. Call [`Self::close_transitions`] to get a hypothesis, then
/// [`Self::process_counterexample`] with a word on which it is wrong, and repeat.
pub struct Learner {
    letter_count: usize,
    states: Vec<LearnerState>,
    /// The discrimination tree, whose root has index 0.
    nodes: Vec<DiscriminationNode>,
    /// Indexed by `state * letter_count + letter`.
    transitions: Vec<SiftedTransition>,
    /// The indices of the transitions that may not have reached a leaf.
    open_transitions: VecDeque<usize>,
    hypothesis: MealyMachine,
}

impl Learner {
    pub fn new(letter_count: usize) -> Self {
        let mut learner = Self {
            letter_count,
            states: Vec::new(),
            nodes: Vec::new(),
            transitions: Vec::new(),
            open_transitions: VecDeque::new(),
            hypothesis: MealyMachine::default(),
        };
        learner.add_state(Word::new());
        learner
    }

    /// The machine when [`Self::close_transitions`] last succeeded. Before that, it has no states.
    pub fn hypothesis(&self) -> &MealyMachine {
        &self.hypothesis
    }

    /// Determines the target of every open transition, and returns whether that gave a new hypothesis.
    pub fn close_transitions(&mut self, teacher: &dyn Teacher) -> Result<bool, MembershipQuery> {
        if self.open_transitions.is_empty() {
            return Ok(false);
        }
        while let Some(&transition_index) = self.open_transitions.front() {
            self.sift_transition(transition_index, teacher)?;
            self.open_transitions.pop_front();
        }
        self.hypothesis = self.build_hypothesis();
        Ok(true)
    }

    /// Splits one state if the hypothesis is wrong on `word`, and returns whether it was. The next hypothesis may
    /// still be wrong on `word`. All transitions must be closed.
    pub fn process_counterexample(
        &mut self,
        word: &[Letter],
        teacher: &dyn Teacher,
    ) -> Result<bool, MembershipQuery> {
        // The complete word is queried first, because its simulation answers all its prefixes.
        query_output(teacher, word, &[])?;
        let Some(OutputMismatch { states, expected_output }) = self.find_mismatch(word, teacher)? else {
            return Ok(false);
        };
        let word = &word[..states.len()];

        // Replacing the first `low` letters by the access word of their state preserves `expected_output`.
        // Replacing the first `high` letters does not.
        let query_with_replaced_prefix =
            |length: usize| query_output(teacher, &self.states[states[length]].access_word, &word[length..]);
        let mut low = 0;
        let mut high = word.len() - 1;
        while high - low > 1 {
            let middle = low.midpoint(high);
            if query_with_replaced_prefix(middle)? == expected_output {
                low = middle;
            } else {
                high = middle;
            }
        }
        let old_output = query_with_replaced_prefix(high)?;
        let access_word = [&self.states[states[low]].access_word[..], &word[low..high]].concat();

        let old_state = states[high];
        let split_index = self.states[old_state].leaf_index;
        let old_transition_count = self.transitions.len();
        let new_leaf_index = self.add_state(access_word);
        let old_leaf_index = self.add_leaf(old_state);
        self.states[old_state].leaf_index = old_leaf_index;
        self.nodes[split_index] = DiscriminationNode::Inner {
            suffix: word[high..].to_vec(),
            children: HashMap::from([(expected_output, new_leaf_index), (old_output, old_leaf_index)]),
        };
        let reopened =
            (0..old_transition_count).filter(|&index| self.transitions[index].node_index == split_index);
        self.open_transitions.extend(reopened);
        Ok(true)
    }

    fn find_mismatch(
        &self,
        word: &[Letter],
        teacher: &dyn Teacher,
    ) -> Result<Option<OutputMismatch>, MembershipQuery> {
        let mut states = vec![0];
        for (index, transition) in self.hypothesis.run_word(word).enumerate() {
            let expected_output = query_output(teacher, &word[..=index], &[])?;
            if expected_output != transition.output {
                return Ok(Some(OutputMismatch { states, expected_output }));
            }
            states.push(transition.next_state);
        }
        Ok(None)
    }

    /// Moves a transition down to a leaf. An output for which an inner node has no child reveals a new state.
    fn sift_transition(&mut self, index: usize, teacher: &dyn Teacher) -> Result<(), MembershipQuery> {
        let mut word = self.states[index / self.letter_count].access_word.clone();
        word.push((index % self.letter_count) as Letter);
        self.transitions[index].output = query_output(teacher, &word, &[])?;
        let new_leaf_index = self.nodes.len();
        while let DiscriminationNode::Inner { suffix, children } =
            &mut self.nodes[self.transitions[index].node_index]
        {
            let output = query_output(teacher, &word, suffix)?;
            let child_index = *children.entry(output).or_insert(new_leaf_index);
            self.transitions[index].node_index = child_index;
            if child_index == new_leaf_index {
                self.add_state(word);
                break;
            }
        }
        Ok(())
    }

    fn build_hypothesis(&self) -> MealyMachine {
        let resolve_transition = |sifted: &SiftedTransition| match self.nodes[sifted.node_index] {
            DiscriminationNode::Leaf { state } => Transition { next_state: state, output: sifted.output },
            DiscriminationNode::Inner { .. } => unreachable!("every transition has reached a leaf"),
        };
        let rows = self.transitions.chunks(self.letter_count);
        MealyMachine { transitions: rows.map(|row| row.iter().map(resolve_transition).collect()).collect() }
    }

    /// Adds a state with open transitions, and returns the index of its leaf.
    fn add_state(&mut self, access_word: Word) -> usize {
        let transition_count = self.transitions.len() + self.letter_count;
        self.open_transitions.extend(self.transitions.len()..transition_count);
        self.transitions.resize(transition_count, SiftedTransition::default());
        let leaf_index = self.add_leaf(self.states.len());
        self.states.push(LearnerState { access_word, leaf_index });
        leaf_index
    }

    fn add_leaf(&mut self, state: usize) -> usize {
        self.nodes.push(DiscriminationNode::Leaf { state });
        self.nodes.len() - 1
    }
}

#[cfg(test)]
mod tests;

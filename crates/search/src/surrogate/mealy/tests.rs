use std::collections::HashSet;

use rand::{RngExt, SeedableRng};

use super::*;
use crate::surrogate::Rng;

/// Returns a shortest word on which `lhs` and `rhs` give different outputs, from this pair of initial states.
fn find_distinguishing_word(
    lhs: &MealyMachine,
    rhs: &MealyMachine,
    initial_pair: [usize; 2],
) -> Option<Word> {
    let mut queue = VecDeque::from([(initial_pair, Word::new())]);
    let mut visited_pairs = HashSet::from([initial_pair]);
    while let Some(([lhs_state, rhs_state], prefix)) = queue.pop_front() {
        let transition_pairs = lhs.transitions[lhs_state].iter().zip(&rhs.transitions[rhs_state]);
        for (letter_index, (lhs_transition, rhs_transition)) in transition_pairs.enumerate() {
            let word = [&prefix[..], &[letter_index as Letter]].concat();
            if lhs_transition.output != rhs_transition.output {
                return Some(word);
            }
            let next_pair = [lhs_transition.next_state, rhs_transition.next_state];
            if visited_pairs.insert(next_pair) {
                queue.push_back((next_pair, word));
            }
        }
    }
    None
}

/// Every state is reachable. Few outputs are 1, so that only long words distinguish some states.
fn generate_machine(state_count: usize, letter_count: usize, rng: &mut Rng) -> MealyMachine {
    let rows = (0..state_count).map(|state| {
        let mut row: Vec<Transition> = (0..letter_count)
            .map(|_| Transition {
                next_state: rng.random_range(0..state_count),
                output: Symbol::from(rng.random_ratio(1, 5)),
            })
            .collect();
        row[rng.random_range(0..letter_count)].next_state = (state + 1) % state_count;
        row
    });
    MealyMachine { transitions: rows.collect() }
}

fn is_minimal(machine: &MealyMachine) -> bool {
    (0..machine.transitions.len())
        .all(|lhs| (0..lhs).all(|rhs| find_distinguishing_word(machine, machine, [lhs, rhs]).is_some()))
}

/// A table of answers, which the test fills on request.
impl Teacher for HashMap<Word, Symbol> {
    fn get_last_output(&self, word: &[Letter]) -> Option<Symbol> {
        self.get(word).copied()
    }
}

/// Runs one round of learning with an exact equivalence test, and returns whether the hypothesis was wrong.
fn refine_once(
    learner: &mut Learner,
    reference: &MealyMachine,
    teacher: &dyn Teacher,
) -> Result<bool, MembershipQuery> {
    learner.close_transitions(teacher)?;
    let Some(word) = find_distinguishing_word(learner.hypothesis(), reference, [0, 0]) else {
        return Ok(false);
    };
    assert!(learner.process_counterexample(&word, teacher)?);
    Ok(true)
}

#[test]
fn learner_recovers_random_minimal_machines() {
    let rng = &mut Rng::seed_from_u64(0);
    for state_count in 1..=30 {
        for letter_count in [2, 3, 9] {
            let mut machines = std::iter::repeat_with(|| generate_machine(state_count, letter_count, rng));
            let reference = machines.find(is_minimal).unwrap();
            let mut learner = Learner::new(letter_count);
            let mut answers = HashMap::new();
            let mut refinement_count = 0;
            loop {
                match refine_once(&mut learner, &reference, &answers) {
                    Ok(true) => refinement_count += 1,
                    Ok(false) => break,
                    Err(MembershipQuery(word)) => {
                        let output = reference.run_word(&word).last().unwrap().output;
                        assert_eq!(answers.insert(word, output), None, "an answered query was repeated");
                    }
                }
            }
            assert_eq!(learner.hypothesis().transitions.len(), state_count);
            assert!(refinement_count < state_count);
            assert!(answers.len() <= (letter_count + 1) * state_count * (state_count + 1));
        }
    }
}

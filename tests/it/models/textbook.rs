//! The textbook suite: every problem can be falsified, and seldom is by chance.

use std::collections::{HashMap, HashSet};
use std::fs;

use falsum::stl::Verdict;
use falsum::system::Simulator;

use super::sampling::{
    count_violations, evaluate_requirement, get_project_path, load_textbook_problems, simulate_decisions,
};

const HALVES: [&str; 2] = ["tune", "holdout"];

#[test]
fn every_problem_has_a_witness() {
    for half in HALVES {
        let text =
            fs::read_to_string(get_project_path(&format!("tests/data/witnesses/{half}.json"))).unwrap();
        let mut witnesses: HashMap<String, Vec<f64>> = serde_json::from_str(&text).unwrap();
        for (file, problem) in load_textbook_problems(half) {
            for requirement in problem.requirements.keys() {
                let name = format!("{file}/{requirement}");
                let witness = witnesses.remove(&name).expect(&name);
                assert_eq!(witness.len(), problem.space.dimension(), "{name}");
                assert!(witness.iter().all(|decision| (0.0..=1.0).contains(decision)), "{name}");
                let verdict =
                    evaluate_requirement(&problem, requirement, &simulate_decisions(&problem, &witness))
                        .verdict;
                assert_eq!(verdict, Verdict::Violated, "{name}");
            }
        }
        assert!(witnesses.is_empty(), "{:?}", witnesses.keys());
    }
}

#[test]
fn violations_are_rare_and_every_window_fits() {
    for (file, problem) in HALVES.into_iter().flat_map(load_textbook_problems) {
        let names: Vec<&str> = problem.requirements.keys().map(String::as_str).collect();
        // At a rate of 1 in 500, more than 6 in 1000 has a chance of 0.5 %.
        assert!(count_violations(&problem, &names, 1000).iter().all(|&count| count <= 6), "{file}");
        let horizon = problem.space.horizon();
        let fits = |needed: f64| needed <= horizon || needed.is_infinite();
        assert!(problem.requirements.values().all(|parsed| fits(parsed.formula.compute_horizon())), "{file}");
    }
}

#[test]
fn tuning_and_holdout_systems_are_disjoint() {
    let [tune, holdout] = HALVES.map(|half| {
        let names =
            load_textbook_problems(half).into_iter().filter_map(|(_, problem)| match problem.simulator {
                Simulator::Builtin(model) => Some(model.name),
                _ => None,
            });
        names.collect::<HashSet<&str>>()
    });
    assert_eq!((tune.len(), holdout.len()), (7, 7));
    assert!(tune.is_disjoint(&holdout));
}

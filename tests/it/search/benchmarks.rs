//! Strategies on particular built-in benchmarks.

use falsum::engine::{self, Search, Settings};
use falsum::problem::Problem;
use falsum::system::benchmarks;

#[test]
fn koopman_falsifies_the_nested_requirements_of_the_chasing_cars() {
    let problem = Problem::load("cc-2").unwrap();
    let system = *benchmarks::find_model("cc").unwrap();
    for requirement in ["CC2", "CC5"] {
        let settings = Settings { strategy: "koopman".into(), seed: 0, budget: 300, ..Settings::default() };
        let mut search = Search::new(problem.create_task(&[requirement.into()]).unwrap(), settings).unwrap();
        engine::run(&mut search, &mut [Box::new(system)], &Default::default(), &mut ()).unwrap();
        assert!(!search.requirement_states()[0].counterexamples.is_empty(), "{requirement}");
    }
}

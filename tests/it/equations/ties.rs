//! Edges that are forced at the same instant may be taken in any order.

use super::fixture::*;

/// At t = 2, `first` and `second` are both due. Only `second` makes `y` negative.
const TIED_EDGES: &str = "variables = { x = 0, y = 0 }\nflow.x = 1\nlocations = { start = {}, first = {}, second = {} }\n\
    edges = [{ from = 'start', to = 'first', guard = 'x >= 2', urgent = true, reset.y = 1 },\n\
             { from = 'start', to = 'second', after = 2, reset.y = -1 }]";

#[test]
fn decision_selects_either_edge_of_a_tie() {
    let problem = load_model(TIED_EDGES, &format_problem_suffix("always (y >= 0)"));
    assert_eq!(get_final_value(&simulate_uniform(&problem, 0.0), "y"), 1.0);
    assert_eq!(get_final_value(&simulate_uniform(&problem, 1.0), "y"), -1.0);
    assert_eq!(verify_model(TIED_EDGES, "always (y >= 0)"), Some(1));

    let directory = write_model(TIED_EDGES, &format_problem_suffix("always (y >= 0)"));
    directory.run_falsum("run p.toml --strategy random --budget 20 --out r").assert_exit_code(1);
    directory.run_falsum("replay r").assert_exit_code(1);
}

#[test]
fn decision_selects_the_order_of_automata_that_share_a_variable() {
    let format_automaton = |name: &str, reset: &str| {
        format!(
            "[automata.{name}]\nlocations = {{ before = {{}}, done = {{}} }}\n\
             edges = [{{ from = 'before', to = 'done', after = 2, reset.y = '{reset}' }}]\n"
        )
    };
    let model =
        format!("variables.y = 1\n{}{}", format_automaton("a", "y + 1"), format_automaton("b", "3 * y"));
    let problem = load_model(&model, "horizon = 5\nstep = 1");
    assert_eq!(get_final_value(&simulate_uniform(&problem, 0.0), "y"), 6.0);
    assert_eq!(get_final_value(&simulate_uniform(&problem, 1.0), "y"), 4.0);
}

#[test]
fn edges_that_cannot_tie_need_no_decision() {
    let model = "variables.x = 0\nflow.x = 1\nedges = [{ guard = 'x >= 2', urgent = true, reset.x = 0 },\n\
                 { guard = 'x <= -2', urgent = true, reset.x = 0 }]";
    assert_eq!(load_model(model, "horizon = 5\nstep = 1").space.dimension(), 0);
    for (name, expected_dimension) in [("a1", 0), ("a2", 0), ("d1", 0), ("d2", 0), ("package-delivery", 8)] {
        assert_eq!(
            load_example(&format!("stochastic/{name}")).space.dimension(),
            expected_dimension,
            "{name}"
        );
    }
}

#[test]
fn run_without_decisions_for_ties_opens() {
    // Only the model changes, so the run's inputs are those that an earlier version recorded for the tie.
    let untied_edges = TIED_EDGES.replace("after = 2", "guard = 'x < 0', urgent = true");
    let directory = write_model(&untied_edges, &format_problem_suffix("always (y <= 0)"));
    directory.run_falsum("run p.toml --strategy random --budget 2 --out r").assert_exit_code(1);
    directory.write("m.model.toml", TIED_EDGES);
    directory.run_falsum("report r").assert_exit_code(0);
    directory.run_falsum("replay r").assert_exit_code(1);
}

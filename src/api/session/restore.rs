//! Restores a search by replaying the events of its journal.

use std::sync::Arc;

use super::state::Session;
use crate::engine::{Search, Settings, SimulationFailure};
use crate::error::Result;
use crate::history::{Candidate, History};
use crate::problem::Task;
use crate::run_directory::{Event, JournalMismatch, StoredEvaluation, StoredOutcome};
use crate::signal::Trace;
use crate::strategy::{Round, Strategy};

struct NoStrategy;

impl Strategy for NoStrategy {
    fn propose(&mut self, _round: &mut Round) -> Vec<f64> {
        unreachable!("a passive search is never asked for a proposal")
    }
}

/// A search that evaluates and counts the simulations that it is given, and must not be asked for proposals.
pub fn create_passive_search(task: Arc<Task>, settings: Settings) -> Search {
    Search::with_strategy(History::new(task), Box::new(NoStrategy), settings)
}

/// Applies the validated `events` to the new search of `session`. While `replays_strategy` returns true, the
/// strategy repeats each proposal, which is needed only if it is to make more.
pub fn restore_search(
    session: &mut Session,
    events: Vec<Event>,
    replays_strategy: &dyn Fn() -> bool,
) -> Result<()> {
    for (index, event) in events.into_iter().enumerate() {
        match event {
            Event::Proposed(candidate) => {
                session.search.commit_results(&mut session.recorder)?;
                session.search.replay_proposal(candidate, replays_strategy());
            }
            Event::Finished { id, seconds, outcome } => {
                let result = load_result(session, index, &outcome)?;
                let Some(candidate) = session.search.pending().iter().find(|candidate| candidate.id == id)
                else {
                    let cause = JournalMismatch::UnknownId { id };
                    return Err(session.recorder.journal.create_mismatch_error(index, cause));
                };
                let simulation = session.search.finish_simulation(candidate.clone(), result, seconds);
                let evaluations = StoredEvaluation::list_all(simulation);
                record_changed_verdicts(session, index, &outcome, evaluations)?;
            }
            Event::Imported { is_verified, decisions, seed, outcome, .. } => {
                let result = load_result(session, index, &outcome)?;
                let simulation = session.search.import_sample(
                    Candidate::from_import(decisions, seed),
                    result,
                    is_verified,
                );
                session.recorder.add_import(&session.search, &simulation, is_verified)?;
                record_changed_verdicts(session, index, &outcome, StoredEvaluation::list_all(&simulation))?;
            }
            Event::Queued { decisions } => session.search.enqueue_decisions(decisions),
            Event::TriggerHeld { .. } | Event::Reevaluated { .. } => {}
        }
    }
    Ok(())
}

/// The trace or failure message of the event at `index`, which has this `outcome`.
fn load_result(
    session: &Session,
    index: usize,
    outcome: &StoredOutcome,
) -> Result<Result<Trace, SimulationFailure>> {
    let journal = &session.recorder.journal;
    let result = journal.load_result(outcome)?;
    if let Ok(trace) = &result
        && let Some(name) =
            session.search.task().iter_signal_names().find(|name| trace.signal(name).is_none())
    {
        return Err(
            journal.create_mismatch_error(index, JournalMismatch::MissingSignal { name: name.clone() })
        );
    }
    // A journal of an earlier version quotes the whole command line.
    Ok(result.map_err(|failure| {
        SimulationFailure::Reported(session.problem.simulator.redact(&failure.to_string()))
    }))
}

/// The result is computed from the new `evaluations` and the report from the stored ones, so the two must agree.
fn record_changed_verdicts(
    session: &mut Session,
    index: usize,
    stored: &StoredOutcome,
    evaluations: Vec<Option<StoredEvaluation>>,
) -> Result<()> {
    let get_verdict = |evaluation: &Option<StoredEvaluation>| evaluation.map(|evaluation| evaluation.verdict);
    let is_unchanged = evaluations.iter().map(get_verdict).eq(stored.evaluations.iter().map(get_verdict));
    if is_unchanged || session.recorder.is_read_only {
        return Ok(());
    }
    session.recorder.journal.append_event(&Event::Reevaluated { line: index + 1, evaluations })
}

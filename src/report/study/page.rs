//! The part of a report that all studies share.

use serde::Serialize;

use super::summary::StudySummary;
use crate::report::plot::{Figure, LineStyle, MAX_BUCKETS, Plot, Series};
use crate::report::run::FailureList;
use crate::report::verdict::SearchVerdict;

/// The variables of `study.html`.
#[derive(Serialize)]
pub struct StudyPage {
    title: String,
    facts: [String; 3],
    verdict: SearchVerdict,
    findings: Vec<String>,
    /// Shown unless the verdict is a violation.
    caveat: &'static str,
    failures: FailureList,
}

impl StudyPage {
    pub fn new(
        title: String,
        summary: &StudySummary,
        verdict: SearchVerdict,
        mut findings: Vec<String>,
        caveat: &'static str,
    ) -> Self {
        findings.extend(summary.explain_undecided(verdict));
        let facts = [
            summary.describe_search(),
            format!("strategy {}", summary.strategy),
            format!("seed {}", summary.seed),
        ];
        Self { title, facts, verdict, findings, caveat, failures: FailureList::new(&summary.failures) }
    }
}

/// A series of `points`, each a simulation count and a value.
pub fn create_progress_series(name: &str, style: LineStyle, points: &[(usize, f64)]) -> Series {
    let (counts, values): (Vec<f64>, Vec<f64>) =
        points.iter().map(|&(count, value)| (count as f64, value)).unzip();
    Series::new(name, style, &counts, &values, MAX_BUCKETS)
}

/// A plot of `series` over all simulations of a study.
pub fn plot_search(title: &str, summary: &StudySummary, series: Vec<Series>) -> Figure {
    Plot { series, ..Plot::over_simulations(title, 0.0, summary.simulations.max(1) as f64) }.into_figure()
}

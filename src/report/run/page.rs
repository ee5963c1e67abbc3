//! Assembles a run's report from its sections.

use serde::Serialize;

use super::failures::FailureList;
use super::findings::create_coverage_table;
use super::overview::{DescribedCommand, RequirementOverview, RunOverview};
use super::section::RequirementSection;
use crate::report::markup::render_template;
use crate::report::table::TableView;
use crate::report::verdict::SearchVerdict;

/// The number of points in all plots of a report, at about 15 bytes each.
const MAX_POINTS: usize = 70_000;

/// Only the first sections have plots.
const MAX_PLOTTED_SECTIONS: usize = 24;

/// Builds a report one requirement at a time, so that only the traces of one are in memory.
pub struct RunReportBuilder<'a> {
    run: RunOverview<'a>,
    sections: Vec<RequirementSection>,
}

/// The view of `run.html`.
#[derive(Serialize)]
struct RunPage<'a> {
    title: String,
    facts: &'a [String],
    simulation_count: usize,
    sections: &'a [RequirementSection],
    failures: FailureList,
    coverage: Option<TableView>,
    commands: &'a [DescribedCommand],
}

impl<'a> RunReportBuilder<'a> {
    pub fn new(run: RunOverview<'a>) -> Self {
        Self { run, sections: Vec::new() }
    }

    /// Appends the section for `requirement`. Add the violated ones first, so that they have plots.
    pub fn add_requirement(&mut self, requirement: RequirementOverview) {
        let has_plots = self.sections.len() < MAX_PLOTTED_SECTIONS;
        let point_budget =
            has_plots.then(|| MAX_POINTS / self.run.requirement_count.min(MAX_PLOTTED_SECTIONS));
        self.sections.push(RequirementSection::new(&self.run, requirement, point_budget));
    }

    pub fn render_html(self) -> String {
        let run = &self.run;
        let are_all_violated = self.list_names(SearchVerdict::Violated).len() == run.requirement_count;
        let has_coverage = !are_all_violated && !run.coverage.is_empty();
        let page = RunPage {
            title: format!("{}: {}", run.title, self.summarize_verdicts()),
            facts: &run.facts,
            simulation_count: run.simulation_count,
            sections: &self.sections,
            failures: FailureList::new(&run.failures),
            coverage: has_coverage.then(|| create_coverage_table(&run.coverage, run.trace_count).to_view()),
            commands: &run.commands,
        };
        render_template("run.html", &page)
    }

    fn summarize_verdicts(&self) -> String {
        for (verdict, adjective) in
            [(SearchVerdict::Violated, "violated"), (SearchVerdict::Undecided, "undecided")]
        {
            match (&self.list_names(verdict)[..], self.run.requirement_count) {
                ([], _) => {}
                ([name], 1) => return format!("{name} is {adjective}"),
                (names, total_count) => {
                    return format!("{} of {total_count} requirements {adjective}", names.len());
                }
            }
        }
        "no violation found".into()
    }

    /// The names of the requirements with this `verdict`.
    fn list_names(&self, verdict: SearchVerdict) -> Vec<&str> {
        self.sections
            .iter()
            .filter(|section| section.verdict == verdict)
            .map(|section| &*section.name)
            .collect()
    }
}

//! The published results of other tools.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexSet;
use serde::Serialize;

use super::csv_records::{CsvRecord, visit_csv_records};
use super::variant::StrategyVariant;
use crate::error::{Result, describe_unknown_name};
use crate::problem::{Document, Item};

/// From Khandait et al., ARCH-COMP 2025 falsification report, EPiC Series in Computing 108, tables 5 to 7.
const ARCH_COMP_2025: &str = include_str!("../../experiments/published/arch-comp-2025.csv");
const REQUIRED_COLUMNS: &[&str] = &["tool", "problem", "requirement", "trials", "mean"];

/// The results of one tool on one requirement. A figure that was not published is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PublishedFigures {
    /// The number of trials.
    #[serde(rename = "trials")]
    pub trial_count: usize,
    /// The number of trials that found a violation.
    #[serde(rename = "solved")]
    pub solved_count: Option<usize>,
    /// The mean number of simulations of the solved trials.
    pub mean: Option<f64>,
    /// The median number of simulations of the solved trials.
    pub median: Option<f64>,
}

impl PublishedFigures {
    fn from_record(record: &CsvRecord) -> Result<Self> {
        Ok(Self {
            trial_count: record
                .parse_count("trials")?
                .ok_or_else(|| record.create_error("`trials` is empty"))?,
            solved_count: record.parse_count("solved")?,
            mean: parse_simulation_average(record, "mean")?,
            median: parse_simulation_average(record, "median")?,
        })
    }

    /// Returns the simulations per violation, if each unsolved trial used the whole `budget`. If the number of
    /// solved trials is unknown, this is the mean, which is a lower bound.
    pub(super) fn compute_cost(self, budget: usize) -> Option<f64> {
        let solved_count = Some(self.solved_count.unwrap_or(self.trial_count)).filter(|&count| count > 0)?;
        let unsolved_count = self.trial_count.saturating_sub(solved_count);
        Some(self.mean? + unsolved_count as f64 * budget as f64 / solved_count as f64)
    }
}

fn parse_simulation_average(record: &CsvRecord, column: &str) -> Result<Option<f64>> {
    match record.parse_number(column)? {
        Some(value) if !(1.0..f64::INFINITY).contains(&value) => {
            Err(record.create_error(format!("`{column}` must be 1 or more simulations, got {value}")))
        }
        value => Ok(value),
    }
}

/// Links a variant to the published tool whose method it implements.
#[derive(Clone, Copy, Debug)]
pub struct OriginalTool {
    /// The index into the experiment's variants.
    pub variant_index: usize,
    /// The index into [`PublishedResults::tools`].
    pub tool_index: usize,
}

/// The table `[published]` of an experiment file, with the figures of its CSV file.
#[derive(Clone, Debug, Default)]
pub struct PublishedResults {
    /// The names of the tools to show.
    pub tools: Vec<String>,
    /// The index of the tool that scores are relative to.
    pub baseline_index: Option<usize>,
    /// The variants that implement the method of one of the tools.
    pub originals: Vec<OriginalTool>,
    /// By tool, problem and requirement.
    figures: HashMap<[String; 3], PublishedFigures>,
}

impl PublishedResults {
    /// Reads the `table` of an experiment file in `directory`.
    pub(super) fn read(table: &Item, directory: &Path, variants: &[StrategyVariant]) -> Result<Self> {
        table.validate_keys(&["file", "tools", "score", "originals"])?;
        let file = match table.read_optional("file", Item::read_string)?.map(|name| directory.join(name)) {
            Some(path) => FiguresFile::parse(&path, &Document::read_text(&path)?)?,
            None => FiguresFile::parse(Path::new("arch-comp-2025.csv"), ARCH_COMP_2025)?,
        };
        let listed_tools = table.read_optional("tools", |list| {
            list.read_list()?.iter().map(|item| file.read_tool_name(item)).collect()
        })?;
        let baseline_tool = table.read_optional("score", |item| file.read_tool_name(item))?;
        let original_items = table.read_section("originals")?;
        let mut tools = match listed_tools {
            Some(tools) => tools,
            None if baseline_tool.is_none() && original_items.is_empty() => file.tools.clone(),
            None => IndexSet::new(),
        };
        let baseline_index = baseline_tool.map(|name| tools.insert_full(name).0);
        let mut originals = Vec::new();
        for item in original_items {
            let labels = variants.iter().map(|variant| &variant.label);
            let Some(variant_index) = labels.clone().position(|label| label == item.key) else {
                return Err(item.create_key_error(describe_unknown_name("label", item.key, labels)));
            };
            let (tool_index, _) = tools.insert_full(file.read_tool_name(&item)?);
            originals.push(OriginalTool { variant_index, tool_index });
        }
        Ok(Self { tools: tools.into_iter().collect(), baseline_index, originals, figures: file.figures })
    }

    /// Lists the figures of each of [`Self::tools`] for one row.
    pub fn list_figures(&self, problem_name: &str, requirement_label: &str) -> Vec<Option<PublishedFigures>> {
        let keys = self.tools.iter().map(|tool| [tool, problem_name, requirement_label].map(String::from));
        keys.map(|key| self.figures.get(&key).copied()).collect()
    }
}

/// A CSV file of published results.
#[derive(Default)]
struct FiguresFile {
    /// In the order of their first lines.
    tools: IndexSet<String>,
    /// By tool, problem and requirement.
    figures: HashMap<[String; 3], PublishedFigures>,
}

impl FiguresFile {
    fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut file = Self::default();
        visit_csv_records(path, text, REQUIRED_COLUMNS, |record| {
            let figures = PublishedFigures::from_record(record)?;
            let tool = record.require_field("tool")?;
            let key = [tool, record.require_field("problem")?, record.require_field("requirement")?];
            file.tools.insert(tool.into());
            match file.figures.insert(key.map(String::from), figures) {
                Some(_) => Err(record.create_error(format!("a second line for {}", key.join(", ")))),
                None => Ok(()),
            }
        })?;
        Ok(file)
    }

    fn read_tool_name(&self, item: &Item) -> Result<String> {
        let name = item.read_string()?;
        self.tools
            .get(name)
            .cloned()
            .ok_or_else(|| item.create_error(describe_unknown_name("tool", name, &self.tools)))
    }
}

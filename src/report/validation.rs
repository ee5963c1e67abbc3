//! The terminal output of `validate`.

use indexmap::IndexMap;

use super::table::{MISSING_VALUE, Table, format_optional_statistic};
use crate::experiment::competition::{Claim, ValidationStatus};
use crate::experiment::statistics::compute_mean;
use crate::statistics::{QuantileMethod, compute_median};

const HEADER: [&str; 10] = [
    "System",
    "Property",
    "Instance",
    "Falsified",
    "Confirmed",
    "Tolerated",
    "Rejected",
    "Unchecked",
    "Mean",
    "Median",
];

/// A line for each remark, then a table with a row for each requirement and instance.
pub fn format_claims(claims: &[Claim]) -> String {
    let mut groups: IndexMap<_, Vec<&Claim>> = IndexMap::new();
    for claim in claims {
        groups.entry((&claim.system, &claim.property, claim.instance)).or_default().push(claim);
    }
    let table = Table {
        header: HEADER.map(String::from).into(),
        label_column_count: 2,
        rows: groups.values().map(|group| format_row(group)).collect(),
        ..Table::default()
    };
    let remarks: String = claims.iter().flat_map(format_remarks).collect();
    let separator = if remarks.is_empty() { "" } else { "\n" };
    format!("{remarks}{separator}{}", table.to_text())
}

fn format_remarks(claim: &Claim) -> impl Iterator<Item = String> {
    let status = match claim.status {
        ValidationStatus::NoClaim => "no claim",
        ValidationStatus::Confirmed => "confirmed",
        ValidationStatus::Tolerated => "within tolerance",
        ValidationStatus::Rejected => "rejected",
        ValidationStatus::Unchecked => "not checked",
    };
    claim.remarks.iter().map(move |remark| {
        let line = format!("line {}: {}: {status}: {remark}", claim.line_number, claim.property);
        line.replace(char::is_control, " ") + "\n"
    })
}

/// The row for the `claims` on one instance of one requirement.
fn format_row(claims: &[&Claim]) -> Vec<String> {
    let Claim { system, property, instance, .. } = claims[0];
    let count_claims = |status| claims.iter().filter(|claim| claim.status == status).count();
    let simulation_counts = claims
        .iter()
        .filter(|claim| claim.is_falsified)
        .filter_map(|claim| claim.simulation_count)
        .map(|count| count as f64);
    vec![
        system.clone(),
        property.clone(),
        instance.map_or(MISSING_VALUE.into(), |instance| instance.to_string()),
        format!("{}/{}", claims.len() - count_claims(ValidationStatus::NoClaim), claims.len()),
        count_claims(ValidationStatus::Confirmed).to_string(),
        count_claims(ValidationStatus::Tolerated).to_string(),
        count_claims(ValidationStatus::Rejected).to_string(),
        count_claims(ValidationStatus::Unchecked).to_string(),
        format_optional_statistic(compute_mean(simulation_counts.clone())),
        format_optional_statistic(compute_median(simulation_counts, QuantileMethod::Linear)),
    ]
}

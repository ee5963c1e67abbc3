//! The list `strategies`.

use std::collections::HashSet;

use super::values::read_nonempty_list;
use crate::error::{Result, describe_unknown_name};
use crate::experiment::row::ExperimentRow;
use crate::experiment::variant::StrategyVariant;
use crate::history::History;
use crate::problem::Item;
use crate::strategy::{Custom, Options, custom};

const MAX_VARIANTS: usize = 1_000;
/// The limit on the number of variants times the number of rows.
const MAX_CELLS: usize = 20_000;
const ENTRY_KEYS: [&str; 4] = ["name", "label", "options", "grid"];

/// An option with all the values that an entry's `grid` lists for it.
struct GridAxis<'a> {
    key: &'a str,
    values: Vec<toml::Value>,
}

/// Reads the variants and validates each on all `rows`. Appends the `custom_strategies` that `list` does not name.
pub fn read_variants(
    list: &Item,
    rows: &[ExperimentRow],
    custom_strategies: &[Custom],
) -> Result<Vec<StrategyVariant>> {
    let histories: Vec<History> = rows.iter().map(|row| History::new(row.task.clone())).collect();
    let max_variant_count = MAX_VARIANTS.min(MAX_CELLS / rows.len());
    let mut variants = Vec::new();
    let mut labels = HashSet::new();
    for entry in read_nonempty_list(list)? {
        let base = read_base_variant(&entry, custom_strategies)?;
        let axes = read_grid(&entry, &base.options, max_variant_count - variants.len())?;
        for variant in expand_grid(base, &axes) {
            insert_unique_label(&mut labels, &variant.label, &entry)?;
            for (row, history) in rows.iter().zip(&histories) {
                if let Err(error) = variant.create_strategy(history) {
                    return Err(
                        entry.create_error(format!("`{}` on `{}`: {error}", variant.label, row.problem_name))
                    );
                }
            }
            variants.push(variant);
        }
    }
    for custom in custom_strategies {
        if variants.iter().all(|variant| variant.strategy != custom.name) {
            insert_unique_label(&mut labels, &custom.name, list)?;
            variants.push(create_default_variant(&custom.name, Some(custom)));
        }
    }
    Ok(variants)
}

fn insert_unique_label(labels: &mut HashSet<String>, label: &str, location: &Item) -> Result<()> {
    if !labels.insert(label.into()) {
        return Err(location.create_error(format!("two strategies have the label `{label}`")));
    }
    Ok(())
}

fn create_default_variant(name: &str, custom: Option<&Custom>) -> StrategyVariant {
    StrategyVariant {
        label: name.into(),
        strategy: name.into(),
        options: Options::new(),
        custom: custom.cloned(),
    }
}

/// Reads `entry` without its grid.
fn read_base_variant(entry: &Item, custom_strategies: &[Custom]) -> Result<StrategyVariant> {
    let name_item = if entry.read_string().is_ok() {
        entry.clone()
    } else {
        if let Some(item) = entry.read_entries()?.iter().find(|item| !ENTRY_KEYS.contains(&item.key)) {
            let message = describe_unknown_name("key", item.key, ENTRY_KEYS);
            return Err(item.create_key_error(format!(
                "{message} A strategy's own options go in `options = {{ ... }}`"
            )));
        }
        entry.get_required("name")?
    };
    let name = name_item.read_string()?;
    let custom =
        custom::find_strategy(custom_strategies, name).map_err(|error| name_item.create_error(error))?;
    let mut variant = create_default_variant(name, custom);
    for item in entry.read_section("options")? {
        variant.add_option(item.key, item.read_value()?);
    }
    if let Some(label) = entry.read_optional("label", Item::read_string)? {
        variant.label = label.into();
    }
    Ok(variant)
}

fn read_grid<'a>(
    entry: &Item<'a>,
    fixed_options: &Options,
    max_point_count: usize,
) -> Result<Vec<GridAxis<'a>>> {
    let mut axes = Vec::new();
    for item in entry.read_section("grid")? {
        if fixed_options.contains_key(item.key) {
            return Err(item.create_key_error(format!("`{}` is in both `options` and `grid`", item.key)));
        }
        let values = read_nonempty_list(&item)?.iter().map(Item::read_value).collect::<Result<_>>()?;
        axes.push(GridAxis { key: item.key, values });
    }
    let point_count = axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul);
    if point_count > max_point_count {
        let limits = format!("{MAX_VARIANTS} variants, and {MAX_CELLS} for variants times rows");
        return Err(entry.create_error(format!("too many strategy variants; the limits are {limits}")));
    }
    Ok(axes)
}

/// Returns one variant for each point of the Cartesian product of `axes`. The last axis varies fastest.
fn expand_grid(base: StrategyVariant, axes: &[GridAxis]) -> Vec<StrategyVariant> {
    let mut variants = vec![base];
    for axis in axes {
        for parent in std::mem::take(&mut variants) {
            for value in &axis.values {
                let mut variant = parent.clone();
                variant.add_option(axis.key, value.clone());
                variants.push(variant);
            }
        }
    }
    variants
}

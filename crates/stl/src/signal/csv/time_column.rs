//! Identifies the time column and its unit.

use super::name::{split_unit, strip_unit};

/// A unit of `numerator / denominator` seconds. Dividing by 1000 rounds correctly; multiplying by 0.001 does not.
#[derive(Clone, Copy)]
pub(super) struct TimeUnit {
    numerator: f64,
    denominator: f64,
}

impl TimeUnit {
    pub const SECOND: Self = Self { numerator: 1.0, denominator: 1.0 };

    pub fn parse(text: &str) -> Option<Self> {
        Some(match text.trim_matches(['(', ')', '[', ']']).to_lowercase().as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECOND,
            "ms" | "msec" | "milliseconds" => Self { denominator: 1e3, ..Self::SECOND },
            // The micro sign and the Greek letter.
            "us" | "\u{b5}s" | "\u{3bc}s" | "microseconds" => Self { denominator: 1e6, ..Self::SECOND },
            "ns" | "nanoseconds" => Self { denominator: 1e9, ..Self::SECOND },
            "min" | "minutes" => Self { numerator: 60.0, ..Self::SECOND },
            "h" | "hours" => Self { numerator: 3600.0, ..Self::SECOND },
            _ => return None,
        })
    }

    pub fn to_seconds(self, timestamp: f64) -> f64 {
        timestamp * self.numerator / self.denominator
    }
}

/// The spellings of a time column, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spelling {
    /// `time`.
    Exact,
    /// `Time` or `time (ms)`.
    Word,
    /// `t` as the first named column, or `t (s)` or `T (s)` anywhere.
    UnambiguousLetter,
    /// `time_s`, `time/ms` or `Time s`.
    UnitSuffix,
    /// `t` after another column.
    LowercaseLetter,
    /// `T`, which is often a temperature.
    UppercaseLetter,
}

pub(super) struct TimeColumn {
    pub index: usize,
    /// The unit as it is written in the name.
    pub unit: Option<String>,
    /// Whether the column is called `t` or `T` and may be a signal.
    pub is_ambiguous: bool,
}

impl TimeColumn {
    pub fn find(names: &[String]) -> Option<Self> {
        let first_index = names.iter().position(|name| !name.is_empty())?;
        let candidates = names.iter().enumerate().filter_map(|(index, name)| {
            classify_name(name, index == first_index).map(|spelling| (spelling, index))
        });
        let (spelling, index) = candidates.min()?;
        let has_alternative = names.iter().any(|name| suggests_time(name));
        let is_ambiguous = match spelling {
            Spelling::LowercaseLetter => has_alternative,
            Spelling::UppercaseLetter => has_alternative || index != first_index,
            _ => false,
        };
        let name = &names[index];
        let unit = split_unit(name).map(|(_, unit)| unit).or_else(|| find_unit_suffix(name));
        Some(Self { index, unit: unit.map(String::from), is_ambiguous })
    }
}

fn classify_name(name: &str, is_first: bool) -> Option<Spelling> {
    Some(match strip_unit(name) {
        _ if name == "time" => Spelling::Exact,
        base_name if base_name.eq_ignore_ascii_case("time") => Spelling::Word,
        "t" | "T" if has_time_unit(name) => Spelling::UnambiguousLetter,
        _ if name == "t" && is_first => Spelling::UnambiguousLetter,
        _ if find_unit_suffix(name).is_some() => Spelling::UnitSuffix,
        "t" => Spelling::LowercaseLetter,
        "T" => Spelling::UppercaseLetter,
        _ => return None,
    })
}

/// The unit in a name such as `time_ms`.
fn find_unit_suffix(name: &str) -> Option<&str> {
    let (word, suffix) = name.split_at_checked("time".len())?;
    let unit = suffix.trim_start_matches(['_', ' ', '.', '/', '-']);
    (word.eq_ignore_ascii_case("time") && unit != suffix && TimeUnit::parse(unit).is_some()).then_some(unit)
}

fn has_time_unit(name: &str) -> bool {
    split_unit(name).is_some_and(|(_, unit)| TimeUnit::parse(unit).is_some())
}

/// Whether a name such as `sim_time`, `seconds` or `Zeit (s)` suggests that its column holds timestamps.
fn suggests_time(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("time")
        || name.contains("elapsed")
        || name.rsplit_once('_').is_some_and(|(_, unit)| matches!(unit, "s" | "sec" | "ms"))
        || name.starts_with("sec") && TimeUnit::parse(&name).is_some()
        || has_time_unit(&name)
}

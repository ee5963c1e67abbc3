//! Formatting of numbers and lines, for all output formats.

/// This many significant digits identify any `f64`.
const MAX_DIGITS: usize = 17;
const DEFAULT_DIGITS: usize = 6;

/// Magnitudes outside this range are written with an exponent.
const POSITIONAL_RANGE: std::ops::Range<f64> = 1e-4..1e9;

/// `value` with six significant digits.
pub fn format_number(value: f64) -> String {
    format_significant(value, DEFAULT_DIGITS)
}

/// `value` with `digit_count` significant digits and no trailing zeros.
pub fn format_significant(value: f64, digit_count: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digit_count - 1).parse().unwrap_or(value);
    if rounded == 0.0 || POSITIONAL_RANGE.contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// `value` for a table: three significant digits including trailing zeros, or all digits before the point.
pub fn format_statistic(value: f64) -> String {
    /// Keeps a value that rounds up to a power of ten, such as 9.9999, at three digits.
    const ROUNDING_FACTOR: f64 = 1.0005;

    let magnitude = value.abs();
    if magnitude == 0.0 || !magnitude.is_finite() {
        value.to_string()
    } else if POSITIONAL_RANGE.contains(&magnitude) {
        let decimal_count = (2.0 - (magnitude * ROUNDING_FACTOR).log10().floor()).max(0.0) as usize;
        format!("{value:.decimal_count$}")
    } else {
        format!("{value:.2e}")
    }
}

/// `count` and the singular or plural of `noun`: `1 trace`, `2 traces`.
pub fn format_count(count: usize, noun: &str) -> String {
    let suffix = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

/// `fraction` as a percentage. Fractions below 1e-6, which no estimate resolves, become 0.
pub fn format_percent(fraction: f64) -> String {
    format!("{}%", format_significant((1e6 * fraction).round() / 1e4, 3))
}

/// A timestamp with at least three decimals, so that it stays precise on a clock that does not start at 0.
pub fn format_time(time: f64) -> String {
    let digit_count = time.abs().max(1.0).log10() as usize + 4;
    format_significant(time, digit_count.clamp(DEFAULT_DIGITS, MAX_DIGITS))
}

/// `LOW to HIGH`, rounded outwards at the third significant digit of the interval's width.
pub fn format_interval([low, high]: [f64; 2]) -> String {
    const MIN_WIDTH: f64 = 1e-290;

    let unit = 10f64.powf((high - low).max(MIN_WIDTH).log10().floor() - 2.0);
    let low = format_significant((low / unit).floor() * unit, 12);
    let high = format_significant((high / unit).ceil() * unit, 12);
    format!("{low} to {high}")
}

/// The smallest number of significant digits, from `min_digit_count`, with which `lhs` and `rhs` differ.
pub fn count_distinguishing_digits(lhs: f64, rhs: f64, min_digit_count: usize) -> usize {
    (min_digit_count..MAX_DIGITS)
        .find(|&digit_count| format_significant(lhs, digit_count) != format_significant(rhs, digit_count))
        .unwrap_or(MAX_DIGITS)
}

/// The first `max_length` characters of `text`, followed by an ellipsis if it has more.
pub fn truncate_text(text: &str, max_length: usize) -> String {
    match text.char_indices().nth(max_length) {
        Some((end, _)) => format!("{} …", &text[..end]),
        None => text.into(),
    }
}

/// A space in place of a control character or of a noncharacter that XML forbids, and otherwise `character`.
pub fn replace_unprintable(character: char) -> char {
    if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') { ' ' } else { character }
}

pub fn get_first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

pub fn indent_line(line: impl AsRef<str>) -> String {
    format!("  {}", line.as_ref())
}

/// The `heading`, followed by the indented `details`.
pub fn indent_under(heading: String, details: impl IntoIterator<Item = String>) -> Vec<String> {
    std::iter::once(heading).chain(details.into_iter().map(indent_line)).collect()
}

/// The `lines` as one text that ends with a newline.
pub fn join_lines(lines: &[String]) -> String {
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistic_has_three_significant_digits() {
        let texts = [0.0, 1.0, 9.9999, 13.24, 1723.6, -0.002597, 3e-7, f64::INFINITY].map(format_statistic);
        assert_eq!(texts, ["0", "1.00", "10.0", "13.2", "1724", "-0.00260", "3.00e-7", "inf"]);
    }

    #[test]
    fn interval_is_rounded_outwards() {
        assert_eq!(format_interval([0.123_96, 0.456_01]), "0.123 to 0.457");
    }
}

//! Renders HTML, SVG and XML from templates. Every value is escaped, and an undefined value is an error.

use std::fmt::Write;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, Output, State, UndefinedBehavior, Value};
use serde::Serialize;

use super::text::{format_count, format_number, format_significant, replace_unprintable};

/// Pairs of a file name and the content of that file in `$directory`.
macro_rules! embed_files {
    ($directory:literal: $($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!($directory, "/", $name)))),+]
    };
}

const TEMPLATES: &[(&str, &str)] = embed_files!("templates":
    "base.html",
    "comparison.html",
    "components.html",
    "conformance.html",
    "editor.html",
    "failures.html",
    "findings.html",
    "junit.xml",
    "mining.html",
    "partition.html",
    "report.html",
    "requirements.html",
    "run.html",
    "solved.svg",
    "study.html",
    "trace.html",
);

/// The files that a template inlines verbatim with `include_asset(name)`.
const ASSETS: &[(&str, &str)] = embed_files!("assets":
    "base.css",
    "comparison.css",
    "editor.css",
    "report.css",
    "editor/dom.js",
    "editor/form.js",
    "editor/main.js",
    "editor/patterns.js",
    "editor/results.js",
    "plot/axes.js",
    "plot/drawing.js",
    "plot/figures.js",
);

static ENVIRONMENT: LazyLock<Environment> =
    LazyLock::new(|| create_environment().unwrap_or_else(|error| panic!("invalid template: {error:#}")));

/// Renders the template `template_name` with the fields of `view` as its variables.
///
/// # Panics
///
/// If the template uses a value that the type of `view` does not have.
pub fn render_template(template_name: &str, view: &impl Serialize) -> String {
    render_value(template_name, Serde(view).into())
}

fn render_value(template_name: &str, view: Value) -> String {
    let rendered = ENVIRONMENT.get_template(template_name).and_then(|template| template.render(view));
    rendered.unwrap_or_else(|error| panic!("cannot render `{template_name}`: {error:#}"))
}

fn create_environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    let syntax =
        SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?;
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_formatter(write_value);
    environment.add_function("include_asset", include_asset);
    environment.add_filter("format_count", format_count);
    environment.add_filter("format_fixed", format_fixed);
    environment.add_filter("format_number", format_number);
    environment.add_filter("format_significant", format_significant);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

/// Replaces the default formatter, which passes on control characters that XML forbids and prints a missing
/// optional value as `None`.
fn write_value(output: &mut Output, _: &mut State, value: &Value) -> Result<(), Error> {
    match value.as_str() {
        Some(markup) if value.is_safe() => output.write_str(markup)?,
        Some(text) => output.write_str(&escape_markup(text))?,
        None if value.is_number() => write!(output, "{value}")?,
        None => {
            return Err(Error::new(ErrorKind::InvalidOperation, format!("cannot print {}", value.kind())));
        }
    }
    Ok(())
}

/// `text` on one line, escaped for element content and for attributes in double quotes.
fn escape_markup(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' => _ = write!(escaped, "&#{};", u32::from(character)),
            _ => escaped.push(replace_unprintable(character)),
        }
    }
    escaped
}

fn include_asset(name: &str) -> Result<Value, Error> {
    let asset = ASSETS.iter().find(|(asset_name, _)| *asset_name == name);
    let (_, content) =
        asset.ok_or_else(|| Error::new(ErrorKind::InvalidOperation, format!("unknown asset `{name}`")))?;
    Ok(Value::from_safe_string(content.to_string()))
}

fn format_fixed(value: f64, decimal_count: usize) -> String {
    format!("{value:.decimal_count$}")
}

#[cfg(test)]
mod tests {
    use minijinja::context;

    use super::*;

    #[test]
    fn value_is_escaped_once_inside_a_macro() {
        let source = r#"{% from "components.html" import code_spans %}<p>{{ code_spans(text) }}</p>"#;
        let html = ENVIRONMENT.render_str(source, context!(text => "\"a\"\u{1b}& `<b>`")).unwrap();
        assert_eq!(html, "<p>&#34;a&#34; &#38; <code>&#60;b&#62;</code></p>");
    }

    #[test]
    fn undefined_or_missing_value_is_an_error() {
        for source in ["{{ unknown }}", "{% if unknown %}{% endif %}", "{{ none }}"] {
            assert!(ENVIRONMENT.render_str(source, context!()).is_err(), "{source}");
        }
    }
}

//! Writes results to standard output, and errors to standard error.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::error::{Error, Result};

const ERROR_STYLE: Style = AnsiColor::Red.on_default().bold();

/// No violation is no proof, so it is not green.
const VERDICT_STYLES: [(&str, Style); 5] = [
    ("violated", ERROR_STYLE),
    ("not violated", AnsiColor::Cyan.on_default().bold()),
    ("satisfied", AnsiColor::Green.on_default().bold()),
    ("inconclusive", AnsiColor::Yellow.on_default().bold()),
    ("undecided", AnsiColor::Yellow.on_default().bold()),
];

/// Prints lines such as `NAME: violated ...`. The stream drops the colour unless it is a terminal, and obeys
/// `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn print_verdicts(text: &str) -> Result<()> {
    let style_line = |line: &str| {
        let style_verdict = |(word, style): &(&str, Style)| {
            let (name, rest) = line.rsplit_once(&format!(": {word}")).filter(|_| !line.starts_with(' '))?;
            Some(format!("{name}: {style}{word}{style:#}{rest}"))
        };
        VERDICT_STYLES.iter().find_map(style_verdict).unwrap_or_else(|| line.into())
    };
    write_stream(anstream::stdout(), text.split_inclusive('\n').map(style_line).collect::<String>())
}

pub fn print_error(error: &Error) {
    _ = write!(anstream::stderr(), "{ERROR_STYLE}error:{ERROR_STYLE:#}")
        .and_then(|()| writeln!(io::stderr(), " {error}"));
}

/// Writes a result to standard output. A closed pipe, as with `head`, is not an error.
pub fn print(text: impl std::fmt::Display) -> Result<()> {
    write_stream(io::stdout(), text)
}

fn write_stream(mut stream: impl Write, text: impl std::fmt::Display) -> Result<()> {
    match write!(stream, "{text}").and_then(|()| stream.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::io("standard output")(error)),
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).expect("a result is valid JSON") + "\n")
}

/// Prints a result that does not carry the format's version itself.
pub fn print_versioned(result: &impl serde::Serialize) -> Result<()> {
    let mut object = serde_json::to_value(result).expect("a result is valid JSON");
    object["format"] = crate::report::result::FORMAT.into();
    print_json(&object)
}

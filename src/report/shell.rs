//! Commands that a user can paste into a POSIX shell.

use std::path::Path;

/// `falsum` with these `arguments`, each quoted as needed.
pub fn format_command<S: AsRef<str>>(arguments: &[S]) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).join(arguments.iter().map(S::as_ref));
    format!("falsum {}", quoted.expect("quoting fails only on NUL, which is allowed"))
}

/// `path` as an argument that cannot be parsed as an option.
pub fn format_operand(path: impl AsRef<Path>) -> String {
    let path = path.as_ref().to_string_lossy();
    if path.is_empty() || path.starts_with('-') { format!("./{path}") } else { path.into() }
}

/// The line with the command that resumes the run in `run_directory`.
pub fn format_resume_hint(run_directory: &Path) -> String {
    format!("to go on: {}", format_command(&["resume", &format_operand(run_directory)]))
}

//! The `falsum` command.

fn main() -> std::process::ExitCode {
    falsum::cli::main()
}

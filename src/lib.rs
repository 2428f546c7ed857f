//! Change a Linux host without breaking it: handrail shows what a change will do, asks, applies,
//! verifies, and can undo.
//!
//! The product is the `handrail` command; scripts use its `--json` output and exit codes.
//! Programs can also call [`continuity::audit`] and [`addon::audit`].

pub mod addon;
mod cli;
pub mod continuity;
mod core;

/// Runs the command line with this process's arguments, and returns its exit code.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

//! handrail against the real kernel and real programs, each test in a throwaway host of its own.

mod failures;
mod firewall;
mod journal;
mod printed_commands;
mod prompt;
mod rollback;
mod safeguards;
mod sudo;
#[path = "../support/mod.rs"]
mod support;
mod undo;

//! handrail against the real kernel and real programs, each test in a throwaway host of its own.

mod failures;
mod firewall;
mod impact;
mod journal;
mod lockout;
mod printed_commands;
mod prompt;
mod rollback;
mod rule_files;
mod safeguards;
mod sudo;
#[path = "../support/mod.rs"]
mod support;
mod timer;
mod trace;
mod trace_generated;
mod ufw;
mod undo;
mod whole_machine;

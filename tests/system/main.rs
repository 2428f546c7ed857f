//! handrail against the real kernel and real programs, each test in a throwaway host of its own.

mod accounts;
mod active_response;
mod backups;
mod consoles;
mod continuity;
mod crashes;
mod failures;
mod file_writes;
mod firewall;
mod format;
mod gns3;
mod impact;
mod import;
mod journal;
mod lab;
mod lockout;
mod pam;
mod pam_generated;
mod printed_commands;
mod prompt;
mod rollback;
mod round_trip;
mod rule_files;
mod safeguards;
mod sshd;
mod sudo;
#[path = "../support/mod.rs"]
mod support;
mod sysctl;
mod timer;
mod trace;
mod trace_generated;
mod ufw;
mod undo;
mod wedges;
mod whole_machine;

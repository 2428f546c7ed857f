//! Every command as a function: a request goes in, and a result that serialises comes out.
//!
//! Each function takes a [`Context`], which holds the global options and the [`Caller`] who is told
//! and asked things on the way. The request of a command that changes the host is its planner, and
//! [`change()`] runs any of them.
//!
//! Scripts depend on the names and the order of the serialised fields.

pub mod active_response;
pub mod addon;
pub mod auditd;
pub mod backup;
mod change;
pub mod checkpoint;
pub mod cmdfilter;
pub mod compliance;
mod context;
pub mod continuity;
pub mod doctor;
pub mod drift;
pub mod edit;
pub mod firewall;
pub mod history;
pub mod import;
pub mod pam;
pub mod pending;
mod record;
pub mod rollback;
pub mod safeguard;
pub mod sarif;
pub mod schedule;

use serde::Serialize;

pub use self::change::{ChangeResult, TaskResult, change, change_live};
pub use self::context::{Caller, Context, Options, Preview};
pub use self::record::Change;
use crate::core::base::problem::{Exit, Problem};

/// What a command gives back.
pub trait Response: Serialize {
    /// How the command ended.
    fn exit(&self) -> Exit {
        Exit::Done
    }
}

/// What stands in for the result of a command that ended in an error.
#[derive(Serialize)]
pub struct Failure {
    /// The cause, and the way out.
    pub error: Problem,
}

impl Response for Failure {
    fn exit(&self) -> Exit {
        self.error.exit
    }
}

/// The exit code of a check, which tells whether it found something.
fn exit_of_check(has_found: bool) -> Exit {
    if has_found { Exit::Blocked } else { Exit::Done }
}

/// Serialises problems as their messages alone.
fn messages<S: serde::Serializer>(problems: &[Problem], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(problems.iter().map(|problem| &problem.message))
}

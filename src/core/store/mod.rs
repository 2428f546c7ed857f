//! What handrail keeps on disk.

mod folder;
mod journal;
mod lock;
mod operation;
mod query;
mod stash;
mod tickets;

pub use folder::StateFolder;
pub use journal::Journal;
pub use lock::TargetLock;
pub use operation::{Attempt, Event, Operation, Outcome, Status, StepRecord};
pub use query::{Filter, SessionSummary};
pub use stash::{Content, Stash};
pub use tickets::{Standing, Ticket, Tickets};

//! What handrail keeps on disk.

mod folder;
mod journal;
mod lock;
mod operation;
mod query;

pub use folder::StateFolder;
pub use journal::Journal;
pub use lock::TargetLock;
pub use operation::{Attempt, Event, Operation, Outcome, Status, StepRecord};
pub use query::{Filter, SessionSummary};

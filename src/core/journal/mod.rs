//! The record of every operation, and the tickets of those that are pending.

mod chain;
pub mod changelog;
mod database;
mod heartbeat;
mod index;
mod load;
mod operation;
mod prune;
mod query;
mod search;
mod tickets;
mod typed;

pub use self::chain::Verification;
pub use self::changelog::Entry;
pub use self::database::Journal;
pub use self::operation::{Attempt, Event, Operation, Origin, Outcome, Status, StepRecord};
pub use self::query::{Filter, SessionSummary};
pub use self::search::Search;
pub use self::tickets::{Standing, Ticket, Tickets};
pub use self::typed::{Configured, Fate, Typed};

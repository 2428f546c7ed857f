//! handrail's own folder: backups, the contents that steps load, and the lock.

mod backups;
mod checkpoints;
mod content;
mod content_store;
mod folder;
pub mod id;
mod listings;
mod lock;
mod pack;
pub mod private;
mod waiting;

pub use self::backups::{Backup, Backups, Damage, Set, Slot, open_copy};
pub use self::checkpoints::Checkpoint;
pub use self::content::{Content, Meter, show_progress_with};
pub use self::content_store::{ContentStore, Disclosure, LARGEST_IN_MEMORY, Loan};
pub use self::folder::{BACKUPS_VARIABLE, ROOTS_RUNTIME, StateFolder};
pub use self::listings::Listings;
pub use self::lock::ChangeLock;
pub use self::pack::{Pack, Packed};
pub use self::waiting::Waiting;

//! The operations on backups.

mod create;
mod folder;
mod inspect;
mod prune;
mod restore;

pub use self::create::Create;
pub use self::inspect::{Inspection, Original, difference};
pub use self::prune::Prune;
pub use self::restore::Restore;

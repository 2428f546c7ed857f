//! The operations on add-ons: auditing their files, and pinning their programs.

mod files;
mod pin;

pub use self::files::{Audited, Auditor, installed};
pub use self::pin::Pin;

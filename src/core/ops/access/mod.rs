//! Plans changes to who may log in, and how.

mod password_policy;
mod shell;
mod ssh;

pub use password_policy::{HASH_METHODS, PasswordPolicy};
pub use shell::Shell;
pub use ssh::Ssh;

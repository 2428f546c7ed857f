//! Files: finding, reading and replacing them safely as root.

pub mod attributes;
pub mod batch;
pub mod files;
pub mod mounts;
pub mod paths;
pub mod rights;
pub mod root;
pub mod trust;
pub mod writer;

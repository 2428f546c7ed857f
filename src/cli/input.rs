//! Files that are named on the command line, where `-` stands for standard input.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::core::view::Input;

static STAND_IN: OnceLock<PathBuf> = OnceLock::new();

/// From now on, every name stands for `copy`. An agent's file is read once, and vetted as it was then.
pub fn stand_in(copy: PathBuf) {
    STAND_IN.get_or_init(|| copy);
}

/// The path to open for a name.
pub fn path(name: &Path) -> PathBuf {
    if let Some(copy) = STAND_IN.get() {
        copy.clone()
    } else if name == "-" {
        "/dev/stdin".into()
    } else {
        name.into()
    }
}

/// Reads a file that a change takes.
pub fn read(name: PathBuf, most_bytes: u64) -> Input {
    let mut input = Input::read(path(&name), most_bytes);
    input.path = name;
    input
}

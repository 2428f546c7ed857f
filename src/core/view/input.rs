//! What a request takes from the host before there is a view: a file that it names, and names.

use std::borrow::Cow;
use std::path::PathBuf;

use super::View;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::base::tree::Tree;
use crate::core::host::fs::{files, paths};
use crate::core::host::system::sysctl;
use crate::core::model::netfilter::ports::Services;

/// The names of ports, for reading a flag.
pub fn port_names() -> Services {
    files::services()
}

/// Whether the kernel spells a setting so, for reading an argument.
pub fn is_a_sysctl(key: &str) -> bool {
    sysctl::read(key).is_ok()
}

/// A file that a change takes as input, which an earlier line of a plan may write.
pub struct Input {
    pub path: PathBuf,
    /// Read once, since it may be a pipe, and a change is planned again after its prompt.
    present: Result<Vec<u8>, Problem>,
}

impl Input {
    pub fn read(path: PathBuf, most_bytes: u64) -> Self {
        Self {
            present: files::named_bytes(&path, most_bytes),
            path,
        }
    }

    /// For a file that has been read already.
    pub fn holding(path: PathBuf, bytes: Vec<u8>) -> Self {
        Self {
            path,
            present: Ok(bytes),
        }
    }

    pub fn text(&self, view: &View) -> Result<String, Problem> {
        files::named_text(&self.path, &self.bytes(view)?)
    }

    /// With its byte-order mark, for a file that another program will read as it is.
    pub fn verbatim(&self, view: &View) -> Result<String, Problem> {
        match self.bytes(view)? {
            bytes if bytes.contains(&0) => Err(Problem::invalid(format!(
                "{} is UTF-16, or is not text",
                self.path.display()
            ))
            .hint("save it as UTF-8")),
            bytes => Ok(text::decode(&bytes)),
        }
    }

    fn bytes(&self, view: &View) -> Result<Cow<'_, [u8]>, Problem> {
        if paths::resolve(&self.path)
            .is_ok_and(|path| view.foreseen_files().any(|other| *other == path))
        {
            return Ok(text::encode(&view.text_or_empty(&self.path)?).into());
        }
        self.present
            .as_deref()
            .map(Cow::Borrowed)
            .map_err(Clone::clone)
    }
}

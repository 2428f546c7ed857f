//! What a file holds.

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::core::base::problem::Problem;
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::fs::paths;
use crate::core::store::{Content, ContentStore, LARGEST_IN_MEMORY};

/// A file's contents, by their hash, and its attributes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileState {
    pub content: Content,
    pub size: u64,
    #[serde(flatten)]
    pub attributes: Attributes,
}

impl FileState {
    /// `None` if there is no such file.
    pub fn read(resolved: &Path, content_store: &ContentStore) -> Result<Option<Self>, Problem> {
        let read = |file: std::fs::File| {
            let mut start = Vec::new();
            (&file)
                .take(LARGEST_IN_MEMORY + 1)
                .read_to_end(&mut start)?;
            let (content, size) = match start.len() as u64 {
                size @ ..=LARGEST_IN_MEMORY => (content_store.remember(&start), size),
                _ => Content::copy(resolved, &file, &mut io::sink())?,
            };
            Ok(Self {
                content,
                size,
                attributes: Attributes::of(&file)?,
            })
        };
        paths::open(resolved)
            .and_then(|file| file.map(read).transpose())
            .map_err(|error| paths::failure("read", resolved, &error))
    }

    /// An ACL that lets anyone else read it shows in the group's bits.
    pub fn is_private(&self) -> bool {
        self.attributes.mode & 0o044 == 0
    }

    pub fn summary(&self) -> String {
        format!("sha256 {}, {}", self.content.short(), self.attributes)
    }
}

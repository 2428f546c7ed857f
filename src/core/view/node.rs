//! Whatever can be at a path: a file, a folder, a link of either kind, or a special file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Attributes, FileState, View};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::batch::Make;
use crate::core::host::fs::root::{FileType, Found, Root};
use crate::core::host::fs::{paths, writer};
use crate::core::store::{Content, ContentStore, Loan};

/// All that handrail keeps and restores of one path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub shape: Shape,
    pub attributes: Attributes,
    /// In nanoseconds since 1970. It is carried along with the contents, and never compared.
    #[serde(default)]
    pub modified: i64,
    /// The path that it is a hard link to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
}

/// What kind of thing a node is, and what it holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    File {
        content: Content,
        size: u64,
    },
    Folder,
    Link {
        target: String,
    },
    /// A FIFO, a socket or a device. `kind` is the type's bits in a mode.
    Special {
        kind: u32,
        device: u64,
    },
    /// A file or folder of which only the attributes matter, so that its contents aren't read.
    Unread,
}

impl Node {
    pub fn new(shape: Shape, attributes: Attributes) -> Self {
        Self {
            shape,
            attributes,
            modified: chrono::Utc::now().timestamp_nanos_opt().unwrap_or(0),
            same_as: None,
        }
    }

    pub fn holding(bytes: &[u8], attributes: Attributes, content_store: &ContentStore) -> Self {
        let content = content_store.remember(bytes);
        let size = bytes.len() as u64;
        Self::new(Shape::File { content, size }, attributes)
    }

    /// What was `found` at `path`. A file is read to its end.
    pub fn read(root: &Root, path: &Path, found: &Found) -> Result<Self, Problem> {
        let shape = match (found.kind, &found.target) {
            (FileType::RegularFile, _) => {
                let read = |file| Content::copy(path, &file, &mut io::sink());
                let read = root.open(path).and_then(read);
                let (content, size) = read.map_err(|error| paths::failure("read", path, &error))?;
                Shape::File { content, size }
            }
            (FileType::Directory, _) => Shape::Folder,
            (_, Some(target)) => Shape::Link {
                target: text::of_path(target),
            },
            (kind, None) => Shape::Special {
                kind: kind.as_raw_mode(),
                device: found.device,
            },
        };
        Ok(Self {
            modified: found.modified,
            ..Self::new(shape, found.attributes.clone())
        })
    }

    /// The same for a small file, whose bytes then stay at hand.
    pub fn remembering(
        root: &Root,
        path: &Path,
        found: &Found,
        content_store: &ContentStore,
    ) -> Result<Self, Problem> {
        let mut bytes = Vec::with_capacity(found.size as usize);
        let read = root
            .open(path)
            .and_then(|file| file.take(found.size).read_to_end(&mut bytes));
        read.map_err(|error| paths::failure("read", path, &error))?;
        Ok(Self {
            modified: found.modified,
            ..Self::holding(&bytes, found.attributes.clone(), content_store)
        })
    }

    pub fn unread(attributes: Attributes) -> Self {
        Self {
            modified: 0,
            ..Self::new(Shape::Unread, attributes)
        }
    }

    /// Has its contents at hand for as long as they are at `path` in `root`.
    pub fn lend(&self, root: &Rc<Root>, path: &Path, content_store: &ContentStore) {
        if let Shape::File { content, size } = &self.shape {
            content_store.lend(
                content.clone(),
                *size,
                Loan::In(root.clone(), path.into(), 0),
            );
        }
    }

    /// Whether it is as `wanted`, hard links aside.
    pub fn is_like(&self, wanted: &Self) -> bool {
        self.shape == wanted.shape && self.attributes.are_like(&wanted.attributes)
    }

    pub fn file_state(&self) -> Option<FileState> {
        let Shape::File { content, size } = self.shape.clone() else {
            return None;
        };
        Some(FileState {
            content,
            size,
            attributes: self.attributes.clone(),
        })
    }

    /// How to make it, with its contents out of the store.
    pub fn to_make<'n>(node: Option<&'n Self>, content_store: &'n ContentStore) -> Make<'n> {
        let Some(node) = node else {
            return Make::Nothing;
        };
        let attributes = &node.attributes;
        match (&node.shape, &node.same_as) {
            (_, Some(first)) => Make::HardLink(text::to_path(first)),
            (Shape::File { content, .. }, _) => {
                let fill = |file: &mut _| content_store.write_out(content, file);
                Make::File(Box::new(fill), attributes, node.modified)
            }
            (Shape::Folder, _) => Make::Folder(attributes),
            (Shape::Link { target }, _) => Make::Link(text::to_path(target), attributes),
            (&Shape::Special { kind, device }, _) => {
                Make::Special(FileType::from_raw_mode(kind), device, attributes)
            }
            (Shape::Unread, _) => Make::Same(attributes),
        }
    }
}

impl View<'_> {
    pub fn root(&self) -> Result<Rc<Root>, Problem> {
        let open = || Root::of_host().map_err(|error| paths::failure("read", "/".as_ref(), &error));
        self.files.root.get((), open)
    }

    /// What is at `path` on the host itself, whatever the steps so far make of it.
    pub fn found(&self, path: &Path) -> Result<Option<Found>, Problem> {
        let found = self.root()?.find(path);
        found.map_err(|error| paths::failure("read", path, &error))
    }

    /// `path` has no link above it.
    pub fn node(&self, path: &Path) -> Result<Option<Node>, Problem> {
        let read = || {
            let Some(found) = self.found(path)? else {
                return Ok(None);
            };
            let root = self.root()?;
            let node = Node::read(&root, path, &found)?;
            node.lend(&root, path, self.content_store);
            Ok(Some(node))
        };
        let node = self.ask(&self.files.nodes, path.into(), read)?;
        let Some(foreseen) = self.files.attributes.prediction(&path.into()) else {
            return Ok(Option::clone(&node));
        };
        let both = Option::clone(&node).zip(foreseen.clone());
        Ok(both.map(|(node, attributes)| Node { attributes, ..node }))
    }

    /// Whether the two paths are hard links to one file.
    pub fn are_one_file(&self, one: &Path, other: &Path) -> bool {
        let inode = |path: &Path| {
            let first = match self.files.nodes.prediction(&path.into()) {
                Some(node) => node.as_ref()?.same_as.as_deref().map(text::to_path),
                None => None,
            };
            let first = first.unwrap_or(path.into());
            match self.files.nodes.prediction(&first) {
                Some(_) => Some(Err(first)),
                None => Some(Ok(self.found(&first).ok()??.inode)),
            }
        };
        inode(one).is_some_and(|its| inode(other) == Some(its))
    }

    /// What is in a folder on the host itself, but for handrail's own drafts.
    pub fn paths_in(&self, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
        let listed = self.root()?.paths_in(folder);
        let mut listed = listed.map_err(|error| paths::failure("read", folder, &error))?;
        listed.retain(|path| !path.file_name().is_some_and(writer::is_draft));
        Ok(listed)
    }

    /// What the steps so far make of each path that they change, sorted by path.
    pub fn foreseen_nodes(&self) -> Vec<(PathBuf, Option<Node>)> {
        let foreseen = self.files.attributes.predictions();
        let mut all = Vec::from_iter(foreseen.map(|(path, attributes)| {
            let node = attributes.clone().map(|attributes| {
                match self.files.nodes.prediction(path).cloned().flatten() {
                    Some(node) => Node { attributes, ..node },
                    None => Node::unread(attributes),
                }
            });
            (path.clone(), node)
        }));
        all.sort_by(|one, other| one.0.cmp(&other.0));
        all
    }

    pub fn predict_node(&mut self, path: &Path, node: Option<Node>) {
        let attributes = node.as_ref().map(|node| node.attributes.clone());
        self.predict_attributes(path, attributes);
        let shape = node.as_ref().map(|node| &node.shape);
        if shape == Some(&Shape::Unread) {
            return;
        }
        let files = &mut self.files;
        let is_folder = shape == Some(&Shape::Folder);
        files.folders.predict(path.into(), is_folder);
        let file_state = node.as_ref().and_then(Node::file_state);
        files.contents.predict(path.into(), file_state);
        files.nodes.predict(path.into(), node);
    }

    /// If the steps so far change `path`: where it would lead, if it would be a link.
    pub(super) fn foreseen_link(&self, path: &Path) -> Option<Option<PathBuf>> {
        Some(match self.files.nodes.prediction(&path.into())? {
            Some(Node {
                shape: Shape::Link { target },
                ..
            }) => Some(text::to_path(target)),
            _ => None,
        })
    }
}

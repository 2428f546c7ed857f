//! Changes any number of files, folders and links at once, having backed them up.

mod assess;
mod words;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, not_verified};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::batch::Make;
use crate::core::store::{Content, ContentStore, Pack, Packed};
use crate::core::view::{Node, Resource, Shape, View};

/// A step that takes a part of the file tree from one state to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FilesStep {
    /// Sorted by path.
    changes: Rc<[Change]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    appends: Vec<Append>,
    /// The pack that has the new contents. Without one they are at hand, as a twin's are.
    source: Option<Content>,
    /// The pack that the old contents go to.
    backup: Option<Content>,
    /// An undo leaves alone a log that has grown since.
    is_undo: bool,
}

/// One path, before and after. `None` for nothing there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "text::any_path")]
    pub path: PathBuf,
    pub from: Option<Node>,
    pub to: Option<Node>,
    /// Whether it has to stay the same file, and so can't be replaced atomically.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_place: bool,
}

/// Lines for the end of a log. No undo takes them back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Append {
    #[serde(with = "text::any_path")]
    pub path: PathBuf,
    pub content: Content,
}

pub fn is_log(path: &Path) -> bool {
    path.starts_with("/var/log") || path.extension().is_some_and(|end| end == "log")
}

impl FilesStep {
    /// `changes` are sorted by path, and their new contents are at hand.
    pub fn new(changes: Vec<Change>, appends: Vec<Append>) -> Self {
        Self {
            appends,
            ..Self::default()
        }
        .with(changes)
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.appends.is_empty()
    }

    fn with(&self, changes: Vec<Change>) -> Self {
        let mut step = Self {
            changes: changes.into(),
            ..self.clone()
        };
        step.backup = step.old_contents().name();
        step
    }

    fn pack(&self, side: fn(&Change) -> &Option<Node>) -> Pack<'_> {
        let files = self.changes.iter().filter_map(|change| match side(change) {
            Some(Node {
                shape: Shape::File { content, size },
                attributes,
                ..
            }) => Some(Packed {
                path: &change.path,
                content,
                size: *size,
                attributes,
            }),
            _ => None,
        });
        Pack(files.collect())
    }

    fn old_contents(&self) -> Pack<'_> {
        self.pack(|change| &change.from)
    }
}

impl Kind for FilesStep {
    fn resources(&self) -> Vec<Resource> {
        let paths = self.changes.iter().map(|change| change.path.clone());
        paths.map(Resource::File).collect()
    }

    fn describe(&self, view: &View) -> Description {
        words::describe(self, view.content_store)
    }

    fn inverse(&self) -> Vec<Step> {
        let back = self.changes.iter().map(|change| Change {
            path: change.path.clone(),
            from: change.to.clone(),
            to: change.from.clone(),
            in_place: change.in_place,
        });
        let undo = Self {
            source: self.backup.clone(),
            is_undo: true,
            ..Self::default()
        };
        vec![Step::Files(undo.with(back.collect()))]
    }

    fn assess(&self, view: &View) -> Assessment {
        self.try_assess(view).unwrap_or_else(Assessment::of_unread)
    }

    fn predict(&self, view: &mut View) {
        for change in self.changes.iter() {
            view.predict_node(&change.path, change.to.clone());
        }
    }

    fn back_up(&self, view: &View) -> Result<(), Problem> {
        for change in self.changes.iter().filter(|change| change.from.is_some()) {
            // If it isn't so yet, a step before this one will make it so.
            if !change.holds(&change.from, &change.to, view)? {
                return Ok(());
            }
        }
        view.content_store.save_pack(&self.old_contents())
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let content_store = view.content_store;
        let edits = self.changes.iter().map(|change| {
            let is_there = change.from.iter().any(|from| from.file_state().is_some());
            let make = match Node::to_make(change.to.as_ref(), content_store) {
                Make::File(fill, attributes, time) if change.in_place && is_there => {
                    Make::Rewritten(fill, attributes, time)
                }
                make => make,
            };
            (change.path.as_path(), make)
        });
        let root = view.root()?;
        root.edit(&Vec::from_iter(edits), true)?;
        self.appends
            .iter()
            .try_for_each(|Append { path, content }| {
                root.append(path, Box::new(|log| content_store.write_out(content, log)))
            })
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        for change in self.changes.iter() {
            // A daemon that was restarted with it has something to say at once.
            let may_have_grown = is_log(&change.path) && after.exists(&change.path);
            if !change.holds(&change.to, &change.from, after)? && !may_have_grown {
                return Err(not_verified(text::shown_path(&change.path)));
            }
        }
        Ok(Step::Files(self.clone()))
    }

    fn observed(&self, _: &View, after: &View) -> Result<Option<Step>, Problem> {
        for change in self.changes.iter() {
            if !change.holds(&change.from, &change.to, after)? {
                return Ok(Some(Step::Files(self.clone())));
            }
        }
        Ok(None)
    }

    fn diff(&self, content_store: &ContentStore) -> Option<String> {
        Some(words::diff(&self.changes, ["now", "new"], content_store))
    }

    fn outlives_reboot(&self) -> bool {
        true
    }

    fn can_be_half_done(&self) -> bool {
        true
    }
}

//! Changes any number of files, folders and links at once, having backed them up.

mod assess;
mod merge;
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

const LARGEST_SETTINGS: u64 = 1 << 20;

/// A step that takes a part of the file tree from one state to another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FilesStep {
    /// Sorted by path.
    changes: Rc<[Change]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    appends: Vec<Append>,
    /// The packs that have the new contents. Without any they are at hand, as a twin's are.
    sources: Vec<Content>,
    /// The pack that the old contents go to.
    backup: Option<Content>,
    /// The pack that new settings are copied to, for showing and merging later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    outcome: Option<Content>,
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

/// Whether programs keep changing it by themselves, so that nobody means it to stay as it is.
pub fn is_state(path: &Path) -> bool {
    let folders = "/var/lib /var/cache /var/tmp /var/backups /run /tmp /etc/ld.so.cache";
    is_log(path)
        || words::is_a_spare(path)
        || folders.split(' ').any(|folder| path.starts_with(folder))
}

impl Change {
    /// The change that makes `path` so. A file that has other names stays the same file.
    pub fn in_view(path: PathBuf, to: Option<Node>, view: &View) -> Result<Self, Problem> {
        let is_linked = view
            .found(&path)?
            .is_some_and(|it| it.kind.is_file() && it.names > 1);
        Ok(Self {
            from: view.node(&path)?,
            to,
            in_place: is_linked,
            path,
        })
    }

    /// Cuts it down to the attributes if only those differ. Says whether anything does.
    pub fn trim(&mut self) -> bool {
        let (Some(from), Some(to)) = (&mut self.from, &mut self.to) else {
            return self.from.is_some() || self.to.is_some();
        };
        if (&from.shape, &from.same_as) != (&to.shape, &to.same_as) {
            return true;
        }
        if matches!(to.shape, Shape::File { .. } | Shape::Folder | Shape::Unread) {
            *from = Node::unread(from.attributes.clone());
            *to = Node::unread(to.attributes.clone());
        }
        from.attributes != to.attributes
    }
}

impl FilesStep {
    /// The step back to an earlier state, whose contents are in the packs `sources`.
    pub fn restoring(changes: Vec<Change>, sources: Vec<Content>) -> Self {
        Self {
            sources,
            is_undo: true,
            ..Self::default()
        }
        .with(changes)
    }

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
        step.outcome = step.new_settings().name();
        step
    }

    fn new_settings(&self) -> Pack<'_> {
        self.pack(|change| {
            let path = &change.path;
            let is_small = change
                .to
                .iter()
                .filter_map(Node::file_state)
                .all(|it| it.size <= LARGEST_SETTINGS);
            let is_a_setting =
                path.starts_with("/etc") || change.from.is_some() && !path.starts_with("/usr");
            if is_small && is_a_setting && !is_state(path) && self.sources.is_empty() {
                &change.to
            } else {
                &None
            }
        })
    }

    /// For a step that something else has already done, from old contents that are at hand.
    pub fn save_old_contents(&self, content_store: &ContentStore) -> Result<(), Problem> {
        content_store.save_pack(&self.old_contents())
    }

    fn pack(&self, side: impl Fn(&Change) -> &Option<Node>) -> Pack<'_> {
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
            sources: Vec::from_iter(self.backup.clone()),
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
        self.save_old_contents(view.content_store)?;
        view.content_store.save_pack(&self.new_settings())
    }

    fn recall(&self, content_store: &ContentStore) {
        for pack in self.sources.iter().chain(&self.backup).chain(&self.outcome) {
            content_store.open_pack(pack);
        }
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

//! Which of a step's changes are still to make, in one state of the host.

use std::collections::HashSet;
use std::path::Path;

use super::{Change, FilesStep, is_log, words};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::step::{Assessment, Step};
use crate::core::view::{Node, Shape, View};

fn is_folder(node: &Option<Node>) -> bool {
    node.as_ref()
        .is_some_and(|node| node.shape == Shape::Folder)
}

impl Change {
    /// What `view` has at the path, read as far as this change cares.
    fn present(&self, view: &View) -> Result<Option<Node>, Problem> {
        match &self.to {
            Some(to) if to.shape == Shape::Unread => {
                Ok(view.attributes(&self.path)?.map(Node::unread))
            }
            _ => view.node(&self.path),
        }
    }

    /// Whether `view` has the one `side` of the change, and not the `other`.
    pub(super) fn holds(
        &self,
        side: &Option<Node>,
        other: &Option<Node>,
        view: &View,
    ) -> Result<bool, Problem> {
        let (present, wanted) = match (self.present(view)?, side) {
            (Some(present), Some(wanted)) => (present, wanted),
            (present, wanted) => return Ok(present.is_none() && wanted.is_none()),
        };
        let is_linked_to = |first: &String| view.are_one_file(&self.path, &text::to_path(first));
        let is_linked_rightly = match (&wanted.same_as, other) {
            (Some(first), _) => is_linked_to(first),
            // Only the link tells the two sides apart.
            (None, Some(other)) if other.is_like(wanted) => !other.same_as.iter().any(is_linked_to),
            (None, _) => true,
        };
        Ok(present.is_like(wanted) && is_linked_rightly)
    }
}

impl FilesStep {
    pub(super) fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let mut needed = Vec::new();
        let mut drifted = Vec::new();
        let mut going = HashSet::<&Path>::new();
        // From the bottom up, since a folder goes only if all in it does.
        for change in self.changes.iter().rev() {
            if change.holds(&change.to, &change.from, view)? {
                continue;
            }
            let present = change.present(view)?;
            let is_as_expected = change.holds(&change.from, &change.to, view)?;
            let stays = |path: &Path| !going.contains(path) && view.has_node(path);
            let is_in_use = is_folder(&present)
                && !is_folder(&change.to)
                && view.paths_in(&change.path)?.iter().any(|path| stays(path));
            let is_a_file = present.iter().any(|node| node.file_state().is_some());
            let is_grown_log = self.is_undo && !is_as_expected && is_a_file && is_log(&change.path);
            let is_lost = present.is_none() && change.to.iter().any(|to| to.shape == Shape::Unread);
            if self.is_undo && (is_grown_log || is_lost || is_in_use && change.to.is_none()) {
                continue;
            }
            if is_in_use || is_lost {
                return Ok(conflict(&change.path, "has changed"));
            }
            going.extend(change.to.is_none().then_some(change.path.as_path()));
            let mut change = change.clone();
            if !is_as_expected {
                drifted.push(Change {
                    to: present.clone(),
                    ..change.clone()
                });
                change.from = present;
            }
            needed.push(change);
        }
        needed.reverse();
        drifted.reverse();
        if let Some(folder) = missing_folder(&needed, view) {
            return Ok(conflict(folder, "is gone"));
        }
        let step = self.with(needed);
        if step.is_empty() {
            return Ok(Assessment::InEffect(
                "the files are already as they should be".into(),
            ));
        }
        if let Some(source) = &self.source {
            view.content_store.open_pack(source, &step.new_contents())?;
        }
        if drifted.is_empty() {
            return Ok(Assessment::Needed(Step::Files(step)));
        }
        let paths = words::paths(drifted.iter().map(|change| change.path.as_path()));
        let verb = if drifted.len() > 1 { "have" } else { "has" };
        let how = words::diff(&drifted, view.content_store);
        Ok(Assessment::Drifted(
            Step::Files(step),
            format!("{paths} {verb} changed\n{how}"),
        ))
    }
}

/// A folder that something is to go in, and that is neither there nor to be made.
fn missing_folder<'c>(changes: &'c [Change], view: &View) -> Option<&'c Path> {
    let made = changes.iter().filter(|change| is_folder(&change.to));
    let made: HashSet<_> = made.map(|change| change.path.as_path()).collect();
    let coming = changes.iter().filter(|change| change.to.is_some());
    let mut folders = coming.filter_map(|change| change.path.parent());
    folders.find(|folder| !made.contains(folder) && !view.has_folder(folder))
}

fn conflict(path: &Path, how: &str) -> Assessment {
    let message = format!("{} {how}", text::shown_path(path));
    Assessment::Conflict(Problem::failed(ErrorCode::Drift, message).hint("run the command again"))
}

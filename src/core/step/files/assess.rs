//! Which of a step's changes are still to make, in one state of the host.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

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

/// How one change stands.
enum Standing {
    /// It is made, or is better left.
    Over,
    Expected,
    /// It can be made over this, which is someone else's.
    Drifted(Option<Node>),
    /// A folder that is in use stands in its place, or its own folder is gone.
    Stuck,
}

impl FilesStep {
    /// `going` has what the step removes further down.
    fn standing(
        &self,
        change: &Change,
        going: &HashSet<&Path>,
        view: &View,
    ) -> Result<Standing, Problem> {
        if change.holds(&change.to, &change.from, view)? {
            return Ok(Standing::Over);
        }
        let present = change.present(view)?;
        let is_as_expected = change.holds(&change.from, &change.to, view)?;
        let stays = |path: &PathBuf| !going.contains(path.as_path()) && view.has_node(path);
        let is_in_use = is_folder(&present)
            && !is_folder(&change.to)
            && view.paths_in(&change.path)?.iter().any(stays);
        let is_a_file = present.iter().any(|node| node.file_state().is_some());
        let is_grown_log = !is_as_expected && is_a_file && is_log(&change.path);
        let is_lost = present.is_none() && change.to.iter().any(|to| to.shape == Shape::Unread);
        Ok(
            if self.is_undo && (is_grown_log || is_lost || is_in_use && change.to.is_none()) {
                Standing::Over
            } else if is_in_use || is_lost {
                Standing::Stuck
            } else if is_as_expected {
                Standing::Expected
            } else {
                Standing::Drifted(present)
            },
        )
    }

    pub(super) fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let mut needed = Vec::new();
        let mut drifted = Vec::new();
        let mut stuck = Vec::new();
        let mut going = HashSet::new();
        // From the bottom up, since a folder goes only if all in it does.
        for change in self.changes.iter().rev() {
            let from = match self.standing(change, &going, view)? {
                Standing::Over => continue,
                Standing::Stuck => {
                    stuck.push(change.path.clone());
                    continue;
                }
                Standing::Expected => change.from.clone(),
                Standing::Drifted(present) => {
                    drifted.push(Change {
                        to: present.clone(),
                        ..change.clone()
                    });
                    present
                }
            };
            going.extend(change.to.is_none().then_some(change.path.as_path()));
            needed.push(Change {
                from,
                ..change.clone()
            });
        }
        needed.reverse();
        drifted.reverse();
        stuck.extend(take_homeless(&mut needed, view));
        let step = self.with(needed);
        let of_stuck = format!(
            "there is no place for {} any more",
            words::paths(stuck.iter().map(PathBuf::as_path))
        );
        // An undo does what it can, since it may be a timer's.
        if !stuck.is_empty() && (!self.is_undo || step.is_empty()) {
            return Ok(Assessment::Conflict(Problem::failed(
                ErrorCode::Drift,
                of_stuck,
            )));
        }
        if step.is_empty() {
            let already = "the files are already as they should be";
            return Ok(Assessment::InEffect(already.into()));
        }
        if !self.sources.is_empty() {
            let mut wanted = step.pack(|change| &change.to);
            wanted
                .0
                .retain(|file| !view.content_store.is_stored(file.content));
            view.content_store.open_packs(&self.sources, &wanted)?;
        }
        let paths = words::paths(drifted.iter().map(|change| change.path.as_path()));
        let verb = if drifted.len() > 1 { "have" } else { "has" };
        let how = [
            (!stuck.is_empty()).then_some(of_stuck),
            (!drifted.is_empty()).then(|| {
                format!(
                    "{paths} {verb} changed\n{}",
                    words::diff(&drifted, ["expected", "now"], view.content_store)
                )
            }),
        ];
        let how = Vec::from_iter(how.into_iter().flatten()).join("; ");
        Ok(if how.is_empty() {
            Assessment::Needed(Step::Files(step))
        } else {
            Assessment::Drifted(Step::Files(step), how)
        })
    }
}

/// Takes out what is to go in a folder that is neither there nor to be made, and gives its paths.
fn take_homeless(changes: &mut Vec<Change>, view: &View) -> Vec<PathBuf> {
    let mut made = HashSet::new();
    let is_homeless = |change: &mut Change| {
        let folder = change.path.parent().unwrap_or(&change.path);
        let has_a_home = change.to.is_none() || made.contains(folder) || view.has_folder(folder);
        made.extend((has_a_home && is_folder(&change.to)).then(|| change.path.clone()));
        !has_a_home
    };
    changes
        .extract_if(.., is_homeless)
        .map(|change| change.path)
        .collect()
}

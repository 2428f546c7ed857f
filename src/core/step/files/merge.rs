//! Undoes one change to files, and keeps what has been done to them since.

use super::{Change, FilesStep, is_state, words};
use crate::core::model::merge::{Merged, Versions};
use crate::core::step::Step;
use crate::core::step::file::merged_state;
use crate::core::view::{Node, Shape, View};

impl FilesStep {
    /// The same change, made to the files as `view` has them. `None` if any can't be merged, or its
    /// contents have not been recalled.
    pub fn merged(&self, view: &View) -> Option<Merged<Step>> {
        let mut changes = Vec::new();
        let mut is_clean = true;
        for change in self.changes.iter() {
            let holds = |side, other| change.holds(side, other, view) == Ok(true);
            if holds(&change.from, &change.to)
                || holds(&change.to, &change.from)
                || super::is_log(&change.path)
            {
                changes.push(change.clone());
            // The later change has made its own spare.
            } else if !words::is_a_spare(&change.path) {
                let merged = change.merged(view).filter(|_| !is_state(&change.path))?;
                is_clean &= merged.is_clean;
                changes.push(merged.result);
            }
        }
        let result = Step::Files(self.with(changes));
        Some(Merged { result, is_clean })
    }
}

impl Change {
    fn merged(&self, view: &View) -> Option<Merged<Self>> {
        let present = view.node(&self.path).ok()??;
        let base = self.from.as_ref()?;
        let wanted = self
            .to
            .as_ref()
            .map_or(Some(None), |to| to.file_state().map(Some))?;
        let states = Versions {
            base: base.file_state(),
            wanted,
            now: present.file_state(),
        };
        let Merged { result, is_clean } = merged_state(states, view.content_store)?;
        let to = result.map(|it| {
            Node::new(
                Shape::File {
                    content: it.content,
                    size: it.size,
                },
                it.attributes,
            )
        });
        let result = Self {
            from: Some(present),
            to,
            ..self.clone()
        };
        Some(Merged { result, is_clean })
    }
}

//! Stands for whatever is done to the host after a checkpoint, until that is known.

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step};
use crate::core::base::problem::Problem;
use crate::core::store::Checkpoint;
use crate::core::view::{Resource, View};

/// A step that only records a checkpoint.
///
/// A plan that undoes it has the difference to that checkpoint in the place of its inverse.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckpointStep {
    pub checkpoint: Checkpoint,
    /// What is run on the host once it is recorded, as that may be shown.
    pub command: Option<String>,
    pub is_undo: bool,
}

impl Step {
    pub fn as_checkpoint(&self) -> Option<&CheckpointStep> {
        if let Self::Checkpoint(step) = self {
            Some(step)
        } else {
            None
        }
    }
}

impl Kind for CheckpointStep {
    fn resources(&self) -> Vec<Resource> {
        Vec::new()
    }

    fn describe(&self, _: &View) -> Description {
        let name = &self.checkpoint.name;
        let (summary, command) = match (&self.command, self.is_undo) {
            (Some(command), false) => (format!("run {command}"), command.clone()),
            (Some(_), true) => (
                "take back what the command changed".into(),
                "# by handrail itself: take back what the command changed".into(),
            ),
            (None, false) => (
                format!("record the checkpoint {name}"),
                format!("sudo handrail checkpoint create {name}"),
            ),
            (None, true) => (
                format!("go back to the checkpoint {name}"),
                format!("sudo handrail checkpoint restore {name}"),
            ),
        };
        Description {
            summary,
            command,
            target: self.checkpoint.targets.join(", "),
            before: None,
            after: None,
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![Step::Checkpoint(Self {
            is_undo: !self.is_undo,
            ..self.clone()
        })]
    }

    fn assess(&self, _: &View) -> Assessment {
        if self.is_undo {
            Assessment::InEffect("recording a checkpoint changes nothing".into())
        } else {
            Assessment::Needed(Step::Checkpoint(self.clone()))
        }
    }

    fn predict(&self, _: &mut View) {}

    fn apply(&self, view: &View) -> Result<(), Problem> {
        view.content_store.checkpoints().add(&self.checkpoint)
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        after
            .content_store
            .checkpoints()
            .find(&self.checkpoint.name)?;
        Ok(Step::Checkpoint(self.clone()))
    }

    fn observed(&self, _: &View, _: &View) -> Result<Option<Step>, Problem> {
        Ok(None)
    }

    fn outlives_reboot(&self) -> bool {
        self.checkpoint.files > 0
    }
}

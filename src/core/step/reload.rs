//! Writes a daemon's files, then has it read them. One step, since its undo has the same order.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::reloader::Reloader;
use super::{Assessment, Description, Kind, Step, several};
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::store::ContentStore;
use crate::core::view::{Resource, View};

/// A step that writes a daemon's files and then reloads it, so that the change takes effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReloadStep {
    /// No two are about the same file. With none, there is always the reload to do.
    pub files: Vec<Step>,
    #[serde(rename = "reader")]
    pub reloader: Reloader,
}

impl Step {
    /// This step, and then `reloader`'s work.
    pub fn followed_by(self, reloader: Reloader) -> Self {
        Self::Reload(ReloadStep {
            files: vec![self],
            reloader,
        })
    }
}

impl ReloadStep {
    pub fn with(&self, files: Vec<Step>) -> Step {
        Step::Reload(Self {
            files,
            reloader: self.reloader.clone(),
        })
    }
}

impl Kind for ReloadStep {
    fn resources(&self) -> Vec<Resource> {
        let restarted = if let Reloader::Service { unit, .. }
        | Reloader::Unit { unit, .. }
        | Reloader::Script { name: unit, .. } = &self.reloader
        {
            Some(Resource::Service(unit.clone()))
        } else {
            None
        };
        several::resources(&self.files)
            .into_iter()
            .chain(restarted)
            .collect()
    }

    fn describe(&self, view: &View) -> Description {
        let files: Vec<_> = self.files.iter().map(|file| file.describe(view)).collect();
        let removes = self
            .files
            .iter()
            .all(|file| matches!(file, Step::File(file) if file.removes()));
        let summary = text::list(
            files
                .iter()
                .map(|file| file.summary.clone())
                .chain([self.reloader.summary(removes)]),
        );
        let described = several::described(
            &files,
            summary,
            files
                .iter()
                .map(|file| file.command.clone())
                .chain([self.reloader.command(removes)]),
        );
        let is_bare = described.target.is_empty();
        Description {
            target: if is_bare {
                described.summary.clone()
            } else {
                described.target.clone()
            },
            ..described
        }
    }

    fn inverse(&self) -> Vec<Step> {
        let files = several::inverse(&self.files);
        vec![Step::Reload(Self {
            files,
            reloader: self.reloader.for_undo(),
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        let mut files = Vec::new();
        let mut drift = Vec::new();
        for file in &self.files {
            match file.assess(view) {
                Assessment::Needed(file) => files.push(file),
                Assessment::Drifted(file, how) => {
                    files.push(file);
                    drift.push(how);
                }
                Assessment::InEffect(_) => {}
                stuck => return stuck,
            }
        }
        match (files.is_empty() && !self.files.is_empty(), drift.is_empty()) {
            (true, _) => Assessment::InEffect(format!(
                "{} is already as it should be",
                self.describe(view).target
            )),
            (false, true) => Assessment::Needed(self.with(files)),
            (false, false) => Assessment::Drifted(self.with(files), drift.join("\n")),
        }
    }

    fn predict(&self, view: &mut View) {
        self.files.iter().for_each(|file| file.predict(view));
        if matches!(self.reloader, Reloader::Sshd(_)) {
            view.predict_sshd_reload();
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        self.files.iter().try_for_each(|file| file.apply(view))?;
        self.reloader.reload(&view.host)
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        Ok(Step::Reload(Self {
            files: several::verify(&self.files, before, after)?,
            reloader: self.reloader.verified(),
        }))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        Ok(several::observed(&self.files, before, after)?.map(|files| self.with(files)))
    }

    fn diff(&self, content_store: &ContentStore) -> Option<String> {
        several::diff(&self.files, content_store)
    }

    fn back_up(&self, view: &View) -> Result<(), Problem> {
        self.files.iter().try_for_each(|file| file.back_up(view))
    }

    fn backups(&self) -> Vec<PathBuf> {
        several::backups(&self.files)
    }

    fn outlives_reboot(&self) -> bool {
        true
    }

    fn can_be_half_done(&self) -> bool {
        self.files.iter().any(|file| file.can_be_half_done())
    }
}

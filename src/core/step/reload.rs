//! Writes a daemon's files, then has it read them. One step, since its undo has the same order.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Description, Fit, Kind, Step, Thing, View};
use crate::core::host::sshd::Server;
use crate::core::problem::Problem;
use crate::core::store::Stash;
use crate::core::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReloadStep {
    /// No two are about the same file.
    pub files: Vec<Step>,
    pub reader: Reader,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    Sshd(Server),
}

impl ReloadStep {
    fn with(&self, files: Vec<Step>) -> Step {
        Step::Reload(Self {
            files,
            reader: self.reader.clone(),
        })
    }
}

impl Kind for ReloadStep {
    fn things(&self) -> Vec<Thing> {
        self.files.iter().flat_map(|file| file.things()).collect()
    }

    fn describe(&self, view: &View) -> Description {
        let Reader::Sshd(server) = &self.reader;
        let files: Vec<_> = self.files.iter().map(|file| file.describe(view)).collect();
        let all = |part| Description::joined(&files, part);
        Description {
            summary: text::list(
                files
                    .iter()
                    .map(|file| file.summary.as_str())
                    .chain(["reload sshd"]),
            ),
            command: files
                .iter()
                .map(|file| file.command.clone())
                .chain([server.reload_command()])
                .collect::<Vec<_>>()
                .join(" && "),
            target: all(|file| Some(&file.target)).unwrap_or_default(),
            before: all(|file| file.before.as_deref()),
            after: all(|file| file.after.as_deref()),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![
            self.with(
                self.files
                    .iter()
                    .rev()
                    .flat_map(|file| file.inverse())
                    .collect(),
            ),
        ]
    }

    fn fit(&self, view: &View) -> Fit {
        let (mut files, mut drift) = (Vec::new(), Vec::new());
        for file in &self.files {
            match file.fit(view) {
                Fit::Needed(file) => files.push(file),
                Fit::Drifted(file, how) => {
                    files.push(file);
                    drift.push(how);
                }
                Fit::InEffect(_) => {}
                stuck => return stuck,
            }
        }
        match (files.is_empty(), drift.is_empty()) {
            (true, _) => Fit::InEffect(format!(
                "{} is already as it should be",
                self.describe(view).target
            )),
            (false, true) => Fit::Needed(self.with(files)),
            (false, false) => Fit::Drifted(self.with(files), drift.join("\n")),
        }
    }

    fn predict(&self, view: &mut View) {
        self.files.iter().for_each(|file| file.predict(view));
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let Reader::Sshd(server) = &self.reader;
        self.files.iter().try_for_each(|file| file.apply(view))?;
        server.reload(&view.host)
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        Ok(self.with(
            self.files
                .iter()
                .map(|file| file.verify(before, after))
                .collect::<Result<_, _>>()?,
        ))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let files = self
            .files
            .iter()
            .filter_map(|file| file.observed(before, after).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        Ok((!files.is_empty()).then(|| self.with(files)))
    }

    fn diff(&self, stash: &Stash) -> Option<String> {
        Some(
            self.files
                .iter()
                .filter_map(|file| file.diff(stash))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    fn back_up(&self, view: &View) -> Result<(), Problem> {
        self.files.iter().try_for_each(|file| file.back_up(view))
    }

    fn backups(&self) -> Vec<PathBuf> {
        self.files.iter().flat_map(|file| file.backups()).collect()
    }

    fn outlives_reboot(&self) -> bool {
        true
    }

    fn can_be_half_done(&self) -> bool {
        self.files.iter().any(|file| file.can_be_half_done())
    }
}

//! Makes a folder, or removes an empty one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, not_verified};
use crate::core::base::problem::Problem;
use crate::core::base::{shell, text};
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::fs::{paths, writer};
use crate::core::view::{Node, Resource, Shape, View};

/// A step that makes a folder with a given mode and owner, or removes it if it is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderStep {
    /// With no link in it.
    #[serde(with = "text::any_path")]
    path: PathBuf,
    attributes: Attributes,
    makes: bool,
}

impl FolderStep {
    /// The steps that make the folders which `file` lacks. `known` are their attributes, nearest
    /// first.
    pub fn above(file: &Path, known: &[Attributes], view: &View) -> Vec<Step> {
        let missing = file
            .ancestors()
            .skip(1)
            .take_while(|folder| !view.has_folder(folder));
        let steps = missing.enumerate().map(|(height, path)| {
            let attributes = known
                .get(height)
                .cloned()
                .unwrap_or_else(|| Attributes::for_new_file(0o755));
            Step::Folder(Self {
                path: path.into(),
                attributes,
                makes: true,
            })
        });
        steps.collect::<Vec<_>>().into_iter().rev().collect()
    }

    fn shown(&self) -> String {
        text::shown_path(&self.path)
    }
}

impl Kind for FolderStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::File(self.path.clone())]
    }

    fn describe(&self, _: &View) -> Description {
        let path = shell::quote(&text::of_path(&self.path));
        let Attributes { mode, uid, gid, .. } = &self.attributes;
        let state = |exists: bool| exists.then(|| format!("folder, {}", self.attributes));
        let (verb, command) = if self.makes {
            (
                "make",
                format!("sudo install -d -m {mode:o} -o {uid} -g {gid} {path}"),
            )
        } else {
            ("remove", format!("sudo rmdir {path}"))
        };
        Description {
            summary: format!("{verb} the folder {}", self.shown()),
            command,
            target: self.shown(),
            before: state(!self.makes),
            after: state(self.makes),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        vec![Step::Folder(Self {
            makes: !self.makes,
            ..self.clone()
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        let shown = self.shown();
        match (self.makes, view.has_folder(&self.path)) {
            (true, true) => Assessment::InEffect(format!("{shown} is already there")),
            (false, false) => Assessment::InEffect(format!("{shown} is already gone")),
            (false, true) if !view.is_empty(&self.path) => {
                Assessment::InEffect(format!("{shown} stays, since it holds other files"))
            }
            (true, false)
                if !self
                    .path
                    .parent()
                    .is_some_and(|parent| view.has_folder(parent)) =>
            {
                Assessment::Gone(Problem::invalid(format!("there is no folder for {shown}")))
            }
            _ => Assessment::Needed(Step::Folder(self.clone())),
        }
    }

    fn predict(&self, view: &mut View) {
        let folder = || Node::new(Shape::Folder, self.attributes.clone());
        view.predict_node(&self.path, self.makes.then(folder));
    }

    fn apply(&self, _: &View) -> Result<(), Problem> {
        let (verb, done) = if self.makes {
            ("make", writer::make_folder(&self.path, &self.attributes))
        } else {
            ("remove", writer::remove_folder(&self.path))
        };
        done.map_err(|error| paths::failure(verb, &self.path, &error))
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        let holds = if self.makes {
            let found = after.attributes(&self.path)?;
            found.is_some_and(|found| found.fulfil(&self.attributes))
        } else {
            !after.has_folder(&self.path)
        };
        holds
            .then(|| Step::Folder(self.clone()))
            .ok_or_else(|| not_verified(self.shown()))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        Ok(
            (before.has_folder(&self.path) != after.has_folder(&self.path))
                .then(|| Step::Folder(self.clone())),
        )
    }

    fn outlives_reboot(&self) -> bool {
        true
    }
}

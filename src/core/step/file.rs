//! Writes or removes one file.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Description, Fit, Kind, Step, Thing, View, not_verified};
use crate::core::host::writer::{self, Attributes};
use crate::core::problem::Problem;
use crate::core::store::{Content, Stash};
use crate::core::{shell, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStep {
    /// With no link in it.
    path: PathBuf,
    /// `None` for no file.
    from: Option<Version>,
    to: Option<Version>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Version {
    content: Content,
    #[serde(flatten)]
    attributes: Attributes,
}

/// What a file holds.
#[derive(Clone, PartialEq)]
pub struct Held {
    pub bytes: Arc<[u8]>,
    attributes: Attributes,
}

impl Held {
    pub(super) fn read(path: &Path) -> Result<Option<Self>, Problem> {
        let read = |mut file: std::fs::File| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            Ok(Self {
                bytes: bytes.into(),
                attributes: Attributes::of(&file)?,
            })
        };
        writer::open(path)
            .and_then(|file| file.map(read).transpose())
            .map_err(|error| failure("read", path, &error))
    }

    fn stashed(&self, stash: &Stash) -> Version {
        Version {
            content: stash.put(&self.bytes),
            attributes: self.attributes.clone(),
        }
    }
}

impl Version {
    fn held(&self, stash: &Stash) -> Result<Held, Problem> {
        Ok(Held {
            bytes: stash.get(&self.content)?,
            attributes: self.attributes.clone(),
        })
    }

    fn summary(&self) -> String {
        let Attributes { mode, uid, gid, .. } = self.attributes;
        format!(
            "sha256 {}, mode {mode:o}, owner {uid}:{gid}",
            self.content.short()
        )
    }
}

fn failure(verb: &str, path: &Path, error: &io::Error) -> Problem {
    let message = format!("can't {verb} {}: {error}", path.display());
    match error.kind() {
        io::ErrorKind::PermissionDenied => {
            Problem::failed("missing_rights", message).hint("run the same command with sudo")
        }
        io::ErrorKind::Other | io::ErrorKind::IsADirectory | io::ErrorKind::NotADirectory => {
            Problem::invalid(message).hint("name an ordinary file")
        }
        _ => Problem::failed("failed", message),
    }
}

impl FileStep {
    /// The step that puts `bytes` in a file. One that exists keeps its attributes.
    pub fn writing(
        path: &Path,
        bytes: &[u8],
        mode_if_new: u32,
        view: &View,
    ) -> Result<Self, Problem> {
        let path = writer::resolve(path).map_err(|error| failure("write", path, &error))?;
        if path.to_str().is_none() || !path.parent().is_some_and(Path::is_dir) {
            return Err(
                Problem::invalid(format!("there is no folder for {}", path.display()))
                    .hint("check the path, or make the folder first"),
            );
        }
        let present = Option::clone(&*view.file(&path)?);
        let attributes = present.as_ref().map_or_else(
            || Attributes::for_new_file(mode_if_new),
            |held| held.attributes.clone(),
        );
        Ok(Self::between(
            &path,
            present.as_ref(),
            Some(&Held {
                bytes: bytes.into(),
                attributes,
            }),
            view.stash,
        ))
    }

    pub fn is_new_file(&self) -> bool {
        self.from.is_none()
    }

    fn between(path: &Path, from: Option<&Held>, to: Option<&Held>, stash: &Stash) -> Self {
        Self {
            path: path.into(),
            from: from.map(|held| held.stashed(stash)),
            to: to.map(|held| held.stashed(stash)),
        }
    }

    fn try_fit(&self, view: &View) -> Result<Fit, Problem> {
        let wanted = self
            .to
            .as_ref()
            .map(|version| version.held(view.stash))
            .transpose()?;
        let present = view.file(&self.path)?;
        if *present == wanted {
            return Ok(Fit::InEffect(format!(
                "{} is already as it should be",
                self.path.display()
            )));
        }
        let step = Self::between(
            &self.path,
            Option::as_ref(&present),
            wanted.as_ref(),
            view.stash,
        );
        if step.from == self.from {
            return Ok(Fit::Needed(Step::File(step)));
        }
        let changes = self
            .changes(
                self.from.as_ref(),
                step.from.as_ref(),
                "as handrail left it",
                "now",
                view.stash,
            )
            .unwrap_or_default();
        Ok(Fit::Drifted(
            Step::File(step),
            format!("{} has changed\n{changes}", self.path.display()),
        ))
    }

    fn changes(
        &self,
        old: Option<&Version>,
        new: Option<&Version>,
        old_name: &str,
        new_name: &str,
        stash: &Stash,
    ) -> Option<String> {
        let text = |version: Option<&Version>| {
            version.map_or(Some(String::new()), |version| {
                stash.text(&version.content).ok()
            })
        };
        let label = |name: &str| format!("{} ({name})", self.path.display());
        Some(text::diff(
            &text(old)?,
            &text(new)?,
            &label(old_name),
            &label(new_name),
        ))
    }
}

impl Kind for FileStep {
    fn things(&self) -> Vec<Thing> {
        vec![Thing::File(self.path.clone())]
    }

    fn describe(&self, view: &View) -> Description {
        let path = self.path.to_string_lossy();
        let (verb, command) = match &self.to {
            None => ("remove", shell::join(["rm", &path])),
            Some(Version {
                content,
                attributes: Attributes { mode, uid, gid, .. },
            }) => {
                let source = view.stash.path(content);
                (
                    "write",
                    format!(
                        "install -m {mode:o} -o {uid} -g {gid} {}",
                        shell::join([&source.to_string_lossy(), &path])
                    ),
                )
            }
        };
        Description {
            summary: format!("{verb} {path}"),
            command: format!("sudo {command}"),
            target: path.into(),
            before: self.from.as_ref().map(Version::summary),
            after: self.to.as_ref().map(Version::summary),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        let Self { path, from, to } = self.clone();
        vec![Step::File(Self {
            path,
            from: to,
            to: from,
        })]
    }

    fn fit(&self, view: &View) -> Fit {
        self.try_fit(view).unwrap_or_else(Fit::Unseen)
    }

    fn predict(&self, view: &mut View) {
        view.predict_file(
            &self.path,
            self.to
                .as_ref()
                .and_then(|version| version.held(view.stash).ok()),
        );
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let done = match &self.to {
            Some(version) => writer::replace(
                &self.path,
                &mut io::Cursor::new(view.stash.get(&version.content)?),
                &version.attributes,
            ),
            None => writer::remove(&self.path),
        };
        done.map_err(|error| failure("write", &self.path, &error))
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        let content = |step: &Self| step.to.as_ref().map(|version| version.content.clone());
        let done = self
            .observed(before, after)?
            .filter(|done| matches!(done, Step::File(done) if content(done) == content(self)));
        done.ok_or_else(|| not_verified(self.path.display()))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let (old, new) = (before.file(&self.path)?, after.file(&self.path)?);
        Ok((old != new).then(|| {
            Step::File(Self::between(
                &self.path,
                Option::as_ref(&old),
                Option::as_ref(&new),
                after.stash,
            ))
        }))
    }

    fn diff(&self, stash: &Stash) -> Option<String> {
        self.changes(
            Some(self.from.as_ref()?),
            self.to.as_ref(),
            "now",
            "new",
            stash,
        )
    }
}

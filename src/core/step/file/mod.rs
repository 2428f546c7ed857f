//! Writes or removes one file, having backed it up.

mod version;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::version::{Version, difference, is_private, is_withheld, merged_state, text_of};
use super::{Assessment, Description, Kind, Step, not_verified};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::{shell, text};
use crate::core::host::fs::attributes::{Attributes, CAPABILITIES};
use crate::core::host::fs::{paths, writer};
use crate::core::model::merge::{Merged, Versions};
use crate::core::store::{Content, ContentStore, Damage, Slot, open_copy};
use crate::core::view::FileState;
use crate::core::view::{Resource, View};

/// A step that creates, replaces or removes one file. It knows both versions, so it can go back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStep {
    /// With no link in it.
    #[serde(with = "text::any_path")]
    path: PathBuf,
    /// `None` for no file.
    from: Option<Version>,
    to: Option<Version>,
    /// The backup that is `from`'s copy. An inverse has none until it is assessed.
    backup: Option<Slot>,
    /// Whether it can't be replaced atomically.
    in_place: bool,
    /// Whether the file came with a change that has been undone, so that it goes once it is empty.
    #[serde(skip)]
    was_made_for_another: bool,
}

fn file_state(version: &Option<Version>) -> Option<&FileState> {
    version.as_ref().map(|version| &version.file_state)
}

impl FileStep {
    /// The step that puts `bytes` in a file. One that exists keeps its attributes.
    pub fn writing(
        path: &Path,
        bytes: &[u8],
        mode_if_new: u32,
        view: &View,
    ) -> Result<Self, Problem> {
        let path = view.resolve("write", path)?;
        let attributes = Option::as_ref(&*view.file(&path)?).map_or_else(
            || Attributes::for_new_file(mode_if_new),
            |file_state| file_state.attributes.clone(),
        );
        let content = view.content_store.put(bytes);
        let version = Version {
            copy: view.content_store.path(&content),
            file_state: FileState {
                content,
                size: bytes.len() as u64,
                attributes,
            },
        };
        Self::placing(&path, version, view)
    }

    pub fn placing(resolved: &Path, version: Version, view: &View) -> Result<Self, Problem> {
        Ok(Self::between(
            resolved,
            &*view.file(resolved)?,
            Some(version),
            view.content_store,
        ))
    }

    pub fn removing(path: &Path, view: &View) -> Result<Self, Problem> {
        let path = view.resolve("remove", path)?;
        Ok(Self::between(
            &path,
            &*view.file(&path)?,
            None,
            view.content_store,
        ))
    }

    pub fn with_attributes(mut self, change: impl FnOnce(&mut Attributes)) -> Self {
        if let Some(to) = &mut self.to {
            change(&mut to.file_state.attributes);
        }
        self
    }

    pub(super) fn removes(&self) -> bool {
        self.to.is_none()
    }

    pub fn is_new_file(&self) -> bool {
        self.from.is_none()
    }

    /// Its path, and the file there before and after.
    pub fn states(&self) -> (&Path, [Option<&FileState>; 2]) {
        (&self.path, [&self.from, &self.to].map(file_state))
    }

    /// The same change, made to the file as `view` has it. `None` if that can't be merged, or its
    /// contents have not been recalled.
    pub fn merged(&self, view: &View) -> Option<Merged<Step>> {
        let content_store = view.content_store;
        let now = view.file(&self.path).ok()?;
        let [base, wanted] = self.states().1.map(Option::<&_>::cloned);
        let states = Versions {
            base,
            wanted,
            now: Option::clone(&now),
        };
        let Merged { result, is_clean } = merged_state(states, content_store)?;
        let is_left_empty = |it: &FileState| {
            let text = text_of(Some(it), content_store);
            self.was_made_for_another && text.is_some_and(|text| text == version::header(&text))
        };
        let to = result
            .filter(|it| !is_left_empty(it))
            .map(|file_state| Version {
                copy: content_store.path(&file_state.content),
                file_state,
            });
        let result = Step::File(Self::between(&self.path, &now, to, content_store));
        Some(Merged { result, is_clean })
    }

    pub(super) fn learn_from(&mut self, earlier: &Self) {
        self.was_made_for_another |= earlier.path == self.path && earlier.is_new_file();
    }

    fn between(
        path: &Path,
        from: &Option<FileState>,
        to: Option<Version>,
        content_store: &ContentStore,
    ) -> Self {
        let backup = from.as_ref().map(|file_state| {
            content_store
                .backups
                .reserve(path, &file_state.content, &file_state.attributes)
        });
        let from = from
            .clone()
            .zip(backup.as_ref())
            .map(|(file_state, slot)| Version {
                file_state,
                copy: content_store.backups.path(slot),
            });
        Self {
            path: path.into(),
            from,
            to,
            backup,
            in_place: writer::must_write_in_place(path),
            was_made_for_another: false,
        }
    }

    fn shown(&self) -> String {
        text::shown_path(&self.path)
    }

    fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let present = view.file(&self.path)?;
        let content_store = view.content_store;
        if Option::as_ref(&present) == file_state(&self.to) {
            return Ok(Assessment::InEffect(format!(
                "{} is already as it should be",
                self.shown()
            )));
        }
        if present.is_none()
            && !self
                .path
                .parent()
                .is_some_and(|folder| view.has_folder(folder))
        {
            return Ok(Assessment::Gone(
                Problem::invalid(format!("there is no folder for {}", self.shown()))
                    .hint("check the path, or make the folder first"),
            ));
        }
        if let Some(Version { file_state, copy }) = &self.to
            && content_store.recall(&file_state.content).is_none()
            && let Err(damage) = content_store.backups.check(copy, &file_state.content)
        {
            return Ok(Assessment::Conflict(damage.of(copy)));
        }
        let step = Step::File(Self::between(
            &self.path,
            &present,
            self.to.clone(),
            content_store,
        ));
        if Option::as_ref(&present) == file_state(&self.from) {
            return Ok(Assessment::Needed(step));
        }
        let left = self
            .from
            .as_ref()
            .map(|version| version.loaded(content_store));
        let changes = difference(
            &self.path,
            [
                ("as handrail left it", left),
                ("now", Option::as_ref(&present)),
            ],
            content_store,
        );
        Ok(Assessment::Drifted(
            step,
            format!("{} has changed\n{changes}", self.shown()),
        ))
    }

    pub(super) fn backup_command(&self) -> Option<String> {
        let from = self.from.as_ref().filter(|_| self.backup.is_some())?;
        Some(format!(
            "sudo install -Dm600 {}",
            shell::join([&self.path, &from.copy].map(|path| text::of_path(path)))
        ))
    }

    /// In place, since that keeps hard links and works on a bind mount.
    fn commands(&self) -> Vec<String> {
        let path = text::of_path(&self.path);
        let mut commands = Vec::from_iter(self.backup_command());
        let mut add = |words: &[&str]| commands.push(format!("sudo {}", shell::join(words)));
        let Some(Version {
            file_state: new,
            copy,
        }) = &self.to
        else {
            add(&["rm", &path]);
            return commands;
        };
        let old = file_state(&self.from);
        let wanted = &new.attributes;
        let copy = text::of_path(copy);
        let mode = format!("{:o}", wanted.mode);
        match old {
            None => add(&[
                "install",
                "-m",
                &mode,
                "-o",
                &wanted.uid.to_string(),
                "-g",
                &wanted.gid.to_string(),
                &copy,
                &path,
            ]),
            Some(old) if old.content != new.content => add(&["cp", &copy, &path]),
            Some(_) => {}
        }
        let old = old.map(|old| &old.attributes);
        if old.is_some_and(|old| (old.uid, old.gid) != (wanted.uid, wanted.gid)) {
            add(&["chown", &format!("{}:{}", wanted.uid, wanted.gid), &path]);
        }
        for name in old
            .iter()
            .flat_map(|old| old.extended.keys())
            .filter(|name| !wanted.extended.contains_key(*name))
        {
            add(&["setfattr", "-x", name, &path]);
        }
        // Writing a file clears its capabilities.
        let stays = |name: &str, value| {
            name != CAPABILITIES && old.is_some_and(|old| old.extended.get(name) == Some(value))
        };
        for (name, value) in wanted
            .extended
            .iter()
            .filter(|&(name, value)| !stays(name, value))
        {
            add(&[
                "setfattr",
                "-n",
                name,
                "-v",
                &format!("0x{}", text::hex(value)),
                &path,
            ]);
        }
        if old.is_some_and(|old| old != wanted) {
            add(&["chmod", &mode, &path]);
        }
        commands
    }
}

impl Kind for FileStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::File(self.path.clone())]
    }

    fn describe(&self, _: &View) -> Description {
        Description {
            summary: format!(
                "{} {}",
                if self.to.is_some() { "write" } else { "remove" },
                self.shown()
            ),
            command: self.commands().join(" && "),
            target: self.shown(),
            before: file_state(&self.from).map(FileState::summary),
            after: file_state(&self.to).map(FileState::summary),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        let Self { from, to, .. } = self.clone();
        vec![Step::File(Self {
            from: to,
            to: from,
            backup: None,
            ..self.clone()
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        self.try_assess(view)
            .unwrap_or_else(|problem| match problem.code {
                // Something else stands in its place.
                ErrorCode::InvalidInput => Assessment::Conflict(problem),
                _ => Assessment::Unseen(problem),
            })
    }

    fn predict(&self, view: &mut View) {
        view.predict_file(
            &self.path,
            self.to
                .as_ref()
                .map(|version| version.loaded(view.content_store).clone()),
        );
    }

    fn back_up(&self, view: &View) -> Result<(), Problem> {
        let backups = &view.content_store.backups;
        let Some((slot, expected)) = self
            .backup
            .as_ref()
            .zip(file_state(&self.from))
            .filter(|(slot, _)| !backups.has(&slot.id))
        else {
            return Ok(());
        };
        // If it isn't so yet, a step before this one will make it so.
        if Option::as_ref(&*view.file(&self.path)?) != Some(expected) {
            return Ok(());
        }
        let file =
            paths::open(&self.path).map_err(|error| paths::failure("read", &self.path, &error))?;
        let made = file
            .map(|file| backups.make(slot.clone(), &file))
            .transpose()?;
        if made.is_some_and(|backup| backup.sha256 == expected.content) {
            Ok(())
        } else {
            Err(Problem::failed(
                ErrorCode::Drift,
                format!("something else has just changed {}", self.shown()),
            )
            .hint("stop what is writing to it, and run the command again"))
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let Some(Version { file_state, copy }) = &self.to else {
            return writer::remove(&self.path)
                .map_err(|error| paths::failure("remove", &self.path, &error));
        };
        let content = |file: &mut std::fs::File| {
            if let Some(bytes) = view.content_store.recall(&file_state.content) {
                return file.write_all(&bytes).map(|()| file_state.size);
            }
            let unusable =
                |damage: Damage| io::Error::new(io::ErrorKind::InvalidData, damage.of(copy));
            let (content, size) =
                Content::copy(&self.path, &open_copy(copy).map_err(unusable)?, file)?;
            if content == file_state.content {
                Ok(size)
            } else {
                Err(unusable(Damage::Altered))
            }
        };
        writer::replace(&self.path, content, &file_state.attributes)
            .map_err(|error| paths::failure("write", &self.path, &error))
    }

    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem> {
        let holds = match (&*after.file(&self.path)?, file_state(&self.to)) {
            (Some(found), Some(wanted)) => {
                found.content == wanted.content && found.attributes.fulfil(&wanted.attributes)
            }
            (found, wanted) => found.is_none() && wanted.is_none(),
        };
        let done = self.observed(before, after)?.filter(|_| holds);
        done.ok_or_else(|| not_verified(self.shown()))
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let old = before.file(&self.path)?;
        let new = after.file(&self.path)?;
        let content_store = after.content_store;
        let version = |file_state: FileState| {
            let copy = match &self.to {
                Some(planned) if planned.file_state.content == file_state.content => {
                    planned.copy.clone()
                }
                _ => {
                    content_store
                        .recall(&file_state.content)
                        .inspect(|bytes| _ = content_store.put(bytes));
                    content_store.path(&file_state.content)
                }
            };
            Version { file_state, copy }
        };
        Ok((old != new).then(|| {
            Step::File(Self::between(
                &self.path,
                &old,
                Option::clone(&new).map(version),
                content_store,
            ))
        }))
    }

    fn diff(&self, content_store: &ContentStore) -> Option<String> {
        let new = self
            .to
            .as_ref()
            .map(|version| version.loaded(content_store));
        Some(difference(
            &self.path,
            [("now", file_state(&self.from)), ("new", new)],
            content_store,
        ))
    }

    fn recall(&self, content_store: &ContentStore) {
        for version in self.from.iter().chain(&self.to) {
            version.loaded(content_store);
        }
    }

    fn backups(&self) -> Vec<PathBuf> {
        self.from
            .iter()
            .map(|version| version.copy.clone())
            .collect()
    }

    fn outlives_reboot(&self) -> bool {
        true
    }

    fn can_be_half_done(&self) -> bool {
        self.in_place
    }
}

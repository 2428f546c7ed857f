//! A view's files and folders.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{FileState, Node, Part, Reading, Shape, View};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::base::tree::Tree;
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::fs::root::Root;
use crate::core::host::fs::{files, paths, trust, writer};
use crate::core::model::netfilter::ports::Services;

/// What a view has read of files and folders, and what steps would make of them.
#[derive(Clone, Default)]
pub(super) struct Files {
    pub root: Part<(), Root>,
    pub nodes: Part<PathBuf, Option<Node>>,
    pub contents: Part<PathBuf, Option<FileState>>,
    pub folders: Part<PathBuf, bool>,
    /// Of files and folders, read without their contents. A prediction here beats `contents`.
    pub attributes: Part<PathBuf, Option<Attributes>>,
    services: Part<(), Services>,
    /// Where paths lead on the host itself.
    resolved: Part<PathBuf, Option<PathBuf>>,
}

/// What lies under a folder.
#[derive(Default)]
pub struct Descendants {
    /// Its files and folders.
    pub inside: Vec<PathBuf>,
    /// What would lead outside it: links of both kinds, other mounts, and special files.
    pub left_out: Vec<PathBuf>,
}

impl View<'_> {
    /// The path with its links followed. `verb` says what it is wanted for.
    pub fn resolve(&self, verb: &str, path: &Path) -> Result<PathBuf, Problem> {
        if self.files.nodes.predictions().next().is_none()
            && let Some(known) = &*self
                .files
                .resolved
                .get(path.into(), || Ok(paths::resolve(path).ok()))?
        {
            return Ok(known.clone());
        }
        let resolved = paths::resolve_among(path, |path| self.foreseen_link(path));
        resolved.map_err(|error| paths::failure(verb, path, &error))
    }

    /// The same for a path that had no link in it once, and so may have none of another user's.
    pub fn resolve_again(&self, verb: &str, path: &Path) -> Result<PathBuf, Problem> {
        paths::resolve_again(path).map_err(|error| paths::failure(verb, path, &error))
    }

    /// `None` if there is no such file. `path` has no link in it.
    pub fn file(&self, path: &Path) -> Reading<Option<FileState>> {
        let read = || FileState::read(path, self.content_store);
        let file_state = self.ask(&self.files.contents, path.into(), read)?;
        let foreseen = self.files.attributes.prediction(&path.into());
        let (Some(file), Some(Some(attributes))) = (&*file_state, foreseen) else {
            return Ok(file_state);
        };
        let changed = FileState {
            attributes: attributes.clone(),
            ..file.clone()
        };
        Ok(Some(changed).into())
    }

    /// `None` if there is no such file or folder. `path` has no link in it.
    pub fn attributes(&self, path: &Path) -> Result<Option<Attributes>, Problem> {
        let read = || {
            let read = paths::open_either(path)
                .and_then(|file| file.as_ref().map(Attributes::of).transpose());
            read.map_err(|error| paths::failure("read", path, &error))
        };
        let found = self.ask(&self.files.attributes, path.into(), read)?;
        Ok(Option::clone(&found))
    }

    /// What the steps so far make of a path, with its links followed. `None` if they leave it
    /// alone.
    fn foreseen(&self, path: &Path) -> Option<&Option<Attributes>> {
        self.files.attributes.predictions().next()?;
        self.files
            .attributes
            .prediction(&self.resolve("read", path).ok()?)
    }

    /// Whether the path leads to anything.
    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        let is_there = || !self.is_made_up && path.exists();
        self.foreseen(path).map_or_else(is_there, Option::is_some)
    }

    pub fn is_link(&self, path: &Path) -> bool {
        let foreseen = self.foreseen_link(path);
        foreseen.map_or_else(|| path.is_symlink(), |target| target.is_some())
    }

    /// Whether anything is at `path`, be it a link that leads nowhere.
    pub fn has_node(&self, path: &Path) -> bool {
        let foreseen = self.files.attributes.prediction(&path.into());
        foreseen.map_or_else(|| path.symlink_metadata().is_ok(), Option::is_some)
    }

    /// Whether the path leads to a file that can be run.
    pub fn is_program(&self, path: &str) -> bool {
        match self.foreseen(path.as_ref()) {
            Some(foreseen) => foreseen.iter().any(|its| its.mode & 0o111 != 0),
            None => std::fs::metadata(path)
                .is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0),
        }
    }

    /// Fails if a user other than root could replace it. `what` names it in the error.
    pub fn require_root_only(&self, path: &Path, what: &str) -> anyhow::Result<()> {
        trust::require_root_only(path, what)
    }

    /// A file that a person may have saved in any way, and that may be as large as `most_bytes`.
    pub fn saved_text(&self, path: &Path, most_bytes: u64) -> Result<Option<String>, Problem> {
        if self.foreseen(path).is_some() || self.is_made_up {
            return Ok(self
                .text(path)?
                .map(|text| files::decode(&text::encode(&text))));
        }
        files::read_text(path, most_bytes).map_err(|error| paths::failure("read", path, &error))
    }

    /// The names of ports, from `/etc/services`.
    pub fn port_names(&self) -> std::rc::Rc<Services> {
        let names = self.ask(&self.files.services, (), || Ok(files::services()));
        names.unwrap_or_default()
    }

    /// The files that the steps so far write or remove.
    pub fn foreseen_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.contents.predictions().map(|(path, _)| path)
    }

    /// `path` has no link in it.
    pub fn has_folder(&self, path: &Path) -> bool {
        let is_there = || Ok(path.symlink_metadata().is_ok_and(|found| found.is_dir()));
        self.ask(&self.files.folders, path.into(), is_there)
            .is_ok_and(|is_there| *is_there)
    }

    pub fn is_empty(&self, folder: &Path) -> bool {
        let mut entries: HashMap<_, _> = self.entries(folder).map(|path| (path, true)).collect();
        let foreseen = self.files.attributes.predictions();
        entries.extend(foreseen.map(|(path, attributes)| (path.clone(), attributes.is_some())));
        !entries
            .iter()
            .any(|(path, &is_there)| is_there && path.parent() == Some(folder))
    }

    /// `None` if there are more than `most`.
    pub fn descendants(&self, top: &Path, most: usize) -> Result<Option<Descendants>, Problem> {
        let mounts = self.mounts()?;
        let mut left_out = Vec::new();
        let stays_inside = |entry: &walkdir::DirEntry| {
            let found = entry.path().symlink_metadata();
            let is_plain =
                found.is_ok_and(|found| found.is_dir() || found.is_file() && found.nlink() == 1);
            let stays = is_plain && mounts.iter().all(|mount| mount.point != entry.path());
            left_out.extend((!stays).then(|| entry.path().to_owned()));
            stays
        };
        let walk = WalkDir::new(top).min_depth(1).sort_by_file_name();
        let mut inside = indexmap::IndexSet::new();
        // An earlier step may be yet to make it.
        let is_there = top.exists();
        for entry in walk.into_iter().filter_entry(stays_inside) {
            if !is_there {
                break;
            }
            let entry = entry.map_err(|error| paths::failure("read", top, &error.into()))?;
            inside.insert(entry.into_path());
            if inside.len() > most {
                return Ok(None);
            }
        }
        let foreseen = self.files.attributes.predictions().map(|(path, _)| path);
        let foreseen = foreseen.filter(|path| path.starts_with(top) && *path != top);
        inside.extend(BTreeSet::from_iter(foreseen.cloned()));
        let inside = inside.into_iter().collect();
        Ok(Some(Descendants { inside, left_out }))
    }

    /// What is in a folder now, but for handrail's own drafts.
    fn entries(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let listing = folder.read_dir().ok().filter(|_| !self.is_made_up);
        let entries = listing.into_iter().flatten().flatten();
        entries
            .filter(|entry| !writer::is_draft(&entry.file_name()))
            .map(|entry| entry.path())
    }

    pub fn predict_attributes(&mut self, path: &Path, attributes: Option<Attributes>) {
        self.files.attributes.predict(path.into(), attributes);
    }

    pub fn predict_file(&mut self, path: &Path, file_state: Option<FileState>) {
        let node = file_state.map(
            |FileState {
                 content,
                 size,
                 attributes,
             }| { Node::new(Shape::File { content, size }, attributes) },
        );
        self.predict_node(path, node);
    }
}

impl Tree for View<'_> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        let Some(file_state) = &*self.file(&self.resolve("read", path)?)? else {
            return Ok(None);
        };
        let too_large = || {
            let message = format!("{} is over the limit of 4 MiB", text::shown_path(path));
            Problem::failed(ErrorCode::Failed, message)
                .hint("check that it is the file that you mean")
        };
        let bytes = self
            .content_store
            .recall(&file_state.content)
            .ok_or_else(too_large)?;
        Ok(Some(text::decode(&bytes)))
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let folder = self
            .resolve("read", folder)
            .unwrap_or_else(|_| folder.into());
        let present = self.entries(&folder).filter(|path| path.is_file());
        let foreseen = self.foreseen_files();
        let foreseen = foreseen.filter(|path| path.parent() == Some(&folder));
        let stays = |path: &PathBuf| match self.foreseen_link(path) {
            Some(Some(_)) => self.text(path).is_ok_and(|text| text.is_some()),
            _ => !matches!(self.files.contents.prediction(path), Some(None)),
        };
        let names = present
            .chain(foreseen.cloned())
            .filter(stays)
            .filter_map(|path| Some(text::of_path(path.file_name()?.as_ref())));
        BTreeSet::from_iter(names).into_iter().collect()
    }
}

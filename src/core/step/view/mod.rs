//! The host as it is, or as it would be after some steps.

mod firewall;
mod rehearsal;
mod tree;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use self::rehearsal::Rehearsal;
use super::Thing;
use super::file::Held;
use crate::core::host::attributes::Attributes;
use crate::core::host::target::Target;
use crate::core::host::{Host, paths, writer};
use crate::core::problem::Problem;
use crate::core::store::Stash;

type Reading<T> = Result<Rc<T>, Problem>;

/// One kind of thing on the host, each read when first asked for, and once.
struct Part<K, T> {
    /// Shared between a view and its clones.
    read: Rc<RefCell<HashMap<K, Reading<T>>>>,
    predicted: HashMap<K, Rc<T>>,
}

impl<K, T> Default for Part<K, T> {
    fn default() -> Self {
        Self {
            read: Rc::default(),
            predicted: HashMap::new(),
        }
    }
}

impl<K: Clone, T> Clone for Part<K, T> {
    fn clone(&self) -> Self {
        Self {
            read: self.read.clone(),
            predicted: self.predicted.clone(),
        }
    }
}

impl<K: Eq + Hash, T> Part<K, T> {
    fn get(&self, key: K, read: impl FnOnce() -> Result<T, Problem>) -> Reading<T> {
        match self.predicted.get(&key) {
            Some(value) => Ok(value.clone()),
            None => self
                .read
                .borrow_mut()
                .entry(key)
                .or_insert_with(|| read().map(Rc::new))
                .clone(),
        }
    }
}

#[derive(Clone)]
pub struct View<'h> {
    pub host: Host,
    pub stash: &'h Stash,
    rules: firewall::Rules,
    elsewhere: Part<Target, View<'h>>,
    files: Part<PathBuf, Option<Held>>,
    folders: Part<PathBuf, bool>,
    /// Of files and folders, read without their contents. What is predicted here beats `files`.
    attributes: Part<PathBuf, Option<Attributes>>,
    /// The sides of things whose state is one short text.
    values: Part<(Thing, &'static str), String>,
}

impl<'h> View<'h> {
    pub fn of(host: &Host, stash: &'h Stash) -> Self {
        Self {
            host: host.clone(),
            elsewhere: Part::default(),
            stash,
            rules: Default::default(),
            files: Part::default(),
            folders: Part::default(),
            attributes: Part::default(),
            values: Part::default(),
        }
    }

    /// The same host, with nothing read yet.
    pub fn fresh(&self) -> Self {
        Self::of(&self.host, self.stash)
    }

    /// Another target's own view. Read it only [within](Host::within) its host.
    pub fn elsewhere(&self, target: &Target) -> Reading<Self> {
        self.elsewhere.get(target.clone(), || {
            Ok(Self::of(&self.host.reach_again(target)?, self.stash))
        })
    }

    pub(super) fn predict_elsewhere(&mut self, target: &Target, view: Self) {
        self.elsewhere
            .predicted
            .insert(target.clone(), Rc::new(view));
    }

    /// `None` if there is no such file.
    pub fn file(&self, path: &Path) -> Reading<Option<Held>> {
        let held = self
            .files
            .get(path.into(), || Held::read(path, self.stash))?;
        Ok(
            match (&*held, self.attributes.predicted.get(path).map(Rc::as_ref)) {
                (Some(held), Some(Some(attributes))) => Rc::new(Some(Held {
                    attributes: attributes.clone(),
                    ..held.clone()
                })),
                _ => held,
            },
        )
    }

    /// `None` if there is no such file or folder.
    pub fn attributes(&self, path: &Path) -> Result<Option<Attributes>, Problem> {
        let read = || {
            let read = paths::open_either(path)
                .and_then(|file| file.as_ref().map(Attributes::of).transpose());
            read.map_err(|error| paths::failure("read", path, &error))
        };
        self.attributes
            .get(path.into(), read)
            .map(|found| Option::clone(&found))
    }

    /// The files that the steps so far write or remove.
    pub fn foreseen_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.predicted.keys()
    }

    /// What the steps so far make or change under a folder, sorted.
    pub fn foreseen_below(&self, folder: &Path) -> BTreeSet<PathBuf> {
        self.attributes
            .predicted
            .keys()
            .filter(|path| path.starts_with(folder) && *path != folder)
            .cloned()
            .collect()
    }

    pub(super) fn predict_attributes(&mut self, path: &Path, attributes: Option<Attributes>) {
        self.attributes
            .predicted
            .insert(path.into(), Rc::new(attributes));
    }

    pub(super) fn predict_file(&mut self, path: &Path, held: Option<Held>) {
        self.predict_attributes(path, held.as_ref().map(|held| held.attributes.clone()));
        self.files.predicted.insert(path.into(), Rc::new(held));
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        let is_there = || Ok(path.symlink_metadata().is_ok_and(|found| found.is_dir()));
        self.folders
            .get(path.into(), is_there)
            .is_ok_and(|is_there| *is_there)
    }

    pub(super) fn is_empty(&self, folder: &Path) -> bool {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut foreseen: HashMap<_, _> = entries
            .filter(|entry| !writer::is_draft(&entry.file_name()))
            .map(|entry| (entry.path(), true))
            .collect();
        foreseen.extend(
            self.files
                .predicted
                .iter()
                .map(|(path, held)| (path.clone(), held.is_some())),
        );
        foreseen.extend(
            self.folders
                .predicted
                .iter()
                .map(|(path, is_there)| (path.clone(), **is_there)),
        );
        !foreseen
            .iter()
            .any(|(path, &is_there)| is_there && path.parent() == Some(folder))
    }

    pub(super) fn predict_folder(&mut self, path: &Path, is_there: bool) {
        self.folders
            .predicted
            .insert(path.into(), Rc::new(is_there));
    }

    pub(super) fn value(
        &self,
        thing: Thing,
        side: &'static str,
        read: impl FnOnce() -> Result<String, Problem>,
    ) -> Result<String, Problem> {
        self.values
            .get((thing, side), read)
            .map(|value| value.to_string())
    }

    pub(super) fn predict_value(&mut self, thing: Thing, side: &'static str, value: &str) {
        self.values
            .predicted
            .insert((thing, side), Rc::new(value.into()));
    }
}

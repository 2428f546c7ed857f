//! Backs up files, and all the files in folders.

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;
use walkdir::WalkDir;

use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::paths;
use crate::core::journal::Journal;
use crate::core::pipeline::{Task, TaskSummary};
use crate::core::store::{Backup, Set, Slot, StateFolder};

/// The task that copies the named files, and those in the named folders, to the backup folder.
#[derive(Default)]
pub struct Create {
    named: Vec<PathBuf>,
    pub files: IndexSet<PathBuf>,
    pub made: Vec<Backup>,
    /// One for each named folder, outermost first.
    sets: Vec<Set>,
}

impl Create {
    pub fn of(named: Vec<PathBuf>) -> Self {
        Self {
            named,
            ..Self::default()
        }
    }
}

fn device(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|found| found.dev())
}

fn open(resolved: &Path) -> Result<File, Problem> {
    let file = paths::open(resolved).and_then(|file| {
        file.ok_or_else(|| std::io::Error::new(ErrorKind::NotFound, "there is no such file"))
    });
    file.map_err(|error| paths::failure("back up", resolved, &error))
}

impl Task for Create {
    fn name(&self) -> &'static str {
        "backup create"
    }

    fn look(&mut self, _: &Journal, state: &StateFolder) -> Result<TaskSummary> {
        let own = [state.path(), state.backups().folder()].map(|folder| folder.canonicalize().ok());
        let mut passed_over = Vec::new();
        let mut folders = Vec::new();
        for named in &self.named {
            let top =
                paths::resolve(named).map_err(|error| paths::failure("back up", named, &error))?;
            if !top.is_dir() {
                self.files.insert(top);
                continue;
            }
            folders.push(top.clone());
            let walk = WalkDir::new(&top)
                .same_file_system(true)
                .sort_by_file_name()
                .into_iter();
            for entry in
                walk.filter_entry(|entry| !own.iter().flatten().any(|own| own == entry.path()))
            {
                let entry = entry.map_err(|error| {
                    let path = error.path().unwrap_or(&top).to_owned();
                    paths::failure("back up", &path, &error.into())
                })?;
                match entry.file_type() {
                    kind if kind.is_file() => {
                        self.files.insert(entry.into_path());
                    }
                    kind if kind.is_dir() && device(entry.path()) == device(&top) => {}
                    _ => passed_over.push(text::of_path(entry.path())),
                }
            }
        }
        folders.sort();
        let set = |folder: PathBuf| Set {
            id: uuid::Uuid::new_v4().to_string(),
            files: self
                .files
                .iter()
                .filter(|file| file.starts_with(&folder))
                .count(),
            folder,
        };
        self.sets = folders.into_iter().map(set).collect();
        self.files
            .iter()
            .try_for_each(|file| open(file).map(drop))?;

        let warning = passed_over.first().map(|first| {
            let more = if passed_over.len() > 1 {
                format!(" and {} more", passed_over.len() - 1)
            } else {
                String::new()
            };
            format!(
                "links, special files and other file systems in a folder are left out: {}{more}",
                text::printable(first)
            )
        });
        let places = text::list(self.named.iter().map(|path| text::shown_path(path)));
        Ok(TaskSummary {
            has_work: !self.files.is_empty(),
            summary: if self.files.is_empty() {
                format!("there is no file in {places}")
            } else {
                format!("back up {places}")
            },
            warnings: warning.into_iter().collect(),
        })
    }

    fn work(&mut self, _: &mut Journal, state: &StateFolder) -> Result<()> {
        let backups = state.backups();
        let mut making = backups.start_making(
            self.files.len(),
            text::list(self.named.iter().map(|path| text::shown_path(path))),
        )?;
        for path in &self.files {
            let set = self.sets.iter().find(|set| path.starts_with(&set.folder));
            making.add(Slot::new(path), &open(path)?, set.cloned())?;
        }
        self.made = making.finish()?;
        Ok(())
    }

    fn takes_a_turn(&self) -> bool {
        false
    }
}

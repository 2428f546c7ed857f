//! A view's files, for the models.

use std::collections::BTreeSet;
use std::path::Path;

use super::View;
use crate::core::host::{paths, writer};
use crate::core::problem::Problem;
use crate::core::text;
use crate::core::tree::Tree;

impl Tree for View<'_> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        let resolved =
            paths::resolve(path).map_err(|error| paths::failure("read", path, &error))?;
        let Some(held) = &*self.file(&resolved)? else {
            return Ok(None);
        };
        let too_large = || {
            Problem::failed(
                "failed",
                format!("{} is over the limit of 4 MiB", text::shown_path(path)),
            )
            .hint("check that it is the file that you mean")
        };
        Ok(Some(text::decode(
            &self.stash.recall(&held.content).ok_or_else(too_large)?,
        )))
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let folder = paths::resolve(folder).unwrap_or_else(|_| folder.into());
        let present = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.is_file());
        let foreseen = self
            .files
            .predicted
            .keys()
            .filter(|path| path.parent() == Some(&folder))
            .cloned();
        let remaining = present.chain(foreseen).filter(|path| {
            self.files
                .predicted
                .get(path)
                .is_none_or(|held| held.is_some())
        });
        let names = remaining.filter_map(|path| {
            path.file_name()
                .filter(|name| !writer::is_draft(name))
                .map(|name| text::of_path(name.as_ref()))
        });
        BTreeSet::from_iter(names).into_iter().collect()
    }
}

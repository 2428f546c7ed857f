//! Files as a model sees them, so that it does no I/O of its own.

use std::path::Path;

use crate::core::base::problem::Problem;

/// Read access to files, which a model is given in place of the file system.
pub trait Tree {
    /// Byte for byte, with links followed. `None` if there is no such file.
    fn text(&self, path: &Path) -> Result<Option<String>, Problem>;

    /// The files in a folder, sorted.
    fn names_in(&self, folder: &Path) -> Vec<String>;

    fn text_or_empty(&self, path: &Path) -> Result<String, Problem> {
        self.text(path).map(Option::unwrap_or_default)
    }

    /// What a file of shell assignments, as in `/etc/default`, last sets `name` to.
    fn variable(&self, file: &str, name: &str) -> Option<String> {
        let text = self.text(Path::new(file)).ok()??;
        let mut lines = text.lines().rev();
        let value = lines.find_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='))?;
        Some(value.trim_matches(['"', '\'']).into())
    }
}

#[cfg(test)]
impl Tree for Vec<(&str, &str)> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        Ok(self
            .iter()
            .rfind(|(own, _)| Path::new(own) == path)
            .map(|(_, text)| (*text).into()))
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let names = self.iter().filter_map(|(path, _)| {
            Some(
                Path::new(path)
                    .strip_prefix(folder)
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        });
        std::collections::BTreeSet::from_iter(names)
            .into_iter()
            .collect()
    }
}

//! Takes in defense-mcp-server's changelog and backups. Nothing in them is trusted.

mod backups;
mod changelog;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use self::backups::Foreign;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::files::{self, MIB};
use crate::core::host::fs::paths;
use crate::core::host::system::user::User;
use crate::core::journal::{Journal, Operation};
use crate::core::pipeline::{Task, TaskSummary};
use crate::core::store::StateFolder;

pub const CHANGELOG_VARIABLE: &str = "DEFENSE_MCP_CHANGELOG_PATH";
pub const BACKUPS_VARIABLE: &str = "DEFENSE_MCP_BACKUP_DIR";

const LARGEST_FILE: u64 = 256 * MIB;

/// The task that adds defense-mcp-server's history and backups to handrail's own.
#[derive(Default)]
pub struct Import {
    changelog: Option<PathBuf>,
    backup_folders: Vec<PathBuf>,
    user: String,
    pub operations: Vec<Operation>,
    pub backups: Vec<Foreign>,
}

impl Import {
    /// What is not named is looked for where that server keeps it.
    pub fn locate(
        changelog: Option<PathBuf>,
        backup_folder: Option<PathBuf>,
        user: &User,
    ) -> Result<Self> {
        let homes: indexmap::IndexSet<_> =
            user.home.iter().cloned().chain(dirs::home_dir()).collect();
        let named = |flag: Option<PathBuf>, variable| {
            let path = flag.or_else(|| paths::from_variable(variable))?;
            Some(
                path.strip_prefix("~")
                    .ok()
                    .zip(homes.first())
                    .map_or(path.clone(), |(rest, home)| home.join(rest)),
            )
        };
        let at_home = |place: &str| {
            homes
                .iter()
                .map(|home| home.join(place))
                .collect::<Vec<_>>()
        };
        let changelog = named(changelog, CHANGELOG_VARIABLE).or_else(|| {
            at_home(".defense-mcp/changelog.json")
                .into_iter()
                .find(|path| path.exists())
        });
        let backup_folders = named(backup_folder, BACKUPS_VARIABLE).map_or_else(
            || {
                [".defense-mcp-backups", ".defense-mcp/backups"]
                    .into_iter()
                    .flat_map(at_home)
                    .filter(|folder| folder.join(backups::MANIFEST).exists())
                    .collect()
            },
            |folder| vec![folder],
        );
        if changelog.is_none() && backup_folders.is_empty() {
            let homes = text::list(homes.iter().map(|home| text::of_path(home)));
            bail!(
                Problem::invalid(format!(
                    "there is no .defense-mcp/changelog.json, and no backup folder, in {homes}"
                ))
                .hint("name them with --changelog and --backups")
            );
        }
        Ok(Self {
            changelog,
            backup_folders,
            user: user.name.clone(),
            ..Self::default()
        })
    }
}

/// The list that a JSON file is, or that it has under `key`.
fn read_list(path: &Path, key: &str) -> Result<Vec<Value>, Problem> {
    let refuse = |cause: String| {
        Problem::invalid(format!("can't import {}: {cause}", path.display())).hint(
            "correct that, or name another place with --changelog or --backups; nothing was \
             imported",
        )
    };
    let text = paths::resolve(path)
        .and_then(|path| files::read_text(&path, LARGEST_FILE))
        .map_err(|error| refuse(error.to_string()))?;
    let mut whole: Value =
        serde_json::from_str(&text.ok_or_else(|| refuse("there is no such file".into()))?)
            .map_err(|error| refuse(format!("it is not valid JSON: {error}")))?;
    if whole.get("version").is_some_and(|version| {
        !version.is_null() && version.as_f64() != Some(1.0) && version != "1"
    }) {
        return Err(refuse(
            "its version is not 1, the only one that handrail knows".into(),
        ));
    }
    match whole.get_mut(key).map(Value::take).unwrap_or(whole) {
        Value::Array(list) => Ok(list),
        _ => Err(refuse(format!("it has no \"{key}\" list"))),
    }
}

impl Task for Import {
    fn name(&self) -> &'static str {
        "import defense-mcp"
    }

    fn look(&mut self, journal: &Journal, state: &StateFolder) -> Result<TaskSummary> {
        let mut warnings = Vec::new();
        if let Some(path) = &self.changelog {
            self.operations = changelog::new_operations(
                read_list(path, "entries")?,
                &self.user,
                journal,
                &mut warnings,
            )?;
        }
        for folder in &self.backup_folders {
            self.backups
                .extend(backups::listed_in(folder, &mut warnings)?);
        }
        let own = state.backups();
        let mut seen = std::collections::HashSet::new();
        self.backups.retain(|foreign| {
            !own.has(&foreign.slot.id) && seen.insert(foreign.slot.id.to_ascii_lowercase())
        });

        let has_work = !self.operations.is_empty() || !self.backups.is_empty();
        let summary = if has_work {
            format!("import {}", self.amount())
        } else {
            "there is nothing new to import".into()
        };
        Ok(TaskSummary {
            has_work,
            summary,
            warnings,
        })
    }

    fn work(&mut self, journal: &mut Journal, state: &StateFolder) -> Result<()> {
        let own = state.backups();
        for foreign in &self.backups {
            own.adopt(
                foreign.slot.clone(),
                &foreign.open().map_err(Problem::invalid)?,
            )?;
        }
        journal.add_past(&self.operations)
    }
}

impl Import {
    pub fn amount(&self) -> String {
        format!(
            "{} and {}",
            text::count(self.operations.len(), "operation"),
            text::count(self.backups.len(), "backup")
        )
    }
}

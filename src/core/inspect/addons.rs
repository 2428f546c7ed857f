//! Finds the files that hold add-ons, and audits each one in them.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::core::base::problem::Problem;
use crate::core::base::{parallel, text};
use crate::core::host::Host;
use crate::core::host::fs::files;
use crate::core::host::system::user::User;
use crate::core::model::addon::{self, Baseline, Report};
use crate::core::ops::addon::pin;
use crate::core::ops::addon::pin::LARGEST_FILE;
use crate::core::store::ContentStore;
use crate::core::view::View;

const NOT_SEARCHED: [&str; 4] = [".git", "node_modules", "target", ".venv"];
/// A file in a folder that can't be parsed is an error only if it has one of these.
const MARKS: &str =
    r#"mcpservers mcp_servers context_servers [mcp] [addon] "mcp" "addons" "servers" registrytype"#;

const IN_HOME: &[&str] = &[
    ".claude.json",
    ".claude/settings.json",
    ".cursor/mcp.json",
    ".codeium/windsurf/mcp_config.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".vscode-server/data/User/mcp.json",
];
const IN_CONFIG: &[&str] = &[
    "Claude/claude_desktop_config.json",
    "Code/User/mcp.json",
    "Code/User/settings.json",
    "Code - Insiders/User/mcp.json",
    "VSCodium/User/mcp.json",
    "opencode/opencode.json",
    "opencode/opencode.jsonc",
    "zed/settings.json",
];
const IN_PROJECT: &[&str] = &[
    ".mcp.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
];

/// The configs of this user's clients, and those of the working folder.
pub fn installed(user: &User) -> Vec<PathBuf> {
    let config = dirs::config_dir()
        .filter(|_| User::behind_sudo().is_none())
        .or(user.home.as_ref().map(|home| home.join(".config")));
    let places = [
        (user.home.clone(), IN_HOME),
        (config, IN_CONFIG),
        (std::env::current_dir().ok(), IN_PROJECT),
    ];
    let all = places.into_iter().flat_map(|(folder, names)| {
        names
            .iter()
            .filter_map(move |name| Some(folder.as_ref()?.join(name)))
    });
    all.filter(|path| path.is_file())
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}

/// One add-on's report, and the file that holds the add-on.
#[derive(serde::Serialize)]
pub struct Audited {
    #[serde(flatten)]
    pub report: Report,
    pub file: String,
    /// The hash that ties a baseline to it.
    pub wiring: String,
    /// The codes of the findings that the baseline accepts, which are not in the report.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<&'static str>,
}

/// Gathers the audit of each add-on that it finds, and the errors that it meets on the way.
#[derive(Default)]
pub struct Auditor {
    pub verifies_binary: bool,
    pub baseline: Baseline,
    pub audited: Vec<Audited>,
    pub errors: Vec<Problem>,
}

impl Auditor {
    /// A path that the user named, which has to hold an add-on. Its reports call it `name`.
    pub fn take_named(&mut self, path: &Path, name: &Path) {
        let so_far = (self.audited.len(), self.errors.len());
        if path.is_dir() {
            self.search(path, usize::MAX);
        } else {
            let text = files::read_named_up_to(path, LARGEST_FILE);
            let taken = text.and_then(|text| self.take(name, &text));
            self.errors.extend(taken.err());
        }
        if so_far == (self.audited.len(), self.errors.len()) {
            let hint = "name a manifest with [mcp], a registry with \"addons\", or a client's \
                config with its servers";
            self.errors.push(
                Problem::invalid(format!("there is no add-on in {}", name.display())).hint(hint),
            );
        }
    }

    /// A file that may well be about something else.
    pub fn take_found(&mut self, path: &Path) {
        let is_marked = |text: &str| {
            path.file_name().is_some_and(|name| {
                ["mcp", "opencode.", "claude_desktop"]
                    .iter()
                    .any(|part| name.to_string_lossy().to_lowercase().contains(part))
            }) || MARKS
                .split(' ')
                .any(|mark| text.to_lowercase().contains(mark))
        };
        let failure = match files::read_text(path, LARGEST_FILE) {
            Ok(text) => {
                text.and_then(|text| self.take(path, &text).err().filter(|_| is_marked(&text)))
            }
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                Some(unreadable(path, error))
            }
            Err(error) => Some(files::unreadable(path, &error)),
        };
        self.errors.extend(failure);
    }

    fn search(&mut self, folder: &Path, deepest: usize) {
        let is_searched = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name)
        };
        for entry in WalkDir::new(folder)
            .max_depth(deepest)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_searched)
        {
            match entry.as_ref().map(walkdir::DirEntry::path) {
                Ok(path) if is_a_file_of(path, "toml json jsonc code-workspace") => {
                    self.take_found(path)
                }
                Ok(path) if is_a_file_of(path, "yaml yml") => {
                    self.errors.extend(refusal_of_yaml(path))
                }
                // A client follows a link such as `.cursor`, but one may lead anywhere.
                Ok(path) if deepest > 1 && path != folder && path.is_symlink() && path.is_dir() => {
                    self.search(path, 1)
                }
                Ok(_) => {}
                Err(error) => self
                    .errors
                    .push(unreadable(error.path().unwrap_or(folder), error)),
            }
        }
    }

    fn take(&mut self, path: &Path, text: &str) -> Result<(), Problem> {
        let all = addon::read_file(text, &path.to_string_lossy())
            .map_err(|problem| problem.within(path.display()))?;
        let verifies_binary = self.verifies_binary;
        let baseline = &self.baseline;
        self.audited.extend(parallel::map(&all, |wiring| {
            let mismatch = verifies_binary
                .then(|| {
                    pin::mismatch(
                        wiring,
                        path,
                        &View::of(&Host::local(), &ContentStore::unused()),
                    )
                })
                .flatten();
            let mut report = wiring.audit(mismatch);
            Audited {
                file: text::of_path(path),
                accepted: baseline.excuse(&mut report, &wiring.digest),
                wiring: wiring.digest.clone(),
                report,
            }
        }));
        Ok(())
    }
}

fn is_a_file_of(path: &Path, endings: &str) -> bool {
    let ending = path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    text::is_among(&ending, endings) && path.is_file()
}

fn refusal_of_yaml(path: &Path) -> Option<Problem> {
    let text = files::read_text(path, LARGEST_FILE).ok()??;
    let lists_servers = text
        .lines()
        .any(|line| matches!(line.trim_end(), "mcpServers:" | "mcp_servers:"));
    lists_servers.then(|| {
        Problem::invalid(format!(
            "{} lists MCP servers in YAML, which handrail doesn't read",
            path.display()
        ))
        .hint("audit it as JSON, and name the other files one by one")
    })
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> Problem {
    Problem::invalid(format!("can't read {}: {error}", path.display()))
        .hint("check that you may read it, or name the other files one by one")
}

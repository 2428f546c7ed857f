//! `handrail import`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueHint};
use serde_json::json;

use super::chore;
use super::global::Global;
use super::output::Output;
use crate::core::host::user::User;
use crate::core::ops::import;
use crate::core::problem::Exit;

/// Take in another tool's history and backups
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail import defense-mcp")]
pub struct Import {
    #[command(subcommand)]
    source: Source,
}

#[derive(Subcommand)]
enum Source {
    /// Read defense-mcp-server's changelog and backups; safe to repeat
    #[command(
        after_help = "Its rollback commands are shown and never run, and its backups restore only with --to.\n\nExample:\n  sudo handrail import defense-mcp"
    )]
    DefenseMcp {
        /// [default: DEFENSE_MCP_CHANGELOG_PATH, or ~/.defense-mcp/changelog.json]
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        changelog: Option<PathBuf>,
        /// [default: DEFENSE_MCP_BACKUP_DIR, or ~/.defense-mcp-backups and ~/.defense-mcp/backups]
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        backups: Option<PathBuf>,
    },
}

impl Import {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let Source::DefenseMcp { changelog, backups } = self.source;
        chore::run(
            import::Import::locate(changelog, backups, &User::invoking())?,
            global,
            out,
            |import, is_dry_run| {
                let counts = json!({ "imported_operations": import.operations.len(), "imported_backups": import.backups.len() });
                (
                    counts,
                    format!(
                        "{} {}.",
                        if is_dry_run {
                            "[DRY-RUN] Would import"
                        } else {
                            "Imported"
                        },
                        import.amount()
                    ),
                )
            },
        )
    }
}

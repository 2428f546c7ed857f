//! `handrail recover`

use anyhow::{Result, bail};
use clap::Args;

use super::global::Global;
use super::output::Output;
use super::{change, json};
use crate::core::ops::boot_unit::InstallBootUnit;
use crate::core::pipeline::recovery;
use crate::core::problem::{Exit, Problem};

/// Take back what was cut off, or has lost its timer
#[derive(Args)]
#[command(after_help = "Examples:\n  sudo handrail recover\n  sudo handrail recover --install")]
pub struct Recover {
    /// Install the systemd unit that recovers at every boot
    #[arg(long)]
    install: bool,
    /// What that unit runs: no prompt, blocker or dry-run setting holds it up
    #[arg(long, conflicts_with = "install")]
    at_boot: bool,
    #[arg(long, hide = true, requires = "at_boot")]
    timer: Option<uuid::Uuid>,
}

impl Recover {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let folder = global.state_folder()?;
        out.mention_roots_journal(&folder);
        if self.install {
            return change::run(&InstallBootUnit(folder), global, out);
        }
        if !self.at_boot {
            return change::run(&recovery::Recover(folder), global, out);
        }
        if global.dry_run {
            bail!(
                Problem::invalid("--at-boot has no dry run")
                    .hint("leave it out to see what would be recovered")
            );
        }
        let recovery = recovery::at_boot(&folder, self.timer.map(|id| id.to_string()).as_deref())?;
        out.result(
            || {
                recovery
                    .as_ref()
                    .map_or(serde_json::json!({ "status": "unchanged" }), json::change)
            },
            || {
                recovery
                    .as_ref()
                    .map_or("Nothing to do.".into(), |recovery| {
                        format!("Recovered: {}", recovery.attempt.notes.join("\n  "))
                    })
            },
        );
        Ok(Exit::Done)
    }
}

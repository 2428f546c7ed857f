//! `handrail backup`

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::{Args, Subcommand, ValueHint};
use indicatif::HumanBytes;

use crate::cli::request::Request;
use crate::cli::ui::change::RenderWork;
use crate::cli::ui::words::{local_time, name_of};
use crate::cli::ui::{Output, Render, table};
use crate::cli::{completion, when};
use crate::core::api::backup::{self, BackupEntry, Created, Difference, Listing, Pruned, Verified};
use crate::core::base::text;
use crate::core::ops::backup::Restore;

/// Make, check and restore backups of files
#[derive(Args)]
#[command(
    after_help = "Every change to a file makes one by itself.\n\nExample:\n  \
        sudo handrail backup create /etc/ssh"
)]
pub struct Backup {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Back up files, and every file in folders
    #[command(after_help = "Example:\n  sudo handrail backup create /etc/hosts /etc/ssh")]
    Create {
        #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
        paths: Vec<PathBuf>,
    },
    /// List backups, newest first
    #[command(after_help = "Example:\n  sudo handrail backup list /etc/ssh")]
    List {
        /// Only those of this file, or of the files in this folder
        #[arg(value_hint = ValueHint::AnyPath)]
        path: Option<PathBuf>,
    },
    /// Put a file or a folder back, with modes, owners, ACLs and extended attributes
    #[command(
        after_help = "Examples:\n  sudo handrail backup restore 3f2a9c1e\n  sudo handrail backup restore /etc/ssh"
    )]
    Restore {
        /// The backup's id, or the start of it; or a folder's path, for its newest backup
        #[arg(add = completion::backups())]
        id: String,
        /// Write it here instead
        #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
        to: Option<PathBuf>,
    },
    /// Check that copies are sound, and say which originals have changed
    #[command(
        after_help = "Exits 3 if a copy is damaged or missing.\n\nExample:\n  \
            sudo handrail backup verify"
    )]
    Verify {
        /// The backup's id, or the start of it [default: all]
        #[arg(add = completion::backups())]
        id: Option<String>,
    },
    /// Show how the original has changed since a backup
    #[command(after_help = "Example:\n  sudo handrail backup diff 3f2a9c1e")]
    Diff {
        /// The backup's id, or the start of it
        #[arg(add = completion::backups())]
        id: String,
    },
    /// Delete old backups and stored contents, except what an unfinished change needs
    #[command(after_help = "Example:\n  sudo handrail backup prune --older-than 30d --keep 3")]
    Prune {
        /// A span such as 30d, or a date
        #[arg(long, value_name = "WHEN", value_parser = when::parse)]
        older_than: DateTime<Utc>,
        /// Keep this many of each file's newest, whatever their age
        #[arg(long, value_name = "N", default_value = "0")]
        keep: usize,
    },
}

impl Backup {
    pub fn request(self) -> Request {
        match self.action {
            Action::Create { paths } => Request::call(|context| backup::create(context, paths)),
            Action::List { path } => {
                Request::call(move |context| backup::list(context, path.as_deref()))
            }
            Action::Restore { id, to } => Request::change(Restore { id, to }),
            Action::Verify { id } => {
                Request::call(move |context| backup::verify(context, id.as_deref()))
            }
            Action::Diff { id } => Request::call(move |context| backup::diff(context, &id)),
            Action::Prune { older_than, keep } => {
                Request::call(move |context| backup::prune(context, older_than, keep))
            }
        }
    }
}

fn file(backup: &BackupEntry) -> String {
    let mark = if backup.imported { " (imported)" } else { "" };
    text::of_path(&backup.original_path) + mark
}

fn listed(backups: &[BackupEntry]) -> String {
    let rows = backups.iter().map(|backup| {
        [
            backup.short_id.clone(),
            local_time(backup.timestamp),
            HumanBytes(backup.size_bytes).to_string(),
            file(backup),
        ]
    });
    table(["ID", "TIME", "SIZE", "FILE"], rows)
}

impl RenderWork for Created {
    fn done(&self) -> String {
        let folders = self
            .backups
            .iter()
            .filter_map(|backup| backup.folder_id.as_ref());
        let folders = indexmap::IndexSet::<_>::from_iter(folders).into_iter();
        let hint = |id: &String| {
            format!(
                "\nTo put a folder back: handrail backup restore {}",
                &id[..8]
            )
        };
        format!(
            "{}\n\nBacked up {} in {}{}",
            listed(&self.backups),
            text::count(self.backups.len(), "file"),
            self.folder.display(),
            String::from_iter(folders.map(hint))
        )
    }

    fn foreseen(&self) -> String {
        let files = Vec::from_iter(self.files.iter().map(|file| text::shown_path(file)));
        format!("Would back up:\n  {}", files.join("\n  "))
    }
}

impl RenderWork for Pruned {
    fn done(&self) -> String {
        format!("Deleted {}", pruned(self))
    }

    fn foreseen(&self) -> String {
        format!("Would delete {}", pruned(self))
    }
}

fn pruned(work: &Pruned) -> String {
    if work.pruned.is_empty() {
        format!("{}.", work.amount)
    } else {
        format!("{}:\n{}", work.amount, listed(&work.pruned))
    }
}

impl Render for Listing {
    fn text(&self) -> String {
        if self.backups.is_empty() {
            return "No backups.".into();
        }
        listed(&self.backups)
    }
}

impl Render for Verified {
    fn remarks_before(&self, out: &Output) {
        self.faults.iter().for_each(|fault| out.problem(fault));
    }

    fn text(&self) -> String {
        if self.backups.is_empty() {
            return "No backups.".into();
        }
        let rows = self.backups.iter().map(|verified| {
            [
                verified.backup.short_id.clone(),
                local_time(verified.backup.timestamp),
                name_of(verified.copy),
                name_of(verified.original),
                file(&verified.backup),
            ]
        });
        table(["ID", "TIME", "COPY", "ORIGINAL", "FILE"], rows)
    }
}

impl Render for Difference {
    fn text(&self) -> String {
        if self.changed {
            self.diff.clone()
        } else {
            format!("{} has not changed since.", file(&self.backup))
        }
    }
}

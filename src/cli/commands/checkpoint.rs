//! `handrail checkpoint`

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};

use super::continuity_audit::Containers;
use crate::cli::completion;
use crate::cli::request::Request;
use crate::cli::ui::change::RenderWork;
use crate::cli::ui::words::local_time;
use crate::cli::ui::{Output, Render, table};
use crate::core::api::checkpoint::{
    self, Compared, CreateRequest, Created, Deleted, Listing, Recorded,
};
use crate::core::base::name::Name;
use crate::core::base::text::{self, printable};
use crate::core::host::net::target::TargetName;
use crate::core::inspect::differences::Difference;
use crate::core::ops::checkpoint::Restore;

/// Record a host or a lab, compare it later, and go back
#[derive(Args)]
#[command(after_help = "Examples:\n  sudo handrail checkpoint create before\n  \
        sudo handrail checkpoint create risky --revert-after 10m")]
pub struct Checkpoint {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Record firewalls, the network, sysctls, services, /etc and all authorized keys
    #[command(
        after_help = "With --revert-after, all goes back to it unless `keep` is run in time.\n\n\
        Examples:\n  sudo handrail checkpoint create before --path /srv/app/config\n  \
        sudo handrail checkpoint create round-0 --compose-project lab"
    )]
    Create {
        /// A name for it
        name: Name,
        /// docker:NAME, netns:NAME or local; of the first two, only the network [default: local]
        #[arg(value_name = "TARGET")]
        targets: Vec<TargetName>,
        #[command(flatten)]
        containers: Containers,
        /// One more folder or file of this host's
        #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
        path: Vec<PathBuf>,
    },
    /// Show what has changed since
    #[command(
        after_help = "Exits 3 if anything has.\n\nExample:\n  sudo handrail checkpoint diff before"
    )]
    Diff(Named),
    /// Go back to it, by a change that can itself be rolled back
    #[command(after_help = "Example:\n  sudo handrail checkpoint restore before")]
    Restore(Named),
    /// List checkpoints, newest first
    #[command(after_help = "Example:\n  sudo handrail checkpoint list")]
    List,
    /// Delete it, with the contents that nothing else needs
    #[command(
        alias = "remove",
        after_help = "Example:\n  sudo handrail checkpoint delete before"
    )]
    Delete(Named),
}

#[derive(Args)]
struct Named {
    /// From `checkpoint list`
    #[arg(add = completion::checkpoints())]
    name: Name,
}

impl Checkpoint {
    pub fn request(self) -> Request {
        match self.action {
            Action::Create {
                name,
                targets,
                containers,
                path,
            } => {
                let request = CreateRequest {
                    name,
                    targets,
                    labels: containers.labels(),
                    paths: path,
                };
                Request::call(|context| checkpoint::create(context, request))
            }
            Action::Diff(Named { name }) => {
                Request::call(move |context| checkpoint::diff(context, &name))
            }
            Action::Restore(Named { name }) => Request::change(Restore(name)),
            Action::List => Request::call(checkpoint::list),
            Action::Delete(Named { name }) => {
                Request::call(|context| checkpoint::delete(context, name))
            }
        }
    }
}

impl Render for Created {
    fn remarks_before(&self, out: &Output) {
        match self {
            Self::Plain(result) => out.show_part(result),
            Self::Armed(result) => out.show_part(result),
        }
    }

    fn text(&self) -> String {
        String::new()
    }
}

impl Recorded {
    fn words(&self) -> String {
        String::from_iter(self.checkpoint.iter().map(|it| {
            let files = Some(it.files).filter(|count| *count > 0);
            let files = files.map(|count| format!(", with {}", text::count(count, "file")));
            let targets = text::few(it.targets.iter().cloned(), 4);
            format!(
                "the checkpoint {} of {targets}{}.",
                it.name,
                files.unwrap_or_default()
            )
        }))
    }
}

impl RenderWork for Recorded {
    fn done(&self) -> String {
        format!("Recorded {}", self.words())
    }

    fn foreseen(&self) -> String {
        format!("Would record {}", self.words())
    }
}

impl RenderWork for Deleted {
    fn done(&self) -> String {
        format!("Deleted the checkpoint {}.", self.deleted)
    }

    fn foreseen(&self) -> String {
        format!("Would delete the checkpoint {}.", self.deleted)
    }
}

impl Render for Listing {
    fn text(&self) -> String {
        if self.checkpoints.is_empty() {
            return "No checkpoints.".into();
        }
        let rows = self.checkpoints.iter().map(|it| {
            let covered = Vec::from_iter(it.targets.iter().chain(&it.paths).cloned());
            [
                it.name.clone(),
                local_time(it.timestamp),
                it.user.clone(),
                text::few(covered.into_iter(), 4),
            ]
        });
        table(["NAME", "TIME", "USER", "OF"], rows)
    }
}

impl Render for Compared {
    fn remarks_before(&self, out: &Output) {
        out.advice(&[], &self.unchecked);
        self.notes.iter().for_each(|note| out.note(note));
    }

    fn text(&self) -> String {
        let since = format!(
            "since the checkpoint {} ({})",
            self.checkpoint.name,
            local_time(self.checkpoint.timestamp)
        );
        if self.differences.is_empty() {
            let extent = if self.changed {
                "Nothing else"
            } else {
                "Nothing"
            };
            return format!("{extent} has changed {since}.");
        }
        let each = Vec::from_iter(self.differences.iter().map(shown));
        format!(
            "{}\n\n{} {since}.",
            each.join("\n\n"),
            text::count(each.len(), "difference")
        )
    }
}

fn shown(difference: &Difference) -> String {
    let Difference {
        target, kind, name, ..
    } = difference;
    let place = if target == "local" {
        String::new()
    } else {
        format!("{target}: ")
    };
    let table = if *kind == "firewall" {
        "the table "
    } else {
        ""
    };
    let removed = difference
        .removed
        .iter()
        .map(|it| format!("\n- {}", printable(it)));
    let added = difference
        .added
        .iter()
        .map(|it| format!("\n+ {}", printable(it)));
    let lines = || {
        format!(
            "{place}{table}{}{}",
            printable(name),
            String::from_iter(removed.chain(added))
        )
    };
    difference.diff.clone().unwrap_or_else(lines)
}

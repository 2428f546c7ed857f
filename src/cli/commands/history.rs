//! `handrail history`

use std::path::PathBuf;

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use clap::{Args, Subcommand, ValueHint};
use serde_json::Value;

use crate::cli::parse::one_of;
use crate::cli::request::Request;
use crate::cli::ui::change::{RenderWork, leftovers};
use crate::cli::ui::words::{local_time, name_of};
use crate::cli::ui::{Output, Render, table, tables};
use crate::cli::{completion, when};
use crate::core::api::history::{self, Details, Dropped, Integrity, Operations, Sessions};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text::{self, printable};
use crate::core::host::fs::paths;
use crate::core::journal::{Entry, Filter, Search, Status, StepRecord, Typed};

const DEFAULT_LIMIT: u32 = 20;

/// Show what was done, and what was only tried
#[derive(Args)]
#[command(
    after_help = "Examples:\n  sudo handrail history\n  sudo handrail history --since 2h\n  \
    sudo handrail history --file /etc/ssh --no-dry-runs"
)]
pub struct History {
    #[command(subcommand)]
    part: Option<Part>,
    /// At most this many, newest first [default: 20, or all with --since]
    #[arg(long, global = true, value_name = "N")]
    limit: Option<u32>,
    /// Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"
    #[arg(long, global = true, value_name = "WHEN", value_parser = when::parse)]
    since: Option<DateTime<Utc>>,
    #[command(flatten)]
    search: SearchFlags,
}

#[derive(Args)]
struct SearchFlags {
    /// Only what this user ran, or the login behind sudo or su
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only what changes this file, or any in this folder
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    file: Option<PathBuf>,
    /// Only what ended so, as in applied,failed
    #[arg(
        long,
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true
    )]
    #[arg(value_parser = one_of(Status::ALL, Status::name))]
    status: Vec<Status>,
    /// Only what has these words in its command, reason or steps
    #[arg(long, alias = "grep", alias = "text", value_name = "TEXT")]
    search: Option<String>,
    /// Leave out the dry runs
    #[arg(long)]
    no_dry_runs: bool,
}

impl From<SearchFlags> for Search {
    fn from(flags: SearchFlags) -> Self {
        let spellings = flags
            .file
            .iter()
            .flat_map(|path| [std::path::absolute(path).ok(), paths::resolve(path).ok()]);
        Self {
            file: spellings.flatten().collect(),
            user: flags.user,
            statuses: flags.status,
            text: flags.search,
            without_dry_runs: flags.no_dry_runs,
        }
    }
}

#[derive(Subcommand)]
enum Part {
    /// Show one operation in full
    #[command(after_help = "Example:\n  sudo handrail history show 3f2a9c1e")]
    Show {
        /// The operation's id, the start of it, or last
        #[arg(add = completion::operations())]
        id: String,
    },
    /// List sessions, and how much of each can be undone
    #[command(after_help = "Example:\n  sudo handrail history sessions")]
    Sessions,
    /// Check that no record has been edited or taken out
    #[command(after_help = "Exits 3 if one has.\n\nExample:\n  sudo handrail history verify")]
    Verify {
        /// A hash that an earlier verify printed, and that was kept elsewhere
        #[arg(long, value_name = "HASH", value_parser = hash)]
        expect: Option<String>,
    },
    /// Print it all, oldest first, as JSON in the form of defense-mcp-server's changelog
    #[command(after_help = "Example:\n  sudo handrail history export --since 30d")]
    Export,
    /// Drop old operations for good, except those that are pending, interrupted or running
    #[command(after_help = "Example:\n  sudo handrail history prune --older-than 365d")]
    Prune {
        /// A span such as 365d, or a date
        #[arg(long, value_name = "WHEN", value_parser = when::parse)]
        older_than: DateTime<Utc>,
    },
}

fn hash(text: &str) -> Result<String, Problem> {
    let hash = text.trim().to_ascii_lowercase();
    let is_hash = (16..=64).contains(&hash.len()) && hash.chars().all(|c| c.is_ascii_hexdigit());
    is_hash.then_some(hash).ok_or_else(|| {
        Problem::invalid(format!("{} is not a hash", text::quoted(text)))
            .hint("give 16 or more digits of what verify printed")
    })
}

impl History {
    pub fn request(self) -> Result<Request> {
        let is_filtered = self.limit.is_some() || self.since.is_some();
        let as_given = Filter {
            limit: self.limit,
            since: self.since,
        };
        let recent = Filter {
            limit: self.limit.or(self.since.is_none().then_some(DEFAULT_LIMIT)),
            since: self.since,
        };
        let search = Search::from(self.search);
        if search != Search::default() && !matches!(self.part, None | Some(Part::Export)) {
            bail!(
                Problem::invalid("only the list of operations and its export can be searched")
                    .hint("leave out the subcommand, or the flags before it")
            );
        }
        Ok(match self.part {
            None => Request::call(move |context| history::list(context, &recent, &search)),
            Some(Part::Show { id }) => Request::call(move |context| history::show(context, &id)),
            Some(Part::Sessions) => {
                Request::call(move |context| history::sessions(context, &recent))
            }
            Some(Part::Verify { expect }) => Request::call(move |context| {
                if is_filtered {
                    context.caller().note(
                        "the chain can only be verified whole, \
                         so --limit and --since mean nothing here",
                    );
                }
                history::verify(context, expect.as_deref())
            }),
            Some(Part::Export) => Request::custom(move |context, out| {
                out.json(&history::export(context, &as_given, &search)?);
                Ok(Exit::Done)
            }),
            Some(Part::Prune { .. }) if is_filtered => bail!(
                Problem::invalid("history prune takes neither --limit nor --since")
                    .hint("choose what to drop with --older-than alone")
            ),
            Some(Part::Prune { older_than }) => {
                Request::call(move |context| history::prune(context, older_than))
            }
        })
    }
}

impl Render for Operations {
    fn text(&self) -> String {
        if self.operations.is_empty() {
            return "No operations found.".into();
        }
        tables::operations(&self.operations)
    }
}

impl Render for Sessions {
    fn text(&self) -> String {
        if self.sessions.is_empty() {
            return "No sessions on record.".into();
        }
        tables::sessions(&self.sessions, &self.session_id)
    }
}

impl Render for Integrity {
    fn remarks_before(&self, out: &Output) {
        self.error.iter().for_each(|error| out.problem(error));
    }

    fn text(&self) -> String {
        if self.error.is_some() {
            return String::new();
        }
        if !self.intact {
            let faults = self.faults.join("\n  ");
            return format!("The journal has been altered:\n  {faults}");
        }
        let Some(hash) = self.hash.as_ref().filter(|_| self.events > 0) else {
            return "No operations on record.".into();
        };
        let mut events = text::count(self.events, "event");
        if self.dropped > 0 {
            events += &format!(" ({} more were pruned)", self.dropped);
        }
        format!("Intact: {events}, ending in the hash {hash}")
    }
}

impl RenderWork for Dropped {
    fn done(&self) -> String {
        format!("Dropped {}.", self.amount)
    }

    fn foreseen(&self) -> String {
        format!("Would drop {}.", self.amount)
    }
}

impl Render for Details {
    fn text(&self) -> String {
        let change = &self.change;
        let attempt = &change.attempt;
        let origin = &attempt.origin;
        let blockers = attempt.safety.blockers.iter();
        let mut form = Form::default();
        form.add("Operation:", [format!("{} ({})", change.id, attempt.name)]);
        form.add("Asked:", origin.asked.as_deref().map(printable));
        form.add("Reason:", origin.reason.as_deref().map(printable));
        form.add("Status:", [tables::status(change)]);
        form.add("Time:", [local_time(change.time)]);
        form.add("User:", [&attempt.user]);
        form.add(
            "Login:",
            origin.login.iter().filter(|login| **login != attempt.user),
        );
        form.add("Client:", origin.client);
        form.add("Agent:", origin.agent.as_deref().map(printable));
        form.add("Session:", [&attempt.session_id]);
        form.add("Revert time:", attempt.revert_at.map(local_time));
        form.add("Undoes:", &attempt.undoes);
        form.add("Rolled back by:", &change.rolled_back_by);
        form.add("Warning:", &attempt.safety.warnings);
        form.add("Not checked:", &attempt.safety.unchecked);
        form.add("Blocker:", blockers.map(|blocker| &blocker.message));
        form.add("Forced past:", &attempt.forced);
        form.add("Note:", &attempt.notes);
        if change.status != Status::Blocked {
            form.add("Error:", &change.error);
        }
        if let Some(entry) = &attempt.imported {
            form.add_imported(entry);
        }
        for (number, record) in (1..).zip(&attempt.steps) {
            form.add_step(number, record);
        }
        if !attempt.commands.is_empty() {
            let header = ["DEVICE", "OUTCOME", "COMMAND", "WHY"];
            let table = table(header, attempt.commands.iter().map(command_row));
            form.lines.push(format!("\n{table}"));
        }
        for kept in &self.configurations {
            form.lines.push(String::new());
            form.add("Device:", [printable(&kept.device_name)]);
            form.add("  Before:", [&kept.before]);
            form.add("  After:", [&kept.after]);
            let is_shown = attempt.steps.iter().any(|record| record.diff == kept.diff);
            let diff = kept
                .diff
                .iter()
                .filter(|_| !is_shown)
                .flat_map(|diff| diff.lines());
            form.lines.extend(diff.map(|line| format!("    {line}")));
        }
        if change.status == Status::Partial && change.can_be_rolled_back() {
            form.lines.push(leftovers(change, &self.state.command()));
        }
        form.lines.join("\n")
    }
}

/// Labels, with their values in a column beside them.
#[derive(Default)]
struct Form {
    lines: Vec<String>,
}

impl Form {
    /// Adds a line for each value, and so none if there is none.
    fn add(&mut self, label: &str, values: impl IntoIterator<Item = impl std::fmt::Display>) {
        for value in values {
            let line = format!("{label:<16}{value}");
            self.lines.push(line.trim_end().into());
        }
    }

    fn add_imported(&mut self, entry: &Entry) {
        let state = |value: &Value| match value {
            Value::Null => None,
            Value::String(text) => Some(printable(text)),
            other => Some(printable(&other.to_string())),
        };
        let never_run = |command: &str| format!("{} (never run by handrail)", printable(command));
        self.add("Before:", state(&entry.before));
        self.add("After:", state(&entry.after));
        self.add("Backup:", entry.backup_path.as_deref().map(printable));
        self.add(
            "Rollback:",
            entry.rollback_command.as_deref().map(never_run),
        );
    }

    fn add_step(&mut self, number: usize, record: &StepRecord) {
        let step = &record.description;
        self.lines.push(String::new());
        self.add(&format!("Step {number}:"), [&step.summary]);
        self.add("  Line:", record.line);
        self.add("  Outcome:", [record.outcome.name()]);
        self.add("  Target:", [&step.target]);
        self.add("  Before:", &step.before);
        self.add("  After:", &step.after);
        self.add("  Command:", [&step.command]);
        self.add("  Rollback:", &record.rollback_command);
        let diff = record.diff.iter().flat_map(|diff| diff.lines());
        self.lines.extend(diff.map(|line| format!("    {line}")));
    }
}

fn command_row(typed: &Typed) -> [String; 4] {
    let warned = if typed.warned { ", warned" } else { "" };
    [
        typed.device_name.clone(),
        name_of(typed.outcome).replace('_', " ") + warned,
        typed.command.clone(),
        typed.reason.clone().unwrap_or_default(),
    ]
}
